"""The headline numbers: fractions against labels, and their errors by source."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ...results.grouping import quantity_at
from ...results.records import Refusal, Result
from ..breakdown import error_table
from .layout import LINE, new_figure
from .marks import CURVES, DATA, ORANGE, SAMPLES, SKY, row_point
from .ranges import row_axis, x_axis
from .text import CAVEATS, plain

# A row's name takes at most a third of the figure's width.
NAME_LETTERS = 20
# The path, the symbol and the place within its row of each fraction.
FRACTIONS = [
    ("fraction_a", CURVES["fraction_a"][0], -0.25),
    ("fraction_b", CURVES["fraction_b"][0], -0.25),
    ("closure.fraction", ORANGE | {"label": "Topics, third sample"}, 0),
    ("truth.fraction_a", SAMPLES["a"] | {"markerfacecolor": "white", "label": "Labels, sample A"}, 0.25),
    ("truth.fraction_b", SAMPLES["b"] | {"markerfacecolor": "white", "label": "Labels, sample B"}, 0.25),
]
ERRORS = {
    "κ (A/B)": DATA,
    "κ (B/A)": SKY,
    "Gluon / quark": DATA,
    "Fraction of A": SAMPLES["a"],
    "Fraction of B": SAMPLES["b"],
}


def fractions(entries: Sequence[Result | Refusal], names: Sequence[str]) -> Figure:
    caveats = [f"\n({CAVEATS[one.status]})" if one.status != "ok" else "" for one in entries]
    names = [plain(name, NAME_LETTERS) + caveat for name, caveat in zip(names, caveats, strict=True)]
    figure = new_figure(entries, [_height(names, 0.5)], title="Quark-like fractions")
    (axes,), span = figure.axes, [0.0, 1.0]
    for path, symbol, offset in FRACTIONS:
        for row, entry in enumerate(entries):
            if found := quantity_at(entry, path):
                y = row + offset if entry.truth or entry.closure else row
                row_point(axes, found, y, symbol, band=0 if "truth" in path else 0.22)
                span += [found.value - 0.03, found.value + 0.03]
    for row in range(1, len(entries)):
        axes.axhline(row - 0.5, color="grey", linewidth=0.4)
    row_axis(axes, names)
    x_axis(axes, "Quark fraction", span)
    return figure


def errors(result: Result) -> Figure:
    labels, table = error_table(result)
    names, sizes = [plain(source, NAME_LETTERS) for source in table], np.array(list(table.values()), float)
    figure = new_figure([result], [_height(names, 0.26)])
    (axes,) = figure.axes
    for column, label in enumerate(labels):
        rows = np.arange(len(table)) + 0.19 * (column - (len(labels) - 1) / 2)
        axes.barh(
            rows, np.nan_to_num(sizes[:, column]), height=0.17, color=ERRORS[label]["color"], label=label
        )
    row_axis(axes, names)
    axes.set_xlabel("Absolute error")
    return figure


def _height(names: Sequence[str], least: float) -> float:
    """In inches, of rows that are at least so high and have room for their names."""
    return len(names) * max(least, LINE * (max(name.count("\n") for name in names) + 1.3))
