"""How likely an unfinished event is to give a selected jet, judged from its partons.

The judgement only decides where time is spent. A poor one costs speed, and never biases a result.
"""

import math
from typing import Any

from jettopics.generation.record import BOSONS, hard_outgoing
from jettopics.generation.settings import Acceptance, Process

LARGEST_WEIGHT = 10.0
SHOWER_SCALE = 3.0
"""The pT, in GeV, at which the shower is judged: its jets are settled, but most of its work remains."""

# How far outside the acceptance the keep probability falls by a factor e, at R = 0.4 and 80 GeV. These are about
# what the rest of the shower and hadronisation do to a jet; they were chosen for the most effective jets
# per second, with extra credit for the highest and lowest multiplicities.
_BELOW_PT, _ABOVE_PT, _JET_ETA, _PHOTON_ETA = 5.0, 7.0, 0.05, 0.03
_USUAL_PT_LOSS = 4.0
# Jets of many particles often begin as two that lie just over R apart.
_WIDER = 1.4
# Before the shower, η is this uncertain; and initial-state radiation may yet make the jet, wherever the
# hard partons go.
_HARD_ETA = 0.3
_RADIATED_JET_KEEP_PROBABILITY = {"dijet": 0.33, "gamma-jet": 0.15, "z-jet": 0.15}


class EarlyStopping:
    """Gives the probability with which to finish an event of the usual weight.

    Args:
        heaviest: How many times more an event may weigh. Such a one is judged that much further from the acceptance.
    """

    def __init__(self, process: Process, acceptance: Acceptance, heaviest: float = 1.0) -> None:
        import pythia8mc

        self._acceptance = acceptance
        self._process = process
        self._hopeless = math.log(LARGEST_WEIGHT * heaviest)
        # Narrow jets lose more across their edge, and wide ones collect more from the rest of the event.
        blur = max(acceptance.radius / 0.4, 0.4 / acceptance.radius)
        low, high = (
            blur * math.sqrt(min(max(pt, 80), 1e5) / 80) for pt in (acceptance.pt_min, acceptance.pt_max)
        )
        self._below, self._above, self._beside = _BELOW_PT * low, _ABOVE_PT * high, _JET_ETA * blur
        self._pt_max = acceptance.pt_max + _USUAL_PT_LOSS * high

        softest = max(acceptance.pt_min - self._hopeless * self._below, 0.0)
        anti_kt, visible, true_masses = -1, 2, 2
        self._finders = []
        for radius in (acceptance.radius, _WIDER * acceptance.radius):
            reach = min(acceptance.eta_max + self._hopeless * self._beside + radius, 25.0)
            # Pythia's own algorithm is as fast on so few partons as its copy of FastJet, which prints.
            self._finders.append(
                pythia8mc.SlowJet(anti_kt, radius, softest, reach, visible, true_masses, None, False, True)
            )

    def hard_keep_probability(self, process: Any) -> float:
        """That of a hard scattering, from the directions of what leaves it."""
        jet, photon = _RADIATED_JET_KEEP_PROBABILITY[self._process], 1.0
        for particle in map(process.at, hard_outgoing(process)):
            eta = abs(particle.eta())
            if self._process != "dijet" and particle.id() in BOSONS:
                photon = math.exp(-max(eta - self._acceptance.photon_eta_max, 0) / _HARD_ETA)
            else:
                jet = max(jet, math.exp(-max(eta - self._acceptance.eta_max - self._beside, 0) / _HARD_ETA))
        return jet * photon

    def keep_probability(self, event: Any, boson: int | None, *, before_medium: bool) -> float:
        """exp(−d), where d is how far the best jet and the photon lie outside the acceptance.

        `boson` is the index of the photon or Z, or of an earlier copy of it.
        """
        photon = event[event[boson].iBotCopyId()] if boson and self._process != "dijet" else None
        photon_miss = 0.0 if photon is None else self._photon_miss(photon)
        # The medium can bring a jet of any pT down into the window.
        pt_max = math.inf if before_medium else self._pt_max
        jet_miss = self._hopeless
        for finder in self._finders:
            if jet_miss > 0 and photon_miss < self._hopeless:
                jet_miss = min(jet_miss, self._jet_miss(finder, event, photon, pt_max))
        return math.exp(-photon_miss - jet_miss)

    def _photon_miss(self, photon: Any) -> float:
        return (
            max(abs(photon.eta()) - self._acceptance.photon_eta_max, 0) / _PHOTON_ETA
            + max(self._acceptance.photon_pt_min - photon.pT(), 0) / _BELOW_PT
        )

    def _jet_miss(self, finder: Any, event: Any, photon: Any, pt_max: float) -> float:
        finder.analyze(event)
        nearest, of_boson = math.inf, {photon.index(), *photon.daughterListRecursive()} if photon else set()
        for i in range(finder.sizeJet()):
            if of_boson and not of_boson.isdisjoint(finder.constituents(i)):
                continue
            pt = finder.pT(i)
            nearest = min(
                nearest,
                max(self._acceptance.pt_min - pt, 0) / self._below
                + max(pt - pt_max, 0) / self._above
                + max(abs(finder.y(i)) - self._acceptance.eta_max, 0) / self._beside,
            )
        return nearest
