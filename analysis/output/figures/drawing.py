"""Writing all figures."""

import filecmp
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jettopics.reconstruction.atomic import atomic_path

from ...results.names import Names
from ...results.records import Results
from ...runtime.folder import new_archive
from .catalogue import PlannedFigure, planned_figures
from .styles import check_style

# Stronger compression is slower and gains little. Without a date, the same results give the same files.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 4}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def draw_figures(
    results: Results, folder: str | Path, style: str | None = None, *, label: str | None = None
) -> list[Path]:
    """Write every figure of the results into `folder`, as PNG and PDF, and return the files.

    A different file of the same name moves to `previous/N` within it.

    Args:
        style: "cms", "alice" or "atlas" for that experiment's fonts and axes.
        label: An experiment's label, such as "CMS Preliminary".
    """
    check_style(style)
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as staging:
        drawn = draw_planned(planned_figures(results), Names(results), Path(staging), style, label)
        places = {new: folder / new.name for new in drawn}
        if others := [
            old for new, old in places.items() if old.exists() and not filecmp.cmp(new, old, False)
        ]:
            (archive := new_archive(folder)).mkdir(parents=True)
            for old in others:
                old.move_into(archive)
        return [new.replace(place) for new, place in places.items()]


def draw_planned(
    plans: Sequence[PlannedFigure], names: Names, folder: Path, style: str | None, label: str | None
) -> list[Path]:
    paths = []
    for plan in plans:
        figure: Any = plan.draw(names, style, label=label)
        figure.fix_layout()
        for ending, options in FORMATS.items():
            paths.append(folder / f"{plan.name}.{ending}")
            with atomic_path(paths[-1]) as scratch:
                figure.savefig(scratch, **options)
    return paths
