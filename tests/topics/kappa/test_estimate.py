import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa import EstimatorSettings, InseparableError, estimate_kappas, irreducibility
from jettopics.topics.kappa.intervals import with_error_part
from jettopics.topics.smearing import smear_histograms

FAST_ESTIMATORS = ["ratio-fit", "roc-fit", "anchor-bin"]


@pytest.mark.parametrize(
    ("weights", "shares"), [((1,), (1,)), ((1, 6), (0.95, 0.05)), ((1, -1), (0.85, 0.15))], ids=str
)
def test_known_mixtures_are_recovered(mixtures, numbers, weights, shares):
    result = estimate_kappas(*mixtures().drawn(200_000, weights=weights, shares=shares))
    assert (result.status, result.reason, result.a_is_low) == ("ok", None, True)
    assert list(result.estimates) == FAST_ESTIMATORS
    assert result.default.estimator == "ratio-fit"
    for estimate in result.estimates.values():
        assert (abs(numbers(estimate) - mixtures.kappa) < 3 * numbers(estimate, "error")).all()
        assert (numbers(estimate, "error") < 0.03).all()
        assert estimate.anchor_ba.high < 25 < 38 < estimate.anchor_ab.low


def test_a_continuous_observable_on_fine_uneven_bins(mixtures, numbers):
    parts = mixtures(
        stats.lognorm(0.4, scale=0.2), stats.lognorm(0.4, scale=0.08), np.geomspace(1e-3, 5, 3000)
    )
    result = estimate_kappas(*parts.drawn(100_000))
    assert not result.a_is_low
    assert result.default.anchor_ab.position < 0.08 < 0.2 < result.default.anchor_ba.position
    assert numbers(result.default) == pytest.approx(mixtures.kappa, abs=0.025)


def test_an_anchor_in_the_middle_is_found(mixtures, numbers):
    parts = mixtures(stats.norm(40, 4), stats.norm(41, 10))
    result = estimate_kappas(*parts.drawn(100_000))
    assert result.default.anchor_ba.position == pytest.approx(40, abs=3)
    assert numbers(result.default) == pytest.approx(
        [2 / 7, (parts.shares[1] / parts.shares[0]).min()], abs=0.03
    )
    assert "roc-fit" in result.skipped


def test_exchanging_the_samples_exchanges_everything(mixtures):
    a, b = mixtures().drawn(5000)
    forward, backward = estimate_kappas(a, b).default, estimate_kappas(b, a).default
    assert (forward.kappa_ab, forward.anchor_ab) == (backward.kappa_ba, backward.anchor_ba)
    np.testing.assert_array_equal(forward.draws, backward.draws[:, ::-1])
    np.testing.assert_array_equal(forward.response[0], np.roll(backward.response[1], a.values.size))
    scans = estimate_kappas(a, b).scan, estimate_kappas(b, a).scan
    np.testing.assert_array_equal(scans[0].kappas, scans[1].kappas[::-1])
    np.testing.assert_array_equal(forward.expected, backward.expected[::-1])
    np.testing.assert_allclose(forward.ratio_curves, 1 / backward.ratio_curves)


def test_the_unit_of_the_weights_does_not_matter(mixtures, numbers):
    a, b = mixtures().drawn(5000)
    scaled = Histogram(a.edges, a.values * 2.0**-40, a.variances * 2.0**-80)
    plain, other = estimate_kappas(a, b).default, estimate_kappas(scaled, b).default
    assert numbers(other) == pytest.approx(numbers(plain), rel=1e-4)
    assert numbers(other, "error") == pytest.approx(numbers(plain, "error"), rel=1e-3)


def test_draws_and_response_carry_the_quoted_errors(mixtures, numbers):
    a, b = mixtures().drawn(30_000, weights=(1, 4), shares=(0.95, 0.05))
    result = estimate_kappas(a, b)
    for estimate in (result.default, *result.estimates.values()):
        interval = [numbers(estimate, part) for part in ("low", "value", "high")]
        assert np.quantile(estimate.draws, stats.norm.cdf([-1, 0, 1]), axis=0) == pytest.approx(
            np.array(interval), abs=3e-4
        )
        assert np.diff(interval, axis=0).max(axis=0) == pytest.approx(numbers(estimate, "error"))
        assert estimate.stat_draws.std(axis=0) == pytest.approx(numbers(estimate, "stat"), rel=0.03)
        propagated = np.sqrt(estimate.response**2 @ np.append(a.variances, b.variances))
        # A linear response cannot carry the part of the scatter that comes from the anchor moving.
        assert (propagated < 1.2 * numbers(estimate, "stat")).all()
        assert (propagated > 0.5 * numbers(estimate, "stat")).all()
        parts = np.array(list(estimate.error_parts.values()))
        assert np.sqrt((parts**2).sum(axis=0)) == pytest.approx(numbers(estimate, "error"))
    assert set(result.default.error_parts) == {"stat", "model", "range", "method", "plateau"}


@pytest.mark.parametrize("name", FAST_ESTIMATORS)
def test_the_response_predicts_a_small_change(mixtures, numbers, name):
    a, b = mixtures().exact(100_000)
    change = 0.02 * a.values * np.tanh((a.centres - 30) / 8)
    settings = EstimatorSettings(estimator=name)
    before = estimate_kappas(a, b, settings)
    after = estimate_kappas(Histogram.from_counts(a.values + change), b, settings)
    assert list(before.estimates) == [name]
    predicted = before.default.response[:, : change.size] @ change
    assert numbers(after.default) - numbers(before.default) == pytest.approx(predicted, rel=0.25)


def test_jets_counted_twice_give_no_smaller_error(mixtures, numbers):
    once = mixtures().drawn(20_000)
    twice = [Histogram(h.edges, 2 * h.values, 2 * h.values, np.diag(4 * h.values)) for h in once]
    expected = numbers(estimate_kappas(*once).default, "error")
    assert numbers(estimate_kappas(*twice).default, "error") == pytest.approx(expected, rel=1e-3)


def test_a_ratio_that_still_falls_gives_upper_limits(mixtures, numbers):
    result = estimate_kappas(*mixtures(stats.norm(30, 8), stats.norm(34, 8)).exact(50_000))
    assert result.status == "upper-limit"
    for estimate in (result.default, *result.estimates.values()):
        assert (estimate.anchor_ab.levelled, estimate.anchor_ba.levelled) == (False, False)
        value, low, high = (numbers(estimate, part) for part in ("value", "low", "high"))
        assert (value > mixtures.kappa).all()
        assert (value - low > 1.5 * (high - value)).all()
        assert (value - 2 * (value - low) < mixtures.kappa).all()


@pytest.mark.parametrize("jets", [10_000, 1_000_000])
def test_noise_on_the_observable_widens_the_interval(mixtures, numbers, jets):
    edges = np.arange(-50, 120) - 0.5
    sharp, blurred = (
        estimate_kappas(*mixtures(stats.norm(25, width), stats.norm(35, width), edges).exact(jets)).default
        for width in (6, np.hypot(6, 11))
    )
    assert (numbers(blurred, "error") > numbers(sharp, "error")).all()
    assert (numbers(blurred) - 2 * numbers(blurred, "error") < mixtures.kappa).all()


def test_smearing_the_authors_pbpb_leaves_the_unsmeared_answer_open(authors, numbers):
    samples = [authors[f"pbpb80_0_10_wide{sample}"] for sample in ("_photonjet", "")]
    sharp = estimate_kappas(*samples).default
    blurred = estimate_kappas(*smear_histograms(samples, 11, np.random.default_rng(0))).default
    assert (numbers(blurred) - 2 * numbers(blurred, "error") < numbers(sharp)).all()
    assert numbers(blurred, "error").sum() > numbers(sharp, "error").sum()


def test_a_model_that_does_not_fit_sets_the_result_only_if_asked(mixtures):
    a, b = mixtures().exact(1_000_000)
    rippled = Histogram.from_counts(a.values * (1 + 0.1 * np.sin(a.centres)))
    result = estimate_kappas(rippled, b)
    assert result.default.estimator == "anchor-bin"
    assert result.status == "unreliable"
    forced = estimate_kappas(rippled, b, EstimatorSettings(default="ratio-fit"))
    assert forced.default.estimator == "ratio-fit"
    assert (forced.status, forced.default.fit.describes_data) == ("unreliable", False)


def test_kinks_in_the_middle_leave_the_tails_to_be_fitted(mixtures, numbers):
    result = estimate_kappas(*mixtures(stats.triang(0.3, 5, 40), stats.triang(0.6, 15, 45)).drawn(10**7))
    assert result.default.estimator == "ratio-fit"
    assert result.default.fit.left_out[0] < 30 < result.default.fit.left_out[1]
    assert np.isnan(result.default.expected[:, 30]).all()
    assert (abs(numbers(result.default) - mixtures.kappa) < 3 * numbers(result.default, "error")).all()


def test_refusal_follows_significance_and_not_size(mixtures):
    close = mixtures(stats.norm(30, 8), stats.norm(30.4, 8))
    with pytest.raises(InseparableError, match="cannot be told apart"):
        estimate_kappas(*close.exact(10_000))
    assert estimate_kappas(*close.exact(1_000_000)).separation > 10
    assert estimate_kappas(*mixtures().exact(150)).separation > 5


def test_unusable_input_is_named(mixtures):
    a, b = mixtures().exact(1000)
    with pytest.raises(ValueError, match="same bin edges"):
        estimate_kappas(a, replace(b, edges=b.edges + 0.5))
    with pytest.raises(InseparableError, match="second sample is empty"):
        estimate_kappas(a, Histogram.from_counts(0 * b.values))
    coarse = Histogram.from_counts([900, 100]), Histogram.from_counts([300, 700])
    with pytest.raises(InseparableError, match="roc-fit fails, as the samples fill fewer than four bins"):
        estimate_kappas(*coarse, EstimatorSettings(estimator="roc-fit"))
    assert estimate_kappas(*coarse).default.kappa_ab.value == pytest.approx(1 / 7)
    with pytest.raises(ValidationError, match="both the default and skipped"):
        EstimatorSettings(default="roc-fit", skip=("roc-fit",))


@pytest.mark.parametrize("gluon_jets", [100, 400, 100_000])
def test_irreducible_topics_have_kappas_near_zero(numbers, gluon_jets):
    rng = np.random.default_rng(1)
    quark, gluon = (
        Histogram.from_counts(rng.poisson(jets * stats.poisson.pmf(np.arange(80), mean)))
        for jets, mean in ((10_000, 18), (gluon_jets, 29))
    )
    estimate = irreducibility(quark, gluon)
    assert (numbers(estimate) < 0.05).all()
    assert (numbers(estimate) < 3 * numbers(estimate, "error") + 1e-3).all()


@given(
    contents=st.lists(st.tuples(st.integers(-1, 30), st.integers(-1, 30)), min_size=1, max_size=25),
    factor=st.sampled_from([1, 30, 10**7]),
    unfolded=st.booleans(),
)
def test_any_histograms_give_sound_numbers_or_a_refusal(numbers, contents, factor, unfolded):
    edges = np.arange(len(contents) + 1.0)
    a, b = (
        Histogram(edges, values, abs(values), unfolded=unfolded) for values in factor * np.array(contents).T
    )
    try:
        result = estimate_kappas(a, b)
    except InseparableError:
        return
    for estimate in (result.default, *result.estimates.values()):
        assert ((estimate.draws >= 0) & (estimate.draws < 1)).all()
        assert np.isfinite(estimate.response).all()
        assert (numbers(estimate, "error") >= numbers(estimate, "stat")).all()
        ends = np.array([[0, 0], *(numbers(estimate, part) for part in ("low", "value", "high")), [1, 1]])
        assert (np.diff(ends, axis=0) >= 0).all()
        parts = np.linalg.norm(list(estimate.error_parts.values()), axis=0)
        assert parts == pytest.approx(numbers(estimate, "error"))


@pytest.mark.parametrize(
    ("settings", "runs"),
    [
        ({}, False),
        ({"skip": ["skew-normal"]}, False),
        ({"include": ["skew-normal"]}, True),
        ({"default": "skew-normal"}, True),
        ({"estimator": "skew-normal"}, True),
    ],
)
def test_the_slow_estimator_runs_only_when_asked_for(settings, runs):
    assert ("skew-normal" in EstimatorSettings(**settings).names) == runs


def test_a_few_jets_that_move_hardly_move_kappa(mixtures, numbers):
    shifts = []
    for seed in range(8):
        a, b = mixtures().drawn(10_000, seed)
        rng = np.random.default_rng(seed)
        moved = Histogram.from_counts(a.values - rng.binomial(a.values.astype(int), 0.002))
        before, after = estimate_kappas(a, b).default, estimate_kappas(moved, b).default
        shifts.append((numbers(after) - numbers(before)) / numbers(before, "stat"))
    # The lost jets themselves account for √0.002 = 0.04.
    assert np.sqrt(np.mean(np.square(shifts))) < 0.08


def test_ten_thousand_bins_need_no_large_matrix(mixtures, numbers):
    a, b = mixtures(edges=np.linspace(0, 70, 10_001)).drawn(100_000)
    tracemalloc.start()
    result = estimate_kappas(a, b, EstimatorSettings(range=(5, 60)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert (result.status, result.notes) == ("ok", ())
    assert numbers(result.default) == pytest.approx(mixtures.kappa, abs=0.02)


def test_a_further_error_widens_the_interval_and_the_draws(mixtures, numbers):
    before = estimate_kappas(*mixtures().drawn(5000)).default
    after = with_error_part(before, "training", np.random.default_rng(0).choice([-0.05, 0.05], (2000, 2)))
    assert numbers(after, "error") == pytest.approx(np.hypot(numbers(before, "error"), 0.05))
    assert (numbers(after, "high") > numbers(before, "high")).all()
    assert np.quantile(after.draws, stats.norm.cdf(-1), axis=0) == pytest.approx(
        numbers(after, "low"), abs=1e-3
    )
