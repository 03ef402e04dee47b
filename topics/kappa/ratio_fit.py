"""κ from a smooth fit of the ratio of the samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from jettopics.topics.kappa.anchor_bin import anchor_regions
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_likelihood import PoissonRatio, RatioLikelihood, ratio_likelihood
from jettopics.topics.kappa.ratio_model import fit_ratio
from jettopics.topics.kappa.reading import (
    CURVES,
    SIGNS,
    NotApplicableError,
    Reading,
    inner_bins,
    kappa_response,
)

MIN_BINS = 4
# The ratio has levelled off if, short of the outermost jets, it is this close to its plateau this surely.
LEVEL_GAP, LEVEL_CREDIBILITY = 0.02, 0.8
# The share of the jets in each tail that is fitted, in turn, if the model does not describe all of them.
TAILS = (0.15, 0.03)


def read_ratio_fit(pair: Pair, rng: np.random.Generator) -> Reading:
    """Each κ is the posterior median of the smallest fitted ratio within the data.

    A large sample can resolve kinks in the middle of the ratio that the model lacks and κ does not depend on.
    The tails are then fitted alone, provided that the anchors lie in them.
    """
    likelihood = ratio_likelihood(pair)
    bins = likelihood.bins
    if bins.size < MIN_BINS:
        raise NotApplicableError("the samples fill fewer than four bins well")
    whole = _read(likelihood, rng)
    if whole.fit.describes_data or pair.unfolded:
        return whole
    for tail in TAILS:
        below, above = bins.quantiles < tail, bins.quantiles > 1 - tail
        if min(below.sum(), above.sum()) < MIN_BINS or (below | above).all():
            break
        left_out = bins.stretch(below.sum(), bins.size - 1 - above.sum())
        if any(left_out[0] <= low and high <= left_out[1] for _, low, high in whole.anchors):
            break
        tails = _read(PoissonRatio(bins, below | above), rng)
        if tails.fit.describes_data:
            return replace(tails, fit=replace(tails.fit, left_out=left_out))
    return whole


def _read(likelihood: RatioLikelihood, rng: np.random.Generator) -> Reading:
    bins, posterior = likelihood.bins, fit_ratio(likelihood, rng)
    curves = posterior.curves
    regions = anchor_regions(bins, curves.mean(axis=0), curves.std(axis=0)) & likelihood.used
    ratios = np.where(regions, np.exp(SIGNS[:, None] * curves[:, None]), np.inf)
    kappas, places = ratios.min(axis=2), ratios.argmin(axis=2)
    errors = kappas.std(axis=0)
    inner_kappas = ratios[..., inner_bins(bins.counts.sum(axis=0))].min(axis=2, initial=1)

    at_anchors = np.take_along_axis(posterior.jacobians, places[:, None], axis=2)
    influences = (SIGNS * kappas)[..., None] * (at_anchors.mT @ posterior.sensitivities)
    expected = likelihood.expected(curves.mean(axis=0))
    responses = kappa_response(bins, influences, expected)
    # The mean of the refits' variances matches the scatter between samples. The variance from their mean
    # response misses that the anchor moves, and falls short.
    stat = bins.propagate(responses, expected).mean(axis=0)
    return Reading(
        kappa=np.median(kappas, axis=0),
        stat=stat,
        response=responses.mean(axis=0)[..., bins.owner],
        anchors=[_anchor(bins, *both) for both in zip(ratios.mean(axis=0), errors, strict=True)],
        fit=likelihood.quality(posterior.best, posterior.parameters),
        systematics={
            "model": np.maximum(errors**2 - np.diag(stat), 0),
            "range": (inner_kappas - kappas).mean(axis=0) ** 2,
        },
        expected=likelihood.expected_on_input_bins(posterior.best),
        ratio_curves=np.exp([likelihood.on_input_bins(curve) for curve in rng.permutation(curves)[:CURVES]]),
        levelled=(inner_kappas - posterior.plateaus < LEVEL_GAP).mean(axis=0) >= LEVEL_CREDIBILITY,
    )


def _anchor(bins: Pair, ratio: np.ndarray, error: float) -> tuple[float, float, float]:
    """The place of the smallest mean ratio, and the stretch in which the ratio is within an error of it."""
    first, last = np.flatnonzero(ratio <= ratio.min() + error)[[0, -1]]
    return float(bins.positions[ratio.argmin()]), *bins.stretch(first, last)
