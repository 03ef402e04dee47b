"""Writing all figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jettopics.reconstruction.atomic import atomic_path

from ...results.records import Results
from .catalogue import PlannedFigure, planned_figures
from .styles import check_style

# Stronger compression is slower and gains little. Without a date, the same results give the same files.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 4}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def draw_figures(results: Results, folder: str | Path, style: str | None = None) -> list[Path]:
    """Write every figure of the results into `folder`, as PNG and PDF, and return the files.

    Args:
        style: "cms", "alice" or "atlas" for that experiment's fonts and axes. No label is added.
    """
    check_style(style)
    return draw_planned(planned_figures(results), Path(folder), style)


def draw_planned(plans: Sequence[PlannedFigure], folder: Path, style: str | None) -> list[Path]:
    paths = []
    for plan in plans:
        figure = plan.draw(style)
        figure.fix_layout()
        for ending, options in FORMATS.items():
            paths.append(folder / f"{plan.name}.{ending}")
            with atomic_path(paths[-1]) as scratch:
                figure.savefig(scratch, **options)
    return paths
