"""Random changes of a sample's sums that are the same for the same jets, in whatever variation they turn up.

Each event falls into one of the replicas, with a random sign, by a hash of its identity. The squares of the
replicas then add up to the variance of any sum, and those of the difference of two samples' replicas to the variance
of their difference: nothing for the events that both hold alike, and all of it for the others.
"""

import numpy as np
import scipy

from .histogram import Histogram

# They give an error to 7%.
REPLICAS = 100
# Two histograms are compared in this many groups of bins, beside a polynomial with this many terms.
GROUPS, TERMS = 24, 5


def hashed_uniform(identity: np.ndarray, key: np.uint64) -> np.ndarray:
    """A uniform number in (0, 1) for each whole number, which depends on it and on `key` alone.

    The mixing is that of the SplitMix64 generator.
    """
    bits = key + identity.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return ((bits >> np.uint64(32)) + 0.5) / 2**32


def signed_replica_weights(identity: np.ndarray, size: np.ndarray, seed: int) -> scipy.sparse.csr_array:
    """(replicas, items) each item's `size`, with its sign, in its replica."""
    replica, negative = np.divmod((2 * REPLICAS * hashed_uniform(identity, np.uint64(seed))).astype(int), 2)
    entries = np.where(negative, -size, size), (replica, np.arange(len(size)))
    return scipy.sparse.csr_array(entries, shape=(REPLICAS, len(size)))


def histogram_replicas(histogram: Histogram, nominal: Histogram | None, seed: int) -> np.ndarray:
    """(replicas, bins) those of a histogram, whose bins stand in for its events.

    A variation's follow those of its `nominal` histogram as far as their jets seem to be the same.
    """
    own = signed_replica_weights(
        histogram.edges[:-1].astype(np.float32).view(np.uint32), np.sqrt(histogram.variances), seed
    ).toarray()
    correlation = 1 - (0 if nominal is None else independence(nominal, histogram))
    return correlation * own + np.sqrt(1 - correlation**2) * np.roll(own, 1, axis=0)


def independence(first: Histogram, second: Histogram) -> float:
    """From 0 for histograms of the same jets to 1 for independent ones.

    It is the χ² per degree of freedom of their difference about a smooth curve, which takes up a real shift.
    Too few bins give 0, so that their whole shift counts.
    """
    below = np.cumsum(np.abs(first.values))
    ends = np.unique(np.searchsorted(below, below[-1] * np.arange(1, GROUPS) / GROUPS))
    edges = np.unique([first.edges[0], *first.edges[ends + 1], first.edges[-1]])

    def grouped(histogram: Histogram, contents: np.ndarray) -> np.ndarray:
        return np.diff(np.interp(edges, histogram.edges, np.append(0, np.cumsum(contents))))

    if len(edges) <= 2 * TERMS or not (first.total > 0 < second.total):
        return 0.0
    shares = [grouped(side, side.values) / side.total for side in (first, second)]
    error = np.sqrt(sum(grouped(side, side.variances) / side.total**2 for side in (first, second)) + 1e-300)
    sizes = np.abs(shares[0]) + 1e-9
    place = scipy.special.ndtri((np.cumsum(sizes) - sizes / 2) / sizes.sum())
    curves, pulls = np.vander(place, TERMS) * (shares[0] / error)[:, None], (shares[1] - shares[0]) / error
    rest = pulls - curves @ np.linalg.lstsq(curves, pulls)[0]
    return float(min(rest @ rest / (len(rest) - TERMS), 1))
