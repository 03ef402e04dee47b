"""What is made from finished results."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, as_completed
from functools import partial
from pathlib import Path
from typing import Any

from ..results import Results, load_results
from ..shards.workers import Workers, local_workers
from .figures.catalogue import planned_figures
from .figures.drawing import draw_planned
from .figures.styles import check_style
from .folder import locked
from .hepdata import write_hepdata
from .progress import Progress, progress_display
from .report import write_report
from .root_export import write_root

FIGURES, REPORT, HEPDATA, HISTOGRAMS = "figures", "report.html", "hepdata", "histograms.root"
PUBLISHED = (FIGURES, REPORT, HEPDATA, HISTOGRAMS)
# Each job carries the results with it, so there are few.
FIGURES_PER_JOB = 8


def publish(
    results: Results, folder: Path, workers: Workers, progress: Progress, style: str | None = None
) -> None:
    """Write the figures, the report and the exports."""
    plans = planned_figures(results)
    jobs: list[Callable[[], Any]] = [
        partial(draw_planned, plans[at : at + FIGURES_PER_JOB], folder / FIGURES, style)
        for at in range(0, len(plans), FIGURES_PER_JOB)
    ]
    exports: list[Callable[[], Any]] = [
        partial(write_hepdata, results, folder / HEPDATA),
        partial(write_root, results, folder / HISTOGRAMS),
    ]
    bar = progress.bar("figures and report", len(jobs) + len(exports) + 1)
    submitted: list[Future[Any]] = []
    for job in (*exports, *jobs):
        # A handful of figures is not worth the start of a worker.
        if len(jobs) <= 1:
            job()
            bar.advance()
        else:
            submitted.append(workers.executor.submit(job))
            submitted[-1].add_done_callback(lambda _: bar.advance())
    for done in as_completed(submitted):
        done.result()
    write_report(results, plans, folder / FIGURES, folder / REPORT)
    bar.advance()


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
