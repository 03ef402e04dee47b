"""What every format gives, and the one place that decides what its numbers mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram, effective_jets

from ..study.model import TableMeaning
from .binning import EDGE_TOLERANCE, are_whole, bin_limits, gaps_between, refuse_bins
from .limits import MAX_BINS, check_limit

SPARSE_ENTRIES = 10  # Next to a bin with fewer effective entries, an empty bin is no surprise.
GAUSSIAN_ENTRIES = 25  # With as many in every bin, counting and Gaussian errors give the same fit.
_UNIT_TOLERANCE = 0.03  # Published distributions miss unit area by rounding and by jets outside their range.
_HUGE = 1e100  # As good as infinite, since values and errors get squared.

Readers = dict[str, Callable[[], Any]]
"""A file's objects by name. Each is read when called, so a bad one harms no other."""


class AmbiguousTableError(InputError):
    """A table's numbers could mean several things. The message ends with the setting that would tell."""


class Aside(partial[Any]):
    """The reader of an object that is meant only if it is named, such as a copy or one of another kind."""


def unreadable(cause: str) -> Aside:
    def refuse() -> None:
        raise InputError(cause)

    return Aside(refuse)


@dataclass(frozen=True)
class FileBins:
    """The bins of a histogram as a file gives them, in any order.

    Attributes:
        low: Lower edges, −inf for an underflow. A bin given as one value has it in `low` and in `high`.
        high: Upper edges, inf for an overflow.
        values: The numbers in the bins.
        errors: The numbers that the file gives for their errors, if any.
        declared: What its format or its header says of them.
        usually_contents: Whether this format holds bin contents unless it says otherwise.
        open_errors: Why it is open whether the errors are absolute, if it is.
        axis: What the file calls the binned quantity, if it says.
        is_published: Whether it comes from HEPData, or from Rivet's copy of that.
    """

    low: np.ndarray
    high: np.ndarray
    values: np.ndarray
    errors: np.ndarray | None
    declared: TableMeaning = TableMeaning()  # noqa: RUF009
    usually_contents: bool = True
    open_errors: str | None = None
    axis: str = ""
    is_published: bool = False


def is_sparse(histogram: Histogram, index: int) -> bool:
    return bool(histogram.values[index] ** 2 <= SPARSE_ENTRIES * histogram.variances[index])


def absolute_errors(table: FileBins, manner: str | None) -> np.ndarray:
    assert table.errors is not None
    if manner not in ("relative", "percent"):
        return table.errors
    return table.errors * np.abs(table.values) / (100 if manner == "percent" else 1)


def interpret(
    table: FileBins,
    stated: TableMeaning = TableMeaning(),
    *,
    values_are_densities: bool = False,
    whole_numbers: bool = False,
    separating: bool = True,
) -> Histogram:
    """Turn a table into bin contents and variances between adjacent edges. What is `stated` overrules the file.

    Only for a `separating` observable does it matter whether the errors are those of counting.
    """
    meaning = table.declared.model_copy(update=stated.model_dump(exclude_none=True))
    if table.open_errors and not stated.errors:
        raise AmbiguousTableError(f'{table.open_errors}; state errors = "absolute", "relative" or "percent"')
    if table.errors is not None:
        table = replace(table, errors=absolute_errors(table, meaning.errors))
    low, high, values, errors = _checked_bins(table, keep_flow=not values_are_densities)
    if whole_numbers and are_whole(low) and are_whole(high):
        low, high = low - 0.5, high - 0.5
    gaps = gaps_between(low, high)
    if meaning.values:
        density = meaning.values == "densities"
    else:
        density = values_are_densities or _is_density(high - low, values, errors, table.usually_contents)
    if density:
        values, errors = _times_widths(
            values, errors, high - low, check=not (stated.values or values_are_densities)
        )

    if not stated.kind and _are_counts(values, errors):
        meaning = meaning.model_copy(update={"kind": "counts"})
    if meaning.kind == "counts":
        refuse_bins(
            ~np.isclose(values, np.round(values).clip(0), rtol=2e-5, atol=0),
            low,
            high,
            "holds no whole count",
        )
        values = variances = np.round(values)
    elif errors.any():
        refuse_bins((errors == 0) & (values != 0), low, high, "has a value but no error")
        variances = errors**2
    else:
        raise InputError(
            "it has no errors, and is not whole counts from which they would follow; give the "
            "counts, or the errors (a column 'error' in CSV, Sumw2 in ROOT, Weight storage in hist)"
        )
    edges = _finite_edges(low, high, values)
    if not np.isfinite([np.ptp(edges), *(values**2 + variances)]).all() or (np.diff(edges) <= 0).any():
        raise InputError("its edges or contents are too large to compute with")
    histogram = Histogram(
        edges,
        values,
        variances,
        unfolded=meaning.kind == "measurement"
        if meaning.kind
        else _is_measurement(values, variances, density, separating),
        underflow=bool(np.isinf(low[0])),
        overflow=bool(np.isinf(high[-1])),
        density=density,
    )
    return _with_omitted_bins(histogram, gaps, high[gaps - 1])


def holds_counts(histogram: Histogram) -> bool:
    return np.array_equal(histogram.values, histogram.variances)


def understood(histogram: Histogram) -> str:
    """How a table was taken, for the user to check."""
    counts, fullest = holds_counts(histogram), histogram.values.argmax()
    kind = "a measurement" if histogram.unfolded else "counts" if counts else "weighted counts"
    inner = histogram.edges[histogram.inner.start : histogram.inner.stop + 1]
    flows = [name for name in ("underflow", "overflow") if getattr(histogram, name)]
    width = histogram.widths[fullest] if histogram.density else 1
    return (
        f"{kind}{', given as densities,' * histogram.density} in {len(inner) - 1} bins from {inner[0]:g} to "
        f"{inner[-1]:g}{''.join(f' and an {name}' for name in flows)}; the fullest has "
        f"{histogram.values[fullest] / width:.4g} ± {np.sqrt(histogram.variances[fullest]) / width:.3g}"
    )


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


def _are_even(widths: np.ndarray) -> bool:
    """Densities and contents then differ by a factor, which normalisation removes."""
    return bool(np.ptp(widths[np.isfinite(widths)]) < EDGE_TOLERANCE * widths.min())


def _is_density(widths: np.ndarray, values: np.ndarray, errors: np.ndarray, usually_contents: bool) -> bool:
    """Of a table that does not say. It is plain only from a normalisation."""
    if _are_even(widths) or (errors.any() and _are_counts(values, errors)):
        return False
    closed = np.isfinite(widths)
    if (unit_area := _is_one(values[closed] @ widths[closed])) != _is_one(values.sum()):
        return unit_area
    if usually_contents or _are_counts(values, errors):
        return False
    raise AmbiguousTableError(
        "the bins are uneven, and neither the header nor the normalisation tells whether the values are divided by "
        'the bin width; state values = "contents" or "densities"'
    )


def _times_widths(
    values: np.ndarray, errors: np.ndarray, widths: np.ndarray, check: bool
) -> tuple[np.ndarray, np.ndarray]:
    if np.isinf(widths).any():
        raise InputError("a density in a bin without end has no content; give that bin a finite edge")
    if check and not _are_even(widths) and _is_one(values.sum()) and not _is_one(values @ widths):
        raise InputError(
            "it is given as a density, but the values add up to 1 without their bin widths, as shares of jets do; "
            'state values = "contents" or "densities"'
        )
    return values * widths, errors * widths


def _are_counts(values: np.ndarray, errors: np.ndarray) -> bool:
    """Whole numbers whose errors, if any, are their square roots, when rounded to five and to three digits."""
    counts = np.round(values)
    if (counts < 0).any() or not np.allclose(values, counts, rtol=2e-5, atol=0):
        return False
    return not errors.any() or bool(np.allclose(errors, np.sqrt(counts), rtol=0.005, atol=0))


def _is_measurement(values: np.ndarray, variances: np.ndarray, density: bool, separating: bool) -> bool:
    """Of a table with errors that does not say. Where that is open and would change κ, it is refused."""
    # Only filling leaves a bin without an error, or variances in proportion to the contents.
    if (variances == 0).any() or np.allclose(
        variances * values.sum(), values * variances.sum(), rtol=0.02, atol=0
    ):
        return False
    if density or _is_one(values.sum()):
        return True
    if not separating or effective_jets(values.clip(0), variances).min() >= GAUSSIAN_ENTRIES:
        return False
    raise AmbiguousTableError(
        "it does not say whether its errors are those of weighted counts or of a measurement, which decides how its "
        'sparse bins are fitted; state kind = "weighted" or "measurement"'
    )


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
