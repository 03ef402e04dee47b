"""A figure's heading, panels and legend. The heading and the legend lie outside the panels, so they hide nothing."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from jettopics.reconstruction.errors import InputError

from ...results.names import Names
from ...results.records import Entry
from .heading import conditions
from .marks import TEXT, A, B
from .styled_figure import StyledFigure
from .text import origin, plain

# In inches: one and two columns of the Physical Review; a line of text; an axis's numbers and label.
WIDTHS, LINE, AXIS = {1: 3.4, 2: 7.0}, 0.16, 0.5
# Of ordinary words in our fonts. A legend's symbol takes the room of six, and bold letters are wider.
LETTERS_PER_INCH, SYMBOL_LETTERS, BOLD = 16, 6, 1.2


class Page:
    """Where one figure is drawn: on a figure of its own, or on the caller's axes.

    Args:
        ax: The caller's axes, one for each panel. Panels beyond them are left out.
        label: An experiment's, in place of that of the study.
    """

    figure: Figure

    def __init__(self, names: Names, ax: Any = None, label: str | None = None) -> None:
        self.names, self._label = names, label
        self._given: list[Axes] = [] if ax is None else list(np.ravel(ax))
        if not all(isinstance(axes, Axes) for axes in self._given):
            raise InputError(f"ax must be matplotlib's Axes, or one for each panel, not {ax!r:.80}")
        self._theirs = {id(handle) for axes in self._given for handle in axes.get_legend_handles_labels()[0]}
        self._limits = {axes: axes.get_ylim() for axes in self._given if axes.has_data()}
        self._samples = {A: "", B: ""}
        self._panels: list[Axes] = []

    def open(
        self,
        entries: Sequence[Entry],
        heights: Sequence[float] = (2.2,),
        columns: int = 1,
        title: str = "",
        note: str | None = None,
        remark: str | None = None,
        names: Sequence[Names] = (),
    ) -> list[Axes]:
        """The panels, row by row, about `heights` inches high. A single column shares x.

        Args:
            title: By default, the name of the first entry.
            note: The heading's last line; by default, where the topics come from.
            remark: What to add to that.
            names: Those of each entry, if they come from several studies.
        """
        self._samples = dict(zip((A, B), self.names.samples(*entries).values(), strict=True))
        shown = list(zip(names or [self.names] * len(entries), entries, strict=True))
        title = title or self.names.entry(entries[0], with_pt=False, with_observable=False)
        label = self._label or next(
            filter(None, (own.system(entry.system).label for own, entry in shown)), None
        )
        width = self._width() if self._given else WIDTHS[columns]
        letters = int(LETTERS_PER_INCH * width)
        bold = [plain(line, int(letters / BOLD)) for line in filter(None, (label, title))]
        note = ". ".join(filter(None, [origin(self.names, *entries) if note is None else note, remark]))
        light = [*conditions(shown, title, letters), *[self.text(note, letters)] * bool(note)]
        if self._given:
            count = len(heights) * columns
            self._panels = [*self._given, *Figure().subplots(count, squeeze=False).flat][:count]
            self.figure = self._given[0].get_figure(root=True)  # type: ignore[assignment]
            self._heading = "\n".join([*bold, *light])
        else:
            self._make_figure("\n".join(bold), "\n".join(light), heights, columns)
        return self._panels

    def _width(self) -> float:
        """In inches, of the caller's first axes, if their letters were of our size."""
        axes = self._given[0]
        size = axes.xaxis.label.get_fontsize()
        return max(axes.bbox.width / axes.figure.dpi * 9 / float(size), 2)

    def _make_figure(self, bold: str, light: str, heights: Sequence[float], columns: int) -> None:
        width, heading = WIDTHS[columns], LINE * len(f"{bold}\n{light}".splitlines())
        self.figure = StyledFigure(figsize=(width, heading + sum(heights) + AXIS), layout="constrained")
        self.figure.suptitle(bold, x=0.06 / width, ha="left", weight="bold", linespacing=1.1, wrap=True)
        # A figure has one title, so the lighter lines are that of a subfigure.
        body: Any = self.figure.subfigures()
        body.suptitle(light, x=0.06 / width, ha="left", linespacing=1.25)
        body.subplots(len(heights), columns, height_ratios=heights, sharex=columns == 1)
        self._panels = list(self.figure.axes)
        for axes in self._panels:
            axes.locator_params(steps=[1, 2, 5, 10])
            axes.locator_params("x", nbins=6)
        self.figure.align_ylabels()

    def colour_bar(self, **options: Any) -> Colorbar:
        """That of the first panel's mesh, beside all panels that are shown."""
        shown = self._given[: len(self._panels)] or self._panels
        return shown[0].figure.colorbar(shown[0].collections[-1], ax=shown, **options)

    def text(self, words: str, columns: int | None = None) -> str:
        """Plain text, with the samples' names in the places of A and B."""
        return plain(words.translate(str.maketrans(self._samples | {TEXT: ""})), columns)

    def close(self) -> Figure:
        """Add the legend of all that has a label. A band and a marker with one label share an entry."""
        entries: dict[str, dict[type, Artist]] = {}
        for axes in self._given or self._panels:
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
                if id(handle) not in self._theirs:
                    handle.set_label(label := self.text(label))
                entries.setdefault(label, {})[type(handle)] = handle
        handles: list[Any] = [tuple(parts.values()) for parts in entries.values()]
        if self._given:
            self._close_given(handles, list(entries))
        elif entries:
            fitting = (
                LETTERS_PER_INCH * self.figure.get_figwidth() // (max(map(len, entries)) + SYMBOL_LETTERS)
            )
            rows = math.ceil(len(entries) / max(fitting, 1))
            columns = math.ceil(len(entries) / rows)
            self.figure.legend(handles, list(entries), ncols=columns, loc="outside lower center")
            self.figure.set_figheight(self.figure.get_figheight() + LINE * rows)
        return self.figure

    def _close_given(self, handles: list[Any], labels: list[str]) -> None:
        first, last = self._given[0], self._panels[-1]
        own_title = first.get_title() or first.get_title("left")
        first.set_title("")
        first.set_title("\n".join(filter(None, [self._heading, own_title])), loc="left", fontsize="small")
        if handles:
            first.legend(handles, labels, fontsize="small")
        if not first.get_xlabel():
            # Panels that share x have it set on the lowest.
            for axes in self._panels[: len(self._given)]:
                axes.set(xlabel=last.get_xlabel() * (axes is self._given[-1]), xscale=last.get_xscale())
                axes.set_xlim(last.get_xlim())
        for axes, limits in self._limits.items():
            axes.set_ylim(min(limits[0], axes.get_ylim()[0]), max(limits[1], axes.get_ylim()[1]))
