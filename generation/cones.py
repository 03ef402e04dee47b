"""A quick guess at the hard jets of an event."""

import math

import numpy as np
from numba import njit

from jettopics.reconstruction.compiling import CACHE

_SOFTEST_SEED = 1.0


@njit(cache=CACHE)
def direction(px: float, py: float, pz: float) -> tuple[float, float, float]:
    """pT, η and φ."""
    pt = math.sqrt(px * px + py * py) + 1e-9
    eta = math.log((math.sqrt(pt * pt + pz * pz) + abs(pz)) / pt)
    return pt, math.copysign(eta, pz), math.atan2(py, px)


@njit(cache=CACHE)
def cone_jets(particles: np.ndarray, radius: float, softest: float) -> np.ndarray:
    """Rows of pT, η and φ, for the jets above `softest` of particles that are given so too.

    As in anti-kt, the hardest particle that is left gathers those around it, and the axis follows them.
    """
    left, jets, count = particles[:, 0].copy(), np.empty((len(particles), 3)), 0
    while len(left):
        seed, total = 0, 0.0
        for i in range(len(left)):
            seed, total = i if left[i] > left[seed] else seed, total + left[i]
        if total < softest or left[seed] < _SOFTEST_SEED:
            break
        pt, eta, phi = 0.0, particles[seed, 1], particles[seed, 2]
        for last in (False, True):
            pt = along = around = 0.0
            for i in range(len(left)):
                d_eta, d_phi = particles[i, 1] - eta, particles[i, 2] - phi
                d_phi -= 2 * math.pi * ((d_phi > math.pi) - (d_phi < -math.pi))
                if i == seed or d_eta * d_eta + d_phi * d_phi < radius * radius:
                    pt, along, around = pt + left[i], along + left[i] * d_eta, around + left[i] * d_phi
                    left[i] *= not last
            eta, phi = eta + along / pt, phi + around / pt
        if pt >= softest:
            jets[count, 0], jets[count, 1], jets[count, 2] = pt, eta, phi
            count += 1
    return jets[:count]
