"""Compare generation with and without its shortcuts: the same physics, and more of it per CPU-second?

    python benchmarks/generation_bias.py pp --jets 100000
    python benchmarks/generation_bias.py pbpb --jets 20000
    python benchmarks/generation_bias.py mpi --jets 10000
    python benchmarks/generation_bias.py embedded --jets 3000

The jets are split as in arXiv:2204.00641, 37% γ+jet and 63% dijet. The two ways use different seeds.
All errors treat the hard scattering, not the jet, as the independent unit.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np
from scipy import sparse, stats

from jettopics.generation import (
    Acceptance,
    EarlyStopping,
    GeneratorSettings,
    MediumSettings,
    Process,
    generate_events,
)
from jettopics.generation.background import embed, widen
from jettopics.reconstruction import JetSettings, Ntuple, SubtractionSettings, read_ntuple, reconstruct
from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa import estimate_kappas

PAPER_MIX: dict[Process, float] = {"gamma-jet": 0.37, "dijet": 0.63}
SYSTEMS = {
    "pp": (False, None),
    "pbpb": (False, MediumSettings()),
    "mpi": (True, None),
    "embedded": (False, None),
}
# As in the preset, so that this also tests the shortcuts together with biased sampling.
EMBEDDED_SAMPLING = {"pthat_min": 40, "pthat_bias": 3}
# Only to choose the number of events.
JETS_PER_EVENT = {"gamma-jet": (0.118, 0.062), "dijet": (0.272, 0.106)}


@dataclass(frozen=True)
class Sample:
    ntuple: Ntuple
    seconds: float

    def __getitem__(self, column: str) -> np.ndarray:
        return ak.to_numpy(self.ntuple.jets[column])

    def rates(self, content: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sum per event of `content`, which has one row per jet, and its covariance."""
        events = self.ntuple.info.events
        jets = np.arange(len(self.ntuple))
        _, owner = np.unique(self["event"], return_inverse=True)
        per_event = sparse.csr_array((self["weight"], (owner, jets))) @ content.astype(float)
        mean = per_event.sum(axis=0) / events
        return mean, (per_event.T @ per_event / events - np.outer(mean, mean)) / events

    def mean(self, values: np.ndarray, among: np.ndarray | bool = True) -> tuple[float, float]:
        """The mean of `values` over the jets picked by `among`, and its error."""
        picked = np.broadcast_to(among, values.shape)
        (total, jets), covariance = self.rates(np.column_stack([values * picked, picked]))
        slope = np.array([1, -total / jets]) / jets
        return total / jets, np.sqrt(slope @ covariance @ slope)

    def rate(self, picked: np.ndarray) -> tuple[float, float]:
        """How many jets per event are picked, and its error."""
        mean, covariance = self.rates(picked[:, None])
        return mean[0], np.sqrt(covariance[0, 0])


def make_sample(
    name: str,
    process: Process,
    events: int,
    seed: int,
    keep: Path | None,
    generator: GeneratorSettings = GeneratorSettings(),
    medium: MediumSettings | None = None,
    cuts: JetSettings = JetSettings(),
) -> Sample:
    """Generate and reconstruct, or read the sample of this name and size from the folder `keep`."""
    path = keep / f"{name}_{process}_{events}events.root" if keep else None
    if path and path.exists():
        return Sample(read_ntuple(path), float(path.with_suffix(".seconds").read_text()))
    acceptance = Acceptance(*cuts.pt, cuts.eta_max, cuts.radius, cuts.photon_pt_min, cuts.photon_eta_max)

    def run(count: int) -> Ntuple:
        signal = widen(acceptance) if cuts.subtraction else acceptance
        batches = generate_events(
            process, count, seed=seed, generator=generator, medium=medium, acceptance=signal
        )
        if cuts.subtraction:
            stopping = EarlyStopping(process, signal, generator) if generator.shortcuts else None
            batches = embed(batches, seed=seed, acceptance=acceptance, stopping=stopping)
        return reconstruct(batches, process, cuts)

    run(50)  # Imports and compilation are not timed.
    start = time.process_time()
    sample = Sample(run(events), time.process_time() - start)
    if path:
        path.with_suffix(".seconds").write_text(str(sample.seconds))
        sample.ntuple.write(path)
    return sample


def effective_jets(weight: np.ndarray) -> float:
    return weight.sum() ** 2 / np.sum(weight**2)


def compare_numbers(plain: Sample, short: Sample) -> None:
    print(f"{'':34}{'plain':>22}{'shortcuts':>22}{'pull':>7}{'gain':>7}")
    lowest, high, highest = np.quantile(plain["multiplicity"], [0.02, 0.98, 0.998])
    measures = {
        "jets per event": lambda s: s.rate(s["pt"] > 0),
        f"  with multiplicity ≤ {lowest:.0f}": lambda s: s.rate(s["multiplicity"] <= lowest),
        f"  with multiplicity ≥ {high:.0f}": lambda s: s.rate(s["multiplicity"] >= high),
        f"  with multiplicity ≥ {highest:.0f}": lambda s: s.rate(s["multiplicity"] >= highest),
        "mean multiplicity": lambda s: s.mean(s["multiplicity"]),
        "mean mass": lambda s: s.mean(s["mass"]),
        "gluon fraction": lambda s: s.mean(s["label"] == 21),
        "unlabelled fraction": lambda s: s.mean(s["label"] == 0),
    }
    for name, measure in measures.items():
        (a, da), (b, db) = measure(plain), measure(short)
        gain = (da / a) ** 2 * plain.seconds / ((db / b) ** 2 * short.seconds)
        print(
            f"{name:34}{a:12.5g} ±{da:8.2g}{b:12.5g} ±{db:8.2g}{(b - a) / np.hypot(da, db):7.1f}{gain:7.2f}"
        )
    a, b = (s.ntuple.info.cross_section for s in (plain, short))
    print(f"{'cross-section, pb':34}{a:12.5g}{b:22.5g}{b / a - 1:+17.2%}")


def compare_distributions(plain: Sample, short: Sample) -> float:
    """Print χ² of the jets per event, in bins that are finer in both tails. Return the smallest p-value."""
    p_values = []
    levels = [0.005, 0.02, *np.linspace(0.05, 0.95, 19), 0.98, 0.995]
    for column in ("multiplicity", "pt", "eta", "mass", "zg"):
        edges = np.unique(np.nanquantile(plain[column], levels))
        (a, cov_a), (b, cov_b) = (
            s.rates(np.digitize(s[column], edges, right=True)[:, None] == np.arange(len(edges) + 1))
            for s in (plain, short)
        )
        chi2 = (a - b) @ np.linalg.solve(cov_a + cov_b, a - b)
        p_values.append(stats.chi2.sf(chi2, len(a)))
        print(f"{column:14} χ² = {chi2:5.1f} for {len(a)} bins, p = {p_values[-1]:.2f}")
    return min(p_values)


def multiplicity_histogram(sample: Sample) -> Histogram:
    edges = np.arange(151) - 0.5
    sums = (np.histogram(sample["multiplicity"], edges, weights=sample["weight"] ** n)[0] for n in (1, 2))
    return Histogram(edges, *sums)


def compare_kappas(samples: dict[str, dict[Process, Sample]]) -> None:
    print("\nκ, its statistical error, and that error at a cost of 100 CPU-seconds")
    for way, pair in samples.items():
        result = estimate_kappas(*map(multiplicity_histogram, pair.values()))
        scale = np.sqrt(sum(sample.seconds for sample in pair.values()) / 100)
        for name, estimate in result.estimates.items():
            cells = [
                f"{k.value:.3f} ± {k.stat:.3f} ({k.stat * scale:.3f})"
                for k in (estimate.kappa_ab, estimate.kappa_ba)
            ]
            print(f"{way:10} {name:12} κ_AB {cells[0]}   κ_BA {cells[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("--jets", type=int, default=100_000, help="for each of the two ways")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", nargs="+", choices=PAPER_MIX, default=list(PAPER_MIX))
    parser.add_argument("--keep", type=Path, help="a folder in which to store and find the samples")
    arguments = parser.parse_args()
    mpi, medium = SYSTEMS[arguments.system]
    embedded = arguments.system == "embedded"
    cuts = JetSettings(subtraction=SubtractionSettings() if embedded else None)
    samples: dict[str, dict[Process, Sample]] = {"plain": {}, "shortcuts": {}}
    for process in arguments.processes:
        events = int(
            round(
                arguments.jets * PAPER_MIX[process] / JETS_PER_EVENT[process][medium is not None or embedded],
                -3,
            )
        )
        print(f"\n{arguments.system} {process}, {events} events each way")
        for shortcuts, way in enumerate(samples):
            generator = GeneratorSettings(
                mpi=mpi,
                shortcuts=bool(shortcuts),
                stable_ctau=1000,
                **(EMBEDDED_SAMPLING if embedded else {}),
            )
            name = f"{arguments.system}_{way}" + (f"_seed{arguments.seed}" if arguments.seed else "")
            seed = 1000 * arguments.seed + 10 * (process == "dijet") + shortcuts
            sample = samples[way][process] = make_sample(
                name, process, events, seed, arguments.keep, generator, medium, cuts
            )
            weight = sample["weight"]
            print(
                f"{way}: {len(weight)} jets, {effective_jets(weight):.0f} effective, "
                f"{np.mean(weight > 2):.2%} with a weight above 2, {sample.seconds:.0f} CPU-s, "
                f"{sample.ntuple.info.failed_events} failed events"
            )
        compare_numbers(samples["plain"][process], samples["shortcuts"][process])
        compare_distributions(samples["plain"][process], samples["shortcuts"][process])
    print("\nThe gain is the plain variance over that with shortcuts, at the same CPU time.")
    if arguments.processes == list(PAPER_MIX):
        compare_kappas(samples)


if __name__ == "__main__":
    main()
