"""Does the link hold in toys, and is it caught where its assumptions are false?

python benchmarks/linking_toys.py [--toys 40] [--jets 100000]

A toy jet is a quark or a gluon with a power-law spectrum. In the medium it loses a random share of its pT, more so a
gluon, and gains particles with what it loses. So the medium leaves no region of pure gluons.
"""

import argparse

import awkward as ak
import numpy as np

from jettopics.analysis import Study, compare, fill, fit, plan
from jettopics.reconstruction import JetSettings, Ntuple, NtupleInfo

EDGES = (100, 125, 160, 220)
# The quark share at 100 GeV, and the powers with which the spectra of quarks and of gluons fall.
PROCESSES = {"gamma-jet": (0.88, 4.6, 4.9), "dijet": (0.35, 5.2, 5.7)}
# Partons are drawn with this power, and weighted.
DRAWN = 3.5
FAULTS = {
    "none": {},
    "medium off": {"loss": 0},
    "γ+jet yield +20%": {"scale": 1.2},
    "γ+jet yield −20%": {"scale": 0.8},
    "r of γ+jet 1.5 times that of dijets": {"gluon_scale": 1.5},
    "r of γ+jet 0.67 times": {"gluon_scale": 0.67},
    "quarks of γ+jet 20% less suppressed": {"quark_scale": 1.2},
}


def toy_ntuple(seed, process, jets, loss=None, *, scale=1, quark_scale=1, gluon_scale=1, noise=0):
    """With `loss`, the mean of ln(pT before / pT after) of a quark, the ntuple records a medium."""
    rng = np.random.default_rng(seed)
    share, *powers = PROCESSES[process]
    quark = rng.random(jets) < share
    parton = 100 * (1 + rng.pareto(DRAWN - 1, jets))
    lost = rng.exponential(loss or 0, jets) * np.where(quark, 1, 2.25)
    pt = parton * np.exp(-lost)
    mean = np.where(quark, 16, 28) * (parton / 100) ** 0.3 * (1 + 0.6 * lost)
    shape = np.where(quark, 10, 18)
    columns = {
        "event": np.arange(jets),
        "weight": (parton / 100) ** (DRAWN - np.where(quark, *powers))
        * np.where(quark, quark_scale, gluon_scale),
        "label": np.where(quark, 2, 21),
        "pt": pt,
        "eta": rng.uniform(-1, 1, jets),
        "multiplicity": rng.poisson(mean * rng.gamma(shape, 1 / shape)) + rng.normal(0, noise, jets),
        "photon_pt": parton * rng.lognormal(0.1, 0.15, jets),
        "photon_eta": np.zeros(jets),
    }
    info = NtupleInfo(
        process=process,
        settings=JetSettings(pt=(EDGES[0], EDGES[-1])),
        source={} if loss is None else {"medium": {"loss": loss}},
        seeds=(seed,),
        events=jets,
        sum_of_weights=jets,
        cross_section=100 * scale,
    )
    return Ntuple(ak.zip(columns)[(pt > EDGES[0]) & (pt < EDGES[-1])], info)


def toy_system(seed, jets, loss=None, noise=0, **faults_of_a):
    return {
        "a": toy_ntuple(2 * seed, "gamma-jet", jets, loss, noise=noise, **faults_of_a),
        "b": toy_ntuple(2 * seed + 1, "dijet", jets, loss, noise=noise),
    }


def analysed(systems, edges=EDGES, **settings):
    """The results of toy systems by name. Keys of a system other than its ntuples are settings."""
    ntuples = {
        f"{name} {role}": one
        for name, own in systems.items()
        for role, one in own.items()
        if isinstance(one, Ntuple)
    }
    tables = {
        name: {key: f"{name} {key}" if f"{name} {key}" in ntuples else one for key, one in own.items()}
        for name, own in systems.items()
    }
    analysis = {"pt_bins": edges, "substructure": ["multiplicity"]} | settings.pop("analysis", {})
    study = Study.model_validate(
        {"systems": tables, "analysis": analysis, "estimator": {"estimator": "ratio-fit"}, **settings}
    )
    planned = plan(study, in_memory=ntuples)
    return compare(planned, fit(planned, fill(planned, progress=False), workers=1, progress=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toys", type=int, default=40)
    parser.add_argument("--jets", type=int, default=100_000, help="before the medium and the cuts")
    options = parser.parse_args()
    rows = {name: [] for name in FAULTS}
    for toy in range(options.toys):
        seeds = iter(range(100 * toy, 100 * toy + 100))
        systems = {"pp": toy_system(next(seeds), options.jets)}
        systems |= {
            name: toy_system(next(seeds), options.jets, **{"loss": 0.2, **fault})
            for name, fault in FAULTS.items()
        }
        systems = dict(
            zip(["pp", *(f"fault {at}" for at in range(len(FAULTS)))], systems.values(), strict=True)
        )
        for raa in analysed(systems).raa:
            found, miss = raa.topics.ratio, raa.topics.ratio.value - raa.truth.ratio.value
            side = found.value - found.low if miss > 0 else found.high - found.value
            rows[list(FAULTS)[int(raa.system.split()[1])]].append(
                (miss, found.error, abs(miss) / side, raa.status == "unreliable")
            )
    print(
        "| Fault | r minus labels | Its error | Unreliable | Covered at 1σ | Unreliable, or covered at 2σ |\n"
        + "|---" * 6
        + "|"
    )
    for name, found in rows.items():
        miss, error, pull, failed = np.transpose(found)
        shares = (failed.mean(), np.mean(pull < 1), np.mean((pull < 2) | (failed > 0)))
        print(
            f"| {name} | {miss.mean():+.3f} | {np.median(error):.3f} |",
            " | ".join(f"{one:.0%}" for one in shares),
            "|",
        )


if __name__ == "__main__":
    main()
