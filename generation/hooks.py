"""What we do inside Pythia's event loop: stop events that are unlikely to give a jet, and apply the medium."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pythia8mc

from jettopics.generation.early_stopping import FIRST_STEPS, LARGEST_WEIGHT, SHOWER_SCALE, EarlyStopping
from jettopics.generation.fragmentation_photons import FragmentationPhotons
from jettopics.generation.record import NO_ENTRY, entries, hard_boson

if TYPE_CHECKING:
    from jettopics.generation.medium.geometry import Collisions
    from jettopics.generation.medium.model import Model

_IN_RESONANCE = 5


class Hooks(pythia8mc.UserHooks):
    """Pythia calls the methods with its own names; it holds no reference to this object.

    An event is judged at the hard process, twice during the shower and after the medium. If its lowest keep
    probability is q, it is finished with that probability and then weighs 1/q (Russian roulette), which leaves
    every expectation value as it was.

    Attributes:
        survival: For each event of the batch, its probability of having come this far; 0 if it was stopped.
        factors: Further factors on the weights, by event. One of 0 marks an event that is not of the process.
        passages: The impact parameter of each event that has crossed the medium, and the medium's response.
        source_weight: The sum of Pythia's weights of the batch's hard scatterings.
        hard_weight: Returns that weight for the current one.
    """

    def __init__(
        self,
        stopping: EarlyStopping | None,
        rng: np.random.Generator,
        medium: tuple[Model, Collisions] | None = None,
        photons: FragmentationPhotons | None = None,
    ) -> None:
        super().__init__()
        self._stopping, self._rng, self._medium, self._photons = stopping, rng, medium, photons
        self.hard_weight: Callable[[], float] = lambda: 1.0
        self._hard, self._boson = 1.0, NO_ENTRY
        self.begin_batch(0)

    def begin_batch(self, events: int) -> None:
        self._events = events
        self.survival: list[float] = []
        self.factors: dict[int, float] = {}
        self.passages: dict[int, tuple[float, np.ndarray]] = {}
        self.source_weight = 0.0

    @property
    def _is_last(self) -> bool:
        """Pythia updates its cross-section only when it finishes an event, so a batch ends with a whole one."""
        return len(self.survival) == self._events

    def _stops(self, keep_probability: float) -> bool:
        so_far = self.survival[-1]
        if keep_probability >= so_far or self._is_last:
            return False
        stopped = self._rng.random() * so_far >= keep_probability
        self.survival[-1] = 0.0 if stopped else keep_probability
        return stopped

    def _stops_shower(self, event: Any, *, before_medium: bool, rough: bool = False) -> bool:
        if self._stopping is None:
            return False
        if self._photons and self._photons.is_missing:
            return self._stops(1 / LARGEST_WEIGHT)
        boson = (self._photons and self._photons.photon) or self._boson
        return self._stops(
            self._stopping.keep_probability(
                entries(event), boson, self._hard, before_medium=before_medium, rough=rough
            )
        )

    def onBeginEvent(self) -> None:
        self.survival.append(1.0)

    def canVetoProcessLevel(self) -> bool:
        return True

    def doVetoProcessLevel(self, process: Any) -> bool:
        self._hard = self.hard_weight()
        self.source_weight += self._hard
        if not (self._stopping or self._photons):
            return False
        record = entries(process)
        self._boson = hard_boson(record)
        if self._photons:
            self._photons.begin(direct=self._boson != NO_ENTRY)
        return bool(self._stopping and self._stops(self._stopping.hard_keep_probability(record, self._hard)))

    def canVetoFSREmission(self) -> bool:
        return self._photons is not None

    canVetoISREmission = canVetoFSREmission

    # A branching appends the emitted particle second; in the initial state, last.
    def doVetoFSREmission(self, old_size: int, event: Any, system: int, in_resonance: bool) -> bool:
        return self._photons is not None and self._photons.vetoes(event, old_size + 1)

    def doVetoISREmission(self, old_size: int, event: Any, system: int) -> bool:
        return self._photons is not None and self._photons.vetoes(event, event.size() - 1)

    def canVetoStep(self) -> bool:
        # A wanted photon may be radiated later.
        return self._stopping is not None and self._photons is None

    def numberVetoStep(self) -> int:
        return FIRST_STEPS

    def doVetoStep(self, position: int, initial: int, final: int, event: Any) -> bool:
        if initial + final != FIRST_STEPS or position == _IN_RESONANCE:
            return False
        return self._stops_shower(event, before_medium=self._medium is not None, rough=True)

    def canVetoPT(self) -> bool:
        return self._stopping is not None

    def scaleVetoPT(self) -> float:
        return SHOWER_SCALE

    def doVetoPT(self, position: int, event: Any) -> bool:
        return self._stops_shower(event, before_medium=self._medium is not None)

    def canVetoPartonLevel(self) -> bool:
        return bool(self._medium or self._photons)

    def doVetoPartonLevel(self, event: Any) -> bool:
        current = len(self.survival) - 1
        if photons := self._photons:
            self.factors[current] = 0.0 if photons.is_missing else photons.weight
            if photons.is_missing and not self._is_last:
                self.survival[-1] = 0.0
                return True
        if self._medium:
            model, collisions = self._medium
            model.quench(event, b := collisions.draw(self._rng))
            if self._stops_shower(event, before_medium=False):
                return True
            self.passages[current] = b, model.finish(event)
        if photons:
            # If hadronisation fails, Pythia showers the same scattering again.
            photons.begin(direct=photons.direct)
        return False
