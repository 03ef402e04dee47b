"""CPU time of the κ estimators on the histograms of arXiv:2204.00641, and the fit's stability between seeds.

    python benchmarks/fit_speed.py ../shared/reference/paper/pt80100.csv [--seeds 10]

The first fit includes the imports of numba and emcee and a compilation from scratch.
"""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa import EstimatorSettings, estimate_kappas

DIJET_ROWS = {"pp": "pp80", "PbPb": "pbpb80_0_10_wide"}
# The authors' code calls its likelihood 3.5 million times, at 4 ms a call on one AMD EPYC core.
AUTHORS_SECONDS = 3.5e6 * 4e-3


def timed(a: Histogram, b: Histogram, settings: EstimatorSettings, seed: int = 0) -> list[float]:
    start = time.process_time()
    estimate = estimate_kappas(a, b, settings, seed=seed).default
    seconds = time.process_time() - start
    return [
        seconds,
        estimate.kappa_ab.value,
        estimate.kappa_ba.value,
        estimate.fit.deviance,
        estimate.fit.ess,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="the authors' pt80100.csv")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    with options.table.open() as file:
        rows = {row[0]: Histogram.from_counts(np.array(row[1:101], dtype=float)) for row in csv.reader(file)}
    pairs = {system: (rows[f"{name}_photonjet"], rows[name]) for system, name in DIJET_ROWS.items()}
    paper = EstimatorSettings(estimator="skew-normal")

    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["NUMBA_CACHE_DIR"] = empty_cache
        cold = timed(*pairs["pp"], paper)[0]
    print(f"first pp fit: {cold:.1f} CPU-s, {AUTHORS_SECONDS / cold:.0f} times less than the authors' code")
    for system, pair in pairs.items():
        fits = np.array([timed(*pair, paper, seed) for seed in range(options.seeds)])
        print(f"{system}, skew-normal, over {options.seeds} seeds:")
        for name, column in zip(("CPU-s", "κ_AB", "κ_BA", "deviance", "ESS"), fits.T, strict=True):
            print(f"  {name:9} median {np.median(column):.4g}, from {column.min():.4g} to {column.max():.4g}")
        others = timed(*pair, EstimatorSettings())[0]
        print(f"{system}, the other three estimators together: {others:.2f} CPU-s")


if __name__ == "__main__":
    main()
