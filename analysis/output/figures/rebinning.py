"""Wider bins, for the eye only, where those of the separating observable are too fine for the jets in them."""

from __future__ import annotations

import numpy as np

from jettopics.topics import Binned, Unfolded

from ...results import Result
from ..breakdown import ESTIMATOR, error_sources

# Bins are joined until the topics' statistical errors are this share of their peaks, or this few are left.
NOISE, FEWEST_BINS = 0.04, 20


def shown_starts(result: Result) -> np.ndarray:
    """The first of the result's bins in each bin that is shown."""
    assert result.topics
    assert result.a
    curves, bins = (result.topics.quark_like, result.topics.gluon_like), len(result.topics.a.values)
    stat, peaks = np.nan_to_num(
        [[curve.stat for curve in curves], [result.topics.a.values, result.topics.b.values]]
    ).max(axis=2)
    needed = np.ceil((stat / peaks / NOISE).max() ** 2)
    joined = 1 if result.a.histogram.unfolded else max(1, min(needed, bins // FEWEST_BINS))
    return np.arange(0, bins, int(joined))


def rebinned(curve: Binned, starts: np.ndarray) -> Binned:
    """The density in wider bins, with total errors from the covariance.

    The statistical error is what is left of that without the other sources, which move neighbouring bins together.
    """
    if len(starts) == len(curve.values):
        return curve
    edges = np.append(curve.edges[starts], curve.edges[-1])
    average = np.add.reduceat(np.diag(np.diff(curve.edges)), starts) / np.diff(edges)[:, None]
    covariance = np.diag(curve.errors**2) if curve.covariance is None else curve.covariance
    variance = np.maximum(np.diag(average @ covariance @ average.T), 0)
    others = [error_sources(curve)[ESTIMATOR], *curve.systematics.values()]
    stat = np.sqrt(np.maximum(variance - sum((average @ shift) ** 2 for shift in others), 0))
    return Binned(edges, average @ curve.values, np.sqrt(variance), stat)


def rebinned_topics(result: Result) -> Unfolded:
    assert result.topics
    starts, fine = shown_starts(result), result.topics
    quark_like, gluon_like, a, b = (
        rebinned(one, starts) for one in (fine.quark_like, fine.gluon_like, fine.a, fine.b)
    )
    return Unfolded(
        quark_like, gluon_like, a, b, {key: rebinned(one, starts) for key, one in fine.labelled.items()}
    )
