"""One sample and observable as a method sees it: measured cells that are well filled, and the simulation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from .records import ObservableResponse, Response, UncorrectableError

# Measured bins are joined until they hold so many effective jets of the simulation, and of the data as it expects them.
JETS_PER_CELL = 15
CELLS_PER_PT_BIN = 6


class Solution(NamedTuple):
    """What a method found for one sample.

    Attributes:
        weights: The factor on the simulation in each true cell, and last on its fakes.
        slopes: (outputs, measured cells of all samples) the derivatives of the problem's outputs.
        unknown: (outputs, k) changes of the outputs that the prior allows and the data do not see.
    """

    weights: np.ndarray
    slopes: np.ndarray
    unknown: np.ndarray


@dataclass(frozen=True, eq=False)
class BinnedResponse:
    """True cells are followed by one for the fakes.

    Attributes:
        joining: (cells, measured bins of all pT bins) ones where a bin is part of a cell.
        measured: The data in those cells.
        variances: Theirs.
        sums: (cells + 1, true cells + 1) the simulation, with the misses last.
        squares: Its sums of squared weights.
        places: ln pT of each true bin of pT.
        outputs: (outputs, true cells + 1) the sums of true cells that are wanted.
    """

    joining: Any
    measured: np.ndarray
    variances: np.ndarray
    sums: Any
    squares: Any
    places: np.ndarray
    outputs: Any

    @classmethod
    def of(
        cls, measured: np.ndarray, variances: np.ndarray, response: Response, own: ObservableResponse
    ) -> BinnedResponse:
        """`measured` and `variances` are (pT bins, bins). The outputs are the true bins of each reported pT bin."""
        sums, squares = (x[:-1].sum(axis=1).reshape(measured.shape) for x in (own.sums, own.squares))
        if not (sums.sum() > 0 and measured.sum() > 0):
            raise UncorrectableError("the data or the simulation has no measured jets")
        effective = sums**2 / np.maximum(squares, 1e-300)
        expected = sums / sums.sum() * measured.sum() ** 2 / max(variances.sum(), 1e-300)
        joining = _joining(np.minimum(effective, expected))
        with_misses = scipy.sparse.block_diag([joining, [[1]]], format="csr")
        bins = (own.sums.shape[1] - 1) // len(response.places)
        outputs = scipy.sparse.kron(response.windows, scipy.sparse.eye_array(bins), format="csr")
        return cls(
            joining,
            joining @ measured.ravel(),
            joining @ variances.ravel(),
            with_misses @ own.sums,
            with_misses @ own.squares,
            response.places,
            scipy.sparse.hstack([outputs, np.zeros((outputs.shape[0], 1))], format="csr"),
        )

    @cached_property
    def truth(self) -> np.ndarray:
        """The simulation's summed weight in each true cell."""
        return self.sums.sum(axis=0)

    @cached_property
    def matched(self) -> Any:
        return self.sums[:-1]

    @cached_property
    def matched_squares(self) -> Any:
        return self.squares[:-1]

    def noise(self, weights: np.ndarray) -> np.ndarray:
        """The variance of measured minus folded in each cell, if these weights are right."""
        folded = np.maximum(self.matched @ weights, 0)
        # What a subtraction or heavy jets add is known from the data alone, and the rest is taken at its expectation.
        typical = np.median(self.variances / np.maximum(np.abs(self.measured), 1e-300))
        own = self.variances + typical * (folded - self.measured)
        return np.maximum(own, typical * folded / 2) + self.matched_squares @ weights**2 + 1e-300

    def chi2(self, weights: np.ndarray, tolerance: float = 0.0) -> float:
        """That of the refolded cells. `tolerance` is a relative error to add to each."""
        folded = self.matched @ weights
        return float(
            np.sum((self.measured - folded) ** 2 / (self.noise(weights) + (tolerance * folded) ** 2))
        )

    def reported(self, weights: np.ndarray) -> np.ndarray:
        return self.outputs @ (weights * self.truth)

    def given(self, weights: np.ndarray) -> BinnedResponse:
        """The same with the data that these weights would give on average."""
        folded = self.matched @ weights
        return replace(self, measured=folded, variances=folded * self.variances.sum() / self.measured.sum())

    def halves(self, rng: np.random.Generator) -> tuple[BinnedResponse, np.ndarray]:
        """A random half of the simulation as data, with the other as simulation; and the first half's reported truth.

        The effective jets of each entry of the matrix are dealt out at random.
        """
        rows, columns = self.squares.nonzero()
        sums, squares = self.sums[rows, columns], self.squares[rows, columns]
        jets = np.maximum(np.round(sums**2 / squares), 1).astype(np.int64)
        share = rng.binomial(jets, 0.5) / jets

        def part(values: np.ndarray) -> Any:
            return scipy.sparse.csr_array((values, (rows, columns)), self.sums.shape)

        data = replace(self, sums=part(sums * share), squares=part(squares * share))
        rest = replace(self, sums=part(sums * (1 - share)), squares=part(squares * (1 - share)))
        measured, variances = data.matched.sum(axis=1), data.matched_squares.sum(axis=1)
        return replace(rest, measured=measured, variances=variances), data.outputs @ data.truth


def _groups(jets: np.ndarray, least: float) -> np.ndarray:
    """The group of each bin, when they are joined from both ends inwards until a group has `least` jets."""
    middle = int(np.searchsorted(np.cumsum(jets), jets.sum() / 2))
    starts = np.zeros(len(jets) + 1, int)
    for bins, side in ((range(middle), 1), (range(len(jets) - 1, middle, -1), 0)):
        held = 0.0
        for at in bins:
            held += jets[at]
            if held >= least:
                starts[at + side], held = 1, 0.0
    return np.cumsum(starts[:-1])


def _joining(jets: np.ndarray) -> Any:
    """Of (pT bins, bins). Bins of pT are joined first, so that each keeps several cells in the observable."""
    cells, count, rows = (
        np.zeros(jets.shape, int),
        0,
        _groups(jets.sum(axis=1), CELLS_PER_PT_BIN * JETS_PER_CELL),
    )
    for group in np.unique(rows):
        cells[rows == group] = count + _groups(jets[rows == group].sum(axis=0), JETS_PER_CELL)
        count = cells.max() + 1
    return scipy.sparse.csr_array((np.ones(jets.size), (cells.ravel(), np.arange(jets.size))))


def response_covariance(slopes: np.ndarray, matched: Any, true: np.ndarray, outputs: Any) -> np.ndarray:
    """That of the outputs from the limited size of a simulation. The matrices may be dense or sparse.

    To first order a simulated jet of the weight w, true in cell j and measured in i, moves them by w (e_j − J e_i).

    Args:
        slopes: (outputs, measured cells) their derivatives J.
        matched: (measured cells, true cells) Σ w², with the weights that turn the simulation's truth into the result.
        true: The same for each true cell, misses included.
        outputs: (outputs, true cells) which cells each output sums.
    """
    cross = slopes @ (matched @ outputs.T)
    return (slopes * matched.sum(axis=1)) @ slopes.T - cross - cross.T + (outputs * true) @ outputs.T


def simulation_covariance(problems: list[BinnedResponse], solutions: list[Solution]) -> np.ndarray:
    """That of all samples' outputs, from the limited size of their simulations and from what stays unknown."""
    pairs = [(one, found.weights**2) for one, found in zip(problems, solutions, strict=True)]
    unknown = np.vstack([found.unknown for found in solutions])
    return unknown @ unknown.T + response_covariance(
        np.vstack([found.slopes for found in solutions]),
        scipy.sparse.block_diag([one.matched_squares * factors for one, factors in pairs], format="csr"),
        np.concatenate([one.squares.sum(axis=0) * factors for one, factors in pairs]),
        scipy.sparse.block_diag([one.outputs for one in problems], format="csr"),
    )
