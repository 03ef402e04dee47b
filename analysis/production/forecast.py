"""What the rest of a generation will cost, from its first shards."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from numba.core.event import install_timer

from jettopics.reconstruction import Ntuple

from ..planning.recipe import Recipe
from .shards import Shard, shard_jets

# With so many jets, a sample's yield is known to a fifth.
TRIAL_JETS = 25
# A lower yield means that the scatterings are drawn far from the window.
WASTEFUL_EVENTS_PER_JET = 300
_WARM_UP = Shard(index=0, first_event=0, events=5)
_warm: set[Recipe] = set()


def timed(make: Callable[[Recipe, Shard], Ntuple], recipe: Recipe, shard: Shard) -> tuple[Ntuple, float]:
    """The shard, and its CPU-seconds without what a process pays only once: imports, tables and compilation."""
    if recipe not in _warm:
        _warm.add(recipe)
        shard_jets(recipe, _WARM_UP)
    start, compiling = time.thread_time(), [0.0]
    with install_timer("numba:compiler_lock", compiling.append):
        made = make(recipe, shard)
    seconds = time.thread_time() - start
    # The compiler's time is that of the clock, which on a busy machine can exceed all CPU time.
    return made, max(seconds - sum(compiling), seconds / 20)


@dataclass
class Trial:
    """What the shards of one sample have cost in this run."""

    title: str
    events: int = 0
    jets: int = 0
    seconds: float = 0.0
    size: int = 0

    def add(self, events: int, jets: int, seconds: float, size: int) -> None:
        self.events, self.jets = self.events + events, self.jets + jets
        self.seconds, self.size = self.seconds + seconds, self.size + size


def duration(seconds: float) -> str:
    """
    >>> duration(40), duration(500), duration(90_000)
    ('40 seconds', '8 minutes', '25 hours')
    """
    name, length = next(
        (unit for unit in (("days", 86_400), ("hours", 3_600), ("minutes", 60)) if seconds >= 2.5 * unit[1]),
        ("seconds", 1),
    )
    return f"{seconds / length:.0f} {name}"


def forecast(remaining: Sequence[tuple[Trial, float]], workers: int) -> Iterator[str]:
    """Sentences on the cost of so many further events of each sample."""
    seconds = sum(trial.seconds * events / trial.events for trial, events in remaining)
    # Each jet is kept in a shard and in the ntuple.
    size = sum(2 * trial.size * (1 + events / trial.events) for trial, events in remaining)
    yield (
        f"By the first events, generating will take about {duration(seconds / workers)} more "
        f"({duration(seconds)} of CPU) and {size / 1e9:.2g} GB of disk. "
        "Compiling and the analysis come on top. An interrupted run carries on where it stopped."
    )
    for trial, _ in remaining:
        if trial.jets and trial.events > WASTEFUL_EVENTS_PER_JET * trial.jets:
            yield (
                f"{trial.title} gets one jet from {trial.events / trial.jets:,.0f} scatterings. If its window lies far "
                "above generator.pthat_min, set that to half the window's lower end, and pthat_bias to 4."
            )
