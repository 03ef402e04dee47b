"""Events from Pythia: content, seeds, settings and weights."""

import math
import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
from pydantic import ValidationError

from jettopics.generation import (
    MAX_SEED,
    Acceptance,
    GeneratorSettings,
    MediumSettings,
    check_generator,
    generate_events,
)
from jettopics.generation.early_stopping import HOPELESS_WEIGHT
from jettopics.generation.pythia import start_pythia
from jettopics.generation.record import entries
from jettopics.reconstruction import reconstruct

PAPER = Acceptance(80, 100, 1, 0.4, 30, 1.442)
# A minimal shower and no hadronisation, where only the bookkeeping matters.
BARE = ("PartonLevel:FSR = off", "HadronLevel:Hadronize = off")


def one_batch(process="dijet", events=20, seed=1, **options):
    (batch,) = generate_events(process, events, seed=seed, **options)
    return batch


@pytest.mark.parametrize("process", ["dijet", "gamma-jet"])
def test_batches_hold_what_a_loop_over_pythia_gives(process):
    batch, pythia = one_batch(process, 40), start_pythia(process, GeneratorSettings(), seed=1)
    for particles, partons in zip(batch.particles.tolist(), batch.partons.tolist(), strict=True):
        assert pythia.next()
        event = pythia.event
        hard = [event[event[i].iBotCopyId()] for i in (5, 6) if event[i].id() != 22]
        assert sorted((p["pid"], p["px"]) for p in partons) == sorted((p.id(), p.px()) for p in hard)
        assert [(p["pid"], p["e"]) for p in particles] == [(p.id(), p.e()) for p in event if p.isFinal()]
    assert batch.cross_section == pytest.approx(1e9 * pythia.infoPython().sigmaGen())
    assert (batch.source_events, batch.source_weight, batch.failed_events) == (40, 40, 0)


def test_the_array_of_a_record_holds_what_the_bindings_give():
    pythia = start_pythia("z-jet", GeneratorSettings(mpi=True), seed=1)
    assert pythia.next()
    record = entries(pythia.event)
    assert record.tolist() == [tuple(getattr(p, name)() for name in record.dtype.names) for p in pythia.event]


@pytest.mark.parametrize("nuclear_pdf", ["none", "isospin", "eps09"])
def test_shared_pdfs_give_the_events_of_those_that_pythia_reads_itself(nuclear_pdf):
    shared, own = (
        one_batch(generator=GeneratorSettings(nuclear_pdf=nuclear_pdf, pythia=lines))
        for lines in ((), ("! read",))
    )
    assert (shared.particles.tolist(), shared.cross_section) == (own.particles.tolist(), own.cross_section)


def test_vacuum_conserves_energy_and_the_plasma_absorbs_some():
    def energies(medium):
        batch = one_batch(medium=medium)
        assert not ak.any(abs(batch.particles.pid) <= 6)
        assert not ak.any(batch.particles.pid == 21)
        return ak.to_numpy(ak.sum(batch.particles.e, axis=1))

    assert energies(None) == pytest.approx(5020, abs=0.01)
    assert energies(MediumSettings(loss="none")) == pytest.approx(5020, abs=0.01)
    assert 4700 < energies(MediumSettings()).mean() < 5000


def test_a_medium_without_loss_gives_the_pp_events():
    vacuum, off = one_batch(), one_batch(medium=MediumSettings(loss="none"))
    assert ak.num(off.particles[:1]).tolist() == ak.num(vacuum.particles[:1]).tolist()
    assert np.sort(off.particles.e[0].to_numpy()) == pytest.approx(
        np.sort(vacuum.particles.e[0].to_numpy()), rel=1e-4
    )


@pytest.mark.parametrize("seed", [0, MAX_SEED])
def test_the_seed_alone_fixes_the_events(seed):
    options = {"medium": MediumSettings(), "acceptance": PAPER}
    first = one_batch(seed=seed, **options)
    tuned = GeneratorSettings(pythia=("Tune:pp = 5", "111:mayDecay = off"))
    assert ak.any(one_batch(seed=seed, generator=tuned).particles.pid == 111)
    again, other = one_batch(seed=seed, **options), one_batch(seed=abs(seed - 1), **options)
    assert again.particles.tolist() == first.particles.tolist() != other.particles.tolist()
    assert again.weight.tolist() == first.weight.tolist()


def test_nothing_is_printed():
    code = "from jettopics.generation import *; list(generate_events('dijet', 5, seed=1, acceptance=%r))"
    done = subprocess.run([sys.executable, "-c", code % PAPER], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("TimeShower:alphaSvalu = 0.13", "does not know"),
        ("TimeShower:alphaSvalue = 13", "within the range"),
        ("Tune:pp = 5.5", "would use 5"),
        ("StringZ:aLund = 0,5", "expected a number"),
        ("PartonLevel:ISR = of", "on or off"),
        ("PartonLevel:ISR", "Name = value"),
        ("PartonLevel:ISR = off\nRandom:seed = 1", "of its own"),
        ("  random:SEED=5", "seed of its own"),
        ("HadronLevel:all off", "hadronised"),
        ("Beams:eCM = 13000", "sqrt_s"),
        ("SoftQCD:all = on", "one hard scattering"),
        ("HardQCD:all = off", "cannot start"),
    ],
)
def test_bad_pythia_settings_are_refused(line, cause):
    with pytest.raises(ValueError, match=cause):
        check_generator(GeneratorSettings(pythia=(line,)), "dijet")


def test_pythia_settings_may_be_typed_as_in_a_card():
    lines = (
        "! a comment",
        "",
        "partonlevel:mpi=On ! why",
        "TimeShower:alphaSvalue 1.3e-1",
        "StringZ:aLund=0.5!x",
    )
    pythia = start_pythia("dijet", GeneratorSettings(pythia=lines), seed=1)
    assert pythia.flag("PartonLevel:MPI")
    assert (pythia.parm("TimeShower:alphaSvalue"), pythia.parm("StringZ:aLund")) == (0.13, 0.5)


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (GeneratorSettings, {"pthat_min": 3000}),
        (MediumSettings, {"centrality": (50, 30)}),
        (MediumSettings, {"impact_parameter": (5, 3)}),
        (MediumSettings, {"centrality": (30, 50), "impact_parameter": (0, 3)}),
    ],
)
def test_contradictory_settings_are_refused(model, values):
    with pytest.raises(ValidationError, match=next(iter(values))):
        model(**values)


@pytest.mark.parametrize(
    "arguments", [{"seed": -1}, {"seed": MAX_SEED + 1}, {"events": -1}, {"process": "z"}]
)
def test_bad_arguments_are_refused_at_the_call(arguments):
    with pytest.raises(ValueError, match=str(*arguments.values())):
        generate_events(**{"process": "dijet", "events": 1, "seed": 1} | arguments)


def test_shortcuts_can_be_switched_off():
    batch = one_batch(acceptance=PAPER, generator=GeneratorSettings(shortcuts=False))
    assert batch.weight.tolist() == [1] * 20


@pytest.mark.parametrize("bias", [0, 4])
def test_weights_keep_the_spectrum_and_the_cross_section(bias):
    def run(events, seed, generator, acceptance=None):
        batches = list(
            generate_events("gamma-jet", events, seed=seed, generator=generator, acceptance=acceptance)
        )
        weight = np.concatenate([batch.weight for batch in batches])
        parton = ak.concatenate([batch.partons[:, 0] for batch in batches])
        pt = np.hypot(parton.px.to_numpy(), parton.py.to_numpy())
        classes = 2 * np.digitize(pt, [80, 110]) + (abs(parton.pz.to_numpy()) > pt)
        total = sum(batch.source_weight for batch in batches)
        assert sum(batch.source_events for batch in batches) == events
        return np.bincount(classes, weight) / total, np.bincount(classes, weight**2) / total**2, batches[-1]

    plain, plain_variance, plain_end = run(3000, 1, GeneratorSettings(pythia=BARE))
    short, short_variance, short_end = run(6000, 2, GeneratorSettings(pythia=BARE, pthat_bias=bias), PAPER)
    assert np.sum((plain - short) ** 2 / (plain_variance + short_variance)) < 20
    assert short_end.cross_section == pytest.approx(plain_end.cross_section, rel=0.05)
    assert len(short_end) < 0.4 * short_end.source_events


@pytest.mark.parametrize(
    ("process", "medium", "jets_per_event"),
    [("dijet", None, 0.278), ("gamma-jet", None, 0.120), ("dijet", MediumSettings(), 0.106)],
)
def test_shortcuts_stop_many_events_and_keep_the_jets(process, medium, jets_per_event):
    """The yields are those of plain generation in benchmarks/generation_bias.py."""
    batch = one_batch(process, 1500, medium=medium, acceptance=PAPER)
    weight = reconstruct([batch], process).jets.weight.to_numpy()
    assert len(batch) < 0.55 * 1500
    assert np.all(np.diff(batch.event) > 0)
    assert batch.weight.min() == 1
    assert batch.weight.max() == pytest.approx(HOPELESS_WEIGHT)
    assert np.mean(weight > 2) < 0.04
    assert weight.sum() == pytest.approx(1500 * jets_per_event, abs=4 * math.sqrt(np.sum(weight**2)))


@pytest.mark.parametrize(
    "acceptance",
    [Acceptance(0, math.inf, math.inf, 1.5, 0, math.inf), Acceptance(2000, 1e9, 0.01, 0.02, 900, 0)],
)
def test_extreme_acceptances_are_safe(acceptance):
    batch = one_batch("gamma-jet", 30, acceptance=acceptance, generator=GeneratorSettings(mpi=True))
    assert len(batch) == 30 if acceptance.pt_min == 0 else len(batch) < 12
    assert batch.cross_section > 0
