"""Measuring, in simulation, how much of the estimated background belongs to the hard scattering."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import awkward as ak
import numpy as np

from ..errors import InputError
from ..events import EventBatch, Role
from ..flat import Lists
from ..pipeline import jet_particles, reconstruct
from ..readers import read_events
from ..settings import WITH_BOSON, Ambient, JetSettings, Process
from .event import DENSITIES, MappedEvent
from .jets import counted_charged

# What `calibrate` gives for our own PbPb events of 0-10% with jets of 80-100 GeV (docs/validation/background.md).
USUAL_AMBIENT = {
    "gamma-jet": Ambient(pt=1.9, mass_term=0.1, count=2.9, charged=0.25),
    "dijet": Ambient(pt=4.4, mass_term=0.25, count=6.5, charged=0.9),
}
# A file is calibrated on its first events, if they give so many jets.
CALIBRATION_EVENTS, LEAST_JETS = 3000, 100


def with_ambient(path: Path, process: Process, settings: JetSettings) -> tuple[JetSettings, tuple[str, ...]]:
    """The settings for events like this file's, with `ambient` densities unless they state some; and a note on it."""
    if settings.subtraction is None or "ambient" in settings.model_fields_set:
        return settings, ()

    def marked(batch: EventBatch) -> bool:
        return batch.event[0] < CALIBRATION_EVENTS and bool(
            ak.any(batch.particles["role"] == Role.BACKGROUND.value)
        )

    # A file that cannot be read is reported when its jets are.
    with suppress(InputError, OSError):
        found = calibrate(takewhile(marked, read_events(path)), process, settings, least_jets=LEAST_JETS)
        return found, ("The subtraction is calibrated on the first file, whose background is marked.",)
    if not settings.takes_all_particles:
        return settings, (
            "The subtraction is not calibrated, and takes some of the signal too. State ambient.",
        )
    ambient = USUAL_AMBIENT["gamma-jet" if process in WITH_BOSON else "dijet"]
    note = "The subtraction has the calibration of jettopics' own quenched events. For other events, state ambient."
    return settings.model_copy(update={"ambient": ambient}), (note,)


def calibrate(
    batches: Iterable[EventBatch], process: Process, settings: JetSettings, *, least_jets: int = 1
) -> JetSettings:
    """Return `settings` with the `ambient` densities of these embedded events.

    A hard scattering spreads particles far beyond its jets, and no estimate from one event can tell them
    from the background. Here the background under each selected jet is fitted twice, with and without the
    signal, and the difference is averaged. 300 jets fix it to about 0.2 particles and 0.2 GeV a jet.

    Raises:
        InputError: If `settings` has no subtraction, or under `least_jets` selected jets lie in a marked background.
    """
    subtraction = settings.subtraction
    if subtraction is None:
        raise InputError("there is nothing to calibrate: the jet settings have no subtraction")
    settings = settings.model_copy(update={"ambient": Ambient()})
    differences, weights = [], []
    for batch in batches:
        jets = reconstruct([batch], process, settings).jets
        event, eta, phi, weight = (np.asarray(jets[name]) for name in ("event", "eta", "phi", "weight"))
        particles = Lists.from_awkward(batch.particles)
        for jet, index in enumerate(np.searchsorted(batch.event, event)):
            own = particles.take(np.array([index]))
            p, visible = (
                own.columns | {"charged": counted_charged(own, subtraction)},
                jet_particles(own, settings) & (own["role"] < Role.HOLE),
            )
            marked = visible & (own["role"] == Role.BACKGROUND)
            if marked.any():
                whole = MappedEvent(p, visible, settings, subtraction)
                alone = MappedEvent(p, marked, settings, subtraction, whole.used)
                differences.append(whole.densities(eta[jet], phi[jet]) - alone.densities(eta[jet], phi[jet]))
                weights.append(weight[jet])
    if len(weights) < least_jets:
        raise InputError(
            "cannot calibrate the subtraction: too few selected jets lie in an embedded background"
        )
    means = np.maximum(np.average(differences, axis=0, weights=weights), 0).round(3)
    return settings.model_copy(
        update={"ambient": Ambient(**dict(zip(DENSITIES, means.tolist(), strict=True)))}
    )
