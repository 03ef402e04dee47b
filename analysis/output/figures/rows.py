"""Panels of numbers in named rows."""

from __future__ import annotations

from collections.abc import Sequence

from jettopics.topics import Quantity

from .looks import Look
from .panel import Panel

BAND_HEIGHT = 0.3


def row_axis(panel: Panel, rows: float, names: Sequence[str] = ()) -> None:
    """Row 0 is at the top. `names` are ready for matplotlib."""
    panel.axes.set_ylim(rows - 0.5, -0.5)
    panel.axes.set_yticks(range(len(names)), names)
    panel.axes.tick_params(axis="y", which="both", left=False, right=False)
    panel.axes.yaxis.minorticks_off()


def row_point(panel: Panel, quantity: Quantity, y: float, look: Look, name: str | None = None) -> None:
    """A marker with a bar for the statistical error, on a band for the total."""
    x, band = quantity.value, not look.hollow
    if band:
        panel.boxes((x - quantity.error, x + quantity.error), (y - BAND_HEIGHT, y + BAND_HEIGHT), look.colour)
    reach = quantity.stat if band else quantity.error
    panel.segments((x - reach, x + reach), (y, y), look)
    panel.markers(x, y, look)
    panel.key(name, look, marker=True, band=band)


def limit_arrow(panel: Panel, tail: tuple[float, float], offset: tuple[float, float], colour: str) -> None:
    """An arrow from a point to `offset` points away: the true value may lie anywhere that way."""
    arrow = {"arrowstyle": "<-", "color": colour, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    panel.axes.annotate(
        "", tail, offset, textcoords="offset points", arrowprops=arrow | {"mutation_scale": 7}
    )
