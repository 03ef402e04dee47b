"""Elastic scattering of a fast parton on the plasma. `e`, `p` and `m` are its energy, momentum and mass."""

import math

import numpy as np
from numba import njit

from jettopics.generation.medium.pyquen.gas import coupling, flavour_factor
from jettopics.reconstruction.compiling import CACHE

Vector = tuple[float, float, float]

_FM2_PER_INVERSE_GEV2 = 0.039
_FREEZE_OUT_TEMPERATURE = 0.15
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


@njit(cache=CACHE)
def _largest_transfer(e: float, p: float, m: float, target: float, mu2: float) -> float:
    return max(mu2, 4 * (target * p) ** 2 / (2 * target * e + m * m + target * target))


@njit(cache=CACHE)
def _strength(e: float, p: float, colour: float, nf: int) -> float:
    return _FM2_PER_INVERSE_GEV2 * colour * flavour_factor(nf) * (e / p) ** 2 * 4.5 * math.pi


@njit(cache=CACHE)
def cross_section(e: float, p: float, m: float, colour: float, t: float, mu2: float, nf: int) -> float:
    """σ = C F (E/p)² (9π/2) ∫ α²(q²)/q⁴ dq², in fm², from μ² to the most that a target of energy 2T takes."""
    half_range = math.log(_largest_transfer(e, p, m, 2 * t, mu2) / mu2) / 2
    integral = 0.0
    for i in range(len(_NODES)):
        q2 = mu2 * math.exp(half_range * (1 + _NODES[i]))
        integral += _WEIGHTS[i] * half_range * coupling(q2, nf) ** 2 / q2
    return _strength(e, p, colour, nf) * integral


@njit(cache=CACHE)
def cross_section_bound(e: float, p: float, colour: float, mu2: float, nf: int) -> float:
    """A cheap upper limit of `cross_section`: α held at μ², and no largest transfer."""
    return _strength(e, p, colour, nf) * coupling(mu2, nf) ** 2 / mu2


@njit(cache=CACHE, inline="always")
def exponential(rng: np.random.Generator) -> float:
    return -math.log(1 - rng.random())


@njit(cache=CACHE)
def draw_collision(
    e: float, p: float, m: float, t: float, mu2: float, nf: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The energy q²/2ε lost in one collision, and the squared transverse kick.

    The target's energy follows ε² exp(−ε/T), and the transfer α²(q²)/q⁴.
    """
    target = t * (exponential(rng) + exponential(rng) + exponential(rng))
    largest = _largest_transfer(e, p, m, target, mu2)
    while True:
        q2 = 1 / (1 / mu2 - rng.random() * (1 / mu2 - 1 / largest))
        if rng.random() < (coupling(q2, nf) / coupling(mu2, nf)) ** 2:
            break
    q2 = min(q2, p * p)
    kick2 = abs(q2 - (q2 / p) ** 2 * ((m / (2 * target)) ** 2 + e / (2 * target) + 1 / 4))
    return q2 / (2 * target), kick2


@njit(cache=CACHE)
def deflect(px: float, py: float, pz: float, along: float, kick: float, rng: np.random.Generator) -> Vector:
    """A momentum with the part `along` in the direction of (px, py, pz), and `kick` across it at random."""
    theta, phi = math.atan2(math.hypot(px, py), pz), math.atan2(py, px)
    chi = 2 * math.pi * rng.random()
    polar, azimuthal = kick * math.cos(chi), kick * math.sin(chi)
    radial = along * math.sin(theta) + polar * math.cos(theta)
    return (
        radial * math.cos(phi) - azimuthal * math.sin(phi),
        radial * math.sin(phi) + azimuthal * math.cos(phi),
        along * math.cos(theta) - polar * math.sin(theta),
    )


@njit(cache=CACHE)
def draw_thermal_momentum(m: float, rng: np.random.Generator) -> Vector:
    """An isotropic momentum whose energy follows E p exp(−E/T) at T = 0.15 GeV."""
    t = _FREEZE_OUT_TEMPERATURE
    while True:
        # In E − m, the envelope E² exp(−E/T) is a sum of gamma densities with the weights m², 2mT and 2T².
        choice = rng.random() * (m * m + 2 * m * t + 2 * t * t)
        e = m + t * exponential(rng)
        if choice >= m * m:
            e += t * exponential(rng)
        if choice >= m * m + 2 * m * t:
            e += t * exponential(rng)
        p = math.sqrt(e * e - m * m)
        if rng.random() * e < p:
            break
    cos_theta = 2 * rng.random() - 1
    return deflect(0.0, 0.0, 1.0, p * cos_theta, p * math.sqrt(1 - cos_theta**2), rng)
