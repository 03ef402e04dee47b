"""CPU time of reading trees, correcting them and generating Z+jet, at two sizes, by the command and in Python.

python benchmarks/features.py

The command starts a process of its own, and Python's time is that after its imports.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from detector_toys import DETECTORS, WINDOW, system_of, toy_trees, write_trees

from jettopics.analysis import generate_sample, run_study
from jettopics.analysis.study.template import toml_value


def cpu_seconds(job):
    before = sum(os.times()[:4])
    job()
    return sum(os.times()[:4]) - before


def report(name, arguments, function):
    command = [sys.executable, "-m", "jettopics.scripts", *arguments, "--workers=1"]
    jobs = (
        partial(subprocess.run, command, check=True, capture_output=True),
        partial(function, workers=1, progress=False),
    )
    print(f"| {name} |", *(f"{cpu_seconds(job):.1f} |" for job in jobs), flush=True)


def main():
    print("| Job | Command | Python |\n|---|---|---|")
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            folder, jets = Path(name), 50_000 * scale
            corrected = system_of(write_trees(folder / "toy.root", toy_trees(1, jets, DETECTORS["tracker"])))
            plain = {key: value for key, value in corrected.items() if key != "response"}
            for kind, system in {"Trees": plain, "Corrected trees": corrected}.items():
                study, out = folder / "study.toml", folder / kind
                study.write_text(f"selection.pt = {list(WINDOW)}\nsystems.data = {toml_value(system)}\n")
                function = partial(run_study, study, out / "python", figures=False)
                report(
                    f"{kind}, size {jets:,}",
                    ["run", study, "--no-figures", f"--out={out / 'command'}"],
                    function,
                )
            jets = 300 * scale
            arguments = ["generate", "--process=z-jet", f"--jets={jets}", f"--out={folder / 'command.root'}"]
            report(
                f"Z+jet, {jets:,} jets",
                arguments,
                partial(generate_sample, "z-jet", folder / "z.root", jets=jets),
            )


if __name__ == "__main__":
    main()
