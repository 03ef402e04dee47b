"""Are the spectra of the `spectra` preset complete, and do its cross-sections agree with plain Pythia?

python benchmarks/spectra.py DIR, where DIR holds a finished run of the preset.
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pythia8mc

from jettopics.analysis import load_study
from jettopics.generation import Acceptance, GeneratorSettings, generate_events
from jettopics.reconstruction import read_ntuple, reconstruct

SLICE_EVENTS = 20_000
PLAIN_EVENTS = 30_000


def cross_sections(ntuple, edges):
    """Each bin's cross-section in pb, and its error."""
    weight = np.asarray(ntuple.jets.weight) * ntuple.info.cross_section / ntuple.info.sum_of_weights
    sums, squares = (np.histogram(np.asarray(ntuple.jets.pt), edges, weights=weight**k)[0] for k in (1, 2))
    return sums, np.sqrt(squares)


def plain_pythia(threshold, edges):
    """The same from Pythia alone: unweighted events and its own jet finder."""
    pythia = pythia8mc.Pythia("", False)
    for line in ("Print:quiet = on", "Beams:eCM = 5020", "HardQCD:all = on", "PartonLevel:MPI = off"):
        pythia.readString(line)
    pythia.readString(f"PhaseSpace:pTHatMin = {threshold}")
    pythia.init()
    finder, found = pythia8mc.SlowJet(-1, 0.4, edges[0], 25.0, 2, 2), []
    for _ in range(PLAIN_EVENTS):
        if pythia.next() and finder.analyze(pythia.event):
            found += [finder.pT(i) for i in range(min(finder.sizeJet(), 2)) if abs(finder.p(i).eta()) < 1]
    info, counts = pythia.infoPython(), np.histogram(found, edges)[0]
    return 1e9 * info.sigmaGen() / info.nAccepted() * np.array([counts, np.sqrt(counts)])


def main():
    study = load_study("spectra")
    edges, threshold = study.analysis.pt_bins, study.generator.pthat_min
    preset = read_ntuple(Path(sys.argv[1]) / "ntuples" / "pp_dijet.root")
    total, total_error = cross_sections(preset, edges)
    cuts = preset.info.settings
    acceptance = Acceptance(*cuts.pt, cuts.eta_max, cuts.radius, cuts.photon_pt_min, cuts.photon_eta_max)
    print("| p̂T slice | share of each bin's jets, % |\n|---|---|")
    below_plain = np.zeros(len(total))
    steps = np.arange(threshold - 10, threshold + 31, 10)
    for seed, (low, high) in enumerate(pairwise(steps)):
        generator = GeneratorSettings(pthat_min=low, pythia=(f"PhaseSpace:pTHatMax = {high}",))
        events = generate_events("dijet", SLICE_EVENTS, seed=seed, generator=generator, acceptance=acceptance)
        sliced = reconstruct(events, "dijet", cuts)
        sums, errors = cross_sections(sliced, edges)
        below_plain += sums * (low >= threshold)
        shares = [
            f"{100 * s / t:.1f} ± {100 * e / t:.1f}" for s, e, t in zip(sums, errors, total, strict=True)
        ]
        one_jet = 100 * sliced.info.cross_section / SLICE_EVENTS / total[0]
        print(
            f"| {low:g}–{high:g} | {', '.join(shares)} | one event is {one_jet:.2f}% of the first bin |",
            flush=True,
        )

    plain, plain_error = plain_pythia(steps[-1], edges)
    print(
        f"\n| pT | preset, pb | plain Pythia above {steps[-1]:g} GeV plus the slices below, pb |\n|---|---|---|"
    )
    for i, (low, high) in enumerate(pairwise(edges)):
        theirs = plain[i] + below_plain[i]
        print(
            f"| {low:g}–{high:g} | {total[i]:.0f} ± {total_error[i]:.0f} | {theirs:.0f} ± {plain_error[i]:.0f} |"
        )


if __name__ == "__main__":
    main()
