import math
from dataclasses import replace
from itertools import cycle

import awkward as ak
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.generation import Acceptance, GeneratorSettings
from jettopics.generation.background import BackgroundSettings, embed, widen
from jettopics.generation.early_stopping import EarlyStopping
from jettopics.reconstruction import EventBatch, Role, kinematics, particle_lists
from jettopics.reconstruction.constituents import has_charge

WINDOW = Acceptance(pt_min=80, pt_max=100, eta_max=1, radius=0.4, photon_pt_min=30, photon_eta_max=1.442)
THIN = BackgroundSettings(charged_density=5)


def signal(events, first=0, role=Role.SIGNAL):
    """Events of one pion along x, whose pT is its event's number plus one."""
    pt, zero = first + np.arange(events) + 1.0, np.zeros(events)
    pions = particle_lists(np.ones(events), px=pt, py=zero, pz=zero, e=pt, pid=zero + 211, role=role)
    return EventBatch(pions, pions, np.ones(events), first + np.arange(events), events, events)


def particles_of(batches):
    return ak.concatenate([batch.particles for batch in batches])


def background(events, **settings):
    particles = particles_of(
        embed([signal(events)], BackgroundSettings(**settings), seed=1, acceptance=WINDOW)
    )
    return particles[particles.role == Role.BACKGROUND.value]


def central_charged(particles):
    p = ak.flatten(particles)
    return p[has_charge(ak.to_numpy(p.pid)) & (abs(kinematics.eta(p)) < 0.5)]


@pytest.mark.parametrize(("centrality", "measured"), [((2, 3), 1943), ((24, 26), 786), ((64, 66), 96.3)])
def test_the_charged_density_follows_the_centrality(centrality, measured):
    assert len(central_charged(background(60, centrality=centrality))) / 60 == pytest.approx(
        measured, rel=0.04
    )


def test_particles_are_on_shell_with_a_soft_spectrum_and_as_many_neutral_as_charged():
    p = ak.flatten(background(10, mean_pt=0.7))
    for pid, mass in {22: 0, 211: 0.1396, -321: 0.4937, 2112: 0.938}.items():
        assert ak.to_numpy(kinematics.mass(p[p.pid == pid])) == pytest.approx(mass, abs=1e-3)
    charged, pt = has_charge(ak.to_numpy(p.pid)), ak.to_numpy(kinematics.pt(p))
    assert pt[charged].mean() == pytest.approx(0.7, rel=0.02)
    assert charged.mean() == pytest.approx(0.5, abs=0.02)
    # Isospin: the photons carry half of what the charged pions do.
    assert pt[p.pid == 22].sum() / pt[abs(p.pid) == 211].sum() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(("flow", "low", "high"), [(0, 0, 0.01), (1, 0.07, 0.11)])
def test_elliptic_flow_from_pair_correlations(flow, low, high):
    p = background(40, centrality=(30, 40), flow=flow)
    phi, count = kinematics.phi(p[p.pid != 22]), ak.sum(p.pid != 22, axis=1)
    q2 = ak.sum(np.cos(2 * phi), axis=1) ** 2 + ak.sum(np.sin(2 * phi), axis=1) ** 2
    assert low <= math.sqrt(abs(ak.mean((q2 - count) / (count * (count - 1))))) < high


def test_an_event_keeps_its_signal_and_gets_the_same_background_in_any_batch():
    whole = particles_of(embed([signal(70)], THIN, seed=3))
    parts = particles_of(embed([signal(5), signal(0), signal(65, first=5)], THIN, seed=3))
    assert whole.to_list() == parts.to_list()
    assert whole[whole.role == 0].to_list() == signal(70).particles.to_list()
    assert whole.px.to_list() != particles_of(embed([signal(70)], THIN, seed=4)).px.to_list()


@given(st.integers(0, 200), st.integers(0, 300), st.integers(0, 9))
def test_small_batches_add_up_to_the_source(events, stopped, failed):
    total = events + stopped + failed
    batch = replace(signal(events), source_events=total, source_weight=2.5 * total, failed_events=failed)
    pieces = list(embed([batch], seed=1, events=cycle([signal(100)])))
    assert max(map(len, pieces)) <= 64
    assert np.array_equal(np.concatenate([piece.event for piece in pieces]), batch.event)
    assert sum(piece.source_events for piece in pieces) == total
    assert sum(piece.failed_events for piece in pieces) == failed
    assert sum(piece.source_weight for piece in pieces) == pytest.approx(2.5 * total)


def test_given_events_are_marked_and_turned_at_random():
    p = particles_of(embed([signal(400)], seed=1, events=cycle([signal(2)])))[:, 1]
    assert ak.all(p.role == Role.BACKGROUND.value)
    assert ak.to_numpy(kinematics.pt(p)) == pytest.approx([1, 2] * 200)
    assert np.histogram(ak.to_numpy(kinematics.phi(p)), 4, (-np.pi, np.pi))[0] == pytest.approx(100, abs=30)


def test_holes_of_given_events_are_left_out():
    assert ak.all(ak.num(particles_of(embed([signal(2)], seed=1, events=[signal(2, role=Role.HOLE)]))) == 1)


def test_too_few_given_events_are_refused():
    with pytest.raises(ValueError, match="ran out after 2"):
        list(embed([signal(3)], seed=1, events=[signal(2)]))


def test_widening_grows_with_the_background():
    central, peripheral = widen(WINDOW), widen(WINDOW, BackgroundSettings(centrality=(50, 70)))
    assert 16 > central.pt_spread > 12 > 5 > peripheral.pt_spread > 0
    assert central.eta_max > 1


def test_a_falling_centrality_is_refused():
    with pytest.raises(ValueError, match="must rise"):
        BackgroundSettings(centrality=(10, 0))


def test_chosen_turns_keep_the_weighted_yield_and_find_more_jets():
    """Signal jets of 60 GeV pass a cut at 80 GeV only on an upward fluctuation."""
    events, nothing = 500, particle_lists([0], px=[], py=[], pz=[], e=[], pid=[])
    one = particle_lists([1], px=[60], py=[0], pz=[0], e=[60], pid=[211])
    copies = np.zeros(events, int)
    batch = EventBatch(
        one[copies], nothing[copies], np.full(events, 30.0), np.arange(events), events, 30.0 * events
    )
    narrow = replace(WINDOW, eta_max=0.1, photon_eta_max=0.1)

    def upward(seed, stopping):
        found = []
        for piece in embed([batch], seed=seed, acceptance=narrow, stopping=stopping):
            p = piece.particles
            pt = np.hypot(p.px, p.py)
            band = (p.role == Role.BACKGROUND.value) & (abs(p.pz) < 0.4 * pt)
            ahead = ak.sum(pt[band & (abs(p.py) < 0.4 * p.px)], axis=1)
            found += piece.weight[ahead - ak.sum(pt[band], axis=1) * np.arctan(0.4) / np.pi > 12].tolist()
        return np.array(found)

    plain = upward(1, None)
    chosen = upward(2, EarlyStopping("dijet", widen(narrow), GeneratorSettings()))
    assert len(chosen) > 1.3 * len(plain)
    assert chosen.sum() == pytest.approx(plain.sum(), abs=3 * np.sqrt(plain @ plain + chosen @ chosen))
