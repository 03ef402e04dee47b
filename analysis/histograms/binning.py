"""From the ways in which tables name their bins to lower and upper edges."""

import numpy as np

from jettopics.reconstruction.errors import InputError

EDGE_TOLERANCE = 0.01
"""Edges that differ by less than this share of a bin's width are one edge, rounded in two ways."""


def are_whole(numbers: np.ndarray) -> bool:
    # The tolerance is for edges that were computed, such as 10 × 0.3.
    return bool(np.allclose(numbers, np.round(numbers), rtol=0, atol=1e-6))


def bin_limits(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges of rising bins that may be given as single values or as ranges like 0–3, 4–7."""
    whole = are_whole(low) and are_whole(high)
    distances = low[1:] - high[:-1]
    if whole and distances.size and distances.min() == 1:
        return low - 0.5, high + 0.5
    if not np.array_equal(low, high):
        return low, high
    if not distances.size or not np.isfinite(low).all():
        raise InputError("the width of the bins cannot be told; give each bin's low and high edge")
    if distances.min() == 0:
        raise InputError(f"the bin at {low[distances.argmin()]:g} is given twice")
    if np.ptp(distances) > EDGE_TOLERANCE * distances.min():
        raise InputError(
            "the bins are single values at uneven distances, so their edges cannot be told; "
            "give each bin's low and high edge"
        )
    return low - distances.mean() / 2, high + distances.mean() / 2


def refuse_bins(wrong: np.ndarray, low: np.ndarray, high: np.ndarray, cause: str) -> None:
    if wrong.any():
        raise InputError(f"the bin from {low[wrong][0]:g} to {high[wrong][0]:g} {cause}")


def gaps_between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The indices of the bins that begin above the end of the last. Overlapping bins are refused."""
    widths = high - low
    refuse_bins(widths <= 0, low, high, "does not end above its start")
    distances = (low[1:] - high[:-1]) / np.minimum(widths[1:], widths[:-1])
    if not (distances >= -EDGE_TOLERANCE).all():  # Two underflows give NaN.
        at = distances.argmin()
        raise InputError(
            f"the bins from {low[at]:g} to {high[at]:g} and from {low[at + 1]:g} to {high[at + 1]:g} overlap"
        )
    return np.flatnonzero(distances > EDGE_TOLERANCE) + 1
