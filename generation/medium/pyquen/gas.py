"""The plasma as a gas of quarks and gluons."""

import math

from numba import njit

from jettopics.reconstruction.compiling import CACHE

CRITICAL_TEMPERATURE = 0.2
INVERSE_GEV_PER_FM = 5.06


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
