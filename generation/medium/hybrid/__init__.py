"""The hybrid strong/weak coupling model: Pythia's shower, in which each parton loses energy at a holographic rate.

It is that of Casalderrey-Solana, Gulhan, Milhano, Pablos and Rajagopal, arXiv:1405.3864, 1508.00815 and 1609.05842.
"""

from typing import Any

import numpy as np

from jettopics.generation.medium.hybrid.loss import quench_shower
from jettopics.generation.medium.hybrid.shower import read_shower
from jettopics.generation.medium.hybrid.wake import wakes
from jettopics.generation.medium.model import NO_RESPONSE, append_quenched
from jettopics.generation.medium.plasma import Plasma
from jettopics.generation.record import entries
from jettopics.generation.settings import MediumSettings


class Hybrid:
    """The lost momentum returns as the soft hadrons and holes of a wake."""

    def __init__(self, settings: MediumSettings, plasma: Plasma, rng: np.random.Generator) -> None:
        self._settings, self._plasma, self._rng = settings, plasma, rng
        self._lost = np.zeros((0, 4))

    def quench(self, event: Any, b: float) -> None:
        indices, finals, branches = read_shower(entries(event))
        momenta, self._lost = quench_shower(
            finals, branches, self._settings.kappa, self._plasma, b, self._rng
        )
        changed = np.flatnonzero((momenta != finals[:, :3]).any(axis=1))
        append_quenched(event, indices[changed], momenta[changed])

    def finish(self, event: Any) -> np.ndarray:
        return wakes(self._lost, self._rng) if self._settings.wake else NO_RESPONSE
