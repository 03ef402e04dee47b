"""A figure that carries its style with it."""

import io
from typing import Any

from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from .styles import styled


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
