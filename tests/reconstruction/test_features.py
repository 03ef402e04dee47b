import itertools

import awkward as ak
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.reconstruction import features
from jettopics.reconstruction.features import CONSTITUENTS, feature_columns, jet_features


@pytest.fixture(scope="module")
def jets(toy):
    jets = toy(1, 40, 0.5).jets
    return jets[list(feature_columns(jets.fields))]


def changed(jets, **columns):
    return ak.Array({**dict(zip(jets.fields, ak.unzip(jets), strict=True)), **columns})


def has_column(table, expected):
    return np.isclose(table, np.array(expected)[:, None], rtol=1e-4, atol=1e-6).all(axis=0).any()


def test_features_agree_with_plain_loops(jets):
    expected = []
    for jet in jets:
        pt, eta, phi = (np.array(jet[name], float) for name in CONSTITUENTS)
        axis = (pt * np.exp(1j * phi)).sum()
        r = np.hypot(eta - np.arcsinh(pt @ np.sinh(eta) / abs(axis)), phi - np.angle(axis))
        z = pt / pt.sum()
        pairs = sum(
            z[i] * z[j]
            for i, j in itertools.combinations(range(len(z)), 2)
            if 0.08 < np.hypot(eta[i] - eta[j], phi[i] - phi[j]) < 0.16
        )
        cell = np.sum((z > 0.025) & (z < 0.07) & (r > 0.04) & (r < 0.1))
        photons = z[np.array(jet.constituent_pid) == 22].sum()
        expected.append([np.log(z @ r + features.FLOOR), np.sqrt(pairs), cell, photons])
    table = jet_features(jets)
    np.testing.assert_allclose(
        table[:, :3], np.column_stack([np.log(jets.pt / 100), jets.eta, jets.multiplicity])
    )
    assert all(has_column(table, column) for column in zip(*expected, strict=True))


@given(turn=st.floats(-np.pi, np.pi), scale=st.floats(0.5, 20))
def test_features_know_neither_azimuth_nor_momentum_scale_nor_the_sign_of_charges(jets, turn, scale):
    other = changed(
        jets,
        constituent_phi=(ak.values_astype(jets.constituent_phi, float) + turn + np.pi) % (2 * np.pi) - np.pi,
        constituent_pt=ak.values_astype(jets.constituent_pt, float) * scale,
        pt=jets.pt * scale,
        mass=jets.mass * scale,
        constituent_pid=ak.where(jets.constituent_pid == 22, 22, -jets.constituent_pid),
    )
    np.testing.assert_allclose(jet_features(other)[:, 1:], jet_features(jets)[:, 1:], atol=1e-6)


def test_fewer_columns_give_some_of_the_same_features(jets):
    full = jet_features(jets)
    charges = changed(jets, constituent_charge=ak.where(jets.constituent_pid == 22, 0, 1))
    sizes = []
    for columns in ([], ["pt", "mass"], CONSTITUENTS, [*CONSTITUENTS, "constituent_charge"]):
        table = jet_features(charges[["multiplicity", *columns]])
        assert all(has_column(full, column) for column in table.T[2:])
        sizes.append(table.shape[1])
    assert sizes == sorted(set(sizes))
    # Without a column for it, the pT is that of the constituents.
    np.testing.assert_allclose(table[:, 0], full[:, 0], atol=0.03)


@pytest.mark.parametrize("kept", [0, 1, 2])
def test_jets_with_hardly_any_constituents_have_finite_features(jets, kept):
    cut = {name: jets[name][:, :kept] for name in jets.fields if name.startswith("constituent_")}
    assert np.isfinite(jet_features(changed(jets, **cut))).all()
