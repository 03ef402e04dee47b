"""Iterative Bayesian unfolding (D'Agostini, Nucl. Instrum. Meth. A 362 (1995) 487)."""

from collections.abc import Iterator
from itertools import islice

import numpy as np


def bayes_steps(measured: np.ndarray, response: np.ndarray, prior: np.ndarray) -> Iterator[np.ndarray]:
    """The prior, and then each iteration of t_j ← (t_j / ε_j) Σ_i P_ij d_i / (P t)_i, with ε_j = Σ_i P_ij."""
    efficiency, true = response.sum(axis=0), prior
    while True:
        yield true
        true = _over(true, efficiency) * (_over(measured, response @ true) @ response)


def _over(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(below)), where=below != 0)


def iterative_bayes(
    measured: np.ndarray,
    response: np.ndarray,
    prior: np.ndarray,
    iterations: int,
    outputs: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The true cells after so many iterations, and their derivatives by the measured ones.

    The derivatives go through every iteration, as in arXiv:1105.1160. With them, the covariance is J C Jᵀ.

    Args:
        measured: The contents d of the measured cells.
        response: (measured, true) the probability P that a jet of a true cell is measured in each.
        prior: The true cells' first guess, at any scale.
        outputs: (sums, true) the derivatives are then of these sums of true cells only, which is quicker.

    Example:
        >>> iterative_bayes(np.array([50.0, 25]), np.diag([0.5, 0.5]), np.ones(2), 1)[0]
        array([100.,  50.])
    """
    steps = list(islice(bayes_steps(measured, response, prior), iterations + 1))
    by_true = np.eye(len(prior)) if outputs is None else outputs
    efficiency, by_measured = response.sum(axis=0), np.zeros((len(by_true), len(measured)))
    for before, after in zip(steps[-2::-1], steps[:0:-1], strict=True):
        inverse = _over(np.ones(len(measured)), response @ before)
        direct = (by_true * _over(before, efficiency)) @ response.T * inverse
        by_measured += direct
        by_true = by_true * _over(after, before) - (direct * measured * inverse) @ response
    return steps[-1], by_measured
