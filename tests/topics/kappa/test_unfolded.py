import numpy as np
import pytest

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa import EstimatorSettings, InseparableError, estimate_kappas

EDGES = np.array([0, 14, 19, 23, 27, 31, 35, 39, 44, 50, 70.0])
WITH_PAPER = EstimatorSettings(include=("skew-normal",))


def measured(shared, name, bins):
    low, high, value, error = np.loadtxt(shared / f"reference/lhc/{name}.csv", delimiter=",", skiprows=1)[
        :bins
    ].T
    width = high - low if name.startswith("cms") else 1
    return Histogram(np.append(low, high[-1]), value * width, (error * width) ** 2, unfolded=True)


def test_a_normalised_measurement_with_its_singular_covariance_agrees_with_the_counts(mixtures, numbers):
    counts = mixtures(edges=EDGES).drawn(50_000)
    unfolded = []
    for histogram in counts:
        shares = histogram.values / histogram.total
        covariance = (np.diag(shares) - np.outer(shares, shares)) / histogram.total
        unfolded.append(Histogram(EDGES, shares, np.diag(covariance), covariance, unfolded=True))
    result, expected = estimate_kappas(*unfolded, WITH_PAPER), estimate_kappas(*counts).default
    assert "unfolded" in result.skipped["skew-normal"]
    assert numbers(result.default) == pytest.approx(numbers(expected), abs=0.004)
    assert numbers(result.default, "stat") == pytest.approx(numbers(expected, "stat"), rel=0.15)


def test_an_error_common_to_all_bins_cancels(mixtures, numbers):
    def errors(common):
        samples = [
            Histogram(EDGES, p, np.diag(covariance), covariance, unfolded=True)
            for p in mixtures(edges=EDGES).shares
            for covariance in [np.diag((0.02 * p) ** 2) + common**2 * np.outer(p, p)]
        ]
        return numbers(estimate_kappas(*samples).estimates["ratio-fit"], "stat")

    assert errors(0.05) == pytest.approx(errors(0), rel=0.15)


def test_the_cms_pair_reaches_about_a_half_on_both_sides(shared, numbers):
    result = estimate_kappas(measured(shared, "cms_zjet_88_120", 9), measured(shared, "cms_dijet_88_120", 9))
    assert numbers(result.default) == pytest.approx([0.52, 0.53], abs=0.06)
    assert (numbers(result.default, "high") - numbers(result.default) < 0.15).all()


def test_the_low_atlas_pair_is_refused(shared):
    with pytest.raises(InseparableError, match="cannot be told apart"):
        estimate_kappas(*(measured(shared, f"atlas_{eta}_100_200", 15) for eta in ("forward", "central")))


def test_the_first_bin_of_the_high_atlas_pair_is_noticed_but_does_not_decide(shared):
    result = estimate_kappas(
        *(measured(shared, f"atlas_{eta}_900_1000", 16) for eta in ("forward", "central"))
    )
    assert all(estimate.anchor_ab.position > 25 for estimate in result.estimates.values())
    assert result.default.kappa_ab.value == pytest.approx(0.81, abs=0.04)
    assert len(result.notes) == 1
