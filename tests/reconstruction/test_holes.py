import awkward as ak
import fastjet
import numpy as np
import pytest

from jettopics.reconstruction import (
    EventBatch,
    JetSettings,
    Role,
    particle_lists,
    reconstruct,
    standard_observables,
)
from jettopics.reconstruction import holes as module
from jettopics.reconstruction.flat import Lists


def subtract_holes(jets, holes, radius):
    holes = Lists.from_awkward(ak.with_field(holes, int(Role.HOLE), "role"))
    return module.subtract_holes(Lists.from_awkward(jets), holes, radius)[0].to_awkward()[jets.fields]


def massless(pt, y, phi):
    return {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pt * np.sinh(y), "e": pt * np.cosh(y)}


def test_only_the_holes_of_the_same_event_inside_the_cone_are_subtracted():
    jet, inside, outside = massless(100, 0.5, 3.1), massless(2, 0.7, -3.1), massless(3, 0.95, 3.1)
    result = subtract_holes(ak.Array([[jet], [], [jet]]), ak.Array([[inside, outside], [inside], []]), 0.4)
    assert result[0, 0].to_list() == pytest.approx({name: jet[name] - inside[name] for name in jet})
    assert result[1:].to_list() == [[], [jet]]


def test_a_hole_between_two_jets_is_subtracted_once_from_the_harder():
    jets = ak.Array([[massless(20, 0.5, 0), massless(100, 0, 0)]])
    result = subtract_holes(jets, ak.Array([[massless(1, 0.3, 0)]]), 0.4)
    assert result.px[0].to_list() == pytest.approx([20, 99])


def test_a_jet_outweighed_by_its_holes_does_not_turn_round():
    result = subtract_holes(ak.Array([[massless(1, 0, 0)]]), ak.Array([[massless(90, 0.1, 0)]]), 0.4)
    assert 0 < result.px[0, 0] < 1e-9


def test_holes_go_where_fastjet_clusters_their_dummies():
    rng = np.random.default_rng(3)
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 0.4)
    hard = [massless(100, 0, 0), massless(30, 0.45, 0.2)]
    holes = [massless(0.01, *rng.uniform(-0.5, 0.9, 2)) for _ in range(300)]
    inputs = [fastjet.PseudoJet(*particle.values()) for particle in hard]
    inputs += [fastjet.PseudoJet(*(1e-6 * value for value in hole.values())) for hole in holes]
    sequence = fastjet.ClusterSequence(inputs, definition)
    expected = [
        jet.px() - 1e6 * sum(dummy.px() for dummy in jet.constituents() if dummy.pt() < 1)
        for jet in fastjet.sorted_by_pt(sequence.inclusive_jets(10))
    ]
    assert subtract_holes(ak.Array([hard]), ak.Array([holes]), 0.4).px[0].to_list() == pytest.approx(expected)


def jets_of(*parts, **settings):
    """Each part is the (events, particles) arrays of pT, y and φ, an id and a role."""
    pt, y, phi, pid, role = (
        np.hstack([np.broadcast_to(part[column], part[0].shape) for part in parts]) for column in range(5)
    )
    lists = particle_lists(
        np.full(len(pt), pt.shape[1]),
        pid=pid.ravel(),
        role=role.ravel(),
        **massless(pt.ravel(), y.ravel(), phi.ravel()),
    )
    batch = EventBatch(lists, lists[:, :0], np.ones(len(pt)), np.arange(len(pt)), len(pt), len(pt))
    return reconstruct([batch], "inclusive", JetSettings(pt=(30, 500), **settings)).jets


def means(jets):
    known = standard_observables()
    return {
        name: known[name].compute(jets).mean(axis=0)
        for name in ("multiplicity", "charged_multiplicity", "girth", "shape", "zg")
    }


@pytest.fixture
def core():
    rng = np.random.default_rng(5)
    return rng.exponential(8, (600, 12)) + 0.3, *rng.normal(0, 0.06, (2, 600, 12)), 211, Role.SIGNAL


def thermal(seed, pid, role):
    rng = np.random.default_rng(seed)
    return rng.gamma(2, 0.35, (600, 10)), *rng.uniform(-0.25, 0.25, (2, 600, 10)), pid, role


def test_holes_undo_what_other_particles_of_their_kind_add(core):
    parts = core, thermal(1, 211, Role.SIGNAL), thermal(2, -211, Role.HOLE)
    bare, corrected, raw = (
        means(jets_of(core)),
        means(jets_of(*parts)),
        means(jets_of(*parts, subtract_holes=False)),
    )
    assert raw["multiplicity"] == pytest.approx(bare["multiplicity"] + 10, abs=0.1)
    for name in ("multiplicity", "charged_multiplicity", "girth", "shape"):
        assert np.abs(corrected[name] - bare[name]).sum() < 0.5 * np.abs(raw[name] - bare[name]).sum(), name
    assert corrected["multiplicity"] == pytest.approx(bare["multiplicity"], abs=0.1)


@pytest.mark.parametrize("pid", [211, 21])
def test_holes_and_scattering_centres_cancel_their_own_copies(core, pid):
    bare, corrected = (
        means(jets_of(core)),
        means(jets_of(core, thermal(1, 211, Role.SIGNAL), thermal(1, pid, Role.HOLE))),
    )
    for name in bare:
        assert corrected[name] == pytest.approx(bare[name], rel=1e-3, abs=1e-5), name


def test_charged_jets_lose_the_charged_share_of_scattering_centres(core):
    recoils = thermal(1, np.resize([211, -211, 22], 10), Role.SIGNAL)
    found = jets_of(core, recoils, thermal(1, 21, Role.HOLE), constituents="charged")
    assert ak.mean(found.pt) == pytest.approx(ak.mean(jets_of(core).pt), abs=0.5)
