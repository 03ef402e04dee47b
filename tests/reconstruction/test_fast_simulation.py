"""The fast simulation, against the published resolution and typical efficiencies."""

import awkward as ak
import numpy as np
import pytest

from jettopics.generation import generate_events
from jettopics.generation.background import embed
from jettopics.reconstruction import JetSettings, SubtractionSettings, read_ntuple, reconstruct
from jettopics.reconstruction.fast_simulation import simulate, tracking_efficiency

WIDE = JetSettings(pt=(60, 200), eta_max=1.5)


@pytest.fixture(scope="module")
def events():
    return list(generate_events("dijet", 500, seed=1))


def test_the_efficiencies_follow_the_table(shared):
    table = np.genfromtxt(shared / "reference/heavy-ion/tracking_efficiency.csv", delimiter=",", names=True)
    for name, centrality in {
        "cms_pp": None,
        "cms_0_10": 5,
        "cms_30_50": 40,
        "alice_pp": None,
        "alice_0_10": 5,
    }.items():
        found = tracking_efficiency(name.partition("_")[0], table["pt"], centrality)
        assert np.nanmax(np.abs(found - table[f"{name}_eff"])) < 0.05, name


def test_every_true_jet_is_kept_beside_its_measured_one(events, tmp_path):
    made, true = simulate(events, "dijet", WIDE, "cms"), reconstruct(events, "dijet", WIDE).jets
    jets = made.jets[(made.jets.true_pt > 60) & (made.jets.true_pt < 200) & (abs(made.jets.true_eta) < 1.5)]
    assert sorted(jets.true_pt.tolist()) == pytest.approx(sorted(true.pt.tolist()))
    pairs = jets[jets.pt > 0]
    assert len(pairs) > 0.95 * len(jets)
    assert np.std(pairs.pt / pairs.true_pt) == pytest.approx(np.hypot(0.06, 0.95 / np.sqrt(90)), rel=0.12)
    assert 0.7 < ak.sum(pairs.multiplicity) / ak.sum(pairs.true_multiplicity) < 0.95
    made.write(tmp_path / "pairs.root")
    assert read_ntuple(tmp_path / "pairs.root").jets[made.jets.fields].tolist() == made.jets.tolist()


def test_alice_loses_a_fifth_of_the_tracks(events):
    jets = simulate(events, "dijet", JetSettings(pt=(20, 200), constituents="charged"), "alice").jets
    pairs = jets[(jets.true_pt > 45) & (jets.pt > 0)]
    assert ak.sum(pairs.multiplicity) / ak.sum(pairs.true_multiplicity) == pytest.approx(0.8, abs=0.04)


def test_true_jets_have_no_background():
    few = list(generate_events("dijet", 25, seed=1))
    settings = WIDE.model_copy(update={"subtraction": SubtractionSettings()})
    jets = simulate(embed(few, seed=1), "dijet", settings, "cms", centrality=5).jets
    true = reconstruct(few, "dijet", WIDE).jets
    assert set(np.round(true.pt.tolist(), 6)) <= set(np.round(jets.true_pt.tolist(), 6))
    pairs = jets[(jets.pt > 0) & (jets.true_pt > 60)]
    assert len(pairs) > 0.6 * len(true)
    assert np.mean(pairs.pt / pairs.true_pt) == pytest.approx(1, abs=0.2)
