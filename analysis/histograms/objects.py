"""Histograms that are already in Python."""

import inspect
from typing import Any

import numpy as np

from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram

from ..study.model import TableMeaning
from .table import FileBins, interpret


def as_histogram(
    obj: Any, stated: TableMeaning = TableMeaning(), *, whole_numbers: bool = False
) -> Histogram:
    """Take a `Histogram`, a UHI histogram (hist, boost-histogram, uproot) or numpy's `(counts, edges)`.

    Args:
        obj: A histogram with one numeric axis. If it has no variances, its values must be whole counts.
        stated: What its numbers are, if not sums of weights.
        whole_numbers: The observable is a whole number, as in `read_histogram`. Integer axes say so
            themselves.

    >>> as_histogram(([4, 9], [0, 1, 2]), whole_numbers=True).edges.tolist()
    [-0.5, 0.5, 1.5]
    """
    if isinstance(obj, Histogram):
        return obj
    if all(hasattr(obj, name) for name in ("axes", "values", "variances")):
        table = plottable_table(obj)
    elif isinstance(obj, tuple | list) and len(obj) == 2 and not any(map(np.isscalar, obj)):
        try:
            counts, edges = (np.fromiter(part, np.float64) for part in obj)
        except (TypeError, ValueError) as error:
            raise InputError("(counts, edges) must be two flat lists of numbers") from error
        if edges.size != counts.size + 1:
            raise InputError(f"(counts, edges) has {counts.size} counts and so needs {counts.size + 1} edges")
        table = FileBins(edges[:-1], edges[1:], counts, None)
    else:
        raise InputError(
            f"a {type(obj).__name__} is no histogram; give a hist, boost-histogram or uproot histogram, "
            "or numpy's (counts, edges)"
        )
    return interpret(table, stated, whole_numbers=whole_numbers)


def plottable_table(plottable: Any) -> FileBins:
    if len(plottable.axes) != 1:
        raise InputError(f"the histogram has {len(plottable.axes)} axes; project it onto one")
    if plottable.kind != "COUNT":
        raise InputError("the histogram holds means, not counts or sums of weights")
    axis = plottable.axes[0]
    bins = np.array([axis[index] for index in range(len(axis))])
    if bins.dtype.kind not in "iuf":
        raise InputError("the histogram's axis has labels for bins, and needs numbers")
    low, high = (bins - 0.5, bins + 0.5) if bins.ndim == 1 else bins.T
    # Flow bins are not part of the UHI protocol, but its main implementations all have them.
    options = {"flow": True} if "flow" in inspect.signature(plottable.values).parameters else {}
    values, variances = np.asarray(plottable.values(**options)), plottable.variances(**options)
    flow_bins = values.size - low.size
    underflow = flow_bins == 2 or (flow_bins == 1 and axis.traits.underflow)
    if flow_bins > underflow:
        low, high = np.append(low, high.max()), np.append(high, np.inf)
    if underflow:
        low, high = np.append(-np.inf, low), np.append(low.min(), high)
    # Ten counts share a factor by chance once in a thousand times.
    if variances is None and np.count_nonzero(values) >= 10 and np.isfinite(values).all():
        weight = np.gcd.reduce(values.astype(np.int64))
        if weight > 1:
            raise InputError(f"every value is a multiple of {weight} and no count; fill with Weight storage")
    # Without sums of squared weights, libraries give the values for variances, whatever these are.
    if variances is None or np.array_equal(variances, values, equal_nan=True):
        return FileBins(low, high, values, None)
    return FileBins(
        low, high, values, np.sign(variances) * np.sqrt(np.abs(variances)), TableMeaning(kind="weighted")
    )
