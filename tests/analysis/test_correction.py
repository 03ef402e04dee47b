"""From measured toy jets to their topics at particle level."""

import awkward as ak
import hist
import numpy as np
import pytest
import uproot
from detector_toys import (
    DETECTORS,
    WINDOW,
    distances,
    in_window,
    mean,
    system_of,
    toy_jets,
    toy_trees,
    truth,
    write_trees,
)

from jettopics.analysis import Study, compare, fill, fit, load_results, load_study, plan
from jettopics.analysis.output.figures import plot_correction
from jettopics.reconstruction import InputError

SETTINGS = {"selection": {"pt": WINDOW}, "analysis": {"substructure": []}}


def analysed(system, **settings):
    planned = plan(Study.model_validate(SETTINGS | {"systems": {"data": system}} | settings))
    return compare(planned, fit(planned, fill(planned, progress=False), workers=1, progress=False))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    trees = toy_trees(3, 100_000, DETECTORS["lossy"])
    return trees, system_of(write_trees(tmp_path_factory.mktemp("toy") / "toy.root", trees))


@pytest.mark.parametrize("method", ["folded", "bayes"])
def test_a_wrong_simulation_gives_the_true_topics(toy, method, tmp_path):
    trees, system = toy
    results = analysed(system, correction={"method": method})
    (result,), (measured,) = results.results, results.detector_level.results
    found = distances(result, *truth(trees))
    assert np.abs(found[:2]).max() < 2.5
    assert np.abs(found[4:6]).max() < 0.04
    assert (result.level, measured.level, result.status != "unreliable") == ("particle", "detector", True)
    assert mean(measured.topics.quark_like) < 0.7 * mean(result.topics.quark_like)
    assert result.a.histogram.total == pytest.approx(in_window(trees["a"]).sum(), rel=0.05)
    assert result.kappa_ab.assumptions["detector correction"] > 0
    tests = results.corrections[0].b
    assert np.nanmean(tests.fake_rate.values) > 0.01
    for kind in ("levels", "refolding", "split", "reweighted", "response", "efficiency") * (
        method == "folded"
    ):
        assert plot_correction(results, kind).axes[0].has_data()
    (tmp_path / "results.json").write_text(results.to_json())
    assert load_results(tmp_path).to_json() == results.to_json()


def test_a_simulation_that_cannot_describe_the_data_is_unreliable(toy, tmp_path):
    trees, system = toy
    sticky = {side: trees[side] | {"multiplicity": trees[side]["multiplicity"] // 3 * 3} for side in "ab"}
    (result,) = analysed(system | write_trees(tmp_path / "sticky.root", sticky)).results
    assert result.status in ("unreliable", "refused")
    assert "fails its refolding" in " ".join([result.reason, *result.notes])


def test_the_jet_shape_is_corrected_with_narrower_simulated_jets(tmp_path):
    rng, detector = np.random.default_rng(1), DETECTORS["tracker"]
    trees = {
        f"{kind}{side}": toy_jets(rng, 12_000, fraction, detector, width=width)
        for kind, width in (("", 0.07), ("simulated_", 0.055))
        for side, fraction in (("a", 0.85), ("b", 0.35))
    }
    results = analysed(
        system_of(write_trees(tmp_path / "toy.root", trees)), analysis={"substructure": ["shape"]}
    )
    jets = ak.zip(trees["b"], depth_limit=1)[in_window(trees["b"])]
    r, z = (
        np.hypot(jets.true_constituent_eta, jets.true_constituent_phi),
        jets.true_constituent_pt / jets.true_pt,
    )
    true = (
        np.histogram(np.asarray(ak.ravel(r)), np.linspace(0, 0.3, 7), weights=np.asarray(ak.ravel(z)))[0]
        / len(jets)
        / 0.05
    )
    corrected, measured = (
        one.results[0].substructure["shape"].b for one in (results, results.detector_level)
    )
    assert np.abs(corrected.values - true).max() < 0.15 < 1 < np.abs(measured.values - true).max()
    assert np.abs((corrected.values - true) / corrected.errors).max() < 3


def test_response_histograms(tmp_path):
    trees = toy_trees(2, 60_000, DETECTORS["tracker"]._replace(resolution=0))
    axis = hist.axis.Regular(90, -0.5, 89.5)
    with uproot.recreate(tmp_path / "h.root") as file:
        for side in "ab":
            data, simulated = trees[side], trees[f"simulated_{side}"]
            seen, true = ((one["pt"] > WINDOW[0]) & (one["pt"] < WINDOW[1]) for one in (data, simulated))
            file[side] = hist.Hist(axis).fill(data["multiplicity"][seen])
            seen, true, n, true_n = (
                true,
                in_window(simulated),
                simulated["multiplicity"],
                simulated["true_multiplicity"],
            )
            file[f"response_{side}"] = hist.Hist(axis, axis).fill(n[seen & true], true_n[seen & true])
            file[f"misses_{side}"] = hist.Hist(axis).fill(true_n[true & ~seen])
            file[f"fakes_{side}"] = hist.Hist(axis).fill(n[seen & ~true])

    def pair(prefix=""):
        return {side: f"{tmp_path}/h.root:{prefix}{side}" for side in "ab"}

    response = pair("response_") | {"misses": pair("misses_"), "fakes": pair("fakes_")}
    found = distances(analysed(pair() | {"response": response}, selection={}).results[0], *truth(trees))
    assert np.abs(found[:2]).max() < 2.5
    assert np.abs(found[4:6]).max() < 0.04


def test_a_background_sample_is_subtracted_from_all_observables(tmp_path):
    rng = np.random.default_rng(1)

    def jets(count, means, weight=1.0):
        n = rng.poisson(rng.choice(means, count))
        return {"multiplicity": n, "mass": rng.gamma(n + 1, 0.5), "weight": np.full(count, weight)}

    clean = {"a": jets(30_000, [12] * 17 + [24] * 3), "b": jets(30_000, [12] * 7 + [24] * 13)}
    trees = {
        f"dirty_{side}": {k: np.append(v, extra[k]) for k, v in clean[side].items()}
        for side, extra in (("a", jets(1500, [35])), ("b", jets(6000, [35])))
    }
    files = write_trees(
        tmp_path / "t.root", clean | trees | {"mixed_a": jets(15_000, [35]), "mixed_b": jets(30_000, [35], 2)}
    )
    background = {"a": files["mixed_a"], "b": files["mixed_b"], "scale": 0.1, "scale_error": 0.02}
    settings = {"selection": {}, "analysis": {"substructure": ["mass"]}}
    (found,) = analysed(
        {"a": files["dirty_a"], "b": files["dirty_b"], "background": background}, **settings
    ).results
    (expected,) = analysed({"a": files["a"], "b": files["b"]}, **settings).results
    assert abs(found.fraction_b.value - 0.35) < 2 * found.fraction_b.error
    assert mean(found.substructure["mass"].b) == pytest.approx(
        mean(expected.substructure["mass"].b), rel=0.01
    )
    assert "background of data" in found.fraction_b.systematics


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"analysis": {"smearing": 5}}, "smearing imitates a detector"),
        ({"analysis": {"observable": "classifier"}}, "no true value"),
    ],
)
def test_what_has_no_true_value_is_refused(toy, changes, message):
    with pytest.raises(InputError, match=message):
        analysed(toy[1], **changes)


def test_the_preset_corrects_with_independent_events_of_another_temperature():
    requests = {one.title: one.recipe for one in plan(load_study("detector")).requests}
    data, simulation = requests["pbpb dijet"], requests["pbpb dijet simulation"]
    assert data.first_seed != simulation.first_seed
    assert (data.medium.t0, simulation.medium.t0, data.detector) == (1, 0.85, "cms")


@pytest.mark.parametrize("column", ["true_pt", "pt"])
def test_a_simulation_that_starts_at_the_window_gives_no_yields(toy, tmp_path, column):
    trees, system = toy
    cut = {
        name: {key: x[trees[name][column] > 98] for key, x in trees[name].items()}
        for name in ("simulated_a", "simulated_b")
    }
    response = dict(zip("ab", write_trees(tmp_path / "cut.root", cut).values(), strict=True))
    results = analysed(
        system | {"response": response}, selection={}, analysis={"pt_bins": [100, 180], "substructure": []}
    )
    assert "spectra and R_AA of data are off" in " ".join(results.results[0].notes)


def test_bayes_takes_negative_weights(toy, tmp_path):
    trees, system = toy
    rng, signed = np.random.default_rng(1), {}
    for name in ("simulated_a", "simulated_b"):
        signed[name] = trees[name] | {
            "weight": trees[name]["weight"] * rng.choice([-1, 1], len(trees[name]["pt"]), p=[0.2, 0.8])
        }
    response = dict(zip("ab", write_trees(tmp_path / "signed.root", signed).values(), strict=True))
    (result,) = analysed(system | {"response": response}, correction={"method": "bayes"}).results
    assert abs(result.fraction_b.value - 0.35) < 2 * result.fraction_b.error < 0.3


def test_a_response_runs_through_one_pt_bin_after_another(tmp_path):
    rng, pt_axis = np.random.default_rng(1), hist.axis.Regular(2, 80, 100, name="pt")
    cells = np.arange(1.0, 65).reshape(8, 8)
    with uproot.recreate(tmp_path / "h.root") as file:
        for side in "ab":
            both = hist.Hist(pt_axis, hist.axis.Regular(4, -0.5, 3.5, name="n"))
            file[side] = both.fill(rng.uniform(80, 100, 500), rng.integers(0, 4, 500))
        for name, size in (("whole", 8), ("short", 4)):
            file[name] = cells[:size, :size], *[np.arange(size + 1.0)] * 2

    def planned(response):
        system = {side: f"{tmp_path}/h.root:{side}[pt, :]" for side in "ab"}
        system["response"] = dict.fromkeys("ab", f"{tmp_path}/h.root:{response}")
        study = Study.model_validate({"systems": {"data": system}, "analysis": {"pt_bins": [80, 90, 100]}})
        return plan(study).systems[0]

    (read,) = planned("whole").responses["a"].observables.values()
    np.testing.assert_array_equal(read.sums.toarray(), np.pad(cells, (0, 1)))
    with pytest.raises(ValueError, match="it must have 8 bins on each axis"):
        planned("short")
