"""Subtraction of the momentum that a jet took from the medium."""

import numba
import numpy as np

from . import kinematics
from .compiling import CACHE
from .constituents import has_charge
from .events import MOMENTUM, Role
from .flat import Lists
from .labels import is_gluon, is_quark
from .subtraction import subtract_constituents
from .subtraction.momenta import rapidity_and_mass_term

# What is left of an exhausted jet: too little to pass a cut, enough to keep its direction defined.
_REMNANT = 1e-12
# A hole stands for a soft hadron, and cancels no constituent that is harder by more than this, in GeV.
_MOST_HARDER = 1.5
# Constituent subtraction leaves crumbs where a hole equals a constituent up to a file's rounding.
_CRUMB_PT = 1e-3


def is_scattering_centre(particles: Lists) -> np.ndarray:
    """Which are JEWEL's holes: quarks and gluons, which stand for no definite hadrons."""
    return is_quark(particles["pid"]) | is_gluon(particles["pid"])


def subtract_holes(jets: Lists, holes: Lists, radius: float) -> tuple[Lists, Lists]:
    """The four-momenta of each event's jets, less those of its holes that lie inside them.

        p = p_jet − Σ p_hole, over the holes with ΔR < R from the jet's axis, in rapidity and azimuth.

    This is the rule of the JETSCAPE-analysis package, applied to all four components as in JEWEL's 4MomSub.
    A hole within reach of two jets is subtracted once, from the jet with the smaller ΔR/pT: the one into
    which anti-kt would cluster JEWEL's dummy particle. A jet whose holes outweigh it is left with next to no
    momentum, so that it does not come back as a jet in the opposite direction. A `Role.TRANSFER` is added.

    Returns:
        The jets, and a list of holes for each of them, whose index is the jets' column `holes`.
    """
    before, taken = (np.column_stack([lists[name] for name in MOMENTUM]) for lists in (jets, holes))
    given = holes["role"] == Role.TRANSFER
    # A transfer is spacelike, and may have no rapidity. JEWEL's dummy takes the direction of its three-momentum.
    pointing = np.column_stack(
        [taken[:, :3], np.where(given, np.linalg.norm(taken[:, :3], axis=1), taken[:, 3])]
    )
    taken[given] *= -1
    owner = _owners(
        _directions(before),
        np.diff(jets.offsets),
        _directions(pointing),
        np.diff(holes.offsets),
        float(radius),
    )
    after = before.copy()
    np.subtract.at(after, owner[owner >= 0], taken[owner >= 0])
    exhausted = (after[:, 3] <= 0) | (np.sum(after[:, :2] * before[:, :2], axis=1) <= 0)
    after[exhausted] = _REMNANT * before[exhausted]
    inside = np.flatnonzero((owner >= 0) & ~given)
    inside = inside[np.argsort(owner[inside], kind="stable")]
    return (
        jets.with_columns(holes=np.arange(len(after)), **dict(zip(MOMENTUM, after.T, strict=True))),
        Lists(holes.rows(inside).columns, owner[inside], len(after)),
    )


def cancel_holes(constituents: Lists, holes: Lists, radius: float) -> Lists:
    """The constituents of each jet that its holes leave.

    A hole that is a hadron removes the one soft constituent that is most like it, and is charged if it is. Scattering
    centres, and holes that find none, take their pT from the nearest constituents (arXiv:1403.3108).
    """
    own, theirs = (
        np.column_stack(
            [_directions(np.column_stack([one[name] for name in MOMENTUM])), has_charge(one["pid"])]
        )
        for one in (constituents, holes)
    )
    left, unpaired = _pair(
        own, constituents.offsets, theirs, holes.offsets, is_scattering_centre(holes), radius
    )
    holes, pt = holes.rows(unpaired), theirs[unpaired, 0]
    y, mass_term = rapidity_and_mass_term(holes, pt)
    ghosts = holes.with_columns(pt=pt, y=y, phi=kinematics.phi(holes), mass_term=mass_term)
    left = subtract_constituents(constituents.rows(left), ghosts, alpha=0)
    return left.rows((kinematics.pt(left) > _CRUMB_PT) | (np.diff(holes.offsets) == 0)[left.owner])


@numba.njit(cache=CACHE, error_model="numpy")
def _pair(
    particles: np.ndarray,
    offsets: np.ndarray,
    holes: np.ndarray,
    hole_offsets: np.ndarray,
    is_centre: np.ndarray,
    radius: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Which particles and holes (rows of pT, y, φ, charged) have no partner by (ΔR/R)² + ln²(pT / pT,hole)."""
    left, unpaired = np.ones(len(particles), np.bool_), np.ones(len(holes), np.bool_)
    for jet in range(len(offsets) - 1):
        for hole in range(hole_offsets[jet], hole_offsets[jet + 1]):
            pt, y, phi, charged = holes[hole]
            partner, least = -1, np.inf
            for i in range(offsets[jet], offsets[jet + 1]):
                if left[i] and particles[i, 3] == charged and particles[i, 0] < pt + _MOST_HARDER:
                    dphi = np.pi - abs(np.pi - abs(particles[i, 2] - phi))
                    distance = ((particles[i, 1] - y) ** 2 + dphi**2) / radius**2 + np.log(
                        particles[i, 0] / pt
                    ) ** 2
                    if distance < least:
                        partner, least = i, distance
            if partner >= 0 and not is_centre[hole]:
                left[partner] = unpaired[hole] = False
    return left, unpaired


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
