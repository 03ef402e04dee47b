"""A figure's heading, panels and legend. The heading and the legend lie outside the panels, so they hide nothing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .styles import styled
from .text import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches: one and two columns of the Physical Review; a line of text; an axis's numbers and label.
WIDTHS, LINE, AXIS = {1: 3.4, 2: 7.0}, 0.15, 0.5
# Of ordinary words in our fonts. A legend's symbol takes the room of about seven.
LETTERS_PER_INCH, SYMBOL_LETTERS = 16, 7


@contextmanager
def new_figure(
    style: str | None,
    title: str,
    subtitle: str,
    pt: tuple[float, float] | None = None,
    heights: Sequence[float] = (2.15,),
    columns: int = 1,
    sharex: bool = True,
) -> Iterator[Figure]:
    """A figure to draw on, with rows of panels about `heights` inches high. What has a label enters its legend."""
    from .canvas import StyledFigure

    with styled(style):
        figure = StyledFigure(layout="constrained")
        figure.style, letters = style, int(LETTERS_PER_INCH * WIDTHS[columns])
        # A figure has one title, so the second line is that of a subfigure.
        body = figure.subfigures()
        heading = [
            part.suptitle(
                plain(words, letters), x=0.06 / WIDTHS[columns], ha="left", weight=weight, wrap=True
            )
            for part, words, weight in ((figure, title, "bold"), (body, subtitle, "normal"))
        ]
        body.subplots(len(heights), columns, height_ratios=heights, sharex="col" if sharex else False)
        for axes in figure.axes:
            axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        yield figure
        lines = sum(text.get_text().count("\n") + 1 for text in heading) + _legend(figure, pt, letters)
        figure.set_size_inches(WIDTHS[columns], sum(heights) + AXIS + LINE * lines)
        figure.align_ylabels()


def _legend(figure: Figure, pt: tuple[float, float] | None, letters: int) -> int:
    """Add it, and return its number of lines. A band and a marker with one label share an entry."""
    entries: dict[str, dict[type, Any]] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, {})[type(handle)] = handle
    columns = max(1, letters // (max(map(len, entries), default=0) + SYMBOL_LETTERS))
    rows = math.ceil(len(entries) / columns)
    figure.legend(
        [tuple(parts.values()) for parts in entries.values()],
        [plain(label, letters - SYMBOL_LETTERS) for label in entries],
        title=rf"{pt[0]:g} < $p_\mathrm{{T}}$ < {pt[1]:g} GeV" if pt else None,
        ncols=math.ceil(len(entries) / rows) if rows else 1,
        loc="outside lower center",
    )
    return rows + bool(pt)
