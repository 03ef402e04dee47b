"""κ from the one bin in which the ratio is surely smallest, after arXiv:1802.00008."""

from __future__ import annotations

import numpy as np

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.reading import SIGNS, NotApplicableError, Reading, kappa_response

# The anchor is the bin with the lowest ratio plus this many errors, so that noise seldom chooses it.
CAUTION = 2.0


def bin_ratios(pair: Pair) -> tuple[Pair, np.ndarray, np.ndarray]:
    """Well-filled bins, their contents kept above zero, and the relative errors of their ratios."""
    bins = pair.merged(min_jets=max(30.0, 0 if pair.unfolded else pair.counts.sum() ** 0.5), min_width=0.3)
    half_a_jet = np.sqrt(bins.variances) / 2 + 1e-12 * bins.totals if bins.unfolded else bins.scales / 2
    contents = np.maximum(bins.values, half_a_jet)
    variances = np.diagonal(bins.covariance(contents), axis1=1, axis2=2)
    return bins, contents, np.sqrt((variances / contents**2).sum(axis=0))


def read_anchor_bins(pair: Pair) -> Reading:
    """Each κ is the ratio in one bin, sought in the half of the jets in which its topic is enriched."""
    bins, contents, errors = bin_ratios(pair)
    if bins.size < 2:
        raise NotApplicableError("the samples fill fewer than two bins well")
    shares = contents / bins.totals
    ratios = (shares[0] / shares[1]) ** SIGNS[:, None]
    on_side = SIGNS[:, None] * (bins.quantiles - 0.5) > 0
    chosen = np.where(on_side, ratios * (1 + CAUTION * errors), np.inf).argmin(axis=1)
    kappa = ratios[[0, 1], chosen]
    is_chosen = np.arange(bins.size) == chosen[:, None, None]
    response = kappa_response(bins, kappa, is_chosen * SIGNS[:, None] / contents)
    return Reading(
        kappa=kappa,
        stat=bins.propagate(response, contents),
        response=response[..., bins.owner],
        anchors=[(float(bins.positions[index]), *bins.stretch(index, index)) for index in chosen],
    )
