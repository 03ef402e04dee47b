"""What a sample's jets show of its cuts and of which jets they are, in a few kilobytes."""

from collections.abc import Mapping, Sequence
from typing import Self

import awkward as ak
import numpy as np
from pydantic import BaseModel

# A cut that takes fewer of the jets than this changes a yield by less than its usual errors.
LARGEST_SHARE_OUTSIDE = 0.03
# Of n jets from one distribution, this many over n lie beyond the range of another n once in 10⁴ times.
CHANCE_OUTSIDE = 16
QUANTILES = np.linspace(0, 1, 201)
# In steps from 1.5% to 0.5% of the jets. An exponential tail has 0.02% of its jets further out.
TAIL_REACH = 3
# Enough to find a thousand jets again among a million.
KEPT_FINGERPRINTS = 20_000
# Common jets are counted as such beyond five, and five times what chance gives, if they are 1% of a sample.
FEWEST_COMMON, LEAST_COMMON_SHARE = 5, 0.01
IDENTIFYING = ("pt", "eta", "phi", "mass", "multiplicity")
TITLES = {"pt": "jet pT", "eta": "|η|"}


def fingerprints(jets: ak.Array, columns: Sequence[str] = IDENTIFYING) -> np.ndarray:
    """A 64-bit hash of each jet's own numbers, in single precision so that a copy in another format has the same."""
    bits = np.zeros(len(jets), np.uint64)
    for name in filter(jets.fields.__contains__, columns):
        # An odd factor, 2⁶⁴ over the golden ratio, spreads each input over the high bits.
        bits = (bits ^ np.asarray(jets[name], np.float32).view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(32)
    return bits


class Outline(BaseModel):
    """The outline of some jets.

    Attributes:
        quantiles: The weighted quantiles of pT and |η|, from the least to the greatest, where the jets have them.
        fingerprints: The smallest ones. So two samples keep the same jets, of those that they share.
    """

    jets: int
    quantiles: dict[str, list[float]]
    fingerprints: list[int]

    @classmethod
    def of(cls, columns: Mapping[str, np.ndarray]) -> Self:
        """From `weight`, `fingerprint`, and perhaps `pt` and `eta`."""
        weights, quantiles = np.abs(columns["weight"]) + 1e-300, {}
        for name in columns.keys() & TITLES:
            quantiles[name] = np.quantile(
                np.abs(columns[name]), QUANTILES, weights=weights, method="inverted_cdf"
            ).tolist()
        smallest = np.sort(columns["fingerprint"])[:KEPT_FINGERPRINTS]
        return cls(
            jets=len(weights), quantiles=dict(sorted(quantiles.items())), fingerprints=smallest.tolist()
        )

    def ends(self, column: str) -> tuple[float, float]:
        """The least and the greatest value, but for up to 0.5% of the jets that lie far beyond the rest."""
        values = self.quantiles[column]
        low, high = (
            inwards[1] - TAIL_REACH * (inwards[3] - inwards[1]) for inwards in (values, values[::-1])
        )
        return max(values[0], low), min(values[-1], high)

    def different_ranges(self, other: Outline, column: str) -> str | None:
        """Both ranges in words, if too many jets of one sample lie where the other has none."""
        if column not in self.quantiles or column not in other.quantiles:
            return None
        own, theirs = np.array(self.quantiles[column]), np.array(other.quantiles[column])
        for values, side in ((own, other), (theirs, self)):
            low, high = side.ends(column)
            if np.mean((values < low) | (values > high)) > LARGEST_SHARE_OUTSIDE + CHANCE_OUTSIDE / side.jets:
                spans = ("{:.3g} to {:.3g}".format(*np.round(one.ends(column), 2)) for one in (self, other))
                return f"{TITLES[column]}, {' and '.join(spans)}"
        return None

    def shares_jets(self, other: Outline) -> bool:
        """Whether more jets are alike than chance explains, which the repeats within each sample measure."""
        sides = [np.array(side.fingerprints, np.uint64) for side in (self, other)]
        limit = min(
            (side[-1] for side in sides if len(side) == KEPT_FINGERPRINTS), default=np.uint64(2**64 - 1)
        )
        sides = [side[side <= limit] for side in sides]
        small, large = sorted(sides, key=len)
        if not len(small):
            return False
        alike = np.searchsorted(large, small, side="right") - np.searchsorted(large, small)
        repeats = np.unique(large, return_counts=True)[1]
        by_chance = len(small) * (repeats @ (repeats - 1)) / len(large)
        return bool(alike.sum() > FEWEST_COMMON * (1 + by_chance) + LEAST_COMMON_SHARE * len(small))
