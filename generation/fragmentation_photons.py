"""Hard photons that the quarks of QCD scatterings radiate, in their true proportion to direct ones.

Only about one scattering in a thousand has one. So α_EM is raised by ENHANCEMENT, in the direct process and in the
showers alike, and the cross-section is divided by it. Every emission but the one that is wanted is thinned out again.
"""

from typing import Any

import numpy as np

from jettopics.generation.settings import Acceptance
from jettopics.reconstruction.events import PHOTON

ENHANCEMENT = 100
PYTHIA_SETTINGS = [
    "HardQCD:all = on",
    # Pythia's running coupling has about this value at the scale of a hard scattering.
    f"StandardModel:alphaEM0 force= {ENHANCEMENT / 129}",
    *(f"{part}:alphaEMorder = 0" for part in ("SigmaProcess", "TimeShower", "SpaceShower")),
]

_SOFTEST = 5.0
# Later recoils move a photon, so those somewhat outside the acceptance are wanted too.
PT_MARGIN, _ETA_MARGIN = 0.7, 0.5


class FragmentationPhotons:
    """Follows the showers of one event after another.

    A hard photon is taken with the probability ½, and each one that is offered up to then doubles the event's weight.
    That undoes exactly how the raised coupling makes an early photon hide a later one.

    Attributes:
        photon: Where in the record the wanted photon was emitted, once it is.
    """

    def __init__(self, acceptance: Acceptance | None, rng: np.random.Generator, shortcuts: bool) -> None:
        self._pt_min = max(PT_MARGIN * acceptance.photon_pt_min, _SOFTEST) if acceptance else _SOFTEST
        self._eta_max = acceptance.photon_eta_max + _ETA_MARGIN if acceptance and shortcuts else np.inf
        self._rng = rng
        self.begin(direct=True)

    def begin(self, *, direct: bool) -> None:
        self.direct, self.weight = direct, 1.0
        self.photon: int | None = None

    @property
    def is_missing(self) -> bool:
        return not self.direct and self.photon is None

    def vetoes(self, event: Any, emitted: int) -> bool:
        """Whether to undo the emission of the particle at this index."""
        particle = event.at(emitted)
        if particle.id() != PHOTON:
            return False
        if self.is_missing and particle.pT() > self._pt_min and abs(particle.eta()) < self._eta_max:
            self.weight *= 2
            self.photon = emitted if self._rng.random() < 0.5 else None
            return self.is_missing
        return self._rng.random() * ENHANCEMENT > 1
