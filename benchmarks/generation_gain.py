"""CPU time per effective jet in PbPb and in the presets' settings, beside another installation of jettopics.

    python benchmarks/generation_gain.py OTHER_PYTHON [pbpb] [hybrid] [spectra] [embedded]

Both have the paper's medium, free protons and Pythia's own decays, and take turns. Imports and compilation are not
timed. In `spectra` the bin with the fewest effective jets counts. `hybrid` is set against our own PYQUEN.
"""

import subprocess
import sys
import time

import numpy as np

from jettopics import generation
from jettopics.generation import Acceptance, GeneratorSettings, MediumSettings, generate_events
from jettopics.generation.background import BackgroundSettings, embed, widen
from jettopics.reconstruction import JetSettings, SubtractionSettings, reconstruct

PAPER_MIX = {"gamma-jet": 0.37, "dijet": 0.63}
EVENTS = {"pbpb": 8000, "hybrid": 8000, "spectra": 12_000, "embedded": 4000}
SPECTRA_BINS = (100, 125, 160, 220)
IS_CURRENT = "stable_ctau" in GeneratorSettings.model_fields


def selected(case, process, events):
    cuts, sampling = JetSettings(), {}
    if case == "spectra":
        cuts, sampling = JetSettings(pt=SPECTRA_BINS[::3]), {"pthat_min": 50, "pthat_bias": 4}
    elif case == "embedded":
        # The power is that of each version's preset.
        cuts = JetSettings(subtraction=SubtractionSettings())
        sampling = {"pthat_min": 40, "pthat_bias": 3 if IS_CURRENT else 4}
    generator = GeneratorSettings(**sampling, **({"stable_ctau": 1000} if IS_CURRENT else {}))
    wanted = Acceptance(*cuts.pt, cuts.eta_max, cuts.radius, cuts.photon_pt_min, cuts.photon_eta_max)
    background = BackgroundSettings(charged_density=1600)
    signal = widen(wanted, background) if case == "embedded" else wanted
    medium = MediumSettings(model="hybrid") if case == "hybrid" else MediumSettings()
    batches = generate_events(process, events, seed=3, generator=generator, medium=medium, acceptance=signal)
    if case == "embedded":
        stopping = {"stopping": generation.EarlyStopping(process, signal, generator)} if IS_CURRENT else {}
        batches = embed(batches, background, seed=3, acceptance=wanted, **stopping)
    return reconstruct(batches, process, cuts).jets


def milliseconds(case, process):
    selected(case, process, 200)
    start = time.process_time()
    jets = selected(case, process, EVENTS[case])
    seconds, pt, weight = time.process_time() - start, np.asarray(jets.pt), np.asarray(jets.weight)
    edges = SPECTRA_BINS if case == "spectra" else (0, 1e9)
    sums, squares = (np.histogram(pt, edges, weights=weight**power)[0] for power in (1, 2))
    return 1000 * seconds / np.min(sums**2 / squares)


def in_other_process(python, case, process):
    return float(subprocess.check_output([python, __file__, "--one", case, process]))


def main(other, *cases):
    print(f"{'ms per effective jet':24}{'peer':>8}{'ours':>8}{'ratio':>8}")
    for case in cases or EVENTS:
        peer, mix = (sys.executable, "pbpb") if case == "hybrid" else (other, case), np.zeros(2)
        for process, share in PAPER_MIX.items():
            times = np.array([in_other_process(*side, process) for side in (peer, (sys.executable, case))])
            mix += share * times
            print(
                f"{case:10}{process:14}{times[0]:8.1f}{times[1]:8.1f}{times[0] / times[1]:8.2f}", flush=True
            )
        print(f"{case:10}{'paper mix':14}{mix[0]:8.1f}{mix[1]:8.1f}{mix[0] / mix[1]:8.2f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--one":
        print(milliseconds(*sys.argv[2:]))
    else:
        main(*sys.argv[1:])
