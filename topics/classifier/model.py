"""The classifier proper: a least-squares discriminant whose coefficients change with the multiplicity.

The sample is a very noisy stand-in for the kind of jet, so variance limits a model sooner than flexibility
does. Boosted trees and small networks separate no better, and take several times as long.
"""

from collections.abc import Callable

import numpy as np

Model = Callable[[np.ndarray], np.ndarray]

# In effective jets. It favours the directions in which jets vary most, and fades as the samples grow.
PENALTY = 20_000.0
JETS_FOR_SCALE = 20_000


def _expanded(features: np.ndarray) -> np.ndarray:
    return np.hstack([features, features * np.tanh(features[:, :1])])


def fit_score(features: np.ndarray, target: np.ndarray, weight: np.ndarray) -> Model:
    """The score s = (α + β tanh x₀) · x that best predicts `target`, brought to mean 0 and variance 1.

    The features x are standardised, and x₀ is the multiplicity. So the two tails, which set the two κ, each
    get a direction of their own.
    """
    from sklearn.linear_model import Ridge

    direction = Ridge(PENALTY, copy_X=False, solver="cholesky").fit(_expanded(features), target, weight).coef_
    scores = _expanded(features[:: 1 + len(features) // JETS_FOR_SCALE]) @ direction
    mean, spread = scores.mean(), max(scores.std(), 1e-30)
    return lambda rows: (_expanded(rows) @ direction - mean) / spread
