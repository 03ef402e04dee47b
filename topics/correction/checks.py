"""The tests of a correction that a review committee asks for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from ..records import Binned
from .methods import solve
from .problem import JETS_PER_CELL, BinnedResponse, Solution, simulation_covariance
from .records import Check, CorrectionTests, Method, ObservableResponse, Response

# No simulation describes a detector better than this in every cell, so a smaller misfit is no failure.
TOLERANCE = 0.02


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


def run_checks(
    problems: Sequence[BinnedResponse],
    solutions: Sequence[Solution],
    closures: Sequence[tuple[np.ndarray, np.ndarray]],
    responses: Sequence[tuple[Response, ObservableResponse]],
    data: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]],
    method: Method,
    strength: int,
    rng: np.random.Generator,
) -> list[CorrectionTests]:
    """Those of each sample. `data` holds its measured edges, and its (pT bins, bins) contents and variances."""
    halves, truths = zip(*(one.halves(rng) for one in problems), strict=True)
    of_halves = solve(halves, method, strength)
    # The half that serves as data has its own truth, so it adds as much noise as the half that corrects it.
    noise = 2 * simulation_covariance(list(halves), of_halves)
    tests = []
    for side, (problem, (response, own), (edges, contents, variances)) in enumerate(
        zip(problems, responses, data, strict=True)
    ):
        weights, true_bins = solutions[side].weights, len(own.edges) - 1 + 2 * own.flows
        over_windows = _summing(np.ones(len(response.windows)), true_bins, own.flows)[:, :-1].toarray()
        true = _summing(response.windows.sum(axis=0), true_bins, own.flows)
        seen = _summing(response.measured_windows.sum(axis=0), contents.shape[1], own.flows)
        anywhere = _summing(np.ones(len(contents)), contents.shape[1], own.flows)
        outputs = slice(side * over_windows.shape[1], (side + 1) * over_windows.shape[1])

        in_true = [true @ x.sum(axis=0) for x in (own.sums, own.squares)]
        pt_sums = (
            scipy.sparse.kron(scipy.sparse.eye_array(len(contents)), np.ones((1, contents.shape[1])))
            @ own.sums[:-1, :-1]
            @ scipy.sparse.kron(scipy.sparse.eye_array(len(response.places)), np.ones((1, true_bins))).T
        ).toarray()
        tests.append(
            CorrectionTests(
                strength,
                refolding=_check(
                    edges,
                    seen @ (own.sums @ weights),
                    seen[:, :-1] @ contents.ravel(),
                    np.diag(seen[:, :-1] @ variances.ravel() + seen @ (own.squares @ weights**2)),
                    (problem.chi2(weights, TOLERANCE), len(problem.measured)),
                ),
                split=_check(
                    own.edges,
                    over_windows @ halves[side].reported(of_halves[side].weights),
                    over_windows @ truths[side],
                    over_windows @ noise[outputs, outputs] @ over_windows.T,
                ),
                reweighted=_check(
                    own.edges,
                    over_windows @ closures[side][0],
                    over_windows @ closures[side][1],
                    np.diag(over_windows @ (problem.outputs @ (problem.squares.sum(axis=0) * weights**2))),
                ),
                matrix=(anywhere @ own.sums @ true.T).toarray()
                / np.where(in_true[0] > 0, in_true[0], np.nan),
                pt_matrix=pt_sums
                / np.maximum(problem.truth[:-1].reshape(len(response.places), -1).sum(axis=1), 1e-300),
                true_pt=response.true_pt,
                measured_pt=response.measured_pt,
                efficiency=_share(
                    own.edges, [true @ x[:-1].sum(axis=0) for x in (own.sums, own.squares)], in_true
                ),
                fake_rate=_share(
                    edges,
                    [seen @ x[:, [-1]].sum(axis=1) for x in (own.sums, own.squares)],
                    [seen @ x.sum(axis=1) for x in (own.sums, own.squares)],
                ),
            )
        )
    return tests
