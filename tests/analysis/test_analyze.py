import json
from dataclasses import replace
from functools import partial

import awkward as ak
import hist
import numpy as np
import pytest
import uproot

from jettopics import analysis
from jettopics.analysis import load_results
from jettopics.reconstruction import Ntuple, standard_observables
from jettopics.topics import InseparableError

analyze = partial(analysis.analyze, estimator="ratio-fit")


@pytest.fixture(scope="module")
def pair(toy):
    return toy(1, 8000, 0.85, "gamma-jet"), toy(2, 8000, 0.35)


def near(quantity, truth):
    return abs(quantity.value - truth) < 3 * quantity.error < 0.08


def test_results_follow_the_contract_and_load_back(pair, tmp_path, no_figures):
    results = analyze(*pair, tmp_path)
    stored = json.loads((tmp_path / "results.json").read_text(), parse_constant=pytest.fail)
    (entry,) = stored["results"]
    assert (stored["format"], entry["pt"], entry["smearing"], entry["background"]) == (
        2,
        [80, 100],
        0,
        "none",
    )
    assert set(entry["substructure"]) == {"multiplicity", "shape", "fragmentation", "mass", "zg"}
    assert {"value", "error", "stat"} <= set(entry["truth"]["kappa_qg"])
    assert load_results(tmp_path).to_json() == results.to_json()
    result = results.find("data")
    assert near(result.fraction_a, 0.85)
    assert near(result.fraction_b, 0.35)
    assert near(result.parton_fractions.fraction_a, result.truth.fraction_a.value)
    shape = result.substructure["shape"]
    # The toy's rings follow a Rayleigh distribution.
    for topic, width in [(shape.quark_like, 0.06), (shape.gluon_like, 0.12)]:
        rings = -np.diff(np.exp(-(topic.edges**2) / (2 * width**2))) / 0.05
        assert (np.abs(topic.values - rings) < 4 * topic.errors).all()


def test_the_user_is_told_of_a_swap(pair):
    right, wrong = analyze(*pair).find(), analyze(*pair[::-1]).find()
    assert wrong.fraction_a == right.fraction_a
    assert "swapped: the gamma-jet ntuple is the quark-rich one" in wrong.notes[0]


def test_equal_samples_are_refused_without_numbers(toy, tmp_path, no_figures):
    with pytest.raises(InseparableError, match=r"cannot be told apart.* are in .*report\.html$"):
        analyze(toy(1, 2000, 0.5), toy(2, 2000, 0.5), tmp_path)
    result = load_results(tmp_path).find()
    assert (result.status, result.kappa_ab, result.fraction_b) == ("refused", None, None)


def test_other_results_are_put_aside_and_the_same_ones_are_not(pair, tmp_path, no_figures):
    first = analyze(*pair, tmp_path, substructure=[])
    analyze(*pair, tmp_path, substructure=[])
    assert not (tmp_path / "previous").exists()
    analyze(*pair, tmp_path, substructure=[], seed=2)
    assert load_results(tmp_path / "previous" / "1").to_json() == first.to_json()


def test_a_function_separates_and_is_unfolded_also_from_a_file(pair, tmp_path):
    def hard_particles(jets):
        return ak.sum(jets.constituent_pt > 0.5, axis=1)

    (tmp_path / "mine.py").write_text("def mass2(jets):\n    return jets.mass ** 2\n")
    result = analyze(*pair, observable=hard_particles, substructure=[f"{tmp_path}/mine.py:mass2"]).find()
    assert (result.observable, list(result.substructure)) == ("hard_particles", ["mass2"])
    assert near(result.fraction_b, 0.35)
    with pytest.raises(ValueError, match="not finite for a jet of event 0"):
        analyze(*pair, observable=lambda jets: jets.pt * np.inf)


def test_an_observable_that_is_higher_for_quarks_needs_no_swap(pair):
    result = analyze(*pair, observable="ptd", substructure=[]).find()
    assert not result.swapped
    assert near(result.fraction_b, 0.35)


def test_histogram_objects_give_what_their_jets_give(pair):
    filled = [hist.new.Regular(60, 0, 60).Double().fill(sample.jets.multiplicity) for sample in pair]
    from_jets, from_histograms = analyze(*pair, substructure=[]).find(), analyze(*filled).find()
    assert from_histograms.kappa_ab.value == pytest.approx(from_jets.kappa_ab.value, abs=1e-3)
    assert (from_histograms.truth, from_histograms.pt) == (None, None)
    with pytest.raises(ValueError, match="a is an ntuple, b is a histogram"):
        analyze(pair[0], filled[1])


def test_smearing_keeps_negative_values_and_adds_its_variance(pair):
    plain, smeared = (analyze(*pair, smear=sigma, substructure=[]).find().a.histogram for sigma in (0, 11))
    variances = [np.cov(h.centres, aweights=h.values) for h in (plain, smeared)]
    assert smeared.edges[0] < -10
    assert smeared.total == plain.total
    assert variances[1] - variances[0] == pytest.approx(121, rel=0.08)
    with pytest.raises(ValueError, match="smearing needs an observable that counts"):
        analyze(*pair, observable="mass", smear=11)


def test_a_bare_tree_with_our_names_needs_no_branch_map(pair, tmp_path):
    for name, sample in zip("ab", pair, strict=True):
        with uproot.recreate(tmp_path / f"{name}.root") as file:
            file.mktree(
                "jets", {column: np.asarray(sample.jets[column]) for column in ("multiplicity", "mass")}
            )
    result = analyze(tmp_path / "a.root", tmp_path / "b.root").find()
    assert list(result.substructure) == ["multiplicity", "mass"]
    assert any("Left out: shape needs" in note for note in result.details)
    assert result.kappa_ab == analyze(*pair, substructure=[]).find().kappa_ab


def test_one_name_cannot_mean_two_observables(pair):
    with pytest.raises(ValueError, match="two different observables are called <lambda>"):
        analyze(*pair, observable=lambda jets: jets.multiplicity, substructure=[lambda jets: jets.mass])


def test_histograms_of_any_observable_keep_their_order(pair):
    scores = [np.histogram(1 - np.asarray(sample.jets.multiplicity) / 60, 60, (0, 1)) for sample in pair]
    assert near(analyze(*scores, observable="bdt").find().fraction_a, 0.85)
    with pytest.raises(ValueError, match="narrower than 1, so it is no multiplicity"):
        analyze(*scores)


def test_substructure_bins_widen_for_jets_beyond_them(pair):
    heavy = [Ntuple(ak.with_field(sample.jets, 5 * sample.jets.mass, "mass"), sample.info) for sample in pair]
    gluons = analyze(*heavy, substructure=["mass"]).find().substructure["mass"].gluon_like
    assert np.average(gluons.centres, weights=gluons.values) == pytest.approx(75, abs=2)


def test_two_trees_of_one_file_with_a_photon_cut_on_a_alone(pair, tmp_path):
    with uproot.recreate(tmp_path / "two.root") as file:
        file.mktree("gamma", {"n": np.asarray(pair[0].jets.multiplicity), "gpt": np.tile([20.0, 90], 4000)})
        file.mktree("dijet", {"n": np.asarray(pair[1].jets.multiplicity)})

    def cut(**branches):
        settings = {"Selection": {"photon_pt_min": 50}, "systems": {"data": {"branches": branches}}}
        return analyze(f"{tmp_path}/two.root:gamma", f"{tmp_path}/two.root:dijet", settings=settings).find()

    result = cut(multiplicity="n", photon_pt="gpt")
    assert (result.a.histogram.total, result.b.histogram.total) == (4000, 8000)
    with pytest.raises(ValueError, match="needs a branch for photon_pt"):
        cut(multiplicity="n")


@pytest.mark.parametrize(
    ("observable", "value"), [("multiplicity", -999), ("multiplicity", 9999), ("girth", 99)]
)
def test_placeholders_in_single_jets_neither_blur_the_bins_nor_swap_the_samples(pair, observable, value):
    a, b = pair
    known = standard_observables()[observable]

    def spoilt(jets):
        return np.where(
            (jets.label != 21) & (jets.event % 100 == 0) & (jets.photon_pt > 0), value, known.compute(jets)
        )

    b = Ntuple(ak.with_field(b.jets, 0.0, "photon_pt"), b.info)
    clean = analyze(a, b, observable=observable, substructure=[]).find()
    result = analyze(
        a, b, observable=replace(known, name="spoilt", compute=spoilt, needs=None), substructure=[]
    ).find()
    assert not result.swapped
    assert len(result.notes) == len(clean.notes) + 1
    for name in ("fraction_a", "fraction_b"):
        assert getattr(result, name).value == pytest.approx(getattr(clean, name).value, abs=0.015)


def test_a_stated_range_keeps_kappa_from_what_lies_outside(pair):
    result = analyze(*pair, substructure=[], settings={"estimator": {"range": (8, 30)}}).find()
    estimate = result.estimators["ratio-fit"]
    assert 7.5 <= estimate.anchor_ba.low < estimate.anchor_ab.high <= 30.5
    assert result.scan.ends.max() > 35
    assert near(result.fraction_b, 0.35)
