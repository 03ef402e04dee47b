"""κ from a smooth fit of the ratio of the samples."""

from __future__ import annotations

import numpy as np

from jettopics.topics.kappa.anchor_bin import anchor_regions
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_likelihood import ratio_likelihood
from jettopics.topics.kappa.ratio_model import fit_ratio
from jettopics.topics.kappa.reading import (
    CURVES,
    SIGNS,
    NotApplicableError,
    Reading,
    inner_bins,
    kappa_response,
)

# The ratio has levelled off if, short of the outermost jets, it is this close to its plateau this surely.
LEVEL_GAP, LEVEL_CREDIBILITY = 0.02, 0.8


def read_ratio_fit(pair: Pair, rng: np.random.Generator) -> Reading:
    """Each κ is the posterior median of the smallest fitted ratio within the data."""
    likelihood = ratio_likelihood(pair)
    bins = likelihood.bins
    if bins.size < 4:
        raise NotApplicableError("the samples fill fewer than four bins well")
    posterior = fit_ratio(likelihood, rng)
    curves = posterior.curves
    regions = anchor_regions(bins, curves.mean(axis=0), curves.std(axis=0))
    ratios = np.where(regions, np.exp(SIGNS[:, None] * curves[:, None]), np.inf)
    kappas, places = ratios.min(axis=2), ratios.argmin(axis=2)
    kappa = np.median(kappas, axis=0)
    inner_kappas = ratios[..., inner_bins(bins.counts.sum(axis=0))].min(axis=2, initial=1)

    at_anchors = np.take_along_axis(posterior.jacobians, places[:, None], axis=2)
    influence = ((SIGNS * kappas)[..., None] * (at_anchors.mT @ posterior.sensitivities)).mean(axis=0)
    expected = likelihood.expected(curves.mean(axis=0))
    response = kappa_response(bins, influence, expected)
    stat = bins.propagate(response, expected)
    errors = kappas.std(axis=0)
    return Reading(
        kappa=kappa,
        stat=stat,
        response=response[..., bins.owner],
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
