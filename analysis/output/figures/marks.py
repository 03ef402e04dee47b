"""How each thing is marked in every figure, with its errors. The colours are Okabe and Ito's."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from jettopics.topics import Binned, Quantity

# In a label, these letters of Unicode's private area stand for the samples' names. A label that is a user's text
# starts with the third, since matplotlib hides one that starts with "_".
A, B, TEXT = "\ue000", "\ue001", "\ue002"
# Matplotlib's keywords for a line or a marker.
Symbol = dict[str, Any]
QUARK_LIKE: Symbol = {"color": "#0072b2", "marker": "o", "label": "Quark-like topic"}
GLUON_LIKE: Symbol = {"color": "#d55e00", "marker": "s", "label": "Gluon-like topic"}
ALL_JETS: Symbol = {"color": "black", "marker": "D", "markerfacecolor": "white", "label": "All jets"}
QUARKS, GLUONS, GREEN, PURPLE = "#003a5c", "#7a3000", "#009e73", "#b5548d"
SAMPLES: dict[str, Symbol] = {"a": {"color": GREEN, "marker": "^"}, "b": {"color": PURPLE, "marker": "v"}}
DATA: Symbol = {"color": "black", "marker": "o"}
ORANGE: Symbol = {"color": "#e69f00", "marker": "s"}
SKY: Symbol = {"color": "#56b4e9", "marker": "D"}
BAND: Symbol = {"alpha": 0.22, "linewidth": 0}
GUIDE: Symbol = {"color": "#777777", "linestyle": ":", "zorder": 0.5}
# For things without a colour of their own: treatments and estimators.
SERIES = (DATA, ORANGE, SKY, *SAMPLES.values())
# Each curve's symbol, and how many bin widths its bars lie off centre, to be clear of the others'.
CURVES: dict[str, tuple[Symbol, float]] = {
    "quark_like": (QUARK_LIKE, 0),
    "quark_a": ({"color": QUARKS, "label": f"Quarks in {A}"}, -0.25),
    "quark_b": ({"color": QUARKS, "label": f"Quarks in {B}", "linestyle": "--"}, 0.25),
    "gluon_like": (GLUON_LIKE, 0),
    "gluon_a": ({"color": GLUONS, "label": f"Gluons in {A}"}, -0.25),
    "gluon_b": ({"color": GLUONS, "label": f"Gluons in {B}", "linestyle": "--"}, 0.25),
    "fraction_a": (SAMPLES["a"] | {"label": f"Topics, {A}"}, -0.1),
    "truth.fraction_a": ({"color": GREEN, "label": f"Labels, {A}"}, 0),
    "fraction_b": (SAMPLES["b"] | {"label": f"Topics, {B}"}, 0.1),
    "truth.fraction_b": ({"color": PURPLE, "label": f"Labels, {B}"}, 0),
    "independent.fraction_a": (
        SAMPLES["a"] | {"markerfacecolor": "white", "label": f"Independent, {A}"},
        -0.3,
    ),
    "independent.fraction_b": (
        SAMPLES["b"] | {"markerfacecolor": "white", "label": f"Independent, {B}"},
        0.3,
    ),
    "spectrum.all": (ALL_JETS, 0),
    "spectrum.quark_like": (QUARK_LIKE, -0.1),
    "spectrum.gluon_like": (GLUON_LIKE, 0.1),
    "topics.quark": (QUARK_LIKE, -0.15),
    "topics.gluon": (GLUON_LIKE, 0.15),
    "all": (ALL_JETS, 0),
    "truth.quark": ({"color": QUARKS, "label": "Quarks by label"}, -0.3),
    "truth.gluon": ({"color": GLUONS, "label": "Gluons by label"}, 0.3),
    "topics.ratio": (DATA | {"label": "Ratio of topics"}, 0.1),
    "independent.ratio": (SKY | {"markerfacecolor": "white", "label": "Independent DEMIX"}, -0.15),
    "link.ratio": (DATA | {"label": "Result"}, 0),
    "link.by_yields": (ORANGE | {"label": "Yields alone"}, -0.25),
    "link.by_anchor": (SKY | {"label": "Quark anchor alone"}, 0.25),
    "truth.ratio": ({"color": "black", "label": "Ratio by label"}, 0),
}


def marker_size(bins: int) -> float:
    """In points: small enough that neighbours in a column's width do not touch."""
    return float(np.clip(100 / bins, 1.5, 3.6))


def is_logarithmic(edges: np.ndarray) -> bool:
    """Whether the bins are even in the logarithm, or span a decade and are more even there."""
    if len(edges) < 4 or edges[0] <= 0:
        return False
    linear, log = (np.max(widths) / np.min(widths) for widths in (np.diff(edges), np.diff(np.log(edges))))
    return bool(log < linear / 1.1 and (log < 1.1 or edges[-1] >= 10 * edges[0]))


def _places(edges: np.ndarray, shift: ArrayLike) -> np.ndarray:
    """(bins, shifts) the places so many bin widths off the centres, as the eye sees them on the axis."""
    scaled = np.log(edges) if (log := is_logarithmic(edges)) else edges
    places = scaled[:-1, None] + np.outer(np.diff(scaled), np.add(0.5, shift))
    return np.exp(places) if log else places


def points(axes: Axes, curve: Binned, symbol: Symbol, *, shift: float = 0, share: float = 1) -> None:
    """Markers with bars for the statistical errors, on a band for the total intervals.

    In bin widths, the markers move by `shift` and the band has the width `share`, which may be 0.
    """
    x = _places(curve.edges, shift).ravel()
    if share:
        # Each bin's left and right end, and a gap before the next.
        ends = _places(curve.edges, shift * (share < 1) + share * np.array([-0.5, 0.5, np.nan]))
        low, high = np.repeat([curve.low, curve.high], 3, axis=1)
        axes.fill_between(ends.ravel(), low, high, color=symbol["color"], label=symbol.get("label"), **BAND)
    axes.vlines(x, curve.values - curve.stat, curve.values + curve.stat, symbol["color"], linewidth=0.7)
    axes.plot(x, curve.values, linestyle="", markersize=marker_size(len(x)), zorder=3, **symbol)


def steps(axes: Axes, curve: Binned, symbol: Symbol, bars_at: float | None) -> None:
    """The outline of a histogram, and on request its statistical errors, so many bin widths off centre."""
    axes.stairs(curve.values, curve.edges, baseline=None, zorder=2, **symbol)
    if bars_at is not None:
        x = _places(curve.edges, bars_at).ravel()
        axes.vlines(x, curve.values - curve.stat, curve.values + curve.stat, symbol["color"], linewidth=0.5)


def row_point(axes: Axes, found: Quantity, y: float, symbol: Symbol, band: float) -> None:
    """A marker with a bar for the statistical error, on a band of this height for the total interval."""
    if band:
        top, bottom, label = y - band / 2, y + band / 2, symbol.get("label")
        axes.fill_between([found.low, found.high], top, bottom, color=symbol["color"], label=label, **BAND)
    axes.hlines(y, found.value - found.stat, found.value + found.stat, symbol["color"])
    axes.plot(found.value, y, linestyle="", markersize=marker_size(1), **symbol)
