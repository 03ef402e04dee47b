"""An estimator's raw answer, and its conversion to the public record.

Estimators always see the lower sample first, so the first κ is anchored on the high side.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import Anchor, FitQuality, KappaEstimate, Mode
from jettopics.topics.quantity import Quantity

DRAWS = 2000
CURVES = 50
# The first κ is the minimum of the ratio, the second that of its inverse.
SIGNS = np.array([1.0, -1.0])
# The range error is the shift of κ when this many of the outermost jets are left out.
OUTERMOST_JETS = 30
KAPPA_RANGE = (1e-6, 1 - 1e-6)


class NotApplicableError(Exception):
    """An estimator cannot work on this input."""


@dataclass(frozen=True, eq=False)
class Reading:
    """Both κ as one estimator reads them. Arrays over bins follow the user's bins.

    Attributes:
        kappa: (2,) the values.
        stat: (2, 2) their statistical covariance.
        response: (2, 2, bins) their derivatives by the contents of each sample.
        anchors: The position, start and end of each anchor.
        systematics: Further variances of the two κ, by source.
        posterior: (DRAWS, 2) draws with the statistical error, if the estimator makes its own.
        levelled: (2,) whether the ratio has stopped falling at each anchor, if the estimator can tell.
    """

    kappa: np.ndarray
    stat: np.ndarray
    response: np.ndarray
    anchors: list[tuple[float, float, float]]
    fit: FitQuality = field(default_factory=FitQuality)
    systematics: dict[str, np.ndarray] = field(default_factory=dict)
    expected: np.ndarray | None = None
    ratio_curves: np.ndarray | None = None
    posterior: np.ndarray | None = None
    levelled: np.ndarray = field(default_factory=lambda: np.zeros(2, dtype=bool))

    @property
    def variance(self) -> np.ndarray:
        """The total variance of each κ."""
        return np.diag(self.stat) + sum(self.systematics.values())


def kappa_response(bins: Pair, influence: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The derivatives of both κ by the contents, from those by each bin's ln(p_A/p_B), `influence`.

    p = content / total, so a bin also acts through the total.
    """
    influence = influence[..., None, :]
    return SIGNS[:, None] * (influence / expected - influence.sum(axis=-1, keepdims=True) / bins.totals)


def inner_bins(jets: np.ndarray) -> slice:
    """The bins that remain when the outermost jets are left out at both ends."""
    outermost = min(OUTERMOST_JETS, jets.sum() / 20)
    start, cut = (int(np.argmax(np.cumsum(inwards) > outermost)) for inwards in (jets, jets[::-1]))
    return slice(start, jets.size - cut)


def publish(name: str, reading: Reading, levelled: np.ndarray, swap: bool, seed: int) -> KappaEstimate:
    """The public record, with the samples back in the user's order if `swap`."""
    order = slice(None, None, -1 if swap else 1)
    sides = range(2)[order]
    kappa = np.clip(reading.kappa, *KAPPA_RANGE)
    stat, error = np.sqrt(np.diag(reading.stat)), np.sqrt(reading.variance)
    stat_draws, draws = _draw(reading, kappa, np.random.default_rng(seed))
    quantities = [Quantity(float(kappa[side]), float(error[side]), float(stat[side])) for side in sides]
    anchors = [Anchor(*reading.anchors[side], bool(levelled[side])) for side in sides]
    parts = {"stat": stat} | {source: np.sqrt(variance) for source, variance in reading.systematics.items()}
    modes = tuple(Mode(m.deviance, *[m.kappa_ab, m.kappa_ba][order]) for m in reading.fit.rival_modes)
    return KappaEstimate(
        estimator=name,
        kappa_ab=quantities[0],
        kappa_ba=quantities[1],
        draws=draws[:, order],
        stat_draws=stat_draws[:, order],
        response=reading.response[order, order].reshape(2, -1),
        anchor_ab=anchors[0],
        anchor_ba=anchors[1],
        fit=replace(reading.fit, rival_modes=modes),
        expected=None if reading.expected is None else reading.expected[order],
        ratio_curves=None if reading.ratio_curves is None else reading.ratio_curves ** (-1 if swap else 1),
        error_parts={source: tuple(part[order].tolist()) for source, part in parts.items()},
    )


def _draw(reading: Reading, kappa: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Joint draws with the statistical error, and the same ones with the other errors added."""
    if reading.posterior is None:
        shifts = rng.multivariate_normal(
            np.zeros(2), reading.stat, DRAWS, method="eigh", check_valid="ignore"
        )
        stat_draws = _within_unit_interval(shifts, kappa, np.diag(reading.stat))
    else:
        shifts = reading.posterior - kappa
        stat_draws = np.clip(reading.posterior, *KAPPA_RANGE)
    further = np.sqrt(np.maximum(reading.variance - np.diag(reading.stat), 0))
    return stat_draws, _within_unit_interval(
        shifts + further * rng.standard_normal((DRAWS, 2)), kappa, reading.variance
    )


def _within_unit_interval(shifts: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Beta distributions of the given moments, with the ranks of `shifts`: clipping would move the mean."""
    concentration = np.maximum(mean * (1 - mean) / np.maximum(variance, 1e-14) - 1, 0.1)
    scores = (shifts - shifts.mean(axis=0)) / np.maximum(shifts.std(axis=0), 1e-300)
    grid = np.linspace(-5, 5, 61)
    columns = [
        np.interp(
            score,
            grid,
            scipy.special.betaincinv(total * centre, total * (1 - centre), scipy.special.ndtr(grid)),
        )
        for score, centre, total in zip(scores.T, mean, concentration, strict=True)
    ]
    return np.clip(np.column_stack(columns), 0, KAPPA_RANGE[1])
