"""What a user can set about the thermal background."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from jettopics.generation.settings import Percent


class BackgroundSettings(BaseModel):
    """The soft particles of a PbPb collision."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    centrality: tuple[Percent, Percent] = Field((0, 10), description="Centrality class, in percent.")
    charged_density: float = Field(
        1943, gt=0, le=5000, description="Charged particles per unit η at η = 0, in the 0-5% class."
    )
    mean_pt: float = Field(0.6, ge=0.3, le=1.5, description="Mean pT of the charged particles, in GeV.")
    density_spread: float = Field(
        0.03, ge=0, le=0.3, description="Relative spread of the density between events of one centrality."
    )
    flow: float = Field(
        1, ge=0, le=2, description="Factor on the elliptic and triangular flow; 0 makes events isotropic."
    )

    @model_validator(mode="after")
    def _check_centrality(self) -> Self:
        if self.centrality[0] >= self.centrality[1]:
            raise ValueError("centrality must rise, as in [0, 10]")
        return self
