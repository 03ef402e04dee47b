"""The corrected results of the preset `detector` against those of its own true jets.

jettopics run detector --out DIR; python benchmarks/detector.py DIR
"""

import sys

import numpy as np

from jettopics.analysis import load_results


def main(folder):
    results = load_results(folder)
    levels = {"corrected": results, **results.beside}
    print(
        "| Level | pp: γ+jet | Dijet | PbPb: γ+jet | Dijet | r | R_AA of all jets | Status |\n"
        + "|---" * 8
        + "|"
    )
    for name, found in levels.items():
        cells = [share for result in found.results for share in (result.fraction_a, result.fraction_b)]
        cells += [found.raa[0].topics.ratio, found.raa[0].all, found.raa[0].status]
        print(f"| {name} |", " | ".join(map(str, cells)), "|")
    for observable in ("shape", "fragmentation"):
        for topic in ("quark_like", "gluon_like"):
            ratios = {
                name: getattr(found.modification[0].ratios[observable], topic)
                for name, found in levels.items()
            }
            true = ratios.pop("generated")
            for name, ratio in ratios.items():
                pulls = (ratio.values - true.values) / ratios["corrected"].stat
                print(
                    f"{observable}, {topic}, {name}: {np.round(ratio.values / true.values, 2)}, pulls {pulls.round(1)}"
                )


if __name__ == "__main__":
    main(sys.argv[1])
