"""The ratio fit repeated over ever shorter ranges: κ against the range, and whether the ends follow the trend."""

from dataclasses import dataclass

import numpy as np
import scipy

from jettopics.topics.kappa.kappa_fit import SIGNS
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_fit import ANCHOR_JETS, MIN_BINS, points_within
from jettopics.topics.kappa.ratio_likelihood import ratio_likelihood
from jettopics.topics.kappa.ratio_model import PARAMETERS, best_fits, linearise, model_variants
from jettopics.topics.kappa.records import RangeScan

# Besides the whole range, this many shorter ones at each end, which leave out up to this share of the jets.
SHORTER_RANGES, LARGEST_SHARE = 9, 0.2


@dataclass(frozen=True, eq=False)
class ShorterFits:
    """Fits without the outermost bins. Arrays are (2, ranges): the high end, then the low; the whole range first.

    Attributes:
        bins: The merged bins of the fits.
        dropped: How many of them each fit leaves out.
        kappas: The κ that is anchored at that end.
        errors: Its error, from the curvature of the posterior and the spread of the variants.
        departures: By how many σ the ratio in the dropped bins differs from what the fit predicts there.
    """

    bins: Pair
    dropped: np.ndarray
    kappas: np.ndarray
    errors: np.ndarray
    departures: np.ndarray

    def record(self, swap: bool) -> RangeScan:
        """The public record, from the shortest range to the whole, and in the user's order if `swap`."""
        edges = np.clip(self.bins.edges, *self.bins.stretch(0, self.bins.size - 1))
        ends = np.array([edges[::-1][self.dropped[0]], edges[self.dropped[1]]])
        order = slice(None, None, -1 if swap else 1)
        return RangeScan(*(rows[order, ::-1] for rows in (ends, self.kappas, self.errors)))


def fit_shorter_ranges(pair: Pair) -> ShorterFits | None:
    """None if there are too few bins. No random numbers are used."""
    whole = ratio_likelihood(pair)
    bins = whole.bins
    if bins.size <= MIN_BINS:
        return None
    dropped = _dropped_bins(bins)
    depth = np.array([np.arange(bins.size)[::-1], np.arange(bins.size)])
    kept = (depth[:, None] >= dropped[..., None]).reshape(-1, bins.size)
    choices = model_variants(bins)
    count = len(choices)
    variants, used = np.tile(choices, (len(kept), 1, 1)), np.repeat(kept, count, axis=0)
    likelihood = whole.within(used)
    params, costs = best_fits(likelihood, variants, np.zeros((len(variants), PARAMETERS)))
    curves, jacobians, fisher, _ = linearise(likelihood, params, variants)
    weights = scipy.special.softmax((-costs - np.linalg.slogdet(fisher)[1] / 2).reshape(-1, count), axis=1)

    def averaged(rows: np.ndarray) -> np.ndarray:
        return (weights * rows.reshape(-1, count)).sum(axis=1).reshape(dropped.shape)

    points = points_within(bins, ANCHOR_JETS)
    signs = np.repeat(SIGNS, len(variants) // 2)[:, None]
    ratios = np.where(used, np.exp(signs * curves @ points), np.inf)
    kappas, places = ratios.min(axis=1), ratios.argmin(axis=1)
    slopes = kappas[:, None, None] * jacobians @ points.T[places, :, None]
    variances = (slopes * np.linalg.solve(fisher, slopes)).sum(axis=(1, 2))
    mean = averaged(kappas)
    errors = np.sqrt(np.maximum(averaged(variances + kappas**2) - mean**2, 0))

    # Rao's score test for a step in ln(p_A/p_B) over the dropped bins, with the curve free to adapt.
    stepped = np.concatenate([jacobians, ~used[:, None]], axis=1)
    _, gradient, weighted = whole.terms(curves, stepped)
    gradient[:, :-1] += params
    covariance = np.linalg.inv(weighted @ stepped.mT + np.diag(np.append(np.ones(PARAMETERS), 1e-6)))
    sigmas = (covariance[:, -1] * gradient).sum(axis=1) / np.sqrt(np.abs(covariance[:, -1, -1]))
    with np.errstate(divide="ignore"):
        log_chances = np.log(weights) + scipy.special.log_ndtr(-np.abs(sigmas)).reshape(-1, count)
    departures = -scipy.special.ndtri_exp(scipy.special.logsumexp(log_chances, axis=1))
    return ShorterFits(bins, dropped, mean, errors, departures.reshape(dropped.shape))


def _dropped_bins(bins: Pair) -> np.ndarray:
    """(2, ranges) from none of the bins to those that hold LARGEST_SHARE, but at least one."""
    most = np.array(
        [np.searchsorted(np.cumsum(inwards), LARGEST_SHARE) for inwards in (bins.pooled[::-1], bins.pooled)]
    ).clip(1, bins.size - MIN_BINS)
    steps = min(SHORTER_RANGES, most.max())
    return np.array([[0, *np.linspace(1, last, steps).round()] for last in most], dtype=int)
