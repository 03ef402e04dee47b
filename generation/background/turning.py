"""Which way to turn a thermal event, and whether to go on at all.

All turns about the beam are equally likely, and each puts another fluctuation under the signal's jets. Of K turns,
the k-th is worth c_k copies of the event. One is picked with the probability c_k / K s, where s = max(1, Σ c / K), and
its weight is multiplied by s / c_k. That leaves every expectation value as it was, and uses no signal event twice.
"""

import math

import numpy as np
from numba import njit

from jettopics.generation.cones import cone_jets, direction
from jettopics.generation.early_stopping import boson_distance, jet_copies
from jettopics.reconstruction.compiling import CACHE

_MOST_TURNS = 8
# The share of the background's σ that a cone does not foretell, mostly since the subtraction fits the flow anew.
_RESIDUAL_SPREAD = 0.55
# Softer prompt particles are radiation, and no part of the photon or Z.
_BOSON_PART_PT = 5.0


def choose_rotation(
    signal: np.ndarray,
    weight: float,
    background: np.ndarray,
    reach: float,
    window: np.ndarray,
    rng: np.random.Generator,
) -> tuple[float, float] | None:
    """The angle and the new weight, or None to stop the event.

    Args:
        signal: The rows px, py and pz of its particles, and whether each is prompt and whether it is no hole.
        background: The rows px, py, pz and e, of hadrons up to the rapidity `reach`.
        window: That of an `EarlyStopping`.
    """
    window = window.copy()
    window["pt_spread"] *= _RESIDUAL_SPREAD
    copies = _copies_by_turn(signal, weight, background, reach, window)
    scale = max(copies.mean(), 1.0)
    turn = int(np.searchsorted(np.cumsum(copies), rng.random() * scale * len(copies), side="right"))
    return None if turn == len(copies) else (2 * math.pi * turn / len(copies), weight * scale / copies[turn])


@njit(cache=CACHE)
def _copies_by_turn(
    signal: np.ndarray, weight: float, background: np.ndarray, reach: float, windows: np.ndarray
) -> np.ndarray:
    window, particles, count = windows[0], np.empty((signal.shape[1], 3)), 0
    boson_x = boson_y = boson_z = 0.0
    for i in range(signal.shape[1]):
        pt, eta, phi = direction(signal[0, i], signal[1, i], signal[2, i])
        if window.has_boson and signal[3, i] and pt > _BOSON_PART_PT:
            boson_x, boson_y, boson_z = boson_x + signal[0, i], boson_y + signal[1, i], boson_z + signal[2, i]
        elif signal[4, i]:
            particles[count, 0], particles[count, 1], particles[count, 2] = pt, eta, phi
            count += 1
    boson_miss = boson_distance(boson_x, boson_y, boson_z, window) if window.has_boson else 0.0
    jets = cone_jets(particles[:count], window.radius, window.pt_min / 4)
    turns = min(max(int(math.pi / window.radius), 1), _MOST_TURNS)
    excess = _excess(background, reach, jets, window.radius, turns)
    copies, moved = np.empty(turns), jets.copy()
    for turn in range(turns):
        for jet in range(len(jets)):
            moved[jet, 0] = jets[jet, 0] + excess[jet, turn]
        copies[turn] = jet_copies(moved, boson_miss, window, weight, False, False)
    return copies


@njit(cache=CACHE, error_model="numpy")
def _excess(background: np.ndarray, reach: float, jets: np.ndarray, radius: float, turns: int) -> np.ndarray:
    """For each jet and turn, the pT in its cone less what the event's density and flow lead one to expect."""
    px, py, pz, pt = background[0], background[1], background[2], np.empty(background.shape[1])
    cos2 = sin2 = cos3 = sin3 = 0.0
    for i in range(len(pt)):
        x, y = px[i], py[i]
        pt[i] = math.sqrt(x * x + y * y) + 1e-9
        cos, sin = x / pt[i], y / pt[i]
        cos2, sin2 = cos2 + x * cos - y * sin, sin2 + 2 * x * sin
        cos3, sin3 = cos3 + x * (4 * cos * cos - 3), sin3 + y * (3 - 4 * sin * sin)
    excess, step = np.zeros((len(jets), turns)), 2 * math.pi / turns
    for jet, (_, eta, phi) in enumerate(jets):
        if abs(eta) + radius > reach:
            continue
        low, high, level = math.sinh(eta - radius), math.sinh(eta + radius), 0.0
        for i in range(len(pt)):
            if low * pt[i] < pz[i] < high * pt[i]:
                _, own_eta, own_phi = direction(px[i], py[i], pz[i])
                half_chord = math.sqrt(max(radius * radius - (own_eta - eta) ** 2, 0.0))
                nearest = round((phi - own_phi) / step)
                level += pt[i] * half_chord / math.pi
                if abs(phi - own_phi - nearest * step) < half_chord:
                    excess[jet, nearest % turns] += pt[i]
        for turn in range(turns):
            at = phi - turn * step
            flow = (
                cos2 * math.cos(2 * at)
                + sin2 * math.sin(2 * at)
                + cos3 * math.cos(3 * at)
                + sin3 * math.sin(3 * at)
            )
            excess[jet, turn] -= level + flow * radius * radius / (2 * reach)
    return excess
