"""Closure, random cones, fake jets and speed of the heavy-ion background: docs/validation/background.md.

python benchmarks/background.py [closure] [window] [cones] [fakes] [band] [speed]
"""

import math
import sys
import time
from dataclasses import replace

import awkward as ak
import fastjet
import numpy as np
from scipy import stats

from jettopics.generation import Acceptance, GeneratorSettings, MediumSettings, generate_events
from jettopics.generation.background import BackgroundSettings, embed
from jettopics.reconstruction import EventBatch, JetSettings, kinematics, reconstruct, standard_observables
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.labels import is_gluon, is_quark
from jettopics.reconstruction.pipeline import jet_particles
from jettopics.reconstruction.settings import Ambient, SubtractionSettings
from jettopics.reconstruction.subtraction import find_jets
from jettopics.reconstruction.subtraction.calibration import calibrate
from jettopics.reconstruction.subtraction.event import MappedEvent

WINDOW = Acceptance(pt_min=80, pt_max=100, eta_max=1, radius=0.4, photon_pt_min=30, photon_eta_max=1.442)
SYSTEMS = {"pp": None, "PbPb": MediumSettings()}


def subtracted(pt=(80, 100), eta_max=1, **subtraction):
    return JetSettings(pt=pt, eta_max=eta_max, subtraction=SubtractionSettings(**subtraction))


def signal(events, system="pp", process="dijet", seed=1, **generator):
    generator = GeneratorSettings(**generator)
    return list(generate_events(process, events, seed=seed, generator=generator, medium=SYSTEMS[system]))


def only(batches, events):
    names = ("particles", "partons", "weight", "event")
    return [
        replace(b, **{name: getattr(b, name)[np.isin(b.event, events)] for name in names}) for b in batches
    ]


def with_central_jet(batches, settings):
    """The events that hold a jet of `settings` without background, and those jets."""
    jets = reconstruct(batches, "inclusive", settings).jets
    return only(batches, jets.event), jets


def calibrated(system, process="dijet"):
    """The ambient densities, from events that are used for nothing else."""
    batches, _ = with_central_jet(signal(2500, system, process, seed=9), JetSettings(pt=(60, 120)))
    return calibrate(embed(batches, seed=9, acceptance=WINDOW), process, subtracted()).ambient


def partners(jets, others, distance=0.3):
    """For each of `jets` the row of the nearest of `others` in its event, or −1."""
    event, eta, phi = (ak.to_numpy(others[name]) for name in ("event", "eta", "phi"))
    found = np.full(len(jets), -1)
    for row, (at, jet_eta, jet_phi) in enumerate(
        zip(*(ak.to_numpy(jets[n]) for n in ("event", "eta", "phi")), strict=True)
    ):
        start, stop = np.searchsorted(event, [at, at + 1])
        apart = kinematics.delta_r(eta[start:stop], phi[start:stop], jet_eta, jet_phi)
        if len(apart) and apart.min() < distance:
            found[row] = start + apart.argmin()
    return found


def values(jets, settings):
    observables = standard_observables(settings)
    names = ("multiplicity", "charged_multiplicity", "mass", "girth")
    return {"pt": ak.to_numpy(jets.pt), **{name: observables[name].compute(jets) for name in names}}


def spread(x):
    return f"mean {x.mean():+7.3f} ± {stats.sem(x):.3f}  σ {x.std():6.3f}  skew {stats.skew(x):+.2f}"


def closure():
    """Subtracted minus true, for jets of dijet events whose true pT is in the window."""
    for system, backgrounds in {"pp": 3, "PbPb": 8}.items():
        print(f"{system}, γ+jet:", calibrated(system, "gamma-jet"))
        batches, true = with_central_jet(signal(5000, system), JetSettings())
        for ambient in (Ambient(), calibrated(system)):
            settings = subtracted((45, math.inf), 1.2).model_copy(update={"ambient": ambient})
            pairs = []
            for seed in range(backgrounds):
                jets = reconstruct(embed(batches, seed=seed, acceptance=WINDOW), "inclusive", settings).jets
                partner = partners(true, jets)
                pairs.append((true[partner >= 0], jets[partner[partner >= 0]]))
            matched, jets = (ak.concatenate(side) for side in zip(*pairs, strict=True))
            print(f"{system}, dijet: {ambient}; {len(jets)} found of {backgrounds} × {len(true)} jets")
            compare(matched, jets, settings)


def compare(true, jets, settings):
    before, after = values(true, JetSettings()), values(jets, settings)
    quark, gluon = is_quark(ak.to_numpy(true.label)), is_gluon(ak.to_numpy(true.label))

    def separation(x):
        return (x[gluon].mean() - x[quark].mean()) / math.sqrt((x[gluon].var() + x[quark].var()) / 2)

    shifts = {name: after[name] - before[name] for name in before}
    for name, shift in shifts.items():
        print(
            f"  {name:21} true {before[name].mean():7.3f}  {spread(shift)}  quarks {shift[quark].mean():+.2f}"
            f"  gluons {shift[gluon].mean():+.2f}"
            f"  separation {separation(before[name]):.2f} → {separation(after[name]):.2f}"
        )
    count = shifts["multiplicity"]
    print(
        f"  multiplicity: excess kurtosis {stats.kurtosis(count):+.2f}, beyond ±22 {np.mean(abs(count) > 22):.1%},"
        f" correlation with the shift in pT {np.corrcoef(count, shifts['pt'])[0, 1]:.2f}"
    )
    for name in ("shape", "fragmentation"):
        compute = standard_observables()[name].compute
        print(f"  {name} over the true one", np.round(compute(jets).mean(0) / compute(true).mean(0), 2))
    zg = [np.histogram(ak.to_numpy(x.zg), np.linspace(0.1, 0.5, 5))[0] for x in (jets, true)]
    print("  z_g over the true one", np.round(zg[0] / zg[1], 2))


def window():
    """Where the dijets that are selected after subtraction come from, and what the fake cut does to them."""
    threshold, bias = 30, 4
    for system in SYSTEMS:
        batches = signal(12_000, system, pthat_min=threshold, pthat_bias=bias)
        batches, true = with_central_jet(batches, JetSettings(pt=(25, 150), eta_max=1.2))
        settings = subtracted(core_pt_min=0)
        jets = reconstruct(embed(batches, seed=3, acceptance=WINDOW), "dijet", settings).jets
        kept = reconstruct(
            embed(only(batches, jets.event), seed=3, acceptance=WINDOW), "dijet", subtracted()
        ).jets
        for name, kind in (("quark", is_quark), ("gluon", is_gluon)):
            after, before = (ak.to_numpy(x.weight)[kind(ak.to_numpy(x.label))] for x in (kept, jets))
            print(
                f"{system}: the cut keeps {len(after)} of {len(before)} {name} jets,"
                f" weighted {after.sum() / before.sum():.1%}"
            )

        partner = partners(kept, true)
        jets, true = kept[partner >= 0], true[partner[partner >= 0]]
        weight = ak.to_numpy(jets.weight)
        print(f"  {len(jets)} of {len(kept)} have a true partner; they count as {effective(weight):.0f}")
        before, after = values(true, JetSettings()), values(jets, settings)
        for name in ("pt", "multiplicity", "charged_multiplicity"):
            shift = after[name] - before[name]
            mean = np.average(shift, weights=weight)
            error = np.linalg.norm(weight * (shift - mean)) / weight.sum()
            print(
                f"  {name:21} shift {mean:+.1f} ± {error:.1f}  σ {np.cov(shift, aweights=weight) ** 0.5:.1f}"
            )
        # The weights undo (p̂T / threshold)^bias, and so give p̂T away.
        pthat = threshold * weight ** (-1 / bias)
        for name, pt in (("true pT", before["pt"]), ("p̂T", pthat)):
            limits = (35, 40, 45, 50, 60, 80, 140)
            print(f"  {name} below", *(f"{x:.0f}: {np.average(pt < x, weights=weight):.1%} " for x in limits))


def effective(weight):
    return weight.sum() ** 2 / np.sum(weight**2)


def no_signal(events):
    nothing = signal(1)[0].particles[np.zeros(events, int)][:, :0]
    return [EventBatch(nothing, nothing, np.ones(events), np.arange(events), events, events)]


def cones():
    """Random cones at |y| < 1 in the background alone, beside the width of independent particles."""
    rng = np.random.default_rng(4)
    cases = {"no flow, none fitted": (0, ()), "flow, none fitted": (1, ()), "flow, fitted": (1, (2, 3))}
    for name, (flow, harmonics) in cases.items():
        sums, variances = [], []
        for batch in embed(no_signal(1000), BackgroundSettings(flow=flow), seed=4, acceptance=WINDOW):
            particles = Lists.from_awkward(batch.particles)
            for index in range(len(batch)):
                p = particles.take(np.array([index])).columns
                every = np.ones(len(p["e"]), bool)
                event = MappedEvent(
                    p | {"charged": every}, every, JetSettings(), SubtractionSettings(harmonics=harmonics)
                )
                sums += [event.cone(rng.uniform(-1, 1), rng.uniform(-np.pi, np.pi), 0.4) for _ in range(4)]
                central = np.abs(p["pz"]) < math.tanh(1) * p["e"]
                variances.append(np.sum(kinematics.pt(p)[central] ** 2) * 0.4**2 / 4)
        print(f"{name:21} {spread(np.array(sums))}  √(N ⟨pT²⟩) {math.sqrt(np.mean(variances)):.2f}")


def fakes():
    """Jets at |η| < 1 in the background alone, before and after the cut on their core."""
    events, settings = 1500, subtracted((30, math.inf))
    pt, passes = [], []
    for batch in embed(no_signal(events), seed=5, acceptance=WINDOW):
        jets = jets_of(Lists.from_awkward(batch.particles), settings).jets
        jets = jets.rows(np.abs(kinematics.eta(jets)) < 1)
        pt.append(kinematics.pt(jets))
        passes.append(jets["core_pt"] >= settings.subtraction.core_pt_min)
    pt, passes = np.concatenate(pt), np.concatenate(passes)
    for low in (30, 40, 50, 60, 80):
        print(
            f"above {low} GeV in {events} events: {np.sum(pt > low)}, after the cut {passes[pt > low].sum()}"
        )


def jets_of(particles, settings):
    no_photon = {"pt": np.zeros(particles.size)}
    return find_jets(particles, jet_particles(particles, settings), no_photon, settings, settings.pt[0])


def band():
    """Jets in a background at |y| < 5, against those in the same background cut to the band."""
    whole, cut = [], []
    for batch in embed(with_central_jet(signal(2000), JetSettings(pt=(60, 120)))[0], seed=6):
        p = batch.particles
        inside = (p.role == 0) | (np.abs(p.pz) < math.tanh(WINDOW.photon_eta_max + WINDOW.radius) * p.e)
        for jets, particles in ((whole, p), (cut, p[inside])):
            jets.append(reconstruct([replace(batch, particles=particles)], "dijet", subtracted()).jets)
    whole, cut = ak.concatenate(whole), ak.concatenate(cut)
    partner = partners(whole, cut, 0.1)
    print(f"selected: {len(whole)} in the whole, {len(cut)} in the band, {np.sum(partner >= 0)} in both")
    whole, cut = whole[partner >= 0], cut[partner[partner >= 0]]
    print(
        f"  pT {spread(ak.to_numpy(cut.pt - whole.pt))}; other rank {ak.mean(cut['rank'] != whole['rank']):.1%}"
    )


def plain_fastjet(event):
    """Rows of subtracted pT, y, φ, raw pT and area for the jets of one event, with FastJet's defaults."""
    particles = [
        fastjet.PseudoJet(*p)
        for p in zip(*(event[n].to_list() for n in ("px", "py", "pz", "e")), strict=True)
    ]
    area = fastjet.AreaDefinition(fastjet.active_area, fastjet.GhostedAreaSpec(2.0))
    sequence = fastjet.ClusterSequenceArea(
        particles, fastjet.JetDefinition(fastjet.antikt_algorithm, 0.4), area
    )
    estimator = fastjet.GridMedianBackgroundEstimator(1.4, 0.55)
    estimator.set_particles(particles)
    return [
        (j.pt() - estimator.rho() * j.area_4vector().pt(), j.rap(), j.phi(), j.pt(), j.area())
        for j in sequence.inclusive_jets(80)
    ]


def speed():
    """CPU time on the same events; FastJet's leaves out embedding and constituent subtraction."""

    def ours(batches):
        start = time.process_time()
        jets = len(reconstruct(embed(batches, seed=7, acceptance=WINDOW), "dijet", subtracted()))
        return time.process_time() - start, jets

    ours(signal(10))
    for events in (300, 3000):
        seconds, jets = ours(signal(events))
        print(
            f"jettopics, {events} events: {1e3 * seconds / events:.1f} ms an event,"
            f" {1e3 * seconds / jets:.0f} ms a selected jet"
        )

    seconds, same, differences, events = 0.0, [], [], 192
    for batch in embed(signal(events), seed=7, acceptance=WINDOW):
        particles = Lists.from_awkward(batch.particles)
        found = jets_of(particles, subtracted((60, math.inf)))
        raw = kinematics.pt({n: found.constituents.sum(found.constituents[n]) for n in ("px", "py")})
        pt, eta = kinematics.pt(found.jets), kinematics.eta(found.jets)
        for index, event in enumerate(particles.rows(jet_particles(particles, JetSettings())).to_awkward()):
            start = time.process_time()
            theirs = np.array(plain_fastjet(event))
            seconds += time.process_time() - start
            for jet in np.flatnonzero((found.jets.owner == index) & (np.abs(eta) < 1)):
                twin = theirs[np.abs(theirs[:, 3] - raw[jet]).argmin()]
                same.append(abs(twin[3] - raw[jet]) < 1e-6)
                if same[-1]:
                    differences.append(pt[jet] - twin[0])
    print(
        f"FastJet, {events} events of {len(particles.owner) // len(batch)} particles:"
        f" {1e3 * seconds / events:.0f} ms an event"
    )
    print(
        f"  {sum(same)} of our {len(same)} jets have FastJet's constituents;"
        f" ours − FastJet's pT: {spread(np.array(differences))}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (closure, window, cones, fakes, band, speed)}
    for name in sys.argv[1:] or parts:
        print(f"== {name}: {parts[name].__doc__}", flush=True)
        parts[name]()
