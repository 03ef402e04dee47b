"""Iterative Bayes, against the formula in loops and against its own scatter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.topics.correction import iterative_bayes


def problem(seed, measured=7, true=5):
    rng = np.random.default_rng(seed)
    response = rng.dirichlet(np.ones(measured + 1), true).T[:-1]
    return rng.uniform(50, 500, measured), response, rng.uniform(0.5, 2, true)


@given(st.integers(0, 999), st.integers(1, 6))
def test_it_is_bayes_theorem_with_the_derivatives_of_every_iteration(seed, iterations):
    data, response, prior = problem(seed)

    def in_loops(data):
        true = prior
        for _ in range(iterations):
            causes = [[response[i, j] * true[j] / (response[i] @ true) for i in range(7)] for j in range(5)]
            true = np.array([np.dot(causes[j], data) / response[:, j].sum() for j in range(5)])
        return true

    found, slopes = iterative_bayes(data, response, prior, iterations)
    assert found == pytest.approx(in_loops(data))
    numerical = np.transpose(
        [(in_loops(data + step) - in_loops(data - step)) / 2e-3 for step in 1e-3 * np.eye(7)]
    )
    assert slopes == pytest.approx(numerical, abs=1e-6)


def test_many_iterations_invert_the_response():
    response, true = np.array([[0.7, 0.2], [0.1, 0.6]]), np.array([300.0, 100.0])
    found, slopes = iterative_bayes(response @ true, response, np.ones(2), 200)
    assert found == pytest.approx(true)
    assert slopes == pytest.approx(np.linalg.inv(response))
