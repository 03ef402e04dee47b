"""Making the shards of several samples until each has enough, and keeping every finished one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import awkward as ak
import numpy as np

from jettopics.reconstruction import InputError, Ntuple
from jettopics.reconstruction.atomic import remove_partial_files
from jettopics.reconstruction.info import package_versions, pool_infos
from jettopics.reconstruction.recutting import passes_cuts

from ..planning.recipe import DECIDING_VERSIONS, Recipe, SampleRequest
from ..runtime.progress import Progress
from ..runtime.workers import Workers
from .calibrating import calibrated
from .forecast import TRIAL_JETS, Trial, forecast, timed
from .shards import Shard, shard_jets, shard_sequence
from .storage import read_shard, write_shard

# A selection that keeps no jet of this many events is taken to be a mistake.
HOPELESS_EVENTS = 50_000


class ShardedSample:
    """The shards of one request. They start in order, so those started are always the first ones.

    Attributes:
        jets: For each finished shard, how many of its jets count towards the request.
    """

    def __init__(self, request: SampleRequest, folder: Path) -> None:
        self.request, self.folder = request, folder / request.shard_folder
        self.coming = shard_sequence(request.events)
        self.started: list[Shard] = []
        self.jets: dict[Shard, int] = {}
        self.trial = Trial(request.title)

    def path(self, shard: Shard) -> Path:
        return self.folder / f"{shard.name}.npz"

    def counted(self, jets: ak.Array) -> np.ndarray:
        """The rows of the jets that count."""
        return np.flatnonzero(passes_cuts(jets, self.request.recipe.process, self.request.counted))

    @property
    def wants_more(self) -> bool:
        started, finished = (sum(shard.events for shard in shards) for shards in (self.started, self.jets))
        if self.request.jets is None:
            return started != self.request.events
        return not finished or sum(self.jets.values()) * started / finished < self.request.jets

    @property
    def events_to_come(self) -> float | None:
        """About how many more events it needs, or None while its trial is too short to tell."""
        events, jets = sum(shard.events for shard in self.jets), sum(self.jets.values())
        if self.request.jets is None:
            left = float((self.request.events or 0) - events)
        elif jets >= min(TRIAL_JETS, self.request.jets) or (jets and events >= HOPELESS_EVENTS):
            left = max(self.request.jets / jets - 1, 0) * events
        else:
            return None
        return left if self.trial.events or not left else None

    def finish(self, shard: Shard, made: Ntuple) -> int:
        """Count a shard, and return what it adds to the progress."""
        self.jets[shard] = len(self.counted(made.jets))
        if self.request.jets is None:
            return shard.events
        if not any(self.jets.values()) and sum(done.events for done in self.jets) >= HOPELESS_EVENTS:
            info = pool_infos([read_shard(self.path(done)).info for done in self.jets])
            raise InputError(f"{self.request.title}: {info.why_empty()}")
        return self.jets[shard]

    def needed(self) -> Iterator[Shard]:
        """The first shards that fill the request, whatever more the workers happened to make."""
        found = 0
        for shard in self.started:
            if self.request.jets is None or found < self.request.jets:
                yield shard
                found += self.jets[shard]


def make_shards(
    samples: Sequence[ShardedSample],
    workers: Workers,
    progress: Progress,
    make: Callable[[Recipe, Shard], Ntuple] = shard_jets,
) -> None:
    """Finish enough shards of every sample, reusing those in its folder. `make` is what a worker does for one."""
    for sample in samples:
        remove_partial_files(sample.folder)
    recipes = calibrated({sample.folder: sample.request.recipe for sample in samples}, workers, progress)
    bars = {
        one: progress.bar(one.request.title, one.request.jets or one.request.events or 0) for one in samples
    }
    running: dict[Future[tuple[Ntuple, float]], tuple[ShardedSample, Shard]] = {}
    foretold = False
    while True:
        capacity = workers.capacity()
        while len(running) < capacity and (wanting := [sample for sample in samples if sample.wants_more]):
            # All samples advance together, so that each bar's time left is the study's.
            sample = min(
                wanting,
                key=lambda one: (bool(one.started), bars[one].share, len(one.started) - len(one.jets)),
            )
            sample.started.append(shard := next(sample.coming))
            if sample.path(shard).exists():
                bars[sample].skip(sample.finish(shard, read_shard(sample.path(shard))))
            else:
                running[workers.executor.submit(timed, make, recipes[sample.folder], shard)] = sample, shard
        if not running:
            return
        # The wait ends now and then, since a cluster may have grown.
        for future in wait(running, timeout=10, return_when=FIRST_COMPLETED).done:
            (sample, shard), (made, seconds) = running.pop(future), future.result()
            for name in DECIDING_VERSIONS:
                if (theirs := made.info.versions.get(name)) != (ours := package_versions()[name]):
                    raise InputError(
                        f"a worker has {name} {theirs}, but this machine has {ours}; install the same on both"
                    )
            write_shard(made, sample.path(shard))
            bars[sample].advance(sample.finish(shard, made))
            sample.trial.add(shard.events, sample.jets[shard], seconds, made.jets.nbytes)
        foretold = foretold or _foretell(samples, capacity, progress)


def _foretell(samples: Sequence[ShardedSample], workers: int, progress: Progress) -> bool:
    """Say what the rest will cost, if that can be told by now."""
    if any(sample.events_to_come is None for sample in samples):
        return False
    if remaining := [(sample.trial, events) for sample in samples if (events := sample.events_to_come)]:
        for sentence in forecast(remaining, workers):
            progress.say(sentence)
    return True
