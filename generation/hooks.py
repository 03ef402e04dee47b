"""What we do inside Pythia's event loop: stop events that are unlikely to give a jet, and apply the medium."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pythia8mc

from jettopics.generation.early_stopping import LARGEST_WEIGHT, SHOWER_SCALE, EarlyStopping
from jettopics.generation.medium.editing import join_strings, quench
from jettopics.generation.settings import MediumSettings


class Hooks(pythia8mc.UserHooks):
    """Pythia calls the methods with its own names; it holds no reference to this object.

    An event is judged at the hard process, during the shower and after the medium. If its lowest keep
    probability is q, it is finished with that probability and then weighs 1/q (Russian roulette), which leaves
    every expectation value as it was.

    Attributes:
        survival: For each event of the batch, its probability of having come this far; 0 if it was stopped.
        source_weight: The sum of Pythia's weights of the batch's hard scatterings.
        hard_weight: Returns that weight for the current one.
        usual_weight: That of a scattering at the lower edge of the acceptance.
        least_weight: That of one at its upper edge. Lighter ones are thinned out until they weigh as much.
    """

    def __init__(self, stopping: EarlyStopping | None, medium: MediumSettings | None, seed: int) -> None:
        super().__init__()
        self._stopping = stopping
        self._rng, medium_rng = np.random.default_rng(seed).spawn(2)
        self._medium = None
        if medium is not None:
            # Imported here, so that pp does not wait for numba.
            from jettopics.generation.medium.walk import Medium

            self._medium = Medium(medium, medium_rng)
        self.hard_weight: Callable[[], float] = lambda: 1.0
        self.usual_weight = self._hard = 1.0
        self.least_weight = 0.0
        self.begin_batch(0)

    def begin_batch(self, events: int) -> None:
        self._events = events
        self.survival: list[float] = []
        self.source_weight = 0.0

    def _stops(self, keep_probability: float) -> bool:
        so_far = self.survival[-1]
        # An event that biased sampling has already made heavy must be that much more hopeless to get heavier.
        heavy = max(self._hard / self.usual_weight, 1)
        keep_probability = min(max(keep_probability * heavy, 1 / LARGEST_WEIGHT), 1)
        # Above the acceptance, oversampling buys nothing.
        keep_probability *= min(self._hard / self.least_weight, 1) if self.least_weight else 1
        # Pythia updates its cross-section only when it finishes an event, so a batch ends with a whole one.
        if keep_probability >= so_far or len(self.survival) == self._events:
            return False
        stopped = self._rng.random() * so_far >= keep_probability
        self.survival[-1] = 0.0 if stopped else keep_probability
        return stopped

    def onBeginEvent(self) -> None:
        self.survival.append(1.0)

    def canVetoProcessLevel(self) -> bool:
        return True

    def doVetoProcessLevel(self, process: Any) -> bool:
        self._hard = self.hard_weight()
        self.source_weight += self._hard
        return self._stopping is not None and self._stops(self._stopping.hard_keep_probability(process))

    def canVetoPT(self) -> bool:
        return self._stopping is not None

    def scaleVetoPT(self) -> float:
        return SHOWER_SCALE

    def doVetoPT(self, position: int, event: Any) -> bool:
        assert self._stopping is not None
        return self._stops(self._stopping.keep_probability(event, before_medium=self._medium is not None))

    def canVetoPartonLevel(self) -> bool:
        return self._medium is not None

    def doVetoPartonLevel(self, event: Any) -> bool:
        assert self._medium is not None
        radiated = quench(event, self._medium)
        if self._stopping is not None and self._stops(
            self._stopping.keep_probability(event, before_medium=False)
        ):
            return True
        join_strings(event, radiated)
        return False
