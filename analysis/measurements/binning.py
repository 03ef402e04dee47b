"""Bins that follow the data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jettopics.reconstruction import Observable

SEPARATING_BINS = 50
SUBSTRUCTURE_BINS = 20
MAX_UNIT_BINS = 400
# The share of the jets that may lie beyond each end of the bins of a continuous observable.
TAIL = 2e-4
MOST_OVERFLOW = 0.02


def _unit_edges(observable: Observable, values: np.ndarray) -> np.ndarray | None:
    low, high = np.round(values.min()), np.round(values.max())
    whole = observable.counting or np.array_equal(values, np.round(values))
    return np.arange(low, high + 2) - 0.5 if whole and high - low < MAX_UNIT_BINS else None


def _even_edges(low: float, high: float, bins: int) -> np.ndarray:
    return np.linspace(low, high if high > low else low + 1, bins + 1)


def separating_edges(observable: Observable, samples: Sequence[np.ndarray]) -> np.ndarray:
    """Bins of one for a count; otherwise even bins over all but the farthest tails, which join the end bins."""
    values = np.concatenate(samples)
    if (edges := _unit_edges(observable, values)) is not None:
        return edges
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    # Values below an observable's own range mark jets that do not have it, such as z_g without a splitting.
    return _even_edges(
        low if observable.edges is None else max(low, observable.edges[0]), high, SEPARATING_BINS
    )


def substructure_edges(observable: Observable, values: np.ndarray) -> np.ndarray:
    """An observable's own bins, widened by a whole factor if many jets lie above them; or bins from the data."""
    if (own := observable.edges) is not None:
        if observable.profile or np.mean(values > own[-1]) < MOST_OVERFLOW:
            return own
        return own[0] + (own - own[0]) * np.ceil(
            (np.quantile(values, 1 - 10 * TAIL) - own[0]) / (own[-1] - own[0])
        )
    edges = _unit_edges(observable, values)
    if edges is not None and len(edges) <= 2 * SUBSTRUCTURE_BINS:
        return edges
    low, high = np.quantile(values, [10 * TAIL, 1 - 10 * TAIL])
    if edges is None:
        return _even_edges(low, high, SUBSTRUCTURE_BINS)
    step = np.ceil((high - low + 1) / SUBSTRUCTURE_BINS)
    return np.floor(low) - 0.5 + step * np.arange(SUBSTRUCTURE_BINS + 1)
