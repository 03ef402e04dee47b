"""Do the statistical errors of κ and of the fractions match their scatter between generated samples?

    python benchmarks/fraction_scatter.py GAMMA_JET.root DIJET.root [--jets 3000 10000] [--draws 200]

Only the multiplicity is filled, so this affords many more samples than error_scatter.py. Disjoint samples are
independent but few. Drawn ones take events with replacement, and inherit the noise of the ntuples' far tails.
"""

import argparse

import numpy as np

from jettopics.reconstruction import read_ntuple
from jettopics.topics import Histogram, estimate_kappas, fractions

EDGES = np.arange(201) - 0.5


def load(path):
    """Each jet's multiplicity, weight and event, with the events numbered from 0."""
    jets = read_ntuple(path).jets
    event = np.unique(np.asarray(jets.event), return_inverse=True)[1]
    return np.asarray(jets.multiplicity), np.asarray(jets.weight), event


def histogram(multiplicity, weight, copies):
    return Histogram(
        EDGES, *(np.histogram(multiplicity, EDGES, weights=copies * weight**k)[0] for k in (1, 2))
    )


def measure(a, b, seed):
    """(2, 4) κ_AB, κ_BA, f_A and f_B, and their statistical errors by linear propagation."""
    estimate = estimate_kappas(a, b, seed=seed).default
    kappa, stat = np.array([[k.value, k.stat] for k in (estimate.kappa_ab, estimate.kappa_ba)]).T
    shares = np.array(fractions(*kappa))
    slopes = (np.array(fractions(*(kappa[:, None] + 1e-6 * np.eye(2)))) - shares[:, None]) / 1e-6
    covariance = np.corrcoef(estimate.stat_draws.T) * np.outer(stat, stat)
    return [*kappa, *shares], [*stat, *np.sqrt(np.diag(slopes @ covariance @ slopes.T))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntuples", nargs=2)
    parser.add_argument("--jets", type=int, nargs="+", default=[3000, 10_000])
    parser.add_argument("--draws", type=int, default=200)
    options = parser.parse_args()
    ntuples, rng = [load(path) for path in options.ntuples], np.random.default_rng(1)
    print("| Statistical error / scatter | κ_AB | κ_BA | f_A | f_B | Known to |\n|---|---|---|---|---|---|")
    for jets in options.jets:
        disjoint = min(event.size for *_, event in ntuples) // jets
        for name, count in (("disjoint", disjoint), ("drawn", options.draws)):
            trials = []
            for index in range(count):
                pair = []
                for multiplicity, weight, event in ntuples:
                    events = event.max() + 1
                    size = jets * events // event.size
                    chosen = (
                        index * size + np.arange(size)
                        if name == "disjoint"
                        else rng.integers(events, size=size)
                    )
                    pair.append(histogram(multiplicity, weight, np.bincount(chosen, minlength=events)[event]))
                trials.append(measure(*pair, index))
            values, errors = np.moveaxis(trials, 1, 0)
            ratios = np.sqrt(np.mean(errors**2, axis=0)) / values.std(axis=0, ddof=1)
            cells = [f"{count} {name} samples of {jets:,} jets", *(f"{ratio:.2f}" for ratio in ratios)]
            print("|", " | ".join(cells), f"| {(2 * count - 2) ** -0.5:.0%} |", flush=True)


if __name__ == "__main__":
    main()
