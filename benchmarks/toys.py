"""Coverage, bias and status of the κ estimators on toys with known κ, clean and with faults.

    python benchmarks/toys.py [--toys 10] [--fault-toys 4] [--paper-toys 0] [--seed 0] [--families NAME ...]

Prints the tables of docs/validation/estimators.md. Both κ of a toy count.
"""

import argparse
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np
from toy_samples import DESIGN, DESIGN_FAULTS, FAMILIES, FAULTS, UNSEEN, WEIGHTS, make_toy

from jettopics.topics.kappa import EstimatorSettings, InseparableError, estimate_kappas

SIZES = (1_000, 10_000, 100_000, 1_000_000)
HEADER = ["Jets a sample", *(f"{jets:,}" for jets in SIZES), "All", "Counted"]
# Shorter chains than usual add under a tenth of an error of noise.
WITH_PAPER = EstimatorSettings(include=("skew-normal",), min_ess=200, max_steps=3000)
ESTIMATORS = ("default", "roc-fit", "anchor-bin", "skew-normal")
COLUMNS = "family jets kind estimator status noted levels_off both_level miss pull worst_pull width"


def run(families: list[str], kinds: Iterable[str], toys: int, paper_toys: int, seed: int) -> np.recarray:
    """One row for each κ of each estimator of each toy. A pull is the miss over that side of the interval."""
    rows, outcomes = [], Counter()
    for family, jets, kind, index in itertools.product(families, SIZES, kinds, range(toys)):
        rng = np.random.default_rng(
            [seed, list(FAMILIES).index(family), jets, [*WEIGHTS, *FAULTS].index(kind), index]
        )
        toy = make_toy(family, jets, kind, rng)
        settings = WITH_PAPER if index < paper_toys else EstimatorSettings()
        try:
            result = estimate_kappas(toy.a, toy.b, settings, smeared=kind == "smeared", seed=index)
        except InseparableError:
            outcomes["refused"] += 1
            continue
        outcomes.update([f"set by {result.default.estimator}", result.status])
        for name, estimate in (result.estimates | {"default": result.default}).items():
            value, low, high = np.array(
                [[k.value, k.low, k.high] for k in (estimate.kappa_ab, estimate.kappa_ba)]
            ).T
            miss = value - toy.kappa
            pulls = abs(miss) / np.maximum(np.where(miss > 0, value - low, high - value), 1e-12)
            labels = (family, jets, kind, name, result.status, bool(result.notes))
            for side in range(2):
                truth = toy.levels_off[side], toy.levels_off.all()
                rows.append((*labels, *truth, miss[side], pulls[side], pulls.max(), (high - low)[side]))
    print("\nToys:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return np.rec.fromrecords(rows, names=COLUMNS.split())


def coverage(rows: np.recarray) -> str:
    return " / ".join(f"{100 * np.mean(rows.pull < times):.0f}" for times in (1, 2))


def accuracy(rows: np.recarray) -> str:
    return f"{rows.miss.mean():+.3f}, {np.sqrt(np.mean(rows.miss**2)):.3f} ({coverage(rows)})"


def width(rows: np.recarray) -> str:
    return f"{np.median(rows.width):.4f}"


def share_ok(rows: np.recarray) -> str:
    return f"{100 * np.mean(rows.status == 'ok'):.0f}"


def share_noted(rows: np.recarray) -> str:
    return f"{100 * np.mean(rows.noted):.0f}"


def share_misleading(rows: np.recarray) -> str:
    return f"{100 * np.mean((rows.status == 'ok') & (rows.worst_pull > 3)):.1f}"


def print_table(title: str, summary: Callable[[np.recarray], str], groups: dict[str, np.recarray]) -> None:
    print(f"\n{title}\n")
    lines = [HEADER, ["---"] * len(HEADER)]
    for name, rows in groups.items():
        parts = [*(rows[rows.jets == jets] for jets in SIZES), rows]
        if rows.size:
            lines.append([name, *(summary(part) if part.size else "–" for part in parts), str(rows.size)])
    for cells in lines:
        print("| " + " | ".join(cells) + " |")


def by_design(rows: np.recarray, name: str) -> dict[str, np.recarray]:
    sets = {"design": DESIGN, "unseen": UNSEEN}
    return {f"{name}, {title} families": rows[np.isin(rows.family, list(own))] for title, own in sets.items()}


def report_clean(rows: np.recarray) -> None:
    default = rows[rows.estimator == "default"]
    level, falling = default[default.levels_off], default[~default.levels_off]
    print_table(
        "Coverage of the default's interval / of twice the interval, in percent",
        coverage,
        {"all": default}
        | by_design(level, "levelled")
        | by_design(falling, "not levelled")
        | {f"all, {kind}": default[default.kind == kind] for kind in WEIGHTS}
        | {f"all, {family.replace('_', ' ')}": default[default.family == family] for family in FAMILIES},
    )
    print_table("Median length of the interval", width, {"levelled": level, "not levelled": falling})
    print_table(
        "Bias, RMS error (coverage) where the ratio levels off",
        accuracy,
        {name: rows[rows.levels_off & (rows.estimator == name)] for name in ESTIMATORS},
    )
    print_table("The same where it does not", accuracy, {"default": falling})
    print_table(
        "Share of κ in a result that is ok, in percent",
        share_ok,
        by_design(default[default.both_level], "both levelled")
        | {"not levelled": falling}
        | by_design(falling, "not levelled"),
    )
    print_table("Share of results with a note, in percent", share_noted, {"clean": default})
    print_table(
        "Share of results that are ok and over 3σ off, in percent", share_misleading, {"clean": default}
    )


def report_faults(rows: np.recarray) -> None:
    default = rows[rows.estimator == "default"]
    seen = np.isin(default.kind, DESIGN_FAULTS)
    groups = {kind: default[default.kind == kind] for kind in FAULTS}
    groups |= by_design(default[seen], "design faults") | by_design(default[~seen], "unseen faults")
    groups["all"] = default
    print_table("Share of results that are ok and over 3σ off, in percent", share_misleading, groups)
    print_table("Coverage, in percent", coverage, groups)
    print_table("Share of results that are ok, in percent", share_ok, groups)
    print_table("Share of results with a note, in percent", share_noted, groups)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--toys", type=int, default=10, help="for each family, size and kind of input")
    parser.add_argument("--fault-toys", type=int, default=4, help="for each family, size and fault")
    parser.add_argument(
        "--paper-toys", type=int, default=0, help="of the clean toys, the skew-normal fit reads this many"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    options = parser.parse_args()
    if options.toys:
        report_clean(run(options.families, WEIGHTS, options.toys, options.paper_toys, options.seed))
    if options.fault_toys:
        report_faults(run(options.families, FAULTS, options.fault_toys, 0, options.seed))
    print(f"{time.process_time() / 60:.1f} CPU-minutes")


if __name__ == "__main__":
    main()
