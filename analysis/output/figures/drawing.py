"""Writing all figures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from pathlib import Path

from jettopics.reconstruction.atomic import atomic_path

from ...results import Results
from ...shards.workers import Workers
from .catalogue import Planned, planned_figures
from .styles import check_style

# Without a date, the same results give the same files.
FORMATS = {"png": {"pil_kwargs": {"compress_level": 4}}, "pdf": {"metadata": {"CreationDate": None}}}
# Each job carries the results with it, so there are few. Up to one job's figures are not worth a worker's start.
FIGURES_PER_JOB = 8


def draw_figures(results: Results, folder: str | Path, style: str | None = None) -> list[Path]:
    """Write every figure of the results into `folder`, as PNG and PDF, and return the files.

    Args:
        style: "cms", "alice" or "atlas" for that experiment's fonts and axes. No label is added.
    """
    check_style(style)
    return _draw(results, planned_figures(results), Path(folder), style)


def draw_in_parallel(
    results: Results,
    plans: Sequence[Planned],
    folder: Path,
    style: str | None,
    workers: Workers,
    advance: Callable[[int], None],
) -> None:
    batches = [plans[at : at + FIGURES_PER_JOB] for at in range(0, len(plans), FIGURES_PER_JOB)]
    if len(batches) == 1:
        _draw(results, plans, folder, style)
        return advance(len(plans))
    jobs = []
    for batch in batches:
        jobs.append(workers.executor.submit(_draw, results, batch, folder, style))
        jobs[-1].add_done_callback(lambda _, count=len(batch): advance(count))  # type: ignore[misc]
    for job in as_completed(jobs):
        job.result()
    return None


def _draw(results: Results, plans: Sequence[Planned], folder: Path, style: str | None) -> list[Path]:
    paths = []
    for plan in plans:
        figure = plan.plot(results, *plan.arguments, style=style)
        for ending, options in FORMATS.items():
            paths.append(folder / f"{plan.name}.{ending}")
            with atomic_path(paths[-1]) as scratch:
                figure.savefig(scratch, **options)
    return paths
