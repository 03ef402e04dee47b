"""An ideal plasma that cools by longitudinal expansion."""

import math
from typing import NamedTuple

from numba import njit

from jettopics.generation.medium.geometry import profile
from jettopics.generation.settings import MediumSettings
from jettopics.reconstruction.compiling import CACHE

CRITICAL_TEMPERATURE = 0.2
INVERSE_GEV_PER_FM = 5.06
WIDE, SMALL, COLLINEAR = range(3)

_RAPIDITY_WIDTH = 3.5


class Plasma(NamedTuple):
    """`MediumSettings` in a form that compiled code takes."""

    t0: float
    tau0: float
    nf: int
    radiative: bool
    collisional: bool
    angles: int


def make_plasma(medium: MediumSettings) -> Plasma:
    return Plasma(
        float(medium.t0),
        float(medium.tau0),
        medium.nf,
        radiative=medium.loss in ("both", "radiative"),
        collisional=medium.loss in ("both", "collisional"),
        angles={"wide": WIDE, "small": SMALL, "collinear": COLLINEAR}[medium.angles],
    )


@njit(cache=CACHE)
def temperature(plasma: Plasma, b: float, x: float, y: float, tau: float) -> float:
    """T = max(Tc, T0 (τ0/τ)^(1/3)) g(x, y)^(1/4), at zero rapidity."""
    cooled = max(CRITICAL_TEMPERATURE, plasma.t0 * (plasma.tau0 / tau) ** (1 / 3))
    return cooled * math.sqrt(math.sqrt(profile(b, x, y)))


@njit(cache=CACHE)
def rapidity_factor(rapidity: float) -> float:
    """The fall of T with rapidity, exp(−Y²/6σ²): the cube root of a Gaussian density of width σ = 3.5."""
    return math.exp(-(rapidity**2) / (6 * _RAPIDITY_WIDTH**2))


@njit(cache=CACHE)
def number_density(t: float, nf: int) -> float:
    """n = ζ(3) (16 + 9 nf) T³/π², in fm⁻³."""
    return 1.2 * (16 + 9 * nf) * (INVERSE_GEV_PER_FM * t) ** 3 / math.pi**2


@njit(cache=CACHE)
def coupling(q2: float, nf: int) -> float:
    """α(Q²) = 12π / [(33 − 2 nf) ln(Q²/Tc²)]."""
    return 12 * math.pi / ((33 - 2 * nf) * math.log(q2 / CRITICAL_TEMPERATURE**2))


@njit(cache=CACHE)
def screening_mass2(t: float, nf: int) -> float:
    """μ² = 4π T² (1 + nf/6) α(16T²)."""
    return 4 * math.pi * t * t * (1 + nf / 6) * coupling(16 * t * t, nf)


@njit(cache=CACHE)
def flavour_factor(nf: int) -> float:
    """The mean colour factor of the plasma's partons, a gluon's being 1."""
    return (16 + 4 * nf) / (16 + 9 * nf)
