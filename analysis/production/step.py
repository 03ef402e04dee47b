"""Generating the samples of a plan."""

from collections.abc import Sequence
from pathlib import Path

from jettopics.reconstruction.ntuple import read_header

from ..planning.recipe import SampleRequest
from ..planning.records import Plan
from ..runtime.folder import Folder, output_folder
from ..runtime.progress import progress_display
from ..runtime.workers import Workers, cluster_workers, local_workers
from .assembly import assemble
from .backgrounds import check_enough_events
from .scheduling import ShardedSample, make_shards

# CPU-seconds and bytes per selected jet, rounded from docs/performance.md.
SECONDS_IN_VACUUM, SECONDS_IN_MEDIUM, SECONDS_TO_EMBED = 0.002, 0.009, 0.035
# The fast simulation keeps the jets of a wider window.
SIMULATION_FACTOR = 2.5
BYTES_PER_JET = 1100


def produce(
    plan: Plan,
    out: str | Path | Folder = "results",
    *,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> dict[str, Path]:
    """Generate the plan's ntuples that `out` does not hold yet, and return all of them by their titles.

    A repeated or interrupted call reuses every finished shard. The arguments are those of `run_study`.
    """
    with output_folder(out, plan.provenance.inputs) as folder:
        missing = [request for request in plan.requests if not _is_made(folder.path / request.file, request)]
        for request in missing:
            folder.require(request.file)
            check_enough_events(request)
        if missing:
            samples = [ShardedSample(request, folder.path / "shards") for request in missing]
            pool = cluster_workers(scheduler) if scheduler else local_workers(workers)
            with pool as generators, progress_display(progress) as display:
                display.say(_cost(missing))
                make_shards(samples, generators, display)
            for sample in samples:
                assemble(sample, folder.staging / sample.request.file)
                folder.put_aside(sample.request.file)
                folder.install()
        return {request.title: folder.path / request.file for request in plan.requests}


def _is_made(path: Path, request: SampleRequest) -> bool:
    """Whether `path` is the request's ntuple. Its `inputs` name the shards, and so stand for every setting."""
    info = read_header(path)[0] if path.is_file() else None
    return info is not None and info.inputs == request.info.inputs


def _cost(requests: Sequence[SampleRequest]) -> str:
    """A rough forecast of what the requests take from scratch."""
    jets, seconds = 0, 0.0
    for request in requests:
        recipe, count = request.recipe, request.jets or 0
        each = (SECONDS_IN_MEDIUM if recipe.medium else SECONDS_IN_VACUUM) + SECONDS_TO_EMBED * bool(
            recipe.embedding
        )
        each *= SIMULATION_FACTOR if recipe.detector else 1
        jets, seconds = jets + count, seconds + count * each
    time = f"{seconds / 3600:.1f} CPU-hours" if seconds > 3600 else f"{max(seconds / 60, 1):.0f} CPU-minutes"
    return (
        f"{jets:,} jets in {len(requests)} samples take roughly {time} and {jets * BYTES_PER_JET / 1e9:.2g} GB "
        "of disk from scratch. An interrupted run carries on where it stopped."
    )
