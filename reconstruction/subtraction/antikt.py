"""Anti-kt with ghosts that stops once the hard jets are complete.

Anti-kt finishes hard jets first, while FastJet goes on to cluster the whole background and all ghosts.
"""

import heapq
import math

import numpy as np
from numba import njit

from ..compiling import CACHE
from .grid import COLUMNS, HEIGHT, REACH, ROWS, WIDTH, cell_of, disc_sums

NONE = -1
# In GeV⁻¹. Hard jets are nearly always complete before the keys get this large.
_LATE_KEY = 0.015


@njit(cache=CACHE, inline="always")
def _nearest(
    i: int, y: np.ndarray, phi: np.ndarray, cell: int, first: np.ndarray, following: np.ndarray, radius: float
) -> tuple[int, float]:
    """The nearest neighbour within `radius` and its distance, searched in growing squares of cells."""
    row, column = cell // COLUMNS, cell % COLUMNS
    above, right = y[i] + REACH - row * HEIGHT, phi[i] + math.pi - column * WIDTH
    covered = min(above, HEIGHT - above, right, WIDTH - right)
    neighbour, least, ring = NONE, radius * radius, 0
    while True:
        for r in range(max(row - ring, 0), min(row + ring + 1, ROWS)):
            c, stride = column - ring, 1 if abs(r - row) == ring else 2 * ring
            while c <= column + ring:
                j = first[r * COLUMNS + c % COLUMNS]
                while j != NONE:
                    distance = (y[i] - y[j]) ** 2 + (math.pi - abs(math.pi - abs(phi[i] - phi[j]))) ** 2
                    if distance < least and j != i:
                        neighbour, least = j, distance
                    j = following[j]
                c += stride
        if least <= (covered + ring * WIDTH) ** 2:
            return neighbour, math.sqrt(least)
        ring += 1


@njit(cache=CACHE, inline="always")
def _unlink(i: int, cell: int, first: np.ndarray, following: np.ndarray) -> None:
    if first[cell] == i:
        first[cell] = following[i]
        return
    j = first[cell]
    while following[j] != i:
        j = following[j]
    following[j] = following[i]


@njit(cache=CACHE, error_model="numpy")
def hard_jets(
    p: np.ndarray,
    y: np.ndarray,
    phi: np.ndarray,
    cells: np.ndarray,
    share: np.ndarray,
    excess: np.ndarray,
    radius: float,
    threshold: float,
) -> np.ndarray:
    """The jet of each particle and ghost, numbered in the order of their completion, or NONE.

    The smallest d_ij = ΔR_ij / max(pT_i, pT_j) (arXiv:0802.1189) is always one between a cluster and its
    nearest neighbour, so a queue holds each cluster's min(ΔR, R) / pT, checked when its turn comes.

    Args:
        p: Rows of px, py, pz and e, one for each particle. All arrays are overwritten.
        y: The rapidities of the particles, then those of the ghosts; likewise `phi`, `cells` and `share`.
        share: What each adds to `excess`: its pT, or for a ghost minus the background that it stands for.
        excess: The map of pT above the background. Complete jets are taken out of it.
        threshold: Clustering ends when no cone of `excess` holds this much.
    """
    size, particles = len(y), len(p)
    # Two sets of linked lists: the clusters in each cell, and the members of each cluster.
    first, following = np.full(ROWS * COLUMNS, NONE), np.full(size, NONE)
    next_member, last_member, now_in = np.full(size, NONE), np.arange(size), cells.copy()
    for i in range(size):
        following[i], first[cells[i]] = first[cells[i]], i
    jet_of, jets = np.full(size, NONE), 0

    # Keys of zero have every particle look for its neighbour before anything is merged.
    queue, unseen = [(math.inf, NONE)], particles
    while True:
        if unseen:
            i = unseen = unseen - 1
        else:
            i = heapq.heappop(queue)[1]
            if i == NONE:
                return jet_of
        while now_in[i] != NONE:
            pt = math.sqrt(p[i, 0] ** 2 + p[i, 1] ** 2)
            # A lower limit will do for the first key, and spares soft particles most of the search.
            reach = min(radius, _LATE_KEY * pt) if unseen else radius
            j, distance = _nearest(i, y, phi, now_in[i], first, following, reach)
            key = distance / pt
            if unseen or key > queue[0][0]:
                heapq.heappush(queue, (key, i))
                break
            leaving = i if j == NONE else j
            _unlink(leaving, now_in[leaving], first, following)
            now_in[leaving] = NONE
            if j == NONE:
                member = i
                while member != NONE:
                    jet_of[member] = jets
                    excess[cells[member] // COLUMNS, cells[member] % COLUMNS] -= share[member]
                    member = next_member[member]
                jets += 1
                if disc_sums(excess, radius).max() < threshold:
                    return jet_of
                break
            next_member[last_member[i]], last_member[i] = j, last_member[j]
            if j < particles:
                for component in range(4):
                    p[i, component] += p[j, component]
                y[i] = 0.5 * math.log((p[i, 3] + p[i, 2]) / (p[i, 3] - p[i, 2]))
                phi[i] = math.atan2(p[i, 1], p[i, 0])
                _unlink(i, now_in[i], first, following)
                now_in[i] = cell_of(y[i], phi[i])
                following[i], first[now_in[i]] = first[now_in[i]], i
