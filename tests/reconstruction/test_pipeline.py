import math

import awkward as ak
import fastjet
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from particle import Particle

from jettopics.reconstruction import (
    EventBatch,
    JetSettings,
    Role,
    particle_lists,
    reconstruct,
    standard_observables,
)

EVERYTHING = JetSettings(pt=(20, math.inf), eta_max=math.inf)


def lists(events):
    """Each particle is (pt, eta, phi, pid) or (pt, eta, phi, pid, role), and massless."""
    rows = np.array([(*p, 0)[:5] for event in events for p in event], float).reshape(-1, 5)
    pt, eta, phi, pid, role = rows.T
    return particle_lists(
        [len(event) for event in events],
        px=pt * np.cos(phi),
        py=pt * np.sin(phi),
        pz=pt * np.sinh(eta),
        e=pt * np.cosh(eta),
        pid=pid,
        role=role,
    )


def batch(events, partons=None, weight=None):
    weight = np.ones(len(events)) if weight is None else np.array(weight, float)
    partons = lists(partons or [[]] * len(events))
    return EventBatch(lists(events), partons, weight, np.arange(len(events)), len(events), weight.sum())


def sprays(seed, events=4):
    rng = np.random.default_rng(seed)
    return [
        [
            (
                rng.exponential(4) + 0.05,
                rng.normal(eta, 0.15),
                rng.normal(phi, 0.15),
                rng.choice([211, -321, 22, 130]),
            )
            for eta, phi in [(rng.normal(), np.pi), (rng.normal(), rng.uniform(-2, 2))]
            for _ in range(rng.integers(1, 30))
        ]
        for _ in range(events)
    ]


def classic_jets(event):
    particles = []
    for pt, eta, phi, pid in event:
        particles.append(fastjet.PtYPhiM(pt, eta, phi % (2 * np.pi)))
        particles[-1].set_user_index(int(pid))
    sequence = fastjet.ClusterSequence(particles, fastjet.JetDefinition(fastjet.antikt_algorithm, 0.4))
    for jet in fastjet.sorted_by_pt(sequence.inclusive_jets(20)):
        yield jet, jet.constituents()


def slow_splittings(constituents):
    """(z, ΔR) down the harder branch, by brute force."""
    trees = [(p,) for p in constituents]
    while len(trees) > 1:
        pairs = [(a[0].delta_R(b[0]), i, j) for i, a in enumerate(trees) for j, b in enumerate(trees[:i])]
        _, i, j = min(pairs)
        a, b = trees.pop(i), trees.pop(j)
        trees.append((a[0] + b[0], a, b))
    tree = trees[0]
    while len(tree) == 3:
        soft, tree = sorted(tree[1:], key=lambda branch: branch[0].pt())
        yield soft[0].pt() / (soft[0].pt() + tree[0].pt()), soft[0].delta_R(tree[0])


@given(st.integers(0, 2**32))
def test_jets_and_observables_agree_with_a_slow_implementation(seed):
    events = sprays(seed)
    jets = reconstruct([batch(events)], "inclusive", EVERYTHING).jets
    ours = {name: observable.compute(jets) for name, observable in standard_observables().items()}
    row = 0
    for number, event in enumerate(events):
        for rank, (jet, constituents) in enumerate(classic_jets(event), 1):
            assert (jets.event[row], jets["rank"][row]) == (number, rank)
            assert [jets[name][row] for name in ("pt", "eta", "phi", "mass")] == pytest.approx(
                [jet.pt(), jet.eta(), jet.phi_std(), max(jet.m(), 0)], abs=1e-4
            )
            pt = np.array([p.pt() for p in constituents])
            r = np.array([math.hypot(p.eta() - jet.eta(), p.delta_phi_to(jet)) for p in constituents])
            charged = np.array([Particle.from_pdgid(p.user_index()).charge != 0 for p in constituents])
            splittings = list(slow_splittings(constituents))
            zg, rg = next(((z, angle) for z, angle in splittings if z > 0.1), (-1, -1))
            xi = np.abs(np.log(jet.pt() / (pt * np.cos(r))))
            expected = {
                "multiplicity": len(pt),
                "mass": max(jet.m(), 0),
                "zg": zg,
                "rg": rg,
                "shape": [pt[(r >= 0.05 * k) & (r < 0.05 * (k + 1))].sum() / jet.pt() for k in range(6)],
                "fragmentation": np.histogram(xi[charged], 10, (0, 5))[0],
                "charged_multiplicity": (charged & (pt > 1)).sum(),
                "soft_drop_multiplicity": sum(z * angle > 0.007 * 0.4 for z, angle in splittings),
                "girth": pt @ r / pt.sum(),
                "lha": pt @ np.sqrt(r / 0.4) / pt.sum(),
                "ptd": math.sqrt(pt @ pt) / pt.sum(),
            }
            for name, value in expected.items():
                assert ours[name][row] == pytest.approx(value, abs=1e-3 if name == "lha" else 1e-4), name
            row += 1
    assert row == len(jets)


@pytest.mark.parametrize("beta", [0.0, 1.0])
def test_zg_agrees_with_fastjets_soft_drop(beta):
    settings = EVERYTHING.model_copy(update={"beta": beta})
    jets = reconstruct([batch(sprays(1, 100))], "inclusive", settings).jets
    pt, eta, phi = (ak.values_astype(jets[f"constituent_{name}"], float) for name in ("pt", "eta", "phi"))
    momenta = ak.zip(
        {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pt * np.sinh(eta), "E": pt * np.cosh(eta)}
    )
    sequence = fastjet.ClusterSequence(momenta, fastjet.JetDefinition(fastjet.cambridge_algorithm, 10.0))
    theirs = sequence.exclusive_jets_softdrop_grooming(beta=beta, R0=0.4).symmetrysoftdrop
    np.testing.assert_allclose(jets.zg, theirs, atol=1e-5)


def test_dijets_are_ranked_before_they_are_cut():
    event = [(150, 3, 0, 211), (95, 0, 2, 211), (90, 0, -2, 211)]
    jets = reconstruct([batch([event])], "dijet").jets
    assert jets.pt.tolist() == pytest.approx([95])
    assert jets["rank"].tolist() == [2]


def test_gamma_jet_takes_the_hardest_jet_opposite_the_hardest_photon():
    recoil = (90, 0, 3, 211)
    events = [
        [(100, 0.5, 0, 22), (3, 0.6, 0.1, 211), (95, 0, 1.2, 211), recoil, (85, 0, -2, 211)],
        [(100, 2.0, 0, 22), (50, 0, 0.5, 22), recoil],  # the hardest photon is too forward
        [(25, 0, 0, 22), recoil],  # too soft
        [(100, 0, 0, 22), (120, 2, -2.5, 211), recoil],  # outranked by a jet outside the window
        [recoil],
        [],
    ]
    ntuple = reconstruct([batch(events)], "gamma-jet")
    (jet,) = ntuple.jets.tolist()
    assert [
        jet[name] for name in ("event", "pt", "photon_pt", "photon_eta", "photon_isolation")
    ] == pytest.approx([0, 90, 100, 0.5, 3])
    assert [cut.count for cut in ntuple.info.cut_flow] == [6, 6, 3, 2, 7, 2, 1, 1, 1]
    for tighter in ({"photon_isolation_max": 2}, {"x_jgamma": (0.95, 2)}, {"delta_phi_min": 3.1}):
        assert len(reconstruct([batch(events)], "gamma-jet", JetSettings(**tighter))) == 0


def test_photon_veto_applies_except_to_inclusive_jets():
    events = [[(75, 0, 0, 22), (15, 0, 0.1, 211)], [(45, 0, 0, 22), (45, 0, 0.1, 22)]]
    assert reconstruct([batch(events)], "dijet").jets.event.tolist() == [1]
    assert len(reconstruct([batch(events)], "inclusive")) == 2


def test_label_is_the_nearest_parton_within_the_radius_across_the_seam_in_phi():
    event = [(90, 0, 3.1, 211), (85, 0, 0, 211)]
    partons = [(90, 0.3, 3.1, 21), (90, 0, -3.1, -2), (90, 0.41, 0, 21)]
    assert reconstruct([batch([event], [partons])], "dijet").jets.label.tolist() == [-2, 0]


def test_neutrinos_and_holes_are_no_constituents():
    event = [(95, 0, 0, 211), (20, 0, 0.1, -14), (5, 0, 0, 211, Role.HOLE)]
    for subtract, pt in [(True, 90), (False, 95)]:
        ntuple = reconstruct([batch([event])], "dijet", JetSettings(subtract_holes=subtract))
        assert (ntuple.jets.pt[0], ntuple.jets.multiplicity[0]) == pytest.approx((pt, 1))
        assert ("not subtracted" in ntuple.info.notes[0]) != subtract


def test_the_cut_flow_carries_weights_and_says_what_removed_every_jet():
    info = reconstruct([batch([[(90, 2, 0, 211)]] * 2, weight=[3, -1])] * 2, "dijet").info
    assert (info.events, info.sum_of_weights, info.jets) == (4, 4, 0)
    assert info.why_empty().endswith("there are 4 jets with 80 < pT < 100 GeV, but no jets with |η| < 1")


def test_large_batches_give_the_jets_of_small_ones():
    events = sprays(2, 1500)
    whole = reconstruct([batch(events)], "dijet", EVERYTHING).jets
    parts = reconstruct([batch(events[i : i + 300]) for i in range(0, 1500, 300)], "dijet", EVERYTHING).jets
    assert len(whole) > 1000
    assert ak.array_equal(whole.constituent_pt, parts.constituent_pt)
