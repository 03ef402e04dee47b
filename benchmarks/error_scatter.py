"""Do the errors of topics, substructure and modification match the scatter between samples?

    python benchmarks/error_scatter.py PP_GAMMA_JET PP_DIJET PBPB_GAMMA_JET PBPB_DIJET [--jets N]

Large ntuples are split into disjoint samples, which are independent but few. So they also serve as a
population, from which many more samples are drawn by event, with replacement.
"""

import argparse
from collections import defaultdict

import numpy as np

from jettopics.analysis import Study, compare, fill, fit, plan
from jettopics.reconstruction import Ntuple, read_ntuple
from jettopics.reconstruction.flat import Lists


def sample(ntuple, events, chosen):
    rows = events.take(chosen)
    jets = ntuple.jets[rows["row"]]
    jets["event"] = rows.owner
    return Ntuple(jets, ntuple.info)


def by_event(ntuple):
    _, owner = np.unique(ntuple.jets.event, return_inverse=True)
    return Lists({"row": np.arange(len(ntuple))}, np.asarray(owner), int(owner[-1]) + 1)


def curves(samples, seed):
    """Each group of numbers as rows of value, statistical error and total error."""
    systems = {name: {"a": f"{name} a", "b": f"{name} b", "link": False} for name in ("pp", "pbpb")}
    names = [system[role] for system in systems.values() for role in "ab"]
    planned = plan(
        Study(seed=seed, systems=systems, analysis={"match_spectra": False}),
        in_memory=dict(zip(names, samples, strict=True)),
    )
    found = compare(planned, fit(planned, fill(planned, progress=False), workers=1, progress=False))
    results, (modification,) = found.results, found.modification

    def rows(records):
        both = [curve for record in records for curve in (record.quark_like, record.gluon_like)]
        return np.hstack([[curve.values, curve.stat, curve.errors] for curve in both])

    for result in results:
        fractions = (result.fraction_a, result.fraction_b)
        yield f"{result.system} fractions", np.array([[f.value, f.stat, f.error] for f in fractions]).T
        yield f"{result.system} topics", rows([result.substructure["multiplicity"]])
        yield f"{result.system} substructure", rows(list(result.substructure.values())[1:])
    yield "modification", rows(modification.ratios.values())


def ratios(trials):
    """The median over bins of the typical error over the scatter: statistical, and total."""
    values, stat, total = np.moveaxis(np.array(trials), 1, 0)
    filled = np.isfinite(values).all(axis=0) & (values != 0).all(axis=0)
    scatter = values[:, filled].std(axis=0, ddof=1)
    return [np.median(np.sqrt(np.mean(error[:, filled] ** 2, axis=0)) / scatter) for error in (stat, total)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntuples", nargs=4)
    parser.add_argument("--jets", type=int, default=10_000)
    parser.add_argument("--draws", type=int, default=60)
    arguments = parser.parse_args()
    ntuples = [read_ntuple(path) for path in arguments.ntuples]
    events = [by_event(ntuple) for ntuple in ntuples]
    sizes = [arguments.jets * lists.size // len(lists.owner) for lists in events]
    rng = np.random.default_rng(1)
    plans = {
        "disjoint": (
            min(lists.size // n for lists, n in zip(events, sizes, strict=True)),
            lambda i, n, _: i * n + np.arange(n),
        ),
        "drawn": (arguments.draws, lambda _, n, of: rng.integers(of, size=n)),
    }
    for name, (count, choose) in plans.items():
        groups = defaultdict(list)
        for i in range(count):
            parts = zip(ntuples, events, sizes, strict=True)
            for group, rows in curves(
                [sample(ntuple, lists, choose(i, n, lists.size)) for ntuple, lists, n in parts], i
            ):
                groups[group].append(rows)
        print(
            f"\n{count} {name} samples of {arguments.jets} jets; a ratio is known to {(2 * count - 2) ** -0.5:.0%}"
        )
        print("| | stat / scatter | total / scatter |\n|---|---|---|")
        for group, trials in groups.items():
            print("| {} | {:.2f} | {:.2f} |".format(group, *ratios(trials)), flush=True)


if __name__ == "__main__":
    main()
