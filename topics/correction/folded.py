"""The folded fit: the true distributions of A and B, fitted together through their responses.

Each is its simulation's times a smooth factor,

    ln w_A,B = Σ c_k x^k ± Σ d_k P_k(u) + terms in ln pT,

where x is a true bin's normal score and u its quantile, at its pT. The first sum changes both samples alike, and may go
on growing in the tails. The second, in Legendre polynomials, changes their ratio, and is bounded: two mixtures of the
same topics have a ratio that levels off at both ends, at κ_AB and 1/κ_BA.
"""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.polynomial import legendre

from .problem import BinnedResponse, Solution

DEGREES = (2, 3, 4, 6, 9, 13, 18, 24)
# The widths of Gaussian priors on ln w: of the terms that any simulation gets wrong, and of the finer ones.
COARSE, FINE, FAKES = 2.0, 0.3, 0.3
# Beyond this normal score, the common factor goes on as a straight line.
CURVED_REACH = 3.0
MOST_STEPS = 50


def _scores(problems: Sequence[BinnedResponse]) -> np.ndarray:
    """Each true cell's normal score among the simulated jets of its pT. It goes on linearly in the tails."""
    bins = len(problems[0].places)
    shares = sum(np.abs(one.truth[:-1]).reshape(bins, -1) / np.abs(one.truth[:-1]).sum() for one in problems)
    assert isinstance(shares, np.ndarray)
    index, rows = np.arange(shares.shape[1]), shares.sum(axis=1) + 1e-300
    pooled = shares.sum(axis=0) / shares.sum()
    quantiles = np.cumsum(pooled) - pooled / 2
    # A cubic follows the skew, but not the single jets of the far tails.
    inner = (pooled > 0) & (np.abs(quantiles - 0.5) < 0.4995)
    degree = min(3, inner.sum() - 1)
    if degree < 1:
        return np.zeros(shares.shape)
    fitted = np.polynomial.Polynomial.fit(
        index[inner], scipy.special.ndtri(quantiles[inner]), degree, w=pooled[inner] ** 0.25
    )
    inside = np.clip(index, index[inner][0], index[inner][-1])
    scores = fitted(inside) + np.maximum(fitted.deriv()(inside), 0) * (index - inside)
    drift = np.polynomial.Polynomial.fit(
        problems[0].places, shares @ scores / rows, min(1, bins - 1), w=np.sqrt(rows), domain=[-1, 1]
    )
    return scores - drift(problems[0].places)[:, None]


def _design(problems: Sequence[BinnedResponse], degree: int) -> tuple[list[np.ndarray], np.ndarray]:
    """(true cells + 1, parameters) for each sample, and each parameter's prior width."""
    x = _scores(problems)
    places = problems[0].places
    # ln pT, from about −1 to 1 over the true bins.
    pt = np.broadcast_to((places - places.mean())[:, None] / max(np.ptp(places) / 2, 1e-9), x.shape).ravel()
    x = x.ravel()
    inside, u = np.clip(x / CURVED_REACH, -1, 1), 2 * scipy.special.ndtr(x / 1.3) - 1

    def unbounded(k: int) -> np.ndarray:
        term = legendre.Legendre.basis(k)
        return term(inside) + term.deriv()(inside) * (x / CURVED_REACH - inside) * (k <= 2)

    def bounded(k: int) -> np.ndarray:
        return legendre.Legendre.basis(k)(u)

    common = [(unbounded(k), COARSE if k <= 2 else FINE) for k in range(1, degree + 1)]
    common += [(pt * unbounded(k), FINE) for k in range(1, 1 + degree // 2)]
    apart = [(bounded(k), COARSE / 2 if k <= 1 else FINE) for k in range(1, degree + 1)]
    apart += [(pt * bounded(1), FINE)]
    own = [(np.ones(len(x)), 100.0)] + [
        (legendre.Legendre.basis(k)(pt), COARSE if k == 1 else FINE)
        for k in range(1, min(2 + degree // 2, 5))
    ]

    designs = []
    for side, sign in enumerate((0.5, -0.5)):
        columns = [np.append(term, 0) for term, _ in common] + [
            np.append(sign * term, 0) for term, _ in apart
        ]
        for other in range(2):
            # The fakes follow the sample's normalisation, and have a factor of their own.
            columns += [np.append(term, k == 0) * (other == side) for k, (term, _) in enumerate(own)]
            columns.append(np.append(np.zeros(len(x)), other == side))
        designs.append(np.column_stack(columns))
    return designs, np.array([width for _, width in (*common, *apart, *[*own, (None, FAKES)] * 2)])


def folded_fit(problems: Sequence[BinnedResponse], degree: int) -> tuple[list[Solution], float]:
    """The solutions for A and B by Gauss-Newton steps, and χ² plus twice the effective number of parameters."""
    designs, widths = _design(problems, degree)
    scales = [one.measured.sum() / one.matched.sum() for one in problems]
    measured, theta = np.concatenate([one.measured for one in problems]), np.zeros(len(widths))

    def weights_of(theta: np.ndarray) -> list[np.ndarray]:
        return [
            scale * np.exp(np.clip(design @ theta, -30, 30))
            for scale, design in zip(scales, designs, strict=True)
        ]

    def residuals(theta: np.ndarray) -> np.ndarray:
        return measured - np.concatenate(
            [one.matched @ w for one, w in zip(problems, weights_of(theta), strict=True)]
        )

    for _ in range(MOST_STEPS):
        weights = weights_of(theta)
        precision = 1 / np.concatenate([one.noise(w) for one, w in zip(problems, weights, strict=True)])
        changes = [w[:, None] * design for w, design in zip(weights, designs, strict=True)]
        slopes = np.vstack([one.matched @ change for one, change in zip(problems, changes, strict=True)])
        information = slopes.T * precision @ slopes
        inverse = np.linalg.inv(information + np.diag(widths**-2))
        gradient = slopes.T @ (precision * residuals(theta)) - theta / widths**2
        step = inverse @ gradient
        if step @ gradient < 1e-6:
            break
        tried = [theta + step / 2**halvings for halvings in range(8)]
        theta = min(tried, key=lambda t: precision @ residuals(t) ** 2 + np.sum((t / widths) ** 2))
    by_measured = inverse @ slopes.T * precision
    by_theta = [
        one.outputs @ (one.truth[:, None] * change) for one, change in zip(problems, changes, strict=True)
    ]
    # The posterior covariance H⁻¹ is that from the data, and H⁻¹ Λ H⁻¹ from the prior, whose precision is Λ.
    solutions = [
        Solution(w, own @ by_measured, own @ inverse / widths)
        for w, own in zip(weights, by_theta, strict=True)
    ]
    return solutions, float(precision @ residuals(theta) ** 2 + 2 * np.trace(inverse @ information))
