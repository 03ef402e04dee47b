"""Two histograms on common bins, with the noise model that every estimator shares."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa.records import InseparableError

# The typical weight in a bin is averaged over this many effective jets to either side.
SCALE_WINDOW = 200.0


@dataclass(frozen=True, eq=False)
class Pair:
    """Two samples, on the user's bins or on merged ones.

    Attributes:
        edges: The edges of these bins.
        values: (2, bins) their contents.
        variances: (2, bins) the variances of the contents.
        covariances: The covariance of each sample, where one was given.
        unfolded: Whether the errors are Gaussian rather than those of counting.
        input_edges: The edges of the user's bins.
        input_values: (2, input bins) the contents of the user's bins.
    """

    edges: np.ndarray
    values: np.ndarray
    variances: np.ndarray
    covariances: tuple[np.ndarray | None, ...]
    unfolded: bool
    input_edges: np.ndarray
    input_values: np.ndarray

    @classmethod
    def of(cls, a: Histogram, b: Histogram) -> Pair:
        if a.edges.shape != b.edges.shape or not np.allclose(
            a.edges, b.edges, rtol=0, atol=1e-6 * a.widths.min()
        ):
            raise ValueError("the two histograms must have the same bin edges")
        values = np.array([a.values, b.values])
        variances = np.array([h.variances if h.covariance is None else np.diag(h.covariance) for h in (a, b)])
        for name, contents, errors in zip(("first", "second"), values, variances, strict=True):
            if contents.sum() <= 0:
                raise InseparableError(f"the {name} sample is empty, or its weights do not sum to above zero")
            if errors.sum() <= 0:
                raise InseparableError(f"the {name} sample has no errors, so no difference can be judged")
        covariances = (a.covariance, b.covariance)
        return cls(a.edges, values, variances, covariances, a.unfolded or b.unfolded, a.edges, values)

    def swapped(self) -> Pair:
        return replace(
            self,
            values=self.values[::-1],
            variances=self.variances[::-1],
            covariances=self.covariances[::-1],
            input_values=self.input_values[::-1],
        )

    @property
    def size(self) -> int:
        return self.values.shape[1]

    @cached_property
    def totals(self) -> np.ndarray:
        """(2, 1) the sum of each sample."""
        return self.values.sum(axis=1, keepdims=True)

    @cached_property
    def scales(self) -> np.ndarray:
        """(2, bins) variance over content: 1 for counts, and Σw²/Σw for weighted jets.

        Contents over this scale are close to Poisson counts. A sparse bin
        cannot measure its own scale, so it borrows from its neighbours.
        """
        scales = []
        for values, variances in zip(self.values, self.variances, strict=True):
            jets = np.divide(values**2, variances, out=np.zeros(self.size), where=variances > 0)
            rank = np.cumsum(jets) - jets / 2
            start = np.searchsorted(rank, rank - SCALE_WINDOW, side="left")
            stop = np.searchsorted(rank, rank + SCALE_WINDOW, side="right")
            running = np.cumsum(np.pad([variances, values], ((0, 0), (1, 0))), axis=1)
            variance, content = running[:, stop] - running[:, start]
            overall = np.full(self.size, variances.sum() / values.sum())
            scales.append(np.divide(variance, content, out=overall, where=(content > 0) & (variance > 0)))
        return np.array(scales)

    @cached_property
    def counts(self) -> np.ndarray:
        """(2, bins) the numbers of unweighted jets that would give the same relative errors."""
        if not self.unfolded:
            return self.values / self.scales
        signed_squares = self.values * np.abs(self.values)
        return np.divide(
            signed_squares, self.variances, out=np.zeros((2, self.size)), where=self.variances > 0
        )

    @cached_property
    def pooled(self) -> np.ndarray:
        """The share of each bin in both samples together, each weighted by its statistical power."""
        power = 1.0 if self.unfolded else self.totals**2 / self.variances.sum(axis=1, keepdims=True)
        shares = np.maximum((power * self.values / self.totals).sum(axis=0), 0)
        return shares / shares.sum()

    @cached_property
    def quantiles(self) -> np.ndarray:
        """The share of the pooled sample below the middle of each bin."""
        return np.cumsum(self.pooled) - self.pooled / 2

    @cached_property
    def normal_scores(self) -> np.ndarray:
        """The bins' places on an axis on which the pooled sample is a standard normal."""
        return scipy.special.ndtri(np.clip(self.quantiles, 1e-12, 1 - 1e-12))

    @cached_property
    def input_centres(self) -> np.ndarray:
        return (self.input_edges[:-1] + self.input_edges[1:]) / 2

    @cached_property
    def input_filled(self) -> np.ndarray:
        """Marks the user's bins from the first to the last in which either sample holds anything."""
        filled = (self.input_values != 0).any(axis=0)
        return np.maximum.accumulate(filled) & np.maximum.accumulate(filled[::-1])[::-1]

    @cached_property
    def owner(self) -> np.ndarray:
        """For each of the user's bins, the bin here that holds it."""
        return np.searchsorted(self.edges, self.input_centres) - 1

    @cached_property
    def positions(self) -> np.ndarray:
        """The mean of the observable in each bin."""
        mass = np.abs(self.input_values / self.totals).sum(axis=0) + 1e-300
        return np.bincount(self.owner, mass * self.input_centres) / np.bincount(self.owner, mass)

    def stretch(self, first: int, last: int) -> tuple[float, float]:
        """The filled part of the observable's axis between two bins, both included."""
        filled = np.flatnonzero(self.input_filled)
        ends = self.edges[[min(first, last), max(first, last) + 1]]
        low, high = np.clip(ends, self.input_edges[filled[0]], self.input_edges[filled[-1] + 1])
        return float(low), float(high)

    def merged_at(self, starts: np.ndarray) -> Pair:
        """The pair on wider bins, which begin at the bins `starts`."""
        covariances = tuple(
            None if full is None else np.add.reduceat(np.add.reduceat(full, starts, axis=0), starts, axis=1)
            for full in self.covariances
        )
        summed = np.add.reduceat(self.variances, starts, axis=1)
        variances = [
            own if full is None else np.diag(full) for own, full in zip(summed, covariances, strict=True)
        ]
        return replace(
            self,
            edges=np.append(self.edges[starts], self.edges[-1]),
            values=np.add.reduceat(self.values, starts, axis=1),
            variances=np.maximum(variances, 0),
            covariances=covariances,
        )

    def merged(self, min_jets: float, min_width: float) -> Pair:
        """The pair on bins with `min_jets` effective jets and a width of `min_width` in normal scores.

        Bins grow from both ends towards the median, and look only at the sum of the samples, so the choice
        cannot favour a fluctuation of their ratio.
        """
        jets = self.counts.sum(axis=0)
        middle = int(np.searchsorted(np.cumsum(self.pooled), 0.5))
        rising = _cuts(jets[:middle], self.pooled[:middle], min_jets, min_width)
        falling = _cuts(jets[:middle:-1], self.pooled[:middle:-1], min_jets, min_width)
        starts = [0, *rising, *(self.size - cut for cut in reversed(falling))]
        if len(starts) > 1 and np.add.reduceat(jets, starts)[len(rising)] < min_jets:
            del starts[max(len(rising), 1)]
        return self.merged_at(np.array(starts))

    def covariance(self, expected: np.ndarray) -> np.ndarray:
        """(2, bins, bins) the covariance of each sample, if its true contents are `expected`."""
        variances = self.variances if self.unfolded else self.scales * np.maximum(expected, 0)
        matrices = []
        for variance, given in zip(variances, self.covariances, strict=True):
            correlation = np.zeros((self.size, self.size))
            if given is not None:
                norm = np.sqrt(np.abs(np.outer(np.diag(given), np.diag(given))))
                np.divide(given, norm, out=correlation, where=norm > 0)
            np.fill_diagonal(correlation, 1)
            matrices.append(correlation * np.sqrt(np.outer(variance, variance)))
        return np.array(matrices)

    def propagate(self, response: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """The covariance of quantities whose derivatives by the contents are `response` (..., n, 2, bins)."""
        by_sample = response.swapaxes(-3, -2)
        return (by_sample @ self.covariance(expected) @ by_sample.mT).sum(axis=-3)


def _cuts(jets: np.ndarray, shares: np.ndarray, min_jets: float, min_width: float) -> list[int]:
    """After how many bins, counted from one end, each merged bin is full."""
    scores = scipy.special.ndtri(np.clip(np.cumsum(shares), 1e-300, 1))
    cuts, held, last_score = [], 0.0, -np.inf
    for passed, (more, score) in enumerate(zip(jets.tolist(), scores.tolist(), strict=True), start=1):
        held += more
        if held >= min_jets and score - last_score >= min_width:
            cuts.append(passed)
            held, last_score = 0.0, score
    return cuts
