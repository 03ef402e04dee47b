import numpy as np
import pytest
from scipy import signal, stats

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa import EstimatorSettings, estimate_kappas
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.skew_normal.model import SkewNormalModel
from jettopics.topics.kappa.skew_normal.sampling import effective_size, gelman_rubin

SHORT = EstimatorSettings(estimator="skew-normal", min_ess=200)
WITH_OTHERS = EstimatorSettings(include=("skew-normal",))


def inner_point(model):
    return model.low + (model.high - model.low) * np.random.default_rng(3).uniform(0.3, 0.7, model.low.size)


def test_the_compiled_likelihood_matches_scipy(mixtures):
    a, b = mixtures().drawn(5000)
    model = SkewNormalModel(Pair.of(a, b), smeared=False)
    params = inner_point(model)
    location, scale, skew = (
        model.mean + model.spread * params[:4],
        model.spread * params[4:8],
        np.sinh(params[8:12]),
    )
    components = stats.skewnorm.pdf(model.centres[:, None], skew, location, scale)
    deviance = 0
    for sample, (u, v, w) in zip((a, b), params[12:].reshape(2, 3), strict=True):
        weights = [u, (1 - u) * v, (1 - u) * (1 - v) * w, (1 - u) * (1 - v) * (1 - w)]
        counts = sample.values[model.fitted]
        expected = sample.total * components @ weights + 1e-9
        deviance += 2 * (stats.poisson.logpmf(counts, counts) - stats.poisson.logpmf(counts, expected)).sum()
    assert 2 * model.cost(model.expected(params[None]))[0] == pytest.approx(deviance, rel=1e-4)


@pytest.mark.parametrize("smeared", [False, True])
def test_the_gradient_matches_finite_differences(mixtures, smeared):
    model = SkewNormalModel(Pair.of(*mixtures().drawn(5000)), smeared)
    params, steps = inner_point(model), 3e-3 * np.eye(model.low.size)
    assert params.size == (16 if smeared else 18)
    numeric = (model.objective(params + steps)[0] - model.objective(params - steps)[0]) / 6e-3
    assert model.objective(params[None])[1][0] == pytest.approx(
        numeric, rel=0.02, abs=2e-3 * abs(numeric).max()
    )


def test_convergence_measures_on_a_chain_of_known_autocorrelation():
    noise = np.random.default_rng(0).standard_normal((1000, 400, 1))
    chain = signal.lfilter([1], [1, -0.8], noise, axis=0)
    assert effective_size(chain) == pytest.approx(chain.size * (1 - 0.8) / (1 + 0.8), rel=0.2)
    runs = chain.reshape(2, -1, 1)
    assert gelman_rubin(runs) < 1.001
    assert gelman_rubin(runs + np.array([0, 1])[:, None, None]) > 1.05


def test_a_weighted_continuous_mixture_is_recovered(mixtures, numbers):
    parts = mixtures(stats.norm(-0.2, 0.1), stats.norm(0.02, 0.1), np.linspace(-1, 1, 121))
    a, b = parts.drawn(100_000, weights=(1, 3, -1), shares=(0.9, 0.05, 0.05))
    estimate = estimate_kappas(a, b, SHORT, smeared=True).default
    assert (abs(numbers(estimate) - mixtures.kappa) < 3 * numbers(estimate, "error")).all()
    assert estimate.fit.describes_data
    assert np.nansum(estimate.expected, axis=1) == pytest.approx([a.total, b.total], rel=2e-3)
    assert (
        np.sqrt(estimate.response**2 @ np.append(a.variances, b.variances)) < 1.01 * numbers(estimate, "stat")
    ).all()


def test_stray_jets_do_not_move_the_fit(mixtures, numbers):
    a, b = mixtures().drawn(50_000)
    spiked = Histogram.from_counts(a.values + 200 * np.isin(a.centres, (0, 50)))
    estimate = estimate_kappas(spiked, b, SHORT).default
    assert np.isnan(estimate.expected[:, [0, 50]]).all()
    # The spike at 0 would take κ_BA to nearly zero. Without any, this fit misses by up to 0.05.
    assert (abs(numbers(estimate) - mixtures.kappa) < np.minimum(2 * numbers(estimate, "error"), 0.08)).all()


def test_a_chain_that_is_cut_short_says_so_and_repeats_exactly(mixtures):
    settings = EstimatorSettings(default="skew-normal", max_steps=500)
    first, again = (estimate_kappas(*mixtures().drawn(5000), settings, seed=4) for _ in range(2))
    assert (first.default.estimator, first.default.fit.converged) == ("skew-normal", False)
    assert first.notes
    np.testing.assert_array_equal(first.default.draws, again.default.draws)


@pytest.mark.parametrize(
    ("name", "kappa", "tolerance", "worst_deviance"),
    [
        ("pp80", (0.228, 0.489), (0.012, 0.006), 296),
        ("pbpb80_0_10_wide", (0.414, 0.540), (0.015, 0.006), 223),
    ],
)
def test_the_authors_histograms_give_the_best_mode(authors, numbers, name, kappa, tolerance, worst_deviance):
    result = estimate_kappas(authors[f"{name}_photonjet"], authors[name], WITH_OTHERS, seed=7)
    estimate = result.estimates["skew-normal"]
    assert (abs(numbers(estimate) - kappa) < tolerance).all()
    assert estimate.fit.deviance < worst_deviance
    assert estimate.fit.converged
    assert estimate.fit.ess >= 1000
    assert not estimate.fit.describes_data
    assert result.default.estimator == "ratio-fit"
