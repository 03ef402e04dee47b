"""Histograms of two mixtures with known κ."""

import numpy as np
from scipy import stats

from jettopics.topics.histogram import Histogram


class Mixtures:
    """Two samples with 80% and 30% of a low topic, so κ_AB = 0.2/0.7 and κ_BA = 0.3/0.8."""

    kappa = np.array([0.2 / 0.7, 0.3 / 0.8])

    def __init__(self, low=None, high=None, edges=None):
        self.edges = np.arange(91) - 0.5 if edges is None else edges
        topics = [
            np.diff(topic.cdf(self.edges)) for topic in (low or stats.norm(25, 6), high or stats.norm(38, 6))
        ]
        self.shares = np.array([[0.8, 0.2], [0.3, 0.7]]) @ topics

    def exact(self, jets):
        return [Histogram.from_counts(jets * shares, self.edges) for shares in self.shares]

    def drawn(self, jets, seed=0, weights=(1,), shares=(1,)):
        weights, shares = np.array(weights)[:, None, None], np.array(shares)[:, None, None]
        counts = np.random.default_rng(seed).poisson(jets * shares * self.shares)
        contents = zip((weights * counts).sum(axis=0), (weights**2 * counts).sum(axis=0), strict=True)
        return [Histogram(self.edges, values, variances) for values, variances in contents]


def both_kappas(estimate, part="value"):
    """(2,) the values, total errors or statistical errors of an estimate."""
    return np.array([getattr(kappa, part) for kappa in (estimate.kappa_ab, estimate.kappa_ba)])
