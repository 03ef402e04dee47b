"""Two equal nuclei, centred at (∓b/2, 0): their overlap, and where in it a hard scattering happens.

Compiled code knows a `nucleus` by its place in NUCLEI.
"""

import math

import numpy as np
from numba import njit

from jettopics.generation.nuclei import NUCLEI, Nucleus
from jettopics.generation.settings import MediumSettings
from jettopics.reconstruction.compiling import CACHE

LEAD = list(NUCLEI).index("Pb")
RADII = np.array([nucleus.radius for nucleus in NUCLEI.values()])
REACH = 3 * RADII[LEAD]
# Inelastic, in fm², at the usual energy of lead and at that of gold. It is linear in ln² s.
NUCLEON_CROSS_SECTIONS = (7.0, 4.2)

_STEP = 0.02
_DISTANCES = np.arange(0, REACH, _STEP)


def _tabulate_thickness(nucleus: Nucleus) -> np.ndarray:
    """T_A(r) = A ∫ρ dz for the Woods-Saxon density ρ = ρ0 / (1 + exp((r − R)/d)), normalised to 1."""
    radius, skin = nucleus.radius, nucleus.skin
    central_density = 3 / (4 * np.pi * radius**3 * (1 + (np.pi * skin / radius) ** 2))
    z = np.linspace(0, REACH, 100)
    density = central_density / (1 + np.exp((np.hypot(_DISTANCES[:, None], z) - radius) / skin))
    return 2 * nucleus.nucleons * np.trapezoid(density, z)


_THICKNESS = np.array([_tabulate_thickness(nucleus) for nucleus in NUCLEI.values()])


def overlap(nucleus: int, b: float, sigma: float = NUCLEON_CROSS_SECTIONS[0]) -> tuple[float, float]:
    """T_AA = ∫ T_A(r1) T_A(r2) d²r in fm⁻², and N_part = 2 ∫ T_A(r1) [1 − exp(−σ T_A(r2))] d²r."""
    cell = 0.25
    x, y = np.meshgrid(*2 * [np.arange(cell / 2, 2 * RADII[LEAD], cell)])
    first, second = (
        np.interp(np.hypot(x + shift, y), _DISTANCES, _THICKNESS[nucleus]) for shift in (b / 2, -b / 2)
    )
    struck = -first * np.expm1(-sigma * second) - second * np.expm1(-sigma * first)
    return float(4 * cell**2 * np.sum(first * second)), float(4 * cell**2 * struck.sum())


_PROFILE_SCALE = np.pi * RADII[LEAD] ** 2 / overlap(LEAD, 0)[0]


class Collisions:
    """Those of one class, with the density b T_AA [1 − exp(−σ T_AA)] of hard scatterings.

    A centrality c is the share πb²/σ_AA of all collisions; 100% takes in the grazing ones.
    """

    def __init__(self, symbol: str, medium: MediumSettings, sqrt_s: float = NUCLEI["Pb"].sqrt_s) -> None:
        known = np.log([NUCLEI["Pb"].sqrt_s, NUCLEI["Au"].sqrt_s]) ** 2
        self._sigma = float(np.polyval(np.polyfit(known, NUCLEON_CROSS_SECTIONS, 1), math.log(sqrt_s) ** 2))
        self._area = NUCLEI[symbol].cross_section / math.pi
        low, high = medium.impact_parameter or (
            REACH if percent == 100 else math.sqrt(percent / 100 * self._area)
            for percent in medium.centrality
        )
        self._b, coarse = np.linspace(low, high, 500), np.linspace(low, high, 30)
        logs = np.log([overlap(list(NUCLEI).index(symbol), b, self._sigma) for b in coarse])
        self._overlaps, self._participants = (np.exp(np.interp(self._b, coarse, log)) for log in logs.T)
        density = -self._b * self._overlaps * np.expm1(-self._sigma * self._overlaps)
        running = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
        self._share = running / running[-1] if high > 0 else running

    def draw(self, rng: np.random.Generator) -> float:
        """An impact parameter."""
        return float(np.interp(rng.random(), self._share, self._b))

    def centrality(self, b: float | np.ndarray) -> np.ndarray:
        return np.minimum(100 * b**2 / self._area, 100)

    def records(self, b: np.ndarray) -> np.ndarray:
        """For each impact parameter, the fields of `EventBatch.collisions`."""
        columns = {
            "impact_parameter": b,
            "centrality": self.centrality(b),
            "participants": np.interp(b, self._b, self._participants),
            "nucleon_collisions": self._sigma * np.interp(b, self._b, self._overlaps),
        }
        return np.rec.fromarrays(list(columns.values()), names=list(columns))


@njit(cache=CACHE, error_model="numpy", forceinline=True)
def thickness(nucleus: int, r: float) -> float:
    """T_A(r), in fm⁻²."""
    position = r * (1 / _STEP)
    if position >= len(_DISTANCES) - 1:
        return 0.0
    i = int(position)
    return _THICKNESS[nucleus, i] + (position - i) * (_THICKNESS[nucleus, i + 1] - _THICKNESS[nucleus, i])


@njit(cache=CACHE, error_model="numpy", forceinline=True)
def profile(nucleus: int, b: float, x: float, y: float) -> float:
    """The relative density of nucleon collisions, g = πR² T_A(r1) T_A(r2) / T_AA(0), with R and T_AA those of lead."""
    r1, r2 = math.sqrt((x + b / 2) ** 2 + y * y), math.sqrt((x - b / 2) ** 2 + y * y)
    return _PROFILE_SCALE * thickness(nucleus, r1) * thickness(nucleus, r2)


@njit(cache=CACHE)
def draw_vertex(nucleus: int, b: float, rng: np.random.Generator) -> tuple[float, float]:
    """A point with the density T_A(r1) T_A(r2)."""
    # In a grazing collision the product peaks slightly off the centre.
    ceiling = 0.0
    for i in range(11):
        ceiling = max(ceiling, 1.05 * profile(nucleus, b, b * i / 20, 0.0))
    reach = max(RADII[nucleus] + 3, b / 2)
    while True:
        x, y = reach * (2 * rng.random() - 1), reach * (2 * rng.random() - 1)
        if ceiling * rng.random() <= profile(nucleus, b, x, y):
            return x, y
