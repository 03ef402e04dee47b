"""Writing all that is made from finished results into a folder."""

from functools import partial
from pathlib import Path
from typing import Any

from ..results.names import Names
from ..results.records import Results, load_results
from ..runtime.folder import (
    FIGURES,
    HEPDATA,
    HISTOGRAMS,
    REPORT,
    RESULTS,
    TABLE_FOLDER,
    Folder,
    output_folder,
)
from ..runtime.progress import progress_display
from ..runtime.workers import Workers, local_workers
from .csv_export import write_tables
from .figures.catalogue import planned_figures
from .figures.drawing import draw_planned
from .figures.styles import check_style
from .hepdata import write_hepdata
from .report import write_report
from .root_export import write_root

# Few enough to share the work evenly, and enough to be worth sending.
FIGURES_PER_JOB = 8


def write(
    results: Results,
    out: str | Path | Folder = "results",
    *,
    workers: int | Workers | None = None,
    figures: bool = True,
    progress: bool = True,
) -> None:
    """Write `results.json` and, with `figures`, those, the report and the exports. Earlier results are put aside."""
    with output_folder(out, results.provenance.inputs) as folder:
        folder.require(RESULTS)
        path, text = folder.path / RESULTS, results.to_json().encode()
        if not (path.is_file() and path.read_bytes() == text):
            (folder.staging / RESULTS).write_bytes(text)
            folder.put_aside(FIGURES, REPORT, HEPDATA, HISTOGRAMS, TABLE_FOLDER, "new", RESULTS)
            folder.install()
        if figures:
            publish(results, folder, workers, progress)


def redraw(
    folder: str | Path,
    style: str | None = None,
    workers: int | None = None,
    *,
    label: str | None = None,
    progress: bool = False,
) -> Results:
    """Remake the figures, the report and the exports of an output folder from its `results.json`, without refitting.

    Args:
        folder: The folder, or the `results.json` in it.
        style: "cms", "alice" or "atlas" for that experiment's fonts and axes.
        label: An experiment's label above each figure, such as "CMS Preliminary".
        workers: How many processes draw; by default, one per core.
        progress: Show a progress bar.
    """
    check_style(style)
    folder = Path(folder)
    if folder.name == RESULTS and not folder.is_dir():
        folder = folder.parent
    if not (folder / RESULTS).is_file():
        raise FileNotFoundError(f"{folder}: there is no results.json here to draw from")
    with output_folder(folder, (results := load_results(folder)).provenance.inputs) as held:
        publish(results, held, workers, progress, style, label)
    return results


def publish(
    results: Results,
    folder: Folder,
    workers: int | Workers | None,
    progress: bool,
    style: str | None = None,
    label: str | None = None,
) -> None:
    plans, staging = planned_figures(results), folder.staging
    batches = [plans[at : at + FIGURES_PER_JOB] for at in range(0, len(plans), FIGURES_PER_JOB)]
    jobs: list[partial[Any]] = [
        partial(write_hepdata, results, staging / HEPDATA),
        partial(write_root, results, staging / HISTOGRAMS),
        partial(write_tables, results, staging / TABLE_FOLDER),
        *(partial(draw_planned, batch, Names(results), staging / FIGURES, style, label) for batch in batches),
    ]
    # A handful of figures is not worth the start of a worker.
    with (
        local_workers(workers if len(plans) > FIGURES_PER_JOB else 1) as pool,
        progress_display(progress) as display,
    ):
        pool.run(jobs, display.bar("figures and report", len(jobs)))
    write_report(results, plans, staging / FIGURES, staging / REPORT)
    folder.install()
