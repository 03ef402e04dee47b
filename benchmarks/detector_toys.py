"""The correction for the detector, on toy jets whose simulation is wrong on purpose.

python benchmarks/detector_toys.py [--toys 20] [--jets 50000]

The simulation has other quark fractions, another slope in pT and 10% more or fewer particles than the data.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

import awkward as ak
import numpy as np
import uproot

from jettopics.analysis import Study, compare, fill, fit, plan

WINDOW = (100, 140)


class Detector(NamedTuple):
    efficiency: float
    noise: float
    scale: float
    resolution: float
    misses: float
    fakes: float


DETECTORS = {
    "tracker": Detector(efficiency=0.85, noise=0, scale=1, resolution=0.1, misses=0.03, fakes=0.02),
    "lossy": Detector(efficiency=0.6, noise=0, scale=0.75, resolution=0.2, misses=0.15, fakes=0.05),
    "noisy": Detector(efficiency=0.8, noise=4, scale=1, resolution=0.15, misses=0.05, fakes=0.1),
}


def toy_jets(rng, count, fraction, detector, slope=5.0, more=1.0, gluon_survival=1.0, width=None):
    """Jets with a row each. With a `width`, they have constituents at distances of about that from the axis."""
    pt = 55 * (1 + rng.pareto(slope - 1, 4 * count))
    # Soft jets are prescaled, so that the window is well filled.
    weight = np.where(pt < 75, 8.0, 1.0)
    is_quark = rng.random(len(pt)) < fraction
    kept = (rng.random(len(pt)) * weight < 1) & (is_quark | (rng.random(len(pt)) < gluon_survival))
    pt, weight, is_quark = pt[kept], weight[kept], is_quark[kept]
    mean = more * np.where(is_quark, 14, 26) * (pt / 100) ** 0.2
    true_n = 1 + rng.poisson(mean * rng.gamma(40, 1 / 40, len(pt)))
    seen = rng.binomial(true_n, detector.efficiency)
    # Jets that lose more particles lose more pT.
    response = detector.scale * (1 + 0.3 * (seen / true_n - detector.efficiency))
    is_fake, is_miss = (
        rng.random(len(pt)) < chance for chance in (detector.fakes, detector.misses * 20 / (true_n + 5))
    )
    n = np.where(is_fake, rng.poisson(22, len(pt)), seen) + np.round(
        detector.noise * rng.standard_normal(len(pt))
    )
    columns = {
        "pt": np.where(
            is_miss & ~is_fake, 0, pt * response * np.exp(detector.resolution * rng.standard_normal(len(pt)))
        ),
        "multiplicity": n,
        "weight": weight,
        "label": np.where(is_quark, 1, 21) * ~is_fake,
        "true_pt": np.where(is_fake, -1, pt),
        "true_multiplicity": true_n * ~is_fake,
    }
    if width:
        owner = np.repeat(np.arange(len(pt)), true_n)
        share = rng.exponential(1, len(owner))
        share /= np.bincount(owner, share)[owner]
        eta, phi = rng.normal(0, 1, (2, len(owner))) * width * np.where(is_quark, 1, 1.5)[owner]
        found = rng.random(len(owner)) < detector.efficiency * np.exp(-np.hypot(eta, phi))
        columns |= {"eta": np.zeros(len(pt)), "phi": np.zeros(len(pt))}
        for prefix, rows, blur in (("", found, 0.02), ("true_", np.ones(len(owner), bool), 0)):
            lists = {"pt": share * pt[owner], "eta": eta + blur * rng.standard_normal(len(owner)), "phi": phi}
            counts = np.bincount(owner[rows], minlength=len(pt))
            columns |= {
                f"{prefix}constituent_{name}": ak.unflatten(x[rows], counts) for name, x in lists.items()
            }
    return columns


def write_trees(path, trees):
    with uproot.recreate(path, compression=None) as file:
        for name, columns in trees.items():
            file.mktree(name, columns)
    return {name: f"{path}:{name}" for name in trees}


def toy_trees(seed, jets, detector, **options):
    rng = np.random.default_rng(seed)
    wrong = {"slope": 5 + rng.choice([-0.7, 0.7]), "more": rng.choice([0.9, 1.1])} | options
    return {
        "a": toy_jets(rng, jets, 0.85, detector, **options),
        "b": toy_jets(rng, jets, 0.35, detector, **options),
        "simulated_a": toy_jets(rng, jets, 0.75, detector, **wrong),
        "simulated_b": toy_jets(rng, jets, 0.5, detector, **wrong),
    }


def system_of(files):
    return {
        "a": files["a"],
        "b": files["b"],
        "response": {"a": files["simulated_a"], "b": files["simulated_b"]},
    }


def in_window(columns):
    return (columns["true_pt"] > WINDOW[0]) & (columns["true_pt"] < WINDOW[1])


def truth(trees):
    """The quark fractions of A and B, and the mean multiplicities of quarks and gluons."""
    labels, counts = (
        [trees[side][name][in_window(trees[side])] for side in "ab"]
        for name in ("label", "true_multiplicity")
    )
    means = [np.concatenate(counts)[np.concatenate(labels) == label].mean() for label in (1, 21)]
    return np.array([np.mean(label == 1) for label in labels]), np.array(means)


def mean(curve):
    return np.average(curve.centres, weights=curve.values * np.diff(curve.edges))


def distances(result, fractions, means):
    """The pulls of both fractions, their errors, the relative distances of both means, and whether it is unreliable."""
    if result.status == "refused":
        return [np.nan] * 6 + [True]
    found = result.fraction_a, result.fraction_b
    pulls = [
        (f.value - true) / max(f.value - f.low if f.value > true else f.high - f.value, 1e-9)
        for f, true in zip(found, fractions, strict=True)
    ]
    shifts = np.array([mean(result.topics.quark_like), mean(result.topics.gluon_like)]) / means - 1
    return [*pulls, *(f.error for f in found), *shifts, result.status == "unreliable"]


def one_toy(job):
    seed, jets, detector = job
    trees, rows = toy_trees(seed, jets, DETECTORS[detector]), {}
    with tempfile.TemporaryDirectory() as folder:
        system = system_of(write_trees(Path(folder) / "toy.root", trees))
        settings = {
            "selection": {"pt": WINDOW},
            "analysis": {"substructure": []},
            "systems": {"data": system},
        }
        sums = None
        for method in ("folded", "bayes"):
            planned = plan(Study.model_validate(settings | {"correction": {"method": method}}))
            sums = sums or fill(planned, progress=False)
            results = compare(planned, fit(planned, sums, workers=1, progress=False))
            rows[method] = distances(results.results[0], *truth(trees))
    return rows | {"none": distances(results.detector_level.results[0], *truth(trees))}


def main(toys, jets, first_seed):
    print("| Detector | Correction | Quark mean | Gluon mean | Within 3% | Errors | Covered | `unreliable` |")
    print("|---" * 8 + "|")
    with ProcessPoolExecutor() as pool:
        found = list(
            pool.map(
                one_toy, [(first_seed + seed, jets, name) for name, seed in product(DETECTORS, range(toys))]
            )
        )
    for (at, name), method in product(enumerate(DETECTORS), ("folded", "bayes", "none")):
        rows = np.array([one[method] for one in found[at * toys : (at + 1) * toys]], float)
        means = [f"{np.nanmean(x):+.1%} ± {np.nanstd(x):.1%}".replace("-", "−") for x in rows[:, 4:6].T]
        shares = (
            np.mean(np.abs(rows[:, 4:6]).max(axis=1) < 0.03),
            np.mean(np.abs(rows[:, :2]) < 2),
            rows[:, 6].mean(),
        )
        cells = [name, method, *means, f"{shares[0]:.0%}"]
        errors = "{:.3f}, {:.3f}".format(*np.nanmedian(rows[:, 2:4], axis=0))
        print(f"| {' | '.join(cells)} | {errors} | {shares[1]:.0%} | {shares[2]:.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toys", type=int, default=20)
    parser.add_argument("--jets", type=int, default=150_000, help="a third of them lie in the window")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    main(options.toys, options.jets, options.seed)
