"""Observables with many entries per jet, and bins that a study states."""

import awkward as ak
import numpy as np
import pytest
import uproot
import yaml

from jettopics.analysis import InputError, Results, Study, analyze, load_study, plan, read_histogram
from jettopics.analysis.output.hepdata import write_hepdata
from jettopics.analysis.output.root_export import write_root
from jettopics.reconstruction import Observable
from jettopics.topics import Histogram

GIVEN = {"systems.data.fractions": {"a": [0.85, 0], "b": [0.35, 0]}}


def offsets(jets):
    return jets.constituent_eta - jets.eta


def own_shape(jets):
    distance = np.hypot(offsets(jets), jets.constituent_phi - jets.phi)
    return {"x": distance, "weight": jets.constituent_pt / jets.pt}


def plane(jets):
    return ak.zip({"x": offsets(jets), "y": jets.constituent_phi - jets.phi})


@pytest.fixture(scope="module")
def samples(toy):
    return toy(1, 4000, 0.85, "gamma-jet"), toy(2, 4000, 0.35)


def analysed(samples, *substructure, **bins):
    settings = GIVEN | {"analysis.bins": bins}
    return analyze(*samples, substructure=substructure, estimator="anchor-bin", settings=settings)


@pytest.fixture(scope="module")
def results(samples):
    rings, square = [0, 0.05, 0.2, 0.5], [[-1, -0.06, 0.06, 1], {"low": -1, "high": 1, "bins": 2}]
    mass = {"low": 2, "high": 16, "bins": 3, "log": True}
    bins = {
        "Shape": rings,
        "own_shape": np.array(rings),
        "plane": square,
        "mass": mass,
        "multiplicity": [0, 18, 60],
    }
    found = analysed(samples, "shape", own_shape, plane, offsets, "mass", "lund", **bins)
    return Results.model_validate_json(found.to_json())


def test_weighted_entries_of_ones_own_give_the_built_in_profile(results):
    own, built_in = (results.find().substructure[name].gluon_like for name in ("own_shape", "shape"))
    assert own.edges.tolist() == built_in.edges.tolist() == [0, 0.05, 0.2, 0.5]
    np.testing.assert_allclose([own.values, own.errors], [built_in.values, built_in.errors], rtol=1e-3)


@pytest.mark.parametrize(
    ("topic", "particles", "spread"), [("quark_like", 11, 0.06), ("gluon_like", 27, 0.12)]
)
def test_a_plane_is_demixed_into_the_toys_own_gaussians(results, topic, particles, spread):
    from scipy.stats import norm

    found = getattr(results.find().substructure["plane"], topic)
    shares = [np.diff(norm.cdf(edges, scale=spread)) / np.diff(edges) for edges in found.all_edges]
    assert found.values.shape == found.errors.shape == (3, 2)
    assert (np.abs(found.values - particles * np.outer(*shares)) < 3.5 * found.errors).all()
    assert (found.errors < 0.1 * found.values).all()


def test_entries_without_bins_get_some_that_hold_them(results):
    found = results.find().substructure["offsets"].gluon_like
    assert found.values @ np.diff(found.edges) == pytest.approx(27, rel=0.03)
    assert results.axes["offsets"].profile


def test_stated_bins_stay_as_they_are_and_leave_kappa_alone(results, samples):
    found = results.find()
    np.testing.assert_allclose(found.substructure["mass"].a.edges, [2, 4, 8, 16])
    assert found.substructure["multiplicity"].a.edges.tolist() == [0, 18, 60]
    assert found.kappa_ab == analysed(samples).find().kappa_ab


def test_a_plane_is_exported_with_both_axes(results, tmp_path):
    found = results.find().substructure["plane"].quark_like
    write_root(results, tmp_path / "all.root")
    with uproot.open(tmp_path / "all.root") as file:
        np.testing.assert_allclose(file["data/substructure_plane/quark_like"].values(), found.values)
    write_hepdata(results, tmp_path)
    table = yaml.safe_load((tmp_path / "data_substructure_plane.yaml").read_text())
    cells = [[cell["low"] for cell in axis["values"]] for axis in table["independent_variables"]]
    assert cells == [[-1, -1, -0.06, -0.06, 0.06, 0.06], [-1, 0] * 3]
    assert table["dependent_variables"][0]["values"][2]["value"] == pytest.approx(
        found.values[1, 0], rel=1e-5
    )
    rows = results.to_pandas("substructure").query("variable == 'plane' and jets == 'quark_like'")
    assert rows.query("x_low == -0.06 and y_low == -1").value.item() == found.values[1, 0]


def test_the_bins_of_histograms_are_joined():
    rng = np.random.default_rng(1)
    counts = [
        np.bincount(rng.poisson(np.where(rng.random(9000) < f, 10, 25)), minlength=70) for f in (0.85, 0.35)
    ]
    tables = list(map(Histogram.from_counts, counts))
    found = analysed(tables, multiplicity=[5, 15, 30]).find().substructure["multiplicity"].b
    within = np.array([counts[1][5:15].sum(), counts[1][15:30].sum()])
    np.testing.assert_allclose(found.values * [10, 15], within / within.sum())
    with pytest.raises(
        InputError, match=r"analysis\.bins\.multiplicity: the histograms have no edge at 5\.2"
    ):
        analysed(tables, multiplicity=[5.2, 15.5])


@pytest.mark.parametrize(
    ("compute", "bins", "message"),
    [
        (lambda jets: {"r": offsets(jets)}, {}, "keys must be x and, if wanted, y and weight; not r"),
        (
            lambda jets: {"x": offsets(jets), "weight": offsets(jets) * np.nan},
            {},
            "own's weight is not finite",
        ),
        (lambda jets: ak.max(offsets(jets)[:, :0], axis=1), {}, "gives None for some jets"),
        (lambda jets: offsets(jets)[1:], {}, "lists for"),
        (lambda jets: offsets(jets)[:, :0], {}, "no entries to choose bins by"),
        (offsets, {"own": [[0, 1], [0, 1]]}, "own has bins for two axes, but its function gives no y"),
        (
            offsets,
            {"girth": [0, 1]},
            "analysis.bins names girth, and the study measures only multiplicity, own",
        ),
    ],
)
def test_mistakes_are_named(toy, compute, bins, message):
    with pytest.raises(InputError, match=message):
        analysed((toy(1, 50, 0.85), toy(2, 50, 0.35)), Observable("own", compute), **bins)


def test_a_jet_can_be_one_entry_of_a_plane(samples):
    def both(jets):
        return {"x": jets.mass, "y": np.asarray(jets.multiplicity)}

    found = analysed(samples, both, both=[[0, 12, 99], [0, 18, 99]]).find().substructure["both"].b
    jets = samples[1].jets
    counts = np.histogram2d(
        jets.mass.to_numpy(), jets.multiplicity.to_numpy(), found.all_edges, density=True
    )[0]
    np.testing.assert_allclose(found.values, counts)


def test_entries_cannot_separate(samples):
    with pytest.raises(InputError, match="offsets is not one number per jet"):
        analyze(*samples, observable=offsets, substructure=[])


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        ([3, 1], "rising"),
        ({"low": 0, "high": 1, "bins": 3, "log": True}, "above zero"),
        ({"low": 0, "high": 1, "n": 3}, "n: unknown key"),
        ([{"low": 0, "high": 1, "bins": 30}] * 2, "at most 420 bins"),
    ],
)
def test_wrong_bins_are_refused(bins, message):
    with pytest.raises(InputError, match=f"analysis.bins.mass: .*{message}"):
        load_study("quick", **{"analysis.bins.mass": bins})


def test_histograms_go_by_their_names_and_come_once(toy_table):
    def pair(seed):
        return {
            "a": toy_table(f"a{seed}.csv", seed, 3000, 0.85),
            "b": toy_table(f"b{seed}.csv", seed, 3000, 0.35),
        }

    def planned(**histograms):
        return plan(Study.model_validate({"systems": {"data": pair(1) | {"histograms": histograms}}}))

    with pytest.raises(InputError, match=r"histograms\.Mass: there are histograms of mass already"):
        planned(mass=pair(2), Mass=pair(3), width=pair(4))
    read = planned(Mass=pair(2), width=pair(4)).systems[0].samples["a"].histograms
    for name, seed in (("mass", 2), ("width", 4)):
        found, given = read[0, "all", name], read_histogram(pair(seed)["a"])
        assert found.values @ found.centres == given.values @ given.centres
