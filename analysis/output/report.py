"""The report: one page that holds its own figures and asks nothing of the network."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jettopics.topics.linking.routes import FAILED

from ..results import tables
from ..results.answer import remarks, sentences
from ..results.grouping import quantity_at
from ..results.names import Names
from ..results.records import Results
from ..results.wording import STATUS_WORDS, correction_method, fraction_source, measured
from .breakdown import error_table
from .citations import citations
from .figures.catalogue import PlannedFigure

# Figures show at this many CSS pixels to the inch, so that their letters are as large as the page's.
PIXELS_PER_INCH = 106


def write_report(results: Results, figures: Sequence[PlannedFigure], figure_folder: Path, path: Path) -> None:
    """Write the page, with the PNG files of `figures` inside it."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    names = Names(results)
    environment.filters |= {
        "measured": measured,
        "method": correction_method,
        "number": lambda value, form: "–" if value is None else format(value, form),
        "picture": lambda plan: _picture(figure_folder / f"{plan.name}.png"),
        "at": quantity_at,
        "system_name": lambda key: names.system(key).name,
    }
    environment.globals |= {
        "names": names,
        "sentences": sentences(results),
        "remarks": remarks(results),
        "tables": tables,
        "citations": citations(results),
        "most_tension": FAILED,
        "status_words": STATUS_WORDS,
        "fraction_source": partial(fraction_source, names=names),
        "error_table": partial(error_table, names=names),
        "settings": flattened,
    }
    path.write_text(environment.get_template("page.html").render(study=results, figures=figures), "utf-8")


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
