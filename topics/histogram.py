"""The histogram that estimators and the unfolding take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bin contents with their errors. Whole-number observables have edges at half-integers.

    Attributes:
        edges: The n + 1 rising bin edges.
        values: The content of each bin: a count, a sum of weights or a share, never a density.
        variances: Their variances. They equal `values` for plain counts.
        covariance: The full n × n covariance of `values`, where bins are known to be correlated.
        unfolded: True for a measurement whose errors are Gaussian and say nothing of a number of jets;
            False for counts and sums of weights.
        underflow: The first bin holds everything below its upper edge.
        overflow: The last bin holds everything above its lower edge.
        density: Its file gave densities, which were multiplied by the bin widths.
    """

    edges: Array
    values: Array
    variances: Array
    covariance: Array | None = None
    unfolded: bool = False
    underflow: bool = False
    overflow: bool = False
    density: bool = False

    def __post_init__(self) -> None:
        for name in ("edges", "values", "variances", "covariance"):
            if (given := getattr(self, name)) is not None:
                array = np.array(given, dtype=np.float64)
                if not np.isfinite(array).all():
                    raise ValueError(f"the {name} of a histogram must be finite")
                object.__setattr__(self, name, array)
        for name in ("unfolded", "underflow", "overflow", "density"):
            object.__setattr__(self, name, bool(getattr(self, name)))
        bins = self.edges.size - 1
        if self.edges.ndim != 1 or bins < 1 or (self.widths <= 0).any():
            raise ValueError("a histogram needs at least two edges, each above the last")
        if self.values.shape != (bins,) or self.variances.shape != (bins,):
            raise ValueError(f"{bins + 1} edges need {bins} values and {bins} variances")
        if (self.variances < 0).any():
            raise ValueError("the variances of a histogram cannot be negative")
        if self.covariance is not None and self.covariance.shape != (bins, bins):
            raise ValueError(f"{bins} bins need a {bins} × {bins} covariance")

    @classmethod
    def from_counts(cls, counts: ArrayLike, edges: ArrayLike | None = None) -> Histogram:
        """Plain Poisson counts; without `edges`, bin i holds the whole number i."""
        values = np.asarray(counts, dtype=np.float64)
        return cls(np.arange(values.size + 1) - 0.5 if edges is None else np.asarray(edges), values, values)

    @property
    def centres(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def widths(self) -> np.ndarray:
        return np.diff(self.edges)

    @property
    def inner(self) -> slice:
        """The bins that are neither underflow nor overflow."""
        return slice(int(self.underflow), self.values.size - self.overflow)

    @property
    def total(self) -> float:
        return float(self.values.sum())

    @property
    def covariance_matrix(self) -> np.ndarray:
        """The covariance of `values`: diagonal unless one was given."""
        return np.diag(self.variances) if self.covariance is None else self.covariance


def effective_jets(values: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """(Σw)²/Σw² in each bin: the unweighted jets that would give its relative error. 0 without an error."""
    return np.divide(values**2, variances, out=np.zeros(values.size), where=variances > 0)
