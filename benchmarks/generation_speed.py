"""CPU time per effective selected jet: the whole `jettopics generate` command, beside a plain Pythia loop.

    python benchmarks/generation_speed.py [--jets N] [pp] [mpi] [pbpb]

The plain loop calls `nextBatch` and FastJet's awkward interface, and only counts the selected jets. It has
no medium, so PbPb is set against its pp jets. Our time includes start-up, the workers and the ntuple; the
plain loop's includes neither its imports nor Pythia's start.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import awkward as ak
import fastjet
import numpy as np
import pythia8mc
import vector
from generation_bias import PAPER_MIX, effective_jets

from jettopics.reconstruction import read_ntuple

PLAIN_BATCH = 200


def plain_loop(process: str, mpi: bool, jets: int) -> float:
    """CPU-seconds per selected jet."""
    pythia = pythia8mc.Pythia("", False)
    channels = (
        ["HardQCD:all"] if process == "dijet" else ["PromptPhoton:qg2qgamma", "PromptPhoton:qqbar2ggamma"]
    )
    common = [
        "Print:quiet = on",
        "Beams:eCM = 5020",
        "PhaseSpace:pTHatMin = 80",
        "TimeShower:QEDshowerByGamma = off",
    ]
    for line in [*common, f"PartonLevel:MPI = {mpi}", *(f"{name} = on" for name in channels)]:
        pythia.readString(line)
    pythia.init()
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 0.4)
    found, start = 0, time.process_time()
    while found < jets:
        record = pythia.nextBatch(PLAIN_BATCH).prt
        pid = abs(record.id)
        final = record[(record.status > 0) & (pid != 12) & (pid != 14) & (pid != 16)]
        momenta = ak.zip(
            {"px": final.p.px, "py": final.p.py, "pz": final.p.pz, "E": final.p.e}, with_name="Momentum4D"
        )
        sequence = fastjet.ClusterSequence(momenta, definition)
        candidates, members = sequence.inclusive_jets(80), sequence.constituent_index(80)
        photon_pt = ak.where(final.id == 22, momenta.pt, 0)
        member_photon_pt = ak.unflatten(
            photon_pt[ak.flatten(members, axis=2)], ak.flatten(ak.num(members, axis=2)), axis=1
        )
        candidates["is_photon"] = ak.any(member_photon_pt > 0.8 * candidates.pt, axis=2)
        candidates = candidates[ak.argsort(-candidates.pt)]
        if process == "dijet":
            candidates = candidates[:, :2]
        else:
            photon = ak.firsts(momenta[ak.argmax(photon_pt, axis=1, keepdims=True)])
            opposite = abs(candidates.deltaphi(photon)) > np.pi / 2
            candidates = candidates[opposite & (abs(photon.eta) < 1.442) & (photon.pt > 30)][:, :1]
        found += ak.sum((candidates.pt < 100) & (abs(candidates.eta) < 1) & ~candidates.is_photon)
    return (time.process_time() - start) / found


def our_command(process: str, system: str, jets: int) -> float:
    """CPU-seconds per effective selected jet, (Σw)²/Σw²."""
    options = {
        "pp": ["--system", "pp"],
        "mpi": ["--system", "pp", "--set", "generator.mpi=true"],
        "pbpb": ["--system", "pbpb"],
    }
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "jets.root"
        command = ["jettopics", "generate", "--process", process, *options[system], "--workers", "1"]
        command += ["--set", "generator.stable_ctau=1000"]
        before = os.times()
        subprocess.run([*command, "--jets", str(jets), "--out", out], check=True, capture_output=True)
        after = os.times()
        seconds = after.children_user + after.children_system - before.children_user - before.children_system
        return seconds / effective_jets(ak.to_numpy(read_ntuple(out).jets["weight"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("systems", nargs="*", default=["pp", "mpi", "pbpb"])
    parser.add_argument("--jets", type=int, default=30_000, help="per system; the plain loop makes a fifth")
    arguments = parser.parse_args()
    vector.register_awkward()
    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)
    print(f"{'ms per jet':20}{'peer':>8}{'ours':>8}{'ratio':>8}")
    for system in arguments.systems:
        # numba compiles once after installation, which is not timed.
        our_command("dijet", system, 10)
        mix = np.zeros(2)
        for process, share in PAPER_MIX.items():
            jets = round(share * arguments.jets)
            peer = plain_loop(process, system == "mpi", jets // 5)
            times = 1000 * np.array([peer, our_command(process, system, jets)])
            mix += share * times
            print(
                f"{system:6}{process:14}{times[0]:8.2f}{times[1]:8.2f}{times[0] / times[1]:8.2f}", flush=True
            )
        print(f"{system:6}{'paper mix':14}{mix[0]:8.2f}{mix[1]:8.2f}{mix[0] / mix[1]:8.2f}", flush=True)


if __name__ == "__main__":
    main()
