"""What systems and samples are called, and which baseline each has."""

import numpy as np
import pytest
import uproot

from jettopics.analysis import InputError, Study, analyze, load_study, plan
from jettopics.analysis.results.names import Names


def described(**settings):
    return plan(load_study("quick", **settings)).descriptions


def test_generated_systems_are_named_by_their_collisions():
    systems = {"pbpb_30_50": {"medium": {"centrality": [30, 50]}}, "Wake": {"medium": {"model": "hybrid"}}}
    found = described(systems=systems, process="z-jet")
    assert [one.name for one in found.values()] == ["pp", "PbPb 0–10%", "PbPb 30–50%", "PbPb 0–10% (Wake)"]
    wake = found["Wake"]
    assert (wake.a, wake.b, wake.source) == ("Z+jet", "dijet", "Pythia 8 + hybrid model")
    assert (wake.sqrt_s, wake.radius, wake.eta_max) == (5020, 0.4, 1)


def test_what_the_study_states_comes_first():
    found = described(
        about={"a": "photon", "label": "CMS"}, **{"systems.pbpb.about": {"name": "hot", "a": "γ"}}
    )
    assert [(one.name, one.a, one.label) for one in found.values()] == [
        ("pp", "photon", "CMS"),
        ("hot", "γ", "CMS"),
    ]


def test_simulation_is_not_called_data_and_swapped_samples_keep_their_names(toy):
    samples = toy(1, 3000, 0.35), toy(2, 3000, 0.85, "gamma-jet")
    results = analyze(*samples, substructure=[], estimator="anchor-bin")
    names = Names(results)
    assert names.system("data").name == "Simulation"
    assert names.samples(results.find()) == {"a": "γ+jet", "b": "dijet"}
    assert "data" not in str(results)


@pytest.mark.parametrize(
    ("expression", "title"), [("chargedN", "Charged multiplicity"), ("chargedN + neutralN", "Multiplicity")]
)
def test_a_tree_of_charged_particles_says_so(tmp_path, expression, title):
    for name, size in {"a": 5, "b": 6}.items():
        with uproot.recreate(tmp_path / f"{name}.root") as file:
            file["t"] = {"chargedN": np.arange(size), "neutralN": np.arange(size)}
    files = {name: str(tmp_path / f"{name}.root") for name in "ab"}
    planned = plan(Study(branches={"multiplicity": expression}, systems={"pbpb_central": files}))
    assert planned.axes["multiplicity"].title == title
    assert planned.descriptions["pbpb_central"].name == "PbPb central"


def test_charged_jets_have_a_charged_multiplicity():
    assert (
        plan(load_study("quick", selection={"constituents": "charged"}))
        .axes["multiplicity"]
        .title.startswith("Charged")
    )


def test_a_system_is_divided_by_its_own_baseline_and_linked_to_it():
    xenon = {"medium": {}, "nucleus": "Xe", "nuclear_pdf": "isospin", "baseline": "reference"}
    planned = plan(load_study("quick", systems={"reference": {}, "xexe": xenon}))
    assert planned.baselines == {"pp": (), "pbpb": ("pp",), "reference": (), "xexe": ("reference",)}
    systems = {one.name: one for one in planned.systems}
    assert (systems["pbpb"].link.system, systems["xexe"].link.system) == ("pp", "reference")
    assert [systems[name].samples["a"].source.recipe.generator.ion for name in ("pp", "reference")] == [
        "Pb",
        "Xe",
    ]


def test_a_medium_as_a_baseline_keeps_its_own_ratio_and_all_are_linked_to_pp():
    planned = plan(load_study("spectra", **{"systems.pbpb_30_50.baseline": "pbpb"}))
    assert planned.baselines == {"pp": (), "pbpb": ("pp",), "pbpb_30_50": ("pbpb",)}
    assert [one.link and one.link.system for one in planned.systems] == [None, "pp", "pp"]


def test_nuclei_without_a_link_are_not_passed_as_quotable(run, system):
    systems = {name: system(name, 10 * at + 1, 1500) for at, name in enumerate(["pp", "pbpb", "central"])}
    systems["central"]["about"] = {"centrality": [0, 10]}
    results = run(systems=systems, analysis={"substructure": []}, estimator={"estimator": "anchor-bin"})
    assert "Link the system to pp" in " ".join(results.find("pbpb").notes)
    assert results.find("central").status == "unreliable"


def test_paired_systems_get_one_ratio_each(run, system):
    systems = {
        name: system(name, 10 * at + 1, 1500) for at, name in enumerate(["pp", "pbpb", "mc_pp", "mc_pbpb"])
    }
    systems["mc_pbpb"]["baseline"] = "mc_pp"
    results = run(systems=systems, analysis={"substructure": []}, estimator={"estimator": "anchor-bin"})
    assert [(one.system, one.baseline) for one in results.modification] == [
        ("pbpb", "pp"),
        ("mc_pbpb", "mc_pp"),
    ]


def test_dotted_keys_mix_with_tables_and_every_unknown_key_is_named():
    study = load_study(
        "quick", selection={"eta_max": 2}, **{"Selection.Radius": 0.3, 'systems."5.02".jets': 7}
    )
    assert (study.selection.eta_max, study.selection.radius, study.systems["5.02"].jets) == (2, 0.3, (7, 7))
    with pytest.raises(InputError) as caught:
        load_study("quick", sed=1, **{"analysis.smear": 1, "variations.v.medium.t1": 1, "systems.pp.jet": 1})
    places = [line.partition(":")[0] for line in str(caught.value).splitlines()]
    assert places == ["sed", "analysis.smear", "variations.v.medium.t1", "systems.pp.jet"]
