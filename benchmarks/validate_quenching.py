"""Set the energy loss against tables from PYQUEN 1.5.4, and the medium with no loss against pp.

    python benchmarks/validate_quenching.py [partons] [jets] [off] [--tables FOLDER]

A pull is the difference over the statistical errors of both sides. The exit status is 1 if a check fails.
"""

import argparse
import csv
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
from generation_bias import Sample, compare_distributions, make_sample
from scipy import stats

from jettopics.generation import GeneratorSettings, MediumSettings, Process
from jettopics.generation.medium.geometry import Collisions
from jettopics.generation.medium.plasma import make_plasma
from jettopics.generation.medium.pyquen import walk
from jettopics.reconstruction import JetSettings, standard_observables

Measurement = tuple[float, float]

PDG_IDS = {"quark": 1, "charm": 4, "bottom": 5, "gluon": 21}
EVENTS: dict[Process, tuple[int, int]] = {"dijet": (60_000, 100_000), "gamma-jet": (80_000, 120_000)}
WINDOWS = {"dijet": (80, 160), "gamma-jet": (30, math.inf)}
RATIO_TOLERANCES = {
    "jets_per_event_80_100": 0.10,
    "multiplicity": 0.08,
    "mass": 0.08,
    "x_jgamma": 0.05,
    "x_jgamma_jetpt_above_30": 0.05,
}
SHAPE_TOLERANCES = {"dijet": 0.10, "gamma-jet": 0.20}
FRACTION_TOLERANCE = 0.03
# Of all 270 pulls, the largest exceeds this once in sixty runs.
LARGEST_PULL = 4.0


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def reference(row: dict[str, str], column: str) -> Measurement:
    return float(row[column]), float(row[f"{column}_err"])


def pull(ours: Measurement, theirs: Measurement) -> float:
    return (ours[0] - theirs[0]) / (math.hypot(ours[1], theirs[1]) or 1)


def verdict(passed: bool) -> str:
    return "ok" if passed else "FAILED"


def one_parton(
    medium: walk.Medium, b: float, pt: float, eta: float, phi: float, mass: float, pid: int
) -> dict[str, float]:
    before = pt * np.array([math.cos(phi), math.sin(phi), math.sinh(eta)])
    passage = medium.cross(np.array([[*before, mass, pid]]), b)
    after, tally = passage.momenta[0], passage.tallies[0]
    outside = 0.0
    for _, px, py, pz in passage.gluons:
        turn = math.remainder(math.atan2(py, px) - phi, 2 * math.pi)
        if math.hypot(math.asinh(pz / math.hypot(px, py)) - eta, turn) > 0.4:
            outside += math.hypot(px, py, pz)
    return {
        "de_mean": math.hypot(*before, mass) - math.hypot(*after, mass),
        "n_scatterings": tally[walk.SCATTERINGS],
        "n_gluons": len(passage.gluons),
        "de_radiative": tally[walk.RADIATED],
        "de_collisional": tally[walk.COLLIDED],
        "e_out_of_cone": outside,
        "kt2": round(after @ after - (after @ before) ** 2 / (before @ before), 9),
        "frac_thermalised": tally[walk.THERMALISED],
        "frac_unscattered": tally[walk.SCATTERINGS] == 0,
    }


def parton_pulls(
    row: dict[str, str], partons: int, rng: np.random.Generator
) -> tuple[float, dict[str, float]]:
    """Our mean energy loss for one row of the table, and the pull of each column."""
    settings = MediumSettings.model_validate(
        {"impact_parameter": (row["b_min"], row["b_max"]), "angles": row["angles"], "loss": row["loss"]}
    )
    medium, collisions = walk.Medium(settings, make_plasma(settings), rng), Collisions("Pb", settings)
    pt, eta, mass = (float(row[name]) for name in ("pt", "eta", "mass"))
    results = [
        one_parton(medium, collisions.draw(rng), pt, eta, phi, mass, PDG_IDS[row["parton"]])
        for phi in rng.uniform(0, 2 * math.pi, partons)
    ]
    columns = {name: np.array([result[name] for result in results], float) for name in results[0]}
    ours = {name: (values.mean(), stats.sem(values)) for name, values in columns.items()}
    loss = columns["de_mean"]
    ours["de_std"] = loss.std(), stats.sem((loss - loss.mean()) ** 2) / (2 * loss.std())
    pulls = {}
    for name, (value, error) in ours.items():
        # Where the table happens to hold none of a rare outcome, it lists an error of 0.
        theirs, their_error = reference(row, name)
        pulls[name] = pull(
            (value, error), (theirs, their_error or error * math.sqrt(partons / int(row["n_partons"])))
        )
    return loss.mean(), pulls


def check_partons(tables: Path, partons: int) -> bool:
    rng, by_column = np.random.default_rng(1), defaultdict(list)
    print(f"{'parton, pT, η, centrality, angles, loss':48}{'ΔE':>8}{'PYQUEN':>8}   largest pull")
    for row in read_table(tables / "parton_loss.csv"):
        loss, pulls = parton_pulls(row, partons, rng)
        for name, value in pulls.items():
            by_column[name].append(value)
        worst = max(pulls, key=lambda name: abs(pulls[name]))
        title = " ".join(row[name] for name in ("parton", "pt", "eta", "centrality", "angles", "loss"))
        print(f"{title:48}{loss:8.2f}{float(row['de_mean']):8.2f}{pulls[worst]:+7.1f} {worst}", flush=True)
    for name, values in by_column.items():
        print(f"{name:18} mean pull {np.mean(values):+.2f}, rms {np.sqrt(np.mean(np.square(values))):.2f}")
    largest = np.abs(list(by_column.values())).max()
    print(f"largest pull {largest:.1f}: {verdict(largest < LARGEST_PULL)}")
    return largest < LARGEST_PULL


def jet_measurements(sample: Sample, process: Process) -> dict[str, Measurement]:
    pt, label = sample["pt"], sample["label"]
    window = (pt > 80) & (pt < 100)
    found = {
        f"jets_per_event_{low}_{high}": sample.rate((pt > low) & (pt < high))
        for low, high in ((80, 100), (100, 120), (120, 160))
    }
    found |= {name: sample.mean(sample[name], window) for name in ("multiplicity", "mass")}
    found["labelled_fraction"] = sample.mean(label != 0, window)
    found["quark_fraction"] = sample.mean(label != 21, window & (label != 0))
    if process == "gamma-jet":
        found["x_jgamma"] = sample.mean(pt / sample["photon_pt"], window)
        found["x_jgamma_jetpt_above_30"] = sample.mean(pt / sample["photon_pt"])
    shape = standard_observables()["shape"]
    for low, ring in zip(shape.edges, shape.compute(sample.ntuple.jets).T, strict=False):
        found[f"shape_from_{low:.2f}"] = sample.mean(ring, window)
    return found


def check_jets(tables: Path, process: Process, keep: Path | None) -> bool:
    low, high = WINDOWS[process]
    cuts = JetSettings(pt=(low, high))
    generator = GeneratorSettings(stable_ctau=1000)  # as in PYQUEN's tables
    pp, pbpb = (
        jet_measurements(
            make_sample(f"{name}_pt{low}-{high}", process, events, 100 + seed, keep, generator, medium, cuts),
            process,
        )
        for seed, (name, medium, events) in enumerate(
            zip(("pp", "pbpb"), (None, MediumSettings()), EVENTS[process], strict=True)
        )
    )
    print(
        f"\n{process + ', PbPb over pp (fractions: PbPb)':44}{'ours':>15}{'PYQUEN':>16}{'off by':>9}{'allowed':>9}"
    )
    passed = True
    for row in read_table(tables / "jet_summary.csv") + read_table(tables / "jet_shape.csv"):
        name = row.get("observable") or f"shape_from_{float(row['r_low']):.2f}"
        if (row["sample"], row["jets"]) != (process.replace("-", ""), "all") or name not in pp:
            continue
        if name.endswith("fraction"):
            ours, theirs = pbpb[name], reference(row, "pbpb")
            off, allowed = ours[0] - theirs[0], FRACTION_TOLERANCE
        else:
            ratio, theirs = pbpb[name][0] / pp[name][0], reference(row, "pbpb_over_pp")
            ours = ratio, ratio * math.hypot(*(side[name][1] / side[name][0] for side in (pp, pbpb)))
            off = ratio / theirs[0] - 1
            allowed = SHAPE_TOLERANCES[process] if "r_low" in row else RATIO_TOLERANCES.get(name, math.inf)
        passed &= abs(off) <= allowed
        judged = f"{allowed:9.2f} {verdict(abs(off) <= allowed)}" if allowed < math.inf else ""
        print(f"{name:44}{ours[0]:7.3f} ± {ours[1]:.3f}{theirs[0]:8.3f} ± {theirs[1]:.3f}{off:+9.3f}{judged}")
    print(f"mean multiplicity: {pp['multiplicity'][0]:.2f} in pp, {pbpb['multiplicity'][0]:.2f} in PbPb")
    return passed


def check_medium_off(keep: Path | None) -> bool:
    pp = make_sample("pp_shortcuts", "dijet", 40_000, 200, keep)
    off = make_sample("pbpb_no_loss", "dijet", 40_000, 201, keep, medium=MediumSettings(loss="none"))
    print(f'\nloss = "none" ({len(off.ntuple)} dijets) against pp ({len(pp.ntuple)}), with different seeds')
    passed = compare_distributions(pp, off) > 0.002
    print(verdict(passed))
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=["partons", "jets", "off"])
    parser.add_argument(
        "--tables", type=Path, default=Path(__file__).resolve().parents[2] / "shared/reference/pyquen"
    )
    parser.add_argument("--partons", type=int, default=16_000, help="per row of the table")
    parser.add_argument("--keep", type=Path, help="a folder in which to store and find the samples")
    arguments = parser.parse_args()
    checks = {
        "partons": lambda: [check_partons(arguments.tables, arguments.partons)],
        "jets": lambda: [check_jets(arguments.tables, process, arguments.keep) for process in EVENTS],
        "off": lambda: [check_medium_off(arguments.keep)],
    }
    results = [passed for name in arguments.checks for passed in checks[name]()]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
