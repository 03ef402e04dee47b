"""κ from the one bin in which the ratio is surely smallest, after arXiv:1802.00008."""

import numpy as np

from jettopics.topics.kappa.kappa_fit import SIGNS, KappaFit, NotApplicableError, kappa_response
from jettopics.topics.kappa.pair import Pair

# The anchor is the bin with the lowest ln(ratio) plus this many errors, so that noise seldom chooses it.
CAUTION = 2.0


def bin_ratios(pair: Pair) -> tuple[Pair, np.ndarray, np.ndarray, np.ndarray]:
    """Well-filled bins, their contents, ln(p_A/p_B) and its error. An empty bin counts as half a jet."""
    # 2√N jets a bin let both the noise and the width of the anchor shrink as the sample grows.
    bins = pair.merged(
        min_jets=10 if pair.unfolded else max(20, 2 * abs(pair.counts.sum()) ** 0.5), min_width=0.3
    )
    half_a_jet = np.sqrt(bins.variances) / 2 + 1e-12 * bins.totals if bins.unfolded else bins.scales / 2
    contents = np.maximum(bins.values, half_a_jet)
    variances = bins.expected_variances(contents)
    log_ratio = SIGNS @ np.log(contents / bins.totals)
    return bins, contents, log_ratio, np.sqrt((variances / contents**2).sum(axis=0))


def anchor_regions(bins: Pair, log_ratio: np.ndarray, error: np.ndarray) -> np.ndarray:
    """(2, bins) marks where each κ is sought: in the half of the jets in which its topic is enriched.

    The other half is added only if the ratio is significantly lower somewhere in it.
    """
    own_half = SIGNS[:, None] * (bins.quantiles - 0.5) > 0
    bound = SIGNS[:, None] * log_ratio + CAUTION * error
    rows, best = [0, 1], np.where(own_half, bound, np.inf).argmin(axis=1)
    lower_elsewhere = bound.min(axis=1) < bound[rows, best] - CAUTION * error[best]
    return own_half | lower_elsewhere[:, None]


def pick_anchor_bins(pair: Pair) -> KappaFit:
    """Each κ is the ratio in one bin."""
    bins, contents, log_ratio, error = bin_ratios(pair)
    if bins.size < 2:
        raise NotApplicableError("the samples fill fewer than two bins well")
    bound = SIGNS[:, None] * log_ratio + CAUTION * error
    chosen = np.where(anchor_regions(bins, log_ratio, error), bound, np.inf).argmin(axis=1)
    kappa = np.exp(SIGNS * log_ratio[chosen])
    response = kappa_response(bins, (SIGNS * kappa)[:, None] * np.eye(bins.size)[chosen], contents)
    return KappaFit(
        kappa=kappa,
        stat=bins.propagate(response, contents),
        response=response[..., bins.owner],
        anchors=[(float(bins.positions[index]), *bins.stretch(index, index)) for index in chosen],
    )
