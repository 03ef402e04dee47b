"""The two methods behind one interface, and the rules by which each chooses its strength from the data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import scipy

from .bayes import bayes_steps, iterative_bayes
from .folded import DEGREES, folded_fit
from .problem import BinnedResponse, Solution
from .records import Method

FEWEST_ITERATIONS, MOST_ITERATIONS = 2, 50
# An iteration is worth its noise while it lowers the χ² of the refolded cells by more than this.
LEAST_GAIN = 2.0


def _bayes_inputs(problem: BinnedResponse) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Data, probabilities and prior. The fakes are one more cause, which is always measured."""
    # Negative weights can leave an entry below zero. It is spread over its column.
    sums = problem.sums.toarray().clip(0)
    prior = np.where(problem.truth > 1e-6 * sums.sum(axis=0), problem.truth, 0)
    efficiency = (problem.matched.sum(axis=0) * _inverse(prior)).clip(0, 1)
    return problem.measured, sums[:-1] * _inverse(sums[:-1].sum(axis=0)) * efficiency, prior


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)


def _weights(problem: BinnedResponse, true: np.ndarray) -> np.ndarray:
    """A cell of which nothing is measured keeps its share of the simulation."""
    seen = problem.matched.sum(axis=0) > 0
    return np.where(seen, true * _inverse(problem.truth), problem.measured.sum() / problem.matched.sum())


def _iterations(problem: BinnedResponse) -> int:
    steps = islice(bayes_steps(*_bayes_inputs(problem)), 1, MOST_ITERATIONS + 2)
    for done, (now, then) in enumerate(
        pairwise(problem.chi2(_weights(problem, true)) for true in steps), start=1
    ):
        if done >= FEWEST_ITERATIONS and now - then < LEAST_GAIN:
            return done
    return MOST_ITERATIONS


def chosen_strength(problems: Sequence[BinnedResponse], method: Method) -> int:
    """Iterations until one gains under LEAST_GAIN in both samples; or the degree of least χ² + 2 × parameters."""
    if method == "bayes":
        return max(map(_iterations, problems))
    # All are tried: the score can stall for several degrees before it falls again.
    return min(DEGREES[:-1], key=lambda degree: folded_fit(problems, degree)[1])


def solve(problems: Sequence[BinnedResponse], method: Method, strength: int) -> list[Solution]:
    if method == "folded":
        return folded_fit(problems, strength)[0]
    found = [iterative_bayes(*_bayes_inputs(one), strength, one.outputs.toarray()) for one in problems]
    slopes = np.split(scipy.linalg.block_diag(*(slope for _, slope in found)), len(problems))
    return [
        Solution(_weights(one, true), slope, slope[:, :0])
        for one, (true, _), slope in zip(problems, found, slopes, strict=True)
    ]


def reweighted_closure(
    problems: Sequence[BinnedResponse], method: Method, strength: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each sample: what the method gives for a truth that is like the data's, and that truth.

    It comes from a folded fit that is more flexible than the one that the data ask for.
    """
    degree = strength if method == "folded" else chosen_strength(problems, "folded")
    flexible, _ = folded_fit(problems, next((higher for higher in DEGREES if higher > degree), degree))
    made = [one.given(true.weights) for one, true in zip(problems, flexible, strict=True)]
    if method == "bayes":
        # The derivatives are most of the work, and are not needed here.
        made = [replace(one, outputs=one.outputs[:0]) for one in made]
    found = solve(made, method, strength)
    return [
        (one.reported(own.weights), one.reported(true.weights))
        for one, own, true in zip(problems, found, flexible, strict=True)
    ]
