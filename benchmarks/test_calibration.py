"""Do the errors match the scatter, and cover the truth? These tests repeat an analysis many times.

pytest benchmarks/test_calibration.py
"""

import numpy as np
import pytest
from detector_toys import DETECTORS, WINDOW, system_of, toy_jets, write_trees
from scipy import stats
from toy_mixtures import Mixtures, both_kappas

from jettopics.analysis import Study, fill, fit, plan, run_study
from jettopics.analysis.production.shards import Shard
from jettopics.topics import EstimatorSettings, Histogram, Sample, estimate_kappas
from jettopics.topics.linking import link, stated_fractions

BARE = {"analysis": {"substructure": []}}


def test_errors_cover_the_truth():
    parts = Mixtures(stats.nbinom(20, 20 / 38), stats.nbinom(20, 20 / 54))
    estimates = [estimate_kappas(*parts.drawn(20_000, seed)).default for seed in range(40)]
    pulls = np.abs([(both_kappas(one) - Mixtures.kappa) / both_kappas(one, "error") for one in estimates])
    assert 0.6 < (pulls < 1).mean() < 0.93
    assert (pulls < 2).mean() > 0.92


def test_the_statistical_error_matches_the_scatter():
    parts, alone = Mixtures(stats.nbinom(20, 20 / 38), stats.nbinom(20, 20 / 50)), {"estimator": "ratio-fit"}
    found = [
        estimate_kappas(*parts.drawn(10_000, seed), EstimatorSettings(**alone)).default for seed in range(60)
    ]
    stat = np.sqrt(np.mean([both_kappas(one, "stat") ** 2 for one in found], axis=0))
    assert stat / np.std([both_kappas(one) for one in found], axis=0) == pytest.approx([1, 1], abs=0.25)


def mixture(counts):
    return Sample.from_histograms(Histogram.from_counts(counts)).mixture()


def expected(quarks, gluons):
    return quarks * stats.poisson.pmf(np.arange(120), 12) + gluons * stats.poisson.pmf(np.arange(120), 35)


def test_the_statistical_error_of_the_ratio_is_its_scatter():
    rng, base = np.random.default_rng(1), stated_fractions(*(np.array([[f, 0]]) for f in (0.9, 0.4)))
    means = expected(9000, 1000), expected(4000, 6000), expected(4500, 250), expected(2000, 1500)
    found = []
    for _ in range(100):
        a, b, c, d = (mixture(rng.poisson(mean)) for mean in means)
        ratio = link(base, [(c, d)], [(a, b)], np.zeros(1), scale=1).routes.ratio.quantity()
        found.append((ratio.value, ratio.stat))
    values, errors = np.transpose(found)
    assert values.mean() == pytest.approx(0.5, abs=0.01)
    assert errors.mean() == pytest.approx(values.std(), rel=0.2)


def test_the_errors_are_the_scatter_between_data_and_simulations(tmp_path):
    means, errors = [], []
    for seed in range(12):
        rng, detector = np.random.default_rng(seed), DETECTORS["tracker"]
        sizes = {"a": 12_000, "b": 12_000, "simulated_a": 5000, "simulated_b": 5000}
        trees = {name: toy_jets(rng, size, 0.5, detector) for name, size in sizes.items()}
        planned = plan(
            Study.model_validate(
                BARE
                | {
                    "selection": {"pt": WINDOW},
                    "systems": {"data": system_of(write_trees(tmp_path / "toy.root", trees))},
                }
            )
        )
        found = fit(planned, fill(planned, progress=False), workers=1, progress=False)[0].found
        for side in (found.a, found.b):
            shares = side.parts["all", None]
            centres = shares.binning.edges[:-1, None] + 0.5
            number = shares.per_jet.linear(lambda rows, centres=centres: rows @ centres).quantity()
            means.append(number.value)
            errors.append(number.stat)
    assert np.std(means, ddof=1) / np.mean(errors) == pytest.approx(1, abs=0.35)


def test_jets_in_a_background_give_the_labelled_fractions_within_their_intervals(tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.production.calibrating.CALIBRATION", Shard(-1, 0, 500))
    settings = {"jets": 1000, "embedding": {"charged_density": 100}, "estimator": {"estimator": "ratio-fit"}}
    study = Study.model_validate(settings | BARE)
    plain, embedded = run_study(study, tmp_path, workers=1, figures=False, progress=False).results
    assert embedded.separation > 7
    for role in "ab":
        found, labels = getattr(embedded, f"fraction_{role}"), getattr(embedded.truth, f"fraction_{role}")
        assert labels.value == pytest.approx(getattr(plain.truth, f"fraction_{role}").value, abs=0.04)
        assert found.value == pytest.approx(labels.value, abs=0.15)
        assert -2 * (found.value - found.low) < labels.value - found.value < 2 * (found.high - found.value)
