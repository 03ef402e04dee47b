"""Subtraction of the momentum that a jet took from the medium."""

import awkward as ak
import numba
import numpy as np

from .compiling import CACHE
from .events import Role

_COMPONENTS = ("px", "py", "pz", "e")
# What is left of an exhausted jet: too little to pass a cut, enough to keep its direction defined.
_REMNANT = 1e-12


def subtract_holes(jets: ak.Array, holes: ak.Array, radius: float) -> ak.Array:
    """Return the jets' four-momenta less those of the holes inside them.

        p = p_jet − Σ p_hole, over the holes with ΔR < R from the jet's axis, in rapidity and azimuth.

    This is the rule of the JETSCAPE-analysis package, applied to all four components as in JEWEL's 4MomSub.
    A hole within reach of two jets is subtracted once, from the jet with the smaller ΔR/pT: the one into
    which anti-kt would cluster JEWEL's dummy particle. A jet whose holes outweigh it is left with next to no
    momentum, so that it does not come back as a jet in the opposite direction.

    Args:
        jets: One list of jets per event, with fields `px`, `py`, `pz` and `e`.
        holes: One list of holes per event, with the same fields and positive energies. With a field `role`, those
            that are a `Role.TRANSFER` are added.
        radius: The jet radius R.
    """
    jet_counts = ak.to_numpy(ak.num(jets))
    before, taken = _flat_momenta(jets), _flat_momenta(holes)
    given = (
        ak.to_numpy(ak.flatten(holes["role"])) == Role.TRANSFER
        if "role" in holes.fields
        else np.zeros(len(taken), bool)
    )
    # A transfer is spacelike, and may have no rapidity. JEWEL's dummy takes the direction of its three-momentum.
    pointing = np.column_stack(
        [taken[:, :3], np.where(given, np.linalg.norm(taken[:, :3], axis=1), taken[:, 3])]
    )
    taken[given] *= -1
    owner = _owners(
        _directions(before), jet_counts, _directions(pointing), ak.to_numpy(ak.num(holes)), float(radius)
    )
    after = before.copy()
    np.subtract.at(after, owner[owner >= 0], taken[owner >= 0])
    exhausted = (after[:, 3] <= 0) | (np.sum(after[:, :2] * before[:, :2], axis=1) <= 0)
    after[exhausted] = _REMNANT * before[exhausted]
    return ak.unflatten(ak.zip(dict(zip(_COMPONENTS, after.T.copy(), strict=True))), jet_counts)


def _flat_momenta(lists: ak.Array) -> np.ndarray:
    return np.stack([ak.to_numpy(ak.flatten(lists[name])) for name in _COMPONENTS], axis=1, dtype=float)


def _directions(momenta: np.ndarray) -> np.ndarray:
    """Rows of pT, rapidity and azimuth. Along the beam the rapidity is not finite, and matches nothing."""
    px, py, pz, e = momenta.T
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.stack([np.hypot(px, py), np.arctanh(pz / e), np.arctan2(py, px)], axis=1)


@numba.njit(cache=CACHE, error_model="numpy")
def _owners(
    jets: np.ndarray, jet_counts: np.ndarray, holes: np.ndarray, hole_counts: np.ndarray, radius: float
) -> np.ndarray:
    """The row of the jet that each hole belongs to, or −1."""
    owner = np.empty(len(holes), np.int64)
    first_jet = first_hole = 0
    for event in range(len(jet_counts)):
        for hole in range(first_hole, first_hole + hole_counts[event]):
            owner[hole], best = -1, np.inf
            for jet in range(first_jet, first_jet + jet_counts[event]):
                dphi = np.pi - abs(np.pi - abs(holes[hole, 2] - jets[jet, 2]))
                distance = np.sqrt((holes[hole, 1] - jets[jet, 1]) ** 2 + dphi**2)
                if distance < radius and distance / jets[jet, 0] < best:
                    owner[hole], best = jet, distance / jets[jet, 0]
        first_jet += jet_counts[event]
        first_hole += hole_counts[event]
    return owner
