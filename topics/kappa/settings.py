"""The settings of the κ estimators."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

EstimatorName = Literal["skew-normal", "ratio-fit", "roc-fit", "anchor-bin"]
QUICK_ESTIMATORS = ("ratio-fit", "roc-fit", "anchor-bin")


class EstimatorSettings(BaseModel):
    """Which estimators run, and which of them sets the result."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    estimator: Literal["auto", EstimatorName] = Field(
        default="auto", description="The one estimator to run, or auto for the three quick ones."
    )
    default: EstimatorName | None = Field(
        default=None,
        description="The estimator that sets the result under auto, even if it fits badly. "
        "Unset, it is the best calibrated one that describes the data.",
    )
    include: tuple[EstimatorName, ...] = Field(
        default=(), description="Estimators that auto adds. Only skew-normal needs it, and takes seconds."
    )
    skip: tuple[EstimatorName, ...] = Field(default=(), description="Estimators that auto leaves out.")
    range: tuple[float, float] | None = Field(
        default=None,
        description="The lowest and highest value of the observable at which κ is read. Jets outside still "
        "count in the fractions. Unset, it is the whole axis without spikes and stray jets.",
    )
    min_ess: int = Field(
        default=1000,
        ge=50,
        le=100_000,
        description="The skew-normal fit samples until both κ have this effective sample size.",
    )
    max_steps: int = Field(
        default=40_000,
        ge=500,
        le=1_000_000,
        description="The skew-normal fit stops after this many steps, and says so if it has not converged.",
    )
    min_separation: float = Field(
        default=3.0,
        ge=1,
        le=100,
        description="Samples that differ by fewer standard deviations than this are refused.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.names:
            raise ValueError("skip leaves no estimator to run")
        if self.estimator == "auto" and self.default in self.skip:
            raise ValueError(f"{self.default} cannot be both the default and skipped")
        if self.range is not None and self.range[0] >= self.range[1]:
            raise ValueError("range must go from a lower to a higher value")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The estimators to run."""
        if self.estimator != "auto":
            return (self.estimator,)
        wanted = {*QUICK_ESTIMATORS, *self.include, self.default} - set(self.skip)
        return tuple(name for name in get_args(EstimatorName) if name in wanted)
