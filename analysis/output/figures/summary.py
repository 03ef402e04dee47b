"""The headline numbers: fractions against labels, and their errors by source."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...results import Refusal, Result, Results
from ..breakdown import error_table
from ..grouping import demixed, full_name, grouped, quantity_at
from .choosing import chosen, chosen_group
from .layout import LINE, new_figure
from .marks import row_point
from .ranges import row_axis, x_axis
from .styles import styled
from .symbols import DATA, HOLLOW, ORANGE, SAMPLES, SKY
from .text import CAVEATS, origin, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A row's name takes at most a third of the figure's width.
NAME_LETTERS = 20
# The path, the symbol and the place within its row of each fraction.
FRACTIONS = [
    ("fraction_a", SAMPLES["a"] | {"label": "Topics, sample A"}, -0.25),
    ("fraction_b", SAMPLES["b"] | {"label": "Topics, sample B"}, -0.25),
    ("closure.fraction", ORANGE | {"label": "Topics, third sample"}, 0),
    ("truth.fraction_a", SAMPLES["a"] | HOLLOW | {"label": "Labels, sample A"}, 0.25),
    ("truth.fraction_b", SAMPLES["b"] | HOLLOW | {"label": "Labels, sample B"}, 0.25),
]
ERRORS = {"κ (A/B)": DATA, "κ (B/A)": SKY, "Fraction of A": SAMPLES["a"], "Fraction of B": SAMPLES["b"]}


def fraction_groups(results: Results) -> list[list[Result | Refusal]]:
    """The results that share a figure of fractions: all of them or, with pT bins, those of each bin."""
    binned = any(len({one.pt for one in own}) > 1 for own in grouped(results.results, lambda one: one.system))
    groups = grouped(results.results, lambda one: one.pt if binned else None)
    return [group for group in groups if any(one.fraction_a for one in group)]


def plot_fractions(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The quark-like fractions of all systems and treatments against the labels, in the pT bin of `result`."""
    group = chosen_group(result, fraction_groups(results), "fractions")
    pt = group[0].pt if len({one.pt for one in group}) == 1 else None
    names = [full_name(one, results, with_pt=pt is None) for one in group]
    caveats = [f"\n({CAVEATS[one.status]})" if one.status != "ok" else "" for one in group]
    with styled(style):
        names = [plain(name, NAME_LETTERS) + caveat for name, caveat in zip(names, caveats, strict=True)]
    with new_figure(style, "Quark-like fractions", origin(*group), pt, [_height(names, 0.45)]) as figure:
        (axes,), span = figure.axes, [0.0, 1.0]
        for path, symbol, offset in FRACTIONS:
            for row, one in enumerate(group):
                if found := quantity_at(one, path):
                    row_point(axes, found, row + offset, symbol, band=0 if "truth" in path else 0.22)
                    span += [found.value - 0.03, found.value + 0.03]
        for row in range(1, len(group)):
            axes.axhline(row - 0.5, color="grey", linewidth=0.4)
        row_axis(axes, names)
        x_axis(axes, "Quark fraction", span)
    return figure


def plot_errors(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The errors of both κ and both fractions, by source. The parts add in quadrature."""
    result = chosen(result, demixed(results), lambda one: one.fraction_a, "errors to break down")
    table = error_table(result)
    with styled(style):
        names = [plain(source, NAME_LETTERS) for source in table]
    errors = np.nan_to_num(np.array(list(table.values()), dtype=float))
    with new_figure(style, result.title, origin(result), result.pt, [_height(names, 0.26)]) as figure:
        (axes,) = figure.axes
        for column, (label, symbol) in enumerate(ERRORS.items()):
            rows = np.arange(len(table)) + 0.19 * (column - 1.5)
            axes.barh(rows, errors[:, column], height=0.17, color=symbol["color"], label=label)
        row_axis(axes, names)
        axes.set_xlabel("Absolute error")
    return figure


def _height(names: list[str], least: float) -> float:
    """In inches, of rows that are at least so high and have room for their names."""
    return len(names) * max(least, LINE * (max(name.count("\n") for name in names) + 1.3))
