"""Real files from other generators, against the jets that independent readings of them gave."""

import csv
import gzip
import math

import awkward as ak
import numpy as np
import pyhepmc
import pytest

from jettopics.reconstruction import JetSettings, Role, reconstruct
from jettopics.reconstruction.readers import chunks, read_events, root, text

EVERY_JET = JetSettings(pt=(20, math.inf), eta_max=math.inf, subtract_holes=False, keep_background=True)


def test_every_expected_jet_is_found(shared):
    with (shared / "samples/expected.csv").open() as table:
        rows = list(csv.DictReader(table))
    for name in {row["file"] for row in rows}:
        with_leptons = EVERY_JET.model_copy(update={"lepton_fraction_max": 2})
        jets = reconstruct(read_events(shared / "samples" / name), "inclusive", with_leptons).jets
        jets = jets[(jets.event < 20) & (jets["rank"] <= 2)]
        expected = {key: [float(r[key]) for r in rows if r["file"] == name] for key in list(rows[0])[1:]}
        assert jets.event.to_list() == expected["event"], name
        assert jets.multiplicity.to_list() == expected["n_constituents"], name
        for column in ("pt", "eta", "phi"):
            assert jets[column].to_list() == pytest.approx(expected[column], rel=1e-6, abs=2e-5), name


@pytest.mark.parametrize(
    ("name", "weight", "partons"),
    [
        ("pythia8_ttbar_mev_194weights.hepmc3", 86.3004, [21]),
        ("pythia8_4b_146weights.hepmc2.gz", 46.212, []),
        ("sherpa_zjets_146weights.hepmc2", 254.6123, [3, -3]),
        ("pythia6_wgamma_nounits.hepmc2.gz", 1, []),
        ("herwig_pp200.hepmc2", 1, []),
        ("jewel_2760.hepmc", 7.03264e-12, []),
        ("delphes_ttbar.root", 1, []),
        ("pfnano_gencands_rntuple.root", 1, [21, 1]),
    ],
)
def test_the_first_event_has_its_nominal_weight_and_hard_partons(shared, name, weight, partons):
    (batch,) = read_events(shared / "samples" / name)
    assert batch.weight[0] == pytest.approx(weight, rel=1e-6, abs=0)
    assert batch.partons.pid[0].to_list() == partons
    assert any("unlabelled" in note for note in batch.notes) == (not partons)
    assert not ak.any(batch.particles.role == Role.HOLE.value)


@pytest.mark.parametrize("name", ["pythia8_dijet_2tev.hepmc3.gz", "pythia8_minbias_nojets.hepmc2"])
def test_hard_partons_are_the_last_copies_in_pyhepmcs_graph(shared, name):
    def last_copy(particle):
        same = [daughter for daughter in particle.children if daughter.pid == particle.pid]
        return last_copy(same[0]) if len(same) == 1 else particle

    with pyhepmc.open(shared / "samples" / name) as events:
        expected = [
            sorted(last_copy(particle).momentum.px for particle in event.particles if particle.status == 23)
            for event in events
        ]
    (batch,) = read_events(shared / "samples" / name)
    assert ak.sort(batch.partons.px).to_list() == expected


@pytest.mark.parametrize(
    "name",
    [
        "pythia8_ttbar_mev_194weights.hepmc3",
        "sherpa_zjets_146weights.hepmc2",
        "jetscape_pbpb_holes.hepmc3",
        "jetscape_v2_weighted_hadrons.dat.gz",
        "jettoyhi_pythia8_pthat120.pu14",
        "pfnano_gencands_rntuple.root",
    ],
)
def test_the_size_of_blocks_and_batches_changes_nothing(shared, name, monkeypatch):
    (whole,) = read_events(shared / "samples" / name)
    monkeypatch.setattr(text, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(root, "STEP_PARTICLES", 2000)
    monkeypatch.setattr(chunks, "BATCH_PARTICLES", 1500)
    batches = list(read_events(shared / "samples" / name))
    for field in ("particles", "partons", "weight", "event"):
        joined = ak.concatenate([getattr(batch, field) for batch in batches])
        assert ak.array_equal(joined, getattr(whole, field))
    assert batches[-1].cross_section == whole.cross_section


@pytest.mark.parametrize(
    ("name", "reason"),
    [("powheg_directphoton.lhe", "Les Houches"), ("nanoaod_ttbar_pruned.root", "GenPart is pruned")],
)
def test_files_without_hadrons_are_refused(shared, name, reason):
    with pytest.raises(ValueError, match=f"{name}.*{reason}"):
        list(read_events(shared / "samples" / name))


def test_pyquen_events_give_labelled_jets(shared):
    jets = reconstruct(read_events(shared / "reference/pyquen/pbpb_dijet.hepmc3.gz"), "dijet").jets
    assert len(jets) > 10
    assert ak.mean(jets.label != 0) > 0.8
    assert 0.2 < ak.mean(jets.label == 21) < 0.8


def test_jetscape_holes_are_subtracted_as_a_plain_loop_does(shared):
    path = shared / "samples/jetscape_pbpb_holes.hepmc3"
    raw = reconstruct(read_events(path), "inclusive", EVERY_JET).jets
    settings = EVERY_JET.model_copy(update={"subtract_holes": True, "pt": (10, 1e9)})
    corrected = reconstruct(read_events(path), "inclusive", settings).jets
    with pyhepmc.open(path) as events:
        holes = [[p.momentum for p in e.particles if p.status == -1 and abs(p.pid) > 21] for e in events]
    changed = 0
    for jet in raw[raw["rank"] == 1]:
        y = np.arcsinh(jet.pt * np.sinh(jet.eta) / np.hypot(jet.pt, jet.mass))
        pt = jet.pt * np.exp(1j * jet.phi)
        for hole in holes[jet.event]:
            if np.hypot(hole.rap() - y, np.angle(np.exp(1j * (hole.phi() - jet.phi)))) < 0.4:
                pt -= hole.px + 1j * hole.py
                changed += 1
        assert ak.min(abs(corrected.pt[corrected.event == jet.event] - abs(pt))) < 1e-6
    assert changed


def test_a_compressed_root_file_is_read(shared, tmp_path):
    original = shared / "samples/pfnano_gencands_rntuple.root"
    (tmp_path / "events").write_bytes(gzip.compress(original.read_bytes(), 1))
    assert ak.array_equal(
        next(read_events(tmp_path / "events")).particles, next(read_events(original)).particles
    )


def test_the_leptons_of_a_z_are_no_jets(shared):
    batches, cuts = (
        list(read_events(shared / "samples/sherpa_zjets_146weights.hepmc2")),
        JetSettings(pt=(20, 5000), eta_max=2.5, photon_pt_min=0),
    )
    assert len(reconstruct(batches, "inclusive", cuts)) == 15 - 7
    assert min(reconstruct(batches, "z-jet", cuts).jets.multiplicity) > 3
