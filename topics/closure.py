"""The closure test: is a third sample a mixture of the same two topics?

A mixture of the topics is a combination p_C = λ p_A + (1 − λ) p_B, whatever κ is. So the test needs no κ,
and only the fraction does: f_C = λ f_A + (1 − λ) f_B.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from .histogram import Histogram
from .mixture import ALL, Mixture
from .records import Closure
from .uncertain import Uncertain, propagate

# Bins are merged until each sample has about this many jets in each, so that χ² is distributed as χ².
LEAST_JETS = 25
# λ lies outside 0 to 1 for a sample that is purer than A or B. This allows for f_A − f_B down to 0.2.
MIX_RANGE = (-5, 6)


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


@dataclass(frozen=True, eq=False)
class ClosureFit:
    """The best λ, as `mix`, and how well it describes the third sample."""

    mix: Uncertain
    chi2: float
    dof: int

    def summary(self, shares: Uncertain) -> Closure:
        """The test with the third sample's fraction, for the `shares` f_A and f_B."""
        fraction = propagate(lambda mix, f: mix * f[:, :1] + (1 - mix) * f[:, 1:], self.mix, shares)
        p_value = float(scipy.special.chdtrc(self.dof, self.chi2)) if self.dof else 1.0
        return Closure(fraction.quantity(within=(0, 1)), self.chi2, self.dof, p_value)


def fit_closure(a: Mixture, b: Mixture, third: Mixture) -> ClosureFit:
    """Minimise χ² = rᵀ [V_C + λ² V_A + (1 − λ)² V_B]⁻¹ r, with r = p_C − λ p_A − (1 − λ) p_B."""
    samples = (a, b, third)
    # The shares sum to one, so the last bin says nothing new.
    merge = _merger(tuple(side.histogram() for side in samples))[:-1]
    shares = [side.parts[ALL, None].per_jet.linear(lambda rows: rows @ merge.T) for side in samples]
    p_a, p_b, p_c = (share.value for share in shares)
    v_a, v_b, v_c = (share.stat_covariance() for share in shares)

    def precision(mix: float) -> np.ndarray:
        return np.linalg.pinv(v_c + mix**2 * v_a + (1 - mix) ** 2 * v_b, hermitian=True)

    def chi2(mix: float) -> float:
        residual = p_c - mix * p_a - (1 - mix) * p_b
        return float(residual @ precision(mix) @ residual)

    best = scipy.optimize.minimize_scalar(chi2, bounds=MIX_RANGE, method="bounded")
    lever = (precision(best.x) @ (p_a - p_b))[:, None]
    lever /= (p_a - p_b) @ lever
    moved = propagate(lambda a, b, c: (c - best.x * a - (1 - best.x) * b) @ lever, *shares)
    return ClosureFit(replace(moved, value=np.array([best.x])), best.fun, len(merge) - 1)
