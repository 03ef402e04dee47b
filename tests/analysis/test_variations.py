import numpy as np
import pytest

from jettopics.topics import Histogram
from jettopics.topics.replicas import independence

BARE = {"analysis": {"substructure": []}}


def test_correlations_are_those_of_the_total_errors(run, system, toy_file):
    systems = {"pp": system("pp", 1), "pbpb": system("pbpb", 3, cross_section=40)}
    settings = {"systems": systems, "analysis": {"substructure": [], "pt_bins": [80, 100]}}
    # The same jets, with both fractions far lower in pp, and with another normalisation in PbPb.
    variations = {"other": {"systems": {"pp": system("low", 1, shares=(0.6, 0.1))}}}
    plain, varied = run(**settings).find("pp"), run(**settings, variations=variations).find("pp")
    a, b = varied.fraction_a, varied.fraction_b
    before = plain.fraction_correlation * plain.fraction_a.error * plain.fraction_b.error
    expected = (before + a.systematics["other"] * b.systematics["other"]) / (a.error * b.error)
    assert varied.fraction_correlation == pytest.approx(expected, rel=1e-6)
    assert abs(plain.fraction_correlation) < 0.5 < 0.98 < varied.fraction_correlation

    variations = {"luminosity": {"systems": {"pbpb": system("more", 3, cross_section=60)}}}
    (before,), (after,) = run(**settings).raa, run(**settings, variations=variations).raa
    assert before.topics.correlation < 0 < 0.95 < after.topics.correlation
    assert after.all.systematics["luminosity"] == pytest.approx(0.2, rel=1e-3)
    assert after.topics.ratio.systematics["luminosity"] == pytest.approx(0, abs=1e-9)


def test_a_variation_that_fails_ends_ok_also_in_ratios(run, system, toy_file):
    systems = {"pp": system("pp", 1, 20_000), "pbpb": system("pbpb", 3, 20_000)}
    alike = {"systems": {"pp": {"b": toy_file("alike.root", 9, 2000, 0.85)}}}
    results = run(systems=systems, variations={"alike": alike}, **BARE)
    assert [entry.status for entry in (*results.results, *results.modification)] == [
        "unreliable",
        "ok",
        "unreliable",
    ]
    assert "in alike, the samples cannot be told apart" in results.modification[0].reason


def test_a_tiny_variation_gives_a_tiny_error(run, system):
    variations = {"scale": {"detector": {"jet_energy_scale": 1.0005}}}
    systems = {"pp": system("pp", 1, 12_000, pt=(75, 105))}
    result = run(systems=systems, selection={"pt": (80, 100)}, variations=variations, **BARE).find()
    for fraction in (result.fraction_a, result.fraction_b):
        assert fraction.systematics["scale"] < 0.2 * fraction.stat
        assert 0 < fraction.variations["scale"][1] < 0.2 * fraction.stat


@pytest.mark.parametrize("as_histograms", [False, True])
def test_new_jets_of_the_same_kind_shift_by_their_stated_error_and_hardly_count(
    run, toy_file, toy_table, as_histograms
):
    def pair(seed):
        write, ending = (toy_table, "csv") if as_histograms else (toy_file, "root")
        return {
            role: write(f"{seed}{role}.{ending}", 2 * seed + (role == "b"), 3000, share)
            for role, share in [("a", 0.85), ("b", 0.35)]
        }

    pulls, counted = [], []
    for first in range(0, 24, 3):
        variations = {f"v{seed}": {"systems": {"pp": pair(seed)}} for seed in (first + 1, first + 2)}
        result = run(f"out{first}", systems={"pp": pair(first)}, variations=variations, **BARE).find()
        for fraction in (result.fraction_a, result.fraction_b):
            pulls += [shift / error for shift, error in fraction.variations.values()]
            counted += fraction.systematics.values()
    # 32 pulls, in correlated pairs, know their width to 15%.
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.35)
    assert np.mean(np.array(counted) > 0) <= 0.2


def test_a_small_shift_of_the_same_jets_counts_in_full(toy, toy_file, run, system):
    """One jet in a hundred changes its kind, which is less than the statistical error."""
    variations = {"fewer": {"systems": {"pp": system("fewer", 1, 3000, (0.85, 0.34))}}}
    truth = run(systems={"pp": system("pp", 1, 3000)}, variations=variations, **BARE).find().truth.fraction_b
    shift, error = truth.variations["fewer"]
    assert error == pytest.approx(np.sqrt(-shift / 3000), rel=0.25)
    assert truth.systematics["fewer"] == pytest.approx(-shift, rel=0.05)


def test_histograms_show_whether_they_hold_the_same_jets():
    rng, found = np.random.default_rng(1), []

    def histogram(values):
        return Histogram.from_counts(np.histogram(values, np.arange(80))[0])

    for _ in range(30):
        jets, others = rng.gamma(6, 4, (2, 20_000))
        reweighted = jets[rng.random(20_000) > 0.001 * jets]
        found.append([independence(histogram(jets), histogram(second)) for second in (reweighted, others)])
    same, different = np.mean(found, axis=0)
    assert same < 0.05 < 0.75 < different
