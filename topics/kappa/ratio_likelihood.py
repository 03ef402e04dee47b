"""The likelihood of the ratio p_A/p_B alone, whatever the shape of either sample."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np
import scipy

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import FitQuality

# Random numbers belong to this many cells of the normal score, several to a bin, over ± this range.
NOISE_CELLS, NOISE_RANGE = 240, 6.0
ALL = slice(None)


class RatioLikelihood(ABC):
    """Compares rows of ln(p_A/p_B), one value a bin, with the data or with replicas of them."""

    bins: Pair
    data: np.ndarray
    used: np.ndarray

    @abstractmethod
    def replicas(self, count: int, rng: np.random.Generator) -> Self:
        """The likelihoods of `count` copies of the data, each moved by its errors."""

    @abstractmethod
    def within(self, used: np.ndarray) -> Self:
        """The likelihood of the `used` bins alone, or one likelihood for each row of `used`."""

    @abstractmethod
    def terms(
        self, log_ratio: np.ndarray, jacobian: np.ndarray, rows: np.ndarray | slice = ALL
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """−ln L, its gradient, and `jacobian` (rows, parameters, bins) times the information on the ratio.

        If this holds several likelihoods, `rows` says which of them are meant.
        """

    @abstractmethod
    def expected(self, log_ratio: np.ndarray) -> np.ndarray:
        """(2, bins) the most likely contents that have this ratio."""

    @abstractmethod
    def chi2(self, log_ratio: np.ndarray) -> tuple[float, int]:
        """A χ²-distributed distance from the data, and the number of bins in it."""

    def _with(self, **changes: np.ndarray) -> Self:
        changed = copy(self)
        vars(changed).update(changes)
        return changed

    def _noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, 2, bins) independent standard normals, in opposite pairs.

        Each is a sum over fixed cells of the axis, so that it hardly changes when the bins do.
        """
        size, scores = self.bins.size, self.bins.normal_scores
        cells = rng.standard_normal((count // 2, 2, max(NOISE_CELLS, size)))
        between = (scores[1:] + scores[:-1]) / 2
        starts = np.append(0, np.round((between / NOISE_RANGE + 1) / 2 * NOISE_CELLS)).astype(int)
        # Every bin needs a cell of its own.
        spare = np.maximum.accumulate(starts - np.arange(size)).clip(0, cells.shape[2] - size)
        starts = spare + np.arange(size)
        noise = np.add.reduceat(cells, starts, axis=2) / np.sqrt(np.diff(starts, append=cells.shape[2]))
        return np.stack([noise, -noise], axis=1).reshape(count, 2, size)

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

    def __init__(self, bins: Pair) -> None:
        self.bins, self.used = bins, np.ones(bins.size, dtype=bool)
        # A bin that is one or two heavy jets is no Poisson count, and says next to nothing.
        spoilt = ((bins.heavy_weights > 0) & (bins.counts < 3)).any(axis=0)
        self.data = np.maximum(bins.counts, 0) * ~spoilt
        exposure = bins.totals / bins.scales
        self.offset = np.log(exposure[0] / exposure[1])

    def replicas(self, count: int, rng: np.random.Generator) -> Self:
        """Each count n becomes a gamma variate of shape n, as in the Bayesian bootstrap (Rubin, 1981)."""
        # The quantile function is slow, so it is tabulated.
        grid = np.linspace(-5, 5, 41)
        table = scipy.special.gammaincinv(np.maximum(self.data, 1e-3)[..., None], scipy.special.ndtr(grid))
        place = np.interp(self._noise(count, rng), grid, np.arange(grid.size))
        below = np.minimum(place.astype(int), grid.size - 2)
        sample, column = np.indices(self.data.shape)
        lower, upper = table[sample, column, below], table[sample, column, below + 1]
        return self._with(data=(lower + (place - below) * (upper - lower)) * (self.data > 0))

    def within(self, used: np.ndarray) -> Self:
        return self._with(data=self.data * used[..., None, :], used=used)

    def terms(
        self, log_ratio: np.ndarray, jacobian: np.ndarray, rows: np.ndarray | slice = ALL
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        data = self.data[rows] if self.data.ndim == 3 else self.data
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
        usable = self.data.any(axis=0) & (expected.min(axis=0) >= 2)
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
        # Unlike its eigenvectors, the symmetric root changes smoothly with the covariance.
        self.root, self.precision = axes * np.sqrt(variances) @ axes.T, axes / variances @ axes.T

    def replicas(self, count: int, rng: np.random.Generator) -> Self:
        return self._with(data=self.data + self._noise(count, rng)[:, 0] @ self.root)

    def within(self, used: np.ndarray) -> Self:
        both = used[..., :, None] & used[..., None, :]
        covariance = np.where(both, self.root @ self.root, np.eye(self.bins.size))
        return self._with(precision=np.linalg.inv(covariance) * both, used=used)

    def terms(
        self, log_ratio: np.ndarray, jacobian: np.ndarray, rows: np.ndarray | slice = ALL
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        precision = self.precision[rows] if self.precision.ndim == 3 else self.precision
        share = scipy.special.expit(log_ratio)
        residual = share - (self.data[rows] if self.data.ndim == 2 else self.data)
        slope = (share * (1 - share))[..., None, :]
        pull = (residual[..., None, :] @ precision)[..., 0, :]
        gradient = (jacobian * slope @ pull[..., None])[..., 0]
        return (pull * residual).sum(axis=-1) / 2, gradient, (jacobian * slope @ precision) * slope

    def expected(self, log_ratio: np.ndarray) -> np.ndarray:
        share = scipy.special.expit(log_ratio)
        return self.both * np.array([share, 1 - share]) * self.bins.totals

    def chi2(self, log_ratio: np.ndarray) -> tuple[float, int]:
        residual = scipy.special.expit(log_ratio) - self.data
        return float(residual @ self.precision @ residual), self.data.size


def ratio_likelihood(pair: Pair) -> RatioLikelihood:
    """The likelihood that suits the input, on bins that are fine but not empty.

    The model's bends are at least one normal score long, so a seventh of that resolves them. A Gaussian share
    needs about ten jets.
    """
    if pair.unfolded:
        return GaussianRatio(pair.merged(min_jets=10, min_width=0.1))
    return PoissonRatio(pair.merged_at_depths(jets_apart=8, min_width=0.15))
