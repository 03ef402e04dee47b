"""Systematic errors: how far each variation moves each finished number.

A ratio is worked out within each variation before it is compared, so what is common to its parts cancels.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from jettopics.topics import Binned, Closure, Quantity, Unfolded

from ..results import Entry, Estimate
from .modification import common_bins

AnyEntry = TypeVar("AnyEntry", bound=Entry)
Varied = Sequence[tuple[str, Any]]


def with_systematics(
    nominal: Sequence[AnyEntry], varied: Mapping[str, Sequence[AnyEntry]], sources: Mapping[str, str]
) -> list[AnyEntry]:
    """Add each source's largest shift to the errors, in quadrature. `sources` names each variation's."""
    by_key = {name: {entry.key: entry for entry in entries} for name, entries in varied.items()}
    finished = []
    for entry in nominal:
        others = {
            name: entries.get(entry.key) or _same_but_for_pt(entry, varied[name])
            for name, entries in by_key.items()
        }
        usable = {name: other for name, other in others.items() if other and other.status != "refused"}
        if entry.status != "refused":
            gaps = [
                f"The variation {name} gives no result here, so the errors lack it."
                for name in others
                if name not in usable
            ]
            entry = _combined(entry, [(sources[name], other) for name, other in usable.items()])
            entry = entry.noting(*gaps)
        finished.append(entry)
    return finished


def _same_but_for_pt(entry: AnyEntry, others: Sequence[AnyEntry]) -> AnyEntry | None:
    """The counterpart of an entry in a variation that moves the pT window."""
    alike = [other for other in others if other.model_copy(update={"pt": entry.pt}).key == entry.key]
    return alike[0] if len(alike) == 1 else None


def _combined(nominal: Any, varied: Varied) -> Any:
    """Walk the nominal record and its varied twins together, down to their numbers."""
    varied = [(source, other) for source, other in varied if other is not None]
    if not varied or isinstance(nominal, Estimate):
        return nominal
    if isinstance(nominal, Quantity):
        return _quantity(nominal, varied)
    if isinstance(nominal, Binned):
        return _binned(nominal, varied)
    if isinstance(nominal, dict):
        return {
            key: _combined(part, [(source, other.get(key)) for source, other in varied])
            for key, part in nominal.items()
        }
    if isinstance(nominal, BaseModel | Unfolded | Closure):
        return type(nominal)(**_combined(vars(nominal), [(source, vars(other)) for source, other in varied]))
    return nominal


def _quantity(nominal: Quantity, varied: Varied) -> Quantity:
    shifts: dict[str, float] = defaultdict(float)
    for source, other in varied:
        shifts[source] = max(shifts[source], abs(other.value - nominal.value))
    return Quantity(nominal.value, math.hypot(nominal.error, *shifts.values()), nominal.stat, dict(shifts))


def _binned(nominal: Binned, varied: Varied) -> Binned:
    """A source's shift has the size of its largest variation in each bin, and the sign of its first."""
    shifts: dict[str, np.ndarray] = {}
    for source, other in varied:
        own, theirs = common_bins(nominal, other)
        shift = np.zeros(len(nominal.values))
        shift[own] = np.nan_to_num(other.values[theirs] - nominal.values[own])
        earlier = shifts.get(source, shift)
        shifts[source] = np.copysign(np.maximum(np.abs(earlier), np.abs(shift)), earlier)
    errors = np.sqrt(nominal.errors**2 + sum(shift**2 for shift in shifts.values()))
    covariance = nominal.covariance
    if covariance is not None:
        covariance = covariance + sum(np.outer(shift, shift) for shift in shifts.values())
    return Binned(nominal.edges, nominal.values, errors, nominal.stat, covariance, shifts)
