"""Both κ from the posterior of the skew-normal fit."""

import numpy as np
import scipy

from jettopics.topics.kappa.kappa_fit import CURVES, DRAWS, SIGNS, KappaFit, inner_bins
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import FitQuality, Mode
from jettopics.topics.kappa.settings import EstimatorSettings
from jettopics.topics.kappa.skew_normal.model import SkewNormalModel
from jettopics.topics.kappa.skew_normal.sampling import Chain, sample_posterior
from jettopics.topics.kappa.skew_normal.search import find_modes

RIVALS_REPORTED = 5
RESPONSE_DRAWS = 8000
# A bin that expects fewer jets adds almost nothing to the deviance, so it is no degree of freedom.
MIN_EXPECTED = 0.15


def fit_skew_normals(
    pair: Pair, settings: EstimatorSettings, smeared: bool, rng: np.random.Generator
) -> KappaFit:
    """The mean and spread of the minima of the fitted ratios, over the posterior around the best mode."""
    model = SkewNormalModel(pair, smeared)
    modes, deviances = find_modes(model, rng)
    chain = sample_posterior(model, modes[0], settings.min_ess, settings.max_steps, rng)
    kappa, covariance = chain.kappas.mean(axis=0), np.cov(chain.kappas.T)
    chosen = rng.choice(len(chain.params), RESPONSE_DRAWS, replace=len(chain.params) < RESPONSE_DRAWS)
    expected, kappas = model.expected(chain.params[chosen]), chain.kappas[chosen]
    at_modes = model.expected(modes)
    mode_kappas = model.kappas(at_modes)
    fit = _fit_quality(model, chain, at_modes[0], deviances, mode_kappas)
    response, stat = _response(model, expected, kappas, covariance)
    ratios = model.ratios(expected)
    used = slice(model.ranges[1].start, model.ranges[0].stop)
    curves = np.full((CURVES, model.x.size), np.nan)
    curves[:, used] = ratios[:CURVES, used]
    return KappaFit(
        kappa=kappa,
        stat=stat,
        response=response[..., model.bins.owner],
        anchors=[
            _anchor(model, ratios**sign, within) for sign, within in zip(SIGNS, model.ranges, strict=True)
        ],
        fit=fit,
        systematics={
            "mode": _mode_variance(deviances, mode_kappas, max(1, deviances[0] / (fit.dof or 1))),
            "range": _range_variance(model, expected, kappas),
        },
        expected=_on_input_bins(model, at_modes[0] * model.scales)
        / np.bincount(model.bins.owner)[model.bins.owner],
        ratio_curves=_on_input_bins(model, curves),
        posterior=kappas[:DRAWS],
    )


def _fit_quality(
    model: SkewNormalModel, chain: Chain, best: np.ndarray, deviances: np.ndarray, mode_kappas: np.ndarray
) -> FitQuality:
    dof = max(int(np.count_nonzero(best > MIN_EXPECTED)) - model.low.size, 1)
    rivals = np.column_stack([deviances, mode_kappas])[1 : 1 + RIVALS_REPORTED]
    return FitQuality(
        deviance=float(deviances[0]),
        dof=dof,
        p_value=float(scipy.special.chdtrc(dof, max(deviances[0], 0))),
        ess=chain.ess,
        r_hat=chain.r_hat,
        converged=chain.converged,
        rival_modes=tuple(Mode(*rival) for rival in rivals.tolist()),
    )


def _response(
    model: SkewNormalModel, expected: np.ndarray, kappas: np.ndarray, posterior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of the posterior means by the contents, and the statistical covariance.

    d⟨κ⟩/dn = Cov(κ, ∂ ln L/∂n) over the posterior. The likelihood takes the bins as independent, so what
    their correlations add is propagated and added.
    """
    bins = model.bins
    scores = (np.log(expected) / model.scales).reshape(len(expected), -1)
    response = np.zeros((2, 2, bins.size))
    response[..., model.fitted] = ((kappas - kappas.mean(axis=0)).T @ scores / len(scores)).reshape(2, 2, -1)
    # The model is normalised to the totals, so a common factor on a sample changes nothing.
    response -= (response * bins.values).sum(axis=2, keepdims=True) / bins.totals
    independent = (response**2 * bins.variances).sum(axis=(1, 2))
    correlated = np.diag(bins.propagate(response, bins.variances / bins.scales))
    # Noise in the chain can only inflate the response.
    response *= np.sqrt(np.minimum(np.diag(posterior) / independent, 1))[:, None, None]
    inflation = np.sqrt(np.maximum(correlated / independent, 1))
    return response, posterior * np.outer(inflation, inflation)


def _mode_variance(deviances: np.ndarray, kappas: np.ndarray, misfit: float) -> np.ndarray:
    """The mean square distance of the modes from the best, each weighted by its likelihood.

    A model that fits badly cannot rank its modes sharply, so deviances are taken in units of `misfit`.
    """
    weights = np.exp(-(deviances - deviances[0]) / (2 * misfit))
    return np.average((kappas - kappas[0]) ** 2, axis=0, weights=weights)


def _range_variance(model: SkewNormalModel, expected: np.ndarray, kappas: np.ndarray) -> np.ndarray:
    """The squared shift of each κ when its range leaves out the outermost jets."""
    inner = inner_bins(model.counts.sum(axis=0))
    narrower = (slice(model.ranges[0].start, inner.stop), slice(inner.start, model.ranges[1].stop))
    return (model.kappas(expected, narrower) - kappas).mean(axis=0) ** 2


def _anchor(model: SkewNormalModel, ratios: np.ndarray, within: slice) -> tuple[float, float, float]:
    """The median and the central 68% of the places of the minimum."""
    places = within.start + ratios[:, within].argmin(axis=1)
    first, middle, last = np.quantile(places, [0.16, 0.5, 0.84], method="nearest")
    return float(model.centres[middle]), *model.bins.stretch(
        model.fitted.start + first, model.fitted.start + last
    )


def _on_input_bins(model: SkewNormalModel, rows: np.ndarray) -> np.ndarray:
    padded = np.full((len(rows), model.bins.size), np.nan)
    padded[:, model.fitted] = rows
    return padded[:, model.bins.owner]
