import awkward as ak
import fastjet
import numpy as np
import pytest

from jettopics.reconstruction.holes import subtract_holes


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
