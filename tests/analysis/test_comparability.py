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


def test_a_few_jets_far_outside_do_not_hide_a_cut(toy, tree):
    a, b = toy(1, 3000, 0.85).jets, toy(2, 3000, 0.35).jets
    pt = np.concatenate([[50, 500] * 5, 90 + b.pt[10:] / 10])
    with pytest.raises(InseparableError, match="different ranges of jet pT, 80 to 100 and 9"):
        analyze(tree("a", a), tree("b", ak.with_field(b, pt, "pt")))


def test_a_variation_must_measure_the_same_kind_of_jet(toy, tree, tmp_path):
    def varied(a, b, other_a, other_b):
        change = {"systems": {"data": {"a": other_a, "b": other_b}}}
        return analyze(a, b, substructure=[], settings={"variations": {"other": change}}).find()

    jets = [toy(seed, 3000, share).jets for seed, share in enumerate((0.85, 0.35))]
    soft, hard = (
        [
            tree(f"{role}{scale}", ak.with_field(own, scale * own.pt, "pt"))
            for role, own in zip("ab", jets, strict=True)
        ]
        for scale in (1, 2)
    )
    result = varied(*soft, *hard)
    assert result.status == "unreliable"
    assert "different ranges of jet pT" in result.reason

    files = [str(tmp_path / f"{seed}.root") for seed in range(4)]
    for seed, file in enumerate(files):
        toy(seed, 50, 0.5, radius=0.4 if seed < 2 else 0.2).write(file)
    with pytest.raises(InputError, match=r"variations\.other: .*radius: 0\.2 against 0\.4"):
        varied(*files)


def test_an_energy_scale_needs_jets_beyond_the_window_of_a_tree(toy, tree):
    a, b = tree("a", toy(1, 3000, 0.85).jets), tree("b", toy(2, 3000, 0.35).jets)
    scale = {"variations": {"up": {"detector": {"jet_energy_scale": 1.05}}}}
    edge, inside, wide = (
        analyze(a, b, settings=scale | {"selection": {"pt": window}}).find()
        for window in ((80, 100), (85, 100), (50, 300))
    )
    assert edge.status == "unreliable" != inside.status
    assert any("start at 80 GeV" in note for note in wide.notes)


def test_an_unreliable_variation_ends_ok(toy_table):
    a, b, few = (
        toy_table("a.csv", 1, 50_000, 0.85),
        toy_table("b.csv", 2, 50_000, 0.35),
        toy_table("c.csv", 3, 80, 0.35),
    )
    result = analyze(a, b, settings={"variations": {"few": {"systems": {"data": {"b": str(few)}}}}}).find()
    assert (analyze(a, b).find().status, result.status) == ("ok", "unreliable")
    assert "in few, κ is unreliable" in result.reason


def test_the_third_sample_is_not_the_second(toy):
    b = toy(2, 3000, 0.35)
    with pytest.raises(InseparableError, match="hold some of the same jets"):
        analyze(toy(1, 3000, 0.85), b, third=b, substructure=[])


def test_damaged_ntuples_in_memory_are_named(toy):
    a, b = toy(1, 300, 0.85), toy(2, 300, 0.35)
    weights = np.where(np.arange(300) == 7, np.nan, 1)
    with pytest.raises(InputError, match="the weight is not finite for a jet of event"):
        analyze(a, Ntuple(ak.with_field(b.jets, weights, "weight"), b.info))
    with pytest.raises(InputError, match="lacks the columns"):
        analyze(a, Ntuple(b.jets[["event", "weight", "multiplicity"]], b.info))
    with pytest.raises(InputError, match="a list of ntuples in memory"):
        analyze([a, a], b)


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
