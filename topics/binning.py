"""Bins that follow the data."""

from __future__ import annotations

import numpy as np

# Finer than the estimators need, which merge bins themselves; and as many as a figure shows well.
SEPARATING_BINS, SUBSTRUCTURE_BINS = 50, 20
# Whole numbers that span more than this are binned like a continuous observable.
MAX_UNIT_BINS = 400
# Empty bins beside those of a count, for the jets that a variation moves there.
MARGIN = 20
# The share of the jets that may lie beyond each end of the bins of a continuous observable.
TAIL = 2e-4
# An observable's own bins are widened once this share of the jets lies above them.
MOST_OVERFLOW = 0.02


def _unit_edges(values: np.ndarray, counting: bool, margin: int = 0) -> np.ndarray | None:
    low, high = np.round(values.min()), np.round(values.max())
    whole = counting or np.array_equal(values, np.round(values))
    return np.arange(low - margin, high + margin + 2) - 0.5 if whole and high - low < MAX_UNIT_BINS else None


def _even_edges(low: float, high: float, bins: int) -> np.ndarray:
    return np.linspace(low, high if high > low else low + 1, bins + 1)


def separating_edges(values: np.ndarray, counting: bool, own: np.ndarray | None) -> np.ndarray:
    """Bins of one for a count; otherwise even bins over all but the farthest tails, which join the end bins."""
    if (edges := _unit_edges(values, counting, MARGIN)) is not None:
        return edges
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    # Values below an observable's own range mark jets that do not have it, such as z_g without a splitting.
    return _even_edges(low if own is None else max(low, own[0]), high, SEPARATING_BINS)


def substructure_edges(values: np.ndarray, counting: bool, own: np.ndarray | None) -> np.ndarray:
    """An observable's own bins, widened by a whole factor if many jets lie above them; or bins from the data."""
    if own is not None:
        if values.ndim == 2 or np.mean(values > own[-1]) < MOST_OVERFLOW:
            return own
        return own[0] + (own - own[0]) * np.ceil(
            (np.quantile(values, 1 - 10 * TAIL) - own[0]) / (own[-1] - own[0])
        )
    edges = _unit_edges(values, counting)
    if edges is not None and len(edges) <= 2 * SUBSTRUCTURE_BINS:
        return edges
    low, high = np.quantile(values, [10 * TAIL, 1 - 10 * TAIL])
    if edges is None:
        return _even_edges(low, high, SUBSTRUCTURE_BINS)
    step = np.ceil((high - low + 1) / SUBSTRUCTURE_BINS)
    return np.floor(low) - 0.5 + step * np.arange(SUBSTRUCTURE_BINS + 1)
