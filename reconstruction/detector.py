"""Distortions of stored jets: energy scale, resolution and lost tracks."""

import awkward as ak
import numpy as np

from . import kinematics
from .constituents import constituent_momenta, is_charged, jet_splittings
from .declustering import groomed, soft_drop
from .ntuple import SUBTRACTED_CHARGED
from .settings import DetectorSettings, JetSettings


def with_zg(jets: ak.Array, settings: JetSettings) -> ak.Array:
    """The jets with z_g worked out from their constituents."""
    kept = soft_drop(jet_splittings(jets), settings.z_cut, settings.beta, settings.radius)
    return ak.with_field(jets, groomed(kept, "z"), "zg")


def rescaled(jets: ak.Array, detector: DetectorSettings, rng: np.random.Generator) -> ak.Array:
    """pT and mass times scale × (1 + resolution × N(0, 1)). Constituents stay, so their z changes."""
    factor = detector.jet_energy_scale * (1 + detector.jet_energy_resolution * rng.standard_normal(len(jets)))
    for name in {"pt", "mass"} & set(jets.fields):
        jets = ak.with_field(jets, jets[name] * factor, name)
    return jets


def with_lost_tracks(
    jets: ak.Array, efficiency: float, settings: JetSettings, rng: np.random.Generator
) -> ak.Array:
    """Drop charged constituents at random. The jet's pT and axis count as calibrated, and stay."""
    counts = ak.num(jets["constituent_pt"])
    charged = is_charged(jets)
    kept = ak.unflatten(~charged | (rng.random(len(charged)) < efficiency), counts)
    if settings.subtraction and SUBTRACTED_CHARGED in jets.fields:
        lost = ak.sum(~kept & (jets["constituent_pt"] > settings.subtraction.charged_pt_min), axis=1)
        jets = ak.with_field(jets, jets[SUBTRACTED_CHARGED] - lost, SUBTRACTED_CHARGED)
    mass_before = _constituent_mass(jets)
    for name in jets.fields:
        if name.startswith("constituent_"):
            jets = ak.with_field(jets, jets[name][kept], name)
    jets["multiplicity"] = jets["multiplicity"] - (counts - ak.num(jets["constituent_pt"]))
    if "mass" in jets.fields:
        jets["mass"] = jets["mass"] * _constituent_mass(jets) / np.maximum(mass_before, 1e-9)
    return with_zg(jets, settings)


def _constituent_mass(jets: ak.Array) -> np.ndarray:
    momenta = constituent_momenta(jets)
    return kinematics.mass({name: momenta.sum(column) for name, column in momenta.columns.items()})
