"""What a user can set about the generator and the medium, and what a study tells the generator."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Process = Literal["dijet", "gamma-jet"]

Percent = Annotated[float, Field(ge=0, le=100)]
ImpactParameter = Annotated[float, Field(ge=0, le=20.4)]


class GeneratorSettings(BaseModel):
    """The Pythia 8 run. The defaults are those of arXiv:2204.00641, with the Monash tune."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sqrt_s: float = Field(5020, ge=20, le=100_000, description="Energy of a nucleon pair, in GeV.")
    pthat_min: float = Field(80, ge=5, description="Lowest pT of the hard scattering, in GeV.")
    mpi: bool = Field(False, description="Multiparton interactions, which make the underlying event.")
    pythia: tuple[str, ...] = Field(
        (), description='Further Pythia settings, applied last, such as "TimeShower:alphaSvalue = 0.13".'
    )
    pthat_bias: float = Field(
        0, ge=0, le=10, description="Oversample hard scatterings by this power of their pT; weights undo it."
    )
    shortcuts: bool = Field(
        True, description="Stop most events that are unlikely to give a selected jet; weights undo it."
    )

    @model_validator(mode="after")
    def _check_phase_space(self) -> Self:
        if 2 * self.pthat_min >= self.sqrt_s:
            raise ValueError(f"pthat_min = {self.pthat_min:g} must be below half of sqrt_s = {self.sqrt_s:g}")
        return self


class MediumSettings(BaseModel):
    """The plasma of a PbPb collision. The defaults are those of arXiv:2204.00641."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    centrality: tuple[Percent, Percent] = Field((0, 10), description="Centrality class, in percent.")
    impact_parameter: tuple[ImpactParameter, ImpactParameter] | None = Field(
        None, description="Range of the impact parameter, in fm, in place of a centrality class."
    )
    t0: float = Field(1.0, ge=0.2, le=2, description="Initial temperature of a head-on collision, in GeV.")
    tau0: float = Field(0.1, ge=0.01, le=10, description="Time at which the plasma forms, in fm.")
    nf: int = Field(0, ge=0, le=3, description="Number of quark flavours in the plasma.")
    loss: Literal["both", "radiative", "collisional", "none"] = Field(
        "both", description="Which kinds of energy loss act."
    )
    angles: Literal["wide", "small", "collinear"] = Field(
        "wide", description="Angular spectrum of the gluons radiated in the medium."
    )

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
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
    """The signal jets that a study can ever select, in GeV. The photon cuts apply to γ+jet alone."""

    pt_min: float
    pt_max: float
    eta_max: float
    radius: float
    photon_pt_min: float
    photon_eta_max: float
