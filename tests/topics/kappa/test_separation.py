import numpy as np
import pytest
from scipy import stats

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.separation import measure_separation


@pytest.mark.parametrize(("weights", "shares"), [((1,), (1,)), ((1, 8), (0.96, 0.04))], ids=str)
def test_equal_samples_differ_as_often_as_chance_allows(mixtures, weights, shares):
    same = mixtures(stats.norm(30, 8), stats.norm(30, 8))
    sigmas = [
        measure_separation(Pair.of(*same.drawn(3000, seed, weights, shares)))[0] for seed in range(1500)
    ]
    assert 0.025 < np.mean(np.array(sigmas) > 2) < 0.065


def test_a_small_shift_has_the_significance_of_a_rank_test(mixtures):
    # Wilcoxon's test has 3/π of the efficiency of comparing the means.
    expected = (0.5 * 0.4 / 8) * np.sqrt(200_000 / 2) * np.sqrt(3 / np.pi)
    a, b = mixtures(stats.norm(30, 8), stats.norm(30.4, 8)).exact(200_000)
    assert measure_separation(Pair.of(a, b)) == (pytest.approx(expected, rel=0.04), True)
    assert measure_separation(Pair.of(b, a))[1] is False
