"""The ratio of two samples in a fixed band of a tail.

It lies above κ, but is far more precise. So it tells how κ changes, between pT bins or between systems.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from .histogram import Histogram
from .mixture import ALL, Mixture, MixturePair
from .uncertain import Uncertain, joined, propagate

# As quantiles of the sample that is richer there. The band leaves out the far end, where stray jets collect.
BAND = np.array([0.02, 0.18])
# With fewer effective jets in a sample, the logarithm of its share in the band is far from Gaussian.
FEWEST_JETS = 200
# No medium scales the multiplicity by more. A background that was not subtracted would.
MOST_SCALING = 1.5


def _shares_below(histogram: Histogram) -> np.ndarray:
    """The share of the jets below each edge."""
    return np.maximum.accumulate(np.append(0, np.cumsum(histogram.values))) / histogram.total


def band_weights(rich: Mixture, band: Sequence[float] | np.ndarray) -> np.ndarray:
    """How much of each bin lies between these two quantiles of a sample."""
    below = _shares_below(rich.histogram())
    inside = (np.sort(band)[:, None] - below[:-1]) / np.maximum(np.diff(below), 1e-300)
    return np.diff(inside.clip(0, 1), axis=0)[0]


def _share_within(jets: Mixture, weights: np.ndarray) -> Uncertain:
    return jets.parts[ALL, None].per_jet.linear(lambda rows: rows @ weights[:, None]).condensed()


def log_band_ratios(pairs: Sequence[MixturePair], *, low: bool) -> Uncertain:
    """ln(p_second / p_first) in the band at the low or the high end, for each pair; NaN where the jets are too few."""

    def log_ratio(rich: Mixture, other: Mixture) -> Uncertain:
        if min(rich.effective_jets(), other.effective_jets()) < FEWEST_JETS:
            return Uncertain(np.array([np.nan]))
        weights = band_weights(rich, BAND if low else 1 - BAND)
        return propagate(
            lambda p, q: np.log(q / p), _share_within(rich, weights), _share_within(other, weights)
        )

    return joined([log_ratio(*pair) for pair in pairs])


def blurring(system: MixturePair, baseline: MixturePair) -> float:
    """How far ln(p_B / p_A) in the low band may be raised by noise that the baseline does not have.

    A medium mostly scales the multiplicity up. Where the lower half of A is wider than that explains, the excess is
    taken for Gaussian noise, and put on the baseline's jets to see what it does.
    """
    histograms = [side.histogram() for side in baseline]
    (low, median), (base_low, base_median) = (
        np.interp(scipy.special.ndtr([-2, 0]), _shares_below(one), one.edges)
        for one in (system[0].histogram(), histograms[0])
    )
    own = system[0].histogram()
    lowest = np.argmax(own.values > 0)
    expected = np.interp(own.edges[lowest + 1], histograms[0].edges, _shares_below(histograms[0]))
    # A subtracted multiplicity that was not allowed below zero piles up there, and hides how wide it is.
    if own.values[lowest] / own.total > BAND[0] + 2 * expected:
        return np.inf
    scale = np.clip(median / max(base_median, 1e-9), 1 / MOST_SCALING, MOST_SCALING)
    width, base_width = (median - low) / scale / 2, (base_median - base_low) / 2
    edges, centres = histograms[0].edges, histograms[0].centres

    def log_ratio(noise: float) -> float:
        sigma = np.hypot(noise, np.median(np.diff(edges)) / 2)
        grid = np.linspace(edges[0] - 3 * sigma, edges[-1], 1000)
        a, b = (
            scipy.special.ndtr((grid[:, None] - centres) / sigma) @ one.values / one.total
            for one in histograms
        )
        return float(np.log(max(np.ptp(np.interp(BAND, a, b)), 1e-300)))

    return max(log_ratio(np.sqrt(max(width**2 - base_width**2, 0))) - log_ratio(0), 0)
