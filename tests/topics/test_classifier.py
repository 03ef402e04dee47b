from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from jettopics.topics import EstimatorSettings, Histogram, InseparableError, PerJet, Sample, find_topics
from jettopics.topics.classifier import Jets, classify, scoring
from jettopics.topics.classifier.balance import balanced_weights

FEATURES = 10
EDGES = np.linspace(-3, 3, 41)
QUICK = EstimatorSettings(estimator="ratio-fit")


def mixture(seed, count, quark_share, *, pt=0.0, eta=0.0):
    """Gluon jets lie 1.5σ higher in each of six features, so 3.7σ in all. Every feature rises with pT."""
    rng = np.random.default_rng(seed)
    quark = rng.random(count) < quark_share
    kinematics = rng.normal([pt, eta], 1, (count, 2))
    features = rng.normal(size=(count, FEATURES)) + kinematics[:, :1]
    features[:, :6] += 1.5 * ~quark[:, None]
    features[:, -1] += np.sin(3 * kinematics[:, 1])
    return Jets(features, kinematics, np.ones(count), np.arange(count)), quark


def joined(first, second):
    return Jets(
        *(np.concatenate(both) for both in zip(vars(first).values(), vars(second).values(), strict=True))
    )


def fractions_found(a, b):
    samples = [
        Sample.from_jets(PerJet(EDGES, score[0]), weight=jets.weight, event=jets.event)
        for jets, score in zip((a, b), classify(a, b, retrainings=0), strict=True)
    ]
    found = find_topics(*samples, QUICK)
    return found.fraction_a.value, found.fraction_b.value


def test_the_score_finds_fractions_whatever_the_spectra():
    a, b = mixture(1, 8000, 0.8, pt=0.5, eta=0.5)[0], mixture(2, 8000, 0.3, pt=-0.5)[0]
    assert fractions_found(a, b) == pytest.approx((0.8, 0.3), abs=0.03)


def test_quark_jets_score_alike_in_samples_of_different_pt():
    (a, quark_a), (b, quark_b) = mixture(1, 6000, 0.8, pt=0.5), mixture(2, 6000, 0.3, pt=-0.5)
    (score_a,), (score_b,) = classify(a, b, retrainings=0)
    assert score_a[quark_a].mean() == pytest.approx(score_b[quark_b].mean(), abs=0.06)
    assert score_a[quark_a].mean() < score_a[~quark_a].mean() - 1.5


def test_negative_weights_take_a_contamination_away():
    a, b = mixture(1, 8000, 0.8)[0], mixture(2, 8000, 0.3)[0]
    added, taken = mixture(3, 2000, 0.1)[0], mixture(4, 4000, 0.1)[0]
    a = joined(a, replace(added, event=added.event + 10_000))
    a = joined(a, replace(taken, event=taken.event + 20_000, weight=-taken.weight / 2))
    assert fractions_found(a, b) == pytest.approx((0.8, 0.3), abs=0.04)


def test_weights_alone_can_make_the_samples_differ():
    (a, quark), b = mixture(1, 8000, 0.5), mixture(2, 8000, 0.5)[0]
    assert fractions_found(replace(a, weight=np.where(quark, 4e-9, 1e-9)), b) == pytest.approx(
        (0.8, 0.5), abs=0.04
    )


@pytest.mark.parametrize("shifts", [{}, {"pt": 1.0}, {"eta": 1.0}])
@pytest.mark.parametrize("seed", range(4))
def test_samples_of_one_process_have_no_topics(seed, shifts):
    a, b = mixture(seed, 4000, 0.5, **shifts)[0], mixture(seed + 100, 3000, 0.5)[0]
    with pytest.raises(InseparableError, match="cannot be told apart"):
        classify(a, b, seed=seed)


def test_a_sample_is_not_told_from_itself():
    a = mixture(1, 2000, 0.5)[0]
    for twin in (a, replace(a, event=a.event + 5000)):
        with pytest.raises(InseparableError, match="cannot be told apart"):
            classify(a, twin)


def test_an_event_is_never_trained_on_and_scored():
    """Each event holds 20 copies of one jet, which a classifier that had met one copy would recognise."""
    rng = np.random.default_rng(1)
    a, b = (
        Jets(
            rng.normal(size=(200, 100)).repeat(20, axis=0),
            np.zeros((4000, 0)),
            np.ones(4000),
            np.arange(4000) // 20,
        )
        for _ in range(2)
    )
    with pytest.raises(InseparableError, match="cannot be told apart"):
        classify(a, b)
    assert classify(*(replace(side, event=np.arange(4000)) for side in (a, b)), retrainings=0)


def test_samples_without_common_kinematics_or_with_few_events_are_refused():
    a, b = mixture(1, 2000, 0.8)[0], mixture(2, 2000, 0.3)[0]
    with pytest.raises(InseparableError, match="share only 0%"):
        classify(replace(a, kinematics=np.abs(a.kinematics)), replace(b, kinematics=-np.abs(b.kinematics)))
    with pytest.raises(InseparableError, match="50 events in each sample, not 20"):
        classify(replace(a, event=a.event // 100), b)


def test_scores_depend_on_the_seed_but_not_on_order_or_threads():
    a, b = mixture(1, 1500, 0.8)[0], mixture(2, 2000, 0.3)[0]
    with threadpool_limits(1):
        score_a, score_b, again_b = classify(a, b, b, retrainings=1)
    with threadpool_limits(4):
        swapped_b, swapped_a = classify(b, a, retrainings=1)
    np.testing.assert_array_equal(score_a, swapped_a)
    np.testing.assert_array_equal(score_b, swapped_b)
    np.testing.assert_array_equal(score_b, again_b)
    for other in (score_a[1], classify(a, b, retrainings=0, seed=1)[0][0]):
        assert 0.9 < np.corrcoef(score_a[0], other)[0, 1] < 1 - 1e-6


def test_large_samples_are_trained_on_in_part_and_scored_in_full(monkeypatch):
    a, b = mixture(1, 8000, 0.8)[0], mixture(2, 3000, 0.3)[0]
    whole = classify(a, b, retrainings=0)[0][0]
    monkeypatch.setattr(scoring, "MAX_TRAINING_JETS", 2000)
    monkeypatch.setattr(scoring, "JETS_PER_CHUNK", 300)
    assert 0.95 < np.corrcoef(whole, classify(a, b, retrainings=0)[0][0])[0, 1] < 1 - 1e-6


@given(pt=st.floats(-1, 1), eta=st.floats(-1, 1), seed=st.integers(0, 1000))
def test_balanced_samples_have_the_same_kinematics(pt, eta, seed):
    a, b = mixture(seed, 5000, 0.5, pt=pt, eta=eta)[0], mixture(seed + 1, 8000, 0.5)[0]
    weight_a, weight_b = balanced_weights(a, b)
    assert (weight_a.sum(), weight_b.sum()) == pytest.approx((1, 1))
    np.testing.assert_allclose(weight_a @ a.kinematics, weight_b @ b.kinematics, atol=0.05)


@pytest.mark.parametrize("swap", [False, True])
def test_training_noise_widens_kappa_and_what_follows(swap):
    def counts(share):
        quark, gluon = (np.exp(-((np.arange(40) - mean) ** 2) / 32) for mean in (12, 27))
        return Histogram.from_counts(np.round(5000 * (share * quark + (1 - share) * gluon)))

    order = slice(None, None, -1 if swap else 1)
    samples = [counts(0.8), counts(0.3)][order]
    retrained = [(counts(share), counts(0.3))[order] for share in (0.73, 0.87)]
    plain, noisy = (find_topics(*samples, QUICK, retrained=given) for given in ((), retrained))
    # κ_AB = (1 − f_A) / (1 − f_B) and κ_BA = f_B / f_A
    assert noisy.kappas.default.error_parts["training"] == pytest.approx((0.1, 0.033), rel=0.1)
    assert noisy.kappas.default.kappa_ab.error == pytest.approx(0.1, rel=0.1)
    assert noisy.fraction_a.value == plain.fraction_a.value
    # f_A at κ_AB = 2/7 ± 0.1
    assert (noisy.fraction_a.low, noisy.fraction_a.high) == pytest.approx((0.718, 0.875), abs=0.005)
    assert noisy.topics.quark_like.errors[27] > 5 * plain.topics.quark_like.errors[27]
    with pytest.raises(InseparableError, match="only 0 of 1 retrainings"):
        find_topics(*samples, QUICK, retrained=[(counts(0.3), counts(0.3))])
