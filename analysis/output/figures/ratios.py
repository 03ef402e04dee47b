"""The ratios of two histograms, and the κ that are read off their minima."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from jettopics.topics import Binned, Quantity
from jettopics.topics.kappa import Anchor
from jettopics.topics.kappa.pair import Pair

from ...results import Estimate, Result, Results
from . import looks
from .choosing import chosen
from .inputs import filled_range
from .looks import Look
from .panel import Panel
from .rebinning import shown_starts
from .rows import limit_arrow, row_axis, row_point
from .sheet import sheet
from .text import origin, pt_window, with_error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Sparse bins are shown merged, until both samples together have this many jets in them.
LEAST_JETS = 20
CURVES_SHOWN = 24
ROW = 0.17


def bin_ratio(pair: Pair, side: int) -> Binned:
    """p_A/p_B for `side` 0 and p_B/p_A for 1; NaN where the denominator is not above zero."""
    bins = pair if pair.unfolded else pair.merged(LEAST_JETS, min_width=0)
    shares, errors = bins.values / bins.totals, np.sqrt(bins.variances) / bins.totals
    below = np.where(shares[1 - side] > 0, shares[1 - side], np.nan)
    ratio = shares[side] / below
    error = np.hypot(errors[side], ratio * errors[1 - side]) / below
    return Binned(np.clip(bins.edges, *filled_range(pair)), ratio, error, error)


def has_irreducibility(result: Result) -> bool:
    return bool(result.truth and result.truth.irreducibility and result.truth.quark and result.truth.gluon)


def plot_ratios(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """A/B and B/A with each estimator's curves, anchor and κ. An arrow marks a κ that is an upper limit."""
    result = chosen(result, results.results, lambda one: one.a and one.b and one.estimators, "κ to draw")
    assert result.a
    assert result.b
    pair = Pair.of(result.a.histogram, result.b.histogram).merged_at(shown_starts(result))
    heights = [2.15, ROW * (len(result.estimators) + 1)]
    subtitle = f"{origin(result)}; {result.estimator} sets the result"
    with sheet(style, result.title, pt_window(result), subtitle, heights, columns=2, gap=0.48) as page:
        page.left = 0.78
        for side, (kappa, symbol) in enumerate(((result.kappa_ab, "AB"), (result.kappa_ba, "BA"))):
            assert kappa
            upper, lower = (row[side] for row in page.rows)
            own = _side(result.estimators[str(result.estimator)], side)[1]
            _ratio_panel(upper, pair, side, result.estimators, kappa, own, symbol)
            _axes(upper, pair, results.axes[result.observable].title, f"Ratio {symbol[0]}/{symbol[1]}")
            _kappa_panel(lower, side, result.estimators, kappa, own, symbol)
    return page.figure


def plot_irreducibility(
    results: Results, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """The ratios of A's labelled quark and gluon jets. DEMIX assumes that their minima, κ_qg and κ_gq, are 0."""
    result = chosen(result, results.results, has_irreducibility, "labelled jets that give κ_qg and κ_gq")
    truth = result.truth
    assert truth
    assert truth.quark
    assert truth.gluon
    assert truth.irreducibility
    pair, fits = (
        Pair.of(truth.quark, truth.gluon).merged_at(shown_starts(result)),
        {"Fit": truth.irreducibility},
    )
    with sheet(style, result.title, pt_window(result), "Labelled jets of sample A", columns=2) as page:
        sides = ((truth.kappa_qg, "qg", "Quarks / gluons"), (truth.kappa_gq, "gq", "Gluons / quarks"))
        for side, (panel, (kappa, symbol, label)) in enumerate(zip(page.panels, sides, strict=True)):
            assert kappa
            _ratio_panel(panel, pair, side, fits, kappa, _side(truth.irreducibility, side)[1], symbol)
            _axes(panel, pair, results.axes[result.observable].title, label)
    return page.figure


def _side(estimate: Estimate, side: int) -> tuple[Quantity, Anchor]:
    return (estimate.kappa_ba, estimate.anchor_ba) if side else (estimate.kappa_ab, estimate.anchor_ab)


def _look(estimator: str) -> Look:
    return looks.ESTIMATORS.get(estimator, looks.SERIES[2])


def _axes(panel: Panel, pair: Pair, x_label: str, y_label: str) -> None:
    """With room beside the outermost bins, where anchors often lie."""
    low, high = filled_range(pair)
    panel.x_axis(x_label, low - 0.02 * (high - low), high + 0.02 * (high - low))
    panel.y_axis(y_label, log=True, headroom=0.1, ignore_wild=True)


def _ratio_panel(
    panel: Panel,
    pair: Pair,
    side: int,
    fits: Mapping[str, Estimate],
    kappa: Quantity,
    own: Anchor,
    symbol: str,
) -> None:
    panel.points(bin_ratio(pair, side), looks.DATA, "Ratio in bins", band=False)
    panel.boxes(filled_range(pair), (kappa.value - kappa.error, kappa.value + kappa.error), looks.BLACK)
    panel.segments(filled_range(pair), (kappa.value, kappa.value), looks.DATA, linewidth=0.5)
    panel.key("κ with its total error", looks.DATA, band=True)
    for name, estimate in fits.items():
        look, (found, anchor) = _look(name), _side(estimate, side)
        if estimate.ratio_curves is not None:
            curves = estimate.ratio_curves[:CURVES_SHOWN]
            curves = np.where(curves > 0, curves, np.nan) ** (-1 if side else 1)
            x = np.tile(np.append(pair.input_centres, np.nan), len(curves))
            y = np.pad(curves, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
            panel.line(x, y, look, linewidth=0.35, alpha=0.5, zorder=1.5)
        panel.segments((anchor.low, anchor.high), (found.value, found.value), look, linewidth=1.3, zorder=4)
        panel.axes.plot(
            anchor.position, found.value, look.marker, color=look.colour, ms=5, mec="black", mew=0.5, zorder=5
        )
        panel.key(name, look, marker=True)
        panel.follow(0.8 * found.value)
    if not own.levelled:
        limit_arrow(panel, (own.position, kappa.value), (0, -13), looks.BLACK)
    limit = "" if own.levelled else " (upper limit)"
    # The corner above the anchor is the free one.
    anchored_high = own.position > np.interp(0.5, pair.quantiles, pair.positions)
    panel.note(rf"$\kappa_\mathrm{{{symbol}}}$ = {with_error(kappa)}{limit}", 0.96 if anchored_high else 0.04)


def _kappa_panel(
    panel: Panel, side: int, fits: Mapping[str, Estimate], kappa: Quantity, own: Anchor, symbol: str
) -> None:
    rows = {name: (*_side(estimate, side), _look(name)) for name, estimate in fits.items()}
    rows["result"] = (kappa, own, looks.DATA)
    low = min(found.value - found.error for found, _, _ in rows.values())
    high = max(found.value + found.error for found, _, _ in rows.values())
    for row, (found, anchor, look) in enumerate(rows.values()):
        row_point(panel, found, row, look)
        if not anchor.levelled:
            limit_arrow(panel, (found.value - found.stat, row), (-12, 0), look.colour)
    panel.segments((kappa.value, kappa.value), (-1, len(rows)), looks.GUIDE, zorder=0.5)
    row_axis(panel, len(rows), list(rows))
    span = high - low or 0.1
    panel.x_axis(rf"$\kappa_\mathrm{{{symbol}}}$", low - 0.12 * span, high + 0.08 * span)
