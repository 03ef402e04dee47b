"""The generation of events, batch by batch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import awkward as ak
import numpy as np

from jettopics.generation.early_stopping import EarlyStopping
from jettopics.generation.pythia import MAX_SEED, cross_section, start_pythia
from jettopics.generation.record import split_records
from jettopics.generation.settings import Acceptance, GeneratorSettings, MediumSettings, Process
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.events import EventBatch

if TYPE_CHECKING:
    from jettopics.generation.hooks import Hooks

BATCH_EVENTS = 500
BATCH_EVENTS_WITH_SHORTCUTS = 2000


def generate_events(
    process: Process,
    events: int,
    *,
    seed: int,
    generator: GeneratorSettings = GeneratorSettings(),
    medium: MediumSettings | None = None,
    acceptance: Acceptance | None = None,
) -> Iterator[EventBatch]:
    """Generate hard scatterings with Pythia 8, in pp or, given a `medium`, in PbPb.

    Args:
        process: "dijet" or "gamma-jet".
        events: The number of hard scatterings, those that are stopped early included.
        seed: From 0 to 899,999,999. With the other arguments it fixes every event.
        generator: The settings of Pythia.
        medium: The plasma that the partons cross before they hadronise.
        acceptance: The jets that will be used. Given this, and unless `generator.shortcuts` is off, most
            events that are unlikely to hold one are stopped early, and the rest of them weigh
            more. Weighted distributions stay unbiased, inside the acceptance and outside.

    Raises:
        InputError: If an argument is out of range, or Pythia cannot run with the settings.

    Example:
        >>> [len(batch) for batch in generate_events("gamma-jet", 10, seed=1)]
        [10]
    """
    from jettopics.generation.hooks import Hooks

    if events < 0:
        raise InputError(f"cannot generate {events} events")
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"the seed {seed} is not between 0 and {MAX_SEED}")
    stopping, weights = None, (1.0, 0.0)
    if acceptance and generator.shortcuts:
        edges = np.maximum([acceptance.pt_min, acceptance.pt_max], generator.pthat_min)
        weights = tuple((generator.pthat_min / edges) ** generator.pthat_bias)
        stopping = EarlyStopping(process, acceptance, heaviest=1 / weights[0])
    hooks = Hooks(stopping, medium, seed)
    pythia = start_pythia(process, generator, seed, hooks)
    if generator.pthat_bias:
        hooks.hard_weight = lambda: pythia.infoPython().weight()
        hooks.usual_weight, hooks.least_weight = weights
    size = BATCH_EVENTS_WITH_SHORTCUTS if stopping else BATCH_EVENTS
    return (_next_batch(pythia, hooks, first, min(size, events - first)) for first in range(0, events, size))


def _next_batch(pythia: Any, hooks: Hooks, first: int, count: int) -> EventBatch:
    hooks.begin_batch(count)
    records = pythia.nextBatch(count, "none")
    finished = np.flatnonzero(~ak.to_numpy(ak.is_none(records)))
    failed = int(np.count_nonzero(hooks.survival)) - len(finished)
    if failed > max(count / 2, 1):
        raise InputError(
            f"Pythia failed to finish {failed} of {count} events; "
            'add "Print:quiet = off" to its settings to see its reasons'
        )
    records = ak.drop_none(records, axis=0)
    particles, partons = split_records(records["prt"])
    return EventBatch(
        particles,
        partons,
        weight=ak.to_numpy(records["info", "weights"][:, 0]) / np.take(hooks.survival, finished),
        event=first + finished,
        source_events=count,
        source_weight=hooks.source_weight,
        failed_events=failed,
        cross_section=cross_section(pythia),
    )
