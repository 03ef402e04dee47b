"""The emcee move of the skew-normal fit."""

from typing import Any

import emcee
import numpy as np


class IndependentRunsMove(emcee.moves.Move):
    """Differential evolution for several ensembles that share a sampler but never see each other.

    A walker steps along the difference of two walkers from the other half of its own ensemble, as in emcee's
    DEMove. Here acceptance is vectorised too, to save time, and the length of the step varies widely,
    because short steps are needed to follow a curved ridge.
    """

    def __init__(self, runs: int) -> None:
        self.runs = runs

    def propose(self, model: Any, state: emcee.State) -> tuple[emcee.State, np.ndarray]:
        walkers, dimensions = state.coords.shape
        half = walkers // (2 * self.runs)
        coords = state.coords.reshape(2, self.runs * half, dimensions).copy()
        log_prob = state.log_prob.reshape(2, -1).copy()
        accepted = np.zeros(log_prob.shape, dtype=bool)
        run_start = np.arange(self.runs * half) // half * half
        for moving, uniform in enumerate(model.random.random_sample((2, 4, self.runs * half))):
            first = (uniform[0] * half).astype(int)
            second = (first + 1 + (uniform[1] * (half - 1)).astype(int)) % half
            others = coords[1 - moving]
            length = 2.38 / np.sqrt(2 * dimensions) * 8.0 ** -uniform[2]
            trial = coords[moving] + length[:, None] * (
                others[run_start + first] - others[run_start + second]
            )
            trial_log_prob = model.log_prob_fn(trial)
            taken = accepted[moving] = np.log1p(-uniform[3]) < trial_log_prob - log_prob[moving]
            coords[moving, taken], log_prob[moving, taken] = trial[taken], trial_log_prob[taken]
        return emcee.State(coords.reshape(walkers, dimensions), log_prob=log_prob.ravel()), accepted.ravel()

    def by_run(self, chain: np.ndarray) -> np.ndarray:
        """Regroups (steps, walkers, ...) as (runs, steps · walkers of a run, ...)."""
        split = chain.reshape(2 * len(chain), self.runs, -1, *chain.shape[2:])
        return split.swapaxes(0, 1).reshape(self.runs, -1, *chain.shape[2:])
