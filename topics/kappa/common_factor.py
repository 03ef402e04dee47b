"""Scaled counts that are given as plain ones."""

import numpy as np

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import InseparableError

# Fewer different contents than this may be round numbers that were typed.
MIN_CONTENTS = 5
# Plain counts are refused by chance less often than this.
MAX_CHANCE = 1e-4


def refuse_scaled_counts(pair: Pair) -> None:
    """Raises InseparableError if a sample has Poisson errors, but its contents share a factor above 1."""
    for name, values, variances in zip(("first", "second"), pair.values, pair.variances, strict=True):
        if not pair.unfolded and np.allclose(values, variances) and (factor := _common_factor(values)):
            raise InseparableError(
                f"every count of the {name} sample is a multiple of {factor:g}, so these are no plain counts "
                f"and their square roots are not their errors; divide by {factor:g}, or give the errors"
            )


def _common_factor(values: np.ndarray) -> float | None:
    contents = np.unique(values[values > 0])
    if contents.size < MIN_CONTENTS or contents[-1] > 2**53:
        return None
    if (contents == contents.round()).all():
        factor = float(np.gcd.reduce(contents.astype(np.int64)))
    else:
        factor = float(np.diff(contents, prepend=0).min())
        if not np.allclose(contents / factor, (contents / factor).round(), rtol=0, atol=1e-3):
            return None
    # Each plain count is a multiple of g with a chance of 1/g.
    return factor if contents.size * np.log(factor) > -np.log(MAX_CHANCE) else None
