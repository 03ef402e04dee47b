"""The error of κ that comes from the classifier's training."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..histogram import Histogram
from ..kappa import EstimatorSettings, InseparableError, KappaEstimate, estimate_kappas

QUICK = EstimatorSettings(skip=("skew-normal",))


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
    errors = np.linalg.norm(shifts, axis=0)
    noise = np.random.default_rng([seed, 2]).standard_normal((len(estimate.draws), len(shifts))) @ shifts
    kappa_ab, kappa_ba = (
        replace(kappa, error=float(np.hypot(kappa.error, error)))
        for kappa, error in zip((estimate.kappa_ab, estimate.kappa_ba), errors, strict=True)
    )
    return replace(
        estimate,
        kappa_ab=kappa_ab,
        kappa_ba=kappa_ba,
        draws=np.clip(estimate.draws + noise, 0, 1 - 1e-6),
        error_parts=estimate.error_parts | {"training": (float(errors[0]), float(errors[1]))},
    )


def _kappas(pair: tuple[Histogram, Histogram], seed: int) -> np.ndarray:
    estimate = estimate_kappas(*pair, QUICK, seed=seed).default
    return np.array([estimate.kappa_ab.value, estimate.kappa_ba.value])
