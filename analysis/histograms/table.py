"""What every format gives, and the one place that decides what its numbers mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram

from .binning import EDGE_TOLERANCE, are_whole, bin_limits, gaps_between, refuse_bins
from .limits import MAX_BINS, check_limit

SPARSE_ENTRIES = 10  # Next to a bin with fewer effective entries, an empty bin is no surprise.
_UNIT_TOLERANCE = 0.03  # Published distributions miss unit area by rounding and by jets outside their range.
_HUGE = 1e100  # As good as infinite, since values and errors get squared.

ValueKind = Literal["count", "value", "fraction", "density", "unknown"]
"""What a file says of its numbers, in the words of the CSV columns. A "value" is a bin's content as a rule."""
Readers = dict[str, Callable[[], Any]]
"""A file's histograms (`FileBins`) or matrices by name. Each is read when called, so a bad one harms no other."""


@dataclass(frozen=True)
class FileBins:
    """The bins of a histogram as a file gives them, in any order.

    Attributes:
        low: Lower edges, −inf for an underflow. A bin given as one value has it in `low` and in `high`.
        high: Upper edges, inf for an overflow.
        values: The numbers in the bins.
        errors: Their standard deviations, if the file has any.
        kind: What the file says of the values.
        published: Whether this kind of table usually holds a measurement, not a filled histogram.
    """

    low: np.ndarray
    high: np.ndarray
    values: np.ndarray
    errors: np.ndarray | None
    kind: ValueKind = "value"
    published: bool = False


def is_sparse(histogram: Histogram, index: int) -> bool:
    return bool(histogram.values[index] ** 2 <= SPARSE_ENTRIES * histogram.variances[index])


def interpret(
    table: FileBins, *, values_are_densities: bool = False, whole_numbers: bool = False
) -> Histogram:
    """Turn a table into bin contents and variances between adjacent edges."""
    low, high, values, errors = _checked_bins(table, keep_flow=not values_are_densities)
    if whole_numbers and are_whole(low) and are_whole(high):
        low, high = low - 0.5, high - 0.5
    gaps = gaps_between(low, high)
    density = _is_density(table.kind, high - low, values, errors, values_are_densities)
    if density:
        if np.isinf(high - low).any():
            raise InputError("a density in a bin without end has no content; give that bin a finite edge")
        values, errors = values * (high - low), errors * (high - low)
    if _are_counts(values, errors):
        values = variances = np.round(values)
    elif errors.any():
        refuse_bins((errors == 0) & (values != 0), low, high, "has a value but no error")
        variances = errors**2
    else:
        raise InputError(
            "it has no errors, and its values are not whole counts from which they would follow; give the "
            "counts, or the errors (a column 'error' in CSV, Sumw2 in ROOT, Weight storage in hist)"
        )
    edges = _finite_edges(low, high, values)
    if not np.isfinite([np.ptp(edges), *(values**2 + variances)]).all() or (np.diff(edges) <= 0).any():
        raise InputError("its edges or contents are too large to compute with")
    histogram = Histogram(
        edges,
        values,
        variances,
        unfolded=_is_unfolded(table, values, variances),
        underflow=bool(np.isinf(low[0])),
        overflow=bool(np.isinf(high[-1])),
        density=density,
    )
    return _with_omitted_bins(histogram, gaps, high[gaps - 1])


def _checked_bins(table: FileBins, keep_flow: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Rising edges, values and errors (zeros for none), without flow bins that are of no use."""
    errors = table.errors
    # Filling each bin once, with its content for a weight, leaves errors that repeat the values (as floats).
    if errors is None or np.allclose(errors, np.abs(table.values), rtol=1e-6, atol=0):
        errors = np.zeros_like(table.values)
    low, high, values, errors = bins = np.array([table.low, table.high, table.values, errors], np.float64)
    refuse_bins(~(low < np.inf) | ~(high > -np.inf), low, high, "has impossible edges")
    refuse_bins(~(np.abs(values) < _HUGE), low, high, "has a value that is not finite")
    refuse_bins(~(errors < _HUGE) | (errors < 0), low, high, "has an error that is negative or not finite")
    closed = np.isfinite(low) & np.isfinite(high)
    if not values[closed].any():
        raise InputError("the histogram is empty" + (" within its range" if values.any() else ""))
    check_limit(closed.sum(), MAX_BINS, "bins")
    bins = bins[:, closed | (keep_flow & (values != 0))]
    low, high, values, errors = bins[:, np.argsort(bins[0], kind="stable")]
    return *bin_limits(low, high), values, errors


def _is_one(number: float) -> bool:
    return bool(abs(number - 1) < _UNIT_TOLERANCE)


def _is_density(
    kind: ValueKind, widths: np.ndarray, values: np.ndarray, errors: np.ndarray, expected: bool
) -> bool:
    if kind in ("count", "fraction"):
        return False
    if expected:
        return True
    if errors.any() and _are_counts(values, errors):
        return False
    closed = np.isfinite(widths)
    # With equal widths the two readings differ by a factor, which normalisation removes.
    if np.ptp(widths[closed]) < EDGE_TOLERANCE * widths.min():
        return kind == "density"
    unit_sum, unit_area = _is_one(values.sum()), _is_one(values[closed] @ widths[closed])
    if kind == "density":
        if unit_sum and not unit_area:
            raise InputError(
                "the header says density, but the values add up to 1 without their bin widths, as shares "
                "of jets do; if they are shares, head them 'fraction'"
            )
        return True
    if unit_sum != unit_area:
        return unit_area
    if kind == "unknown" and not _are_counts(values, errors):
        raise InputError(
            "the bins are uneven, and neither the header nor the normalisation tells whether the values "
            "are divided by the bin width; put 'density' or 'per bin' in the header's name"
        )
    return False


def _are_counts(values: np.ndarray, errors: np.ndarray) -> bool:
    """Whole numbers whose errors, if any, are their square roots, when rounded to five and to three digits."""
    counts = np.round(values)
    if (counts < 0).any() or not np.allclose(values, counts, rtol=2e-5, atol=0):
        return False
    return not errors.any() or bool(np.allclose(errors, np.sqrt(counts), rtol=0.005, atol=0))


def _is_unfolded(table: FileBins, values: np.ndarray, variances: np.ndarray) -> bool:
    """Tell a measurement from a filled histogram by the marks that filling leaves in the errors."""
    normalised = _is_one(values.sum())
    if table.kind == "count" or not (table.published or normalised):
        return False
    vanishing = bool(((values <= 0) & (variances > 0)).any())
    # A bin without jets has no error, and a bin with one has its weight for both value and error, to five digits.
    if (variances == 0).any() or np.isclose(values**2, variances, rtol=1e-4, atol=0).any():
        return normalised and (vanishing or bool(variances.all()))
    # Equal weights make the variances proportional to the values, to 2% if errors have three digits.
    return vanishing or not np.allclose(variances / values, variances.sum() / values.sum(), rtol=0.02, atol=0)


def _finite_edges(low: np.ndarray, high: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The edges, with flow bins wide enough for a smooth curve to put their content into them.

    A tail that falls exponentially from the outermost bin has a decay length of flow/outermost bins, and
    98% of it lies within four of those.
    """
    edges = np.append(low, high[-1])
    for end, inwards in ((0, 1), (-1, -1)):
        if np.isinf(edges[end]):
            start, step = edges[end + inwards], edges[end + inwards] - edges[end + 2 * inwards]
            outermost = values[end + inwards]
            reach = np.ceil(4 * values[end] / outermost) if outermost > 0 else 1
            edges[end] = start + step * np.clip(reach, 1, values.size)
    return edges


def _with_omitted_bins(histogram: Histogram, gaps: np.ndarray, starts: np.ndarray) -> Histogram:
    """Put empty bins into each gap, as tables leave out the empty bins of a sparse tail."""
    positions: list[int] = []
    new_edges: list[float] = []
    for gap, start in zip(gaps, starts, strict=True):
        end, width = histogram.edges[gap], start - histogram.edges[gap - 1]
        if not (is_sparse(histogram, gap - 1) or is_sparse(histogram, gap)):
            raise InputError(f"there is no value from {start:g} to {end:g}, between two well-filled bins")
        if width <= 0:
            raise InputError(
                f"there is no value from {start:g} to {end:g}, next to the underflow; add its row"
            )
        count = max(1, np.rint((end - start) / width))
        check_limit(histogram.values.size + len(positions) + count, MAX_BINS + 2, "bins")
        positions += [gap] * int(count)
        new_edges.extend(np.linspace(start, end, int(count), endpoint=False))
    at = np.array(positions, dtype=int)
    # A measurement does not say that such a bin is empty, only that it is no fuller than its neighbours.
    sizes = histogram.values**2 + histogram.variances
    return replace(
        histogram,
        edges=np.insert(histogram.edges, at, new_edges),
        values=np.insert(histogram.values, at, 0),
        variances=np.insert(
            histogram.variances, at, np.maximum(sizes[at - 1], sizes[at]) * histogram.unfolded
        ),
    )
