"""Radiative and collisional loss at weak coupling.

The model is that of Lokhtin and Snigirev, Eur. Phys. J. C 45 (2006) 211, hep-ph/0506189, as their program
PYQUEN 1.5.4 realises it.
"""

from typing import Any

import numpy as np

from jettopics.generation.medium.model import NO_RESPONSE
from jettopics.generation.medium.plasma import Plasma
from jettopics.generation.medium.pyquen.editing import join_strings, quench
from jettopics.generation.medium.pyquen.walk import Medium
from jettopics.generation.settings import MediumSettings


class Pyquen:
    """What collisions take is gone: this model has no recoils."""

    def __init__(self, settings: MediumSettings, plasma: Plasma, rng: np.random.Generator) -> None:
        self._medium = Medium(settings, plasma, rng)
        self._first_gluon = 0

    def quench(self, event: Any, b: float) -> None:
        self._first_gluon = quench(event, self._medium, b)

    def finish(self, event: Any) -> np.ndarray:
        join_strings(event, self._first_gluon)
        return NO_RESPONSE
