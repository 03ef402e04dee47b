"""Linked results against the labels.

jettopics run benchmarks/linking.toml --out DIR; python benchmarks/linking.py DIR

It also takes a finished run of any other study that links labelled jets, such as `embedded`.
"""

import sys

import numpy as np

from jettopics.analysis import load_results
from jettopics.analysis.results.grouping import grouped

MEANS = ("multiplicity", "girth", "mass")


def mean(curve):
    return np.average(curve.centres, weights=curve.values * np.diff(curve.edges))


def worst_mean(result):
    """The largest relative distance of a topic's mean from that of the labelled dijets."""
    curves = [result.substructure[name] for name in MEANS if name in result.substructure]
    pairs = [
        (getattr(one, f"{kind}_like"), one.labelled[f"{kind}_b"])
        for one in curves
        for kind in ("quark", "gluon")
    ]
    return max((mean(topic) / mean(labelled) - 1 for topic, labelled in pairs), key=abs, default=np.nan)


def main(folder):
    results = load_results(folder)
    ratios = {raa.place: raa for raa in results.raa}
    print(
        "| System | Jet pT [GeV] | r | Labels | Independent | f_A | Labels | f_B | Labels "
        "| Worst mean | Routes apart | Status |"
    )
    print("|---" * 12 + "|")
    for one, *_ in grouped(results.results, lambda one: (one.system, one.background, one.pt)):
        cells = [one.title, "{:g}–{:g}".format(*one.pt)]
        if raa := ratios.get(one.place):
            alone = f"{raa.independent.ratio.value:.2f}" if raa.independent else ""
            cells += [raa.topics.ratio, f"{raa.truth.ratio.value:.3f}", alone]
        else:
            cells += [""] * 3
        for name in ("fraction_a", "fraction_b"):
            cells += [getattr(one, name), f"{getattr(one.truth, name).value:.3f}"]
        tension = one.link and one.link.tension
        cells += [
            f"{worst_mean(one):+.1%}".replace("-", "−"),
            "" if tension is None else f"{abs(tension):.1f}σ",
            one.status,
        ]
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main(sys.argv[1])
