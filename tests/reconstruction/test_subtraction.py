import math
from dataclasses import replace

import awkward as ak
import fastjet
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.generation import Acceptance
from jettopics.generation.background import BackgroundSettings, embed
from jettopics.reconstruction import (
    EventBatch,
    JetSettings,
    Role,
    kinematics,
    particle_lists,
    read_ntuple,
    reconstruct,
    standard_observables,
)
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.readers import read_events
from jettopics.reconstruction.settings import SubtractionSettings
from jettopics.reconstruction.subtraction import find_jets, subtract_constituents
from jettopics.reconstruction.subtraction.calibration import calibrate
from jettopics.reconstruction.subtraction.density import fit_background
from jettopics.reconstruction.subtraction.event import MappedEvent
from jettopics.reconstruction.subtraction.grid import AZIMUTHS, RAPIDITIES, cells_around
from jettopics.reconstruction.subtraction.momenta import four_momenta

BAND = Acceptance(pt_min=80, pt_max=100, eta_max=0.6, radius=0.4, photon_pt_min=30, photon_eta_max=1)
SUBTRACTION = SubtractionSettings()
HARD = JetSettings(pt=(50, math.inf), subtraction=SUBTRACTION)


def batch(events):
    """Each particle is (pt, y, phi, pid) or (pt, y, phi, pid, role), and massless."""
    pt, y, phi, pid, role = np.array([(*p, 0)[:5] for event in events for p in event], float).reshape(-1, 5).T
    particles = particle_lists([len(e) for e in events], **four_momenta(pt, 0, y, phi), pid=pid, role=role)
    size = len(events)
    return EventBatch(particles, particles[:, :0], np.ones(size), np.arange(size), size, size)


def spray(rng, phi):
    """100 GeV in ten charged pions and ten soft photons."""
    y = rng.uniform(-0.5, 0.5)
    return [(pt, rng.normal(y, 0.05), rng.normal(phi, 0.05), pid) for pt, pid in [(9.5, 211), (0.5, 22)] * 10]


def dijets(events, seed=1):
    rng = np.random.default_rng(seed)
    return [spray(rng, phi) + spray(rng, phi + np.pi) for phi in rng.uniform(-np.pi, np.pi, events)]


def embedded(events, **settings):
    return list(embed([batch(events)], BackgroundSettings(**settings), seed=2, acceptance=BAND))


def counts(ntuple):
    return [cut.count for cut in ntuple.info.cut_flow]


@pytest.fixture(scope="module")
def central():
    return embedded(dijets(300))


@pytest.fixture(scope="module")
def subtracted(central):
    return reconstruct(central, "dijet", HARD)


def test_subtracted_jets_have_their_true_pt_and_multiplicities_on_average(subtracted):
    jets = subtracted.jets
    assert len(jets) == pytest.approx(600, abs=2)
    assert ak.mean(jets.pt) == pytest.approx(100, abs=2)
    # Three standard errors; benchmarks/background.py has the jets to test this to 1.
    assert ak.mean(jets.multiplicity) == pytest.approx(20, abs=2.4)
    assert standard_observables(HARD)["charged_multiplicity"].compute(jets).mean() == pytest.approx(
        10, abs=0.7
    )


def test_stopping_early_loses_no_jet(central, subtracted):
    jets = reconstruct(central[:2], "dijet", HARD.model_copy(update={"pt": (100, 1000)})).jets
    expected = subtracted.jets[(subtracted.jets.pt > 100) & (subtracted.jets.event <= central[1].event[-1])]
    assert len(jets) > 100
    assert ak.to_numpy(jets.pt) == pytest.approx(ak.to_numpy(expected.pt))


def test_stored_constituents_carry_the_subtracted_pt(subtracted):
    jets = subtracted.jets
    assert ak.mean(abs(ak.sum(jets.constituent_pt, axis=1) - jets.pt)) < 1
    assert ak.mean(jets.mass) < 15


def test_subtracted_jets_survive_a_file(subtracted, tmp_path):
    subtracted.write(tmp_path / "jets.root")
    again = read_ntuple(tmp_path / "jets.root")
    assert again.info.settings == HARD
    assert again.jets.subtracted_charged.to_list() == subtracted.jets.subtracted_charged.to_list()


def test_another_charged_threshold_is_refused(subtracted):
    with pytest.raises(ValueError, match="charged_pt_min = 2"):
        standard_observables(HARD, charged_pt_min=2)["charged_multiplicity"].compute(subtracted.jets)


def test_roles_do_not_change_the_jets(central, subtracted):
    unmarked = replace(central[0], particles=ak.with_field(central[0].particles, 0, "role"))
    jets = reconstruct([unmarked], "dijet", HARD).jets
    assert jets.to_list() == subtracted.jets[: len(jets)].to_list()


def test_an_unsubtracted_background_is_refused_with_or_without_roles():
    marked = embedded(dijets(1))[0]
    unmarked = replace(marked, particles=ak.with_field(marked.particles, 0, "role"))
    for events in (marked, unmarked, embedded(dijets(1), charged_density=10)[0]):
        with pytest.raises(ValueError, match="hold a heavy-ion or pile-up background"):
            reconstruct([events], "dijet")
        assert (
            "not subtracted"
            in reconstruct([events], "dijet", JetSettings(keep_background=True)).info.notes[0]
        )
    assert not reconstruct([batch(dijets(1))], "dijet").info.notes


@pytest.mark.parametrize("radius", [0.2, 0.4, 0.7])
def test_jets_and_areas_agree_with_fastjet(radius):
    particles = Lists.from_awkward(embedded(dijets(3), centrality=(30, 40), flow=0)[0].particles)
    settings = JetSettings(radius=radius, pt=(50, math.inf), subtraction=SUBTRACTION)
    everything, no_photon = np.ones(len(particles.owner), bool), {"pt": np.zeros(3)}
    found = find_jets(particles, everything, no_photon, settings, settings.pt[0])
    assert len(found.jets.owner) == 6
    raw = kinematics.pt({name: found.constituents.sum(found.constituents[name]) for name in ("px", "py")})
    area = np.diff(found.ghosts.offsets) * 0.05 * np.pi / 64
    for index, event in enumerate(particles.to_awkward().to_list()):
        inputs = [fastjet.PseudoJet(p["px"], p["py"], p["pz"], p["e"]) for p in event]
        ghosts = fastjet.AreaDefinition(fastjet.active_area, fastjet.GhostedAreaSpec(1.4, 1, 0.005))
        definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
        sequence = fastjet.ClusterSequenceArea(inputs, definition, ghosts)
        theirs = fastjet.sorted_by_pt(sequence.inclusive_jets())[:2]
        ours = np.flatnonzero(found.jets.owner == index)
        ours = ours[np.argsort(-raw[ours])]
        assert raw[ours] == pytest.approx([jet.pt() for jet in theirs])
        assert area[ours] == pytest.approx([jet.area() for jet in theirs], abs=0.08 * radius)


def test_the_density_agrees_with_fastjets_grid_median():
    ratios = []
    for event in embedded(dijets(12), flow=0)[0].particles:
        p = {name: ak.to_numpy(event[name]) for name in ("px", "py", "pz", "e")}
        estimator = fastjet.GridMedianBackgroundEstimator(1.0, 0.5)
        estimator.set_particles([fastjet.PseudoJet(*row) for row in zip(*p.values(), strict=True)])
        every = np.ones(len(event), bool)
        ours = MappedEvent(p | {"charged": every}, every, HARD, SubtractionSettings(harmonics=()))
        ratios += [ours.densities(y, 0)[0] / estimator.rho() for y in (-0.5, 0.5)]
    assert np.mean(ratios) == pytest.approx(1, abs=0.02)


def test_random_cones_average_zero_with_the_width_of_independent_particles():
    rng, sums, variances = np.random.default_rng(1), [], []
    for part in embedded([[]] * 200, flow=0):
        particles = Lists.from_awkward(part.particles)
        for index in range(len(part)):
            p = particles.take(np.array([index]))
            every = np.ones(len(p.owner), bool)
            event = MappedEvent(
                p.columns | {"charged": every}, every, HARD, SubtractionSettings(harmonics=())
            )
            sums += [event.cone(y, rng.uniform(-np.pi, np.pi), 0.4) for y in (-0.5, 0.5) * 2]
            variances.append(np.sum(kinematics.pt(p)[np.abs(p["pz"]) < math.tanh(1) * p["e"]] ** 2) * 0.04)
    assert np.mean(sums) == pytest.approx(0, abs=1.3)
    assert np.std(sums) == pytest.approx(math.sqrt(np.mean(variances)), rel=0.1)


@given(st.floats(0, 0.15), st.floats(0, 0.1), st.floats(-3, 3))
def test_flow_and_a_shape_in_rapidity_are_found_under_a_jet(v2, v3, plane):
    flow = 1 + 2 * v2 * np.cos(2 * (AZIMUTHS - plane)) + 2 * v3 * np.sin(3 * AZIMUTHS)
    true = np.outer(np.exp(-(RAPIDITIES**2) / 8) * (np.abs(RAPIDITIES) < 2.4), flow)
    used = np.ones(true.shape, bool)
    used.flat[cells_around(0.3, 1, 0.7)] = False
    assert fit_background((true + 50 * ~used)[None], used, (2, 3))[0] == pytest.approx(true, abs=2e-3)


@given(st.integers(0, 1000), st.integers(1, 25), st.integers(0, 25), st.sampled_from([0.0, 1.0, 2.0]))
def test_constituent_subtraction_equals_the_sorted_list_of_pairs(seed, size, ghost_count, alpha):
    rng = np.random.default_rng(seed)
    own, owed = (
        {
            "pt": rng.exponential(1, n),
            "mass_term": rng.exponential(0.1, n),
            "y": rng.normal(0, 0.2, n),
            "phi": (rng.normal(0, 0.2, n) % (2 * np.pi)) - np.pi,
        }
        for n in (size, ghost_count)
    )
    jet = Lists(four_momenta(**own), np.zeros(size, int), 1)
    left = subtract_constituents(jet, Lists(owed, np.zeros(ghost_count, int), 1), alpha)

    apart = kinematics.delta_r(own["y"][:, None], own["phi"][:, None], owed["y"], owed["phi"])
    for pair in np.argsort(own["pt"][:, None] ** alpha * apart, axis=None):
        i, k = divmod(pair, ghost_count)
        for name in ("pt", "mass_term"):
            taken = min(own[name][i], owed[name][k])
            own[name][i] -= taken
            owed[name][k] -= taken
    for name, expected in four_momenta(**own).items():
        assert left[name] == pytest.approx(expected[own["pt"] > 0], abs=1e-7)


def test_fakes_are_counted_and_most_are_rejected():
    parts = embedded([[]] * 130)
    settings = JetSettings(pt=(22, 100), subtraction=SUBTRACTION)
    ntuple = reconstruct(parts, "inclusive", settings)
    jets, fakes, left, selected = counts(ntuple)[-4:]
    assert jets == fakes > 30
    assert left == selected == len(ntuple) == ntuple.info.jets < 0.15 * fakes
    assert [cut.is_step for cut in ntuple.info.cut_flow[-4:]] == [True, False, False, True]


def test_photons_are_isolated_on_average_and_do_not_pass_for_jets():
    rng = np.random.default_rng(3)
    events = [[(120, 0.2, 0, 22), (20, 0.2, 0.2, 211), *spray(rng, np.pi)] for _ in range(100)]
    jets = reconstruct(embedded(events), "gamma-jet", HARD).jets
    assert len(jets) == 100
    assert ak.mean(jets.photon_isolation) == pytest.approx(20, abs=4)
    # Only an upward fluctuation brings the second photon into the window, with under 80% of the jet.
    pairs = embedded([[(120, 0.2, 0, 22), (65, 0, np.pi, 22)]] * 100)
    flow = counts(reconstruct(pairs, "gamma-jet", JetSettings(subtraction=SUBTRACTION)))
    assert flow[-5] >= 5
    assert flow[-4] <= 1


def test_calibration_finds_the_signal_outside_the_jets():
    rng = np.random.default_rng(4)
    # Ten particles of 0.5 GeV per unit area.
    soft = round(10 * 3 * 2 * np.pi)
    events = [
        jets + [(0.5, rng.uniform(-1.5, 1.5), rng.uniform(0, 2 * np.pi), 211) for _ in range(soft)]
        for jets in dijets(40)
    ]
    parts = embedded(events, centrality=(40, 50))
    settings = calibrate(parts, "dijet", HARD)
    ambient = settings.ambient
    assert (ambient.pt, ambient.count, ambient.charged) == pytest.approx((5, 10, 0), rel=0.1, abs=0.01)
    before, after = (reconstruct(parts, "dijet", cuts).jets for cuts in (HARD, settings))
    assert ak.mean(after.multiplicity - before.multiplicity) == pytest.approx(10 * np.pi * 0.16, rel=0.1)
    with pytest.raises(ValueError, match="too few selected jets lie in an embedded background"):
        calibrate([batch(events)], "dijet", HARD)


def test_holes_are_subtracted_as_well():
    jet = [(50, 0, -0.1, 211), (50, 0, 0.1, 211), (10, 0, 0, 211, Role.HOLE)]
    plain, ours = (reconstruct([batch([jet])], "dijet", s).jets[0] for s in (JetSettings(), HARD))
    assert (ours.pt, ours.multiplicity) == pytest.approx((plain.pt, 2), abs=1e-3)
    # The mass is that of the constituents, of which the nearest has lost the hole's pT.
    assert ours.mass == pytest.approx(2 * math.sqrt(50 * 40) * math.sin(0.1), abs=0.02)


@pytest.mark.parametrize("process", ["dijet", "gamma-jet", "inclusive"])
@pytest.mark.parametrize("events", [[], [[]], [[(0, 0, 0, 22), (1, 20, 0, 211), (90, 0, 0, 12)]]])
def test_events_without_jets(process, events):
    assert not len(reconstruct([batch(events)], process, HARD))


def test_a_thermal_event_from_a_file_has_no_hard_jet(shared):
    events = list(read_events(shared / "samples" / "jettoyhi_thermal_7000.pu14"))
    raw = reconstruct(events, "inclusive", JetSettings(pt=(80, math.inf), eta_max=2.5, keep_background=True))
    assert len(raw) > 20
    assert "not subtracted" in " ".join(raw.info.notes)
    assert not len(reconstruct(events, "inclusive", HARD.model_copy(update={"eta_max": 2.5})))
