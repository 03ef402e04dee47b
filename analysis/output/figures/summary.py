"""The headline numbers: fractions against labels, and their errors by source."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from jettopics.topics import Quantity

from ...results import Result, Results
from ..breakdown import error_table
from ..grouping import grouped
from . import looks
from .choosing import chosen, chosen_group
from .looks import Look
from .panel import Panel
from .rows import row_axis, row_point
from .sheet import COLUMN, sheet
from .styles import styled
from .text import origin, pt_window, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROW = 0.135
NARROW_MARGIN = 0.12
NAME_ROOM = 1.15


def fraction_groups(results: Results) -> list[list[Result]]:
    """The results that share a figure of fractions: all of them or, with pT bins, those of each bin."""
    binned = any(len({one.pt for one in own}) > 1 for own in grouped(results.results, lambda one: one.system))
    groups = grouped(results.results, lambda one: one.pt if binned else None)
    return [group for group in groups if any(one.fraction_a for one in group)]


def plot_fractions(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The quark-like fractions of all systems and treatments against the labels, in the pT bin of `result`."""
    group = chosen_group(result, fraction_groups(results), "fractions")
    shared = len({one.pt for one in group}) == 1
    observables = len({one.observable for one in group})
    with styled(style):
        names = [wrapped(_row_name(one, shared, observables > 1), COLUMN - 0.4) for one in group]
    marks = [_marks(one) for one in group]
    rows = sum(len(name) + len(lines) + 0.7 for name, lines in zip(names, marks, strict=True))
    with sheet(
        style, "Quark-like fractions", pt_window(group[0]) * shared, origin(*group), [ROW * (rows + 0.3)]
    ) as page:
        page.left = NARROW_MARGIN
        (panel,) = page.panels
        row, across = 0.5, panel.axes.get_yaxis_transform()
        for name, lines in zip(names, marks, strict=True):
            if row > 1:
                panel.line([0, 1], [row - 0.85] * 2, Look(looks.GREY), transform=across, linewidth=0.4)
            for line in name:
                panel.axes.text(0.02, row, line, transform=across, va="center_baseline")
                row += 1
            for points in lines:
                for quantity, look, label in points:
                    row_point(panel, quantity, row, look, label)
                row += 1
            row += 0.7
        row_axis(panel, rows + 0.3)
        _fraction_axis(panel, [mark[0] for lines in marks for points in lines for mark in points])
    return page.figure


def _row_name(result: Result, shared_pt: bool, several_observables: bool) -> str:
    parts = [result.title]
    if result.pt and not shared_pt:
        parts.append(f"{result.pt[0]:g}–{result.pt[1]:g} GeV")
    parts += [result.observable] * several_observables
    return (
        ", ".join(parts)
        + {"ok": "", "upper-limit": " (κ is an upper limit)", "refused": " (refused)"}[result.status]
    )


def _marks(result: Result) -> list[list[tuple[Quantity, Look, str]]]:
    """The points of a result, line by line: the topics' fractions, the labels' and the third sample's."""
    lines = []
    for source, hollow, words in ((result, False, "Topics"), (result.truth, True, "Labels")):
        sides = (("a", looks.SAMPLE_A), ("b", looks.SAMPLE_B))
        lines.append(
            [
                (fraction, replace(look, hollow=hollow), f"{words}, sample {role.upper()}")
                for role, look in sides
                if (fraction := getattr(source, f"fraction_{role}", None))
            ]
        )
    if result.closure:
        lines.append([(result.closure.fraction, looks.THIRD, "Topics, third sample")])
    return [line for line in lines if line]


def _fraction_axis(panel: Panel, fractions: list[Quantity]) -> None:
    values = [fraction.value for fraction in fractions]
    panel.x_axis("Quark fraction", min(0, min(values) - 0.05), max(1, max(values) + 0.02))


def plot_errors(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """The errors of both κ and both fractions, by source. The parts add in quadrature."""
    result = chosen(result, results.results, lambda one: one.fraction_a, "errors to break down")
    table = error_table(result)
    with styled(style):
        names = [wrapped(source, NAME_ROOM) for source in table]
    errors = np.array(list(table.values()), dtype=float)
    row_height = max(0.24, ROW * max(map(len, names)) + 0.09)
    with sheet(style, result.title, pt_window(result), origin(result), [row_height * len(table)]) as page:
        page.left = NAME_ROOM + 0.12
        (panel,) = page.panels
        rows = np.arange(len(table))
        columns = (
            ("κ (A/B)", looks.BLACK),
            ("κ (B/A)", looks.SKY),
            ("Fraction of A", looks.SAMPLE_A.colour),
            ("Fraction of B", looks.SAMPLE_B.colour),
        )
        for column, (name, colour) in enumerate(columns):
            top = rows - 0.38 + 0.19 * column
            panel.boxes((0, errors[:, column]), (top, top + 0.17), colour, alpha=1)
            panel.key(name, Look(colour, "s"), marker=True)
        row_axis(panel, len(table), ["\n".join(name) for name in names])
        panel.x_axis("Absolute error", 0, 1.08 * np.nanmax(errors) or 1)
    return page.figure
