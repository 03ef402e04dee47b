"""Adding a background to each event, from batch to batch."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from jettopics.generation.background.settings import BackgroundSettings
from jettopics.generation.background.thermal import ThermalEvents
from jettopics.generation.background.turning import choose_rotation
from jettopics.generation.early_stopping import EarlyStopping
from jettopics.generation.settings import Acceptance
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.events import MOMENTUM, EventBatch, Role, appended, particle_lists
from jettopics.reconstruction.flat import Lists

FULL_REACH = 5.0
EVENTS_PER_BATCH = 64

_AXIS_SHIFT = 0.1

# Rows of px, py, pz and e, and the PDG ids.
Particles = tuple[np.ndarray, np.ndarray]


def embed(
    batches: Iterable[EventBatch],
    settings: BackgroundSettings = BackgroundSettings(),
    *,
    seed: int,
    acceptance: Acceptance | None = None,
    events: Iterable[EventBatch] | None = None,
    stopping: EarlyStopping | None = None,
) -> Iterator[EventBatch]:
    """Add the particles of a heavy-ion collision to each event, marked `Role.BACKGROUND`.

    The batches that come out are small, so that memory stays bounded.

    Args:
        batches: The signal events.
        settings: The thermal model.
        seed: With an event's number it fixes the thermal background of that event, whatever the batches.
        acceptance: The jets and photons that will be selected. The thermal model then fills only the band
            of rapidity that they need, and otherwise |y| < 5.
        events: Background events to use in place of the model, one for each signal event, whole and with
            equal weight. Each is turned by a random angle about the beam, so a few can be cycled.
        stopping: That of the widened acceptance. With it, a thermal event is turned so that a jet is likely
            to be selected, and events without such a turn are mostly left out. The weights undo both.
    """
    if events is None:
        draw = partial(ThermalEvents(settings).draw, reach=_reach(acceptance))
    else:
        draw = partial(_next_turned, _single_events(events))
    for batch in batches:
        for piece in _pieces(batch):
            rngs = [np.random.default_rng([seed, event]) for event in piece.event]
            backgrounds = list(map(draw, rngs))
            if stopping and events is None:
                piece, backgrounds = _kept_events(piece, backgrounds, rngs, _reach(acceptance), stopping)
            yield _with_backgrounds(piece, backgrounds) if backgrounds else piece


def widen(acceptance: Acceptance, settings: BackgroundSettings = BackgroundSettings()) -> Acceptance:
    """The signal jets that the thermal background can push into `acceptance`, after its subtraction."""
    spread = ThermalEvents(settings).cone_spread(acceptance.radius)
    return replace(acceptance, pt_spread=spread, eta_max=acceptance.eta_max + _AXIS_SHIFT)


def _reach(acceptance: Acceptance | None) -> float:
    """The band holds every selected jet with the jets that touch it, and the photon's cone."""
    if acceptance is None:
        return FULL_REACH
    jets, photon = acceptance.eta_max + 2 * acceptance.radius, acceptance.photon_eta_max + acceptance.radius
    return min(max(jets, photon), FULL_REACH)


def _pieces(batch: EventBatch) -> Iterator[EventBatch]:
    """Small batches that share out the bookkeeping of `batch`."""
    if len(batch) <= EVENTS_PER_BATCH:
        yield batch
        return
    gaps = batch.source_events - len(batch) - batch.failed_events
    weight_of_gaps = batch.source_weight - batch.weight.sum()
    for start, stop in pairwise([*range(0, len(batch), EVENTS_PER_BATCH), len(batch)]):
        stopped, failed = (
            n * stop // len(batch) - n * start // len(batch) for n in (gaps, batch.failed_events)
        )
        weight = batch.weight[start:stop]
        yield replace(
            batch.only(slice(start, stop)),
            source_events=stop - start + stopped + failed,
            source_weight=float(weight.sum() + weight_of_gaps * (stop - start) / len(batch)),
            failed_events=failed,
        )


def _single_events(batches: Iterable[EventBatch]) -> Iterator[Particles]:
    used = 0
    for batch in batches:
        particles = Lists.from_awkward(batch.particles)
        particles = particles.rows(particles["role"] < Role.HOLE)
        momenta = np.stack([particles[name] for name in MOMENTUM])
        for start, stop in pairwise(particles.offsets):
            yield momenta[:, start:stop], particles["pid"][start:stop]
        used += len(batch)
    raise InputError(f"the background events ran out after {used}: give one for each event, or cycle them")


def _next_turned(supply: Iterator[Particles], rng: np.random.Generator) -> Particles:
    return _turned(next(supply), 2 * np.pi * rng.random())


def _turned(background: Particles, angle: float) -> Particles:
    (px, py, pz, e), pids = background
    transverse = (px + 1j * py) * np.exp(1j * angle)
    return np.stack([transverse.real, transverse.imag, pz, e]), pids


def _kept_events(
    batch: EventBatch,
    backgrounds: list[Particles],
    rngs: list[np.random.Generator],
    reach: float,
    stopping: EarlyStopping,
) -> tuple[EventBatch, list[Particles]]:
    """The events that go on, with their new weights and their turned backgrounds."""
    signal, kept, weights, turned = Lists.from_awkward(batch.particles), [], [], []
    rows = np.stack([*(signal[name] for name in ("px", "py", "pz", "prompt")), signal["role"] < Role.HOLE])
    for event, (start, stop) in enumerate(pairwise(signal.offsets)):
        own, background = rows[:, start:stop].copy(), backgrounds[event]
        if chosen := choose_rotation(
            own, batch.weight[event], background[0], reach, stopping.window, rngs[event]
        ):
            kept.append(event)
            turned.append(_turned(background, chosen[0]))
            weights.append(chosen[1])
    return replace(batch.only(np.array(kept, int)), weight=np.array(weights, float)), turned


def _with_backgrounds(batch: EventBatch, backgrounds: list[Particles]) -> EventBatch:
    momenta, pids = zip(*backgrounds, strict=True)
    columns = dict(zip(MOMENTUM, np.concatenate(momenta, axis=1), strict=True))
    added = particle_lists(list(map(len, pids)), pid=np.concatenate(pids), role=Role.BACKGROUND, **columns)
    return replace(batch, particles=appended(batch.particles, added))
