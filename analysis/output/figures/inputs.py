"""The two samples, with the fits and their pulls."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import scipy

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
            found = np.sign(counts - means) * np.sqrt(2 * np.abs(scipy.special.kl_div(counts, means)))
    return np.where(np.isfinite(found) & (expected > 0), found, np.nan)


def ratio_pulls(pair: Pair, expected: np.ndarray) -> np.ndarray:
    """One pull per bin for a fit of the ratio R alone; for Gaussian errors, (a − R b) / √(σ_a² + R² σ_b²)."""
    if not pair.unfolded:
        # With their sum fixed, the two counts share one degree of freedom.
        of_a, of_b = pulls(pair, expected)
        return np.copysign(np.hypot(of_a, of_b), of_a)
    weights = expected[::-1] * [[1], [-1]]
    error = np.sqrt((weights**2 * pair.variances).sum(axis=0))
    return (weights * pair.values).sum(axis=0) / np.where(error > 0, error, np.nan)


def filled_range(pair: Pair) -> tuple[float, float]:
    return pair.stretch(0, pair.size - 1)


def plot_inputs(results: Results, result: Result | None = None, *, style: str | None = None) -> Figure:
    """Both samples at unit area, with the fit that sets the result, the paper's fit, and their pulls."""
    result = chosen(result, results.results, lambda one: one.a and one.b, "samples to draw")
    assert result.a
    assert result.b
    starts = shown_starts(result)
    fine = Pair.of(result.a.histogram, result.b.histogram)
    pair = fine.merged_at(starts)
    fits = {
        name: _summed(estimate.expected, fine, starts)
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


def _summed(expected: np.ndarray, fine: Pair, starts: np.ndarray) -> np.ndarray:
    """The fit in wider bins; NaN in those that hold jets outside its range."""
    empty = np.isnan(expected) & (fine.values == 0).all(axis=0)
    return np.add.reduceat(np.where(empty, 0, expected), starts, axis=1)


def _fit_lines(panel: Panel, pair: Pair, name: str, densities: np.ndarray, dashes: str) -> None:
    for density, sample in zip(densities, (looks.SAMPLE_A, looks.SAMPLE_B), strict=True):
        if name == FITS_SHAPES:
            panel.line(_centres(pair), density, looks.Look(looks.BLACK, dashes=dashes), linewidth=0.6)
        else:
            steps = np.repeat(pair.edges, 2)[1:-1], np.repeat(density, 2)
            panel.line(*steps, looks.Look(sample.colour, dashes=dashes), linewidth=0.6)
    panel.key(name if name.endswith("fit") else f"{name} fit", looks.Look(looks.BLACK, dashes=dashes))


def _pull_panel(panel: Panel, pair: Pair, name: str, expected: np.ndarray, fit: FitQuality) -> None:
    panel.boxes(filled_range(pair), (-2, 2), looks.GREY, alpha=0.15)
    panel.guide(0)
    if name == FITS_SHAPES:
        shown = dict(zip((looks.SAMPLE_A, looks.SAMPLE_B), pulls(pair, expected), strict=True))
    else:
        shown = {looks.DATA: ratio_pulls(pair, expected)}
    for look, found in shown.items():
        panel.markers(_centres(pair), found, look)
    largest = np.nanmax(np.abs(list(shown.values())), initial=3)
    quality = "" if fit.deviance is None else f": deviance {fit.deviance:.0f} for {fit.dof} dof"
    panel.note(f"{name}{'' if name == FITS_SHAPES else ' of A/B'}{quality}", 0.97, 0.91)
    reach = min(1.3 * largest, 9)
    panel.y_axis("Pull", (-reach, 1.7 * reach))
    panel.axes.set_yticks(np.array([-1, 0, 1]) * int(0.85 * reach))
