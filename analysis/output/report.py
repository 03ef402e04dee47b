"""The report: one page that holds its own figures and asks nothing of the network."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..results.grouping import by_level, full_name, one_per_link
from ..results.records import Results
from ..results.wording import correction_method, fraction_source, has_own_reason, measured
from .breakdown import error_table
from .figures.catalogue import PlannedFigure

# Figures show at this many CSS pixels to the inch, so that their letters are as large as the page's.
PIXELS_PER_INCH = 106


def write_report(results: Results, figures: Sequence[PlannedFigure], figure_folder: Path, path: Path) -> None:
    """Write the page, with the PNG files of `figures` inside it."""
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "measured": measured,
        "source": fraction_source,
        "method": correction_method,
        "number": lambda value, form: "–" if value is None else format(value, form),
        "name": partial(full_name, results=results),
        "has_own_reason": partial(has_own_reason, results=results),
        "picture": lambda plan: _picture(figure_folder / f"{plan.name}.png"),
    }
    environment.globals |= {
        "error_table": error_table,
        "links": one_per_link(results),
        "settings": flattened,
        "levels": by_level(results),
    }
    page = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    path.write_text(page.render(study=results, figures=figures), "utf-8")


def _picture(path: Path) -> dict[str, Any]:
    from PIL import Image

    with Image.open(path) as image:
        width, height = (round(pixels * PIXELS_PER_INCH / image.info["dpi"][0]) for pixels in image.size)
    return {"data": base64.b64encode(path.read_bytes()).decode(), "width": width, "height": height}


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each setting that has a value, under its dotted name."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        elif value not in (None, []):
            yield f"{prefix}{key}", json.dumps(value, ensure_ascii=False)
