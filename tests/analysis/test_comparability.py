import awkward as ak
import numpy as np
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st

from jettopics.analysis import analyze
from jettopics.generation import GeneratorSettings
from jettopics.reconstruction import InputError, Ntuple
from jettopics.reconstruction.outline import Outline, fingerprints
from jettopics.topics import InseparableError

SPECTRA = {"substructure": [], "pt_bins": [80, 100]}


@pytest.fixture
def tree(tmp_path):
    def write(name, jets):
        with uproot.recreate(tmp_path / f"{name}.root") as file:
            file.mktree(
                "jets", {column: np.asarray(jets[column]) for column in ("pt", "eta", "multiplicity")}
            )
        return str(tmp_path / f"{name}.root")

    return write


@pytest.mark.parametrize(
    ("selection", "generator", "cause"),
    [
        ({"eta_max": 0.5}, {}, "eta_max: 0.5 against 1.0"),
        ({"photon_pt_min": 60}, {}, "photon_pt_min: 60.0 against 30.0"),
        ({}, {"sqrt_s": 2760}, "sqrt_s: 2760.0 against 5020"),
        ({}, {"pthat_min": 80}, "pthat_min: 80.0 against low enough"),
    ],
)
def test_records_that_differ_stop_the_study_before_it_starts(run, toy, tmp_path, selection, generator, cause):
    systems = {"pp": {}, "other": {}}
    for seed, (name, role) in enumerate((name, role) for name in systems for role in "ab"):
        cuts, settings = (selection, generator) if name == "other" else ({}, {})
        made = toy(seed, 50, 0.5, {"a": "gamma-jet", "b": "dijet"}[role], **cuts)
        source = {"generator": GeneratorSettings(**{"pthat_min": 30} | settings).model_dump(), "medium": None}
        Ntuple(made.jets, made.info.model_copy(update={"source": source})).write(tmp_path / f"{seed}.root")
        systems[name][role] = str(tmp_path / f"{seed}.root")
    with pytest.raises(InputError, match=f"other cannot be divided by its baseline pp: .*{cause}"):
        run(systems=systems, analysis=SPECTRA)
    assert not (tmp_path / "out").exists()
    assert len(run(systems=systems, analysis=SPECTRA | {"baselines": []}).results) == 2


def test_trees_of_different_pt_are_not_demixed_but_those_of_different_eta_are(toy, tree):
    a, b = toy(1, 3000, 0.85).jets, toy(2, 3000, 0.35).jets
    with pytest.raises(InseparableError, match="different ranges of jet pT, 80 to 100 and 160 to 200"):
        analyze(tree("a", a), tree("hard", ak.with_field(b, 2 * b.pt, "pt")))
    forward = analyze(tree("forward", ak.with_field(a, 2 + a.eta, "eta")), tree("b", b)).find()
    assert forward.fraction_b.value == pytest.approx(0.35, abs=0.04)


@pytest.mark.parametrize(("column", "factor"), [("pt", 2), ("eta", 0.5), ("eta", 0.9), ("eta", 1)])
def test_trees_of_different_ranges_are_measured_but_not_divided(run, toy, tree, column, factor):
    systems = {"pp": {}, "other": {}}
    for seed, (name, role) in enumerate((name, role) for name in systems for role in "ab"):
        jets = toy(seed, 3000, {"a": 0.85, "b": 0.35}[role]).jets
        systems[name][role] = tree(
            str(seed), ak.with_field(jets, jets[column] * (factor if name == "other" else 1), column)
        )
    results = run(systems=systems)
    (ratio,) = results.modification
    assert all(result.fraction_b for result in results.results)
    assert (ratio.status == "refused", not ratio.ratios) == (factor != 1, factor != 1)


def test_a_sample_is_not_compared_with_its_own_jets(run, toy, system):
    whole = toy(1, 30_000, 0.35)
    narrow = Ntuple(
        whole.jets[whole.jets.multiplicity < 20][:1500], whole.info.model_copy(update={"seeds": ()})
    )
    with pytest.raises(InseparableError, match="hold some of the same jets"):
        analyze(narrow, whole, substructure=[])
    twice = run(systems={"pp": system("pp", 1, 2000), "copy": system("copy", 1, 2000)}, analysis=SPECTRA)
    assert (twice.raa[0].status, twice.raa[0].all) == ("refused", None)


@given(st.integers(0, 2**32), st.sampled_from([3, 40, 1000, 50_000]), st.sampled_from([0, 1, 7]))
def test_independent_samples_pass_whatever_their_size_and_rounding(seed, size, decimals):
    rng = np.random.default_rng(seed)

    def outline(count):
        columns = {
            "pt": np.round(80 * (1 + rng.pareto(5, count)), decimals),
            "multiplicity": rng.poisson(20, count),
        }
        return Outline.of(
            {**columns, "weight": np.ones(count), "fingerprint": fingerprints(ak.Array(columns))}
        )

    first, second = outline(size), outline(30_000)
    assert not first.shares_jets(second)
    assert first.different_ranges(second, "pt") is None


@pytest.mark.parametrize(("pthat_min", "unreliable"), [(40, False), (80, True)])
def test_raa_from_incomplete_spectra_is_not_ok(run, toy, tmp_path, pthat_min, unreliable):
    systems, source = (
        {"pp": {}, "pbpb": {}},
        {"generator": GeneratorSettings(pthat_min=pthat_min).model_dump()},
    )
    for seed, (name, role) in enumerate((name, role) for name in systems for role in "ab"):
        made = toy(seed, 4000, {"a": 0.85, "b": 0.35}[role])
        Ntuple(made.jets, made.info.model_copy(update={"source": source})).write(tmp_path / f"{seed}.root")
        systems[name][role] = str(tmp_path / f"{seed}.root")
    results = run(systems=systems, analysis=SPECTRA)
    assert (results.raa[0].status == "unreliable") == unreliable
    assert results.modification[0].status != "unreliable"
