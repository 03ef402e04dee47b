"""The ranges, scales and labels of axes."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import ArrayLike

from jettopics.topics import Binned

from .marks import GUIDE, is_logarithmic
from .text import axis_label

# Errors widen the range by at most this share of the values' own, so that one huge error flattens nothing.
ERROR_REACH = 0.35
# A ratio whose relative error is above this, and twice the typical one, is hardly measured.
NOISY = 0.4
# A logarithmic axis that spans a smaller factor has too few numbers, and a linear one serves as well.
NARROWEST_LOG = 3


def extent(edges: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """From the first to the last of the bins that are to be shown."""
    return edges[[shown.argmax(), len(shown) - shown[::-1].argmax()]]


def x_axis(axes: Axes, label: str, span: ArrayLike, edges: np.ndarray | None = None) -> None:
    """Over all of `span`. It is logarithmic if the bins with these `edges` are."""
    low, high = np.quantile(np.asarray(span, float), [0, 1])
    if edges is not None and is_logarithmic(edges):
        axes.set_xscale("log")
        _log_numbers(axes.xaxis, low, high)
    axes.set(xlabel=axis_label(label), xlim=(low, high))


def _log_numbers(axis: Axis, low: float, high: float) -> None:
    """The fewer the decades, the more numbers in each."""
    digits = (1, 1.5, 2, 3, 5, 7) if high < 10 * low else (1, 2, 5) if high < 80 * low else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=digits, numticks=8))
    powers = ticker.LogFormatterSciNotation(minor_thresholds=(np.inf, np.inf))
    axis.set_major_formatter("{x:g}" if 1e-3 < low < high < 1e5 else powers)
    axis.set_minor_formatter(ticker.NullFormatter())


def row_axis(axes: Axes, names: Sequence[str]) -> None:
    """Named rows, from the top down."""
    axes.set_yticks(range(len(names)), names, linespacing=1)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", left=False, right=False)
    axes.yaxis.minorticks_off()


def y_axis(
    axes: Axes,
    label: str,
    curves: Iterable[Binned],
    include: Sequence[float] = (),
    *,
    guide: float | None = None,
    log: bool = False,
    skip_noisy: bool = False,
) -> None:
    """Fit the range to the curves, the values to `include` and a dotted line at `guide`."""
    if guide is not None:
        axes.axhline(guide, **GUIDE)
        include = [*include, guide]
    values, errors = np.hstack([np.outer([1, 0], include), *(np.array([c.values, c.errors]) for c in curves)])
    used = values > 0 if log else np.isfinite(values)
    if skip_noisy and used.any():
        relative = np.nan_to_num(errors) / np.fmax(np.abs(values), 1e-100 if log else 1)
        used &= relative <= max(NOISY, 2 * np.median(relative[used]))
    values, errors = values[used], np.nan_to_num(errors[used])
    if used.any():
        values, errors = (np.log(values), errors / values) if log else (values, errors)
        reach = np.minimum(errors, ERROR_REACH * np.ptp(values) or np.inf)
        ends = np.array([(values - reach).min(), (values + reach).max()])
        low, high = axes.dataLim.intervaly = np.exp(ends) if log else ends
        if log and high > NARROWEST_LOG * low:
            axes.set_yscale("log")
            _log_numbers(axes.yaxis, low, high)
    axes.autoscale(axis="y")
    y_limits(axes, label, *axes.get_ylim())


def y_limits(axes: Axes, label: str, low: float, high: float) -> None:
    """Set the range, once all is drawn. Markers beyond it show as arrowheads at its edge."""
    axes.set(ylabel=axis_label(label), ylim=(low, high))
    for line in [line for line in axes.lines if line.get_marker() != "None"]:
        x, y = np.transpose(line.get_xydata())
        for beyond, place, head in ((y < low, 0.02, "v"), (y > high, 0.98, "^")):
            if beyond.any():
                at, edge = (x[beyond], np.full(beyond.sum(), place)), axes.get_xaxis_transform()
                axes.plot(*at, head, color=line.get_color(), ms=3, mfc="white", transform=edge)
