"""The classifier proper."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

PENALTY = 5000.0


def fit_score(
    features: np.ndarray, target: np.ndarray, weight: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    from sklearn.linear_model import Ridge

    weight = weight * weight.sum() / (weight @ weight)
    direction = Ridge(PENALTY, copy_X=False).fit(features.copy(), target, weight).coef_
    direction /= max((features @ direction).std(), 1e-30)
    return lambda rows: rows @ direction
