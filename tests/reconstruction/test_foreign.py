import awkward as ak
import numpy as np
import pytest
import uproot
from pydantic import ValidationError

from jettopics.reconstruction import foreign
from jettopics.reconstruction.foreign import BranchMap, read_foreign_jets
from jettopics.reconstruction.ntuple import COLUMNS

CONSTITUENTS = {"constituent_pt": "cpt", "constituent_eta": "ceta", "constituent_phi": "cphi"}


@pytest.fixture
def write(tmp_path):
    def write(branches, kind="TTree", name="jets"):
        path = tmp_path / "theirs.root"
        arrays = {k: v if isinstance(v, np.ndarray) else ak.Array(v) for k, v in branches.items()}
        with uproot.recreate(path) as file:
            (file.mktree if kind == "TTree" else file.mkrntuple)(name, arrays)
        return path

    return write


def read(path, **branches):
    return ak.concatenate(list(read_foreign_jets(path, BranchMap(**branches))))


def test_every_column_of_the_ntuple_can_be_mapped():
    # Only our own subtraction fills that one.
    assert set(COLUMNS) - {"subtracted_charged"} <= set(BranchMap.model_fields)


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
def test_flat_tree(write, kind):
    path = write(
        {
            "id": np.array([2**63 + 1, 2**63 + 1, 2**63 + 2, 5], np.uint64),
            "n": [10, 20, 30, 40],
            "p": [90e3, 85e3, 95e3, 81e3],
            "azimuth": [0.5, 4.0, -np.pi, np.pi],
            "flavour": [21, -2, 22, -999],
        },
        kind,
        "folder/jets",
    )
    jets = read(path, event="id", multiplicity="n", pt="p", phi="azimuth", label="flavour", unit="mev")
    assert jets.phi.tolist() == pytest.approx([0.5, 4 - 2 * np.pi, np.pi, np.pi])
    assert ak.to_list(ak.without_field(jets, "phi")) == [
        {"event": 0, "weight": 1, "pt": 90, "multiplicity": 10, "label": 21},
        {"event": 0, "weight": 1, "pt": 85, "multiplicity": 20, "label": -2},
        {"event": 1, "weight": 1, "pt": 95, "multiplicity": 30, "label": 0},
        {"event": 2, "weight": 1, "pt": 81, "multiplicity": 40, "label": 0},
    ]


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
@pytest.mark.parametrize("weights", [[2.0, 3.0, -4.0], [[2.0], [3.0], [-4.0]], [[2.0, 2.0], [], [-4.0]]])
def test_row_per_event(write, kind, weights):
    jets = read(write({"n": [[10, 20], [], [30]], "w": weights}, kind), multiplicity="n", weight="w")
    assert jets.event.tolist() == [0, 0, 2]
    assert jets.weight.tolist() == [2, 2, -4]
    assert jets.multiplicity.tolist() == [10, 20, 30]
    assert jets.label.tolist() == [0, 0, 0]


def test_constituents_of_the_jets_of_an_event(write):
    pt = [[[5e3, 3e3], [7e3]], [], [[1e3, 2e3, 4e3]]]
    angles = ak.Array(pt) / 1e4
    path = write({"cpt": pt, "ceta": angles, "cphi": angles, "q": ak.Array(pt) > 3500}, "RNTuple")
    jets = read(path, **CONSTITUENTS, constituent_charge="q", unit="MeV")
    assert jets.multiplicity.tolist() == [2, 1, 3]
    assert jets.constituent_pt.tolist() == [[5, 3], [7], [1, 2, 4]]
    assert jets.constituent_charge.tolist() == [[1, 0], [1], [0, 0, 1]]


def test_fields_of_records(write):
    path = write({"jet": [[{"n": 3, "pt": 50.0}, {"n": 4, "pt": 40.0}], [{"n": 5, "pt": 9.0}]]}, "RNTuple")
    assert read(path, multiplicity="jet.n", pt="jet.pt").multiplicity.tolist() == [3, 4, 5]
    with pytest.raises(ValueError, match=r"'jet' .* not numbers"):
        read(path, multiplicity="jet")


def test_padding_is_neither_jet_nor_constituent(write):
    pt = np.array([[5.0, 3, 0], [0, 0, 0], [4, -999, -999]])
    path = write({"p": np.array([8.0, 0, 4]), "cpt": pt, "ceta": 0 * pt, "cphi": 0 * pt})
    jets = read(path, pt="p", **CONSTITUENTS)
    assert jets.multiplicity.tolist() == [2, 1]
    assert jets.constituent_eta.tolist() == [[0, 0], [0]]


def test_chunks_are_small_and_ids_may_start_again(write, monkeypatch):
    monkeypatch.setattr(foreign, "BYTES_PER_CHUNK", 1000)
    events = np.repeat(np.arange(200), np.random.default_rng(1).integers(1, 5, 200))
    path = write({"id": events % 7, "n": np.arange(events.size)})
    chunks = list(read_foreign_jets(path, BranchMap(event="id", multiplicity="n")))
    assert max(map(len, chunks)) < 70
    assert ak.concatenate(chunks).event.tolist() == events.tolist()
    assert ak.concatenate(chunks).multiplicity.tolist() == list(range(events.size))


def test_shuffled_rows_of_one_event_are_one_event(write, monkeypatch):
    monkeypatch.setattr(foreign, "BYTES_PER_CHUNK", 1000)
    ids = np.random.default_rng(1).permutation(np.repeat(np.arange(500, 700), 2))
    found = read(write({"id": ids, "n": np.arange(400)}), event="id", multiplicity="n").event.tolist()
    assert len(set(found)) == len(set(zip(found, ids, strict=True))) == 200
    merged = np.tile(np.arange(100), 2)
    assert read(write({"id": merged, "n": merged}), event="id", multiplicity="n").event.tolist() == list(
        range(200)
    )


def test_clusters_of_an_rntuple(tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("jets", {"n": ak.Array([[1.0, 2.0], [3.0]])}).extend({"n": ak.Array([[], [4.0]])})
    assert read(tmp_path / "a.root", multiplicity="n").event.tolist() == [0, 0, 1, 3]


def test_tree_without_entries(write):
    assert list(read_foreign_jets(write({"n": np.zeros(0)}), BranchMap(multiplicity="n"))) == []


@pytest.mark.parametrize(("others", "expected"), [([2, 3, 21], 0), ([2, -3, 3, 21], -1)])
def test_minus_one_is_an_antiquark_only_among_signed_ids(write, others, expected):
    labels = np.array([-1, *others * 40])
    assert read(write({"n": labels**2, "id": labels}), multiplicity="n", label="id").label[0] == expected


@pytest.mark.parametrize(
    ("branches", "mapping", "message"),
    [
        ({"nConst": [1]}, {"multiplicity": "nconst"}, "no branch 'nconst' for multiplicity.*'nConst'"),
        ({"n": [1]}, {"tree": "jet"}, "no tree 'jet'; the nearest are 'jets'"),
        ({"n": [[1.0], [2.0, np.nan]]}, {}, r"'n' \(multiplicity\), entry 1: a value is not finite"),
        ({"n": [[1], [2, 3]], "m": [[1], [2]]}, {"mass": "m"}, r"'m' \(mass\), entry 1: .* as many jets"),
        ({"n": [[1], [2, 3]], "m": [1, 2]}, {"mass": "m"}, "'m' .* one number per entry.* a list"),
        ({"n": ["a", "b"]}, {}, "holds string, not numbers"),
        ({"n": [1], "p": [85e3]}, {"pt": "p"}, 'set unit = "MeV"'),
        ({"n": [1] * 200, "q": [True, False] * 100}, {"label": "q"}, "flags, not PDG ids"),
        ({"n": [1] * 1001, "e": [0] * 1001}, {"event": "e"}, "does not tell events apart"),
        (
            {"n": [1, 2], "cpt": [[1], [1, 2]], "ceta": [[0], [0]], "cphi": [[0], [0, 0]]},
            CONSTITUENTS,
            "'ceta' .* entry 1: .* as many constituents",
        ),
    ],
)
def test_refusals_name_the_place(write, branches, mapping, message):
    with pytest.raises(ValueError, match=rf"theirs\.root: .*{message}") as refusal:
        read(write(branches), **{"multiplicity": "n", **mapping})
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize(
    ("mapping", "message"), [({"pt": "p"}, "multiplicity"), ({"constituent_pt": "p"}, "constituent_eta")]
)
def test_incomplete_maps(mapping, message):
    with pytest.raises(ValidationError, match=message):
        BranchMap(**mapping)


@pytest.mark.parametrize(
    ("file", "tree", "pt", "count", "weight", "label"),
    [
        ("delphes_ttbar.root", "Delphes", "Jet.PT", "Jet.NCharged", "Event.Weight", "Jet.Flavor"),
        ("pfnano_gencands_rntuple.root", "Events", "Jet_pt", "Jet_nConstituents", "genWeight", None),
        (
            "nanoaod_ttbar_pruned.root",
            "Events",
            "Jet_pt",
            "Jet_nConstituents",
            "genWeight",
            "Jet_partonFlavour",
        ),
    ],
)
def test_trees_of_other_programs(shared, file, tree, pt, count, weight, label):
    path = shared / "samples" / file
    jets = read(path, tree=tree, pt=pt, multiplicity=count, weight=weight, label=label)
    with uproot.open(path) as theirs:
        counts, weights = (theirs[tree][name].array().tolist() for name in (count, weight))
    expected = [(entry, n, np.ravel(weights[entry])[0]) for entry, row in enumerate(counts) for n in row]
    assert (
        list(zip(jets.event.tolist(), jets.multiplicity.tolist(), jets.weight.tolist(), strict=True))
        == expected
    )
