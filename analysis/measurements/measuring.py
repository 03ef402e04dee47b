"""From the samples of all systems and variations to the finished entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from itertools import islice
from typing import Any

import numpy as np

from jettopics.reconstruction import JetSettings, Ntuple, Observable
from jettopics.reconstruction.errors import InputError

from ..inputs.jet_sources import expand, holds_tree
from ..inputs.table import measured, selected_jets, selection_of
from ..output.progress import Progress
from ..results import Axis, Modification, Raa, Result
from ..shards.workers import Workers
from ..study.model import DetectorSettings, Study
from ..study.variations import variations
from .binning import substructure_edges
from .comparability import check_baselines
from .context import Context, Given
from .conversion import with_parton_fractions
from .from_histograms import histogram_catalogue, histogram_pairs
from .from_jets import jet_catalogue, jet_pairs, jet_sources
from .modification import modifications, with_missing_baselines_noted
from .pairs import demix
from .spectra import nuclear_modifications, with_spectra
from .systematics import with_systematics

SURVEYED_JETS = 5_000

Variants = Mapping[str | None, Context]
"""One system in the nominal study, which comes first and has no name, and in each variation."""


def _holds_jets(given: Given, context: Context) -> bool:
    if not isinstance(given, tuple):
        return isinstance(given, Ntuple)
    return bool(context.system.branches) or holds_tree(expand(given)[0])


def holds_jets(context: Context) -> bool:
    """Whether the system's samples hold single jets, and not histograms."""
    kinds = {role: _holds_jets(given, context) for role, given in context.samples.items()}
    system = context.system
    if len(set(kinds.values())) > 1:
        listed = ", ".join(
            f"{role} is {'an ntuple' if jets else 'a histogram'}" for role, jets in kinds.items()
        )
        raise InputError(f"system {context.name}: the samples must be of one kind, but {listed}")
    if kinds["a"] and (system.histograms or system.covariance_a or system.covariance_b):
        raise InputError(f"system {context.name}: histograms and covariances cannot be set beside ntuples")
    return kinds["a"]


def survey(contexts: Sequence[Context]) -> tuple[dict[str, Axis], dict[Any, np.ndarray]]:
    """Open and check every input, and find the axes and the bins of the substructure.

    The bins come from the first jets of every sample, so that all systems share them.
    """
    axes: dict[str, Axis] = {}
    first_jets: dict[str, list[np.ndarray]] = defaultdict(list)
    observables: dict[str, Observable] = {}
    selections: dict[str, JetSettings] = {}
    for context in contexts:
        if not holds_jets(context):
            next(histogram_pairs(context))
            axes |= histogram_catalogue(context).axes()
            continue
        sources = jet_sources(context)
        catalogue, _ = jet_catalogue(context, sources)
        axes |= catalogue.axes()
        observables |= catalogue.substructure
        if sources["a"].info:
            selections.setdefault(context.name, selection_of(sources["a"], context.cuts["a"]))
        for source in sources.values():
            wanted = catalogue.substructure.values()
            for jets in islice(selected_jets(source, wanted, {}, DetectorSettings(), 0), 1):
                for observable in wanted:
                    first_jets[observable.name].append(measured(observable, jets[:SURVEYED_JETS], source))
    if contexts:
        check_baselines(selections, contexts[0].study.baselines)
    return axes, {
        name: substructure_edges(observables[name], np.concatenate(parts))
        for name, parts in first_jets.items()
    }


def _measure_system(variants: Variants, edges: dict[Any, np.ndarray]) -> dict[str | None, list[Result]]:
    found: dict[str | None, list[Result]] = {}
    for name, context in variants.items():
        if name is not None and _is_untouched(context, variants[None]):
            found[name] = found[None]
            continue
        if holds_jets(context):
            pairs = jet_pairs(context, edges)
        elif context.cuts != variants[None].cuts:
            raise InputError(f"variations.{name}: the histograms of {context.name} cannot be cut differently")
        else:
            pairs = histogram_pairs(context)
        found[name] = [demix(pair, context.study.estimator, context.study.seed) for pair in pairs]
    return found


def _is_untouched(varied: Context, nominal: Context) -> bool:
    def inputs(context: Context) -> tuple[Any, ...]:
        files = [given if isinstance(given, tuple) else id(given) for given in context.samples.values()]
        return files, context.cuts, context.system, context.study.detector, context.study.estimator

    return inputs(varied) == inputs(nominal)


def measure(
    studies: Mapping[str | None, Study],
    systems: Sequence[Variants],
    edges: dict[Any, np.ndarray],
    workers: Workers,
    progress: Progress,
) -> tuple[list[Result], list[Modification], list[Raa]]:
    """Find the topics of each system independently, compare the systems, and add the systematic errors."""
    bar = progress.bar("finding topics", len(systems))
    jobs: list[Future[dict[str | None, list[Result]]]] = []
    for variants in systems:
        jobs.append(workers.executor.submit(_measure_system, variants, dict(edges)))
        jobs[-1].add_done_callback(lambda _: bar.advance())
    for job in as_completed(jobs):
        job.result()

    def entries(variation: str | None) -> Iterator[list[Any]]:
        study = studies[variation]
        results = with_parton_fractions([result for job in jobs for result in job.result()[variation]], study)
        results = with_missing_baselines_noted(results, study.baselines)
        yield [with_spectra(result) for result in results] if study.analysis.pt_bins else results
        yield modifications(results, study.baselines)
        yield nuclear_modifications(results, study.baselines) if study.analysis.pt_bins else []

    sources = {name: variation.source or name for name, variation in variations(studies[None]).items()}
    varied = {name: list(entries(name)) for name in sources}
    results, modification, raa = (
        with_systematics(nominal, {name: lists[kind] for name, lists in varied.items()}, sources)
        for kind, nominal in enumerate(entries(None))
    )
    return results, modification, raa
