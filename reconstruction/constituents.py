"""The stored constituents of jets, as flat columns."""

import awkward as ak
import numpy as np

from .declustering import primary_splittings
from .flat import Lists
from .kinematics import wrapped


def constituent_column(jets: ak.Array, name: str) -> np.ndarray:
    return ak.to_numpy(ak.flatten(jets[f"constituent_{name}"]))


def _owners(jets: ak.Array) -> np.ndarray:
    return np.repeat(np.arange(len(jets)), ak.to_numpy(ak.num(jets["constituent_pt"])))


def around_axis(jets: ak.Array) -> Lists:
    """Each constituent's pT over its jet's, `z`; and its `eta`, `phi` and distance `r` from the jet axis."""
    owner = _owners(jets)
    pt, eta, phi = (ak.to_numpy(jets[name])[owner] for name in ("pt", "eta", "phi"))
    eta = constituent_column(jets, "eta") - eta
    phi = wrapped(constituent_column(jets, "phi") - phi)
    z = constituent_column(jets, "pt") / pt
    return Lists({"z": z, "eta": eta, "phi": phi, "r": np.hypot(eta, phi)}, owner, len(jets))


def is_charged(jets: ak.Array) -> np.ndarray:
    """For the constituents of all jets in a row, whether each is charged."""
    if "constituent_charge" in jets.fields:
        return constituent_column(jets, "charge") != 0
    return has_charge(constituent_column(jets, "pid"))


def has_charge(pids: np.ndarray) -> np.ndarray:
    """Whether each PDG id is that of a charged particle."""
    from particle.pdgid import three_charge

    kinds = np.unique(pids)
    return np.array([bool(three_charge(int(pid))) for pid in kinds], bool)[np.searchsorted(kinds, pids)]


def constituent_momenta(jets: ak.Array) -> Lists:
    """The four-momenta of stored constituents; those without a mass count as massless."""
    pt, eta, phi = (constituent_column(jets, name).astype(np.float64) for name in ("pt", "eta", "phi"))
    mass = constituent_column(jets, "mass") if "constituent_mass" in jets.fields else 0.0
    pz = pt * np.sinh(eta)
    momenta = {
        "px": pt * np.cos(phi),
        "py": pt * np.sin(phi),
        "pz": pz,
        "e": np.sqrt(pt**2 + pz**2 + mass**2),
    }
    return Lists(momenta, _owners(jets), len(jets))


def jet_splittings(jets: ak.Array) -> Lists:
    return primary_splittings(constituent_momenta(jets))
