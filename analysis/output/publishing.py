"""What is made from finished results."""

from __future__ import annotations

from pathlib import Path

from ..results import Results, load_results
from ..shards.workers import Workers, local_workers
from .figures.catalogue import planned_figures
from .figures.drawing import draw_in_parallel
from .figures.styles import check_style
from .folder import locked
from .progress import Progress, progress_display

PUBLISHED = ("figures",)


def publish(
    results: Results, folder: Path, workers: Workers, progress: Progress, style: str | None = None
) -> None:
    """Write the figures, the report and the exports."""
    if plans := planned_figures(results):
        bar = progress.bar("drawing figures", len(plans))
        draw_in_parallel(results, plans, folder / "figures", style, workers, bar.advance)


def redraw(
    folder: str | Path, style: str | None = None, workers: int | None = None, *, progress: bool = False
) -> Results:
    """Remake the figures, the report and the exports of an output folder from its `results.json`, without refitting.

    Args:
        folder: The folder, or the `results.json` in it.
        style: "cms", "alice" or "atlas" for that experiment's fonts and axes. No label is added.
        workers: How many processes draw; by default, one per core.
        progress: Show a progress bar.
    """
    check_style(style)
    folder = Path(folder)
    if folder.name == "results.json" and not folder.is_dir():
        folder = folder.parent
    if not (folder / "results.json").is_file():
        raise FileNotFoundError(f"{folder}: there is no results.json here to draw from")
    with locked(folder), local_workers(workers) as pool, progress_display(progress) as display:
        results = load_results(folder)
        publish(results, folder, pool, display, style)
    return results
