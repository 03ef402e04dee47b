"""The two samples, with the fits and their pulls."""

from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes

from jettopics.topics.kappa.pair import Pair

from ...results.records import Refusal, Result
from ..curves import DENSITY
from .marks import DATA, GUIDE, SAMPLES, A, B, marker_size, points
from .page import Page
from .ranges import extent, x_axis, y_axis, y_limits
from .samples import bins_joined, density, drawable_samples, rebinned
from .text import independent_origin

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


def samples(page: Page, result: Result | Refusal, x_title: str) -> None:
    joined = bins_joined(result)
    curves = {role: rebinned(density(one), joined) for role, one in drawable_samples(result).items()}
    fitted = [name for name, found in result.estimators.items() if found and found.expected is not None]
    fits = [name for name in fitted if name in (result.estimator, FITS_SHAPES)]
    panels = page.open([result], [2.3] + [0.8] * len(fits), note=independent_origin(page.names, result))
    top, *lower = panels
    for role, curve in curves.items():
        points(top, curve, SAMPLES[role] | {"label": A if role == "a" else B}, share=0)
    if isinstance(result, Result):
        for axes, name in zip(lower, fits, strict=True):
            _draw_fit(top, axes, result, name, joined)
    y_axis(top, DENSITY, curves.values(), guide=0)
    x_axis(
        panels[-1],
        x_title,
        [extent(curve.edges, curve.values != 0) for curve in curves.values()],
        curve.edges,
    )


def _draw_fit(top: Axes, lower: Axes, result: Result, name: str, joined: int) -> None:
    """The fit over the samples, and its pulls below them."""
    fine = Pair.of(result.a.histogram, result.b.histogram)
    starts, expected = np.arange(0, fine.size, joined), np.asarray(result.estimators[name].expected)
    # A wide bin has no fit only if it holds jets outside the fit's range.
    empty = np.isnan(expected) & (fine.values == 0).all(axis=0)
    pair, expected = fine.merged_at(starts), np.add.reduceat(np.where(empty, 0, expected), starts, axis=1)
    centres, fitted = (pair.edges[:-1] + pair.edges[1:]) / 2, expected / pair.totals / np.diff(pair.edges)
    line: dict[str, Any] = {"linestyle": "-" if name == result.estimator else "--", "linewidth": 0.6}
    top.plot([], [], color="black", label=name if name.endswith("fit") else f"{name} fit", **line)
    if name == FITS_SHAPES:
        top.plot(centres, fitted.T, color="black", **line)
        shown = list(zip(SAMPLES.values(), pulls(pair, expected), strict=True))
    else:
        for values, symbol in zip(fitted, SAMPLES.values(), strict=True):
            top.stairs(values, pair.edges, baseline=None, color=symbol["color"], **line)
        shown = [(DATA, ratio_pulls(pair, expected))]
    lower.axhspan(-2, 2, color="grey", alpha=0.15, linewidth=0)
    lower.axhline(0, **GUIDE)
    for symbol, found in shown:
        lower.plot(centres, found, linestyle="", markersize=marker_size(pair.size), **symbol)
    fit = result.estimators[name].fit
    quality = "" if fit.deviance is None else f": deviance {fit.deviance:.0f} for {fit.dof} dof"
    lower.set_title(name + quality, loc="right", size="small")
    # Beyond 9σ the size of a pull no longer matters, and the others would be flattened.
    reach = min(1.3 * np.nanmax(np.abs([found for _, found in shown]), initial=3), 9)
    y_limits(lower, "Pull", -reach, reach)
    lower.set_yticks(np.array([-1, 0, 1]) * int(0.7 * reach))
