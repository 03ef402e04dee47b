import awkward as ak
import numpy as np
import pytest
import uproot

from jettopics.analysis import Study, plan
from jettopics.analysis.filling.tables import TableMaker
from jettopics.reconstruction import Ntuple
from jettopics.reconstruction.foreign import BranchMap


def planned(given, stated=None, names=(), branches=None, combine="auto", **detector):
    files, in_memory = (["jets"], {"jets": given}) if isinstance(given, Ntuple) else (given, {})
    system = {"a": files, "b": files, "branches": branches, "combine": combine}
    settings = {"selection": stated or {}, "analysis": {"substructure": names}, "detector": detector}
    return plan(Study(systems={"pp": system}, **settings), in_memory=in_memory).systems[0]


def table(*arguments, **options):
    maker = TableMaker(planned(*arguments, **options), "a")
    for jets in maker.sample.source.chunks(sorted(maker.needed)):
        maker.add(jets)
    return maker.table()


def test_parts_of_one_sample_are_pooled(toy_file, tmp_path):
    toy_file("1.root", 1, 300, 0.5, cross_section=100)
    toy_file("2.root", 2, 100, 0.5, cross_section=104)
    merged = table([f"{tmp_path}/*.root"], combine="pool")
    assert len(np.unique(merged.columns["event"])) == 400
    assert merged.columns["weight"].sum() * planned([f"{tmp_path}/*.root"], combine="pool").samples[
        "a"
    ].source.info.picobarn == pytest.approx(101)


def test_slices_are_added_by_cross_section_but_only_on_request(toy_file):
    files = [
        toy_file("1.root", 1, 300, 0.5, cross_section=90),
        toy_file("2.root", 2, 1000, 0.5, cross_section=10),
    ]
    with pytest.raises(ValueError, match="one run or slices"):
        table(files)
    weight = table(files, combine="add").columns["weight"]
    assert (weight[:300].sum(), weight[300:].sum()) == pytest.approx((90, 10))


def test_two_ntuples_of_one_slice_are_pooled_and_copies_are_refused(toy, tmp_path):
    def written(name, seed, threshold, cross_section, **changes):
        made = toy(seed, 100, 0.5, cross_section=cross_section)
        info = made.info.model_copy(update={"source": {"generator": {"pthat_min": threshold}}, **changes})
        Ntuple(made.jets, info).write(tmp_path / name)
        return str(tmp_path / name)

    files = [written("1.root", 1, 50, 90), written("2.root", 2, 50, 90), written("3.root", 3, 70, 10)]
    assert table(files, combine="add").columns["weight"].sum() == pytest.approx(100)
    with pytest.raises(ValueError, match=r"1\.root and .*4\.root hold the same jets"):
        table([*files, written("4.root", 1, 90, 5, seeds=(9,))], combine="add")
    (tmp_path / "copy.root").write_bytes((tmp_path / "1.root").read_bytes())
    with pytest.raises(ValueError, match="is a copy of"):
        table([*files, str(tmp_path / "copy.root")], combine="add")


def test_other_jets_and_repeated_events_are_never_merged(toy_file):
    first = toy_file("1.root", 1, 50, 0.5)
    for second, message in [
        (toy_file("2.root", 2, 50, 0.5, radius=0.3), "radius: 0.4 against 0.3"),
        (toy_file("3.root", 1, 80, 0.5), "the same events"),
        (first, "given twice"),
    ]:
        with pytest.raises(ValueError, match=message):
            table([first, second], combine="pool")


def test_cuts_may_be_tightened_but_not_reach_beyond_the_stored_jets(toy):
    ntuple = toy(1, 500, 0.5)
    inside = (ntuple.jets.pt > 85) & (abs(ntuple.jets.eta) < 0.5)
    assert len(table(ntuple, {"pt": (85, 100), "eta_max": 0.5}).columns["pt"]) == ak.sum(inside)
    for stated, detector in [
        ({"pt": (70, 100)}, {}),
        ({"radius": 0.3}, {}),
        ({"pt": (80, 100)}, {"jet_energy_scale": 1.02}),
    ]:
        with pytest.raises(ValueError, match="stored with"):
            table(ntuple, stated, **detector)


def test_the_energy_scale_moves_jets_into_the_window_and_their_noise_with_them(toy):
    ntuple = toy(1, 2000, 0.5, pt=(60, 120))
    plain, scaled = (table(ntuple, {"pt": (80, 100)}, jet_energy_scale=scale).columns for scale in (1, 1.1))
    np.testing.assert_allclose(scaled["pt"], 1.1 * np.asarray(ntuple.jets.pt)[scaled["event"]])
    _, in_plain, in_scaled = np.intersect1d(plain["event"], scaled["event"], return_indices=True)
    assert 0 < len(in_plain) < len(plain["event"])
    np.testing.assert_array_equal(plain["noise"][in_plain], scaled["noise"][in_scaled])


def test_lost_tracks_lower_the_multiplicity_by_their_share(toy):
    ntuple = toy(1, 2000, 0.5)
    full, lossy = (
        table(ntuple, names=("multiplicity", "mass"), tracking_efficiency=e).values for e in (1, 0.7)
    )
    assert lossy["multiplicity"].mean() / full["multiplicity"].mean() == pytest.approx(
        1 - 0.3 * 2 / 3, abs=0.01
    )
    assert (lossy["mass"] <= full["mass"] + 1e-9).all()


def test_a_foreign_tree_takes_only_the_stated_cuts(tmp_path):
    with uproot.recreate(tmp_path / "theirs.root") as file:
        file.mktree(
            "t", {"n": np.arange(4), "jtpt": np.array([30.0, 90, 95, 300]), "jteta": np.array([0, 0, 2.0, 0])}
        )
    files, branches = [str(tmp_path / "theirs.root")], BranchMap(multiplicity="n", pt="jtpt", eta="jteta")
    for stated, kept in [({}, [0, 1, 2, 3]), ({"pt": (80, 100)}, [1, 2]), ({"eta_max": 1}, [0, 1, 3])]:
        assert table(files, stated, branches=branches).values["multiplicity"].tolist() == kept
    with pytest.raises(ValueError, match="needs the events"):
        table(files, {"delta_phi_min": 2}, branches=branches)
