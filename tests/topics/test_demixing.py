from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from jettopics.topics import (
    EstimatorSettings,
    Histogram,
    PerJet,
    Quantity,
    Sample,
    estimate_kappas,
    find_topics,
    fractions,
    unfold,
)
from jettopics.topics.smearing import why_not_smearable
from jettopics.topics.uncertain import Alternative, Uncertain

FAST = EstimatorSettings(estimator="anchor-bin")
EDGES = np.arange(13) - 0.5
QUARK = np.array([4, 5, 6, 6, 5, 4, 2, 1, 0, 0, 0, 0]) / 33
GLUON = QUARK[::-1]
MASS_EDGES = np.linspace(0, 1, 5)


def jets(rng, count, quark_fraction, copies=1):
    """Quark masses are uniform in (0, 0.5) and gluon masses in (0.5, 1.5): half the gluons overflow."""
    quark = rng.random(count) < quark_fraction
    n = np.where(quark, rng.choice(12, count, p=QUARK), rng.choice(12, count, p=GLUON))
    mass = np.where(quark, rng.uniform(0, 0.5, count), rng.uniform(0.5, 1.5, count))
    profile = np.column_stack([np.where(quark, 2.0, 1.0), n])
    quark, n, mass, profile = (np.repeat(column, copies, axis=0) for column in (quark, n, mass, profile))
    return Sample.from_jets(
        PerJet(EDGES, n),
        {"mass": PerJet(MASS_EDGES, mass), "profile": PerJet(np.array([0, 0.5, 1.5]), profile)},
        event=np.repeat(np.arange(count), copies),
        quark=quark,
        gluon=~quark,
    )


@given(st.floats(0.55, 0.99), st.floats(0.01, 0.45))
def test_formulas_invert_any_mixture(f_a, f_b):
    a, b = (f * QUARK + (1 - f) * GLUON for f in (f_a, f_b))
    kappas = (a / b).min(), (b / a).min()
    assert fractions(*kappas) == pytest.approx((f_a, f_b))
    np.testing.assert_allclose(unfold(a, b, *kappas), [QUARK, GLUON], atol=1e-12)


def test_known_parts_are_recovered():
    rng = np.random.default_rng(1)
    found = find_topics(jets(rng, 100_000, 0.8), jets(rng, 100_000, 0.3), FAST)
    assert not found.swapped
    for quantity, truth in [(found.fraction_a, 0.8), (found.fraction_b, 0.3)]:
        assert abs(quantity.value - truth) < 3 * quantity.error < 0.05
    mass, profile = found.substructure["mass"], found.substructure["profile"]
    np.testing.assert_allclose(found.topics.quark_like.values, QUARK, atol=0.005)
    np.testing.assert_allclose(mass.quark_like.values, [2, 2, 0, 0], atol=0.05)
    np.testing.assert_allclose(mass.gluon_like.values, [0, 0, 2, 2], atol=0.08)
    np.testing.assert_allclose(profile.gluon_like.values, [2, GLUON @ np.arange(12)], rtol=0.02)
    assert profile.labelled["quark_a"].values[0] == pytest.approx(4)


def test_samples_in_the_wrong_order_are_swapped():
    rng = np.random.default_rng(2)
    a, b = jets(rng, 5000, 0.8), jets(rng, 5000, 0.3)
    right, wrong = find_topics(a, b, FAST), find_topics(b, a, FAST)
    assert wrong.swapped
    assert (wrong.fraction_a, wrong.fraction_b) == (right.fraction_a, right.fraction_b)
    assert find_topics(a, b, FAST, quark_side="high").swapped
    assert not find_topics(b, a, FAST, quark_side=None).swapped


def test_copies_of_a_jet_in_one_event_add_no_precision():
    single, double = (jets(np.random.default_rng(3), 2000, 0.5, copies) for copies in (1, 2))
    single, double = single.mixture(), double.mixture()
    errors = [one.parts["all", "mass"].per_jet.binned(MASS_EDGES).errors for one in (single, double)]
    np.testing.assert_allclose(*errors, rtol=1e-4)
    share = single.quark_fraction().quantity()
    assert double.quark_fraction().quantity().error == pytest.approx(share.error)
    assert share.error == pytest.approx(np.sqrt(share.value * (1 - share.value) / 2000), rel=1e-4)


@given(st.integers(0, 2**32))
def test_the_covariance_across_pt_bins_is_that_of_a_plain_sum_over_events(seed):
    rng = np.random.default_rng(seed)
    values, weight, event = rng.integers(0, 12, 40), rng.normal(1, 1, 40), rng.integers(0, 15, 40)
    pt, pt_edges = rng.uniform(70, 130, 40), np.array([80, 100, 120])
    rows = np.array(
        [np.histogram2d(pt, values, [pt_edges, EDGES], weights=weight * (event == e))[0] for e in range(15)]
    )
    sample = Sample.from_jets(PerJet(EDGES, values), weight=weight, event=event, pt=PerJet(pt_edges, pt))
    low, high = (sample.mixture(pt_bin).parts["all", None].sums[:-1] for pt_bin in (0, 1))
    np.testing.assert_allclose(high.value, rows[:, 1].sum(axis=0), atol=1e-10)
    np.testing.assert_allclose(low.covariance(), rows[:, 0].T @ rows[:, 0], atol=1e-10)
    np.testing.assert_allclose(low.covariance(high), rows[:, 0].T @ rows[:, 1], atol=1e-10)


def test_kappa_keeps_its_whole_error_and_moves_with_the_contents_as_its_response_says():
    rng = np.random.default_rng(4)
    found = find_topics(
        jets(rng, 20_000, 0.8), jets(rng, 20_000, 0.3), EstimatorSettings(estimator="ratio-fit")
    )
    estimate = found.kappas.default
    for which, own in enumerate([estimate.kappa_ab, estimate.kappa_ba]):
        carried = found.kappa[which].quantity()
        assert (carried.value, carried.stat, carried.error) == pytest.approx(
            (own.value, own.stat, own.error), rel=1e-3
        )
    contents = found.a.parts["all", None].sums[:-1]
    predicted = estimate.response[:, :12] @ contents.covariance()
    assert np.corrcoef(found.kappa.covariance(contents).ravel(), predicted.ravel())[0, 1] > 0.99


def test_a_wide_kappa_near_zero_gives_as_wide_a_fraction(monkeypatch):
    def wide(*given, **options):
        result = estimate_kappas(*given, **options)
        kappa = Quantity(0.02, 0.17, 0.01, low=0.0, high=0.19)
        return replace(result, default=replace(result.default, kappa_ba=kappa))

    monkeypatch.setattr("jettopics.topics.demixing.estimate_kappas", wide)
    rng = np.random.default_rng(7)
    found = find_topics(jets(rng, 50_000, 0.8), jets(rng, 50_000, 0.3), FAST)
    ends = [float(fractions(found.kappa.value[0], kappa)[1]) for kappa in (0, 0.19)]
    assert [found.fraction_b.low, found.fraction_b.high] == pytest.approx(ends, abs=2e-3)
    assert found.fraction_b.error == pytest.approx(ends[1] - found.fraction_b.value, rel=0.02)


@pytest.mark.parametrize("used", [10_000, 60])
def test_thousands_of_bins_are_joined_without_losing_the_answer(used):
    rng, edges = np.random.default_rng(8), np.linspace(0, 10_000 / used, 10_001)

    def histogram(share):
        values = np.where(
            rng.random(100_000) < share,
            rng.triangular(0, 0.3, 0.6, 100_000),
            rng.triangular(0.3, 0.7, 1, 100_000),
        )
        return Histogram.from_counts(np.histogram(values, edges)[0], edges)

    found = find_topics(histogram(0.8), histogram(0.3))
    assert len(found.topics.quark_like.values) < 600
    assert [found.fraction_a.value, found.fraction_b.value] == pytest.approx([0.8, 0.3], abs=0.015)


def plain_ratios(a, b, *_, **__):
    """κ from the bins that are known to be pure, whose errors have a closed form."""
    p, q = a.values / a.total, b.values / b.total
    high, low = np.arange(12) >= 8, np.arange(12) < 4
    kappas = np.array([p @ high / (q @ high), q @ low / (p @ low)])
    response = kappas[:, None] * [
        np.r_[(high / (p @ high) - 1) / a.total, (1 - high / (q @ high)) / b.total],
        np.r_[(1 - low / (p @ low)) / a.total, (low / (q @ low) - 1) / b.total],
    ]
    covariance = response * np.r_[a.variances, b.variances] @ response.T
    draws = np.random.default_rng(0).multivariate_normal(kappas, covariance, 1000)
    errors = np.sqrt(np.diag(covariance))
    ab, ba = map(Quantity, kappas, errors, errors, strict=True)
    estimate = SimpleNamespace(kappa_ab=ab, kappa_ba=ba, draws=draws, stat_draws=draws, response=response)
    return SimpleNamespace(default=estimate)


def test_propagated_errors_match_the_scatter_between_samples(monkeypatch):
    monkeypatch.setattr("jettopics.topics.demixing.estimate_kappas", plain_ratios)
    monkeypatch.setattr("jettopics.topics.demixing.KINDS", ("quark", "none"))
    rng = np.random.default_rng(5)
    found = [
        find_topics(jets(rng, 3000, 0.8), jets(rng, 3000, 0.3), third=jets(rng, 3000, 0.55).histogram)
        for _ in range(120)
    ]
    # The second bin of the profile is the separating observable itself: its error is mostly correlation.
    curves = [topics.substructure["profile"].gluon_like for topics in found]
    scatter = np.std([curve.values for curve in curves], axis=0)
    np.testing.assert_allclose(np.mean([curve.stat for curve in curves], axis=0), scatter, rtol=0.2)
    pulls = [(topics.closure.fraction.value - 0.55) / topics.closure.fraction.error for topics in found]
    assert (np.mean(pulls), np.std(pulls)) == pytest.approx((0, 1), abs=0.25)
    assert stats.kstest([topics.closure.p_value for topics in found], "uniform").pvalue > 0.01


def test_closure_rejects_a_third_kind_of_jet():
    rng = np.random.default_rng(6)
    a, b = jets(rng, 50_000, 0.8), jets(rng, 50_000, 0.3)
    shares = 0.45 * (QUARK + GLUON) + 0.1 * (np.arange(12) == 5)
    assert (
        find_topics(a, b, FAST, third=Histogram.from_counts(rng.poisson(20_000 * shares))).closure.p_value
        < 1e-6
    )


def test_a_source_correlates_numbers_even_if_one_side_is_noise_for_one_of_them():
    noise = {None: np.zeros((1, 2))}
    both = Uncertain(np.zeros(2), noise=noise)
    for name, shift in (("up", [0.01, 0.03]), ("down", [-0.03, -0.03])):
        both = both.varied(
            Alternative("scale", name), Uncertain(np.array(shift), noise={None: np.full((1, 2), 0.006)})
        )
    assert both[0].correlation(both[1]) == pytest.approx(1)


def test_an_overflow_cannot_be_smeared():
    counts = np.array([100.0, 300, 50])
    assert "extend the axis" in why_not_smearable(Histogram(np.arange(4), counts, counts, overflow=True), 2)
