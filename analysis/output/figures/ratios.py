"""The ratios of two histograms, and the κ that are read off their minima."""

from itertools import cycle
from typing import Any, get_args

import numpy as np
from matplotlib.axes import Axes

from jettopics.topics import Binned, Quantity
from jettopics.topics.kappa import Anchor, EstimatorName, RangeScan
from jettopics.topics.kappa.pair import Pair

from ...results.records import Estimate, Refusal, Result
from ...results.wording import measured
from .marks import BAND, DATA, GUIDE, SERIES, SKY, A, B, points, row_point
from .page import Page
from .ranges import row_axis, x_axis, y_axis
from .samples import bins_joined
from .text import independent_origin

# Sparse bins are shown merged until both samples together have this many jets, so that a ratio's error means something.
LEAST_JETS = 20
# Enough draws of a fit to show their spread; more only blacken the figure.
CURVES_SHOWN = 24
ESTIMATORS = dict(zip(get_args(EstimatorName), cycle(SERIES[1:])))
Kappa = tuple[Quantity, Anchor]


def bin_ratio(pair: Pair, side: int) -> Binned:
    """p_A/p_B for `side` 0 and p_B/p_A for 1; NaN where the denominator is not above zero."""
    bins = pair if pair.unfolded else pair.merged(LEAST_JETS, min_width=0)
    shares, errors = bins.values / bins.totals, np.sqrt(bins.variances) / bins.totals
    below = np.where(shares[1 - side] > 0, shares[1 - side], np.nan)
    ratio = shares[side] / below
    error = np.hypot(errors[side], ratio * errors[1 - side]) / below
    return Binned(np.clip(bins.edges, *pair.stretch(0, pair.size - 1)), ratio, error, error)


def of_samples(page: Page, result: Result | Refusal, pair: Pair, x_title: str) -> None:
    if isinstance(result, Refusal) or not result.estimator:
        panels = page.open([result], columns=2, note=independent_origin(page.names, result))
    else:
        fits, note = result.estimators, f"{independent_origin(page.names, result)}; {result.estimator} sets κ"
        panels = page.open([result], [2.6, 0.22 * (len(fits) + 1)], columns=2, note=note)
        for side, (symbol, best) in enumerate(_best(page, result)):
            _draw_fits(panels[side], pair, side, fits, best, symbol)
            kappas = {name: _side(estimate, side) for name, estimate in fits.items()}
            _kappa_rows(panels[2 + side], kappas | {"result": best}, symbol)
    _draw_ratios(panels, pair, bins_joined(result), x_title, page.text(f"{A} / {B}"), page.text(f"{B} / {A}"))


def of_labelled_jets(page: Page, result: Result, truth: Any, x_title: str) -> None:
    """`truth` is the result's, with none of its parts missing."""
    pair, fit = Pair.of(truth.quark, truth.gluon), truth.irreducibility
    panels = page.open([result], [2.35], columns=2, note=f"Labelled jets of the {A} sample")
    for side, (kappa, symbol) in enumerate(
        ((truth.kappa_qg, "κ(quarks/gluons)"), (truth.kappa_gq, "κ(gluons/quarks)"))
    ):
        _draw_fits(panels[side], pair, side, {"Fit": fit}, (kappa, _side(fit, side)[1]), symbol)
    _draw_ratios(panels, pair, bins_joined(result), x_title, "Quarks / gluons", "Gluons / quarks")


def against_range(page: Page, result: Result, scan: RangeScan, x_title: str) -> None:
    panels = page.open([result], columns=2, note=independent_origin(page.names, result))
    for side, (axes, (symbol, best)) in enumerate(zip(panels, _best(page, result), strict=True)):
        ends, kappas, errors = scan.ends[side], scan.kappas[side], scan.errors[side]
        _draw_result(axes, best, symbol)
        axes.errorbar(ends, kappas, errors, linestyle="", ms=3.6, label="κ if the range ends here", **SKY)
        x_axis(axes, x_title, [ends.min() - 0.05 * np.ptp(ends), ends.max() + 0.05 * np.ptp(ends)])
        axes.set(ylabel="κ up to this end of the range")


def _best(page: Page, result: Result) -> list[tuple[str, Kappa]]:
    """Each κ by its name, with its total error, and with the anchor of the estimator that set it."""
    assert result.estimator
    assert result.kappa_ab
    assert result.kappa_ba
    own = result.estimators[result.estimator]
    kappas = (result.kappa_ab, own.anchor_ab), (result.kappa_ba, own.anchor_ba)
    return list(zip(map(page.text, page.names.kappas(result)), kappas, strict=True))


def _side(estimate: Estimate, side: int) -> Kappa:
    return (estimate.kappa_ba, estimate.anchor_ba) if side else (estimate.kappa_ab, estimate.anchor_ab)


def _draw_ratios(panels: list[Axes], pair: Pair, joined: int, x_title: str, *y_titles: str) -> None:
    for side, (axes, y_title) in enumerate(zip(panels, y_titles, strict=False)):
        # The range has room below each estimator's marker for an arrow, and beside the outermost bins for anchors.
        below = [
            0.8 * np.asarray(line.get_ydata()).min() for line in axes.lines if line.get_marker() != "None"
        ]
        ratio = bin_ratio(pair.merged_at(np.arange(0, pair.size, joined)), side)
        points(axes, ratio, DATA | {"label": "Ratio in bins"}, share=0)
        x_axis(axes, x_title, ratio.edges[[0, -1]] + np.ptp(ratio.edges) * np.array([-0.02, 0.02]))
        y_axis(axes, y_title, [ratio], below, log=True, skip_noisy=True)


def _draw_fits(axes: Axes, pair: Pair, side: int, fits: dict[str, Estimate], best: Kappa, title: str) -> None:
    kappa, own = best
    _draw_result(axes, best, title)
    for name, estimate in fits.items():
        symbol, (found, anchor) = ESTIMATORS.get(name, SKY), _side(estimate, side)
        if estimate.ratio_curves is not None:
            curves = estimate.ratio_curves[:CURVES_SHOWN].T
            curves = np.where(curves > 0, curves, np.nan) ** (-1 if side else 1)
            axes.plot(pair.input_centres, curves, color=symbol["color"], lw=0.35, alpha=0.5, zorder=1.5)
        axes.hlines(found.value, anchor.low, anchor.high, symbol["color"], linewidth=1.3, zorder=4)
        axes.plot(anchor.position, found.value, " ", ms=5, mec="k", mew=0.5, zorder=5, label=name, **symbol)
    if not own.levelled:
        _limit_arrow(axes, (own.position, kappa.value), (0, -13), "black")


def _draw_result(axes: Axes, best: Kappa, title: str) -> None:
    kappa, anchor = best
    axes.axhspan(kappa.low, kappa.high, color="black", label="κ with its total error", **BAND)
    axes.axhline(kappa.value, color="black", linewidth=0.5)
    limit = "" if anchor.levelled else " (upper limit)"
    axes.set_title(f"{title} = {measured(kappa)}{limit}")


def _kappa_rows(axes: Axes, kappas: dict[str, Kappa], title: str) -> None:
    for row, (name, (found, anchor)) in enumerate(kappas.items()):
        symbol = ESTIMATORS.get(name, DATA)
        row_point(axes, found, row, symbol, band=0.6)
        if not anchor.levelled:
            _limit_arrow(axes, (found.value - found.stat, row), (-12, 0), symbol["color"])
    axes.axvline(kappas["result"][0].value, **GUIDE)
    axes.set(xlabel=title, xmargin=0.12)
    row_axis(axes, list(kappas))


def _limit_arrow(axes: Axes, tail: tuple[float, float], offset: tuple[float, float], colour: str) -> None:
    """An arrow from a point to `offset` points away: the true value may lie anywhere that way."""
    arrow = {"arrowstyle": "<-", "color": colour, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
    axes.annotate("", tail, offset, textcoords="offset points", arrowprops=arrow, in_layout=False)
