import http.server
import re
import threading
import tomllib
from collections import Counter

import awkward as ak
import numpy as np
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from jettopics.reconstruction import InputError
from jettopics.reconstruction.foreign import BranchMap, JetColumns, inspect_file, read_foreign_jets, storage
from jettopics.reconstruction.foreign.expressions import parse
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
    monkeypatch.setattr(storage, "BYTES_PER_CHUNK", 1000)
    events = np.repeat(np.arange(200), np.random.default_rng(1).integers(1, 5, 200))
    path = write({"id": events % 7, "n": np.arange(events.size)})
    chunks = list(read_foreign_jets(path, BranchMap(event="id", multiplicity="n")))
    assert max(map(len, chunks)) < 70
    assert ak.concatenate(chunks).event.tolist() == events.tolist()
    assert ak.concatenate(chunks).multiplicity.tolist() == list(range(events.size))


def test_shuffled_rows_of_one_event_are_one_event(write, monkeypatch):
    monkeypatch.setattr(storage, "BYTES_PER_CHUNK", 1000)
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
    ("mapping", "message"),
    [({"own": {"pt": "p"}}, "cannot be called pt"), ({"constituent_pt": "p"}, "constituent_eta")],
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


EVENTS = {
    "jtpt": [[90.0, 40.0], [], [70.0, 85.0, 30.0]],
    "jteta": [[0.5, -1.5], [], [0.1, 0.2, 2.0]],
    "n": [[10, 20], [], [30, 40, 50]],
    "bits": [[2, 6], [], [4, 0, 5]],
    "phoEt": [[20.0, 60.0], [5.0], []],
    "phoEta": [[1.0, 0.3], [0.0], []],
    "match": [[1, -1], [], [0, 5, -1]],
    "hiBin": [10, 10, 50],
    "a-b": [1, 2, 3],
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n + 2 * bits", [[14, 32], [], [38, 40, 60]]),
        ("hiBin < 20 & abs(jteta) < 1", [[True, False], [], [False] * 3]),
        ("(hiBin >= 20 || jtpt > 50) && !(n == 30)", [[True, False], [], [False, True, True]]),
        ("(bits & 4) > 0", [[False, True], [], [True, False, True]]),
        ("50 < jtpt < 88", [[False, False], [], [True, True, False]]),
        ("phoEta[argmax(phoEt)]", [0.3, 0, np.nan]),
        ("max(phoEt) + `a-b`", [61, 7, np.nan]),
        ("phoEt[match]", [[60, np.nan], [], [np.nan] * 3]),
        ("jtpt[-1]", [40, np.nan, 30]),
        ("sum(jtpt[jtpt > 50]) + COUNT(n)^2", [94, 0, 164]),
        ("where(bits, 21, 1)", [[21, 21], [], [21, 1, 21]]),
    ],
)
def test_expressions(text, expected):
    found = parse(text).evaluate({name: ak.Array(values) for name, values in EVENTS.items()})
    assert str(ak.values_astype(found, float).tolist()) == str(
        ak.values_astype(ak.Array(expected), float).tolist()
    )


@given(st.lists(st.integers(0, 255), min_size=3, max_size=3))
def test_small_integers_do_not_overflow(values):
    arrays = {name: ak.Array(np.array([value], np.uint8)) for name, value in zip("abc", values, strict=True)}
    assert parse("a + b * c - a - a").evaluate(arrays)[0] == values[1] * values[2] - values[0]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "n.sum()",
        "[x for x in n]",
        "lambda: 1",
        "open(n)",
        "n if n else 1",
        "-" * 900 + "n",
        "n" * 3000,
        "`n",
        "n # 2",
    ],
)
def test_only_arithmetic_is_read(text):
    with pytest.raises(InputError, match="expression"):
        parse(text)


def test_cuts_friends_and_the_hardest_photon(tmp_path):
    with uproot.recreate(tmp_path / "forest.root") as file:
        for tree, names in {
            "ak/t": ("jtpt", "jteta", "n"),
            "gg/t": ("phoEt", "phoEta"),
            "hi/t": ("hiBin",),
        }.items():
            file.mktree(tree, {name: ak.Array(EVENTS[name]) for name in names})
        file.mktree("short", {"x": np.zeros(2)})
    stated = {"tree": "ak/t", "pt": "jtpt", "multiplicity": "n", "friends": ["gg/t", "hi/t"]}
    assert read(tmp_path / "forest.root", **stated, cut="(hiBin > 20) & (pt > 50)").multiplicity.tolist() == [
        30,
        40,
    ]
    branches, left_out = (
        BranchMap(**stated, photon_eta="phoEta[argmax(phoEt)]", own={"class": "hiBin / 2"}),
        Counter(),
    )
    (jets,) = read_foreign_jets(tmp_path / "forest.root", branches, left_out=left_out)
    assert (jets.photon_eta.tolist(), jets["class"].tolist(), left_out.total()) == ([0.3, 0.3], [5, 5], 3)
    with pytest.raises(InputError, match="the friend 'short' has 2 entries"):
        read(tmp_path / "forest.root", **stated | {"friends": "short"})


def test_cuts_on_measured_jets_make_misses_and_keep_them(write):
    path = write(
        {
            "pt": [90.0, 30.0, -999, -999, 80, 80, 85],
            "eta": [0.1, 0.1, -999, -999, 0.1, 2.0, 0.1],
            "ref": [95.0, 95, 95, 95, -1, 95, 95],
            "hiBin": [5, 5, 5, 50, 5, 5, 50],
        }
    )
    branches = BranchMap(pt="pt", eta="eta", cut="hiBin < 20 & abs(eta) < 1 & pt > 40")
    (jets,) = read_foreign_jets(path, branches, truth=JetColumns(pt="ref"))
    assert list(zip(jets.pt.tolist(), jets.true_pt.tolist(), strict=True)) == [
        (90, 95),
        (0, 95),
        (0, 95),
        (80, 0),
    ]


@pytest.mark.parametrize("in_lists", [False, True])
def test_misses_with_placeholders_share_the_acceptance_and_survive_a_jets_identification(write, in_lists):
    rng = np.random.default_rng(1)
    is_miss, eta, good = rng.random(2000) < 0.3, rng.uniform(-2, 2, 2000), rng.random(2000) < 0.8
    jets = {
        "jtpt": np.where(is_miss, -999, 90.0),
        "jteta": np.where(is_miss, -999, eta),
        "id": good & ~is_miss,
        "ref": np.full(2000, 90.0),
    }
    path = write(
        {name: x[:, None].tolist() if in_lists else x for name, x in jets.items()}
        | {"hiBin": np.arange(2000) % 2}
    )
    branches = BranchMap(pt="jtpt", cut="(hiBin < 1) & (abs(jteta) < 1) & id")
    (found,) = read_foreign_jets(path, branches, truth=JetColumns(pt="ref"))
    assert len(found) == pytest.approx(500, rel=0.1)
    assert np.mean(found.pt > 0) == pytest.approx(0.7 * 0.8, abs=0.05)


@pytest.fixture
def habits(write):
    rng = np.random.default_rng(1)
    pt, eta, phi = rng.uniform(80, 100, 100), rng.uniform(-1, 1, 100), rng.uniform(-3, 3, 100)
    z, offsets = rng.dirichlet(np.ones(8), 100), rng.normal(0, 0.1, (2, 100, 8))
    lists = {
        "z": z,
        "deta": offsets[0],
        "dphi": offsets[1],
        "cpt": z * pt[:, None],
        "mev": 1000 * z * pt[:, None],
    }
    lists |= {"ceta": offsets[0] + eta[:, None], "cphi": offsets[1] + phi[:, None]}
    lists["ghostly"] = np.where(np.arange(8) == z.argmin(axis=1)[:, None], 1e-18, lists["cpt"])
    return write(
        {"pt": pt, "eta": eta, "phi": phi, "hadron": rng.choice([0, 4, 5], 100)}
        | {k: v.tolist() for k, v in lists.items()}
    )


@pytest.mark.parametrize(("column", "branch"), [("pt", "z"), ("pt", "mev"), ("eta", "deta"), ("phi", "dphi")])
def test_relative_constituents_are_refused_with_the_expression_that_mends_them(habits, column, branch):
    clean, key = {"pt": "pt", "eta": "eta", "phi": "phi", **CONSTITUENTS}, f"constituent_{column}"
    with pytest.raises(InputError) as refusal:
        read(habits, **clean | {key: branch})
    mended = read(habits, **clean | tomllib.loads(str(refusal.value).partition("; set ")[2]))
    np.testing.assert_allclose(ak.ravel(mended[key]), ak.ravel(read(habits, **clean)[key]), atol=1e-5)


def test_ghosts_hadron_flavours_and_lists_of_weights(habits, write):
    assert set(read(habits, **CONSTITUENTS | {"constituent_pt": "ghostly"}).multiplicity.tolist()) == {7}
    with pytest.raises(InputError, match="no gluons"):
        read(habits, pt="pt", label="hadron")
    path = write({"n": [[1, 2]] * 3, "w": [[0.5, 9.0]] * 3})
    with pytest.raises(InputError, match=r"Write w\[0\]"):
        read(path, multiplicity="n", weight="w")
    assert read(path, multiplicity="n", weight="w[0]").weight.tolist() == [0.5] * 6
    assert read(path, multiplicity="n", weight="per_jet(w)").weight.tolist() == [0.5, 9] * 3


def test_parquet_with_records_and_nulls(tmp_path):
    events = ak.Array(
        [
            {"jet": [{"pt": 50.0, "n": 3}], "w": 2.0},
            {"jet": None, "w": 1.0},
            {"jet": [{"pt": 9.0, "n": 5}], "w": 3.0},
        ]
    )
    ak.to_parquet(events, tmp_path / "jets.parquet", extensionarray=False)
    jets = read(tmp_path / "jets.parquet", pt="jet.pt", multiplicity="jet.n", weight="w")
    assert (jets.event.tolist(), jets.multiplicity.tolist(), jets.weight.tolist()) == ([0, 2], [3, 5], [2, 3])


def test_a_tree_at_an_address_whose_secret_is_never_shown(write):
    content = write({"n": np.arange(5.0)}).read_bytes()

    class Ranges(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if "theirs" not in self.path:
                return self.send_error(404)
            start, stop = map(int, re.search(r"(\d+)-(\d+)", self.headers["Range"]).groups())
            self.send_response(206)
            self.send_header("Content-Length", str(len(part := content[start : stop + 1])))
            self.end_headers()
            return self.wfile.write(part)

        def do_HEAD(self):
            self.send_response(200 if "theirs" in self.path else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        assert read(f"{address}/theirs.root?token=secret", multiplicity="n").multiplicity.tolist() == [
            0,
            1,
            2,
            3,
            4,
        ]
        with pytest.raises(InputError, match="cannot be read") as refusal:
            read(f"{address}/other.root?token=secret", multiplicity="n")
        server.shutdown()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("file", "jets", "column", "mean"),
    [
        ("cms_hiforest.root", 385, "multiplicity", 46.187),
        ("atlas_physlite.root", 881, "multiplicity", 2.279),
        ("atlas_physlite.root", 881, "pt", 43.057),
        ("jettoyhi.root", 339, "pt", 39.49),
        ("cms_open_data_flat.root", 11076, "multiplicity", 21.238),
    ],
)
def test_the_proposed_map_reads_the_experiments_trees(shared, file, jets, column, mean):
    path = shared / "samples" / "trees" / file
    proposed = tomllib.loads(inspect_file(path))["branches"]
    found = read(path, **{key: text for key, text in proposed.items() if "photon" not in key})
    assert (len(found), np.mean(found[column])) == pytest.approx((jets, mean), abs=0.002)
    assert 0 < len(read(path, **proposed)) <= jets


def test_nanoaod_as_parquet(shared):
    path = shared / "samples/trees/nanoaod_dy.parquet"
    events, jets = ak.from_parquet(path), read(path, layout="nanoaod")
    hardest = ak.max(events.Photon_pt, axis=1)
    assert jets.photon_pt.tolist() == hardest[jets.event].tolist()


@pytest.mark.parametrize("text", ["bits & 4 != 0", "ok & bits & 4"])
def test_a_bit_test_without_brackets_is_refused(text):
    with pytest.raises(InputError, match=r"write \(bits & 4\) != 0"):
        parse(text)
