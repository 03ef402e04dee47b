"""What a user can set about the generator and the medium, and what a study tells the generator."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from jettopics.generation.nuclei import Symbol, usual_nucleus

Process = Literal["dijet", "gamma-jet", "z-jet"]
NuclearPdf = Literal["none", "isospin", "eps09"]

# Each is fitted to ATLAS's inclusive R_AA in 0-10% PbPb, by benchmarks/measurements.py.
TUNED_COUPLING, TUNED_KAPPA = 0.69, 0.26
PYTHIA_STABLE_CTAU = 1000.0
"""Pythia's own default, which lets strange hadrons decay."""

Percent = Annotated[float, Field(ge=0, le=100)]
ImpactParameter = Annotated[float, Field(ge=0, le=20.4)]


class GeneratorSettings(BaseModel):
    """The Pythia 8 run. The defaults are those of arXiv:2204.00641 but for `stable_ctau`, with the Monash tune."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sqrt_s: float = Field(5020, ge=20, le=100_000, description="Energy of a nucleon pair, in GeV.")
    nucleus: Symbol | None = Field(
        None,
        description="What collides in a system with a medium. Unset: Au up to 510 GeV, Xe at 5440, and else Pb.",
    )
    nuclear_pdf: NuclearPdf = Field(
        "none",
        description="The partons of that nucleus: a proton's, with its neutrons, or also modified by EPS09 LO.",
    )
    pthat_min: float = Field(80, ge=5, description="Lowest pT of the hard scattering, in GeV.")
    mpi: bool = Field(False, description="Multiparton interactions, which make the underlying event.")
    stable_ctau: float = Field(
        10,
        gt=0,
        le=PYTHIA_STABLE_CTAU,
        description="Particles with a larger cτ, in mm, do not decay. The paper has 1000.",
    )
    fragmentation_photons: bool = Field(
        False, description="γ+jet also holds photons that are radiated in dijet events. That is far slower."
    )
    pythia: tuple[str, ...] = Field(
        (), description='Further Pythia settings, applied last, such as "TimeShower:alphaSvalue = 0.13".'
    )
    pthat_bias: float = Field(
        0, ge=0, le=10, description="Oversample hard scatterings by this power of their pT; weights undo it."
    )
    shortcuts: bool = Field(
        True, description="Stop most events that are unlikely to give a selected jet; weights undo it."
    )

    @property
    def ion(self) -> Symbol:
        return self.nucleus or usual_nucleus(self.sqrt_s)

    def radiates_photon(self, process: Process) -> bool:
        return self.fragmentation_photons and process == "gamma-jet"

    @model_validator(mode="after")
    def _check_phase_space(self) -> Self:
        if 2 * self.pthat_min >= self.sqrt_s:
            raise ValueError(f"pthat_min = {self.pthat_min:g} must be below half of sqrt_s = {self.sqrt_s:g}")
        return self


class MediumSettings(BaseModel):
    """The plasma, and how partons lose energy in it. The defaults are those of arXiv:2204.00641."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: Literal["pyquen", "hybrid"] = Field(
        "pyquen",
        description="Scattering and radiation at weak coupling, or the hybrid strong/weak coupling model.",
    )
    centrality: tuple[Percent, Percent] = Field((0, 10), description="Centrality class, in percent.")
    impact_parameter: tuple[ImpactParameter, ImpactParameter] | None = Field(
        None, description="Range of the impact parameter, in fm, in place of a centrality class."
    )
    t0: float = Field(
        1.0,
        ge=0.2,
        le=2,
        description="Initial temperature of head-on PbPb at 5.02 TeV, in GeV; other nuclei and energies follow.",
    )
    tau0: float = Field(0.1, ge=0.01, le=10, description="Time at which the plasma forms, in fm.")
    coupling: float = Field(
        1.0,
        gt=0,
        le=2,
        description=f"PYQUEN: a factor on α_s in scattering and radiation. Tuned, it is {TUNED_COUPLING}.",
    )
    nf: int = Field(0, ge=0, le=3, description="PYQUEN: number of quark flavours in the plasma.")
    loss: Literal["both", "radiative", "collisional", "none"] = Field(
        "both", description="PYQUEN: which kinds of energy loss act."
    )
    angles: Literal["wide", "small", "collinear"] = Field(
        "wide", description="PYQUEN: angular spectrum of the gluons radiated in the medium."
    )
    kappa: float = Field(
        TUNED_KAPPA, ge=0, le=5, description="Hybrid: the strength κ of the loss. The default is tuned."
    )
    wake: bool = Field(True, description="Hybrid: the lost momentum returns as soft hadrons and holes.")

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        of_other = {"kappa", "wake"} if self.model == "pyquen" else {"nf", "loss", "angles"}
        # The presets state the tuned coupling, and must be able to change their model.
        of_other |= {"coupling"} if self.model == "hybrid" and self.coupling != TUNED_COUPLING else set()
        if stray := self.model_dump(include=of_other, exclude_defaults=True):
            raise ValueError(f"{' and '.join(stray)} would not act in the model {self.model}")
        if self.centrality[0] >= self.centrality[1]:
            raise ValueError("centrality must rise, as in [0, 10]")
        if self.impact_parameter is not None:
            if self.impact_parameter[0] > self.impact_parameter[1]:
                raise ValueError("impact_parameter must not fall, as in [0, 4.9]")
            # By value, so that saved settings, which list every field, can be read back.
            if self.centrality != type(self).model_fields["centrality"].default:
                raise ValueError("give either centrality or impact_parameter, not both")
        return self


@dataclass(frozen=True)
class Acceptance:
    """The signal jets that a study can ever select, in GeV. The photon cuts are those of the photon or Z.

    `pt_spread` is the σ by which a background will still move their pT.
    """

    pt_min: float
    pt_max: float
    eta_max: float
    radius: float
    photon_pt_min: float
    photon_eta_max: float
    pt_spread: float = 0.0
