"""The generation of events, batch by batch."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import awkward as ak
import numpy as np

from jettopics.generation.early_stopping import EarlyStopping
from jettopics.generation.fragmentation_photons import ENHANCEMENT, FragmentationPhotons
from jettopics.generation.nuclei import NUCLEI
from jettopics.generation.pythia import MAX_SEED, cross_section, start_pythia
from jettopics.generation.record import as_lists, entries, finished
from jettopics.generation.settings import Acceptance, GeneratorSettings, MediumSettings, Process
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.events import EventBatch, appended, particle_lists

if TYPE_CHECKING:
    from jettopics.generation.hooks import Hooks
    from jettopics.generation.medium.geometry import Collisions
    from jettopics.generation.medium.model import Model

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
    """Generate hard scatterings with Pythia 8, in pp or, given a `medium`, in nuclei.

    Args:
        process: "dijet", "gamma-jet" or "z-jet".
        events: The number of hard scatterings, those that are stopped early included. With
            fragmentation photons, most have no photon and are left out.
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
    stopping = EarlyStopping(process, acceptance, generator) if acceptance and generator.shortcuts else None
    rng, medium_rng = np.random.default_rng(seed).spawn(2)
    quenching = _medium(medium, generator, medium_rng) if medium else None
    photons = (
        FragmentationPhotons(acceptance, rng, generator.shortcuts)
        if generator.radiates_photon(process)
        else None
    )
    hooks = Hooks(stopping, rng, quenching, photons)
    pythia = start_pythia(process, generator, seed, hooks)
    if generator.pthat_bias:
        hooks.hard_weight = lambda: pythia.infoPython().weight()
    size = BATCH_EVENTS_WITH_SHORTCUTS if stopping or photons else BATCH_EVENTS

    def batch_from(first: int) -> EventBatch:
        batch = replace(_next_batch(pythia, hooks, min(size, events - first)), sqrt_s=generator.sqrt_s)
        if photons and batch.cross_section:
            batch = replace(batch, cross_section=batch.cross_section / ENHANCEMENT)
        if quenching:
            passages = [hooks.passages[event] for event in batch.event.tolist()]
            batch = replace(
                batch,
                particles=_with_responses(batch.particles, [response for _, response in passages]),
                beam=NUCLEI[generator.ion].pid,
                collisions=quenching[1].records(np.array([b for b, _ in passages])),
            )
        return replace(batch, event=first + batch.event)

    return map(batch_from, range(0, events, size))


def _medium(
    medium: MediumSettings, generator: GeneratorSettings, rng: np.random.Generator
) -> tuple[Model, Collisions]:
    # Imported here, so that pp does not wait for their tables.
    from jettopics.generation.medium.geometry import Collisions
    from jettopics.generation.medium.hybrid import Hybrid
    from jettopics.generation.medium.plasma import make_plasma
    from jettopics.generation.medium.pyquen import Pyquen

    model = (Hybrid if medium.model == "hybrid" else Pyquen)(medium, make_plasma(medium, generator), rng)
    return model, Collisions(generator.ion, medium, generator.sqrt_s)


def _next_batch(pythia: Any, hooks: Hooks, count: int) -> EventBatch:
    hooks.begin_batch(count)
    event, numbers, weights, particles, partons, failed = pythia.event, [], [], [], [], 0
    for number in range(count):
        if not pythia.next():
            failed += hooks.survival[number] > 0
        elif factor := hooks.factors.get(number, 1.0):
            final, hard = finished(entries(event))
            numbers.append(number)
            weights.append(pythia.infoPython().weight() * factor / hooks.survival[number])
            particles.append(final)
            partons.append(hard)
    if failed > max(count / 2, 1):
        raise InputError(
            f"Pythia failed to finish {failed} of {count} events; "
            'add "Print:quiet = off" to its settings to see its reasons'
        )
    return EventBatch(
        as_lists(particles),
        as_lists(partons),
        weight=np.array(weights, float),
        event=np.array(numbers, np.int64),
        source_events=count,
        source_weight=hooks.source_weight,
        failed_events=failed,
        cross_section=cross_section(pythia),
    )


def _with_responses(particles: ak.Array, responses: list[np.ndarray]) -> ak.Array:
    if not any(map(len, responses)):
        return particles
    columns = dict(zip(("px", "py", "pz", "e", "pid", "role"), np.concatenate(responses).T, strict=True))
    return appended(particles, particle_lists(list(map(len, responses)), **columns))
