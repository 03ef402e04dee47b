"""Bins that follow the data."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from .histogram import Histogram

# Finer than the estimators need, which merge bins themselves; and as many as a figure shows well.
SEPARATING_BINS, SUBSTRUCTURE_BINS = 50, 20
# Whole numbers that span more than this are binned like a continuous observable.
MAX_UNIT_BINS = 400
# Empty bins beside those of a count, for the jets that a variation moves there.
MARGIN = 20
# In interquartile ranges from the middle. A normal distribution has no jets there.
FAR = 10
# The share of the jets that may lie beyond each end of the bins of a continuous observable.
TAIL = 2e-4
# An observable's own bins are widened once this share of the jets lies above them.
MOST_OVERFLOW = 0.02
# A topic's covariance grows with the square of its bins. At this many, both topics' take 7 MB of JSON.
MOST_BINS = 420
# A group of joined bins with more of the jets than this would blur the tails.
FULLEST_GROUP = 0.05


def _unit_edges(values: np.ndarray, counting: bool, margin: int = 0) -> np.ndarray | None:
    low, high = np.round(values.min()), np.round(values.max())
    whole = counting or np.array_equal(values, np.round(values))
    return np.arange(low - margin, high + margin + 2) - 0.5 if whole and high - low < MAX_UNIT_BINS else None


def _even_edges(low: float, high: float, bins: int) -> np.ndarray:
    return np.linspace(low, high if high > low else low + 1, bins + 1)


def _without_far_values(values: np.ndarray) -> np.ndarray:
    """The values without clumps, such as placeholders of −999, that a gap wider than all the rest sets apart."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    near = values[np.abs(values - (lower + upper) / 2) <= FAR * (upper - lower)]
    if upper == lower or len(near) == len(values):
        return values
    low, high = near.min() - np.ptp(near), near.max() + np.ptp(near)
    # A long tail goes on without a gap, and stays whole.
    below, above = (
        ((values >= start) & (values <= stop)).any()
        for start, stop in ((low, np.nextafter(near.min(), low)), (np.nextafter(near.max(), high), high))
    )
    return values[(below | (values >= low)) & (above | (values <= high))]


def separating_edges(values: np.ndarray, counting: bool, own: np.ndarray | None) -> np.ndarray:
    """Bins of one for a count; otherwise even bins over all but the farthest tails, which join the end bins.

    Values far from the rest get a bin of their own, beyond an empty one, so that the estimators see them as strays.
    """
    near = _without_far_values(values)
    if (edges := _unit_edges(near, counting, MARGIN)) is None:
        low, high = np.quantile(near, [TAIL, 1 - TAIL])
        # Values below an observable's own range mark jets that do not have it, such as z_g without a splitting.
        edges = _even_edges(low if own is None else max(low, own[0]), high, SEPARATING_BINS)
    half = (edges[1] - edges[0]) / 2
    for far in (values[values < near.min()], values[values > near.max()]):
        if len(far) and not edges[0] - half <= np.median(far) <= edges[-1] + half:
            edges = np.union1d(edges, [far.min() - half, far.max() + half])
    return edges


def stretched(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The bins, widened by a whole factor if many jets lie above them."""
    values = _without_far_values(values)
    if np.mean(values > edges[-1]) < MOST_OVERFLOW:
        return edges
    return edges[0] + (edges - edges[0]) * np.ceil(
        (np.quantile(values, 1 - 10 * TAIL) - edges[0]) / np.ptp(edges)
    )


def substructure_edges(values: np.ndarray, counting: bool, bins: int = SUBSTRUCTURE_BINS) -> np.ndarray:
    """About so many bins over nearly all the values."""
    values = _without_far_values(values)
    edges = _unit_edges(values, counting)
    if edges is not None and len(edges) <= 2 * bins:
        return edges
    low, high = np.quantile(values, [10 * TAIL, 1 - 10 * TAIL])
    if edges is None:
        return _even_edges(low, high, bins)
    step = np.ceil((high - low + 1) / bins)
    return np.floor(low) - 0.5 + step * np.arange(bins + 1)


def coarsened(histograms: Sequence[Histogram]) -> list[Histogram]:
    """Histograms with common bins, on at most about MOST_BINS of them. Under- and overflow stay apart.

    Neighbours are joined in equal groups, so that two systems with one axis keep the same bins. If the jets fill
    only a small part of the axis, the groups there are split again, evenly in the jets' normal score.
    """
    first = histograms[0]
    if (bins := len(first.values)) <= MOST_BINS:
        return list(histograms)
    inner = first.inner
    starts = np.unique(
        [0, *range(inner.start, inner.stop, math.ceil(bins / MOST_BINS)), (bins - 1) * first.overflow]
    )
    shares = sum(np.abs(one.values) / (np.abs(one.values).sum() or 1) for one in histograms) / len(histograms)
    if np.add.reduceat(shares, starts)[first.underflow : len(starts) - first.overflow].max() > FULLEST_GROUP:
        crossings = np.searchsorted(np.cumsum(shares), scipy.special.ndtr(np.linspace(-5, 5, 201)))
        starts = np.union1d(starts, np.minimum([crossings, crossings + 1], bins - 1))
    return [joined_bins(one, starts) for one in histograms]


def joined_bins(histogram: Histogram, starts: np.ndarray) -> Histogram:
    """With the bins from each of these indices up to the next as one."""
    edges = np.append(histogram.edges[starts], histogram.edges[-1])
    values, variances = (np.add.reduceat(x, starts) for x in (histogram.values, histogram.variances))
    if (covariance := histogram.covariance) is not None:
        covariance = np.add.reduceat(np.add.reduceat(covariance, starts), starts, axis=1)
        variances = np.diag(covariance).clip(0)
    return replace(histogram, edges=edges, values=values, variances=variances, covariance=covariance)
