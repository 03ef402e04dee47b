"""Making the shards of several samples until each has enough, and keeping every finished one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np

from jettopics.reconstruction import JetSettings, Ntuple
from jettopics.reconstruction.atomic import remove_partial_files
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import package_versions, pool_infos

from ..inputs.cuts import passes_cuts
from ..output.progress import Progress
from .recipe import DECIDING_PACKAGES, Recipe, Shard, shard_sequence
from .storage import read_shard, write_shard
from .workers import Workers

# A selection that keeps no jet of this many events is taken to be a mistake.
HOPELESS_EVENTS = 50_000


@dataclass(frozen=True, eq=False)
class Order:
    """A wish for `events` events, or for `jets` jets that pass `counted`, which the recipe's cuts include.

    Attributes:
        folder: Where the shards are kept. It must belong to this recipe alone.
        make: What a worker does for one shard.
    """

    title: str
    recipe: Recipe
    folder: Path
    counted: JetSettings
    jets: int | None = None
    events: int | None = None
    make: Callable[[Recipe, Shard], Ntuple] = Recipe.jets

    def path(self, shard: Shard) -> Path:
        return self.folder / f"{shard.index:05d}_{shard.events}.npz"

    def counts(self, jets: ak.Array) -> np.ndarray:
        """Which of the stored jets count towards the wish."""
        return passes_cuts(jets, self.recipe.process, self.counted)


class _Tally:
    """The state of one order. Shards start in order, so those started are always the first ones."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.coming = shard_sequence(order.events)
        self.started: list[Shard] = []
        self.jets: dict[Shard, int] = {}

    @property
    def running(self) -> int:
        return len(self.started) - len(self.jets)

    @property
    def wants_more(self) -> bool:
        started, finished = (sum(shard.events for shard in shards) for shards in (self.started, self.jets))
        if self.order.jets is None:
            return started != self.order.events
        return not finished or sum(self.jets.values()) * started / finished < self.order.jets

    def start(self) -> Shard:
        self.started.append(next(self.coming))
        return self.started[-1]

    def finish(self, shard: Shard, jets: int) -> int:
        """Count a shard, and return what it adds to the order's progress."""
        self.jets[shard] = jets
        if (
            self.order.jets
            and not any(self.jets.values())
            and sum(s.events for s in self.jets) >= HOPELESS_EVENTS
        ):
            info = pool_infos([read_shard(self.order.path(done)).info for done in self.jets])
            raise InputError(f"{self.order.title}: {info.why_empty()}")
        return jets if self.order.jets else shard.events

    def needed(self) -> Iterator[Shard]:
        """The first shards that fill the order, whatever more the workers happened to make."""
        found = 0
        for shard in self.started:
            if self.order.jets is None or found < self.order.jets:
                yield shard
                found += self.jets[shard]


def produce(orders: Sequence[Order], workers: Workers, progress: Progress) -> list[list[Shard]]:
    """Fill every order, reusing the shards in its folder, and return the shards that each one takes."""
    for order in orders:
        remove_partial_files(order.folder)
    tallies = [_Tally(order) for order in orders]
    bars = {
        tally: progress.bar(tally.order.title, tally.order.jets or tally.order.events or 0)
        for tally in tallies
    }
    running: dict[Future[Ntuple], tuple[_Tally, Shard]] = {}
    while True:
        capacity = workers.capacity()
        while len(running) < capacity and (wanting := [tally for tally in tallies if tally.wants_more]):
            # All samples advance together, so that each bar's time left is the study's.
            tally = min(wanting, key=lambda tally: (bool(tally.started), bars[tally].share, tally.running))
            order, shard = tally.order, tally.start()
            if order.path(shard).exists():
                jets = int(order.counts(read_shard(order.path(shard)).jets).sum())
                bars[tally].skip(tally.finish(shard, jets))
            else:
                running[workers.executor.submit(order.make, order.recipe, shard)] = tally, shard
        if not running:
            return [list(tally.needed()) for tally in tallies]
        for future in wait(running, timeout=10, return_when=FIRST_COMPLETED).done:
            tally, shard = running.pop(future)
            made = future.result()
            _check_versions(made)
            write_shard(made, tally.order.path(shard))
            bars[tally].advance(tally.finish(shard, int(tally.order.counts(made.jets).sum())))


def _check_versions(made: Ntuple) -> None:
    for name in DECIDING_PACKAGES:
        if (theirs := made.info.versions[name]) != (ours := package_versions()[name]):
            raise InputError(
                f"a worker runs {name} {theirs}, but this machine has {ours}; install the same on both"
            )
