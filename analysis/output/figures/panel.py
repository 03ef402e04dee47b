"""One frame of a figure: the marks in it, and a range that follows them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from jettopics.topics import Binned

from .looks import GUIDE, Look
from .text import axis_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BAND_ALPHA = 0.22
MARGIN = 0.07
# Errors widen the range by at most this share of the values' own.
ERROR_REACH = 0.35
# A ratio whose relative error is above this, and twice the typical one, is hardly measured.
WILD = 0.4
# A logarithmic axis that spans a smaller factor has too few numbers, and a linear one serves as well.
NARROWEST_LOG = 4
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def marker_style(look: Look, size: float = 3.6) -> dict[str, Any]:
    face = "white" if look.hollow else look.colour
    return {"color": look.colour, "marker": look.marker, "markersize": size, "markerfacecolor": face}


def _log_tick(value: float, _: float) -> str:
    """Without mathtext, which is slow."""
    if 1e-3 <= value < 1e5:
        return f"{value:g}"
    digits, power = f"{value:.1e}".split("e")
    return f"{float(digits):g}×" * (digits != "1.0") + "10" + str(int(power)).translate(SUPERSCRIPTS)


class Panel:
    """Marks with a `name` enter the `legend`, which the panels of a figure share."""

    def __init__(self, axes: Axes, legend: dict[str, Any]) -> None:
        self.axes, self._legend = axes, legend
        self._followed: list[tuple[np.ndarray, np.ndarray]] = []
        self._points: list[tuple[np.ndarray, np.ndarray, Look]] = []

    def key(self, name: str | None, look: Look, *, marker: bool = False, band: bool = False) -> None:
        """An entry of the legend: a line, a marker, a band, or a marker on a band."""
        from matplotlib.lines import Line2D
        from matplotlib.patches import Patch

        if name is not None:
            handles: list[Any] = [Patch(color=look.colour, alpha=BAND_ALPHA, linewidth=0)] * band
            if marker:
                handles.append(Line2D([], [], linestyle="", **marker_style(look)))
            line: dict[str, Any] = {"color": look.colour, "linestyle": look.dashes}
            self._legend[name] = tuple(handles) or Line2D([], [], **line)

    def boxes(
        self,
        x: tuple[ArrayLike, ArrayLike],
        y: tuple[ArrayLike, ArrayLike],
        colour: str,
        alpha: float = BAND_ALPHA,
    ) -> None:
        """Rectangles, each between two x and two y."""
        from matplotlib.collections import PolyCollection

        left, right, bottom, top = np.broadcast_arrays(*map(np.atleast_1d, (*x, *y)))
        corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]]).transpose(2, 0, 1)
        corners = corners[np.isfinite(corners).all(axis=(1, 2))]
        boxes = PolyCollection(list(corners), facecolor=colour, alpha=alpha, linewidth=0)
        self.axes.add_collection(boxes, autolim=False)

    def segments(
        self, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], look: Look, **style: Any
    ) -> None:
        """Straight pieces, each from its first x and y to its second, as one line with gaps."""
        x0, x1, y0, y1, gap = np.broadcast_arrays(*x, *y, np.nan)
        xs, ys = (np.stack([*ends, gap], axis=-1).ravel() for ends in ((x0, x1), (y0, y1)))
        self.axes.plot(xs, ys, color=look.colour, linestyle=look.dashes, solid_capstyle="butt", **style)

    def markers(self, x: ArrayLike, y: ArrayLike, look: Look) -> None:
        x, y = np.atleast_1d(x, y)
        size = 3.6 if len(x) <= 25 else 2.2 if len(x) <= 70 else 1.5
        self.axes.plot(x, y, linestyle="", zorder=3, **marker_style(look, size))
        self._points.append((x, y, look))

    def points(
        self,
        curve: Binned,
        look: Look,
        name: str | None = None,
        *,
        band: bool = True,
        shift: float = 0,
        share: float = 1,
    ) -> None:
        """Markers with bars for the statistical errors, on a band for the totals.

        In bin widths, the markers move by `shift`, and a band narrower than its bin has the width `share`.
        """
        widths = np.diff(curve.edges)
        x, y = curve.centres + shift * widths, curve.values
        if not np.isfinite(y).any():
            return
        if band:
            middle, half = x if share < 1 else curve.centres, share * widths / 2
            self.boxes((middle - half, middle + half), (y - curve.errors, y + curve.errors), look.colour)
        self.segments((x, x), (y - curve.stat, y + curve.stat), Look(look.colour), linewidth=0.7, zorder=2.5)
        self.markers(x, y, look)
        self.follow(y, curve.errors)
        self.key(name, look, marker=True, band=band)

    def steps(
        self, curve: Binned, look: Look, name: str | None = None, *, bars: bool = False, shift: float = 0
    ) -> None:
        """The outline of a histogram, and on request its statistical errors."""
        y = curve.values
        if not np.isfinite(y).any():
            return
        self.line(np.repeat(curve.edges, 2)[1:-1], np.repeat(y, 2), look, name)
        if bars:
            x = curve.centres + shift * np.diff(curve.edges)
            self.segments((x, x), (y - curve.stat, y + curve.stat), Look(look.colour), linewidth=0.5)
        self.follow(y, curve.stat)

    def line(self, x: ArrayLike, y: ArrayLike, look: Look, name: str | None = None, **style: Any) -> None:
        style.setdefault("linewidth", 0.8)
        self.axes.plot(x, y, color=look.colour, linestyle=look.dashes, **style)
        self.key(name, look)

    def guide(self, y: float) -> None:
        """A dotted line across the panel, which the range then includes."""
        self.line([0, 1], [y, y], GUIDE, transform=self.axes.get_yaxis_transform(), zorder=0.5)
        self.follow(y)

    def note(self, text: str, x: float = 0.04, y: float = 0.94) -> None:
        """Words in a corner, for which the range must leave `headroom`."""
        side = "left" if x < 0.5 else "right"
        self.axes.text(x, y, text, transform=self.axes.transAxes, ha=side, va="top", size="small")

    def follow(self, values: ArrayLike, errors: ArrayLike = 0.0) -> None:
        """Have the range include these."""
        values, errors = np.broadcast_arrays(np.atleast_1d(values), errors)
        known = np.isfinite(values)
        self._followed.append((values[known], np.nan_to_num(errors[known])))

    def x_axis(self, label: str | None, low: float, high: float) -> None:
        """Without a label, the numbers are left to the panel below."""
        from matplotlib.ticker import MaxNLocator

        self.axes.set_xlim(low, high)
        self.axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if label is None:
            self.axes.tick_params(labelbottom=False)
        else:
            self.axes.set_xlabel(axis_label(label))

    def y_axis(
        self,
        label: str,
        limits: tuple[float, float] | None = None,
        *,
        log: bool = False,
        headroom: float = 0,
        ignore_wild: bool = False,
    ) -> None:
        """Set the range, once all is drawn. For ratios, it can ignore those that are hardly measured.

        Markers beyond the range show as arrowheads at its edge.
        """
        from matplotlib import ticker

        low, high = limits or self._range(log, headroom, ignore_wild)
        if log and high > NARROWEST_LOG * low:
            self.axes.set_yscale("log")
            digits = (1, 1.5, 2, 3, 5, 7) if high < 15 * low else (1, 2, 5) if high < 100 * low else (1,)
            self.axes.yaxis.set_major_locator(ticker.LogLocator(subs=digits, numticks=8))
            self.axes.yaxis.set_major_formatter(_log_tick)
            self.axes.yaxis.set_minor_formatter(ticker.NullFormatter())
        else:
            self.axes.yaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10]))
        self.axes.set_ylim(low, high)
        self.axes.set_ylabel(axis_label(label))
        edge = self.axes.get_xaxis_transform()
        for x, y, look in self._points:
            for beyond, place, head in ((y < low, 0.02, "v"), (y > high, 0.98, "^")):
                if beyond.any():
                    style = marker_style(Look(look.colour, head, hollow=True), 3)
                    self.axes.plot(x[beyond], np.full(beyond.sum(), place), " ", transform=edge, **style)

    def _range(self, log: bool, headroom: float, ignore_wild: bool) -> tuple[float, float]:
        values, errors = np.concatenate([np.empty((2, 0)), *self._followed], axis=1)
        used = (values > 0) | (not log)
        if ignore_wild and used.any():
            relative = errors / np.maximum(np.abs(values), 0 if log else 1).clip(1e-300)
            used &= relative <= max(WILD, 2 * np.median(relative))
        if not used.any():
            return 0.1, 1.0
        values, errors = values[used], errors[used]
        if log:
            values, errors = np.log(values), errors / values
        reach = np.minimum(errors, ERROR_REACH * np.ptp(values) or np.inf)
        low, high = (values - reach).min(), (values + reach).max()
        span = max(high - low, 1.0 * log) or abs(high) or 1.0
        limits = np.array([low - MARGIN * span, high + (MARGIN + headroom) * span])
        return tuple(np.exp(limits) if log else limits)
