"""Two histograms on common bins, with the noise model that every estimator shares."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa.records import InseparableError
from jettopics.topics.kappa.weights import weight_scales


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
        input_used: Marks those of the user's bins that were not emptied by `only`.
        left_out: (2, 1) the contents that they held.
        flows: Whether the first bin is a declared underflow, and the last an overflow.
    """

    edges: np.ndarray
    values: np.ndarray
    variances: np.ndarray
    covariances: tuple[np.ndarray | None, ...]
    unfolded: bool
    input_edges: np.ndarray
    input_values: np.ndarray
    input_used: np.ndarray
    left_out: np.ndarray
    flows: tuple[bool, bool]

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
        return cls(
            edges=a.edges,
            values=values,
            variances=variances,
            covariances=(a.covariance, b.covariance),
            unfolded=a.unfolded or b.unfolded,
            input_edges=a.edges,
            input_values=values,
            input_used=np.ones(a.values.size, dtype=bool),
            left_out=np.zeros((2, 1)),
            flows=(a.underflow or b.underflow, a.overflow or b.overflow),
        )

    def swapped(self) -> Pair:
        return replace(
            self,
            values=self.values[::-1],
            variances=self.variances[::-1],
            covariances=self.covariances[::-1],
            input_values=self.input_values[::-1],
            left_out=self.left_out[::-1],
        )

    def only(self, used: np.ndarray) -> Pair:
        """The pair, which must be on the user's bins, with all but the `used` ones emptied."""
        return replace(
            self,
            values=self.values * used,
            variances=self.variances * used,
            covariances=tuple(
                None if full is None else full * np.outer(used, used) for full in self.covariances
            ),
            input_values=self.values * used,
            input_used=self.input_used & used,
            left_out=self.left_out + (self.values * ~used).sum(axis=1, keepdims=True),
        )

    @property
    def size(self) -> int:
        return self.values.shape[1]

    @cached_property
    def totals(self) -> np.ndarray:
        """(2, 1) the sum of each sample."""
        return self.values.sum(axis=1, keepdims=True)

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.array([weight_scales(*own) for own in zip(self.values, self.variances, strict=True)])

    @property
    def scales(self) -> np.ndarray:
        """(2, bins) variance over content: 1 for counts, and Σw²/Σw for weighted jets."""
        return self._weights[:, 0]

    @property
    def heavy_weights(self) -> np.ndarray:
        """(2, bins) the weight of the heavy jet that dominates a bin, or 0."""
        return self._weights[:, 1]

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
        if self.unfolded:
            shares = np.maximum((self.values / self.totals).sum(axis=0), 0)
        else:
            # A heavy weight must not stretch the axis. What it leaves of its bin is no more than the neighbours allow.
            heavy, padded = self.heavy_weights, np.pad(np.abs(self.values), ((0, 0), (1, 1)))
            rest = np.clip(self.values - heavy, 0, 2 * np.maximum(padded[:, :-2], padded[:, 2:]))
            total, variance = (
                (rows * (heavy == 0)).sum(axis=1, keepdims=True) for rows in (self.values, self.variances)
            )
            jets = np.where(heavy > 0, rest, self.values) * np.abs(total) / np.maximum(variance, 1e-300)
            shares = np.maximum(jets.sum(axis=0), 1e-300)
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

    def merged_at_depths(self, jets_apart: float, min_width: float) -> Pair:
        """Like `merged`, but with the edges at set numbers of jets from either end.

        A bin may then fall short of `jets_apart`, but a jet more or less moves one edge and not all after it.
        """
        jets = self.counts.sum(axis=0)
        total = max(jets.sum(), 1.0)
        depths = [jets_apart]
        while depths[-1] < total / 2:
            wider = total * scipy.special.ndtr(scipy.special.ndtri(depths[-1] / total) + min_width)
            depths.append(max(depths[-1] + jets_apart, wider))
        rising, falling = (np.maximum.accumulate(np.cumsum(inwards)) for inwards in (jets, jets[::-1]))
        cuts = [
            np.searchsorted(rising, depths[:-2]) + 1,
            self.size - 1 - np.searchsorted(falling, depths[:-2]),
        ]
        starts = np.unique(np.concatenate([[0, np.searchsorted(rising, total / 2)], *cuts]))
        starts = starts[(starts >= 0) & (starts < self.size)]
        # A gap in the data must not become a bin.
        starts = starts[np.add.reduceat(np.abs(jets), starts) > 0]
        return self.merged_at(np.append(0, starts[1:]))

    def expected_variances(self, expected: np.ndarray) -> np.ndarray:
        """(2, bins) the variances if the true contents are `expected`. A heavy weight keeps its own."""
        if self.unfolded:
            return self.variances
        return np.where(self.heavy_weights > 0, self.variances, self.scales * np.maximum(expected, 0))

    def covariance(self, expected: np.ndarray) -> np.ndarray:
        """(2, bins, bins) the covariance of each sample, if its true contents are `expected`."""
        variances = self.expected_variances(expected)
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
        if all(given is None for given in self.covariances):
            return (by_sample * self.expected_variances(expected)[:, None] @ by_sample.mT).sum(axis=-3)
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
