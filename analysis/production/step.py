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
            with cluster_workers(scheduler) if scheduler else local_workers(workers) as generators:
                samples = _generated(missing, folder, generators, progress)
            for sample in samples:
                assemble(sample, folder.staging / sample.request.file)
                folder.put_aside(sample.request.file)
                folder.install()
        return {request.title: folder.path / request.file for request in plan.requests}


def draft(plan: Plan, folder: Folder, into: Path, workers: Workers, progress: bool) -> dict[str, Path]:
    """As `produce`, but only the shards stay in the folder. The ntuples are written `into` another."""
    for request in plan.requests:
        check_enough_events(request)
    for sample in _generated(plan.requests, folder, workers, progress):
        assemble(sample, into / sample.request.file)
    return {request.title: into / request.file for request in plan.requests}


def _generated(
    requests: Sequence[SampleRequest], folder: Folder, workers: Workers, progress: bool
) -> list[ShardedSample]:
    samples = [ShardedSample(request, folder.path / "shards") for request in requests]
    with progress_display(progress) as display:
        make_shards(samples, workers, display)
    return samples


def _is_made(path: Path, request: SampleRequest) -> bool:
    """Whether `path` is the request's ntuple. Its `inputs` name the shards, and so stand for every setting."""
    info = read_header(path)[0] if path.is_file() else None
    return info is not None and info.inputs == request.info.inputs
