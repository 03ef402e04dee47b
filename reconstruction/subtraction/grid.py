"""The cells in rapidity and azimuth on which an event is mapped, and the ghosts that measure areas."""

import math

import numpy as np
from numba import njit, vectorize

from ..compiling import CACHE
from ..kinematics import Array, delta_r

ROWS, COLUMNS = 128, 64
HEIGHT, WIDTH = 0.1, 2 * math.pi / COLUMNS
REACH = ROWS * HEIGHT / 2
"""Particles beyond this rapidity are left out."""
CELL_AREA = HEIGHT * WIDTH
RAPIDITIES, AZIMUTHS = (np.arange(ROWS) + 0.5) * HEIGHT - REACH, (np.arange(COLUMNS) + 0.5) * WIDTH - math.pi

GHOSTS_PER_CELL = 4
_GHOST_ROWS, _GHOST_COLUMNS = np.array([[0.25, 0.25, 0.75, 0.75], [0.25, 0.75, 0.25, 0.75]])


@vectorize(cache=CACHE)
def cell_of(y: Array, phi: Array) -> Array:
    """row × COLUMNS + column, for |y| < REACH and φ in [−π, π]."""
    return min(int((y + REACH) / HEIGHT), ROWS - 1) * COLUMNS + min(int((phi + math.pi) / WIDTH), COLUMNS - 1)


def cells_around(y: float, phi: float, radius: float) -> np.ndarray:
    """The cells whose centres lie within `radius` of a direction."""
    return np.flatnonzero(delta_r(RAPIDITIES[:, None], AZIMUTHS, y, phi) < radius)


def ghosts_in(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rapidity and azimuth of the ghosts of these cells, cell by cell."""
    row, column = np.divmod(cells[:, None], COLUMNS)
    return ((row + _GHOST_ROWS) * HEIGHT - REACH).ravel(), (
        (column + _GHOST_COLUMNS) * WIDTH - math.pi
    ).ravel()


@njit(cache=CACHE)
def disc_sums(content: np.ndarray, radius: float) -> np.ndarray:
    """For each cell of a ROWS × COLUMNS map, the sum over the cells whose centres lie within `radius`."""
    # Running sums along each row, which is continued by half a turn on either side.
    half_turn = COLUMNS // 2
    running = np.zeros((ROWS, 2 * COLUMNS + 1))
    for column in range(2 * COLUMNS):
        for row in range(ROWS):
            running[row, column + 1] = running[row, column] + content[row, (column + half_turn) % COLUMNS]
    sums = np.zeros((ROWS, COLUMNS))
    steps = int(radius / HEIGHT)
    for step in range(-steps, steps + 1):
        chord = min(int(math.sqrt(max(radius**2 - (step * HEIGHT) ** 2, 0.0)) / WIDTH), half_turn - 1)
        for row in range(max(0, -step), min(ROWS, ROWS - step)):
            upper, lower = (
                running[row + step, half_turn + chord + 1 :],
                running[row + step, half_turn - chord :],
            )
            for column in range(COLUMNS):
                sums[row, column] += upper[column] - lower[column]
    return sums


def near(cells: np.ndarray, radius: float) -> np.ndarray:
    """Which cells lie within `radius` of one that the mask `cells` marks."""
    return disc_sums(cells.astype(np.float64), radius) > 0.5
