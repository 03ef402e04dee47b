"""An observable's bins, as a study file states them."""

from collections.abc import Mapping
from itertools import pairwise
from math import prod
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from jettopics.topics.binning import MOST_BINS

from .validation import validated


class EvenBins(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    low: float
    high: float
    bins: int = Field(ge=1, le=MOST_BINS)
    log: bool = False


def _edges(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    even = validated(EvenBins, given)
    if even.log and min(even.low, even.high) <= 0:
        raise ValueError("logarithmic bins must lie above zero")
    return (np.geomspace if even.log else np.linspace)(even.low, even.high, even.bins + 1).tolist()


def _axes(given: Any) -> Any:
    if np.isscalar(given):
        raise ValueError("give the edges, as in [0, 5, 10], or { low = 0, high = 10, bins = 2 }")
    has_axes = isinstance(given, list | tuple) and not any(map(np.isscalar, given))
    return list(map(_edges, given if has_axes else [given]))


def _checked(axes: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if any(len(edges) < 2 or any(low >= high for low, high in pairwise(edges)) for edges in axes):
        raise ValueError("the edges of an axis must be two or more rising numbers")
    if prod(len(edges) - 1 for edges in axes) > MOST_BINS:
        raise ValueError(f"an observable may have at most {MOST_BINS} bins")
    return axes


StatedBins = Annotated[
    tuple[tuple[float, ...], ...],
    Field(min_length=1, max_length=2),
    BeforeValidator(_axes),
    AfterValidator(_checked),
]
"""The edges of each axis."""
