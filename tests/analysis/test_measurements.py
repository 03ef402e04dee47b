import csv

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from jettopics.analysis import analyze, read_histogram
from jettopics.analysis.comparison.ratios import suppression
from jettopics.topics import Histogram, Quantity, Uncertain, fractions, unfold
from jettopics.topics.conversion import quark_fraction
from jettopics.topics.smearing import smear_histograms


def near(quantity, truth):
    """Within three errors, which are themselves small enough for that to be a test."""
    return abs(quantity.value - truth) < 3 * quantity.error < 0.3 * truth


@pytest.mark.parametrize("weight", [1.0, 0.3])
def test_a_smeared_histogram_fluctuates_like_jets_smeared_one_by_one(weight):
    rng = np.random.default_rng(1)
    means = 300 * np.exp(-((np.arange(20) - 10) ** 2) / 18)
    edges, ours, theirs = np.arange(-2, 24) - 0.5, [], []
    for counts in rng.poisson(means, (400, 20)):
        (smeared,) = smear_histograms(
            [Histogram(np.arange(21) - 0.5, weight * counts, weight**2 * counts)], 6, rng
        )
        np.testing.assert_allclose(smeared.variances, weight * smeared.values)
        ours.append(np.histogram(smeared.centres, edges, weights=smeared.values)[0])
        jets = np.repeat(np.arange(20), counts)
        theirs.append(weight * np.histogram(rng.normal(jets, 6), edges)[0])
    np.testing.assert_allclose(np.mean(ours, axis=0), np.mean(theirs, axis=0), rtol=0.06)
    assert np.mean(np.var(ours, axis=0) / np.var(theirs, axis=0)) == pytest.approx(1, abs=0.07)
    assert abs(np.diag(np.corrcoef(np.transpose(ours)), 1).mean()) < 0.04


def test_modification_and_raa_recover_known_changes(run, system):
    window = {"pt": (80, 120)}
    systems = {
        "pp": system("pp", 1, 12_000, **window),
        "pbpb": system("pbpb", 3, 12_000, (0.9, 0.5), cross_section=40, extra_particles=2, **window),
    }
    analysis = {"pt_bins": [80, 80.01, 100, 120], "substructure": ["fragmentation"], "smearing": 0}
    results = run(systems=systems, analysis=analysis)
    assert [raa.status == "refused" for raa in results.raa] == [True, False, False]
    raa = results.raa[1]
    assert near(raa.all, 0.4)
    assert near(raa.topics.quark, 0.4 * 0.5 / 0.35)
    assert near(raa.topics.gluon, 0.4 * 0.5 / 0.65)
    assert near(raa.topics.ratio, 0.35 / 0.65)
    assert near(results.find("pp", pt=(100, 120)).spectra["b"].quark_like, 100 / 40 * 0.35)
    ratios = results.modification[1].ratios["fragmentation"]
    for topic, labelled in [(ratios.quark_like, "quark_a"), (ratios.gluon_like, "gluon_b")]:
        pulls = (topic.values - ratios.labelled[labelled].values) / topic.errors
        assert np.isfinite(pulls).sum() >= 6
        assert np.nanmax(np.abs(pulls)) < 4
        np.testing.assert_allclose(np.diag(topic.covariance), topic.errors**2)


def test_raa_errors_agree_with_random_draws():
    given = [Quantity(0.4, 0.004, 0.004), Quantity(0.5, 0.02, 0.02), Quantity(0.35, 0.01, 0.01)]
    whole, f, f0 = (np.random.default_rng(i).normal(q.value, q.error, 50_000) for i, q in enumerate(given))
    quark, gluon = whole * f / f0, whole * (1 - f) / (1 - f0)
    values, errors = np.array([(q.value, q.error) for q in given]).T
    found = suppression(*Uncertain.of_sums(values, scipy.sparse.csr_array(np.diag(errors**2)), np.arange(3)))
    assert [found.quark.error, found.gluon.error, found.ratio.error, found.correlation] == pytest.approx(
        [quark.std(), gluon.std(), (gluon / quark).std(), np.corrcoef(quark, gluon)[0, 1]], rel=0.03
    )


@given(st.floats(0.55, 1), st.floats(0, 0.45))
def test_the_conversion_undoes_reducibility(f_a, f_b):
    quark, gluon = np.array([0.6, 0.3, 0.1]), np.array([0.15, 0.35, 0.5])
    a, b = (f * quark + (1 - f) * gluon for f in (f_a, f_b))
    kappas = np.array([(quark / gluon).min(), (gluon / quark).min()])
    topics = fractions((a / b).min(), (b / a).min())
    converted = quark_fraction(np.array(topics), kappas)
    assert converted == pytest.approx([f_a, f_b], abs=1e-9)


def test_variations_add_by_source_and_cancel_in_ratios(run, system):
    variations = {
        "nothing": {},
        "same window": {"selection": {"eta_max": 1}},
        "loss 1": {"source": "tracking", "detector": {"tracking_efficiency": 0.95}},
        "loss 2": {"source": "tracking", "detector": {"tracking_efficiency": 0.8}},
    }
    systems = {"pp": system("pp", 1), "pbpb": system("pbpb", 3)}
    settings = {"systems": systems, "analysis": {"substructure": "fragmentation"}}
    plain, varied = run(**settings), run(**settings, variations=variations)
    before, after = plain.find("pp").fraction_b, varied.find("pp").fraction_b
    assert (after.value, after.stat) == (before.value, before.stat)
    assert after.systematics["nothing"] == after.systematics["same window"] == 0
    assert after.error**2 == pytest.approx(before.error**2 + after.systematics["tracking"] ** 2)
    curve = varied.find("pp").substructure["fragmentation"].quark_like
    assert (curve.systematics["tracking"] / curve.values)[4:7] == pytest.approx([-0.2] * 3, abs=0.03)
    np.testing.assert_allclose(np.diag(curve.covariance), curve.errors**2)
    ratio = varied.modification[0].ratios["fragmentation"].quark_like
    assert np.abs(ratio.systematics["tracking"][4:7]).max() < 0.04


@pytest.mark.parametrize("as_histograms", [False, True])
def test_a_known_contamination_is_removed(run, toy, toy_file, tmp_path, as_histograms):
    # Seven parts of true photons, with 90% quarks, and three of dijets, with 35%.
    shares = {"a": 0.7 * 0.9 + 0.3 * 0.35, "b": 0.35, "sideband": 0.35}
    files = {}
    for seed, (role, share) in enumerate(shares.items()):
        if as_histograms:
            counts = np.bincount(np.asarray(toy(seed, 15_000, share).jets.multiplicity, int))
            files[role] = str(tmp_path / f"{role}.csv")
            rows = (f"{n - 0.5},{n + 0.5},{count}" for n, count in enumerate(counts))
            (tmp_path / f"{role}.csv").write_text("\n".join(["low,high,count", *rows]))
        else:
            files[role] = toy_file(f"{role}.root", seed, 15_000, share)
    systems = {"pp": {**files, "purity": 0.7, "purity_error": 0.02}}
    fraction = run(systems=systems, analysis={"substructure": []}).find().fraction_a
    assert abs(fraction.value - 0.9) < 0.03
    assert fraction.systematics["photon purity"] == pytest.approx(0.55 * 0.02 / 0.68, rel=0.3)


def test_a_third_sample_gets_its_fraction(toy):
    a, b, third = toy(1, 6000, 0.85), toy(2, 6000, 0.35), toy(3, 3000, 0.6)
    assert near(
        analyze(a, b, third=third, estimator="ratio-fit", substructure=[]).find().closure.fraction, 0.6
    )


AUTHORS = {"pp": ("pp80", 0.228, 0.490), "pbpb": ("pbpb80_0_10_wide", 0.442, 0.543)}
SUBSTRUCTURE = {"shape": "shape", "fragmentation": "frag", "mass": "mass", "zg": "splitting"}


def test_the_authors_whole_analysis_runs_and_their_kappa_gives_their_substructure(run, shared):
    folder = shared / "reference" / "paper"
    rows = {"a": "photonjet", "b": "dijet", "quark": "quark", "gluon": "gluon"}
    systems = {
        name: {
            "a": f"{folder}/pt80100.csv:{row}_photonjet",
            "b": f"{folder}/pt80100.csv:{row}",
            "histograms": {
                ours: {
                    role: f"{folder}/substructure/{theirs}_jetpt80100_trackpt0_{name}.csv:"
                    + ("xi_" if theirs == "frag" else "")
                    + kind
                    for role, kind in rows.items()
                }
                for ours, theirs in SUBSTRUCTURE.items()
            },
        }
        for name, (row, *_) in AUTHORS.items()
    }
    results = run(systems=systems, analysis={"smearing": [0, 11]})
    assert results.find("pp").truth.fraction_a.value == pytest.approx(0.926, abs=5e-4)
    assert results.find("pp").a.histogram.total == read_histogram(systems["pp"]["a"]).total == 859_041
    assert [set(entry.ratios) for entry in results.modification] == [
        {"multiplicity", *SUBSTRUCTURE},
        set(SUBSTRUCTURE),
    ]
    with (folder / "published_substructure.csv").open() as file:
        published = list(csv.DictReader(file))
    for name, (_, *kappas) in AUTHORS.items():
        for ours, theirs in SUBSTRUCTURE.items():
            inputs = results.find(name).substructure[ours]
            table = [row for row in published if (row["system"], row["observable"]) == (name, theirs)]
            expected = np.array([[float(row[f"topic{k}"]) for row in table] for k in (1, 2)])
            # Their z_g values sum to 4, where ours have unit area. Their κ are known to three digits.
            expected *= 5 if ours == "zg" else 1
            topics = unfold(inputs.a.values, inputs.b.values, *kappas)
            np.testing.assert_allclose(topics, expected, atol=1e-3 * expected.max())


def test_systems_are_divided_only_if_their_jets_are_alike(run, system):
    pp, bare = system("pp", 1, 1500), {"substructure": []}
    with pytest.raises(ValueError, match=r"baseline pp: .* different kinds of jet \(radius: 0.2 against 0.4"):
        run(systems={"pp": pp, "pbpb": system("narrow", 3, 1500, radius=0.2)}, analysis=bare)
    results = run(systems={"pp": pp, "pbpb": system("wide", 3, 1500, pt=(80, 120))}, analysis=bare)
    assert not results.modification
    assert "There is no modification" in results.find("pbpb").notes[-1]
