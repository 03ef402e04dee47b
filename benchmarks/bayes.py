"""Iterative Bayes beside pyunfold (pip install pyunfold), and a correction at full size.

python benchmarks/bayes.py peer
python benchmarks/bayes.py write DIR; python benchmarks/bayes.py large DIR
"""

import resource
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import uproot

from jettopics.analysis import Study, compare, fill, fit, plan
from jettopics.topics.correction import iterative_bayes, response_covariance

ITERATIONS = 4
# Of the four samples together.
JETS = 10_000_000
# With the bins of pT, these give about 2,000 cells on either side.
WINDOWS = [100, 140, 200]


def ours(data, counts, truth, prior):
    """The true bins, and their covariances from the data and from the simulation."""
    found, slopes = iterative_bayes(data, counts / truth, prior, ITERATIONS)
    factors = (found / truth) ** 2
    of_response = response_covariance(slopes, counts * factors, truth * factors, np.eye(len(truth)))
    return found, slopes * data @ slopes.T, of_response


def fastest(call, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        found = call()
        times.append(time.perf_counter() - start)
    return found, min(times)


def peer():
    from pyunfold import iterative_unfold

    print(
        "| Bins | Values differ by | Statistical errors by | pyunfold | jettopics | Ratio |\n"
        + "|---" * 6
        + "|"
    )
    for bins in (10, 20, 40):
        rng, x = np.random.default_rng(bins), np.arange(bins)
        truth = np.full(bins, 20_000.0)
        blur = np.exp(-(((x[:, None] - x) / 1.5) ** 2) / 2)
        counts = rng.binomial(20_000, 0.8 * blur / blur.sum(axis=0)).astype(float)
        data, prior = rng.poisson(counts @ np.exp(-3 * x / bins)).astype(float), np.full(bins, 1 / bins)
        given = {
            "data": data,
            "data_err": np.sqrt(data),
            "response": counts / truth,
            "response_err": np.sqrt(counts) / truth,
        }
        given |= {
            "efficiencies": counts.sum(axis=0) / truth,
            "efficiencies_err": np.full(bins, 0.003),
            "prior": prior,
        }
        options = {"ts_stopping": 0, "max_iter": ITERATIONS, "cov_type": "poisson"}
        theirs, slow = fastest(partial(iterative_unfold, **given, **options), 3)
        (found, covariance, _), fast = fastest(partial(ours, data, counts, truth, prior), 20)
        apart = [
            np.abs(a / b - 1).max()
            for a, b in ((found, theirs["unfolded"]), (np.sqrt(np.diag(covariance)), theirs["stat_err"]))
        ]
        print(
            f"| {bins} | {apart[0]:.0e} | {apart[1]:.0e} | {slow * 1e3:.0f} ms "
            f"| {fast * 1e3:.2f} ms | {slow / fast:.0f} |"
        )


def write(folder):
    rng, size = np.random.default_rng(1), JETS // 4
    for name, (share, more) in {
        "a": (0.85, 1),
        "b": (0.35, 1),
        "simulated_a": (0.75, 1.1),
        "simulated_b": (0.5, 1.1),
    }.items():
        pt = 55 * (1 + rng.pareto(1.5, size))
        n = rng.poisson(more * np.where(rng.random(size) < share, 40, 80) * rng.gamma(60, 1 / 60, size))
        columns = {"pt": pt * rng.lognormal(0, 0.12, size), "multiplicity": rng.binomial(n, 0.9)}
        with uproot.recreate(folder / f"{name}.root") as file:
            file.mktree("jets", columns | {"true_pt": pt, "true_multiplicity": n})


def large(folder):
    files = {name: str(folder / f"{name}.root") for name in ("a", "b", "simulated_a", "simulated_b")}
    system = {
        "a": files["a"],
        "b": files["b"],
        "response": {"a": files["simulated_a"], "b": files["simulated_b"]},
    }
    settings, sums = {"analysis": {"pt_bins": WINDOWS, "substructure": []}, "systems": {"data": system}}, None
    for method in ("folded", "bayes"):
        start, planned = (
            time.process_time(),
            plan(Study.model_validate(settings | {"correction": {"method": method}})),
        )
        sums = sums or fill(planned, progress=False)
        filled = time.process_time()
        results = compare(planned, fit(planned, sums, workers=1, progress=False))
        cells = (
            sums.systems[planned.systems[0].key]
            .responses["a"]
            .observables["multiplicity, separating"]
            .sums.shape
        )
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            f"{method}: {cells} cells, fill {filled - start:.0f} s, "
            f"fit {time.process_time() - filled:.0f} s, {memory:.1f} GB"
        )
        print(results.results, results.corrections[0].a.strength)


if __name__ == "__main__":
    {"peer": peer, "write": write, "large": large}[sys.argv[1]](*map(Path, sys.argv[2:]))
