"""The closure test: is a third sample a mixture of the same two topics?

A mixture of the topics is a combination p_C = λ p_A + (1 − λ) p_B, whatever κ is. So the test needs no κ,
and only the fraction does: f_C = λ f_A + (1 − λ) f_B.
"""

from __future__ import annotations

import numpy as np
import scipy

from .draws import JointDraws, State, gaussian_draws
from .formulas import fractions
from .histogram import Histogram
from .records import Closure

# Bins are merged until each sample has about this many jets in each, so that χ² is distributed as χ².
LEAST_JETS = 25


def _merger(histograms: tuple[Histogram, ...]) -> np.ndarray:
    """The (merged bins × bins) matrix of ones that merges sparse bins."""
    pooled = sum(part.values / part.total for part in histograms) / len(histograms)
    fewest = min(part.total**2 / part.variances.sum() for part in histograms)
    needed = min(LEAST_JETS / fewest, 1 / 3)
    group, filled = np.zeros(len(histograms[0].values), int), 0.0
    for i, share in enumerate(np.asarray(pooled)[:-1]):
        filled += share
        group[i + 1] = group[i] + (filled >= needed)
        filled *= filled < needed
    # The last group may be short of jets; it joins its neighbour.
    group = np.minimum(group, max(group[-1] - 1, 1))
    return (group == np.arange(group[-1] + 1)[:, None]).astype(float)


def closure_test(
    a: Histogram, b: Histogram, third: Histogram, draws: JointDraws, rng: np.random.Generator
) -> Closure:
    """Minimise χ² = rᵀ [V_C + λ² V_A + (1 − λ)² V_B]⁻¹ r, with r = p_C − λ p_A − (1 − λ) p_B."""
    samples = (a, b, third)
    # The shares sum to one, so the last bin says nothing new.
    merge = _merger(samples)[:-1]

    def shares(contents: np.ndarray) -> np.ndarray:
        contents = contents[..., : len(a.values)]
        return contents @ merge.T / contents.sum(axis=-1, keepdims=True)

    p_a, p_b, p_c = (shares(part.values) for part in samples)
    gradients = [(merge - p[:, None]) / part.total for p, part in zip((p_a, p_b, p_c), samples, strict=True)]
    v_a, v_b, v_c = (g @ part.covariance_matrix @ g.T for g, part in zip(gradients, samples, strict=True))

    def precision(mix: float) -> np.ndarray:
        return np.linalg.pinv(v_c + mix**2 * v_a + (1 - mix) ** 2 * v_b, hermitian=True)

    def chi2(mix: float) -> float:
        residual = p_c - mix * p_a - (1 - mix) * p_b
        return float(residual @ precision(mix) @ residual)

    best = scipy.optimize.minimize_scalar(chi2, bounds=(-5, 6), method="bounded")
    lever = precision(best.x) @ (p_a - p_b)
    lever /= lever @ (p_a - p_b)
    third_draws = shares(third.values + gaussian_draws(third.covariance_matrix, len(draws.total.a), rng))

    def fraction(state: State) -> np.ndarray:
        drawn_c = p_c if state is draws.best else third_draws
        moved = drawn_c - p_c - best.x * (shares(state.a) - p_a) - (1 - best.x) * (shares(state.b) - p_b)
        mix = best.x + (moved @ lever)[..., None]
        fraction_a, fraction_b = fractions(state.kappa_ab, state.kappa_ba)
        return mix * fraction_a + (1 - mix) * fraction_b

    dof = len(merge) - 1
    return Closure(
        draws.quantity(fraction), best.fun, dof, float(scipy.special.chdtrc(dof, best.fun)) if dof else 1.0
    )
