"""Per-jet observables of the ntuple's jets. A built-in one is added in `standard_observables`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import awkward as ak
import numpy as np

from .constituents import around_axis, constituent_column, is_charged, jet_splittings
from .declustering import groomed, soft_drop
from .errors import InputError
from .ntuple import SUBTRACTED_CHARGED
from .profiles import energy_correlator, fragmentation, jet_shape, lund_plane
from .settings import JetSettings

Axes = tuple[np.ndarray, ...]
"""The edges of an observable's one or two axes."""
CHARGED_MULTIPLICITY = "Charged multiplicity"
DIRECTIONS = ("pt", "eta", "phi", "constituent_pt", "constituent_eta", "constituent_phi")
WITH_CHARGE, WITH_MASS = (*DIRECTIONS, "constituent_pid"), (*DIRECTIONS, "constituent_mass")


@dataclass(frozen=True, eq=False)
class Observable:
    """Something measured on each jet.

    Attributes:
        name: Its name in study files and results.
        compute: Takes an awkward array of jets with the ntuple's columns. It gives one number per jet; or a list of
            entries per jet; or a dict of such lists, with the keys `x` and, if wanted, `y` and `weight`. With
            `profile` it may also give a NumPy array with one row of bin contents per jet.
        title: The label of its axis.
        edges: Its bins as substructure. Without them the bins follow the data.
        profile: Where one jet has many entries, the label of their mean per jet and unit of the axes.
        quark_side: Where quark jets lie. If unknown, the quark-like topic is the one richer in sample A.
        counting: Whether it counts something, and so is separated in bins of one even when it is smeared.
        needs: The columns that `compute` reads. Without them it is given all.
        y_title: The label of its second axis, if it has one.
        y_edges: The bins of that.
        words: What a sentence calls it.
        widen_edges: Whether `edges` are widened when many jets lie above them.
    """

    name: str
    compute: Callable[[ak.Array], Any]
    title: str | None = None
    edges: np.ndarray | None = None
    profile: str | None = None
    quark_side: Literal["low", "high"] | None = None
    counting: bool = False
    needs: tuple[str, ...] | None = None
    y_title: str | None = None
    y_edges: np.ndarray | None = None
    words: str | None = None
    widen_edges: bool = False

    def __post_init__(self) -> None:
        for name in ("edges", "y_edges"):
            if (given := getattr(self, name)) is not None:
                edges = np.asarray(given, np.float64)
                if edges.ndim != 1 or len(edges) < 2 or not (np.diff(edges) > 0).all():
                    raise InputError(f"the {name} of {self.name} must be two or more rising numbers")
                object.__setattr__(self, name, edges)

    def in_bins(self, axes: Axes) -> Observable:
        """The same with exactly these bins."""
        if self.profile and self.edges is not None and not np.array_equal(self.edges, axes[0]):
            raise InputError(
                f"{self.name} is a profile with edges of its own, which its function may depend on"
            )
        return replace(self, edges=axes[0], y_edges=axes[1] if len(axes) > 1 else None, widen_edges=False)


def _column(name: str, jets: ak.Array) -> np.ndarray:
    return ak.to_numpy(jets[name])


def charged_multiplicity(jets: ak.Array, pt_min: float) -> np.ndarray:
    """The number of charged constituents above `pt_min`."""
    return around_axis(jets).sum(is_charged(jets) & (constituent_column(jets, "pt") > pt_min))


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
    constituents = around_axis(jets)
    z = constituents["z"] / constituents.sum(constituents["z"])[constituents.owner]
    return constituents.sum(z**kappa * (constituents["r"] / radius) ** beta)


def pt_dispersion(jets: ak.Array) -> np.ndarray:
    """p_T^D = √(Σ pT,i²) / Σ pT,i, the root of the angularity with κ = 2 and β = 0."""
    return np.sqrt(angularity(jets, 2, 0, 1))


def _groomed(name: str, settings: JetSettings, jets: ak.Array) -> np.ndarray:
    return groomed(soft_drop(jet_splittings(jets), settings.z_cut, settings.beta, settings.radius), name)


def soft_drop_multiplicity(jets: ak.Array, radius: float) -> np.ndarray:
    """n_SD: the primary splittings with z > 0.007 (ΔR/R)^−1 (arXiv:1704.06266)."""
    return np.diff(soft_drop(jet_splittings(jets), 0.007, -1, radius).offsets)


def standard_observables(
    settings: JetSettings = JetSettings(), charged_pt_min: float = 1.0, bins: Mapping[str, Axes] = {}
) -> dict[str, Observable]:
    """The built-in observables, for jets made with `settings`. `bins` replace those of the profiles, by name."""
    numbers = [replace(one, widen_edges=True) for one in _numbers(settings, charged_pt_min)]
    return {one.name: one for one in (*numbers, *_profiles(settings.radius, bins))}


def _profiles(radius: float, bins: Mapping[str, Axes]) -> list[Observable]:
    def profile(
        name: str, compute: Callable[..., np.ndarray], *usual: np.ndarray, **fields: Any
    ) -> Observable:
        if len(axes := bins.get(name, usual)) != len(usual):
            raise InputError(f"{name} takes bins for {'two axes' if len(usual) == 2 else 'one axis'}")
        edges = {
            key: np.asarray(own, np.float64) for key, own in zip(("edges", "y_edges"), axes, strict=False)
        }
        fields |= edges
        return Observable(name, partial(compute, **edges), **fields)

    return [
        profile(
            "shape",
            jet_shape,
            np.linspace(0, 0.3, 7),
            title="Distance from the jet axis, $r$",
            profile=r"$\rho(r)$",
            words="jet shape",
            needs=DIRECTIONS,
        ),
        profile(
            "fragmentation",
            fragmentation,
            np.linspace(0, 5, 11),
            title=r"$\xi = \ln(1/z)$",
            profile=r"$\mathrm{d}N_\mathrm{ch}/\mathrm{d}\xi$ per jet",
            words="fragmentation function",
            needs=WITH_CHARGE,
        ),
        profile(
            "eec",
            energy_correlator,
            np.geomspace(radius / 100, 2 * radius, 16),
            title=r"Distance of the pair, $\Delta R$",
            profile=r"EEC$(\Delta R)$",
            words="energy-energy correlator",
            needs=DIRECTIONS,
        ),
        profile(
            "lund",
            partial(lund_plane, radius=radius),
            np.linspace(0, 4, 9),
            np.linspace(-2, 4, 9),
            title=r"$\ln(R/\Delta R)$",
            y_title=r"$\ln(k_t/\mathrm{GeV})$",
            profile=r"Lund density $\rho$",
            words="primary Lund plane",
            needs=WITH_MASS,
        ),
    ]


def _numbers(settings: JetSettings, charged_pt_min: float) -> list[Observable]:
    """Those with one number per jet."""
    radius, charged = settings.radius, settings.constituents == "charged"
    return [
        Observable(
            "multiplicity",
            partial(_column, "multiplicity"),
            CHARGED_MULTIPLICITY if charged else "Constituent multiplicity",
            np.arange(0, 81, 4) - 0.5,
            counting=True,
            quark_side="low",
            needs=("multiplicity",),
            words="charged multiplicity" if charged else None,
        ),
        Observable(
            "mass",
            partial(_column, "mass"),
            "Jet mass [GeV]",
            np.linspace(0, 50, 26),
            quark_side="low",
            needs=("mass",),
            words="jet mass",
        ),
        Observable(
            "zg",
            partial(_column, "zg"),
            r"Groomed momentum fraction $z_\mathrm{g}$",
            np.linspace(settings.z_cut if settings.beta == 0 else 0, 0.5, 9),
            needs=("zg",),
            words="groomed momentum fraction",
        ),
        Observable(
            "rg",
            partial(_groomed, "delta_r", settings),
            r"Groomed radius $R_\mathrm{g}$",
            np.linspace(0, radius, 11),
            words="groomed radius",
            quark_side="low",
            needs=WITH_MASS,
        ),
        Observable(
            "charged_multiplicity",
            partial(charged_multiplicity, pt_min=charged_pt_min)
            if settings.subtraction is None
            else partial(_subtracted_charged, settings.subtraction.charged_pt_min, charged_pt_min),
            f"{CHARGED_MULTIPLICITY} above {charged_pt_min:g} GeV",
            np.arange(0, 41, 2) - 0.5,
            counting=True,
            quark_side="low",
            needs=WITH_CHARGE if settings.subtraction is None else (SUBTRACTED_CHARGED,),
        ),
        Observable(
            "soft_drop_multiplicity",
            partial(soft_drop_multiplicity, radius=radius),
            r"Soft drop multiplicity $n_\mathrm{SD}$",
            np.arange(0, 15) - 0.5,
            counting=True,
            quark_side="low",
            needs=WITH_MASS,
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
            words="Les Houches angularity",
            quark_side="low",
            needs=DIRECTIONS,
        ),
        Observable(
            "ptd",
            pt_dispersion,
            r"Momentum dispersion $p_\mathrm{T}^D$",
            np.linspace(0.1, 1, 19),
            words="momentum dispersion",
            quark_side="high",
            needs=DIRECTIONS,
        ),
    ]
