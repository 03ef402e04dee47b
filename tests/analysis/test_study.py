import re
import tomllib
from pathlib import Path

import pytest

from jettopics.analysis import Study, load_study, plan, run_study, study_template
from jettopics.analysis.study.loading import PRESETS
from jettopics.analysis.study.validation import assignments
from jettopics.analysis.study.variations import varied_studies


@pytest.fixture
def load(tmp_path):
    def load_text(text):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        return load_study(tmp_path / "study.toml")

    return load_text


@pytest.mark.parametrize("preset", PRESETS)
def test_a_printed_preset_is_that_preset_also_with_its_defaults_uncommented(load, preset):
    text = study_template(preset)
    assert load(text) == load_study(preset)
    live = re.sub(r"^# (\w+ = (?!\.\.\.).*)$", r"\1", text, flags=re.M)
    assert len(tomllib.loads(live)["selection"]) > 10
    assert load(live).model_dump() | {"selection_keys": ()} == load(text).model_dump()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[analysis]\nsmearng = 11", r"study\.toml: analysis\.smearng: unknown key; did you mean smearing"),
        ("[systems.x.medium]\nt0 = -1", r"systems\.x\.medium\.t0: input should be greater .* not -1"),
        ("[variations.v]\nselection.raduis = 1", r"variations\.v\.selection\.raduis: unknown key"),
        ("[variations.v]\nmedium.t0 = 0.8", "no system has a medium"),
        ("[selection]\npt = [100, 80]", "100 is not below 80"),
        ("[systems.x]\na = 'f.root'", "name both samples"),
        ("[systems.x]\na = 'f'\nb = 'g'\nmedium = {}", "medium cannot be set"),
        ("[systems.'a b']\n[systems.A_B]", "must differ"),
        ("analysis.baselines = 'vacuum'", "'vacuum' is none of the systems"),
        ("seed = 1\nSeed = 2", "set twice"),
        ("jets =\u00a01", r"line 1.*'jets =\\xa01'"),
        ("# nothing", "sets nothing"),
        pytest.param("jets = " + "[" * 50_000, "nested too deeply", id="deep"),
        pytest.param("#" * 1_000_001, "at most 1,000,000 bytes", id="large"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(ValueError, match=message):
        load(text)


def test_keys_and_choices_may_be_typed_in_any_case(load):
    typed = load("\ufeff[Systems.PbPb.Medium]\r\nT0 = 0.8\r\nAngles = 'Small'\r\n[selection]\r\neta-max = 2")
    assert typed == load("systems.PbPb.medium = {t0 = 0.8, angles = 'small'}\nselection.eta_max = 2")


def test_files_are_found_from_the_study_file(load, tmp_path):
    study = load("[systems.a]\na = 'h.csv:x'\nb = ['/abs/b.root']\n[variations.v]\nsystems.a.A = 'g.csv'")
    assert (study.systems["a"].a, study.systems["a"].b) == ((f"{tmp_path}/h.csv:x",), ("/abs/b.root",))
    assert varied_studies(study)["v"].systems["a"].a == (f"{tmp_path}/g.csv",)


def test_assignments_take_toml_values_and_bare_words():
    assert assignments(["a.b=[1, 2]", "a.c=my.py:f", "d=true"]) == {
        "a": {"b": [1, 2], "c": "my.py:f"},
        "d": True,
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"analysis": {"substructure": "shap"}}, "did you mean shape"),
        ({"generator": {"pythia": ["No:such = 1"]}}, "No:such"),
        ({"systems": {"pp": {}, "data": {"a": "missing.root", "b": "b.root"}}}, "missing.root"),
    ],
)
def test_mistakes_fail_before_any_event_is_made(tmp_path, settings, message):
    with pytest.raises((ValueError, OSError), match=message):
        run_study(Study.model_validate(settings), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_variation_needs_new_events_only_for_what_it_touches():
    variations = {
        "scale": {"detector": {"jet_energy_scale": 1.25}},
        "wide": {"selection": {"eta_max": 1.2}},
        "fit": {"estimator": {"estimator": "roc-fit"}},
        "cool": {"medium": {"t0": 0.8}},
    }
    study = load_study("quick", variations=variations)
    requests = {Path(request.file).stem: request for request in plan(study).requests}
    assert set(requests) == {
        f"{system}_{process}{variation}"
        for process in ("gamma_jet", "dijet")
        for system, variation in [("pp", ""), ("pbpb", ""), ("pbpb", "_cool")]
    }
    stored, counted = requests["pp_dijet"].recipe.selection, requests["pp_dijet"].counted
    assert (stored.pt, stored.eta_max, counted.pt, counted.eta_max) == ((64, 128), 1.2, (80, 100), 1)
    seeds = {name: request.recipe.first_seed for name, request in requests.items()}
    assert seeds["pbpb_dijet_cool"] == seeds["pbpb_dijet"]
    assert len(set(seeds.values())) == 4
