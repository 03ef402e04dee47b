"""The likelihood of the ratio p_A/p_B alone, whatever the shape of either sample."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import scipy

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import FitQuality


class RatioLikelihood(ABC):
    """Compares rows of ln(p_A/p_B), one value a bin, with the data or with replicas of them."""

    bins: Pair
    data: np.ndarray
    used: np.ndarray

    @abstractmethod
    def replicas(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` copies of `data`, each moved by its errors."""

    @abstractmethod
    def terms(
        self, log_ratio: np.ndarray, jacobian: np.ndarray, data: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """−ln L, its gradient, and `jacobian` (rows, parameters, bins) times the information on the ratio."""

    @abstractmethod
    def expected(self, log_ratio: np.ndarray) -> np.ndarray:
        """(2, bins) the most likely contents that have this ratio."""

    @abstractmethod
    def chi2(self, log_ratio: np.ndarray) -> tuple[float, int]:
        """A χ²-distributed distance from the data, and the number of bins in it."""

    def quality(self, log_ratio: np.ndarray, parameters: float) -> FitQuality:
        chi2, bins = self.chi2(log_ratio)
        dof = max(round(bins - parameters), 1)
        return FitQuality(deviance=chi2, dof=dof, p_value=float(scipy.special.chdtrc(dof, chi2)))

    def expected_on_input_bins(self, log_ratio: np.ndarray) -> np.ndarray:
        """Shares the jets of each of the user's bins out between the samples, as the fitted ratio says."""
        bins = self.bins
        weights = 1 / bins.scales[:, bins.owner]
        shares = bins.totals * np.array([np.exp(self.on_input_bins(log_ratio)), np.ones(bins.owner.size)])
        return (
            shares * np.maximum((weights * bins.input_values).sum(axis=0), 0) / (weights * shares).sum(axis=0)
        )

    def on_input_bins(self, log_ratio: np.ndarray) -> np.ndarray:
        """The curve at the centres of the user's bins, and NaN beyond the fitted data."""
        curve = np.interp(self.bins.input_centres, self.bins.positions, log_ratio)
        return np.where(self.bins.input_filled & self.used[self.bins.owner], curve, np.nan)


class PoissonRatio(RatioLikelihood):
    """Two (scaled) Poisson counts with a free sum: given that sum, the count of A is binomial."""

    def __init__(self, bins: Pair, used: np.ndarray | None = None) -> None:
        self.bins, self.used = bins, np.ones(bins.size, dtype=bool) if used is None else used
        self.data = np.maximum(bins.counts, 0) * self.used
        exposure = bins.totals / bins.scales
        self.offset = np.log(exposure[0] / exposure[1])

    def replicas(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.gamma(self.data, size=(count, *self.data.shape))

    def terms(
        self, log_ratio: np.ndarray, jacobian: np.ndarray, data: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        log_odds = np.maximum(log_ratio + self.offset, -500)
        share = scipy.special.expit(log_odds)
        of_b, both = data[..., 1, :], data.sum(axis=-2)
        cost = (of_b * log_odds - both * np.log(share)).sum(axis=-1)
        gradient = (jacobian @ (of_b - both * (1 - share))[..., None])[..., 0]
        return cost, gradient, jacobian * (both * share * (1 - share))[..., None, :]

    def expected(self, log_ratio: np.ndarray) -> np.ndarray:
        share = scipy.special.expit(log_ratio + self.offset)
        return (
            np.maximum(self.bins.counts, 1e-9).sum(axis=0) * np.array([share, 1 - share]) * self.bins.scales
        )

    def chi2(self, log_ratio: np.ndarray) -> tuple[float, int]:
        """Pearson's χ², over the bins in which each sample expects a few jets."""
        expected = self.expected(log_ratio) / self.bins.scales
        usable = self.used & (expected.min(axis=0) >= 2)
        return float(((self.data - expected) ** 2 / expected)[:, usable].sum()), int(usable.sum())


class GaussianRatio(RatioLikelihood):
    """Unfolded values: the share p_A/(p_A + p_B) of each bin is Gaussian, with the propagated covariance."""

    def __init__(self, bins: Pair) -> None:
        shares = bins.values / bins.totals
        self.bins, self.both = bins, np.maximum(np.abs(shares).sum(axis=0), 1e-30)
        self.data, self.used = shares[0] / self.both, np.ones(bins.size, dtype=bool)
        # A normalised measurement has no error on its sum. κ does not depend on the sum, so giving it one
        # costs nothing and keeps the covariance invertible.
        covariances = bins.covariance(bins.values) + (
            bins.values[:, :, None] * bins.values[:, None, :] / np.abs(bins.counts).sum()
        )
        slopes = np.array([1 - self.data, self.data]) / (self.both * bins.totals)
        covariance = (slopes[:, :, None] * covariances * slopes[:, None, :]).sum(axis=0)
        variances, axes = np.linalg.eigh(covariance)
        variances = np.maximum(variances, 1e-12 * variances.max() + 1e-12)
        self.root, self.precision = axes * np.sqrt(variances), axes / variances @ axes.T

    def replicas(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.data + rng.standard_normal((count, self.data.size)) @ self.root.T

    def terms(
        self, log_ratio: np.ndarray, jacobian: np.ndarray, data: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        share = scipy.special.expit(log_ratio)
        slope = (share * (1 - share))[..., None, :]
        pull = (share - data) @ self.precision
        gradient = (jacobian * slope @ pull[..., None])[..., 0]
        return (pull * (share - data)).sum(axis=-1) / 2, gradient, (jacobian * slope @ self.precision) * slope

    def expected(self, log_ratio: np.ndarray) -> np.ndarray:
        share = scipy.special.expit(log_ratio)
        return self.both * np.array([share, 1 - share]) * self.bins.totals

    def chi2(self, log_ratio: np.ndarray) -> tuple[float, int]:
        residual = scipy.special.expit(log_ratio) - self.data
        return float(residual @ self.precision @ residual), self.data.size


def ratio_likelihood(pair: Pair) -> RatioLikelihood:
    """The likelihood that suits the input, on bins that are fine but not empty."""
    if pair.unfolded:
        return GaussianRatio(pair.merged(min_jets=10, min_width=0.1))
    return PoissonRatio(pair.merged(min_jets=12, min_width=0.15))
