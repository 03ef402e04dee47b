"""Per-jet observables of the ntuple's jets. A built-in one is added in `standard_observables`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import awkward as ak
import numpy as np

from . import kinematics
from .declustering import groomed, primary_splittings, soft_drop
from .errors import InputError
from .flat import Lists
from .ntuple import SUBTRACTED_CHARGED
from .settings import JetSettings

SHAPE_EDGES = np.linspace(0, 0.3, 7)
XI_EDGES = np.linspace(0, 5, 11)
DIRECTIONS = ("pt", "eta", "phi", "constituent_pt", "constituent_eta", "constituent_phi")


@dataclass(frozen=True, eq=False)
class Observable:
    """Something measured on each jet.

    Attributes:
        name: Its name in study files and results.
        compute: Takes an awkward array of jets with the ntuple's columns, and gives one number per jet;
            for a profile, one row of bin contents per jet.
        title: The label of its axis.
        edges: Its bins as substructure. Without them the bins follow the data.
        profile: For a quantity that one jet spreads over several bins, the label of the other axis.
        quark_side: Where quark jets lie. If unknown, the quark-like topic is the one richer in sample A.
        counting: Whether it counts something, and so is separated in bins of one even when it is smeared.
        needs: The columns that `compute` reads. Without them it is given all.
    """

    name: str
    compute: Callable[[ak.Array], np.ndarray]
    title: str | None = None
    edges: np.ndarray | None = None
    profile: str | None = None
    quark_side: Literal["low", "high"] | None = None
    counting: bool = False
    needs: tuple[str, ...] | None = None


def _flat(jets: ak.Array, name: str) -> np.ndarray:
    return ak.to_numpy(ak.flatten(jets[f"constituent_{name}"]))


def _column(name: str, jets: ak.Array) -> np.ndarray:
    return ak.to_numpy(jets[name])


def _constituents(jets: ak.Array) -> Lists:
    """Each constituent's pT over its jet's, `z`, and its distance from the jet axis, `r`."""
    owner = np.repeat(np.arange(len(jets)), ak.to_numpy(ak.num(jets["constituent_pt"])))
    pt, eta, phi = (_column(name, jets)[owner] for name in ("pt", "eta", "phi"))
    r = kinematics.delta_r(_flat(jets, "eta"), _flat(jets, "phi"), eta, phi)
    return Lists({"z": _flat(jets, "pt") / pt, "r": r}, owner, len(jets))


def is_charged(jets: ak.Array) -> np.ndarray:
    """For the constituents of all jets in a row, whether each is charged."""
    if "constituent_charge" in jets.fields:
        return _flat(jets, "charge") != 0
    return has_charge(_flat(jets, "pid"))


def has_charge(pids: np.ndarray) -> np.ndarray:
    """Whether each PDG id is that of a charged particle."""
    from particle.pdgid import three_charge

    kinds = np.unique(pids)
    return np.array([bool(three_charge(int(pid))) for pid in kinds], bool)[np.searchsorted(kinds, pids)]


def _bin_per_jet(constituents: Lists, x: np.ndarray, content: np.ndarray, edges: np.ndarray) -> np.ndarray:
    slots = len(edges) + 1
    slot = constituents.owner * slots + np.searchsorted(edges, x, side="right")
    return np.bincount(slot, content, minlength=constituents.size * slots).reshape(-1, slots)[:, 1:-1]


def jet_shape(jets: ak.Array, edges: np.ndarray = SHAPE_EDGES) -> np.ndarray:
    """Σ pT,i / pT,jet in each ring of r = ΔR(i, jet). Its mean over the ring's width is ρ(r)."""
    constituents = _constituents(jets)
    return _bin_per_jet(constituents, constituents["r"], constituents["z"], edges)


def fragmentation(jets: ak.Array, edges: np.ndarray = XI_EDGES) -> np.ndarray:
    """Charged particles in each bin of ξ = ln(1/z), z = pT cos ΔR / pT,jet (arXiv:2204.00641)."""
    constituents = _constituents(jets).rows(is_charged(jets))
    z = np.maximum(constituents["z"] * np.cos(constituents["r"]), 1e-100)
    # A jet's only particle has z = 1 up to the rounding of its stored momentum.
    return _bin_per_jet(constituents, np.maximum(-np.log(z), 0), np.ones(len(z)), edges)


def charged_multiplicity(jets: ak.Array, pt_min: float) -> np.ndarray:
    """The number of charged constituents above `pt_min`."""
    return _constituents(jets).sum(is_charged(jets) & (_flat(jets, "pt") > pt_min))


def _subtracted_charged(stored_pt_min: float, pt_min: float, jets: ak.Array) -> np.ndarray:
    """Constituent subtraction conserves pT but not the number of particles, so the count is a column."""
    if pt_min != stored_pt_min:
        raise InputError(
            f"the charged multiplicity above {pt_min:g} GeV is asked for, but the background was subtracted "
            f"from that above {stored_pt_min:g} GeV; set subtraction.charged_pt_min = {pt_min:g}"
        )
    return _column(SUBTRACTED_CHARGED, jets)


def angularity(jets: ak.Array, kappa: float, beta: float, radius: float) -> np.ndarray:
    """λ = Σ z_i^κ (ΔR_i / R)^β with z_i = pT,i / Σ pT (arXiv:1704.03878)."""
    constituents = _constituents(jets)
    z = constituents["z"] / constituents.sum(constituents["z"])[constituents.owner]
    return constituents.sum(z**kappa * (constituents["r"] / radius) ** beta)


def pt_dispersion(jets: ak.Array) -> np.ndarray:
    """p_T^D = √(Σ pT,i²) / Σ pT,i."""
    return np.sqrt(angularity(jets, 2, 0, 1))


def constituent_momenta(jets: ak.Array) -> Lists:
    """The four-momenta of stored constituents; those without a mass count as massless."""
    pt, eta, phi = (_flat(jets, name).astype(np.float64) for name in ("pt", "eta", "phi"))
    mass = _flat(jets, "mass") if "constituent_mass" in jets.fields else 0.0
    pz = pt * np.sinh(eta)
    momenta = {
        "px": pt * np.cos(phi),
        "py": pt * np.sin(phi),
        "pz": pz,
        "e": np.sqrt(pt**2 + pz**2 + mass**2),
    }
    owner = np.repeat(np.arange(len(jets)), ak.to_numpy(ak.num(jets["constituent_pt"])))
    return Lists(momenta, owner, len(jets))


def jet_splittings(jets: ak.Array) -> Lists:
    return primary_splittings(constituent_momenta(jets))


def _groomed(name: str, settings: JetSettings, jets: ak.Array) -> np.ndarray:
    return groomed(soft_drop(jet_splittings(jets), settings.z_cut, settings.beta, settings.radius), name)


def soft_drop_multiplicity(jets: ak.Array, radius: float) -> np.ndarray:
    """n_SD: the primary splittings with z > 0.007 (ΔR/R)^−1 (arXiv:1704.06266)."""
    return np.diff(soft_drop(jet_splittings(jets), 0.007, -1, radius).offsets)


def standard_observables(
    settings: JetSettings = JetSettings(), charged_pt_min: float = 1.0
) -> dict[str, Observable]:
    """The built-in observables, for jets made with `settings`."""
    radius = settings.radius
    with_charge = (*DIRECTIONS, "constituent_pid")
    with_mass = (*DIRECTIONS, "constituent_mass")
    observables = [
        Observable(
            "multiplicity",
            partial(_column, "multiplicity"),
            "Constituent multiplicity",
            np.arange(0, 81, 4) - 0.5,
            counting=True,
            quark_side="low",
            needs=("multiplicity",),
        ),
        Observable("shape", jet_shape, "$r$", SHAPE_EDGES, profile=r"$\rho(r)$", needs=DIRECTIONS),
        Observable(
            "fragmentation",
            fragmentation,
            r"$\xi = \ln(1/z)$",
            XI_EDGES,
            profile=r"$\mathrm{d}N_\mathrm{ch}/\mathrm{d}\xi$ per jet",
            needs=with_charge,
        ),
        Observable(
            "mass",
            partial(_column, "mass"),
            "Jet mass [GeV]",
            np.linspace(0, 50, 26),
            quark_side="low",
            needs=("mass",),
        ),
        Observable(
            "zg",
            partial(_column, "zg"),
            r"$z_\mathrm{g}$",
            np.linspace(settings.z_cut if settings.beta == 0 else 0, 0.5, 9),
            needs=("zg",),
        ),
        Observable(
            "rg",
            partial(_groomed, "delta_r", settings),
            r"$R_\mathrm{g}$",
            np.linspace(0, radius, 11),
            quark_side="low",
            needs=with_mass,
        ),
        Observable(
            "charged_multiplicity",
            partial(charged_multiplicity, pt_min=charged_pt_min)
            if settings.subtraction is None
            else partial(_subtracted_charged, settings.subtraction.charged_pt_min, charged_pt_min),
            f"Charged multiplicity above {charged_pt_min:g} GeV",
            np.arange(0, 41, 2) - 0.5,
            counting=True,
            quark_side="low",
            needs=with_charge if settings.subtraction is None else (SUBTRACTED_CHARGED,),
        ),
        Observable(
            "soft_drop_multiplicity",
            partial(soft_drop_multiplicity, radius=radius),
            r"$n_\mathrm{SD}$",
            np.arange(0, 15) - 0.5,
            counting=True,
            quark_side="low",
            needs=with_mass,
        ),
        Observable(
            "girth",
            partial(angularity, kappa=1, beta=1, radius=1),
            "Girth",
            np.linspace(0, 0.75 * radius, 16),
            quark_side="low",
            needs=DIRECTIONS,
        ),
        Observable(
            "lha",
            partial(angularity, kappa=1, beta=0.5, radius=radius),
            "Les Houches angularity",
            np.linspace(0, 0.9, 19),
            quark_side="low",
            needs=DIRECTIONS,
        ),
        Observable(
            "ptd",
            pt_dispersion,
            r"$p_\mathrm{T}^D$",
            np.linspace(0.1, 1, 19),
            quark_side="high",
            needs=DIRECTIONS,
        ),
    ]
    return {observable.name: observable for observable in observables}
