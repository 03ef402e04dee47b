"""The ratios of two histograms, and the κ that are read off their minima."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any, cast, get_args

import numpy as np

from jettopics.topics import Binned, Quantity
from jettopics.topics.kappa import Anchor, EstimatorName
from jettopics.topics.kappa.pair import Pair

from ...results import Estimate, Refusal, Result, Results
from ..grouping import demixed
from ..wording import measured
from .choosing import chosen
from .layout import new_figure
from .marks import limit_arrow, points, row_point
from .ranges import row_axis, x_axis, y_axis
from .rebinning import bins_joined
from .symbols import BAND, DATA, GUIDE, SERIES, SKY
from .text import origin

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sparse bins are shown merged until both samples together have this many jets, so that a ratio's error means something.
LEAST_JETS = 20
# Enough draws of a fit to show their spread; more only blacken the figure.
CURVES_SHOWN = 24
ESTIMATORS = dict(zip(get_args(EstimatorName), cycle(SERIES[1:])))


def bin_ratio(pair: Pair, side: int) -> Binned:
    """p_A/p_B for `side` 0 and p_B/p_A for 1; NaN where the denominator is not above zero."""
    bins = pair if pair.unfolded else pair.merged(LEAST_JETS, min_width=0)
    shares, errors = bins.values / bins.totals, np.sqrt(bins.variances) / bins.totals
    below = np.where(shares[1 - side] > 0, shares[1 - side], np.nan)
    ratio = shares[side] / below
    error = np.hypot(errors[side], ratio * errors[1 - side]) / below
    return Binned(np.clip(bins.edges, *pair.stretch(0, pair.size - 1)), ratio, error, error)


def sample_pair(result: Result | Refusal) -> Pair | None:
    """Both samples. Those of a refusal may have no ratio: they may be empty, or lack errors or common bins."""
    try:
        return Pair.of(result.a.histogram, result.b.histogram) if result.a and result.b else None
    except ValueError:
        return None


def has_irreducibility(result: Result | Refusal) -> bool:
    return bool(result.truth and result.truth.irreducibility and result.truth.quark and result.truth.gluon)


def plot_ratios(
    results: Results, result: Result | Refusal | None = None, *, style: str | None = None
) -> Figure:
    """A/B and B/A with each estimator's curves, anchor and κ. An arrow marks a κ that is an upper limit."""
    result = chosen(result, results.results, sample_pair, "ratio of samples")
    heights, subtitle = [2.3], origin(result)
    if isinstance(result, Result):
        heights = [2.55, 0.2 * (len(result.estimators) + 1)]
        subtitle += f"; {result.estimator} sets the result"
    with new_figure(style, result.title, subtitle, result.pt, heights, columns=2, sharex=False) as figure:
        pair = cast(Pair, sample_pair(result))
        for side, (axes, index) in enumerate(zip(figure.axes, ("AB", "BA"), strict=False)):
            kappas = []
            if isinstance(result, Result):
                kappa, fits = (result.kappa_ab, result.kappa_ba)[side], result.estimators
                anchor = _side(fits[result.estimator], side)[1]
                kappas = _draw_fits(axes, pair, side, fits, kappa, anchor, index)
                _kappa_rows(figure.axes[2 + side], side, fits, kappa, anchor, index)
            _draw_ratio(axes, results, result, pair, side, f"Ratio {index[0]}/{index[1]}", kappas)
    return figure


def plot_irreducibility(
    results: Results, result: Result | None = None, *, style: str | None = None
) -> Figure:
    """The ratios of A's labelled quark and gluon jets. DEMIX assumes that their minima, κ_qg and κ_gq, are 0."""
    result = chosen(result, demixed(results), has_irreducibility, "labelled jets that give κ_qg and κ_gq")
    truth: Any = result.truth
    pair, fit = Pair.of(truth.quark, truth.gluon), truth.irreducibility
    sides = ((truth.kappa_qg, "qg", "Quarks / gluons"), (truth.kappa_gq, "gq", "Gluons / quarks"))
    with new_figure(style, result.title, "Labelled jets of sample A", result.pt, [2.3], columns=2) as figure:
        for side, (axes, (kappa, index, label)) in enumerate(zip(figure.axes, sides, strict=True)):
            kappas = _draw_fits(axes, pair, side, {"Fit": fit}, kappa, _side(fit, side)[1], index)
            _draw_ratio(axes, results, result, pair, side, label, kappas)
    return figure


def _side(estimate: Estimate, side: int) -> tuple[Quantity, Anchor]:
    return (estimate.kappa_ba, estimate.anchor_ba) if side else (estimate.kappa_ab, estimate.anchor_ab)


def _draw_ratio(
    axes: Axes,
    results: Results,
    result: Result | Refusal,
    pair: Pair,
    side: int,
    label: str,
    kappas: list[float],
) -> None:
    ratio = bin_ratio(pair.merged_at(np.arange(0, pair.size, bins_joined(result))), side)
    points(axes, ratio, DATA | {"label": "Ratio in bins"}, band=False)
    # With room beside the outermost bins, where anchors often lie, and below each κ for its arrow.
    span = ratio.edges[[0, -1]] + 0.02 * np.ptp(ratio.edges) * np.array([-1, 1])
    x_axis(axes, results.axes[result.observable].title, span)
    y_axis(axes, label, [ratio], [0.8 * kappa for kappa in kappas], log=True, skip_noisy=True)


def _draw_fits(
    axes: Axes, pair: Pair, side: int, fits: Mapping[str, Estimate], kappa: Quantity, own: Anchor, index: str
) -> list[float]:
    """Draw the result's κ and each estimator's curves and anchor, and return the estimators' κ."""
    axes.axhspan(kappa.low, kappa.high, color="black", label="κ with its total error", **BAND)
    axes.axhline(kappa.value, color="black", linewidth=0.5)
    for name, estimate in fits.items():
        symbol, (found, anchor) = ESTIMATORS.get(name, SKY), _side(estimate, side)
        if estimate.ratio_curves is not None:
            curves = estimate.ratio_curves[:CURVES_SHOWN].T
            curves = np.where(curves > 0, curves, np.nan) ** (-1 if side else 1)
            axes.plot(
                pair.input_centres, curves, color=symbol["color"], linewidth=0.35, alpha=0.5, zorder=1.5
            )
        axes.hlines(found.value, anchor.low, anchor.high, symbol["color"], linewidth=1.3, zorder=4)
        axes.plot(
            anchor.position, found.value, ls="", ms=5, mec="black", mew=0.5, zorder=5, label=name, **symbol
        )
    if not own.levelled:
        limit_arrow(axes, (own.position, kappa.value), (0, -13), "black")
    axes.set_title(
        rf"$\kappa_\mathrm{{{index}}}$ = {measured(kappa)}" + " (upper limit)" * (not own.levelled)
    )
    return [_side(estimate, side)[0].value for estimate in fits.values()]


def _kappa_rows(
    axes: Axes, side: int, fits: Mapping[str, Estimate], kappa: Quantity, own: Anchor, index: str
) -> None:
    rows = {name: (*_side(estimate, side), ESTIMATORS.get(name, SKY)) for name, estimate in fits.items()}
    rows["result"] = (kappa, own, DATA)
    for row, (found, anchor, symbol) in enumerate(rows.values()):
        row_point(axes, found, row, symbol, band=0.6)
        if not anchor.levelled:
            limit_arrow(axes, (found.value - found.stat, row), (-12, 0), symbol["color"])
    axes.axvline(kappa.value, **GUIDE)
    axes.set(xlabel=rf"$\kappa_\mathrm{{{index}}}$", xmargin=0.1)
    row_axis(axes, list(rows))
