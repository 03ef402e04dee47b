"""The primary Cambridge/Aachen declustering of jets, and soft drop on it.

FastJet's Python soft drop costs 100 µs a jet and gives one splitting; this gives all of them in about 15.
"""

import numpy as np
from numba import njit

from .compiling import CACHE
from .flat import Lists

NO_SPLITTING = -1.0


@njit(cache=CACHE, inline="always")
def _rapidity_phi(p: np.ndarray) -> tuple[float, float]:
    transverse_mass2 = max((p[3] + p[2]) * (p[3] - p[2]), p[0] ** 2 + p[1] ** 2, 1e-200)
    return np.copysign(0.5 * np.log((p[3] + abs(p[2])) ** 2 / transverse_mass2), p[2]), np.arctan2(p[1], p[0])


@njit(cache=CACHE, inline="always")
def _nearest(i: int, y: np.ndarray, phi: np.ndarray, alive: np.ndarray, count: int) -> tuple[int, float]:
    """Among the first `count` clusters that `alive` lists."""
    neighbour, least = -1, np.inf
    for at in range(count):
        j = alive[at]
        distance2 = (y[i] - y[j]) ** 2 + (np.pi - abs(np.pi - abs(phi[i] - phi[j]))) ** 2
        if distance2 < least and j != i:
            neighbour, least = j, distance2
    return neighbour, least


@njit(cache=CACHE)
def _decluster(p: np.ndarray, offsets: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Cluster each list of `p` in place; return the jet and (z, ΔR, kt) of each primary splitting."""
    owner = np.empty(len(p), np.int64)
    splittings = np.empty((len(p), 3))
    y, phi, distance2 = np.empty(most), np.empty(most), np.empty(most)
    neighbour, last_merge, earlier_merge = (
        np.empty(most, np.int64),
        np.empty(most, np.int64),
        np.empty(most, np.int64),
    )
    alive = np.empty(most, np.uint32)
    merges = np.empty((most, 3))
    written = 0
    for jet in range(len(offsets) - 1):
        first, count = offsets[jet], offsets[jet + 1] - offsets[jet]
        for i in range(count):
            y[i], phi[i] = _rapidity_phi(p[first + i])
            alive[i], last_merge[i] = i, -1
        for i in range(count):
            neighbour[i], distance2[i] = _nearest(i, y, phi, alive, count)
        for merge in range(count - 1):
            left, i = count - merge - 1, int(alive[0])
            for at in range(1, left + 1):
                if distance2[alive[at]] < distance2[i]:
                    i = int(alive[at])
            j, angle = neighbour[i], np.sqrt(distance2[i])
            hard, soft = (
                np.hypot(p[first + i, 0], p[first + i, 1]),
                np.hypot(p[first + j, 0], p[first + j, 1]),
            )
            if hard < soft:
                i, j, hard, soft = j, i, soft, hard
            merges[merge, 0], merges[merge, 1], merges[merge, 2] = (
                soft / max(hard + soft, 1e-100),
                angle,
                soft * angle,
            )
            earlier_merge[merge], last_merge[i] = last_merge[i], merge
            for at in range(left):
                alive[at] = alive[at + (alive[at] >= j)]
            for component in range(4):
                p[first + i, component] += p[first + j, component]
            y[i], phi[i] = _rapidity_phi(p[first + i])
            # A cluster that the merged one has moved close to keeps a stale neighbour, but the merged
            # one finds that pair itself.
            for at in range(left):
                k = int(alive[at])
                if k == i or neighbour[k] == i or neighbour[k] == j:
                    neighbour[k], distance2[k] = _nearest(k, y, phi, alive, left)
        merge = count - 2
        while merge >= 0:
            owner[written] = jet
            for column in range(3):
                splittings[written, column] = merges[merge, column]
            written += 1
            merge = earlier_merge[merge]
    return owner[:written], splittings[:written]


def primary_splittings(constituents: Lists) -> Lists:
    """The splittings along each jet's harder branch, from the last clustering step to the first.

    `constituents` has px, py, pz and e. With a and b the harder and softer branch, each splitting has
    z = pT,b / (pT,a + pT,b), `delta_r` between them in rapidity and azimuth, and kt = pT,b ΔR
    (the primary Lund plane of arXiv:1807.04758).
    """
    momenta = np.column_stack([constituents[name] for name in ("px", "py", "pz", "e")]).astype(np.float64)
    offsets = constituents.offsets
    owner, splittings = _decluster(momenta, offsets, int(np.diff(offsets).max(initial=0)))
    return Lists(dict(zip(("z", "delta_r", "kt"), splittings.T, strict=True)), owner, constituents.size)


def soft_drop(splittings: Lists, z_cut: float, beta: float, radius: float) -> Lists:
    """The splittings with z > z_cut (ΔR/R)^β (arXiv:1402.2657). The first of a jet gives its z_g and R_g."""
    with np.errstate(divide="ignore"):
        return splittings.rows(splittings["z"] > z_cut * (splittings["delta_r"] / radius) ** beta)


def groomed(kept: Lists, name: str) -> np.ndarray:
    """`z` or `delta_r` of each jet's first splitting that soft drop kept, or NO_SPLITTING."""
    return np.where(np.diff(kept.offsets) > 0, kept.first(kept[name]), NO_SPLITTING)
