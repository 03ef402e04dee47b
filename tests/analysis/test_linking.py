import awkward as ak
import numpy as np
import pytest
from linking_toys import analysed, toy_system

from jettopics.analysis import InputError, Study, load_study, plan
from jettopics.analysis.planning.comparability import incompleteness
from jettopics.reconstruction import Ntuple

JETS = 60_000


def recorded(system, **source):
    return {
        role: Ntuple(one.jets, one.info.model_copy(update={"source": source})) for role, one in system.items()
    }


def without_cross_sections(system):
    return {
        role: Ntuple(one.jets, one.info.model_copy(update={"cross_section": None}))
        for role, one in system.items()
    }


@pytest.fixture(scope="module")
def pp():
    return toy_system(1, JETS)


@pytest.fixture(scope="module")
def pbpb():
    return toy_system(2, JETS, 0.2)


@pytest.fixture(scope="module")
def results(pp, pbpb):
    systems = {
        "pp": pp,
        "pbpb": pbpb,
        "off": toy_system(3, JETS, 0),
        "high": toy_system(4, JETS, 0.2, scale=1.2),
        "low": toy_system(5, JETS, 0.2, scale=0.8),
        "unlike": toy_system(6, JETS, 0.2, gluon_scale=1.5),
        "blurred": toy_system(7, JETS, 0.2, noise=15),
        "bare": without_cross_sections(pbpb),
        "restated": without_cross_sections(pbpb) | {"luminosity": JETS / 100},
        "alone": pbpb | {"link": False},
        "lost": without_cross_sections(toy_system(7, JETS, 0.2, noise=15)),
    }
    return analysed(systems)


def of(entries, system):
    found = [entry for entry in entries if entry.system == system]
    assert len(found) == 3
    return found


@pytest.mark.parametrize("system", ["pbpb", "off", "unlike", "blurred", "bare"])
def test_the_ratio_and_the_fractions_are_those_of_the_labels(results, system):
    for raa, result in zip(of(results.raa, system), of(results.results, system), strict=True):
        assert result.method == raa.method == "linked"
        assert result.status != "unreliable"
        assert abs(raa.topics.ratio.value - raa.truth.ratio.value) < 1.5 * raa.topics.ratio.error < 0.17
        assert raa.topics.ratio.value == pytest.approx(result.link.ratio.value)
        assert raa.topics.ratio.error == pytest.approx(result.link.ratio.error, rel=1e-3)
        assert result.fraction_a.value == pytest.approx(result.truth.fraction_a.value, abs=0.06)
        assert result.fraction_b.value == pytest.approx(result.truth.fraction_b.value, abs=0.05)


def test_the_topics_follow_from_the_linked_fractions(results):
    result = of(results.results, "pbpb")[0]
    topics, f = result.substructure["multiplicity"], result.fraction_b.value
    np.testing.assert_allclose(
        f * topics.quark_like.values + (1 - f) * topics.gluon_like.values, topics.b.values, atol=1e-3
    )
    spectrum, baseline = (
        of(results.results, name)[0].spectra["b"].gluon_like.value for name in ("pbpb", "pp")
    )
    assert spectrum / baseline == pytest.approx(of(results.raa, "pbpb")[0].topics.gluon.value)


@pytest.mark.parametrize("system", ["high", "low"])
def test_a_wrong_normalisation_fails_the_test_of_the_routes(results, system):
    for raa in of(results.raa, system):
        assert raa.status == "unreliable"
        assert "The yields and the quark anchor disagree" in raa.reason
        assert abs(raa.topics.ratio.value - raa.truth.ratio.value) < 2 * raa.topics.ratio.error


def test_each_route_is_used_only_where_it_holds(results):
    links = {name: of(results.results, name)[0].link for name in ("pbpb", "blurred", "bare")}
    assert {
        name: (bool(one.by_yields), bool(one.by_anchor), one.tension is not None)
        for name, one in links.items()
    } == {
        "pbpb": (True, True, True),
        "blurred": (True, False, False),
        "bare": (False, True, False),
    }
    assert of(results.raa, "bare")[0].topics.quark is None
    assert of(results.results, "restated")[0].fraction_b.value == pytest.approx(
        of(results.results, "pbpb")[0].fraction_b.value
    )


def test_a_medium_without_a_link_cannot_be_quoted_unless_that_was_asked_for(results):
    lost, alone = of(results.results, "lost")[0], of(results.results, "alone")[0]
    assert (lost.method, lost.status) == ("anchors", "unreliable")
    assert "neither route" in lost.reason
    assert (alone.method, alone.independent) == ("anchors", None)
    assert "not linked" not in (alone.reason or "")
    only = analysed({"pbpb": toy_system(2, 10_000, 0.2)}, edges=[100, 220]).find()
    assert "no baseline without a medium" in only.reason


def test_a_medium_stays_unreliable_when_another_is_linked_to_it(pbpb):
    found = analysed(
        {"outer": toy_system(3, 20_000, 0.1), "inner": pbpb | {"link": "outer"}}, edges=[100, 220]
    )
    assert [(result.status, "has a medium" in result.reason) for result in found.results] == [
        ("unreliable", True)
    ] * 2


def changed(system, change):
    return {role: Ntuple(change(one.jets, role), one.info) for role, one in system.items()}


def test_a_photon_threshold_within_the_jets_range_keeps_the_yields_out(pp, pbpb):
    systems = {
        name: changed(own, lambda jets, role: jets[(jets.photon_pt > 120) | (role == "b")])
        for name, own in {"pp": pp, "pbpb": pbpb}.items()
    }
    found = analysed(systems)
    assert "no power law" in " ".join(of(found.results, "pbpb")[0].notes)
    assert all(
        abs(raa.topics.ratio.value - raa.truth.ratio.value) < 2 * raa.topics.ratio.error for raa in found.raa
    )


def test_a_blurred_multiplicity_that_stops_at_zero_is_no_anchor(pp):
    noisy = without_cross_sections(toy_system(7, 20_000, 0.2, noise=20))
    floored = changed(
        noisy, lambda jets, _: ak.with_field(jets, np.maximum(np.round(jets.multiplicity), 0), "multiplicity")
    )
    assert "neither route" in analysed({"pp": pp, "pbpb": floored}, edges=[100, 220]).find("pbpb").reason


def test_the_purities_of_two_systems_are_independent_sources(pp, pbpb):
    impure = {"purity": 0.9, "purity_error": 0.03}
    systems = {
        "pp": pp | impure | {"sideband": toy_system(11, 9000)["a"]},
        "pbpb": pbpb | impure | {"sideband": toy_system(12, 9000, 0.2)["a"]},
    }
    shifts = analysed(systems, edges=[100, 220]).raa[0].topics.ratio.systematics
    assert set(shifts) == {"photon purity of pp", "photon purity of pbpb"}
    assert min(shifts.values()) > 0.02


def test_the_weights_make_the_labelled_quark_spectra_alike(results, pp):
    weights = {one.system: one.weight for one in results.matching}
    assert weights["pbpb"] == weights["pp"] == weights["alone"]
    # The quark spectra fall with the powers 4.6 and 5.2.
    assert weights["pp"].power == pytest.approx(0.6, abs=2 * weights["pp"].power_error)
    assert weights["pp"].eta_slope == 0
    jets = pp["a"].jets
    physical = np.sum(jets.weight[jets.pt < 125]) * pp["a"].info.picobarn
    assert of(results.results, "pp")[0].a.cross_section.value == pytest.approx(physical)


def test_the_causes_add_up_to_the_distance_from_the_labels(results):
    for name in ("pp", "pbpb", "bare", "alone"):
        result = of(results.results, name)[0]
        causes = result.truth.distance["a"]
        assert sum(causes.values()) == pytest.approx(result.fraction_a.value - result.truth.fraction_a.value)
        assert causes["unlabelled"] == pytest.approx(0, abs=1e-9)
        assert causes["reducibility"] < 0


def test_stated_fractions_replace_the_anchors_and_can_be_linked_to(pp, pbpb):
    a, b = ([[np.average(one.jets.label == 2, weights=one.jets.weight), 0.01]] for one in pp.values())
    wrong = {"fractions": {"a": [0.6, 0.01], "b": [0.5, 0.01]}}
    systems = {"pp": pp | {"fractions": {"a": a, "b": b}}, "pbpb": pbpb, "wrong": pbpb | wrong}
    found = analysed(systems, edges=[100, 220])
    stated = found.find("pp")
    assert (stated.method, stated.status, stated.fraction_b.stat) == ("given", "ok", 0)
    assert (stated.fraction_b.value, stated.fraction_b.error) == pytest.approx(b[0])
    assert found.raa[0].topics.ratio.value == pytest.approx(found.raa[0].truth.ratio.value, abs=0.05)
    assert "make a topic negative" in found.find("wrong").reason


def test_a_background_keeps_the_baselines_fractions_and_like_is_divided_by_like(pp):
    ours = {"generator": {"pthat_min": 50}}
    systems = {
        "pp": recorded(pp, **ours),
        "pp in it": recorded(toy_system(8, JETS, noise=15), **ours, embedding={"a": 1}),
        "pbpb": recorded(toy_system(9, JETS, 0.2, noise=15), **ours, embedding={"a": 1}, medium={"t0": 1}),
    }
    found = analysed(systems, edges=[100, 220])
    plain, embedded, quenched = found.results
    assert (embedded.method, embedded.link.baseline, quenched.link.baseline) == ("linked", "pp", "pp in it")
    assert embedded.fraction_b.value == pytest.approx(plain.fraction_b.value)
    assert embedded.fraction_b.error > plain.fraction_b.error
    assert found.raa[-1].baseline == found.modification[-1].baseline == "pp in it"
    assert quenched.fraction_b.value == pytest.approx(quenched.truth.fraction_b.value, abs=0.05)


def test_swapped_samples_give_the_same_link(pp, pbpb):
    straight = analysed({"pp": pp, "pbpb": pbpb}, edges=[100, 220]).find("pbpb")
    swapped = analysed({"pp": pp, "pbpb": {"a": pbpb["b"], "b": pbpb["a"]}}, edges=[100, 220]).find("pbpb")
    assert swapped.swapped
    assert swapped.fraction_b.value == pytest.approx(straight.fraction_b.value)


def test_a_variation_of_the_baseline_reaches_the_linked_fractions(pp, pbpb):
    stated = {"a": [0.89, 0.01], "b": [0.37, 0.01]}
    variations = {"other": {"systems": {"pp": {"fractions": stated | {"b": [0.40, 0.01]}}}}}
    found = analysed(
        {"pp": pp | {"fractions": stated}, "pbpb": pbpb}, edges=[100, 220], variations=variations
    )
    result = found.find("pbpb")
    assert result.fraction_b.systematics["other"] == pytest.approx(0.04, abs=0.01)
    assert result.link.ratio.variations["other"][0] == pytest.approx(
        found.raa[0].topics.ratio.variations["other"][0]
    )


def test_the_authors_histograms_give_the_ratio_of_their_labels(run, shared):
    table = shared / "reference" / "paper" / "pt80100.csv"
    rows = {"pp": "pp80", "pbpb": "pbpb80_0_10_wide"}
    systems = {name: {"a": f"{table}:{row}_photonjet", "b": f"{table}:{row}"} for name, row in rows.items()}
    systems["pbpb"]["link"] = "pp"
    (raa,) = run(systems=systems).raa
    assert raa.truth.ratio.value == pytest.approx(0.82, abs=0.01)
    assert raa.topics.ratio.value == pytest.approx(0.82, abs=0.1)
    assert raa.independent.ratio.value > 0.95


def test_bare_histograms_are_linked_by_the_quark_anchor(run, toy_table):
    shares = {"pp": (0.9, 0.4), "pbpb": (0.9 / 0.95, 0.4 / 0.7)}
    systems = {
        name: {
            role: toy_table(f"{name}_{role}.csv", seed + 10 * at, 100_000, f)
            for seed, (role, f) in enumerate(zip("ab", both, strict=True))
        }
        for at, (name, both) in enumerate(shares.items())
    }
    systems["pbpb"]["link"] = "pp"
    (raa,) = run(systems=systems).raa
    assert (raa.status, raa.all) == ("ok", None)
    assert raa.topics.ratio.value == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ({"pp": {"link": "nowhere"}}, "none of the systems"),
        ({"pp": {"link": "other"}, "other": {"link": "pp"}}, "circle: pp to other to pp"),
        ({"pp": {"fractions": {"a": [0.5, 0], "b": [0.5, 0]}}}, "more quarks than the other"),
        ({"pp": {"fractions": {"a": [[0.9, 0]] * 2, "b": [0.5, 0]}}}, "2 pairs for 1 pT bins"),
        ({"pp": {}, "x": {"link": "pp", "fractions": {"a": [0.9, 0], "b": [0.5, 0]}}}, "not both"),
    ],
)
def test_impossible_links_and_fractions_are_refused(systems, message):
    with pytest.raises(ValueError, match=message):
        plan(Study.model_validate({"systems": systems}))


def test_a_stated_link_to_other_jets_is_refused(run, system):
    systems = {"pp": system("pp", 1, 500), "pbpb": system("wide", 3, 500, pt=(80, 120)) | {"link": "pp"}}
    with pytest.raises(InputError, match="pbpb cannot be linked to pp: their bins of jet pT differ"):
        run(systems=systems)


@pytest.mark.parametrize("preset", ["quick", "spectra", "embedded", "paper"])
def test_every_preset_but_paper_links_with_complete_spectra(preset):
    for system in plan(load_study(preset)).systems:
        linked = system.name != "pp" or system.background != "none"
        expected = (False, False, False) if preset == "paper" else (linked, True, True)
        assert (
            bool(system.link),
            bool(system.matched_in),
            not incompleteness(system, system.windows[0]),
        ) == expected
