"""κ from a smooth fit of the ratio of the samples."""

from dataclasses import replace

import numpy as np

from jettopics.topics.kappa.anchor_bin import anchor_regions
from jettopics.topics.kappa.axis_ends import AxisEnd
from jettopics.topics.kappa.kappa_fit import (
    CURVES,
    OUTERMOST_JETS,
    SIGNS,
    KappaFit,
    NotApplicableError,
    kappa_response,
)
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.plateau import PLATEAU_SHARE, judge_plateaus
from jettopics.topics.kappa.ratio_likelihood import RatioLikelihood, ratio_likelihood
from jettopics.topics.kappa.ratio_model import RatioPosterior, sample_ratio

# Two plateaus, a slope and a crossing need four bins.
MIN_BINS = 4
# The curve is trusted up to this many effective jets from either end, and no further.
ANCHOR_JETS = 8.0
# The share of the jets in each tail that is fitted, in turn, if the model does not describe all of them.
TAILS = (0.15, 0.03)


def fit_ratio(pair: Pair, ends: tuple[AxisEnd, AxisEnd], rng: np.random.Generator) -> KappaFit:
    """Each κ is the posterior median of the smallest fitted ratio within the data.

    A large sample can resolve kinks in the middle of the ratio that the model lacks and κ does not depend on.
    The tails are then fitted alone, provided that the anchors lie in them.
    """
    likelihood = ratio_likelihood(pair)
    bins = likelihood.bins
    if bins.size < MIN_BINS:
        raise NotApplicableError("the samples fill fewer than four bins well")
    whole = _summarise(likelihood, ends, rng)
    if whole.fit.describes_data or pair.unfolded:
        return whole
    for tail in TAILS:
        below, above = bins.quantiles < tail, bins.quantiles > 1 - tail
        if min(below.sum(), above.sum()) < MIN_BINS or (below | above).all():
            break
        left_out = bins.stretch(int(below.sum()), bins.size - 1 - int(above.sum()))
        if any(left_out[0] <= low and high <= left_out[1] for _, low, high in whole.anchors):
            break
        tails = _summarise(likelihood.within(below | above), ends, rng)
        if tails.fit.describes_data:
            return replace(tails, fit=replace(tails.fit, left_out=left_out))
    return whole


def points_within(bins: Pair, depth: float) -> np.ndarray:
    """(bins, bins) takes a curve to itself, but held constant over the outermost jets.

    `depth` is their number at each end, and counts as at most 5% of all. Interpolating keeps κ
    from jumping when a jet more or less moves the edge of a merged bin.
    """
    jets = np.maximum(bins.counts.sum(axis=0), 0) + 1e-3
    rank, total = np.cumsum(jets) - jets / 2, jets.sum()
    depth = min(depth, total / 20)
    wanted = np.clip(rank, depth, total - depth)
    odds, wanted_odds = np.log(rank / (total - rank)), np.log(wanted / (total - wanted))
    place = np.interp(wanted_odds, odds, np.arange(bins.size))
    return np.maximum(1 - np.abs(np.arange(bins.size)[:, None] - place), 0)


def _summarise(
    likelihood: RatioLikelihood, ends: tuple[AxisEnd, AxisEnd], rng: np.random.Generator
) -> KappaFit:
    bins, posterior = likelihood.bins, sample_ratio(likelihood, rng)
    curves = posterior.curves
    regions = anchor_regions(bins, curves.mean(axis=0), curves.std(axis=0)) & likelihood.used

    def ratios_within(points: np.ndarray) -> np.ndarray:
        return np.where(regions, np.exp(SIGNS[:, None] * (curves @ points)[:, None]), np.inf)

    def minima_within(depth: float) -> np.ndarray:
        return ratios_within(points_within(bins, depth)).min(axis=2)

    points = points_within(bins, ANCHOR_JETS)
    ratios = ratios_within(points)
    kappas, places = ratios.min(axis=2), ratios.argmin(axis=2)
    kappa, errors = np.median(kappas, axis=0), kappas.std(axis=0)
    inner_kappas = minima_within(OUTERMOST_JETS)

    at_anchors = posterior.jacobians @ points.T[places].mT
    influences = (SIGNS * kappas)[..., None] * (at_anchors.mT @ posterior.sensitivities)
    expected = likelihood.expected(curves.mean(axis=0))
    influences += _influence_through_variants(bins, posterior, kappas, expected)
    responses = kappa_response(bins, influences, expected)
    # The mean of the refits' variances matches the scatter between samples. The variance from their mean
    # response misses that the anchor moves, and falls short.
    stat = bins.propagate(responses, expected).mean(axis=0)

    levelled, further_fall = judge_plateaus(
        kappas,
        posterior.plateaus,
        ends,
        near_end=minima_within(max(OUTERMOST_JETS, PLATEAU_SHARE * bins.counts.sum())),
        before_tail=minima_within(np.inf),
        before_last=np.exp((SIGNS[:, None] * curves[:, None, 1:-1]).min(axis=2)),
    )
    return KappaFit(
        kappa=kappa,
        stat=stat,
        response=responses.mean(axis=0)[..., bins.owner],
        anchors=[_anchor(bins, points, *both) for both in zip(ratios.mean(axis=0), errors, strict=True)],
        fit=likelihood.quality(posterior.best, posterior.parameters),
        systematics={
            "model": np.maximum(errors**2 - np.diag(stat), 0),
            "range": (inner_kappas - kappas).mean(axis=0) ** 2,
        },
        expected=likelihood.expected_on_input_bins(posterior.best),
        ratio_curves=np.exp([likelihood.on_input_bins(curve) for curve in rng.permutation(curves)[:CURVES]]),
        levelled=levelled,
        further_fall=further_fall,
    )


def _influence_through_variants(
    bins: Pair, posterior: RatioPosterior, kappas: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """(2, bins) how the observed ln(p_A/p_B) moves κ by changing the variants' weights w_v:

        Σ_v w_v (κ_v − κ) ∂ ln w_v / ∂ ln(p_A/p_B).

    Between two variants that are tied this slope is steep, but κ cannot move further than from one to the
    other. So the error that it gives is limited to their distance, which is twice their spread.
    """
    members = posterior.variants == np.arange(len(posterior.preferences))[:, None]
    weights = members.mean(axis=1)
    weighted = members @ (kappas - kappas.mean(axis=0)) / len(kappas)
    influence = weighted.T @ posterior.preferences
    spread = (weighted**2 / np.maximum(weights, 1e-9)[:, None]).sum(axis=0)
    variance = np.diag(bins.propagate(kappa_response(bins, influence, expected), expected))
    return influence * np.sqrt(np.minimum(4 * spread / np.maximum(variance, 1e-300), 1))[:, None]


def _anchor(bins: Pair, points: np.ndarray, ratio: np.ndarray, error: float) -> tuple[float, float, float]:
    """The place of the smallest mean ratio, and the stretch in which the ratio is within an error of it."""
    first, last = np.flatnonzero(ratio <= ratio.min() + error)[[0, -1]]
    low, high = bins.stretch(first, last)
    return float(np.clip(bins.positions @ points[:, ratio.argmin()], low, high)), low, high
