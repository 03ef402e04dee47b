from itertools import permutations

import awkward as ak
import fastjet
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.reconstruction import InputError, JetSettings, standard_observables
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.profiles import binned_per_jet


@pytest.fixture(scope="module")
def jets(toy):
    """Some of them lie across φ = ±π."""
    made = toy(3, 40, 0.5).jets
    turned = {name: (made[name] + 1.5 + np.pi) % (2 * np.pi) - np.pi for name in ("phi", "constituent_phi")}
    return ak.zip({name: turned.get(name, made[name]) for name in made.fields}, depth_limit=1)


def particles(jet):
    return list(zip(jet["constituent_pt"], jet["constituent_eta"], jet["constituent_phi"], strict=True))


def test_the_correlator_is_that_of_a_loop_over_pairs(jets):
    eec = standard_observables()["eec"]
    for jet, row in zip(jets.tolist(), eec.compute(jets), strict=True):
        pairs = list(permutations(particles(jet), 2))
        distances = [np.hypot(i[1] - j[1], np.angle(np.exp(1j * (i[2] - j[2])))) for i, j in pairs]
        weights = [i[0] * j[0] / jet["pt"] ** 2 for i, j in pairs]
        np.testing.assert_allclose(row, np.histogram(distances, eec.edges, weights=weights)[0], atol=1e-6)


def test_the_whole_correlator_is_one_less_the_squared_dispersion(jets):
    known = standard_observables(bins={"eec": (np.array([0, 0.1, 5]),)})
    whole = known["eec"].compute(jets).sum(axis=1)
    np.testing.assert_allclose(whole, 1 - known["ptd"].compute(jets) ** 2, atol=1e-5)


def test_the_lund_plane_is_that_of_fastjets_declustering(jets):
    lund = standard_observables(JetSettings(radius=0.5))["lund"]
    for jet, row in zip(jets.tolist(), lund.compute(jets), strict=True):
        inputs = [fastjet.PseudoJet() for _ in particles(jet)]
        for one, (pt, eta, phi) in zip(inputs, particles(jet), strict=True):
            one.reset_PtYPhiM(pt, eta, phi)
        sequence = fastjet.ClusterSequence(inputs, fastjet.JetDefinition(fastjet.cambridge_algorithm, 10))
        branch, places = sequence.inclusive_jets()[0], []
        while branch.has_pieces():
            soft, branch = sorted(branch.pieces(), key=lambda piece: piece.pt())
            places.append(np.log([0.5 / soft.delta_R(branch), soft.pt() * soft.delta_R(branch)]))
        np.testing.assert_array_equal(
            row, np.histogram2d(*np.transpose(places), [lund.edges, lund.y_edges])[0].ravel()
        )


@given(st.lists(st.lists(st.tuples(*[st.integers(-1, 5)] * 3), max_size=6), min_size=1, max_size=4))
def test_entries_are_binned_as_numpy_does(lists):
    x, y, weight = np.reshape([entry for own in lists for entry in own], (-1, 3)).T.astype(float)
    owner, edges = (
        np.repeat(np.arange(len(lists)), list(map(len, lists))),
        [np.array([0, 1, 4.0]), np.arange(4.0)],
    )
    rows = binned_per_jet(Lists({}, owner, len(lists)), list(zip((x, y), edges, strict=True)), weight)
    for jet, row in enumerate(rows):
        own = owner == jet
        np.testing.assert_array_equal(
            row, np.histogram2d(x[own], y[own], edges, weights=weight[own])[0].ravel()
        )


def test_bins_must_have_the_axes_of_their_observable():
    with pytest.raises(InputError, match="lund takes bins for two axes"):
        standard_observables(bins={"lund": (np.arange(3.0),)})
