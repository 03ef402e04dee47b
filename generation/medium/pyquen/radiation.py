"""Gluon radiation induced by a scattering, in the approach of Baier, Dokshitzer, Mueller and Schiff."""

import math

import numpy as np
from numba import njit

from jettopics.generation.medium.pyquen.conventions import pick
from jettopics.generation.medium.pyquen.gas import coupling
from jettopics.reconstruction.compiling import CACHE

WIDE, SMALL, COLLINEAR = range(3)
GLUON_COLOUR = 1.0
QUARK_COLOUR = 4 / 9

_SPECTRUM_BINS = 32
_SMALL_ANGLE = 0.0863


@njit(cache=CACHE, error_model="numpy", forceinline=True)
def spectrum(
    omega: float, e: float, p: float, m: float, colour: float, mu2: float, free_path: float, length: float
) -> float:
    """ω dN/dω over α(μ²), for one scattering: 3λ D P ln(cos²u + sinh²u) / πL.

    Here u = (L/2λ) √|(1 − x + Cx²) κ ln(16/κ) / 2| and κ = μ²λ / ω(1 − x). P is the splitting function
    and D the dead cone of a massive quark. The gluon's mean free path λ and the length L are in GeV⁻¹.
    """
    coherence_energy = mu2 * free_path
    x = min(max(min(1 - coherence_energy / omega, omega / p), 0.0), 0.9999)
    if colour == GLUON_COLOUR:
        x = min(x, 1 - x)
        splitting = (1 + x**4 + (1 - x) ** 4) / (2 * (1 - x))
        dead_cone = 1.0
    else:
        splitting = 1 - x + x * x / 2
        dead_cone = 1 / (1 + math.sqrt(free_path / (colour * mu2) * omega**3) * (m / e) ** 2) ** 2
    kappa = coherence_energy / (omega * (1 - x))
    u = length / (2 * free_path) * math.sqrt(abs((1 - x + colour * x * x) * kappa * math.log(16 / kappa) / 2))
    # From u = 7 on, the two forms agree to 10⁻⁷.
    logarithm = 2 * u - math.log(4) if u > 7 else math.log(math.cos(u) ** 2 + math.sinh(u) ** 2)
    return 3 * free_path * dead_cone * splitting * max(logarithm, 0.0) / (math.pi * length)


@njit(cache=CACHE)
def draw_radiated_energy(
    e: float,
    p: float,
    m: float,
    colour: float,
    mu2: float,
    free_path: float,
    length: float,
    nf: int,
    rng: np.random.Generator,
) -> float:
    """One ω from the spectrum between max(μ, μ²λ) and p, times the spectrum's integral, as in PYQUEN."""
    lowest = max(math.sqrt(mu2), mu2 * free_path)
    if lowest >= p:
        return 0.0
    width = math.log(p / lowest) / _SPECTRUM_BINS
    running = np.empty(_SPECTRUM_BINS)
    total, omega, step = 0.0, lowest * math.exp(width / 2), math.exp(width)
    for i in range(_SPECTRUM_BINS):
        total += spectrum(omega, e, p, m, colour, mu2, free_path, length)
        running[i], omega = total, omega * step
    omega = lowest * math.exp((pick(running, rng) + rng.random()) * width)
    return coupling(mu2, nf) * total * width * omega


@njit(cache=CACHE)
def draw_angle(angles: int, e: float, rng: np.random.Generator) -> float:
    """An emission angle below π/2. Wide: 1/θ from 1 GeV/E. Small: θ exp[−(θ − θs)²/2θs²]."""
    if angles == COLLINEAR:
        return 0.0
    if angles == WIDE:
        return (e * math.pi / 2) ** rng.random() / e
    while True:
        scaled = rng.random() * math.pi / 2 / _SMALL_ANGLE
        # The density peaks at 1.337, where θ/θs is the golden ratio.
        if 1.34 * rng.random() < scaled * math.exp(-((scaled - 1) ** 2) / 2):
            return scaled * _SMALL_ANGLE


@njit(cache=CACHE)
def draw_gluon(
    energy: float, theta: float, rapidity: float, phi: float, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The momentum of a gluon at the angle θ to a parton, in the frame where that has no rapidity."""
    chi = 2 * math.pi * rng.random()
    azimuth = phi + math.atan2(math.sin(theta) * math.sin(chi), math.cos(theta))
    eta = rapidity + math.atanh(math.sin(theta) * math.cos(chi))
    pt = energy / math.cosh(eta)
    return pt * math.cos(azimuth), pt * math.sin(azimuth), energy * math.tanh(eta)
