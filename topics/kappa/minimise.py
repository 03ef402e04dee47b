"""Many small fits at once."""

from collections.abc import Callable

import numpy as np

# For the parameters (fits, n) of the fits numbered `rows`: minus the log-probability, its gradient, and the
# Fisher information.
Objective = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
# A fit ends when its next step promises to gain less than this.
TOLERANCE = 1e-3


def minimise(
    objective: Objective,
    starts: np.ndarray,
    *,
    steps: int,
    damping: float = 1.0,
    low: np.ndarray | float = -np.inf,
    high: np.ndarray | float = np.inf,
) -> tuple[np.ndarray, np.ndarray]:
    """The local minimum within bounds that each row of `starts` leads to, and its cost.

    Levenberg-Marquardt steps, starting from the given `damping`. The parameters should be of order one.
    """
    params = np.array(starts, dtype=np.float64)
    rows, diagonal = np.arange(len(params)), np.arange(params.shape[1])
    cost, gradient, fisher = objective(params, rows)
    dampings = np.full(len(params), damping)
    is_bounded = np.isfinite(low).any() or np.isfinite(high).any()
    for _ in range(steps):
        here, slope, curvature = params[rows], gradient[rows], fisher[rows]
        if is_bounded:
            free = ~(((here <= low) & (slope > 0)) | ((here >= high) & (slope < 0)))
            slope *= free
            curvature *= free[:, :, None] & free[:, None, :]
        # Damping below the rounding error of the curvature would leave it singular.
        curvature[:, diagonal, diagonal] += (dampings[rows] + 1e-13 * np.einsum("rii->r", curvature))[:, None]
        step = np.linalg.solve(curvature, -slope[..., None])[..., 0]
        trial = np.clip(here + step, low, high) if is_bounded else here + step
        trial_cost, trial_gradient, trial_fisher = objective(trial, rows)
        gain = cost[rows] - trial_cost
        promised = -0.5 * (slope * step).sum(axis=1)
        better = gain > 0
        moved = rows[better]
        params[moved], cost[moved] = trial[better], trial_cost[better]
        gradient[moved], fisher[moved] = trial_gradient[better], trial_fisher[better]
        factor = np.where(better, np.where(gain > 0.25 * promised, 0.25, 2.0), 5.0)
        dampings[rows] = np.maximum(dampings[rows] * factor, 1e-4)
        rows = rows[promised > TOLERANCE]
        if rows.size == 0:
            break
    return params, cost
