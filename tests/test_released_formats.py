"""Files that a release wrote, in `released/`. Those of format 1 were made by commit ca6b14d."""

import gzip
import json
import tomllib
from pathlib import Path

import pytest
import uproot

from jettopics.analysis import Refusal, Result, load_results, load_study
from jettopics.reconstruction import read_ntuple

FORMAT_1 = Path(__file__).parent / "released" / "format_1"


def lost(old, new, place=""):
    """The places of all that `old` holds and `new` does not."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for key in old for at in lost(old[key], new.get(key, "missing"), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for pair in zip(old, new, strict=True) for at in lost(*pair, place)]
    return [] if old == new else [place]


def test_results_open_whole_and_redraw(tmp_path, redraw_each_kind):
    text = gzip.decompress((FORMAT_1 / "results.json.gz").read_bytes())
    (tmp_path / "results.json").write_bytes(text)
    results = load_results(tmp_path)
    assert lost(json.loads(text), json.loads(results.to_json())) == []
    assert [type(entry) for entry in results.results] == [Result, Result, Refusal, Result]
    fraction = results.results[1].fraction_b
    assert (fraction.low, fraction.high) == (fraction.value - fraction.error, fraction.value + fraction.error)
    redraw_each_kind(tmp_path)
    assert (tmp_path / "results.json").read_bytes() == text
    assert (tmp_path / "figures" / "pbpb_over_pp_raa.pdf").exists()
    assert "Without the variations" in " ".join(
        (tmp_path / "hepdata" / "submission.yaml").read_text().split()
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(cited in page for cited in ("Pythia 8.3", "Lokhtin"))


def test_an_ntuple_opens_whole():
    ntuple = read_ntuple(FORMAT_1 / "ntuple.root")
    with uproot.open(FORMAT_1 / "ntuple.root") as file:
        assert lost(json.loads(str(file["info"])), ntuple.info.model_dump(mode="json")) == []
        for name in set(file["jets"].keys()) - {"nconstituent"}:
            assert ntuple.jets[name].tolist() == file["jets"][name].array().tolist()
    assert len(ntuple) == 5


@pytest.mark.parametrize("name", ["study.toml", "embedded.toml"])
def test_a_study_file_opens_whole(name):
    typed = tomllib.loads((FORMAT_1 / name).read_text(encoding="utf-8"))
    loaded = load_study(FORMAT_1 / name).model_dump(mode="json")
    # Names become lists, and those of files are taken from the study file's folder.
    respelt = {
        ".analysis.observable",
        *(f".systems.{system}.{role}" for system in ("pp", "pbpb") for role in "ab"),
    }
    assert set(lost(typed, loaded)) == (respelt if name == "study.toml" else set())
