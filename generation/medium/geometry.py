"""Two lead nuclei, centred at (∓b/2, 0): their overlap, and where in it a hard scattering happens."""

import math

import numpy as np
from numba import njit

from jettopics.generation.settings import MediumSettings
from jettopics.reconstruction.compiling import CACHE

MASS_NUMBER = 207
RADIUS = 1.15 * MASS_NUMBER ** (1 / 3)
SKIN = 0.54
REACH = 3 * RADIUS
# Inelastic, in fm². The second gives the usual class edges: 10% at 4.9 fm, 30% at 8.5 and 50% at 11.
NUCLEON_CROSS_SECTION = 7.0
NUCLEAR_CROSS_SECTION = 755.0

_STEP = 0.02
_DISTANCES = np.arange(0, REACH, _STEP)
_VERTEX_RINGS = 400


def _tabulate_thickness() -> np.ndarray:
    """T_A(r) = A ∫ρ dz for the Woods-Saxon density ρ = ρ0 / (1 + exp((r − R)/d)), normalised to 1."""
    central_density = 3 / (4 * np.pi * RADIUS**3 * (1 + (np.pi * SKIN / RADIUS) ** 2))
    z = np.linspace(0, REACH, 100)
    density = central_density / (1 + np.exp((np.hypot(_DISTANCES[:, None], z) - RADIUS) / SKIN))
    return 2 * MASS_NUMBER * np.trapezoid(density, z)


_THICKNESS = _tabulate_thickness()


def overlap(b: float) -> float:
    """T_AA(b) = ∫ T_A(r1) T_A(r2) d²r, in fm⁻²."""
    cell = 0.25
    x, y = np.meshgrid(*2 * [np.arange(cell / 2, 2 * RADIUS, cell)])
    first, second = (np.interp(np.hypot(x + shift, y), _DISTANCES, _THICKNESS) for shift in (b / 2, -b / 2))
    return float(4 * cell**2 * np.sum(first * second))


_PROFILE_SCALE = np.pi * RADIUS**2 / overlap(0)


def impact_range(medium: MediumSettings) -> tuple[float, float]:
    """The range of b. A centrality c is the share πb²/σ of all collisions; 100% takes in the grazing ones."""
    if medium.impact_parameter is not None:
        return medium.impact_parameter
    low, high = (
        REACH if percent == 100 else math.sqrt(percent / 100 * NUCLEAR_CROSS_SECTION / math.pi)
        for percent in medium.centrality
    )
    return low, high


class ImpactParameters:
    """Draws b between `low` and `high` with the density b T_AA [1 − exp(−σ T_AA)] of hard scatterings."""

    def __init__(self, low: float, high: float) -> None:
        self._b = np.linspace(low, high, 500)
        coarse = np.linspace(low, high, 30)
        overlaps = np.exp(np.interp(self._b, coarse, np.log([overlap(b) for b in coarse])))
        density = -self._b * overlaps * np.expm1(-NUCLEON_CROSS_SECTION * overlaps)
        running = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
        self._share = running / running[-1] if high > 0 else running

    def draw(self, rng: np.random.Generator) -> float:
        return float(np.interp(rng.random(), self._share, self._b))


@njit(cache=CACHE)
def thickness(r: float) -> float:
    """T_A(r), in fm⁻²."""
    position = r / _STEP
    if position >= len(_THICKNESS) - 1:
        return 0.0
    i = int(position)
    return _THICKNESS[i] + (position - i) * (_THICKNESS[i + 1] - _THICKNESS[i])


@njit(cache=CACHE)
def profile(b: float, x: float, y: float) -> float:
    """The relative energy density g = πR² T_A(r1) T_A(r2) / T_AA(0)."""
    r1, r2 = math.sqrt((x + b / 2) ** 2 + y * y), math.sqrt((x - b / 2) ** 2 + y * y)
    return _PROFILE_SCALE * thickness(r1) * thickness(r2)


@njit(cache=CACHE)
def draw_vertex(b: float, rng: np.random.Generator) -> tuple[float, float]:
    """A uniform azimuth, as in PYQUEN, and then a radius with the density r T_A(r1) T_A(r2)."""
    azimuth = 2 * math.pi * rng.random()
    cos, sin = math.cos(azimuth), math.sin(azimuth)
    width = REACH / _VERTEX_RINGS
    running = np.empty(_VERTEX_RINGS)
    total = 0.0
    for ring in range(_VERTEX_RINGS):
        r = (ring + 0.5) * width
        total += r * profile(b, r * cos, r * sin)
        running[ring] = total
    r = (pick(running, rng) + rng.random()) * width
    return r * cos, r * sin


@njit(cache=CACHE)
def pick(running: np.ndarray, rng: np.random.Generator) -> int:
    """Draw an index, given the running sum of the weights."""
    target = rng.random() * running[-1]
    i = 0
    while running[i] < target:
        i += 1
    return i


@njit(cache=CACHE)
def distance_to_edge(b: float, x: float, y: float, cos: float, sin: float) -> float:
    """How far from (x, y), along (cos, sin), the overlap of the two discs of radius R ends; 0 outside."""
    distance = math.inf
    for centre in (-b / 2, b / 2):
        depth = RADIUS**2 - (x - centre) ** 2 - y * y
        if depth < 0:
            return 0.0
        along = (x - centre) * cos + y * sin
        distance = min(distance, math.sqrt(along * along + depth) - along)
    return distance
