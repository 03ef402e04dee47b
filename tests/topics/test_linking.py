import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from jettopics.topics import Histogram, Sample, Uncertain, propagate
from jettopics.topics.bands import blurring
from jettopics.topics.linking.formulas import quenched, suppression_ratio
from jettopics.topics.linking.smoothing import bin_places, smoothed
from jettopics.topics.matching import Kinematics, UnmatchedError, match_spectra
from jettopics.topics.uncertain import Assumption, joined

N = np.arange(120)


def measured(values, errors):
    return Uncertain.of_sums(
        np.array(values, float), scipy.sparse.csr_array(np.diag(np.square(errors))), np.arange(len(values))
    )


def mixture(counts):
    return Sample.from_histograms(Histogram.from_counts(counts)).mixture()


@given(st.floats(0.6, 1), st.floats(0.05, 0.5), st.floats(0.1, 1.5), st.floats(0.7, 1.4))
def test_the_formulas_agree_with_counting_jets(a, b, ratio, unlike):
    left = np.array([[a, (1 - a) * ratio * unlike], [b, (1 - b) * ratio]])
    assert suppression_ratio(a, b, left[0].sum() / left[1].sum(), unlike) == pytest.approx(ratio)
    assert quenched(b, ratio) == pytest.approx(left[1, 0] / left[1].sum())


def test_noise_counts_as_blurring_and_a_larger_multiplicity_does_not():
    def pair(scale, noise):
        shapes = [
            scipy.stats.norm.pdf(N, scale * mean, np.hypot(scale * width, noise))
            for mean, width in ((40, 5), (52, 7))
        ]
        return tuple(mixture(np.round(1e6 * (f * shapes[0] + (1 - f) * shapes[1]))) for f in (0.9, 0.4))

    assert blurring(pair(1.3, 0), pair(1, 0)) < 0.005
    assert blurring(pair(1, 8), pair(1, 0)) > 0.1


def test_smoothing_is_a_line_unless_the_bins_bend():
    x, errors = np.linspace(0, 1, 5), np.array([1, 2, 1, 3, 1]) / 100
    near = 0.5 + 0.1 * x + np.array([1, -1, 0, 2, -1]) / 100
    assert smoothed(measured(near, errors), x).value == pytest.approx(
        np.polyval(np.polyfit(x, near, 1, w=1 / errors), x)
    )
    assert smoothed(measured(x**2, errors), x).value == pytest.approx(x**2)
    gap = propagate(lambda rows: np.where(x == 0.5, np.nan, rows), measured(x, errors))
    assert smoothed(gap, x).value == pytest.approx(x)


def test_an_expected_slope_gives_way_to_bins_that_contradict_it():
    x, flat = np.linspace(0, 1, 3), Uncertain.assumed(Assumption("smoothness"), 0.1, 0.1)
    assert np.ptp(smoothed(measured(0.1 * x, [0.07] * 3), x, flat).value) == pytest.approx(0.05, abs=0.002)
    assert smoothed(measured(x, [0.07] * 3), x, flat).value == pytest.approx(x)


def test_a_bins_place_is_the_mean_of_a_falling_spectrum():
    pt = 100 * (1 + np.random.default_rng(1).pareto(4, 200_000))
    assert bin_places([(100, 300)])[0] == pytest.approx(np.log(pt[pt < 300]).mean(), abs=0.002)


def test_condensing_and_joining_keep_every_covariance():
    root = np.random.default_rng(1).normal(size=(6, 6))
    sums = Uncertain.of_sums(np.arange(10.0, 16), scipy.sparse.csr_array(root @ root.T), np.arange(6))
    ratios = propagate(lambda n: n[:, :2] / n[:, 3:5], sums)
    short = joined([ratios[0], ratios[1]])
    np.testing.assert_allclose(short.covariance(), ratios.covariance())
    np.testing.assert_allclose(short.covariance(sums), ratios.covariance(sums))
    np.testing.assert_allclose(sums.covariance(short), sums.covariance(ratios))


@pytest.mark.parametrize(("value", "interval"), [(1.03, (0.95, 1, 1)), (-0.2, (0, 0, 0.05))])
def test_a_fraction_stays_between_0_and_1_with_its_interval(value, interval):
    found = measured([value], [0.05]).quantity(within=(0, 1))
    assert (found.low, found.value, found.high) == pytest.approx(interval)


def quarks(seed, power, eta_width=1e3, boson=None, count=40_000):
    rng = np.random.default_rng(seed)
    pt, eta = 100 * (1 + rng.pareto(power - 1, count)), rng.uniform(-1, 1, count)
    return Kinematics(
        np.exp(-((eta / eta_width) ** 2)), pt, eta, rng.poisson(15 * (pt / 100) ** 0.3), boson and boson(pt)
    )


def test_the_matching_finds_the_difference_of_two_power_laws_and_of_two_eta_shapes():
    found = match_spectra(quarks(1, 4.5, 1.5, boson=lambda pt: 1.2 * pt), quarks(2, 5.5))
    assert found.power == pytest.approx(1, abs=0.15)
    assert found.eta_slope == pytest.approx(1 / 1.5**2, abs=0.12)


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (quarks(1, 4.5, boson=np.ones_like), "does not follow"),
        (quarks(1, 4.5, boson=np.copy, count=100), "too few jets"),
        (
            quarks(1, 12, boson=lambda pt: pt * np.random.default_rng(1).lognormal(0, 0.3, len(pt))),
            "too few effective",
        ),
    ],
)
def test_spectra_that_cannot_be_matched_say_why(sample, cause):
    with pytest.raises(UnmatchedError, match=cause):
        match_spectra(sample, quarks(2, 5.5))


def test_noise_in_a_narrow_window_is_no_bend():
    # Powers of 25 and 26 keep nine jets in ten within 10% in pT.
    found = [
        match_spectra(quarks(seed, 25, boson=np.copy, count=3000), quarks(seed + 100, 26, count=3000))
        for seed in range(100)
    ]
    assert np.mean([abs(one.power - 1) < 2 * one.power_error for one in found]) > 0.9
