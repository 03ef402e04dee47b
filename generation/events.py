"""The generation of events, batch by batch."""

from __future__ import annotations

from collections.abc import Iterator

import awkward as ak
import numpy as np

from jettopics.generation.pythia import start_pythia
from jettopics.generation.record import split_records
from jettopics.generation.settings import Acceptance, GeneratorSettings, MediumSettings, Process
from jettopics.reconstruction.events import EventBatch

BATCH_EVENTS = 1000
PB_PER_MB = 1e9


def generate_events(
    process: Process,
    events: int,
    *,
    seed: int,
    generator: GeneratorSettings = GeneratorSettings(),
    medium: MediumSettings | None = None,
    acceptance: Acceptance | None = None,
) -> Iterator[EventBatch]:
    """Generate `events` hard scatterings with Pythia 8."""
    if medium is not None:
        raise NotImplementedError("the medium")
    pythia = start_pythia(process, generator, seed)
    for first in range(0, events, BATCH_EVENTS):
        count = min(BATCH_EVENTS, events - first)
        records = pythia.nextBatch(count, "none")
        finished = np.flatnonzero(~ak.to_numpy(ak.is_none(records)))
        records = ak.drop_none(records, axis=0)
        particles, partons = split_records(records["prt"])
        weight = ak.to_numpy(records["info", "weights"][:, 0])
        yield EventBatch(
            particles,
            partons,
            weight,
            first + finished,
            source_events=count,
            source_weight=float(weight.sum()),
            failed_events=count - len(finished),
            cross_section=pythia.infoPython().sigmaGen() * PB_PER_MB,
        )
