"""The tests of a correction that a review committee asks for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..records import Binned
from .methods import solve
from .problem import JETS_PER_CELL, BinnedResponse, Solution, simulation_covariance
from .records import Check, CorrectionTests, Method, ObservableResponse, Response

# No simulation describes a detector better than this in every cell, so a smaller misfit is no failure.
TOLERANCE = 0.02

type MeasuredCells = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The data's edges, and its contents and variances as (pT bins, bins)."""


def _curve(edges: np.ndarray, values: np.ndarray, variances: np.ndarray | float = 0.0) -> Binned:
    errors = np.sqrt(np.maximum(variances, 0) + 0 * values)
    return Binned(edges, values, errors, errors)


def _check(
    edges: np.ndarray,
    found: np.ndarray,
    expected: np.ndarray,
    covariance: np.ndarray,
    chi2: tuple[float, int] | None = None,
) -> Check:
    """Without `chi2`, it is that of the bins in groups that are large enough to be Gaussian and nearly independent."""
    if chi2 is None:
        deciles = np.minimum(10 * (np.cumsum(expected) - expected / 2) // expected.sum(), 9)
        groups = (deciles == np.unique(deciles)[:, None]).astype(float)
        floor = np.diag((TOLERANCE / 2 * groups @ expected) ** 2)
        distance = groups @ (found - expected)
        chi2 = (
            float(distance @ np.linalg.pinv(groups @ covariance @ groups.T + floor) @ distance),
            len(groups),
        )
    centres, norm = (edges[1:] + edges[:-1]) / 2, expected.sum() * np.diff(edges)
    shift = (centres @ found / found.sum()) / (centres @ expected / expected.sum() or 1e-300) - 1
    return Check(
        _curve(edges, found / norm, np.diag(covariance) / norm**2),
        _curve(edges, expected / norm),
        *chi2,
        float(shift),
    )


def _share(edges: np.ndarray, part: Sequence[np.ndarray], whole: Sequence[np.ndarray]) -> Binned:
    """Of sums and their squares; NaN where the jets are few."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.where(whole[0] ** 2 / whole[1] >= JETS_PER_CELL, part[0] / whole[0], np.nan)
        return _curve(edges, share, (part[1] * (1 - 2 * share) + whole[1] * share**2) / whole[0] ** 2)


def _summing(pt_bins: np.ndarray, bins: int, flows: bool) -> Any:
    """(bins without the flows, cells + 1) sums over the marked pT bins."""
    shown = scipy.sparse.eye_array(bins, format="csr")[int(flows) : bins - flows]
    sums = scipy.sparse.kron(pt_bins[None], shown, format="csr")
    return scipy.sparse.hstack([sums, np.zeros((sums.shape[0], 1))], format="csr")


class _Projections(NamedTuple):
    """Matrices that sum over pT, onto the observable's bins without the flows.

    Attributes:
        reported: From the corrected result, over its windows.
        true: From the true cells within those windows.
        seen: From the measured cells within them.
        anywhere: From all measured cells.
    """

    reported: np.ndarray
    true: Any
    seen: Any
    anywhere: Any

    @classmethod
    def of(cls, response: Response, own: ObservableResponse, measured_shape: tuple[int, ...]) -> _Projections:
        true_bins, (pt_bins, bins) = len(own.edges) - 1 + 2 * own.flows, measured_shape
        return cls(
            _summing(np.ones(len(response.windows)), true_bins, own.flows)[:, :-1].toarray(),
            _summing(response.windows.sum(axis=0), true_bins, own.flows),
            _summing(response.measured_windows.sum(axis=0), bins, own.flows),
            _summing(np.ones(pt_bins), bins, own.flows),
        )


def _refolding(
    problem: BinnedResponse, weights: np.ndarray, own: ObservableResponse, data: MeasuredCells, seen: Any
) -> Check:
    """The result, sent through the detector again, against the data."""
    edges, contents, variances = data
    return _check(
        edges,
        seen @ (own.sums @ weights),
        seen[:, :-1] @ contents.ravel(),
        np.diag(seen[:, :-1] @ variances.ravel() + seen @ (own.squares @ weights**2)),
        (problem.chi2(weights, TOLERANCE), len(problem.measured)),
    )


def _pt_matrix(problem: BinnedResponse, response: Response, own: ObservableResponse) -> np.ndarray:
    """The chance that a jet of each true pT bin is measured in each measured one."""
    measured, true = len(response.measured_pt) - 1, len(response.places)
    sums = own.sums[:-1, :-1].tocoo()
    rows, columns = sums.row // (sums.shape[0] // measured), sums.col // (sums.shape[1] // true)
    pairs = scipy.sparse.coo_array((sums.data, (rows, columns)), (measured, true)).toarray()
    return pairs / np.maximum(problem.truth[:-1].reshape(true, -1).sum(axis=1), 1e-300)


def _performance(own: ObservableResponse, measured_edges: np.ndarray, onto: _Projections) -> dict[str, Any]:
    """The observable's response matrix, efficiency and fake rate. The last row holds misses, the last column fakes."""
    moments = own.sums, own.squares
    true_jets = [onto.true @ cells.sum(axis=0) for cells in moments]
    found = [onto.true @ cells[:-1].sum(axis=0) for cells in moments]
    measured_jets = [onto.seen @ cells.sum(axis=1) for cells in moments]
    fakes = [onto.seen @ cells[:, [-1]].sum(axis=1) for cells in moments]
    pairs = (onto.anywhere @ own.sums @ onto.true.T).toarray()
    return {
        "matrix": pairs / np.where(true_jets[0] > 0, true_jets[0], np.nan),
        "efficiency": _share(own.edges, found, true_jets),
        "fake_rate": _share(measured_edges, fakes, measured_jets),
    }


def run_checks(
    problems: Sequence[BinnedResponse],
    solutions: Sequence[Solution],
    closures: Sequence[tuple[np.ndarray, np.ndarray]],
    responses: Sequence[tuple[Response, ObservableResponse]],
    data: Sequence[MeasuredCells],
    method: Method,
    strength: int,
    rng: np.random.Generator,
) -> list[CorrectionTests]:
    """Those of each sample. `closures` holds a reweighted simulation after its correction, and its truth."""
    halves, truths = zip(*(one.halves(rng) for one in problems), strict=True)
    of_halves = solve(halves, method, strength)
    # The half that serves as data has its own truth, so it adds as much noise as the half that corrects it.
    noise = 2 * simulation_covariance(list(halves), of_halves)
    tests = []
    for side, (problem, (response, own), measured) in enumerate(zip(problems, responses, data, strict=True)):
        edges, contents, _ = measured
        onto, weights = _Projections.of(response, own, contents.shape), solutions[side].weights
        reported, size = onto.reported, onto.reported.shape[1]
        own_noise = noise[side * size : (side + 1) * size, side * size : (side + 1) * size]
        split = _check(
            own.edges,
            reported @ halves[side].reported(of_halves[side].weights),
            reported @ truths[side],
            reported @ own_noise @ reported.T,
        )
        corrected, truth = closures[side]
        variances = reported @ (problem.outputs @ (problem.squares.sum(axis=0) * weights**2))
        tests.append(
            CorrectionTests(
                strength,
                refolding=_refolding(problem, weights, own, measured, onto.seen),
                split=split,
                reweighted=_check(own.edges, reported @ corrected, reported @ truth, np.diag(variances)),
                pt_matrix=_pt_matrix(problem, response, own),
                true_pt=response.true_pt,
                measured_pt=response.measured_pt,
                **_performance(own, edges, onto),
            )
        )
    return tests
