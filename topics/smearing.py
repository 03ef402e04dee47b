"""Thermal smearing of a histogram, as if each of its jets had been smeared."""

import numpy as np
import scipy

from .histogram import Histogram, effective_jets

# In σ. One jet in a billion is moved further.
REACH = 6
# A larger share of the jets in flow bins could hide an anchor.
MOST_FLOW = 0.01
# Ten times the widest multiplicity of a jet.
MAX_BINS = 2_000
# Stands for the jets of a bin without an error, and stays within 64-bit integers.
MAX_JETS_PER_BIN = 1e12


def why_not_smearable(histogram: Histogram, sigma: float) -> str | None:
    if histogram.covariance is not None:
        return "a histogram with correlated bins cannot be smeared as if it held single jets"
    if histogram.total - histogram.values[histogram.inner].sum() > MOST_FLOW * histogram.total:
        return "the jets of an underflow or overflow have no values to smear; extend the axis"
    if np.ptp(histogram.edges) + 2 * REACH * sigma > MAX_BINS:
        return f"smearing would give more than {MAX_BINS} bins; is the observable a count?"
    return None


def smear_histograms(histograms: list[Histogram], sigma: float, rng: np.random.Generator) -> list[Histogram]:
    """Add N(0, σ) to a count in histograms with common bins, and bin the sums by ones, negative ones too.

    A convolution would leave smooth, correlated bins. Instead the jets of each bin are dealt out at random,

        (m_i1, m_i2, ...) ~ Multinomial(n_i, P_i),    P_ij = Φ((high_j − x_i)/σ) − Φ((low_j − x_i)/σ),

    which is the same as smearing them one by one, so Poisson bins stay Poisson and independent. A weighted bin
    counts as n_i = value²/variance jets of equal weight, spread evenly over the whole numbers that it holds.
    """
    old = histograms[0].edges
    edges = np.arange(np.floor(old[0] - REACH * sigma), np.ceil(old[-1] + REACH * sigma) + 1) - 0.5
    chances = []
    for low, width in zip(old[:-1], np.diff(old), strict=True):
        places = max(round(width), 1)
        x = low + width * (np.arange(places) + 0.5) / places
        chance = np.diff(scipy.special.ndtr((edges - x[:, None]) / sigma)).sum(axis=0)
        chances.append(chance / chance.sum())

    smeared = []
    for histogram in histograms:
        values, variances = histogram.values, histogram.variances
        exact = np.where(values == 0, 0.0, MAX_JETS_PER_BIN)
        jets = np.where(variances > 0, effective_jets(values, variances), exact)
        jets = np.clip(np.round(jets), values != 0, MAX_JETS_PER_BIN).astype(np.int64)
        weight, dealt = values / np.maximum(jets, 1), rng.multinomial(jets, chances)
        smeared.append((weight @ dealt, weight**2 @ dealt))
    filled = np.flatnonzero(sum(variances for _, variances in smeared))
    first, last = filled[0], filled[-1] + 1
    return [
        Histogram(edges[first : last + 1], values[first:last], variances[first:last])
        for values, variances in smeared
    ]
