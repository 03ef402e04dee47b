"""Weights that give γ+jet the quark spectrum of dijets, so that the medium meets the same jets in both.

The boson is not quenched. So a weight in its pT, chosen without a medium, means the same with one.
"""

from dataclasses import dataclass

import numpy as np

from .uncertain import Assumption

MATCHING = Assumption("matching")
# Jets below this quantile of the boson sample's multiplicity stand for quarks. In pp, nine in ten of such dijets are.
QUARK_RICH = 0.3
# The slopes are fitted in at most this many cells of pT and of η, with at least so many jets of each sample in each.
PT_CELLS, ETA_CELLS, JETS_PER_CELL = 8, 3, 30
# Keeps a power that a narrow window hardly measures near 0.
POWER_PRIOR = 1.0
# A power law describes the ratio of the spectra only so well, also in the harder jets that the medium brings down.
POWER_ERROR = 0.1
# η is matched if the samples differ in it by this many σ.
ETA_SIGNIFICANCE = 3.0
# Weights that would cost more of the effective jets than this are no small correction.
LEAST_KEPT = 0.3
# A boson's pT that follows the jet's by a smaller power gives no hold on the spectrum.
LEAST_HOLD = 0.1
# The power that each pT asks for may vary by this much. Less than that enters the error.
MOST_BEND = 0.4
# In a narrow window, noise alone bends by far more, so a bend counts only beyond this many σ.
BEND_SIGNIFICANCE = 4.0
STEPS = 4
# A boson below this share of the lowest jet pT was mostly radiated from a dijet. Such events would get heavy weights.
SOFTEST_BOSON = 0.6


@dataclass(frozen=True, eq=False)
class Kinematics:
    """One sample, with an entry per jet. Only one of two samples has `boson_pt`."""

    weight: np.ndarray
    pt: np.ndarray
    eta: np.ndarray
    multiplicity: np.ndarray
    boson_pt: np.ndarray | None = None


@dataclass(frozen=True)
class Matching:
    """The weight (pT,boson / pivot)^(−power) exp(eta_slope η²), with η the jet's. It stops growing below `floor`."""

    power: float
    power_error: float
    eta_slope: float
    pivot: float
    floor: float = 0.0

    def weights(self, boson_pt: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """
        Example:
            >>> Matching(0.5, 0.1, 0, pivot=100).weights(np.array([100, 400]), np.zeros(2))
            array([1. , 0.5])
        """
        return np.exp(self.eta_slope * eta**2 - self.power * _log_pt(boson_pt, self.pivot, self.floor))

    def relative_errors(self, boson_pt: np.ndarray) -> np.ndarray:
        """The relative change of the weights if the power is higher by its error."""
        return -self.power_error * _log_pt(boson_pt, self.pivot, self.floor)


def _log_pt(boson_pt: np.ndarray, pivot: float, floor: float) -> np.ndarray:
    # A placeholder in place of a boson must not get an enormous weight.
    return np.log(np.where(boson_pt > 0, boson_pt, pivot).astype(np.float64).clip(floor) / pivot)


class UnmatchedError(ValueError):
    """The spectra of these samples cannot be matched."""


def quark_rich(boson: Kinematics, other: Kinematics) -> tuple[np.ndarray, np.ndarray]:
    """Which jets of either sample have few particles for their pT. Each counts with a share from 0 to 1."""
    weight = np.abs(boson.weight)
    rise = np.polyfit(np.log(boson.pt), np.sqrt(np.abs(boson.multiplicity)), 1, w=np.sqrt(weight))
    own, theirs = (
        np.sqrt(np.abs(side.multiplicity)) * np.sign(side.multiplicity) / np.polyval(rise, np.log(side.pt))
        for side in (boson, other)
    )
    low, high = np.quantile(own, [QUARK_RICH - 0.1, QUARK_RICH + 0.1], weights=weight, method="inverted_cdf")
    # A sharp cut on whole numbers would make steps in pT.
    first, second = (np.clip((high - values) / max(high - low, 1e-9), 0, 1) for values in (own, theirs))
    return first, second


def match_spectra(boson: Kinematics, other: Kinematics) -> Matching:
    """The weight with which ln(N_boson / N_other) of the quark-rich jets has no slope in ln pT, nor in η².

    Raises:
        UnmatchedError: If the jets are too few, or no moderate weight does that.
    """
    assert boson.boson_pt is not None
    if min(len(boson.pt), len(other.pt)) < 2 * JETS_PER_CELL / QUARK_RICH or not np.ptp(boson.pt):
        raise UnmatchedError("there are too few jets to measure their spectra")
    ratio = _CellRatio.of(boson, other)
    pivot = float(np.exp(np.average(np.log(boson.pt), weights=np.abs(boson.weight))))
    floor = SOFTEST_BOSON * float(boson.pt.min())
    # The logarithm of the weight is linear in these.
    terms = np.array([-_log_pt(boson.boson_pt, pivot, floor), boson.eta.astype(np.float64) ** 2])
    slopes, covariance, response = ratio.slopes(np.ones(len(boson.pt)), terms)
    if -response[0, 0] < LEAST_HOLD:
        raise UnmatchedError("the boson's pT does not follow the jet's")

    with_eta = len(slopes) > 1 and slopes[1] ** 2 > ETA_SIGNIFICANCE**2 * covariance[1, 1]
    free, parameters = slice(1 + with_eta), np.zeros(2)
    error = np.sqrt(covariance[0, 0]) / -response[0, 0]
    for _ in range(STEPS):
        parameters[free] -= np.linalg.solve(response[free, free], slopes[free]).clip(-5, 5)
        slopes, _, response = ratio.slopes(np.exp(parameters @ terms), terms)
    bend = ratio.bend(np.exp(parameters @ terms)) / abs(response[0, 0])
    if not bend < MOST_BEND:
        raise UnmatchedError(
            "their ratio is no power law, as when the boson's threshold lies within the jets' range"
        )
    trust = 1 / (1 + (error / POWER_PRIOR) ** 2)
    found = Matching(
        float(trust * parameters[0]),
        float(np.linalg.norm([np.sqrt(trust) * error, POWER_ERROR, bend])),
        float(parameters[1]),
        pivot,
        floor,
    )
    before, after = (
        w.sum() ** 2 / (w @ w)
        for w in (boson.weight, boson.weight * found.weights(boson.boson_pt, boson.eta))
    )
    if not after > LEAST_KEPT * before:
        raise UnmatchedError("they differ so much that the weights would leave too few effective jets")
    return found


@dataclass(frozen=True, eq=False)
class _CellRatio:
    """The quark-rich jets of two samples in cells of pT and η, where both have jets.

    Attributes:
        cells: The cell of each jet of the boson sample.
        weight: Its weight among the quark-rich jets.
        others: (cells,) the summed weight of the other sample's.
        design: (cells, 2 or 3) ones, and the means of ln pT and perhaps of η².
        precision: (cells,) the inverse variance of the logarithm of the ratio.
    """

    cells: np.ndarray
    weight: np.ndarray
    others: np.ndarray
    design: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(cls, boson: Kinematics, other: Kinematics) -> _CellRatio:
        places = [np.array([np.log(side.pt), side.eta**2], np.float64) for side in (boson, other)]
        low, high = (
            np.max([x.min(axis=1) for x in places], axis=0),
            np.min([x.max(axis=1) for x in places], axis=0),
        )
        weights = [
            side.weight * share * ((low <= x.T) & (high >= x.T)).all(axis=1)
            for side, share, x in zip((boson, other), quark_rich(boson, other), places, strict=True)
        ]
        fewer = min((x[:, w != 0] for x, w in zip(places, weights, strict=True)), key=np.size)
        if (room := fewer.shape[1] // JETS_PER_CELL) < 2:
            raise UnmatchedError("the samples have too few quark-rich jets at the same pT and η")
        shape = min(room, PT_CELLS), (ETA_CELLS if room >= PT_CELLS * ETA_CELLS and high[1] > low[1] else 1)
        edges = [np.quantile(x, np.arange(1, steps) / steps) for x, steps in zip(fewer, shape, strict=True)]
        cells = [
            np.searchsorted(edges[0], pt) * shape[1] + np.searchsorted(edges[1], eta) for pt, eta in places
        ]

        def summed(side: int, values: np.ndarray) -> np.ndarray:
            return np.bincount(cells[side], values, np.prod(shape))

        sums = np.array([summed(side, w) for side, w in enumerate(weights)])
        safe = np.where(sums > 0, sums, 1)
        variance = (np.array([summed(side, w**2) for side, w in enumerate(weights)]) / safe**2).sum(axis=0)
        precision = (sums > 0).all(axis=0) / np.maximum(variance, 1e-300)
        means = [summed(1, weights[1] * x) / safe[1] for x in places[1][: 1 + (shape[1] > 1)]]
        return cls(
            cells[0], weights[0], safe[1], np.column_stack([np.ones(len(precision)), *means]), precision
        )

    def slopes(self, factors: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With these factors on the weights: the slopes, their covariance, and their derivatives by each term."""
        weight = self.weight * factors
        sums = np.maximum(np.bincount(self.cells, weight, len(self.others)), 1e-300)
        means = np.transpose([np.bincount(self.cells, weight * term, len(sums)) / sums for term in terms])
        covariance = np.linalg.pinv(self.design.T * self.precision @ self.design)
        fit = (covariance @ self.design.T * self.precision)[1:]
        return fit @ np.log(sums / self.others), covariance[1:, 1:], fit @ means

    def bend(self, factors: np.ndarray) -> float:
        """The spread over the cells of the slope in ln pT, from a parabola, as far as it is significant."""
        sums = np.maximum(np.bincount(self.cells, self.weight * factors, len(self.others)), 1e-300)
        x = self.design[:, 1] - np.average(self.design[:, 1], weights=self.precision)
        design = np.column_stack([self.design, x**2])
        if np.count_nonzero(self.precision) <= design.shape[1]:
            return 0.0
        covariance = np.linalg.pinv(design.T * self.precision @ design)
        curvature = (covariance @ design.T * self.precision @ np.log(sums / self.others))[-1]
        excess = max(curvature**2 - BEND_SIGNIFICANCE**2 * covariance[-1, -1], 0)
        return float(2 * np.sqrt(np.average(x**2, weights=self.precision) * excess))
