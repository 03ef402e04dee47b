"""The report: one page that holds its own figures and asks nothing of the network."""

from __future__ import annotations

import base64
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from jettopics.reconstruction.atomic import atomic_path
from jettopics.topics import Quantity

from ..results import Results
from .breakdown import error_table
from .citations import citations
from .figures.catalogue import OVERVIEW, Planned
from .figures.spectra import plot_raa
from .figures.styles import PNG_DPI
from .grouping import full_name

# Figures show at this many CSS pixels to the inch, so that their letters are as large as the page's.
PIXELS_PER_INCH = 106


def write_report(results: Results, figures: Sequence[Planned], figure_folder: Path, path: Path) -> None:
    """Write the page, with the PNG files of `figures` inside it."""
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "measured": measured,
        "number": _number,
        "name": partial(full_name, results=results),
        "picture": lambda plan: _picture(figure_folder / f"{plan.name}.png"),
    }
    sections: dict[str, list[Planned]] = defaultdict(list)
    for plan in figures:
        sections[plan.section].append(plan)
    overview = sections.pop(OVERVIEW, [])
    page = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    pieces = page.generate(
        study=results,
        overview=[plan for plan in overview if plan.plot is not plot_raa],
        raa_figures=[plan for plan in overview if plan.plot is plot_raa],
        modifications={
            entry.key: sections.pop(full_name(entry, results), []) for entry in results.modification
        },
        sections=dict(sections),
        error_table=error_table,
        settings=flattened,
        citations=citations(results),
    )
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def measured(quantity: Quantity | None) -> str:
    """The value to three decimals, or to as many more as show two digits of its error."""
    if not isinstance(quantity, Quantity):
        return "–"
    decimals = min(max(3, 1 - math.floor(math.log10(quantity.error))), 6) if 0 < quantity.error < 0.002 else 3
    return f"{quantity.value:.{decimals}f} ± {quantity.error:.{decimals}f}".replace("-", "−")


def _number(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def _picture(path: Path) -> dict[str, Any]:
    from PIL import Image

    with Image.open(path) as image:
        width, height = (round(pixels * PIXELS_PER_INCH / PNG_DPI) for pixels in image.size)
    return {"data": base64.b64encode(path.read_bytes()).decode(), "width": width, "height": height}


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each setting that has a value, under its dotted name."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        elif value not in (None, []):
            yield f"{prefix}{key}", json.dumps(value, ensure_ascii=False)
