"""The finished numbers of demixing, as they are stored."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from .arrays import Array
from .quantity import Quantity


class Values(np.ndarray):
    """An array that can also be called, since the UHI protocol asks for a method `values()`."""

    def __call__(self, flow: bool = False) -> np.ndarray:
        """There are no flow bins, but plotting libraries ask for them."""
        return np.asarray(self)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(self())


@dataclass(frozen=True, eq=False)
class Binned:
    """Values in bins, with their total errors, the statistical part of those, and the total covariance.

    It follows the UHI protocol, so `mplhep.histplot` and `hist.Hist` take it, with the total errors.

    Attributes:
        systematics: The signed shifts that a study's variations add to the total, by source.
        low: The lower ends of the total 68% intervals; by default, `values` − `errors`.
        high: Their upper ends.
        y_edges: Those of a second axis. The arrays then have the shape (x, y), and the covariance is that of the
            flattened values.
    """

    edges: Array
    values: Array
    errors: Array
    stat: Array
    covariance: Array | None = field(default=None, repr=False)
    systematics: dict[str, Array] = field(default_factory=dict, repr=False)
    low: Array = field(default_factory=lambda: np.empty(0), repr=False)
    high: Array = field(default_factory=lambda: np.empty(0), repr=False)
    y_edges: Array | None = field(default=None, repr=False)

    kind: ClassVar[str] = "COUNT"

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.asarray(self.values).view(Values))
        if not self.low.size:
            object.__setattr__(self, "low", self.values - self.errors)
            object.__setattr__(self, "high", self.values + self.errors)

    @property
    def centres(self) -> Array:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def all_edges(self) -> tuple[Array, ...]:
        return (self.edges,) if self.y_edges is None else (self.edges, self.y_edges)

    def on_axes(self, *edges: Array) -> Binned:
        """The same numbers in the cells of one or two other axes, of which the last runs fastest."""
        shape = [len(axis) - 1 for axis in edges]
        arrays = {
            name: getattr(self, name).reshape(shape) for name in ("values", "errors", "stat", "low", "high")
        }
        shifts = {source: shift.reshape(shape) for source, shift in self.systematics.items()}
        return replace(self, **arrays, systematics=shifts, edges=edges[0], y_edges=(*edges, None)[1])

    @property
    def axes(self) -> tuple[Any, ...]:
        import hist

        return tuple(hist.axis.Variable(edges, flow=False) for edges in self.all_edges)

    def variances(self, flow: bool = False) -> np.ndarray:
        return self.errors**2

    def counts(self, flow: bool = False) -> None:
        """No number of entries stands for a demixed bin."""

    def _to_boost_histogram_(self) -> Any:
        import hist

        histogram = hist.Hist(*self.axes, storage=hist.storage.Weight())
        histogram[...] = np.stack([self.values, self.variances()], axis=-1)
        return histogram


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
