import awkward as ak
import numpy as np
import pytest
import uproot

from jettopics.reconstruction import InputError
from jettopics.reconstruction.readers import read_events

FIELDS = ("PID", "Status", "M1", "M2", "Px", "Py", "Pz", "E")
RECORD = [
    (21, 21, -1, -1, 0.0, 0.0, 50.0, 50.0),
    (2, 21, -1, -1, 0.0, 0.0, -50.0, 50.0),
    (2, 23, 0, 1, 30.0, 0.0, 0.0, 30.0),
    (6, 22, 0, 1, -30.0, 0.0, 0.0, 175.0),
    (2, 44, 2, 2, 33.0, 0.0, 0.0, 33.0),
    (5, 23, 3, -1, 0.0, 60.0, 0.0, 60.0),
    (211, 1, 4, 5, 3.0, 0.0, 4.0, 5.0),
]


def write_delphes(path, kind, record=RECORD):
    columns = {
        "Particle": ak.Array([[dict(zip(FIELDS, entry, strict=True)) for entry in record]] * 2),
        "Event": ak.Array([[{"Weight": -2.0, "CrossSection": sigma}] for sigma in (9.0, 8.0)]),
        "Weight": ak.Array([[{"Weight": -2.0}, {"Weight": 7.0}]] * 2),
    }
    with uproot.recreate(path) as file:
        if kind == "RNTuple":
            file["Delphes"] = columns
        else:
            types = {name: column.type.content for name, column in columns.items()}
            file.mktree("Delphes", types, field_name="{}.{}".format).extend(columns)
    return path


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
def test_delphes_is_read(tmp_path, kind):
    path = write_delphes(tmp_path / "a:b.root", kind)
    (batch,) = read_events(path)
    assert batch.particles.e.to_list() == [[5], [5]]
    assert batch.partons.px.to_list() == [[33], [33]]
    assert (batch.weight.tolist(), batch.cross_section) == ([-2, -2], 8)
    assert next(read_events(path, weight="1")).weight.tolist() == [7, 7]


def test_pfnano_is_read_from_a_ttree(tmp_path):
    candidate = {"pt": 3.0, "eta": np.arcsinh(4 / 3), "phi": np.pi / 2, "mass": 12.0, "pdgId": 211}
    with uproot.recreate(tmp_path / "nano.root") as file:
        columns = {"GenCands": ak.Array([[candidate], []]), "genWeight": np.array([-1.0, 2.0])}
        file.mktree("Events", columns)
    (batch,) = read_events(tmp_path / "nano.root")
    expected = {"px": 0, "py": 3, "pz": 4, "e": 13, "pid": 211, "role": 0, "prompt": False}
    assert batch.particles[0, 0].to_list() == pytest.approx(expected)
    assert batch.weight.tolist() == [-1, 2]
    with pytest.raises(ValueError, match="nearest names are 'genWeight'"):
        list(read_events(tmp_path / "nano.root", weight="genweight"))


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
def test_a_cut_root_file_is_refused(tmp_path, read, kind):
    content = write_delphes(tmp_path / "whole.root", kind).read_bytes()
    for length in (10, 300, len(content) // 2, len(content) - 100):
        with pytest.raises(ValueError, match="events: the ROOT file is cut"):
            read(content[:length])


def test_a_momentum_that_is_not_finite_is_refused(tmp_path):
    path = write_delphes(tmp_path / "nan.root", "TTree", [*RECORD, (22, 1, 4, 5, np.nan, 0.0, 0.0, 1.0)])
    with pytest.raises(ValueError, match="event 0: a momentum is not a finite"):
        list(read_events(path))


def test_another_root_file_is_refused_with_its_trees(tmp_path):
    with uproot.recreate(tmp_path / "jets.root") as file:
        file.mktree("jets", {"pt": np.array([1.0])})
    with pytest.raises(ValueError, match="its trees are: jets"):
        list(read_events(tmp_path / "jets.root"))


@pytest.mark.parametrize("column", ["pt", "mass", "pdgId"])
@pytest.mark.parametrize("values", [[1.0, 1.0], [[1.0], [1.0]], ["a", "b"]])
def test_a_branch_of_the_wrong_shape_is_refused(tmp_path, column, values):
    columns = {f"GenCands_{name}": ak.Array([[1, 2]] * 2) for name in ("pt", "eta", "phi", "mass", "pdgId")}
    with uproot.recreate(tmp_path / "nano.root") as file:
        file.mktree("Events", columns | {f"GenCands_{column}": ak.Array(values)})
    with pytest.raises(InputError, match="the branch GenCands_"):
        list(read_events(tmp_path / "nano.root"))
