"""The ratio of two mixtures of the same two topics, and its posterior."""

from dataclasses import dataclass

import numpy as np
import scipy

from jettopics.topics.kappa.minimise import minimise
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_likelihood import RatioLikelihood

# In opposite pairs, this many refits give the median to about 3% of its error.
REFITS = 480
# Further components of the roughest process hold under 3% of its variance.
BENDS = 8
# Two plateaus, a slope, two cubic terms, an offset, and the bends.
PARAMETERS = 6 + BENDS
# The priors below were chosen on the design toys of benchmarks/toy_samples.py.
# The prior on ln(b₂/b₁): the median and log-width of its slope, and the width of the place of its zero.
SLOPE, SLOPE_WIDTH, CROSSING_WIDTH = 2.0, 0.6, 0.8
# The median and log-width of the cubic term at either end, which is large where a topic ends abruptly.
SHARPNESS, SHARPNESS_WIDTH = 0.01, 2.0
# How much that slope varies relative to its mean, and over what distance. The data choose among these.
ROUGHNESS = ((0.15, 2.0), (0.35, 1.5), (0.8, 1.0))


@dataclass(frozen=True, eq=False)
class RatioPosterior:
    """Draws of the fitted ratio on the bins of the likelihood.

    Attributes:
        curves: (draws, bins) ln(p_A/p_B).
        plateaus: (draws, 2) the κ that each curve would reach if it went on for ever.
        jacobians: (draws, parameters, bins) the derivatives of each curve by its parameters.
        sensitivities: (draws, parameters, bins) those of the parameters by the observed ln(p_A/p_B).
        variants: (draws,) the variant of the model that each draw belongs to.
        preferences: (variants, bins) the derivatives of the logarithm of each one's weight by the same.
        best: The single most probable curve.
        parameters: The effective number of its parameters.
    """

    curves: np.ndarray
    plateaus: np.ndarray
    jacobians: np.ndarray
    sensitivities: np.ndarray
    variants: np.ndarray
    preferences: np.ndarray
    best: np.ndarray
    parameters: float


def sample_ratio(likelihood: RatioLikelihood, rng: np.random.Generator) -> RatioPosterior:
    """Refits replicas of the data under shifted priors, for each variant of the model as the data favour it.

    For a linear model such refits are exact draws from the posterior.
    """
    variants = model_variants(likelihood.bins)
    best, costs = best_fits(likelihood, variants, np.zeros((len(variants), PARAMETERS)))
    best_curves, best_jacobians, fisher, best_sensitivities = linearise(likelihood, best, variants)
    log_evidence = -costs - np.linalg.slogdet(fisher)[1] / 2
    weights = np.exp(log_evidence - log_evidence.max())
    top = int(weights.argmax())

    drawn = np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(REFITS) + 0.5) / REFITS)
    centres = rng.standard_normal((REFITS, PARAMETERS))
    centres[1::2] = -centres[::2]
    params, _ = best_fits(likelihood.replicas(REFITS, rng), variants[drawn], best[drawn], centres)
    curves, jacobians, _, sensitivities = linearise(likelihood, params, variants[drawn])
    parameters = float((best_jacobians[top] * best_sensitivities[top]).sum())
    # A variant gains evidence as the data move towards its curve, in proportion to their information.
    apart = best_curves - weights @ best_curves / weights.sum()
    preferences = likelihood.terms(best_curves[top][None], apart[None])[2][0]
    plateaus = scipy.special.ndtr(params[:, :2])
    return RatioPosterior(
        curves, plateaus, jacobians, sensitivities, drawn, preferences, best_curves[top], parameters
    )


def log_ratio(params: np.ndarray, variants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ln(p_A/p_B) = ln[(1 + κ_AB e^s) / (κ_BA + e^s)] and its derivatives (rows, parameters, bins).

    This is exact for any two mixtures of topics b₁ and b₂, with s = ln(b₂/b₁) + constant. Only s is modelled:
    u + γ u³, where u is a straight line with smooth bends and γ differs between the ends.
    Every parameter has a standard normal prior, which is flat in each κ.
    """
    probits = params[:, :2, None]
    kappas = np.clip(scipy.special.ndtr(probits), 1e-9, 1)
    slope = SLOPE * np.exp(SLOPE_WIDTH * np.clip(params[:, 2:3], -10, 10))
    line = slope * (variants[:, 0] + (params[:, None, 5:] @ variants[:, 1:])[:, 0])
    sharpness = SHARPNESS * np.exp(SHARPNESS_WIDTH * np.clip(params[:, 3:5, None], -10, 10))
    cubic = np.where(line > 0, sharpness[:, 0], sharpness[:, 1]) * line**2
    high = scipy.special.expit(line * (1 + cubic))
    low = 1 - high
    above, below = low + kappas[:, 0] * high, kappas[:, 1] * low + high
    by_probit = np.exp(-(probits**2) / 2) / np.sqrt(2 * np.pi)
    by_s = high * low * ((kappas[:, 0] - 1) / above + (kappas[:, 1] - 1) / below)
    jacobian = np.empty((len(params), params.shape[1], line.shape[1]))
    jacobian[:, 0] = by_probit[:, 0] * high / above
    jacobian[:, 1] = -by_probit[:, 1] * low / below
    by_line, by_sharpness = by_s * (1 + 3 * cubic), by_s * cubic * line * SHARPNESS_WIDTH
    jacobian[:, 2] = by_line * line * SLOPE_WIDTH
    jacobian[:, 3] = by_sharpness * (line > 0)
    jacobian[:, 4] = by_sharpness * (line < 0)
    np.multiply((by_line * slope)[:, None], variants[:, 1:], out=jacobian[:, 5:])
    return np.log(above / below), jacobian


def best_fits(
    likelihood: RatioLikelihood, variants: np.ndarray, starts: np.ndarray, centres: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The most probable parameters of each row and their cost, with the priors moved to `centres`."""

    def objective(params: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        curves, jacobian = log_ratio(params, variants[rows])
        cost, gradient, weighted = likelihood.terms(curves, jacobian, rows)
        pull = params if centres is None else params - centres[rows]
        return (
            cost + (pull**2).sum(axis=1) / 2,
            gradient + pull,
            weighted @ jacobian.mT + np.eye(pull.shape[1]),
        )

    return minimise(objective, starts, steps=80)


def linearise(
    likelihood: RatioLikelihood, params: np.ndarray, variants: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each fit's curve and Jacobian, the curvature of its posterior, and its sensitivity to the data."""
    curves, jacobian = log_ratio(params, variants)
    weighted = likelihood.terms(curves, jacobian)[2]
    fisher = weighted @ jacobian.mT + np.eye(params.shape[1])
    return curves, jacobian, fisher, np.linalg.inv(fisher) @ weighted


def model_variants(bins: Pair) -> np.ndarray:
    """(variants, 2 + BENDS, bins): an axis on which s is nearly straight, its offset, and its bends.

    One axis is the observable itself, which suits exponential families. The other is its normal score, which
    is the same for any rising function of the observable.
    """
    scores = bins.normal_scores
    lower, median, upper = np.interp([-1, 0, 1], scores, bins.positions)
    observable = 2 * (bins.positions - median) / (upper - lower)
    # The outermost bins lie about four jets from the ends.
    reach = -scipy.special.ndtri(4 / max(np.abs(bins.counts).sum(), 40))
    offset = np.full(bins.size, CROSSING_WIDTH)
    return np.array(
        [
            [axis, offset, *(amount * _bends(axis, scores, length, reach))]
            for axis in (scores, observable)
            for amount, length in ROUGHNESS
        ]
    )


def _bends(axis: np.ndarray, scores: np.ndarray, length: float, reach: float) -> np.ndarray:
    """The integrals along `axis` of the leading components of a Gaussian process for the slope.

    The components are found on a grid of scores within ±`reach` and carried to the bins by Nyström's formula,
    so that they do not depend on how the bins were merged.
    """
    grid = np.linspace(-reach, reach, 3 * BENDS)

    def kernel(places: np.ndarray) -> np.ndarray:
        return np.exp(-(((grid[:, None] - places) / length) ** 2) / 2)

    variances, shapes = (part[..., : -BENDS - 1 : -1] for part in np.linalg.eigh(kernel(grid)))
    shapes = shapes * np.sign(shapes[0]) / np.sqrt(np.maximum(variances, 1e-10))
    slopes = shapes.T @ kernel(np.clip((scores[1:] + scores[:-1]) / 2, -reach, reach))
    bends = np.pad(np.cumsum(slopes * np.diff(axis), axis=1), ((0, 0), (1, 0)))
    return bends - np.array([np.interp(0, scores, bend) for bend in bends])[:, None]
