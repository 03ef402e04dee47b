"""Z+jet, charged jets, fragmentation photons, stable particles and nuclear partons."""

import awkward as ak
import numpy as np
import pytest
from particle import Particle

from jettopics.analysis import load_study, plan
from jettopics.generation import Acceptance, GeneratorSettings, MediumSettings, generate_events
from jettopics.generation.pythia import start_pythia
from jettopics.generation.settings import TUNED_COUPLING
from jettopics.reconstruction import InputError, JetSettings, reconstruct


def events(process, count, acceptance=None, **generator):
    return list(
        generate_events(
            process, count, seed=1, generator=GeneratorSettings(**generator), acceptance=acceptance
        )
    )


def test_the_z_is_that_of_pythias_record_and_its_leptons_are_no_jets():
    batches, pythia, true_pt = events("z-jet", 150), start_pythia("z-jet", GeneratorSettings(), 1), []
    for _ in range(150):
        assert pythia.next()
        true_pt.append(pythia.event[pythia.event[5].iBotCopyId()].pT())
    wide = JetSettings(pt=(20, 1000), eta_max=2.5)
    jets = reconstruct(batches, "z-jet", wide).jets
    assert len(jets) > 60
    assert np.median(np.abs(jets.photon_pt / np.take(true_pt, jets.event) - 1)) < 1e-3
    assert np.mean(np.abs(jets.label) % 21 > 0) > 0.7
    for process in ("inclusive", "dijet"):
        jets = reconstruct(batches, process, wide).jets
        leptons = (abs(jets.constituent_pid) == 11) | (abs(jets.constituent_pid) == 13)
        assert ak.max(ak.sum(jets.constituent_pt * leptons, axis=1) / jets.pt) <= 0.8


def test_quarks_from_a_decay_are_no_hard_partons():
    (batch,) = events("z-jet", 20, pythia=("23:onMode = off", "23:onIfAny = 1 2"))
    assert ak.num(batch.partons).tolist() == [1] * 20


def test_charged_jets_hold_charged_particles_above_the_threshold():
    settings = JetSettings(constituents="charged", constituent_pt_min=0.5, pt=(20, 500))
    jets = reconstruct(events("gamma-jet", 100), "gamma-jet", settings).jets
    assert all(Particle.from_pdgid(pid).charge for pid in set(ak.ravel(jets.constituent_pid).tolist()))
    assert ak.min(jets.constituent_pt) >= 0.5
    assert np.median(jets.pt / jets.photon_pt) == pytest.approx(0.57, abs=0.1)
    assert np.median(jets.photon_isolation) < 1


@pytest.mark.parametrize(("generator", "stable"), [({}, True), ({"stable_ctau": 1000}, False)])
def test_strange_hadrons_are_stable_except_in_the_paper(generator, stable):
    pids = set(ak.ravel(abs(events("dijet", 20, **generator)[0].particles.pid)).tolist())
    assert ({310, 3122} <= pids) == stable
    assert 111 not in pids
    assert load_study("paper").generator.stable_ctau == 1000


def test_neutrons_lower_the_photon_yield():
    protons, lead = (
        events("gamma-jet", 1000, nuclear_pdf=pdf)[-1].cross_section for pdf in ("none", "isospin")
    )
    assert lead / protons == pytest.approx(0.93, abs=0.05)
    with pytest.raises(InputError, match="EPS09 for lead only"):
        events("dijet", 1, sqrt_s=200, pthat_min=10, nuclear_pdf="eps09")


def test_fragmentation_photons_are_prompt_and_leave_the_direct_ones_their_cross_section():
    batches = events(
        "gamma-jet", 6000, Acceptance(80, 100, 1, 0.4, 30, 1.442), fragmentation_photons=True, shortcuts=False
    )
    particles, weight = (
        ak.concatenate([batch.particles for batch in batches]),
        np.concatenate([batch.weight for batch in batches]),
    )
    direct = np.concatenate([ak.num(batch.partons) == 1 for batch in batches])
    hardest = ak.max(
        np.hypot(particles.px, particles.py) * (particles.prompt & (particles.pid == 22)), axis=1
    )
    assert np.mean(hardest[~direct] > 15) > 0.95
    found = weight[direct].sum() / 6000 * batches[-1].cross_section
    assert found == pytest.approx(events("gamma-jet", 300)[-1].cross_section, rel=0.2)


def test_a_baseline_carries_the_partons_of_the_system_linked_to_it():
    def partons(**pp):
        systems = {"pp": pp, "pbpb": {"nuclear_pdf": "isospin", "nucleus": "Xe"}}
        return [
            (one.recipe.generator.nucleus, one.recipe.generator.nuclear_pdf)
            for one in plan(load_study(systems=systems)).requests
        ]

    assert partons() == [("Xe", "isospin")] * 4
    assert partons(nuclear_pdf="none")[0] == (None, "none")
    assert MediumSettings() == load_study("paper").systems["pbpb"].medium
    for preset in ("quick", "spectra", "embedded"):
        study = load_study(preset)
        assert study.systems["pbpb"].medium.coupling == TUNED_COUPLING
        assert study.generator.nuclear_pdf == "eps09"


def test_each_kind_of_partons_needs_its_baseline():
    oxygen = {"nucleus": "O", "nuclear_pdf": "isospin", "medium": {}}
    with pytest.raises(InputError, match="pbpb and oo have different partons"):
        plan(load_study(systems={"oo": oxygen}))
    requests = plan(load_study(systems={"oo": oxygen | {"link": "pp_oo"}, "pp_oo": {}})).requests
    nuclei = {one.title: one.recipe.generator.nucleus for one in requests}
    assert (nuclei["pp dijet"], nuclei["pp_oo dijet"]) == ("Pb", "O")


def test_a_variation_reaches_a_systems_own_partons():
    study = load_study(
        systems={"pbpb": {"nuclear_pdf": "eps09"}},
        variations={"pdf": {"generator": {"nuclear_pdf": "isospin"}}},
    )
    assert [one.recipe.generator.nuclear_pdf for one in plan(study).requests] == ["eps09"] * 4 + [
        "isospin"
    ] * 4


def test_a_batch_without_events_gives_no_jets():
    batches = events("gamma-jet", 1, Acceptance(80, 100, 1, 0.4, 900, 1), fragmentation_photons=True)
    assert (len(batches[0]), reconstruct(batches, "gamma-jet").info.events) == (0, 1)
