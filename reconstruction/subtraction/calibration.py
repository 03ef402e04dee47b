"""Measuring, in simulation, how much of the estimated background belongs to the hard scattering."""

from collections.abc import Iterable

import numpy as np

from ..errors import InputError
from ..events import EventBatch, Role
from ..flat import Lists
from ..pipeline import reconstruct, visible_particles
from ..settings import Ambient, JetSettings, Process
from .event import DENSITIES, MappedEvent
from .jets import counted_charged


def calibrate(batches: Iterable[EventBatch], process: Process, settings: JetSettings) -> JetSettings:
    """Return `settings` with the `ambient` densities of these embedded events.

    A hard scattering spreads particles far beyond its jets, and no estimate from one event can tell them
    from the background. Here the background under each selected jet is fitted twice, with and without the
    signal, and the difference is averaged. 300 jets fix it to about 0.2 particles and 0.2 GeV a jet.

    Raises:
        InputError: If `settings` has no subtraction, or no selected jet lies in a marked background.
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
            p, visible = own.columns | {"charged": counted_charged(own, subtraction)}, visible_particles(own)
            marked = visible & (own["role"] == Role.BACKGROUND)
            if marked.any():
                whole = MappedEvent(p, visible, settings, subtraction)
                alone = MappedEvent(p, marked, settings, subtraction, whole.used)
                differences.append(whole.densities(eta[jet], phi[jet]) - alone.densities(eta[jet], phi[jet]))
                weights.append(weight[jet])
    if not weights:
        raise InputError("cannot calibrate the subtraction: no selected jet lies in an embedded background")
    means = np.maximum(np.average(differences, axis=0, weights=weights), 0).round(3)
    return settings.model_copy(
        update={"ambient": Ambient(**dict(zip(DENSITIES, means.tolist(), strict=True)))}
    )
