"""How far the topic fractions of each observable lie from the parton labels, and why.

    python benchmarks/observables.py --system pp GAMMA.root DIJET.root \\
        --system pbpb GAMMA.root DIJET.root --system cool GAMMA.root DIJET.root --calibrate pbpb cool

    python benchmarks/observables.py --checks GAMMA.root DIJET.root

A quoted wildcard pools several ntuples. The labels only judge the results.
"""

import argparse
from dataclasses import replace

import numpy as np

from jettopics.analysis import Result, Study, analyze, compare, fill, fit, plan
from jettopics.reconstruction import Ntuple, read_ntuple, standard_observables
from jettopics.topics import InseparableError, Quantity

SEPARATING = [*(name for name, known in standard_observables().items() if not known.profile), "classifier"]


def distance(found: Quantity | None, labelled: Quantity) -> str:
    return (
        "" if found is None else f"{found.value - labelled.value:+.3f} ± {found.error:.3f}".replace("-", "−")
    )


def describe(name: str, results: list[Result]) -> None:
    found = next(result for result in results if result.truth)
    print(
        f"\n{name}: {found.a.effective_jets:.0f} and {found.b.effective_jets:.0f} effective jets, labelled "
        f"fractions {found.truth.fraction_a} and {found.truth.fraction_b}\n"
    )
    print("| Observable | f_A − label | f_B − label | κ_qg | κ_gq | Status |\n" + "|---" * 6 + "|")
    for result in results:
        cells = [""] * 4
        if truth := result.truth:
            cells = [
                distance(result.fraction_a, truth.fraction_a),
                distance(result.fraction_b, truth.fraction_b),
            ]
            cells += [str(kappa or "") for kappa in (truth.kappa_qg, truth.kappa_gq)]
        print("|", " | ".join([f"`{result.observable}`", *cells, result.status]), "|")
    print(
        "\n| Observable | Reducibility | Sample dependence | Unlabelled jets | Fit | Sum |\n"
        + "|---" * 6
        + "|"
    )
    for result in results:
        if result.truth and (by_cause := result.truth.distance):
            parts = np.transpose([list(by_cause[role].values()) for role in "ab"])
            cells = [f"{a:+.3f}, {b:+.3f}".replace("-", "−") for a, b in (*parts, parts.sum(axis=0))]
            print("|", " | ".join([f"`{result.observable}`", *cells]), "|")
    for result in results:
        if training := result.error_parts.get("training"):
            print(
                f"\nκ_AB = {result.kappa_ab}, κ_BA = {result.kappa_ba}; from training {np.round(training, 3)}"
            )


def classified(a: Ntuple, b: Ntuple, seed: int, observable: str = "classifier") -> Result | None:
    try:
        return analyze(
            a, b, observable=observable, substructure=[], estimator="ratio-fit", seed=seed
        ).results[0]
    except InseparableError:
        return None


def check_classifier(a: Ntuple, b: Ntuple, seed: int, pieces: int = 16) -> None:
    """One process must give no topics, and the errors must cover the scatter between independent samples."""

    def part(ntuple: Ntuple, index: int, parts: int, keep: object = True) -> Ntuple:
        return replace(ntuple, jets=ntuple.jets[(ntuple.jets.event % parts == index) & keep])

    pt, eta = np.asarray(b.jets.pt), np.abs(np.asarray(b.jets.eta))
    hard, forward = pt > np.median(pt), eta > np.median(eta)
    for name, keep in {"alike": True, "one cut to high pT": hard, "one cut to high |η|": forward}.items():
        for observable in ("multiplicity", "classifier"):
            found = classified(part(b, 0, 2, keep), part(b, 1, 2), seed, observable)
            print(f"Halves of B, {name}, {observable}: {'topics' if found else 'refused'}")
    count = 4 * pieces
    found = [
        classified(part(b, 2 * i, 2 * count), part(b, 2 * i + 1, 2 * count), seed + i) for i in range(count)
    ]
    print(f"{sum(result is None for result in found)} of {count} pairs of pieces of B are refused")

    results = [classified(part(a, i, pieces), part(b, i, pieces), seed + i) for i in range(pieces)]
    results = [result for result in results if result]
    print(f"{len(results)} of {pieces} pairs of pieces of A and B give topics")
    for name in ("kappa_ab", "kappa_ba", "fraction_a", "fraction_b"):
        values, errors = np.array(
            [(q.value, q.error) for q in (getattr(result, name) for result in results)]
        ).T
        print(f"{name}: scatter {values.std(ddof=1):.3f}, mean error {errors.mean():.3f}")
    print(
        "mean training error of κ:", np.mean([result.error_parts["training"] for result in results], axis=0)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--system", nargs=3, action="append", default=[], metavar=("NAME", "A", "B"))
    parser.add_argument("--calibrate", nargs=2, action="append", default=[], metavar=("NAME", "WITH"))
    parser.add_argument("--checks", nargs=2, metavar=("A", "B"), help="check the classifier instead")
    parser.add_argument("--observables", nargs="+", default=SEPARATING)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.checks:
        check_classifier(*map(read_ntuple, arguments.checks), arguments.seed)
        return
    if not arguments.system:
        parser.error("give --system or --checks")
    calibrations = dict(arguments.calibrate)
    study = Study.model_validate(
        {
            "seed": arguments.seed,
            "analysis": {
                "observable": arguments.observables,
                "substructure": [],
                "baselines": [],
                "match_spectra": False,
            },
            "systems": {
                name: {"a": a, "b": b, "calibration": calibrations.get(name), "link": False}
                for name, a, b in arguments.system
            },
        }
    )
    planned = plan(study)
    results = compare(planned, fit(planned, fill(planned))).results
    for name in study.systems:
        describe(
            name,
            [one for one in results if one.system == name],
        )
    for name, other in calibrations.items():
        print(
            f"\n{name}, converted with {other}\n\n| Observable | f_A − label | f_B − label |\n|---|---|---|"
        )
        for result in results:
            if result.system == name and (converted := result.parton_fractions):
                a, b = result.truth.fraction_a, result.truth.fraction_b
                print(
                    f"| `{result.observable}` | {distance(converted.fraction_a, a)} | "
                    f"{distance(converted.fraction_b, b)} |"
                )


if __name__ == "__main__":
    main()
