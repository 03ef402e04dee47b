"""Observables to which one jet gives many entries. Each function returns a row of bin contents for every jet."""

from collections.abc import Sequence

import awkward as ak
import numpy as np
from numba import njit

from .compiling import CACHE
from .constituents import around_axis, is_charged, jet_splittings
from .flat import Lists


def binned_per_jet(
    entries: Lists, axes: Sequence[tuple[np.ndarray, np.ndarray]], weights: np.ndarray | None = None
) -> np.ndarray:
    """(jets, cells) the summed weights of each jet's entries. `axes` are their values, each with its edges.

    The last axis runs fastest. As in NumPy's histograms, the last bin includes its upper edge.
    """
    slot, cells, inside = entries.owner, 1, np.ones(len(entries.owner), bool)
    for values, edges in axes:
        slot = slot * (len(edges) - 1) + np.searchsorted(edges[1:-1], values, side="right")
        cells *= len(edges) - 1
        inside &= (values >= edges[0]) & (values <= edges[-1])
    weights = inside if weights is None else weights * inside
    return np.bincount(slot, weights, minlength=entries.size * cells).reshape(-1, cells)


def jet_shape(jets: ak.Array, edges: np.ndarray) -> np.ndarray:
    """Σ pT,i / pT,jet in each ring of r = ΔR(i, jet). Its mean over the ring's width is ρ(r) (arXiv:2204.00641)."""
    constituents = around_axis(jets)
    return binned_per_jet(constituents, [(constituents["r"], edges)], constituents["z"])


def fragmentation(jets: ak.Array, edges: np.ndarray) -> np.ndarray:
    """Charged particles in each bin of ξ = ln(1/z), z = pT cos ΔR / pT,jet (arXiv:2204.00641)."""
    constituents = around_axis(jets).rows(is_charged(jets))
    z = np.maximum(constituents["z"] * np.cos(constituents["r"]), 1e-100)
    # A jet's only particle has z = 1 up to the rounding of its stored momentum.
    return binned_per_jet(constituents, [(np.maximum(-np.log(z), 0), edges)])


@njit(cache=CACHE)
def pair_sums(
    z: np.ndarray, eta: np.ndarray, phi: np.ndarray, offsets: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """Σ z_i z_j over the pairs i > j in each range of distance, with an open range at either end."""
    sums, squares = np.zeros((len(offsets) - 1, len(edges) + 1)), edges * np.abs(edges)
    for jet in range(len(sums)):
        for i in range(offsets[jet], offsets[jet + 1]):
            for j in range(offsets[jet], i):
                distance2, cell = (eta[i] - eta[j]) ** 2 + (phi[i] - phi[j]) ** 2, 0
                for square in squares:
                    cell += distance2 > square
                sums[jet, cell] += z[i] * z[j]
    return sums


def energy_correlator(jets: ak.Array, edges: np.ndarray) -> np.ndarray:
    """Σ_{i≠j} pT,i pT,j / pT,jet² in each bin of ΔR(i, j): the two-point correlator of arXiv:2201.07800."""
    constituents = around_axis(jets)
    columns = (constituents[name].astype(np.float64) for name in ("z", "eta", "phi"))
    return 2 * pair_sums(*columns, constituents.offsets, edges)[:, 1:-1]


def lund_plane(jets: ak.Array, edges: np.ndarray, y_edges: np.ndarray, radius: float) -> np.ndarray:
    """The primary splittings in each cell of ln(R/ΔR) and ln(kt/GeV) (arXiv:1807.04758)."""
    splittings = jet_splittings(jets)
    with np.errstate(divide="ignore"):
        angle, kt = np.log(radius / splittings["delta_r"]), np.log(splittings["kt"])
    return binned_per_jet(splittings, [(angle, edges), (kt, y_edges)])
