"""The two samples, with the fits and their pulls."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import kl_div

from jettopics.topics import Binned
from jettopics.topics.kappa import FitQuality
from jettopics.topics.kappa.pair import Pair

from ...results import Result, Results
from ..tables import DENSITY
from . import looks
from .choosing import chosen
from .panel import Panel
from .rebinning import shown_starts
from .sheet import sheet
from .text import pt_window, sample_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# This estimator models both histograms. The others model their ratio, and take each bin's sum from the data.
FITS_SHAPES = "skew-normal"


def pulls(pair: Pair, expected: np.ndarray) -> np.ndarray:
    """(2, bins) each bin's distance from the fit in σ; for counts n, the deviance residual

    ± √(2 (μ − n + n ln(n/μ))).
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        if pair.unfolded:
            found = (pair.values - expected) / np.sqrt(pair.variances)
        else:
            counts, means = np.maximum(pair.counts, 0), expected / pair.scales
            found = np.sign(counts - means) * np.sqrt(2 * np.abs(kl_div(counts, means)))
    return np.where(np.isfinite(found) & (expected > 0), found, np.nan)


def filled_range(pair: Pair) -> tuple[float, float]:
    return pair.stretch(0, pair.size - 1)


def plot_inputs(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """Both samples at unit area, with the fit that sets the result, the paper's fit, and their pulls."""
    result = chosen(result, results.results, lambda one: one.a and one.b, "samples to draw")
    assert result.a
    assert result.b
    starts = shown_starts(result)
    pair = Pair.of(result.a.histogram, result.b.histogram).merged_at(starts)
    fits = {
        name: _summed(estimate.expected, starts)
        for name, estimate in result.estimators.items()
        if estimate.expected is not None and name in (result.estimator, FITS_SHAPES)
    }
    norm = pair.totals * np.diff(pair.edges)
    with sheet(style, result.title, pt_window(result), "", [1.9, *[0.7] * len(fits)]) as page:
        top, *lower = page.panels
        errors = np.sqrt(pair.variances) / norm
        samples = zip(
            pair.values / norm, errors, (looks.SAMPLE_A, looks.SAMPLE_B), sample_names(result), strict=True
        )
        for values, error, look, name in samples:
            top.points(Binned(pair.edges, values, error, error), look, name, band=False)
        for panel, (name, expected) in zip(lower, fits.items(), strict=True):
            _fit_lines(top, pair, name, expected / norm, "-" if name == result.estimator else "--")
            _pull_panel(panel, pair, name, expected, result.estimators[name].fit)
        top.guide(0)
        top.y_axis(DENSITY)
        for panel in page.panels:
            title = results.axes[result.observable].title if panel is page.panels[-1] else None
            panel.x_axis(title, *filled_range(pair))
    return page.figure


def _centres(pair: Pair) -> np.ndarray:
    return (pair.edges[:-1] + pair.edges[1:]) / 2


def _summed(expected: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The fit in wider bins; NaN only in those that lie wholly outside its range."""
    fitted = np.logical_or.reduceat(np.isfinite(expected), starts, axis=1)
    return np.where(fitted, np.add.reduceat(np.nan_to_num(expected), starts, axis=1), np.nan)


def _fit_lines(panel: Panel, pair: Pair, name: str, densities: np.ndarray, dashes: str) -> None:
    for density, sample in zip(densities, (looks.SAMPLE_A, looks.SAMPLE_B), strict=True):
        if name == FITS_SHAPES:
            panel.line(_centres(pair), density, looks.Look(looks.BLACK, dashes=dashes), linewidth=0.6)
        else:
            steps = np.repeat(pair.edges, 2)[1:-1], np.repeat(density, 2)
            panel.line(*steps, looks.Look(sample.colour, dashes=dashes), linewidth=0.6)
    panel.key(name if name.endswith("fit") else f"{name} fit", looks.Look(looks.BLACK, dashes=dashes))


def _pull_panel(panel: Panel, pair: Pair, name: str, expected: np.ndarray, fit: FitQuality) -> None:
    of_a, of_b = pulls(pair, expected)
    panel.boxes(filled_range(pair), (-2, 2), looks.GREY, alpha=0.15)
    panel.guide(0)
    if name == FITS_SHAPES:
        panel.markers(_centres(pair), of_a, looks.SAMPLE_A)
        panel.markers(_centres(pair), of_b, looks.SAMPLE_B)
    else:
        # With their sum fixed, A and B share one degree of freedom.
        panel.markers(_centres(pair), np.copysign(np.hypot(of_a, of_b), of_a), looks.DATA)
    largest = np.nanmax(np.abs([*of_a, *of_b, 3]))
    quality = "" if fit.deviance is None else f": deviance {fit.deviance:.0f} for {fit.dof} dof"
    panel.note(f"{name}{'' if name == FITS_SHAPES else ' of A/B'}{quality}", 0.97, 0.91)
    reach = min(1.3 * largest, 9)
    panel.y_axis("Pull", (-reach, 1.7 * reach))
    panel.axes.set_yticks(np.array([-1, 0, 1]) * int(0.85 * reach))
