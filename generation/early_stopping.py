"""How much of an unfinished event is worth finishing, judged from its partons.

The judgement only decides where time is spent. A poor one costs speed, and never biases a result.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from jettopics.generation.cones import cone_jets, direction
from jettopics.generation.record import (
    NO_ENTRY,
    hard_boson,
    hard_outgoing,
    last_copy,
    mark_descendants,
)
from jettopics.generation.settings import Acceptance, GeneratorSettings, Process
from jettopics.reconstruction.compiling import CACHE

LARGEST_WEIGHT, HOPELESS_WEIGHT = 10.0, 50.0
"""By how much stopping may raise the weight of an event, and of one that is far beyond any hope of a jet."""
SHOWER_SCALE = 3.0
"""The pT, in GeV, at which the shower is judged: its jets are settled, but most of its work remains."""
FIRST_STEPS = 4
"""After so many emissions it gets a first, rough look."""

# How far outside the acceptance the keep probability falls by a factor e, at R = 0.4 and 80 GeV. These are about
# what the rest of the shower and hadronisation do to a jet; they were chosen for the most effective jets
# per second, with extra credit for the highest and lowest multiplicities.
_BELOW_PT, _ABOVE_PT, _JET_ETA, _PHOTON_ETA = 3.5, 8.0, 0.04, 0.03
_ROUGH = 3.0
# What a jet of partons will at least, and usually, still lose.
_LEAST_PT_LOSS, _USUAL_PT_LOSS = 2.0, 4.0
# Jets of many particles often begin as two that lie just over R apart. The wider cone gathers more, though.
_WIDER, _WIDER_PT_LOSS = 1.4, 6.0
# Before the shower, η is this uncertain; and initial-state radiation may yet make the jet, wherever the
# hard partons go.
_HARD_ETA = 0.3
_RADIATED_JET_KEEP_PROBABILITY = {"dijet": 0.33, "gamma-jet": 0.15, "z-jet": 0.15}
# An event is hopeless if its chance has fallen by this further factor.
_MARGIN = 20.0


class EarlyStopping:
    """Gives the probability with which to finish an event.

    Attributes:
        window: The acceptance and the widths of its edges, as one record that compiled code takes.
    """

    def __init__(self, process: Process, acceptance: Acceptance, generator: GeneratorSettings) -> None:
        # Narrow jets lose more across their edge, and wide ones collect more from the rest of the event.
        blur = max(acceptance.radius / 0.4, 0.4 / acceptance.radius)
        low, high = (
            blur * math.sqrt(min(max(pt, 80), 1e5) / 80) for pt in (acceptance.pt_min, acceptance.pt_max)
        )
        values = vars(acceptance) | {
            "below": _BELOW_PT * low,
            "above": _ABOVE_PT * high,
            "beside": _JET_ETA * blur,
            "loss": (_USUAL_PT_LOSS - _LEAST_PT_LOSS) * high,
            "has_boson": process != "dijet",
            "radiated": _RADIATED_JET_KEEP_PROBABILITY[process],
            "pthat_min": generator.pthat_min,
            "bias": generator.pthat_bias,
        }
        self.window = np.array([tuple(values.values())], [(name, float) for name in values])

    def hard_keep_probability(self, process: np.ndarray, weight: float) -> float:
        """That of a hard scattering with Pythia's `weight`, from the directions of what leaves it."""
        return min(_hard_copies(process, self.window, weight), 1.0)

    def keep_probability(
        self, record: np.ndarray, boson: int, weight: float, *, before_medium: bool, rough: bool
    ) -> float:
        """That of a shower, from its jets. `boson` is the index of the photon or Z, or of an earlier copy of it."""
        return min(_shower_copies(record, boson, self.window, weight, before_medium, rough), 1.0)


@njit(cache=CACHE)
def _wanted_weight(window: Any, pt: float) -> float:
    """The weight below which an event with a jet of this pT is thinned out: oversampling it would buy little."""
    return (window.pthat_min / max(min(pt, window.pt_max), window.pt_min, window.pthat_min)) ** window.bias


@njit(cache=CACHE)
def _copies(chance: float, heaviness: float, settled: bool) -> float:
    """How many copies of an event to finish, which may exceed 1.

    That is chance × heaviness, the event's weight over the wanted one. A floor bounds what stopping adds to
    the weight; it is lower where the jets are `settled` and far from the acceptance.
    """
    share = chance * max(heaviness, 1.0)
    floor = (
        min(max(share * _MARGIN, 1 / HOPELESS_WEIGHT), 1 / LARGEST_WEIGHT) if settled else 1 / LARGEST_WEIGHT
    )
    return min(heaviness, 1.0) * max(share, floor)


@njit(cache=CACHE)
def jet_copies(
    jets: np.ndarray, boson_miss: float, window: Any, weight: float, before_medium: bool, rough: bool
) -> float:
    """The same for the best of these jets. Its chance is exp(−d), where d is how far it lies outside the acceptance.

    A gap in pT counts as g² / (4σ² + width × g), with g = gap + σ and the σ of a background that is yet to come.
    That is about the root of the probability of a selected jet, which gives the least variance for the time.
    """
    blur, settled = _ROUGH if rough else 1.0, not (before_medium or rough)
    best = _copies(0.0, weight / _wanted_weight(window, window.pt_min), settled)
    for pt, eta, _ in jets:
        miss = (boson_miss + max(abs(eta) - window.eta_max, 0.0) / window.beside) / blur
        # The medium can bring a jet of any pT down into the window.
        over = -math.inf if before_medium else pt - window.pt_max - blur * window.loss
        for gap, width in ((window.pt_min - pt, window.below), (over, window.above)):
            reach = gap + window.pt_spread
            miss += reach * reach / (4 * window.pt_spread**2 + blur * width * reach) if reach > 0 else 0.0
        best = max(best, _copies(math.exp(-miss), weight / _wanted_weight(window, pt), settled))
    return best


@njit(cache=CACHE)
def boson_distance(px: float, py: float, pz: float, window: Any) -> float:
    """The d of a photon or Z."""
    pt, eta, _ = direction(px, py, pz)
    return (
        max(abs(eta) - window.photon_eta_max, 0.0) / _PHOTON_ETA
        + max(window.photon_pt_min - pt, 0.0) / _BELOW_PT
    )


@njit(cache=CACHE)
def _hard_copies(process: np.ndarray, windows: np.ndarray, weight: float) -> float:
    window = windows[0]
    jet, photon, boson = window.radiated, 1.0, hard_boson(process) if window.has_boson else NO_ENTRY
    for i in hard_outgoing(process):
        eta = abs(direction(process[i].px, process[i].py, process[i].pz)[1])
        if i == boson:
            photon = math.exp(-max(eta - window.photon_eta_max, 0.0) / _HARD_ETA)
        else:
            jet = max(jet, math.exp(-max(eta - window.eta_max - window.beside, 0.0) / _HARD_ETA))
    # Its jets may end up anywhere in the window, so a weight between those of its ends is as it should be.
    lightest, usual = _wanted_weight(window, window.pt_max), _wanted_weight(window, window.pt_min)
    return _copies(jet * photon, weight / min(max(weight, lightest), usual), False)


@njit(cache=CACHE)
def _shower_copies(
    record: np.ndarray, boson: int, windows: np.ndarray, weight: float, before_medium: bool, rough: bool
) -> float:
    window, of_boson, boson_miss = windows[0], np.zeros(len(record), np.bool_), 0.0
    if window.has_boson and boson != NO_ENTRY:
        last = record[last_copy(record, boson)]
        boson_miss, of_boson[boson] = boson_distance(last.px, last.py, last.pz, window), True
        mark_descendants(record, of_boson)
    partons, count = np.empty((len(record), 3)), 0
    for i, entry in enumerate(record):
        if entry.status > 0 and not of_boson[i]:
            partons[count, 0], partons[count, 1], partons[count, 2] = direction(entry.px, entry.py, entry.pz)
            count += 1
    best = 0.0
    for wider, loss in ((1.0, _LEAST_PT_LOSS), (_WIDER, _WIDER_PT_LOSS)):
        jets = cone_jets(partons[:count], wider * window.radius, window.pt_min / 4)
        # The losses are those of a jet of 80 GeV, and would swamp a soft one.
        for jet in range(0 if rough else len(jets)):
            jets[jet, 0] -= loss * min(window.pt_min / 80, 1.0)
        best = max(best, jet_copies(jets, boson_miss, window, weight, before_medium, rough))
    return best
