"""How jets are found, selected and labelled."""

import math
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

Process = Literal["dijet", "gamma-jet", "z-jet", "inclusive"]
WITH_BOSON = ("gamma-jet", "z-jet")
"""The ntuple's photon columns hold the photon of the one, and the Z of the other."""

NO_LIMIT = 1e9
"""Stands for an infinite cut, which strict JSON cannot hold."""

Limit = Annotated[float, BeforeValidator(lambda given: NO_LIMIT if given == math.inf else given), Field(ge=0)]


class SubtractionSettings(BaseModel):
    """The subtraction of a heavy-ion background, and the rejection of fake jets. Momenta are in GeV."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    harmonics: tuple[Annotated[int, Field(ge=1, le=6)], ...] = Field(
        (2, 3), description="Flow harmonics that are fitted in each event; none for a background flat in φ."
    )
    seed_pt: float = Field(
        25.0,
        gt=0,
        description="A cone of radius 0.2 this far above the background is left out of its estimate.",
    )
    alpha: float = Field(
        2.0, ge=0, le=2, description="Constituent subtraction: the power of pT in the distance to a ghost."
    )
    charged_pt_min: float = Field(1.0, ge=0, description="Threshold of the subtracted charged multiplicity.")
    core_particle_pt: float = Field(4.0, ge=0, description="Constituents above this pT make a jet's core.")
    core_pt_min: float = Field(
        10.0, ge=0, description="A jet with less pT in its core is rejected as a fake."
    )

    @field_validator("harmonics")
    @classmethod
    def _each_once(cls, harmonics: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(harmonics)))


class Ambient(BaseModel):
    """What the hard scattering itself adds to the estimated background, per unit area in y and φ."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    pt: float = Field(0.0, ge=0, description="Transverse momentum, in GeV.")
    mass_term: float = Field(0.0, ge=0, description="mT − pT, in GeV.")
    count: float = Field(0.0, ge=0, description="Particles.")
    charged: float = Field(0.0, ge=0, description="Charged particles above the subtraction's threshold.")


class JetSettings(BaseModel):
    """Jet finding, selection and labels. Momenta are in GeV; the defaults are those of arXiv:2204.00641."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    radius: float = Field(0.4, gt=0, le=1.5, description="Anti-kt radius R.")
    constituents: Literal["all", "charged"] = Field("all", description="The particles that jets are made of.")
    constituent_pt_min: float = Field(
        0.0, ge=0, le=10, description="Softer particles are left out of the jets."
    )
    pt: tuple[Limit, Limit] = Field((80.0, 100.0), description="Window of the jet pT.")
    eta_max: Limit = Field(1.0, description="Largest |η| of a jet.")
    eta_min: float = Field(0.0, ge=0, description="Smallest |η| of a jet, for a forward sample.")
    leading_jets: int = Field(2, ge=1, description="Dijet: how many of the hardest jets are candidates.")
    photon_pt_min: float = Field(30.0, ge=0, description="Least pT of the hardest photon, or of the Z.")
    photon_eta_max: Limit = Field(1.442, description="γ+jet: largest |η| of that photon.")
    photon_isolation_max: Limit = Field(
        NO_LIMIT, description="γ+jet: most pT of other particles in the cone around the photon."
    )
    photon_isolation_radius: float = Field(0.4, gt=0, description="γ+jet: radius of that cone.")
    delta_phi_min: float = Field(
        math.pi / 2, ge=0, lt=math.pi, description="Least |Δφ| between the photon or Z and a candidate."
    )
    x_jgamma: tuple[Limit, Limit] = Field(
        (0.0, NO_LIMIT), description="Window of the jet pT over that of the photon or Z."
    )
    lepton_pt_min: float = Field(
        20.0, ge=10, description="Z+jet: least pT of each electron or muon, with its photons."
    )
    lepton_eta_max: Limit = Field(2.4, description="Z+jet: largest |η| of each.")
    z_mass: tuple[Limit, Limit] = Field((60.0, 120.0), description="Z+jet: window of the pair's mass.")
    lepton_fraction_max: float = Field(
        0.8, gt=0, description="What has more than this share of its pT in hard electrons or muons is no jet."
    )
    photon_fraction_max: float = Field(
        0.8, gt=0, description="A jet is dropped if one photon carries more than this share of its pT."
    )
    label_radius: float = Field(
        0.4, gt=0, description="Largest ΔR between a jet and the parton labelling it."
    )
    z_cut: float = Field(0.1, gt=0, lt=0.5, description="Soft drop: z_cut.")
    beta: float = Field(0.0, description="Soft drop: the angular exponent β.")
    subtract_holes: bool = Field(True, description="Subtract medium holes, in files that have them.")
    subtraction: SubtractionSettings | None = Field(
        None, description="Subtract a heavy-ion background. Without this, events are taken to have none."
    )
    keep_background: bool = Field(
        False,
        description="Cluster events with a heavy-ion background as they are, where they would be refused.",
    )
    ambient: Ambient = Field(
        Ambient(), description="The part of the estimated background that is signal, and is not subtracted."
    )

    @property
    def takes_all_particles(self) -> bool:
        return self.constituents == "all" and not self.constituent_pt_min

    @model_validator(mode="after")
    def _windows_are_open(self) -> Self:
        windows = {
            "pt": self.pt,
            "x_jgamma": self.x_jgamma,
            "z_mass": self.z_mass,
            "eta_min to eta_max": (self.eta_min, self.eta_max),
        }
        for name, (low, high) in windows.items():
            if low >= high:
                raise ValueError(f"the window {name} is empty: {low:g} is not below {high:g}")
        return self


class DetectorSettings(BaseModel):
    """Distortions of the stored jets, mostly for variations."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    jet_energy_scale: float = Field(1.0, ge=0.5, le=2, description="A factor on each jet's pT and mass.")
    jet_energy_resolution: float = Field(0.0, ge=0, le=0.2, description="The Gaussian spread of that factor.")
    tracking_efficiency: float = Field(
        1.0, gt=0, le=1, description="The chance that a charged constituent is kept."
    )

    def reach(self, low: float, high: float) -> tuple[float, float]:
        """The window of stored pT from which jets move into (low, high), out to 3.5 σ: all but 0.02% a side."""
        spread = 3.5 * self.jet_energy_resolution
        return low / (self.jet_energy_scale * (1 + spread)), high / (self.jet_energy_scale * (1 - spread))
