"""Sampling of the skew-normal posterior until both κ have converged."""

from dataclasses import dataclass

import numpy as np

from jettopics.topics.kappa.skew_normal.model import SkewNormalModel

RUNS = 2
WALKERS = 192
THIN = 25
STEPS_BETWEEN_CHECKS = 500
BURN_IN_SHARE = 1 / 3
MAX_R_HAT = 1.02


@dataclass(frozen=True, eq=False)
class Chain:
    """The posterior draws after burn-in, and how far they can be trusted."""

    params: np.ndarray
    kappas: np.ndarray
    ess: float
    r_hat: float
    converged: bool


def sample_posterior(
    model: SkewNormalModel, mode: np.ndarray, min_ess: int, max_steps: int, rng: np.random.Generator
) -> Chain:
    """Independent emcee ensembles around `mode`, advanced until they agree and are long enough."""
    import emcee

    from jettopics.topics.kappa.skew_normal.move import IndependentRunsMove

    move = IndependentRunsMove(RUNS)
    sampler = emcee.EnsembleSampler(WALKERS, mode.size, model.log_posterior, moves=move, vectorize=True)
    random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    state = emcee.State(_scatter(model, mode, rng), random_state=random_state)
    params: list[np.ndarray] = []
    kappas: list[np.ndarray] = []
    steps = sampler.sample(state, iterations=max_steps // THIN, thin_by=THIN, store=False)
    for stored, state in enumerate(steps, start=1):
        params.append(state.coords)
        kappas.append(model.kappas(model.expected(state.coords)))
        if stored * THIN % STEPS_BETWEEN_CHECKS and stored < max_steps // THIN:
            continue
        burn_in = int(stored * BURN_IN_SHARE)
        kept = np.array(kappas[burn_in:])
        # Splitting each run in two also exposes a drift that they have in common.
        middle = len(kept) // 2
        ess = effective_size(kept)
        r_hat = gelman_rubin(np.vstack([move.by_run(kept[:middle]), move.by_run(kept[-middle:])]))
        if converged := ess >= min_ess and r_hat <= MAX_R_HAT:
            break
    return Chain(np.vstack(params[burn_in:]), kept.reshape(-1, 2), ess, r_hat, converged)


def effective_size(chain: np.ndarray) -> float:
    """The smallest effective sample size among the quantities of a chain (steps, walkers, quantities).

    It is the variance of a draw over the variance of a walker's mean, times the number of walkers. Unlike an
    autocorrelation about each walker's own mean, this is not flattered by short chains or stuck walkers.
    """
    variance_of_means = np.maximum(chain.mean(axis=0).var(axis=0, ddof=1), 1e-300)
    return float(chain.shape[1] * (chain.var(axis=(0, 1)) / variance_of_means).min())


def gelman_rubin(runs: np.ndarray) -> float:
    """The largest R̂ = √(1 + variance between runs / variance within them) of (runs, draws, quantities)."""
    within = np.maximum(runs.var(axis=1).mean(axis=0), 1e-300)
    return float(np.sqrt(1 + runs.mean(axis=1).var(axis=0, ddof=1) / within).max())


def _scatter(model: SkewNormalModel, mode: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Walkers close to the mode, spread along the axes of its curvature and folded into the bounds."""
    curvature = model.objective(mode[None])[2][0] + np.diag((30 / (model.high - model.low)) ** 2)
    factor = np.linalg.cholesky(curvature)
    walkers = mode + 0.3 * np.linalg.solve(factor.T, rng.standard_normal((mode.size, WALKERS))).T
    return model.high - np.abs(model.high - model.low - np.abs(walkers - model.low))
