"""Time and memory of each stage after generation, through the command and through Python, and the gain of two cores.

    python benchmarks/stages.py GAMMA_JET.root DIJET.root [--jets N ...] [--scaling JETS]

Samples of each size are drawn from the two ntuples, with replacement. Each step runs in a fresh process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from jettopics.reconstruction import read_ntuple
from jettopics.reconstruction.ntuple import JETS_PER_CHUNK, ntuple_writer
from jettopics.reconstruction.selection import Cut

COMMAND = [sys.executable, "-m", "jettopics.scripts"]
PYTHON = {
    "read_ntuple": "from jettopics.reconstruction import read_ntuple; read_ntuple('b.root')",
    "analyze(), no output": "from jettopics.analysis import analyze; analyze('a.root', 'b.root')",
}


def timed(name, command, folder):
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status:
        raise SystemExit(f"{command} failed")
    print(
        f"| {name} | {wall:.2f} | {usage.ru_utime + usage.ru_stime:.2f} | {usage.ru_maxrss / 1024:.0f} |",
        flush=True,
    )
    return wall


def resample(source, size, path):
    ntuple, rng = read_ntuple(source), np.random.default_rng(1)
    with ntuple_writer(path) as writer:
        for first in range(0, size, JETS_PER_CHUNK):
            jets = ntuple.jets[rng.integers(len(ntuple), size=min(JETS_PER_CHUNK, size - first))]
            jets["event"] = first + np.arange(len(jets))
            writer.extend(jets)
        writer.finish(ntuple.info.model_copy(update={"cut_flow": (Cut.of("jets drawn", np.ones(size)),)}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntuples", nargs=2)
    parser.add_argument("--jets", type=int, nargs="*", default=[1_000, 1_000_000])
    parser.add_argument("--scaling", type=int, help="also generate this many dijets on one core and on two")
    arguments = parser.parse_args()
    print("| step | wall s | CPU s | peak MB |\n|---|---|---|---|")
    # A child's peak memory starts from its parent's, so the samples are drawn in another process.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as drawer:
        timed("--help", [*COMMAND, "--help"], folder)
        for size in arguments.jets:
            for source, name in zip(arguments.ntuples, "ab", strict=True):
                drawer.submit(resample, source, size, Path(folder) / f"{name}.root").result()
            for name, code in PYTHON.items():
                timed(f"{name}, {size:,} jets", [sys.executable, "-c", code], folder)
            timed(
                f"jettopics analyze, {size:,} jets",
                [*COMMAND, "analyze", "a.root", "b.root", "--out=out"],
                folder,
            )
            timed(f"jettopics redraw, {size:,} jets", [*COMMAND, "redraw", "out", "--workers=1"], folder)
        if arguments.scaling:
            generate = [*COMMAND, "generate", "--process=dijet", f"--jets={arguments.scaling}"]
            one, two = (
                timed(f"generate on {n}", [*generate, f"--workers={n}", f"--out={n}.root"], folder)
                for n in (1, 2)
            )
            print(f"Two cores are {one / two:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
