"""Inputs as real data have them: stray jets, heavy weights, cut axes and scaled counts."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError
from scipy import stats

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa import EstimatorSettings, InseparableError, RangeScan, estimate_kappas

N = np.arange(70)
KAPPA = np.array([0.15 / 0.65, 0.35 / 0.85])
SHARES = np.array([[0.85, 0.15], [0.35, 0.65]]) @ stats.poisson.pmf(N, [[14], [27]])
FEW = settings(max_examples=12, derandomize=True, deadline=None, phases=[Phase.generate])


def drawn(seed=0, jets=50_000):
    return np.random.default_rng(seed).poisson(jets * SHARES).astype(float)


def estimate(counts, **chosen):
    return estimate_kappas(*map(Histogram.from_counts, counts), EstimatorSettings(**chosen))


def covers(found, times, truth=KAPPA):
    return all(
        -times * (kappa.value - kappa.low) < true - kappa.value < times * (kappa.high - kappa.value)
        for kappa, true in zip((found.kappa_ab, found.kappa_ba), truth, strict=True)
    )


@cache
def clean():
    return estimate(drawn())


def test_clean_samples_are_ok_without_a_note():
    assert (clean().status, clean().reason, clean().notes) == ("ok", None, ())
    assert covers(clean().default, 2)


@FEW
@given(
    place=st.sampled_from([0, 1, 3, 42, 47, 55, 69]),
    jets=st.integers(150, 600),
    samples=st.sampled_from([[0], [1], [0, 1]]),
)
def test_a_spike_is_named_and_does_not_move_the_answer(numbers, place, jets, samples):
    counts = drawn()
    counts[samples, place] += jets
    result = estimate(counts)
    assert len(result.notes) == 1
    assert np.isnan(result.default.expected[:, place]).all()
    assert all(covers(found, 3) for found in result.estimates.values())
    assert numbers(result.default) == pytest.approx(numbers(clean().default), abs=0.015)


@pytest.mark.parametrize("samples", [[0], [1], [0, 1]], ids=str)
@pytest.mark.parametrize("mean", [2, 52])
@pytest.mark.parametrize("jets", [12_000, 500_000])
def test_a_smooth_foreign_population_is_named_and_covered(jets, mean, samples):
    shares = SHARES.copy()
    shares[samples] = 0.99 * shares[samples] + 0.01 * stats.poisson.pmf(N, mean)
    result = estimate(np.random.default_rng(1).poisson(jets * shares))
    assert result.notes
    assert covers(result.default, 2.5)
    assert max(result.default.kappa_ab.error, result.default.kappa_ba.error) < 0.1


def test_strays_do_not_make_equal_samples_differ():
    counts = np.random.default_rng(0).poisson(50_000 * SHARES[[0, 0]])
    counts[0, 0] += 300
    with pytest.raises(InseparableError):
        estimate(counts)


def test_many_placeholders_end_ok():
    counts = drawn()
    counts[:, 0] += 5000
    result = estimate(counts)
    assert result.status == "unreliable"
    assert covers(result.default, 1)


def test_a_hundred_strays_leave_the_authors_answer(authors, numbers):
    a, b = authors["pp80_photonjet"], authors["pp80"]
    before, after = (estimate([a.values + jets * (a.centres == 0), b.values]) for jets in (0, 100))
    assert (len(before.notes), len(after.notes)) == (0, 1)
    assert numbers(after.default) == pytest.approx(numbers(before.default), abs=0.003)


@FEW
@given(place=st.integers(2, 50), weight=st.sampled_from([300, 10_000]), sample=st.integers(0, 1))
def test_a_heavy_weight_is_named_and_covered(numbers, place, weight, sample):
    values, variances = drawn(), drawn()
    values[sample, place] += weight
    variances[sample, place] += weight**2
    result = estimate_kappas(
        *(Histogram(np.arange(71) - 0.5, *own) for own in zip(values, variances, strict=True))
    )
    assert len(result.notes) == 1
    assert weight < 1000 or result.status == "unreliable"
    assert covers(result.default, 1.2, numbers(clean().default))


def test_a_few_effective_jets_end_ok():
    assert estimate(drawn(jets=80)).status == "unreliable"


@pytest.mark.parametrize("kept", [slice(0, 22), slice(0, 28), slice(0, 36), slice(10, 70)], ids=str)
@pytest.mark.parametrize("zeros", [False, True])
def test_a_cut_axis_is_no_plateau(kept, zeros):
    counts, edges = drawn(), np.arange(kept.start, kept.stop + 1) - 0.5
    if zeros:
        result = estimate(counts * np.isin(N, N[kept]))
    else:
        result = estimate_kappas(*(Histogram.from_counts(own[kept], edges) for own in counts))
    assert result.status != "ok"
    assert not (result.default.anchor_ba if kept.start else result.default.anchor_ab).levelled


def test_zeros_after_the_end_of_one_sample_are_no_anchor():
    counts = drawn()
    counts[0, 35:] = 0
    result = estimate(counts)
    assert result.status != "ok"
    assert result.default.kappa_ab.value == pytest.approx(KAPPA[0], abs=0.03)


@pytest.mark.parametrize(("last", "declared"), [(18, True), (22, True), (22, False), (32, False)])
def test_an_overflow_bin_gives_a_limit_that_reaches_the_truth(last, declared):
    counts = np.add.reduceat(drawn(), np.arange(last + 1), axis=1)
    result = estimate_kappas(*(replace(Histogram.from_counts(own), overflow=declared) for own in counts))
    assert (result.status, result.default.anchor_ab.levelled) == ("upper-limit", False)
    assert result.default.kappa_ab.low < KAPPA[0] + 0.005
    assert result.default.kappa_ab.value > KAPPA[0] - 0.01


def test_a_small_overflow_after_a_plateau_is_harmless():
    result = estimate(np.add.reduceat(drawn(), np.arange(44), axis=1))
    assert (result.status, result.notes) == ("ok", ())


@pytest.mark.parametrize("factor", [2, 2.5, 100])
def test_scaled_counts_need_their_errors(factor, numbers):
    with pytest.raises(InseparableError, match=f"multiple of {factor}"):
        estimate(drawn() * [[1], [factor]])
    weighted = (Histogram(np.arange(71) - 0.5, factor * own, factor**2 * own) for own in drawn())
    assert numbers(estimate_kappas(*weighted).default) == pytest.approx(numbers(clean().default), abs=1e-3)


@pytest.mark.parametrize("name", ["ratio-fit", "roc-fit", "anchor-bin"])
def test_a_range_keeps_the_normalisation_of_the_whole_samples(name, numbers):
    counts = 200_000 * SHARES
    found = estimate(counts, estimator=name, range=(5, 30)).default
    assert 4.5 <= found.anchor_ba.low < found.anchor_ab.high <= 30.5
    assert numbers(found) == pytest.approx(KAPPA, abs=0.01)
    change = np.array([0.1 * counts[0] * (N > 30), 0 * N])
    after = estimate(counts + change, estimator=name, range=(5, 30)).default
    assert numbers(after) - numbers(found) == pytest.approx(found.response @ change.ravel(), rel=0.05)


def test_a_range_that_ends_in_the_bulk_gives_a_limit():
    result = estimate(drawn(), range=(-1, 28))
    assert (result.status, result.default.anchor_ab.levelled, result.default.anchor_ba.levelled) == (
        "upper-limit",
        False,
        True,
    )
    assert covers(result.default, 2)


@pytest.mark.parametrize("seed", range(3))
def test_foreign_jets_under_a_tail_end_ok_and_are_covered(seed):
    shares = np.array([[0.85, 0.15], [0.35, 0.65]]) @ stats.norm.pdf(N, [[22], [36]], [[5], [6]])
    shares[0] += 0.02 * stats.norm.pdf(N, 12, 3)
    result = estimate(np.random.default_rng(seed).poisson(200_000 * shares))
    assert result.status == "unreliable"
    assert "pauses" in result.reason
    assert covers(result.default, 2)


def test_a_shelf_that_goes_on_under_the_anchor_widens_its_error():
    shares = np.array([[0.85, 0.15], [0.35, 0.65]]) @ stats.norm.pdf(N, [[30], [39]], 6)
    shares[1] += 0.0004 * (N < 22)
    result = estimate(np.round(1e6 * shares))
    assert result.default.kappa_ba.value > KAPPA[1] + 4 * result.default.kappa_ba.stat
    assert covers(result.default, 2)


def test_a_range_must_rise_and_hold_jets():
    with pytest.raises(ValidationError):
        EstimatorSettings(range=(30, 5))
    with pytest.raises(InseparableError, match="100 to 200"):
        estimate(drawn(), range=(100, 200))


def test_the_scan_shows_what_strays_would_do_and_can_be_stored():
    counts = drawn()
    counts[0, 0] += 100
    scan = estimate(counts).scan
    assert (np.diff(scan.ends[0]) >= 0).all()
    assert scan.ends[1, -1] == -0.5
    assert scan.kappas[1, -1] < 0.1
    assert (abs(scan.kappas[:, -3] - KAPPA) < 3 * scan.errors[:, -3]).all()
    adapter = TypeAdapter(RangeScan)
    np.testing.assert_array_equal(adapter.validate_json(adapter.dump_json(scan)).errors, scan.errors)
