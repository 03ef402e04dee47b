"""Where PYQUEN simplifies the geometry and the plasma. Its results depend on that."""

import math

import numpy as np
from numba import njit

from jettopics.generation.medium.geometry import RADII, REACH, profile
from jettopics.generation.medium.plasma import Plasma, temperature_cubed
from jettopics.generation.medium.pyquen.gas import CRITICAL_TEMPERATURE
from jettopics.reconstruction.compiling import CACHE

_VERTEX_RINGS = 400


@njit(cache=CACHE, error_model="numpy", forceinline=True)
def held_temperature_cubed(plasma: Plasma, b: float, x: float, y: float, tau: float) -> float:
    """T³, which stops falling when plasma of the mean density has reached Tc."""
    latest = plasma.tau0 * (plasma.t0 / CRITICAL_TEMPERATURE) ** 3
    return temperature_cubed(plasma, b, x, y, max(min(tau, latest), plasma.tau0))


@njit(cache=CACHE)
def draw_vertex(nucleus: int, b: float, rng: np.random.Generator) -> tuple[float, float]:
    """A uniform azimuth, as in PYQUEN, and then a radius with the density r T_A(r1) T_A(r2)."""
    azimuth = 2 * math.pi * rng.random()
    cos, sin = math.cos(azimuth), math.sin(azimuth)
    width = REACH / _VERTEX_RINGS
    running = np.empty(_VERTEX_RINGS)
    total = 0.0
    for ring in range(_VERTEX_RINGS):
        r = (ring + 0.5) * width
        total += r * profile(nucleus, b, r * cos, r * sin)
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
def distance_to_edge(nucleus: int, b: float, x: float, y: float, cos: float, sin: float) -> float:
    """How far from (x, y), along (cos, sin), the overlap of the two discs of radius R ends; 0 outside."""
    distance = math.inf
    for centre in (-b / 2, b / 2):
        depth = RADII[nucleus] ** 2 - (x - centre) ** 2 - y * y
        if depth < 0:
            return 0.0
        along = (x - centre) * cos + y * sin
        distance = min(distance, math.sqrt(along * along + depth) - along)
    return distance
