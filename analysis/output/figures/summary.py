"""The headline numbers: fractions against labels, and their errors by source."""

from collections.abc import Sequence

import numpy as np

from ...results.grouping import quantity_at
from ...results.records import Refusal, Result
from ..breakdown import error_table
from .marks import CURVES, DATA, ORANGE, SAMPLES, SKY, TEXT, A, B, row_point
from .page import LINE, Page
from .ranges import row_axis, x_axis
from .text import CAVEATS, plain

# A row's name takes at most a third of the figure's width.
NAME_LETTERS = 20
# The path, the symbol and the place within its row of each fraction.
FRACTIONS = [
    ("fraction_a", CURVES["fraction_a"][0], -0.25),
    ("fraction_b", CURVES["fraction_b"][0], -0.25),
    ("closure.fraction", ORANGE | {"label": "Topics, third sample"}, 0),
    ("truth.fraction_a", SAMPLES["a"] | {"markerfacecolor": "white", "label": f"Labels, {A}"}, 0.25),
    ("truth.fraction_b", SAMPLES["b"] | {"markerfacecolor": "white", "label": f"Labels, {B}"}, 0.25),
]
ERRORS = {
    "kappa_ab": DATA,
    "kappa_ba": SKY,
    "link.ratio": DATA,
    "fraction_a": SAMPLES["a"],
    "fraction_b": SAMPLES["b"],
}


def fractions(page: Page, entries: Sequence[Result | Refusal]) -> None:
    names = [page.names.entry(one, with_pt=len({one.pt for one in entries}) > 1) for one in entries]
    caveats = [f"\n({CAVEATS[one.status]})" if one.status != "ok" else "" for one in entries]
    names = [plain(name, NAME_LETTERS) + caveat for name, caveat in zip(names, caveats, strict=True)]
    panels = page.open(entries, [_height(names, 0.5)], title="Quark-like fractions")
    (axes,), span = panels, [0.0, 1.0]
    for path, symbol, offset in FRACTIONS:
        for row, entry in enumerate(entries):
            if found := quantity_at(entry, path):
                y = row + offset if entry.truth or entry.closure else row
                row_point(axes, found, y, symbol, band=0 if "truth" in path else 0.22)
                span += [found.value - 0.03, found.value + 0.03]
    for row in range(1, len(entries)):
        axes.axhline(row - 0.5, color="grey", linewidth=0.4)
    row_axis(axes, names)
    x_axis(axes, "Quark-like fraction", span)


def errors(page: Page, result: Result) -> None:
    labels, table = error_table(result, page.names)
    names, sizes = [plain(source, NAME_LETTERS) for source in table], np.array(list(table.values()), float)
    panels = page.open([result], [_height(names, 0.26)])
    (axes,) = panels
    for column, (path, label) in enumerate(labels.items()):
        rows = np.arange(len(table)) + 0.19 * (column - (len(labels) - 1) / 2)
        axes.barh(
            rows,
            np.nan_to_num(sizes[:, column]),
            height=0.17,
            color=ERRORS[path]["color"],
            label=TEXT + label,
        )
    row_axis(axes, names)
    axes.set_xlabel("Absolute error")


def _height(names: Sequence[str], least: float) -> float:
    """In inches, of rows that are at least so high and have room for their names."""
    return len(names) * max(least, LINE * (max(name.count("\n") for name in names) + 1.3))
