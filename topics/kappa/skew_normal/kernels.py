"""The compiled inner loops of the skew-normal fit."""

import numba
import numpy as np
import scipy

# Looking up φ and Φ is several times faster than computing them, and good to 1e-4 even at 8σ.
REACH, STEPS_PER_SIGMA = 12.0, 256.0
_GRID = np.arange(-REACH * STEPS_PER_SIGMA, REACH * STEPS_PER_SIGMA + 2) / STEPS_PER_SIGMA
TABLES = np.array([np.exp(-(_GRID**2) / 2) / np.sqrt(2 * np.pi), scipy.special.ndtr(_GRID)])
DENSITY, CUMULATIVE = 0, 1


@numba.njit(fastmath=True, error_model="numpy")
def _look_up(tables: np.ndarray, which: int, z: float) -> float:
    place = (min(max(z, -REACH), REACH) + REACH) * STEPS_PER_SIGMA
    below = np.uint32(place)
    start = tables[which, below]
    return start + (place - below) * (tables[which, below + np.uint32(1)] - start)


@numba.njit(fastmath=True, error_model="numpy")
def skew_normals(shapes: np.ndarray, x: np.ndarray, tables: np.ndarray, out: np.ndarray) -> None:
    """Fills `out` (n, points) with SN(x; μ, σ, s) = (2/σ) φ(z) Φ(s z), z = (x − μ)/σ, for rows (μ, σ, s)."""
    for row in range(shapes.shape[0]):
        location, inverse_scale, skew = shapes[row, 0], 1 / shapes[row, 1], shapes[row, 2]
        for point in range(x.size):
            z = (x[point] - location) * inverse_scale
            height = _look_up(tables, DENSITY, z) * _look_up(tables, CUMULATIVE, skew * z)
            out[row, point] = 2 * inverse_scale * height
