"""From an estimator's fit to the public record, with its intervals and draws."""

from dataclasses import replace

import numpy as np
import scipy

from jettopics.topics.kappa.kappa_fit import DRAWS, KappaFit
from jettopics.topics.kappa.records import Anchor, KappaEstimate, Mode
from jettopics.topics.quantity import Quantity

# The topics are divided by 1 − κ, and a beta distribution needs a mean above zero.
KAPPA_RANGE = (1e-6, 1 - 1e-6)


def to_estimate(name: str, fit: KappaFit, swap: bool, seed: int) -> KappaEstimate:
    """The public record, with the samples back in the user's order if `swap`."""
    order = slice(None, None, -1 if swap else 1)
    kappa = np.clip(fit.kappa, *KAPPA_RANGE)
    quantities, parts = zip(*(_interval(fit, side) for side in range(2)), strict=True)
    stat_draws, scores = _draw(fit, kappa, np.random.default_rng(seed))
    anchors = [Anchor(*place, bool(level)) for place, level in zip(fit.anchors, fit.levelled, strict=True)]
    modes = tuple(Mode(m.deviance, *[m.kappa_ab, m.kappa_ba][order]) for m in fit.fit.rival_modes)
    (kappa_ab, kappa_ba), (anchor_ab, anchor_ba) = quantities[order], anchors[order]
    parts_ab, parts_ba = parts[order]
    return KappaEstimate(
        estimator=name,
        kappa_ab=kappa_ab,
        kappa_ba=kappa_ba,
        draws=_within_intervals(scores, quantities)[:, order],
        stat_draws=stat_draws[:, order],
        response=fit.response[order, order].reshape(2, -1),
        anchor_ab=anchor_ab,
        anchor_ba=anchor_ba,
        fit=replace(fit.fit, rival_modes=modes),
        expected=None if fit.expected is None else fit.expected[order],
        ratio_curves=None if fit.ratio_curves is None else fit.ratio_curves ** (-1 if swap else 1),
        error_parts={source: (parts_ab[source], parts_ba[source]) for source in parts_ab},
    )


def with_error_part(estimate: KappaEstimate, source: str, shifts: np.ndarray) -> KappaEstimate:
    """Adds a source that acts both ways, given as (DRAWS, 2) draws of its shifts of both κ."""
    quantities, parts = [], []
    for side, old in enumerate((estimate.kappa_ab, estimate.kappa_ba)):
        added = float(np.sqrt(np.mean(shifts[:, side] ** 2)))
        known = {name: part[side] for name, part in estimate.error_parts.items()} | {source: added}
        quantity, bounded = _bounded(old.value, known)
        quantities.append(quantity)
        parts.append(bounded)
    return replace(
        estimate,
        kappa_ab=quantities[0],
        kappa_ba=quantities[1],
        draws=_within_intervals(_normal_scores(estimate.draws + shifts), tuple(quantities)),
        error_parts={name: (parts[0][name], parts[1][name]) for name in parts[0]},
    )


def _interval(fit: KappaFit, side: int) -> tuple[Quantity, dict[str, float]]:
    variances = {"stat": np.diag(fit.stat), **fit.systematics, "plateau": fit.further_fall**2}
    parts = {source: float(np.sqrt(max(variance[side], 0))) for source, variance in variances.items()}
    return _bounded(float(np.clip(fit.kappa[side], *KAPPA_RANGE)), parts)


def _bounded(value: float, parts: dict[str, float]) -> tuple[Quantity, dict[str, float]]:
    """κ with its interval, cut to [0, 1], and the parts of the interval's longer side.

    All parts act both ways, except "plateau", which acts downwards and is the first to give way to a bound.
    """
    both_ways = {source: part for source, part in parts.items() if source != "plateau"}
    width = float(np.linalg.norm(list(both_ways.values())))
    below = min(float(np.hypot(width, parts.get("plateau", 0))), value)
    above = min(width, KAPPA_RANGE[1] - value)
    error = max(below, above)
    shrink = error / width if error < width else 1.0
    parts = {source: part * shrink for source, part in both_ways.items()}
    parts["plateau"] = float(np.sqrt(max(error**2 - width**2, 0)))
    return Quantity(value, error, min(parts["stat"], error), low=value - below, high=value + above), parts


def _draw(fit: KappaFit, kappa: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Joint draws with the statistical error, and their normal scores once the other errors are added."""
    variances = np.maximum(np.diag(fit.stat), 1e-300)
    if fit.posterior is None:
        correlation = np.clip(fit.stat[0, 1] / np.sqrt(variances).prod(), -1, 1)
        first, second = _uncorrelated_normals(rng)
        scores = np.column_stack([first, correlation * first + np.sqrt(1 - correlation**2) * second])
        shifts, stat_draws = scores * np.sqrt(variances), _beta_draws(scores, kappa, variances)
    else:
        shifts, stat_draws = fit.posterior - kappa, np.clip(fit.posterior, *KAPPA_RANGE)
    further = np.sqrt(np.maximum(fit.variance - variances, 0) + fit.further_fall**2 / 2)
    return stat_draws, _normal_scores(shifts + further * rng.standard_normal((DRAWS, 2)))


def _uncorrelated_normals(rng: np.random.Generator) -> np.ndarray:
    """(2, DRAWS) with exactly zero means and unit covariance, so that the draws carry no noise of their own."""
    normals = rng.standard_normal((2, DRAWS))
    normals -= normals.mean(axis=1, keepdims=True)
    return np.linalg.solve(np.linalg.cholesky(np.cov(normals)), normals)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """The quantiles of a standard normal, in the order of each column of `draws`."""
    return scipy.special.ndtri((draws.argsort(axis=0).argsort(axis=0) + 0.5) / len(draws))


def _beta_draws(scores: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Beta distributions of the given moments, at the normal `scores`: clipping would move the mean."""
    concentration = np.maximum(mean * (1 - mean) / np.maximum(variance, 1e-14) - 1, 0.1)
    grid = np.linspace(-5, 5, 61)
    shares = scipy.special.ndtr(grid)
    columns = [
        np.interp(score, grid, scipy.special.betaincinv(total * centre, total * (1 - centre), shares))
        for score, centre, total in zip(scores.T, mean, concentration, strict=True)
    ]
    return np.clip(np.column_stack(columns), 0, KAPPA_RANGE[1])


def _within_intervals(scores: np.ndarray, kappas: tuple[Quantity, ...]) -> np.ndarray:
    """Draws with each κ as their median and its interval as their central 68%.

    They follow a normal of its own width on either side, and beyond the interval bend away from 0 and 1.
    """
    value, low, high = np.array([[kappa.value, kappa.low, kappa.high] for kappa in kappas]).T
    side = np.where(scores < 0, value - low, high - value)
    room = np.maximum(np.where(scores < 0, low, KAPPA_RANGE[1] - high), 1e-12)
    beyond = room * np.tanh(side * np.maximum(np.abs(scores) - 1, 0) / room)
    return np.clip(value + side * np.clip(scores, -1, 1) + np.sign(scores) * beyond, 0, KAPPA_RANGE[1])
