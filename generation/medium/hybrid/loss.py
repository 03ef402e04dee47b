"""The loss of each parton of a shower while it lives, in a plasma that flows along the beam with v = z/t."""

import math

import numpy as np
from numba import njit

from jettopics.generation.medium import geometry
from jettopics.generation.medium.hybrid.shower import NO_MOTHER
from jettopics.generation.medium.plasma import Plasma, rapidity_factor, temperature
from jettopics.generation.record import GLUON
from jettopics.reconstruction.compiling import CACHE

HBAR_C = 0.1973
CRITICAL_TEMPERATURE = 0.145
START = 0.6
"""The proper time from which partons lose energy."""
GLUON_FACTOR = (9 / 4) ** (1 / 3)

_STEP = 0.1
# By this proper time a parton has left any nucleus, or else the plasma has cooled.
_END = 25.0
# An absorbed parton keeps this pT, so that its string can still hadronise.
_LEAST_PT = 0.05


@njit(cache=CACHE)
def stopping_distance(e: float, t: float, kappa: float) -> float:
    """x_stop = ħc E^(1/3) / (2 κ T^(4/3)) (arXiv:1405.3864)."""
    return HBAR_C * (e / t) ** (1 / 3) / (2 * kappa * t)


@njit(cache=CACHE)
def lost_share(u: float) -> float:
    """(2/π)(arcsin u − u √(1 − u²)) at u = x/x_stop.

    It is the integral of dE/dx = −(4/π) E_in x² / (x_stop² √(x_stop² − x²)), over E_in (arXiv:1405.3864).
    """
    return 2 / math.pi * (math.asin(u) - u * math.sqrt(1 - u * u))


@njit(cache=CACHE)
def travel(
    place: np.ndarray, p: np.ndarray, lifetime: float, kappa: float, plasma: Plasma, b: float
) -> float:
    """The share of its four-momentum `p` that a parton keeps. Its `place` (x, y, z, t) moves with it."""
    vx, vy, vz = p[0] / p[3], p[1] / p[3], p[2] / p[3]
    longest = _STEP / math.sqrt(max(1 - vz * vz, 1e-12))
    kept, path = 1.0, 0.0
    while lifetime > 0:
        dt = min(longest, lifetime)
        x, y, z, t = place[0] + vx * dt / 2, place[1] + vy * dt / 2, place[2] + vz * dt / 2, place[3] + dt / 2
        place[0], place[1], place[2], place[3] = x + vx * dt / 2, y + vy * dt / 2, z + vz * dt / 2, t + dt / 2
        lifetime -= dt
        tau = math.sqrt(max(t * t - z * z, 1e-24))
        step = dt * math.sqrt(vx * vx + vy * vy + ((t * vz - z) / tau) ** 2)
        path += step
        if tau > _END:
            break
        if tau < START or kappa == 0:
            continue
        local = rapidity_factor(plasma, math.asinh(z / tau)) * temperature(plasma, b, x, y, tau)
        if local <= CRITICAL_TEMPERATURE:
            # On its way out, a parton meets only colder plasma.
            if x * vx + y * vy > 0 and lifetime == math.inf:
                break
            continue
        stop = stopping_distance((t * p[3] - z * p[2]) / tau, local, kappa)
        if path >= stop:
            return 0.0
        kept -= lost_share(path / stop) - lost_share((path - step) / stop)
        if kept <= 0:
            return 0.0
    return kept


@njit(cache=CACHE)
def quench_shower(
    finals: np.ndarray, branches: np.ndarray, kappa: float, plasma: Plasma, b: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Send the tree of `read_shower` through the plasma. A parton lives for 2 ħc E/Q², and daughters inherit its loss.

    Returns:
        px, py and pz of the final particles; and px, py, pz and E that each parton without a mother has lost,
        with its descendants.
    """
    count = len(branches)
    p, splits = np.zeros((count, 4)), np.zeros(count, np.bool_)
    for px, py, pz, m, branch in finals:
        for axis, value in enumerate((px, py, pz, math.sqrt(px * px + py * py + pz * pz + m * m))):
            p[int(branch), axis] += value
    for i in range(count - 1, -1, -1):
        mother = branches[i, 0]
        if mother != NO_MOTHER:
            splits[mother] = True
            for axis in range(4):
                p[mother, axis] += p[i, axis]

    scale, place, root = np.ones(count), np.zeros((count, 4)), np.arange(count)
    x, y = geometry.draw_vertex(plasma.nucleus, b, rng)
    for i in range(count):
        mother, pid = branches[i, 0], abs(branches[i, 1])
        if mother == NO_MOTHER:
            place[i, 0], place[i, 1] = x, y
        else:
            scale[i], root[i] = scale[mother], root[mother]
            for axis in range(4):
                place[i, axis] = place[mother, axis]
        coupling = kappa * (GLUON_FACTOR if pid == GLUON else 1.0 if pid <= 6 else 0.0)
        if scale[i] > 0 and (coupling > 0 or splits[i]):
            mass2 = max(p[i, 3] ** 2 - p[i, 0] ** 2 - p[i, 1] ** 2 - p[i, 2] ** 2, 1e-12)
            lifetime = 2 * HBAR_C * scale[i] * p[i, 3] / mass2 if splits[i] else math.inf
            scale[i] *= travel(place[i], scale[i] * p[i], lifetime, coupling, plasma, b)

    momenta, lost = np.empty((len(finals), 3)), np.zeros((count, 4))
    for row, (px, py, pz, m, branch) in enumerate(finals):
        kept = min(max(scale[int(branch)], _LEAST_PT / max(math.hypot(px, py), _LEAST_PT)), 1.0)
        for axis, value in enumerate((px, py, pz)):
            momenta[row, axis] = kept * value
            lost[root[int(branch)], axis] += (1 - kept) * value
        p2 = px * px + py * py + pz * pz
        lost[root[int(branch)], 3] += math.sqrt(p2 + m * m) - math.sqrt(kept * kept * p2 + m * m)
    return momenta, lost
