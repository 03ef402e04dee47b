"""A result's samples as figures show them: at unit area, and in wider bins where theirs are too fine for the eye."""

import numpy as np

from jettopics.topics import Binned, Histogram
from jettopics.topics.kappa.pair import Pair

from ...results.records import Refusal, Result
from ..breakdown import estimator_part

# Bins are joined until the statistical errors are this share of the peak, about a marker's size, or this few are left.
NOISE, FEWEST_BINS = 0.04, 20


def drawable_samples(result: Result | Refusal) -> dict[str, Histogram]:
    """Those of "a" and "b" that can be brought to unit area."""
    given = {"a": result.a, "b": result.b}
    return {role: sample.histogram for role, sample in given.items() if sample and sample.histogram.total > 0}


def sample_pair(result: Result | Refusal) -> Pair | None:
    """Both samples. Those of a refusal may have no ratio: they may be empty, or lack errors or common bins."""
    try:
        return Pair.of(result.a.histogram, result.b.histogram) if result.a and result.b else None
    except ValueError:
        return None


def density(histogram: Histogram) -> Binned:
    norm = histogram.total * histogram.widths
    covariance = histogram.covariance_matrix / np.outer(norm, norm)
    errors = np.sqrt(np.diag(covariance))
    return Binned(histogram.edges, histogram.values / norm, errors, errors, covariance)


def bins_joined(result: Result | Refusal) -> int:
    """How many bins are shown as one: as the noise of the topics asks or, without topics, that of the samples."""
    histograms = drawable_samples(result).values()
    samples = [density(histogram) for histogram in histograms]
    curves = [result.topics.quark_like, result.topics.gluon_like] if result.topics else samples
    noise = max(
        np.nan_to_num(one.stat).max() / its.values.max() for one, its in zip(curves, samples, strict=True)
    )
    most = min(1 if one.unfolded else len(one.values) // FEWEST_BINS for one in histograms)
    return int(max(1, min(np.ceil((noise / NOISE) ** 2), most)))


def rebinned(curve: Binned, joined: int) -> Binned:
    """The density in wider bins, with total errors from the covariance.

    The estimator and the variations move neighbouring bins together, and the statistical error is what they leave.
    """
    if joined == 1:
        return curve
    starts = np.arange(0, len(curve.values), joined)
    edges = np.append(curve.edges[starts], curve.edges[-1])
    average = np.add.reduceat(np.diag(np.diff(curve.edges)), starts) / np.diff(edges)[:, None]
    covariance = np.diag(curve.errors**2) if curve.covariance is None else curve.covariance
    values, variance = average @ curve.values, np.maximum(np.diag(average @ covariance @ average.T), 0)
    totals = (curve.errors, curve.values - curve.low, curve.high - curve.values)
    estimator, down, up = ((average @ estimator_part(curve, total)) ** 2 for total in totals)
    varied = sum((average @ shift) ** 2 for shift in curve.systematics.values())
    stat, down, up = (np.sqrt(np.maximum(variance - estimator + part, 0)) for part in (-varied, down, up))
    return Binned(edges, values, np.sqrt(variance), stat, low=values - down, high=values + up)
