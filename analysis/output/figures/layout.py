"""A figure's heading, panels and legend. The heading and the legend lie outside the panels, so they hide nothing."""

import io
import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from ...results.records import Entry
from .styles import styled
from .text import origin, plain

# In inches: one and two columns of the Physical Review; a line of text; an axis's numbers and label.
WIDTHS, LINE, AXIS = {1: 3.4, 2: 7.0}, 0.16, 0.5
# Of ordinary words in our fonts. A legend's symbol takes the room of six, and bold letters are wider.
LETTERS_PER_INCH, SYMBOL_LETTERS, BOLD = 16, 6, 1.2


class StyledFigure(Figure):
    """A figure that needs neither pyplot nor a display, and puts its style in force again whenever it is drawn."""

    style: str | None = None

    def draw(self, renderer: RendererBase) -> None:
        with styled(self.style):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled(self.style):
            super().savefig(*args, **kwargs)

    def fix_layout(self) -> None:
        """Lay the figure out for good. Otherwise each file would take a layout and two drawings."""
        with styled(self.style):
            axes = [axis for panel in self.axes for axis in (panel.xaxis, panel.yaxis)]
            # Minor ticks take no room, and a third of the time.
            locators = {axis: axis.get_minor_locator() for axis in axes}
            for axis in axes:
                axis.set_minor_locator(NullLocator())
            if engine := self.get_layout_engine():
                engine.execute(self)
            self.set_layout_engine(None)
            for axis, locator in locators.items():
                axis.set_minor_locator(locator)
            # Panels share their locators, so all marks are placed before any locator goes.
            linear = [axis for axis in axes if axis.get_scale() == "linear"]
            for axis in linear:
                _mark_minor_ticks(axis)
            for axis in linear:
                axis.set_minor_locator(NullLocator())

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi="figure")
        return picture.getvalue()


def _mark_minor_ticks(axis: Axis) -> None:
    """Draw them as one row of marks on either side. On a linear axis they have no labels."""
    low, high = sorted(axis.get_view_interval())
    places = [place for place in axis.get_minorticklocs() if low <= place <= high]
    tick = axis.get_minor_ticks(1)[0]
    for edge, model in enumerate((tick.tick1line, tick.tick2line)):
        if places and axis.get_visible() and axis.axes.axison:
            along, across = places, [edge] * len(places)
            row = Line2D(along, across) if axis is axis.axes.xaxis else Line2D(across, along)
            row.update_from(model)
            row.set(zorder=axis.get_zorder(), clip_on=False)
            axis.axes.add_artist(row)


def new_figure(
    entries: Sequence[Entry],
    heights: Sequence[float] = (2.2,),
    columns: int = 1,
    title: str = "",
    note: str = "",
) -> Figure:
    """A figure about these entries, with rows of panels about `heights` inches high. A single column shares x."""
    first, width = entries[0], WIDTHS[columns]
    title = title or first.title + (f" over {first.baseline}" if hasattr(first, "baseline") else "")
    letters = int(LETTERS_PER_INCH * width)
    title, note = plain(title, int(letters / BOLD)), plain(note or origin(*entries), letters)
    if first.pt and all(entry.pt == first.pt for entry in entries):
        note = rf"{first.pt[0]:g} < $p_\mathrm{{T}}$ < {first.pt[1]:g} GeV" + f"\n{note}"
    heading = LINE * len(f"{title}\n{note}".splitlines())
    figure = StyledFigure(figsize=(width, heading + sum(heights) + AXIS), layout="constrained")
    figure.suptitle(title, x=0.06 / width, ha="left", weight="bold", linespacing=1.1, wrap=True)
    # A figure has one title, so the lighter lines are that of a subfigure.
    body: Any = figure.subfigures()
    body.suptitle(note, x=0.06 / width, ha="left", linespacing=1.1)
    body.subplots(len(heights), columns, height_ratios=heights, sharex=columns == 1)
    for axes in figure.axes:
        axes.locator_params(steps=[1, 2, 5, 10])
        axes.locator_params("x", nbins=6)
    figure.align_ylabels()
    return figure


def add_legend(figure: Figure) -> None:
    """Below the panels, of all that has a label. A band and a marker with one label share an entry."""
    entries: dict[str, dict[type, Any]] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(plain(label), {})[type(handle)] = handle
    if not entries:
        return
    fitting = LETTERS_PER_INCH * figure.get_figwidth() // (max(map(len, entries)) + SYMBOL_LETTERS)
    rows = math.ceil(len(entries) / max(fitting, 1))
    handles: list[Any] = [tuple(parts.values()) for parts in entries.values()]
    figure.legend(handles, list(entries), ncols=math.ceil(len(entries) / rows), loc="outside lower center")
    figure.set_figheight(figure.get_figheight() + LINE * rows)
