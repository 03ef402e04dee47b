"""Several results in one panel, with curves from elsewhere."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from jettopics.reconstruction.errors import InputError
from jettopics.topics import Binned

from ...results.names import Names
from ..curves import CurveSet
from .binned import observable_axes, ratio_axes
from .marks import BAND, GREEN, PURPLE, TEXT, Symbol, points, steps
from .page import Page
from .ranges import x_axis, y_axis
from .text import CAVEATS

# The colour tells the kind of jet, and its shade and the marker tell the result.
BLUES, ORANGES = ("#0072b2", "#56b4e9", "#003a5c"), ("#d55e00", "#e69f00", "#7a3000")
SHADES = {
    **dict.fromkeys(("quark_like", "topics.quark"), BLUES),
    **dict.fromkeys(("gluon_like", "topics.gluon"), ORANGES),
    "fraction_a": (GREEN, "#6cc9a8", "#005c43"),
    "fraction_b": (PURPLE, "#d99cc0", "#6e1f4d"),
    "all": ("black", "#888888", "#555555"),
    "topics.ratio": ("black", ORANGES[0], BLUES[0]),
}
MARKERS = "osD^vP"
OTHERS, GREYS = (GREEN, PURPLE, "#777777"), ("black", "#777777")
# Other curves are shown up to this factor beyond the pT of the results.
PT_REACH = 1.5
MOST_RESULTS = len(MARKERS)


class Layer(NamedTuple):
    """One system's curves. `shown` has the key of each that is drawn, with what to call it."""

    name: str
    names: Names
    found: CurveSet
    shown: dict[str, str]


class Reference(NamedTuple):
    """A curve from elsewhere, in bins or, where `low` equals `high`, at points."""

    name: str
    low: np.ndarray
    high: np.ndarray
    values: np.ndarray
    errors: np.ndarray


def draw_layers(
    page: Page, title: str, y_title: str, layers: Sequence[Layer], references: Sequence[Reference]
) -> None:
    first = layers[0].found
    entries = [(layer.names, entry) for layer in layers for entry in layer.found.entries]
    (axes,) = page.open(
        [entry for _, entry in entries], [2.4], title=title, note="", names=[own for own, _ in entries]
    )
    own: list[Binned] = []
    for at, (layer, marker) in enumerate(zip(layers, MARKERS, strict=False)):
        statuses = dict.fromkeys(CAVEATS[one.status] for one in layer.found.entries if one.status != "ok")
        for key, words in layer.shown.items():
            if curve := layer.found.curves.get(key):
                label = TEXT + ", ".join(filter(None, [layer.name, words, *statuses]))
                symbol = {"color": SHADES[key][at % 3], "marker": marker, "label": label}
                symbol |= {"markerfacecolor": "white"} if at % 2 else {}
                points(axes, curve, symbol, shift=0.12 * (at - (len(layers) - 1) / 2))
                own.append(curve)
    span = min(curve.edges[0] for curve in own), max(curve.edges[-1] for curve in own)
    is_against_pt = first.kind not in ("topics", "substructure", "modification")
    if is_against_pt and references:
        ends = np.clip(
            [(one.low[0], one.high[-1]) for one in references], span[0] / PT_REACH, span[1] * PT_REACH
        )
        span = min(span[0], ends.min()), max(span[1], ends.max())
    drawn = own + [
        _reference(axes, one, {"color": colour, "label": TEXT + one.name}, span)
        for one, colour in zip(references, cycle(GREYS if "fraction_a" in layers[0].shown else OTHERS))
    ]
    if first.kind == "modification":
        ratio_axes(axes, (first.titles[0], y_title), own, drawn)
    elif not is_against_pt:
        observable_axes(axes, (first.titles[0], y_title), [layer.found.curves for layer in layers], drawn)
    else:
        x_axis(axes, first.titles[0], span, first.edges)
        y_axis(axes, y_title, drawn, include=[0], guide=1)


def _reference(axes: Axes, found: Reference, symbol: Symbol, span: tuple[float, float]) -> Binned:
    """Draw it, and return its values within `span`, to which the range is fitted."""
    low, high, values, errors = found[1:]
    if np.array_equal(low, high):
        axes.plot(low, values, linewidth=1.1, **symbol)
        if errors.any():
            axes.fill_between(low, values - errors, values + errors, **symbol, **BAND)
    else:
        edges = np.unique([low, high])
        filled = np.full((2, len(edges) - 1), np.nan)
        filled[:, np.searchsorted(edges, low)] = values, errors
        curve = Binned(edges, filled[0], filled[1], filled[1])
        if errors.any():
            axes.hlines(values, low, high, symbol["color"], linewidth=0.7)
            points(axes, curve, symbol | {"marker": "X"}, share=0)
        else:
            steps(axes, curve, symbol | {"linewidth": 1.1}, bars_at=None)
    if not (inside := (high >= span[0]) & (low <= span[1])).any():
        raise InputError(
            f"{found.name} runs from {low[0]:g} to {high[-1]:g}, and the figure from {span[0]:g} to {span[1]:g}"
        )
    return Binned(np.arange(inside.sum() + 1.0), values[inside], errors[inside], errors[inside])
