"""The finished numbers of demixing, as they are stored."""

from dataclasses import dataclass, field

import numpy as np

from .arrays import Array
from .quantity import Quantity


@dataclass(frozen=True, eq=False)
class Binned:
    """Values in bins, with their total errors, the statistical part of those, and the total covariance.

    Attributes:
        systematics: The signed shifts that a study's variations add to the total, by source.
        low: The lower ends of the total 68% intervals; by default, `values` − `errors`.
        high: Their upper ends.
    """

    edges: Array
    values: Array
    errors: Array
    stat: Array
    covariance: Array | None = field(default=None, repr=False)
    systematics: dict[str, Array] = field(default_factory=dict, repr=False)
    low: Array = field(default_factory=lambda: np.empty(0), repr=False)
    high: Array = field(default_factory=lambda: np.empty(0), repr=False)

    def __post_init__(self) -> None:
        if not self.low.size:
            object.__setattr__(self, "low", self.values - self.errors)
            object.__setattr__(self, "high", self.values + self.errors)

    @property
    def centres(self) -> Array:
        return (self.edges[:-1] + self.edges[1:]) / 2


@dataclass(frozen=True, eq=False)
class Unfolded:
    """One observable in both topics, in both samples, and in the samples' labelled jets.

    Distributions have unit area; profiles are means per jet and per unit of their axis.

    Attributes:
        labelled: Those of `quark_a`, `gluon_a`, `quark_b` and `gluon_b` that the samples have.
    """

    quark_like: Binned
    gluon_like: Binned
    a: Binned
    b: Binned
    labelled: dict[str, Binned]


@dataclass(frozen=True)
class Closure:
    """The test that a third sample is a mixture of the same two topics, and its quark-like fraction."""

    fraction: Quantity
    chi2: float
    dof: int
    p_value: float
