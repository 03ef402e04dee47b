from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import uproot

from jettopics.analysis import (
    Refusal,
    Study,
    analyze,
    compare,
    fill,
    fit,
    load_results,
    load_study,
    plan,
    produce,
    run_study,
    write,
)
from jettopics.reconstruction import InputError, Ntuple

QUIET = {"workers": 1, "progress": False}


@pytest.fixture
def passes(monkeypatch):
    """How often the jets of each ntuple are read."""
    from jettopics.analysis.planning import jet_sources

    counts, read = Counter(), jet_sources.iterate_jets

    def counted(path, columns):
        counts[path.name] += 1
        return read(path, columns)

    monkeypatch.setattr(jet_sources, "iterate_jets", counted)
    return counts


def test_the_steps_one_by_one_give_what_a_run_gives(system, tmp_path, no_figures):
    study = Study(
        systems={"pp": system("pp", 1, 2000), "pbpb": system("pbpb", 3, 2000)},
        analysis={"substructure": "mass"},
    )
    planned = plan(study)
    sums = fill(planned, produce(planned, tmp_path / "steps", **QUIET), tmp_path / "steps", progress=False)
    fits = fit(planned, sums, **QUIET)
    write(compare(planned, fits), tmp_path / "steps", **QUIET)
    whole = run_study(study, tmp_path / "run", workers=2, progress=False)
    assert load_results(tmp_path / "steps").to_json() == whole.to_json()
    assert fits[0].found.fraction_b == whole.find("pp").fraction_b
    with pytest.raises(InputError, match="filled for other samples or settings"):
        fit(plan(study.model_copy(update={"seed": 2})), sums)


def test_jets_are_read_once_for_all_variations_and_never_for_another_estimator(run, system, passes):
    settings = {
        "systems": {"pp": system("pp", 1, 3000, pt=(70, 110))},
        "selection": {"pt": (80, 100)},
        "analysis": {"substructure": "mass", "smearing": [0, 3], "match_spectra": False},
        "variations": {
            "scale": {"detector": {"jet_energy_scale": 1.02}},
            "central": {"selection": {"eta_max": 0.8}},
        },
    }
    first = run(**settings)
    assert passes == {"pp_a.root": 1, "pp_b.root": 1}
    assert run(**settings).to_json() == first.to_json()
    assert run(**settings, estimator={"estimator": "roc-fit"}).find().estimator == "roc-fit"
    assert passes.total() == 2


def test_stored_sums_are_not_taken_for_those_of_a_changed_file(run, system, toy):
    files = system("pp", 1, 2000)
    before = run(systems={"pp": files}).find().fraction_b.value
    toy(2, 2000, 0.1).write(files["b"], overwrite=True)
    assert (before, run(systems={"pp": files}).find().fraction_b.value) == pytest.approx(
        (0.35, 0.1), abs=0.05
    )


def test_a_dumped_study_cuts_as_the_typed_one_does(system):
    files = {"pp": system("pp", 1, 50, pt=(60, 120), radius=0.2)}
    for selection, window in [({}, (60, 120)), ({"pt": (80, 100)}, (80, 100))]:
        typed = Study(systems=files, selection=selection)
        for study in (typed, Study.model_validate_json(typed.model_dump_json())):
            cuts = plan(study).systems[0].samples["b"].selection
            assert (cuts.pt, cuts.radius) == (window, 0.2)


def test_analyze_leaves_the_files_of_variations_and_further_systems_alone(toy_table):
    a, b, other = (
        toy_table(f"{seed}.csv", seed, 20_000, share) for seed, share in enumerate([0.85, 0.35, 0.1])
    )
    settings = {
        "variations": {"other": {"systems": {"data": {"b": other}}}},
        "systems": {"second": {"a": a, "b": other}},
    }
    results = analyze(a, b, settings=settings)
    assert results.find("data").fraction_b.systematics["other"] == pytest.approx(0.25, abs=0.02)
    assert results.find("second").fraction_b.value == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("swapped", [False, True])
def test_a_refusal_keeps_its_histograms_labels_and_all_jet_raa(run, toy, tmp_path, swapped):
    systems = {"pp": {}, "pbpb": {}}
    for seed, (name, role, share, sigma) in enumerate(
        [("pp", "a", 0.85, 1), ("pp", "b", 0.35, 100), ("pbpb", "a", 0.85, 1), ("pbpb", "b", 0.35, 40)]
    ):
        made, alike = (toy(seed, 4000, quarks, cross_section=sigma) for quarks in (share, 0.5))
        jets = np.concatenate([made.jets[made.jets.pt < 90], alike.jets[alike.jets.pt >= 90]])
        Ntuple(jets, made.info.model_copy(update={"cut_flow": toy(1, len(jets), 0.5).info.cut_flow})).write(
            tmp_path / f"{seed}.root"
        )
        systems[name][{"a": "b", "b": "a"}[role] if swapped and name == "pbpb" else role] = str(
            tmp_path / f"{seed}.root"
        )
    results = run(systems=systems, analysis={"pt_bins": [80, 90, 100], "substructure": []})
    refusal, raa = results.find("pbpb", pt=(90, 100)), results.raa[1]
    assert isinstance(refusal, Refusal)
    assert (refusal.b.histogram.total, refusal.truth.fraction_b.value) == pytest.approx((2000, 0.5), rel=0.1)
    assert (raa.status, raa.topics) == ("refused", None)
    assert abs(raa.all.value - 0.4) < 3 * raa.all.error < 0.045


def test_the_record_is_true_runs_again_and_hides_where_the_files_are(
    system, tmp_path, monkeypatch, no_figures
):
    (tmp_path / "own.py").write_text("def mass2(jets):\n    return jets.mass ** 2\n")
    files = system("pp", 1, 2000, radius=0.2, pt=(200, 250))
    first = analyze(
        files["a"], f"{tmp_path}/pp_b*.root", tmp_path / "first", substructure=[f"{tmp_path}/own.py:mass2"]
    )
    selection = first.provenance.study["selection"]
    assert (selection["radius"], selection["pt"], first.find().pt) == (0.2, [200, 250], (200, 250))
    assert "generator" not in first.provenance.study
    assert first.provenance.samples["data, b"]["name"] == "pp_b.root"
    assert tmp_path.name not in first.to_json()

    monkeypatch.chdir(tmp_path)
    for study in (load_study("first/results.json"), Study.model_validate(first.provenance.study)):
        assert run_study(study, "again", **QUIET).to_json() == first.to_json()


def test_the_record_of_trees_and_of_variations_runs_again(run, toy, tmp_path, monkeypatch, system):
    monkeypatch.chdir(tmp_path)
    with uproot.recreate("trees.root") as file:
        for name, ntuple in {"a": toy(1, 2000, 0.85), "b": toy(2, 2000, 0.35)}.items():
            file.mktree(name, {"n": np.asarray(ntuple.jets.multiplicity), "p": np.asarray(ntuple.jets.pt)})
    trees = {"a": "trees.root:a", "b": "trees.root:b", "branches": {"multiplicity": "n", "pt": "p"}}
    for systems in ({"pp": trees}, {"pp": system("pp", 1, 2000)}):
        first = run(systems=systems, variations={"narrow": {"selection": {"pt": (85, 95)}}})
        assert run_study("out/results.json", "again", **QUIET).to_json() == first.to_json()


def test_the_event_files_of_an_ntuple_are_recorded_without_their_folders(toy):
    a, b = toy(1, 1000, 0.85), toy(2, 1000, 0.35)
    named = {
        "inputs": ("/home/someone/run.hepmc",),
        "skipped": {"/home/someone/bad.hepmc": "the file is empty"},
    }
    text = analyze(Ntuple(a.jets, a.info.model_copy(update=named)), b, substructure=[]).to_json()
    assert ("run.hepmc" in text, "someone" in text) == (True, False)


def test_files_on_other_disks_keep_only_what_tells_them_apart():
    from jettopics.analysis.planning.files import portable_names

    paths = [Path("/disk/someone/pp/a.root"), Path("/other_disk/someone/pbpb/a.root")]
    assert list(map(str, portable_names(paths).values())) == ["pp/a.root", "pbpb/a.root"]


def test_a_cut_on_histograms_is_refused_and_their_window_can_be_stated(toy_table):
    a, b = toy_table("a.csv", 1, 5000, 0.85), toy_table("b.csv", 2, 5000, 0.35)
    with pytest.raises(InputError, match="the cut on pt needs single jets"):
        analyze(a, b, settings={"selection": {"pt": (85, 95)}})
    assert analyze(a, b, settings={"systems": {"data": {"pt": (85, 95)}}}).find().pt == (85, 95)


def test_a_failed_closure_test_ends_ok(toy):
    a, b = toy(1, 20_000, 0.85), toy(2, 20_000, 0.35)
    for extra, status in [(0, "ok"), (2, "unreliable")]:
        third = toy(3, 5000, 0.6, extra_particles=extra)
        assert analyze(a, b, third=third, substructure=[]).find().status == status


def test_workers_fill_the_sums_of_one_process(system):
    study = Study.model_validate(
        {
            "analysis": {"substructure": ["girth"], "smearing": [0, 3]},
            "systems": {"pp": system("pp", 1, 1500), "other": system("other", 3, 1500) | {"cut": "mass > 5"}},
            "variations": {
                "tracks": {"detector": {"tracking_efficiency": 0.9}},
                "central": {"selection": {"eta_max": 0.8}},
            },
        }
    )
    alone, shared = (fill(plan(study), workers=workers, progress=False) for workers in (1, 2))
    assert len(alone.systems) == 6
    assert shared.model_dump_json() == alone.model_dump_json()


def test_without_figures_only_the_results_are_written(toy, tmp_path):
    results = analyze(
        toy(1, 1500, 0.85, "gamma-jet"), toy(2, 1500, 0.35), tmp_path, substructure=[], figures=False
    )
    assert {path.name for path in tmp_path.iterdir()} == {".jettopics", "sums", "results.json"}
    assert (tmp_path / "results.json").read_text(encoding="utf-8") == results.to_json()
