"""An ideal plasma that cools by longitudinal expansion."""

import math
from typing import NamedTuple

from numba import njit

from jettopics.generation.medium.geometry import profile
from jettopics.generation.nuclei import NUCLEI
from jettopics.generation.settings import GeneratorSettings, MediumSettings
from jettopics.reconstruction.compiling import CACHE

# At the energy of NUCLEI["Pb"].
_RAPIDITY_WIDTH = 3.5
_NUCLEON_MASS = 0.938
# dN/dη per participant grows as s^0.155 (arXiv:1512.06104), and so does the entropy density, T³.
_ENTROPY_POWER = 2 * 0.155


class Plasma(NamedTuple):
    """The settings in a form that compiled code takes, at the energy of the collision."""

    nucleus: int
    t0: float
    tau0: float
    rapidity_width: float
    energy_follows_profile: bool


def make_plasma(medium: MediumSettings, generator: GeneratorSettings = GeneratorSettings()) -> Plasma:
    usual = NUCLEI["Pb"].sqrt_s
    return Plasma(
        list(NUCLEI).index(generator.ion),
        medium.t0 * (generator.sqrt_s / usual) ** (_ENTROPY_POWER / 3),
        float(medium.tau0),
        _RAPIDITY_WIDTH * math.log(generator.sqrt_s / _NUCLEON_MASS) / math.log(usual / _NUCLEON_MASS),
        medium.model == "pyquen",
    )


@njit(cache=CACHE)
def temperature(plasma: Plasma, b: float, x: float, y: float, tau: float) -> float:
    return temperature_cubed(plasma, b, x, y, tau) ** (1 / 3)


@njit(cache=CACHE, error_model="numpy", forceinline=True)
def temperature_cubed(plasma: Plasma, b: float, x: float, y: float, tau: float) -> float:
    """The cube of T = T0 (τ0/τ)^(1/3) g(x, y)^p, at zero rapidity; 0 before τ0.

    PYQUEN has p = 1/4: its energy density follows g. Otherwise p = 1/6, so that the entropy density follows √g, as
    measured multiplicities do from one centrality to the next.
    """
    if tau < plasma.tau0:
        return 0.0
    root = math.sqrt(profile(plasma.nucleus, b, x, y))
    return (
        plasma.t0**3 * plasma.tau0 / tau * root * (math.sqrt(root) if plasma.energy_follows_profile else 1.0)
    )


@njit(cache=CACHE)
def rapidity_factor(plasma: Plasma, rapidity: float) -> float:
    """The fall of T with rapidity, exp(−Y²/6σ²): the cube root of a Gaussian density of width σ."""
    return math.exp(-(rapidity**2) / (6 * plasma.rapidity_width**2))
