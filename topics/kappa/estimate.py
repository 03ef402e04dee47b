"""From two histograms to both κ."""

from __future__ import annotations

import numpy as np

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa.anchor_bin import read_anchor_bins
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.reading import publish
from jettopics.topics.kappa.records import InseparableError, KappaEstimate, KappaResult
from jettopics.topics.kappa.separation import measure_separation
from jettopics.topics.kappa.settings import EstimatorSettings

DEFAULT_SETTINGS = EstimatorSettings()


def estimate_kappas(
    a: Histogram,
    b: Histogram,
    settings: EstimatorSettings = DEFAULT_SETTINGS,
    *,
    smeared: bool = False,
    seed: int = 0,
) -> KappaResult:
    """κ_AB = min p_A/p_B and κ_BA = min p_B/p_A."""
    pair = Pair.of(a, b)
    separation, a_is_low = measure_separation(pair)
    if separation < settings.min_separation:
        raise InseparableError(f"the samples differ by only {separation:.1f}σ")
    reading = read_anchor_bins(pair if a_is_low else pair.swapped())
    estimate = publish("anchor-bin", reading, np.zeros(2, dtype=bool), not a_is_low, seed)
    reason = "a single bin cannot show that the ratio has levelled off"
    return KappaResult(estimate, {"anchor-bin": estimate}, {}, "upper-limit", reason, a_is_low, separation, ())


def irreducibility(quark: Histogram, gluon: Histogram, *, seed: int = 0) -> KappaEstimate:
    """κ_qg and κ_gq of labelled jets."""
    return estimate_kappas(quark, gluon, seed=seed).default
