"""Coverage, bias and RMS error of the κ estimators on toys with known κ.

    python benchmarks/toys.py [--toys 20] [--paper-toys 2] [--seed 0] [--families NAME ...]

Prints the tables of docs/estimators.md. Both κ of a toy count, each only if its true ratio levels off.
"""

from __future__ import annotations

import argparse
import itertools
import time
from collections import Counter

import numpy as np
from toy_samples import DESIGN, FAMILIES, UNSEEN, WEIGHTS, make_toy

from jettopics.topics.kappa import EstimatorSettings, InseparableError, estimate_kappas

SIZES = (1_000, 10_000, 100_000, 1_000_000)
FAST = EstimatorSettings(skip=("skew-normal",))
# Shorter chains than usual add under a tenth of an error of noise.
ALL = EstimatorSettings(min_ess=200, max_steps=3000)
ESTIMATORS = ("default", "roc-fit", "anchor-bin", "skew-normal")
COLUMNS = "family jets kind estimator all_ran levels_off called_level miss error stat"


def run(families: list[str], toys: int, paper_toys: int, seed: int) -> np.recarray:
    """One row for each κ of each estimator of each toy."""
    rows, outcomes = [], Counter()
    for family, jets, kind, index in itertools.product(families, SIZES, WEIGHTS, range(toys)):
        rng = np.random.default_rng(
            [seed, list(FAMILIES).index(family), jets, list(WEIGHTS).index(kind), index]
        )
        toy = make_toy(family, jets, kind, rng)
        settings = ALL if index < paper_toys else FAST
        try:
            result = estimate_kappas(toy.a, toy.b, settings, smeared=kind == "smeared", seed=index)
        except InseparableError:
            outcomes["refused"] += 1
            continue
        outcomes[f"set by {result.default.estimator}"] += 1
        all_ran = set(result.estimates) >= set(ESTIMATORS[1:])
        outcomes["read by all four estimators"] += all_ran
        for name, estimate in (result.estimates | {"default": result.default}).items():
            sides = (estimate.kappa_ab, estimate.anchor_ab), (estimate.kappa_ba, estimate.anchor_ba)
            for (kappa, anchor), truth, levels_off in zip(sides, toy.kappa, toy.levels_off, strict=True):
                # The paper quotes the spread of the posterior alone.
                error = kappa.stat if name == "skew-normal" else kappa.error
                labels = (family, jets, kind, name, all_ran, levels_off, anchor.levelled)
                rows.append((*labels, kappa.value - truth, error, kappa.stat))
    print("Toys:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return np.rec.fromrecords(rows, names=COLUMNS.split())


def coverage(rows: np.recarray) -> str:
    if rows.size == 0:
        return "–"
    return " / ".join(f"{100 * np.mean(abs(rows.miss) < sigmas * rows.error):.0f}" for sigmas in (1, 2))


def accuracy(rows: np.recarray) -> str:
    return (
        f"{rows.miss.mean():+.3f}, {np.sqrt(np.mean(rows.miss**2)):.3f} ({coverage(rows)})"
        if rows.size
        else "–"
    )


def print_table(title: str, header: list[str], lines: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for cells in (header, ["---"] * len(header), *lines):
        print("| " + " | ".join(cells) + " |")


def report(rows: np.recarray) -> None:
    sizes = [f"{jets:,}" for jets in SIZES]
    default = rows[rows.estimator == "default"]
    level = default[default.levels_off]
    of_size = [*(level.jets == jets for jets in SIZES), True]
    groups = {}
    for title, families in (("design", DESIGN), ("unseen", UNSEEN)):
        groups |= {family.replace("_", " "): level.family == family for family in families}
        groups[f"**all {title} families**"] = np.isin(level.family, list(families))
    groups |= {f"all, {kind}": level.kind == kind for kind in WEIGHTS}
    print_table(
        "Coverage of the default's 1σ / 2σ interval, in percent",
        ["Jets a sample", *sizes, "All", "κ counted"],
        [
            [name, *(coverage(level[chosen & size]) for size in of_size), str(chosen.sum())]
            for name, chosen in groups.items()
            if chosen.any()
        ],
    )

    for title, chosen, names in (
        ("all toys", rows[rows.levels_off], ESTIMATORS[:3]),
        ("toys read by all four", rows[rows.levels_off & rows.all_ran], ESTIMATORS),
    ):
        by_size = [chosen[chosen.jets == jets] for jets in SIZES]
        print_table(
            f"Bias, RMS error (coverage): {title}",
            ["Jets a sample", *sizes],
            [[name, *(accuracy(part[part.estimator == name]) for part in by_size)] for name in names]
            + [["κ counted", *(str((part.estimator == "default").sum()) for part in by_size)]],
        )

    by_size = [default[default.jets == jets] for jets in SIZES]
    print_table(
        "Share of κ reported as upper limits, in percent",
        ["Jets a sample", *sizes],
        [
            [
                name,
                *(f"{100 * np.mean(~part.called_level[part.levels_off == truth]):.0f}" for part in by_size),
            ]
            for name, truth in (("true ratio levels off", True), ("it does not", False))
        ],
    )
    print(f"\nWhere it does not level off: {accuracy(default[~default.levels_off])}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--toys", type=int, default=20, help="for each family, size and kind of input")
    parser.add_argument(
        "--paper-toys", type=int, default=2, help="of which the skew-normal fit reads this many"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    options = parser.parse_args()
    report(run(options.families, options.toys, options.paper_toys, options.seed))
    print(f"{time.process_time() / 60:.1f} CPU-minutes")


if __name__ == "__main__":
    main()
