"""Many numbers per jet, from which a classifier can learn what kind of jet it is.

Nothing here knows the jet's charge, its kaons and leptons, its azimuth or the rest of the event. Those tell
γ+jet from dijet events by quark flavour or topology, without telling quarks from gluons. Momenta are shares z
of the constituents' summed pT, and r is the distance from their own axis, so the constituents alone will do.
"""

from collections.abc import Collection

import awkward as ak
import numpy as np

from . import kinematics
from .constituents import constituent_column, constituent_momenta, is_charged
from .declustering import primary_splittings
from .flat import Lists
from .profiles import binned_per_jet, pair_sums

CONSTITUENTS = ("constituent_pt", "constituent_eta", "constituent_phi")
# The upper edges of cells; the last cell of each axis is open.
Z_EDGES = np.array([0.004, 0.01, 0.025, 0.07])
R_EDGES = np.array([0.04, 0.1, 0.2, 0.3])
PAIR_EDGES = np.array([0.01, 0.02, 0.04, 0.08, 0.16, 0.32])
LUND_KT_EDGES = np.array([0.003, 0.01, 0.03])
LUND_ANGLE_EDGES = np.array([0.05, 0.15])
CORE_RADII = (0.025, 0.05, 0.1, 0.2)
# (κ, β) of Σ z^κ r^β
ANGULARITIES = ((0.5, 0), (2, 0), (0.5, 1), (1, 0.5), (1, 1), (1, 2))
# Keeps the logarithm of an empty sum near those of the smallest real ones.
FLOOR = 1e-3


def feature_columns(available: Collection[str]) -> tuple[str, ...]:
    """Those of the available columns that `jet_features` reads."""
    usable = ("multiplicity", "pt", "eta", "mass", "zg", *CONSTITUENTS, "constituent_mass")
    kind = [name for name in ("constituent_pid", "constituent_charge") if name in available][:1]
    return (*(name for name in usable if name in available), *kind)


def jet_features(jets: ak.Array) -> np.ndarray:
    """(jets, 2 + features): ln(pT / 100 GeV) and η, the multiplicity, and all else that the columns give.

    The first two are for keeping the classifier from them. They are constant where unknown.
    """
    scalars = {name: ak.to_numpy(jets[name]) for name in jets.fields if not name.startswith("constituent_")}
    if "constituent_pt" in jets.fields:
        momenta = constituent_momenta(jets)
        total = {name: momenta.sum(column) for name, column in momenta.columns.items()}
        scalars = {"pt": kinematics.pt(total), "eta": kinematics.eta(total), **scalars}
        particles = _about_axis(momenta, total)
        inner = [*_radiation(particles), *_core(particles), *_lund_plane(momenta), *_kinds(jets, particles)]
    else:
        inner = [scalars["zg"]] if "zg" in scalars else []
    pt, multiplicity = np.maximum(scalars.get("pt", np.ones(len(jets))), 1e-3), scalars["multiplicity"]
    mass = [np.sqrt(np.abs(scalars["mass"]) / pt)] if "mass" in scalars else []
    eta = scalars.get("eta", np.zeros(len(jets)))
    return np.column_stack(
        [np.log(pt / 100), eta, multiplicity, np.sqrt(np.abs(multiplicity)), *mass, *inner]
    )


def _about_axis(momenta: Lists, total: dict[str, np.ndarray]) -> Lists:
    """Each constituent's `z`, and its place `eta`, `phi` and `r` relative to the axis."""
    pt, owner = kinematics.pt(momenta), momenta.owner
    eta = kinematics.eta(momenta) - kinematics.eta(total)[owner]
    phi = kinematics.wrapped(kinematics.phi(momenta) - kinematics.phi(total)[owner])
    z = pt / np.maximum(momenta.sum(pt), 1e-100)[owner]
    return Lists({"z": z, "eta": eta, "phi": phi, "r": np.hypot(eta, phi)}, owner, momenta.size)


def _counts(lists: Lists, *axes: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """(jets, cells): how many rows of each list lie in each cell of a grid of (values, edges)."""
    return binned_per_jet(lists, [(values, np.array([-np.inf, *edges, np.inf])) for values, edges in axes])


def _radiation(particles: Lists) -> list[np.ndarray]:
    z, r = particles["z"], particles["r"]
    return [
        _counts(particles, (z, Z_EDGES), (r, R_EDGES)),
        *(np.log(particles.sum(z**kappa * r**beta) + FLOOR) for kappa, beta in ANGULARITIES),
        np.sqrt(pair_sums(z, particles["eta"], particles["phi"], particles.offsets, PAIR_EDGES)),
    ]


def _core(particles: Lists) -> list[np.ndarray]:
    """The number and the pT of the particles near the hardest one, which soft radiation does not move."""
    z, owner = particles["z"], particles.owner
    hardest = np.zeros(particles.size)
    np.maximum.at(hardest, owner, z)
    leading = particles.rows(z == hardest[owner])
    r = np.hypot(*(particles[name] - leading.first(leading[name])[owner] for name in ("eta", "phi")))
    return [np.sqrt(particles.sum(weight * (r < radius))) for radius in CORE_RADII for weight in (1.0, z)]


def _lund_plane(momenta: Lists) -> list[np.ndarray]:
    splittings = primary_splittings(momenta)
    kt = splittings["kt"] / np.maximum(momenta.sum(kinematics.pt(momenta)), 1e-100)[splittings.owner]
    return [_counts(splittings, (kt, LUND_KT_EDGES), (splittings["delta_r"], LUND_ANGLE_EDGES))]


def _kinds(jets: ak.Array, particles: Lists) -> list[np.ndarray]:
    if not {"constituent_pid", "constituent_charge"} & set(jets.fields):
        return []
    kinds = [is_charged(jets)]
    if "constituent_pid" in jets.fields:
        pid = np.abs(constituent_column(jets, "pid"))
        photon, baryon = pid == 22, pid // 1000 % 10 > 0
        kinds += [photon, baryon]
    return [particles.sum(kind * weight) for kind in kinds for weight in (1.0, particles["z"])]
