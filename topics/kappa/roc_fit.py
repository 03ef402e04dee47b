"""κ from the end slopes of the sample-against-sample ROC curve, after arXiv:2205.04459."""

import numpy as np

from jettopics.topics.kappa.kappa_fit import CURVES, SIGNS, KappaFit, NotApplicableError, kappa_response
from jettopics.topics.kappa.minimise import minimise
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_likelihood import ratio_likelihood

# Akaike's weights all but vanish by this degree, even with a million jets.
MAX_DEGREE = 12
# Keeps exp() finite where a sample has no jets.
MAX_LOG_RATIO = 20.0
# A loose prior of this width over (1 + order) keeps the fit finite where one sample has no jets at all.
COEFFICIENT_WIDTH = 5.0


def fit_roc_slopes(pair: Pair, rng: np.random.Generator) -> KappaFit:
    """The ROC curve is the share of A above a cut against that of B, so its slope is p_A/p_B.

    The logarithm of the slope is a Legendre series in the pooled share above the cut, fitted to the curve's
    increments, which unlike its points are independent. Degrees are averaged with Akaike's weights, and their
    spread is the model error.
    """
    likelihood = ratio_likelihood(pair)
    bins = likelihood.bins
    if bins.size < 4:
        raise NotApplicableError("the samples fill fewer than four bins well")
    degrees = np.arange(1, min(MAX_DEGREE, bins.size // 2) + 1)
    series = np.polynomial.legendre.legvander(2 * bins.quantiles - 1, degrees[-1]).T
    jacobians = series * (np.arange(degrees[-1] + 1) <= degrees[:, None])[..., None]
    prior = np.diag(np.arange(1.0, len(series) + 1) ** 2) / COEFFICIENT_WIDTH**2

    def objective(params: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cost, gradient, weighted = likelihood.terms(params @ series, jacobians[rows])
        pull = params @ prior
        return cost + (pull * params).sum(axis=1) / 2, gradient + pull, weighted @ jacobians[rows].mT + prior

    params, costs = minimise(objective, np.zeros((degrees.size, len(series))), steps=50)
    weights = np.exp(-(costs + degrees - (costs + degrees).min()))
    weights /= weights.sum()
    curves = np.clip(params @ series, -MAX_LOG_RATIO, MAX_LOG_RATIO)
    weighted = likelihood.terms(curves, jacobians)[2]
    covariances = np.linalg.inv(weighted @ jacobians.mT + prior)

    ends = [bins.size - 1, 0]
    kappas = np.exp(SIGNS * curves[:, ends])
    kappa = weights @ kappas
    influences = (SIGNS * kappas)[..., None] * (jacobians[..., ends].mT @ covariances @ weighted)
    expected = likelihood.expected(weights @ curves)
    response = kappa_response(bins, np.tensordot(weights, influences, 1), expected)

    best = int(weights.argmax())
    drawn = rng.choice(degrees.size, CURVES, p=weights)
    shifts = np.linalg.cholesky(covariances)[drawn] @ rng.standard_normal((CURVES, len(series), 1))
    ratio_draws = curves[drawn] + (shifts.mT @ jacobians[drawn])[:, 0]
    beyond_ends = SIGNS[:, None] * (ratio_draws[:, ends, None] - ratio_draws[:, None])
    if (beyond_ends.mean(axis=0) > 4 * beyond_ends.std(axis=0)).any():
        raise NotApplicableError("the ROC curve is not steepest and flattest at its ends")
    # A series of degree d resolves about 1/d² of the range at its ends.
    reach = np.searchsorted(bins.quantiles, 0.5 + SIGNS * (0.5 - 1 / (degrees[best] + 1) ** 2))
    inner = np.minimum(reach, bins.size - 1)
    return KappaFit(
        kappa=kappa,
        stat=bins.propagate(response, expected),
        response=response[..., bins.owner],
        anchors=[
            (float(bins.positions[end]), *bins.stretch(end, at)) for end, at in zip(ends, inner, strict=True)
        ],
        fit=likelihood.quality(curves[best], degrees[best] + 1),
        systematics={"model": weights @ (kappas - kappa) ** 2},
        expected=likelihood.expected_on_input_bins(curves[best]),
        ratio_curves=np.exp([likelihood.on_input_bins(curve) for curve in ratio_draws]),
    )
