"""The topics' modification against that of labelled jets.

jettopics run spectra --out DIR; python benchmarks/modification.py DIR [embedded]
"""

import sys

import numpy as np

from jettopics.analysis import load_results

COMPARED = [("quark_like", "quark_a"), ("quark_like", "quark_b"), ("gluon_like", "gluon_b")]
# Bins with a larger relative error say little.
NOISIEST = 0.1


def cell(ratios, topic, labelled):
    """The median distance and the rms pull, over the bins of all entries."""
    distances, pulls = [], []
    for one in ratios:
        found, true = getattr(one, topic), one.labelled[labelled]
        used = np.isfinite(true.values) & (found.errors < NOISIEST * found.values)
        distances.extend(found.values[used] / true.values[used] - 1)
        pulls.extend((found.values - true.values)[used] / np.hypot(found.errors, true.stat)[used])
    return f"{np.median(np.abs(distances)):.1%} ({np.sqrt(np.mean(np.square(pulls))):.1f})"


def main(folder, background="none"):
    results = load_results(folder)
    entries = results.select(background=background, observable=results.results[0].observable).modification
    print("| Observable | Quarks of γ+jet | Quarks of dijets | Gluons of dijets |\n|---|---|---|---|")
    for name in entries[0].ratios:
        ratios = [entry.ratios[name] for entry in entries]
        print(f"| `{name}` |", " | ".join(cell(ratios, *pair) for pair in COMPARED), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
