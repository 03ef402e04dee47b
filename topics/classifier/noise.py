"""The error of κ that comes from the classifier's training."""

import contextlib
from collections.abc import Sequence

import numpy as np

from ..histogram import Histogram
from ..kappa import InseparableError, KappaEstimate, estimate_kappas
from ..kappa.intervals import with_error_part


def with_training_error(
    estimate: KappaEstimate,
    nominal: tuple[Histogram, Histogram],
    retrained: Sequence[tuple[Histogram, Histogram]],
    seed: int,
) -> KappaEstimate:
    """Widen both κ and their draws by the root mean square of their shifts under retraining.

    The skew-normal fit is too slow to repeat, so the shifts are always those of the quick estimators.

    Raises:
        InseparableError: If most retrainings find no topics.
    """
    centre, found = _kappas(nominal, seed), []
    for pair in retrained:
        with contextlib.suppress(InseparableError):
            found.append(_kappas(pair, seed))
    if 2 * len(found) < len(retrained):
        raise InseparableError(
            f"the classifier is not stable: only {len(found)} of {len(retrained)} retrainings find topics"
        )
    shifts = (np.array(found) - centre) / np.sqrt(len(found))
    normals = np.random.default_rng([seed, 2]).standard_normal((len(estimate.draws), len(shifts)))
    noise = normals @ shifts
    # Scaled to the exact root mean square, which the draws only scatter around.
    noise *= np.linalg.norm(shifts, axis=0) / np.maximum(np.sqrt(np.mean(noise**2, axis=0)), 1e-300)
    return with_error_part(estimate, "training", noise)


def _kappas(pair: tuple[Histogram, Histogram], seed: int) -> np.ndarray:
    estimate = estimate_kappas(*pair, seed=seed).default
    return np.array([estimate.kappa_ab.value, estimate.kappa_ba.value])
