"""The page of a figure: a heading and the legend, above a grid of panels. So neither can hide any data.

Every length is in inches. They are set here because matplotlib's layout engines double the time of drawing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .panel import Panel
from .styles import styled
from .text import plain, width, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The widths of one and of two columns of the Physical Review.
COLUMN, PAGE = 3.4, 7.0
LEFT, RIGHT, BOTTOM, EDGE = 0.6, 0.12, 0.42, 0.06
LABEL_DISTANCE = 0.41
LINE = 0.15
HEIGHT = 2.15
WINDOW_WIDTH = 1.25
# The room of a legend's symbol and of the space to the next column.
SYMBOL_WIDTH = 0.42


class Sheet:
    """`rows` holds the panels, from the top. `left` is the room beside each for its numbers and label."""

    def __init__(self, figure: Figure, heights: Sequence[float], columns: int, gap: float) -> None:
        self.figure, self.left = figure, LEFT
        self._heights, self._gap = heights, gap
        self._width = COLUMN if columns == 1 else PAGE
        self._legend: dict[str, Any] = {}
        self.rows = [
            [Panel(figure.add_axes((0, 0, 1, 1), autoscale_on=False), self._legend) for _ in range(columns)]
            for _ in heights
        ]

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]

    @property
    def panel_width(self) -> float:
        return self._width / len(self.rows[0]) - self.left - RIGHT

    def arrange(self, title: str, window: str, subtitle: str) -> None:
        top = self._place_panels()
        top = self._place_legend(top + 0.07)
        room = self._width - EDGE - RIGHT
        # Bold letters are wider than those measured.
        titles = wrapped(title, (room - WINDOW_WIDTH * bool(window)) / 1.12)
        lines = [(line, "bold") for line in titles]
        lines += [(line, "normal") for line in wrapped(subtitle, room) if line]
        inches = self.figure.dpi_scale_trans
        for line, weight in reversed(lines):
            self.figure.text(EDGE, top + 0.06, line, weight=weight, transform=inches)
            top += LINE
        if window:
            self.figure.text(self._width - RIGHT, top + 0.06 - LINE, window, ha="right", transform=inches)
        height = top + 0.08
        self.figure.set_size_inches(self._width, height)
        for panel in self.panels:
            x, y, across, up = panel.axes.get_position(original=True).bounds
            panel.axes.set_position((x / self._width, y / height, across / self._width, up / height))

    def _place_panels(self) -> float:
        """Place them in inches, until the figure's height is known. Returns the top of the highest."""
        bottom = BOTTOM
        for row, height in zip(reversed(self.rows), reversed(self._heights), strict=True):
            for column, panel in enumerate(row):
                left = self.left + column * self._width / len(row)
                panel.axes.set_position((left, bottom, self.panel_width, height))
                label = panel.axes.yaxis.label
                panel.axes.yaxis.set_label_coords(-LABEL_DISTANCE / self.panel_width, label.get_position()[1])
            bottom += height + self._gap
        return bottom - self._gap

    def _place_legend(self, bottom: float) -> float:
        if not self._legend:
            return bottom
        names = [plain(name) for name in self._legend]
        room = self._width - EDGE - RIGHT
        widths = [width(name) + SYMBOL_WIDTH for name in names]
        for rows in range(1, len(names) + 1):
            needed = sum(max(widths[at : at + rows]) for at in range(0, len(names), rows))
            if needed <= room and (len(names) % rows == 0 or rows >= len(names) / 2 or self._width == PAGE):
                break
        self.figure.legend(
            list(self._legend.values()),
            names,
            ncols=-(-len(names) // rows),
            loc="lower right",
            bbox_to_anchor=(self._width - RIGHT, bottom),
            bbox_transform=self.figure.dpi_scale_trans,
        )
        return bottom + rows * (LINE + 0.005)


@contextmanager
def sheet(
    style: str | None,
    title: str,
    window: str,
    subtitle: str,
    heights: Sequence[float] = (HEIGHT,),
    columns: int = 1,
    gap: float = 0.07,
) -> Iterator[Sheet]:
    """A sheet to draw on. `title` and `subtitle` are plain text; the pT `window` is ready for matplotlib."""
    from .canvas import StyledFigure

    with styled(style):
        figure = StyledFigure()
        figure.style = style
        page = Sheet(figure, heights, columns, gap)
        yield page
        page.arrange(title, window, subtitle)
