"""Curves and numbers with their errors, on matplotlib's axes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from jettopics.topics import Binned, Quantity

from ..curves import has_values
from .symbols import BAND, Symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def marker_size(bins: int) -> float:
    """In points: small enough that neighbours in a column's width do not touch."""
    return float(np.clip(100 / bins, 1.5, 3.6))


def points(
    axes: Axes, curve: Binned, symbol: Symbol, *, band: bool = True, shift: float = 0, share: float = 1
) -> None:
    """Markers with bars for the statistical errors, on a band for the total intervals.

    In bin widths, the markers move by `shift`, and a band narrower than its bin has the width `share`.
    """
    if not has_values(curve):
        return
    widths = np.diff(curve.edges)
    x = curve.centres + shift * widths
    if band:
        # Each bin's left and right end, and a gap before the next.
        ends = (x if share < 1 else curve.centres)[:, None] + np.outer(share * widths, [-0.5, 0.5, np.nan])
        low, high = np.repeat([curve.low, curve.high], 3, axis=1)
        axes.fill_between(ends.ravel(), low, high, color=symbol["color"], label=symbol.get("label"), **BAND)
    axes.vlines(x, curve.values - curve.stat, curve.values + curve.stat, symbol["color"], linewidth=0.7)
    axes.plot(x, curve.values, linestyle="", markersize=marker_size(len(x)), zorder=3, **symbol)


def steps(axes: Axes, curve: Binned, symbol: Symbol, bars_at: float | None = None) -> None:
    """The outline of a histogram, and on request its statistical errors, so many bin widths off centre."""
    if has_values(curve):
        axes.stairs(curve.values, curve.edges, baseline=None, zorder=2, **symbol)
        if bars_at is not None:
            x = curve.centres + bars_at * np.diff(curve.edges)
            axes.vlines(
                x, curve.values - curve.stat, curve.values + curve.stat, symbol["color"], linewidth=0.5
            )


def row_point(axes: Axes, found: Quantity, y: float, symbol: Symbol, band: float) -> None:
    """A marker with a bar for the statistical error, on a band of this height for the total interval."""
    if band:
        top, bottom, label = y - band / 2, y + band / 2, symbol.get("label")
        axes.fill_between([found.low, found.high], top, bottom, color=symbol["color"], label=label, **BAND)
    axes.hlines(y, found.value - found.stat, found.value + found.stat, symbol["color"])
    axes.plot(found.value, y, linestyle="", markersize=marker_size(1), **symbol)


def limit_arrow(axes: Axes, tail: tuple[float, float], offset: tuple[float, float], colour: str) -> None:
    """An arrow from a point to `offset` points away: the true value may lie anywhere that way."""
    arrow = {"arrowstyle": "<-", "color": colour, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
    axes.annotate("", tail, offset, textcoords="offset points", arrowprops=arrow, in_layout=False)
