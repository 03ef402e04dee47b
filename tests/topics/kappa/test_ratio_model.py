from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_likelihood import ratio_likelihood
from jettopics.topics.kappa.ratio_model import PARAMETERS, log_ratio, model_variants

STEP = 1e-6


@given(seed=st.integers(0, 1000), unfolded=st.booleans())
def test_the_jacobian_and_the_gradient_match_finite_differences(mixtures, seed, unfolded):
    samples = (replace(one, unfolded=unfolded) for one in mixtures().drawn(20_000))
    likelihood = ratio_likelihood(Pair.of(*samples))
    variants = model_variants(likelihood.bins)
    params = np.random.default_rng(seed).standard_normal((len(variants), PARAMETERS))
    curves, jacobian = log_ratio(params, variants)
    gradient = likelihood.terms(curves, jacobian)[1]
    for index, step in enumerate(STEP * np.eye(PARAMETERS)):
        up, down = (log_ratio(params + sign * step, variants) for sign in (1, -1))
        assert jacobian[:, index] == pytest.approx((up[0] - down[0]) / (2 * STEP), rel=1e-5, abs=1e-7)
        change = likelihood.terms(*up)[0] - likelihood.terms(*down)[0]
        assert gradient[:, index] == pytest.approx(change / (2 * STEP), rel=1e-4, abs=1e-3)


def test_replicas_scatter_as_independent_counts(mixtures):
    likelihood = ratio_likelihood(Pair.of(*mixtures().drawn(5000)))
    filled = likelihood.data > 0
    replicas = likelihood.replicas(8000, np.random.default_rng(0)).data[:, filled]
    pulls = (replicas - likelihood.data[filled]) / np.sqrt(likelihood.data[filled])
    assert np.abs(pulls.mean(axis=0)).max() < 0.05
    assert np.abs(np.cov(pulls.T) - np.eye(filled.sum())).max() < 0.15
