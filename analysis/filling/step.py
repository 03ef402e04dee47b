"""Filling the sums of a plan. Each sample's files are read once, for all of its variations."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from jettopics.reconstruction import InputError, Observable
from jettopics.reconstruction.atomic import atomic_path
from jettopics.topics import Histogram
from jettopics.topics.binning import substructure_edges

from ..planning.jet_sources import JetSource, generated_source
from ..planning.provenance import ntuple_record
from ..planning.recipe import SampleRequest
from ..planning.records import Plan, SystemPlan
from ..runtime.digests import digest
from ..runtime.folder import Folder
from ..runtime.progress import progress_display
from .matching import chosen_matchings, matched
from .summing import histogram_sums, jet_sums, scored
from .sums import Sums, SystemSums
from .tables import SourceReader, TableMaker


def fill(
    plan: Plan,
    ntuples: Mapping[str, Path] = {},
    out: str | Path | Folder | None = None,
    *,
    progress: bool = True,
) -> Sums:
    """The sums of every sample, pT bin and observable, with their covariance by event.

    Args:
        ntuples: What `produce` returned, if the plan generates samples.
        out: A folder in which the sums are kept. A plan that needs the same ones then reads no jet, unless it
            has observables of your own.
        progress: Show a progress bar.
    """
    systems = list({system.key: system for system in reversed(plan.systems)}.values())
    systems.sort(key=lambda system: (system.name, system.background, plan.systems.index(system)))
    path = None
    if out is not None and not any(system.observables.has_own for system in systems):
        name = digest(sorted(system.key for system in systems), plan.provenance.versions)
        path = (out.path if isinstance(out, Folder) else Path(out)) / "sums" / f"{name}.json"
    if path and path.exists():
        try:
            return Sums.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(
                f"{path}: the sums are damaged; delete them, and they will be filled again"
            ) from error
    with progress_display(progress) as display, threadpool_limits(1):
        sums, bar = Sums(systems={}), display.bar("filling", len(systems))
        for key, filled in _filled(systems, ntuples):
            sums.systems[key] = filled
            bar.advance()
    if path:
        with atomic_path(path) as scratch:
            scratch.write_text(sums.model_dump_json(), encoding="utf-8")
    return sums


def _filled(systems: Sequence[SystemPlan], ntuples: Mapping[str, Path]) -> Iterator[tuple[str, SystemSums]]:
    def opened(source: JetSource | SampleRequest) -> JetSource:
        return source if isinstance(source, JetSource) else generated_source(source, ntuples)

    matchings = chosen_matchings([system.matched_in for system in systems if system.matched_in], opened)
    by_source: dict[str, SourceReader] = {}
    readers: dict[tuple[SystemPlan, str], SourceReader] = {}
    for system in systems:
        for role, sample in system.jet_samples.items():
            if (source := sample.source).digest not in by_source:
                by_source[source.digest] = SourceReader(opened(source))
            readers[system, role] = by_source[source.digest]
            readers[system, role].makers[system, role] = TableMaker(system, role)

    edges = _substructure_edges(
        {place: reader for place, reader in readers.items() if not place[0].variation}
    )
    nominal: dict[Hashable, Histogram] = {}
    for system in systems:
        tables = {role: readers[system, role].table(system, role) for role in system.jet_samples}
        matching = system.matched_in and matched(system, tables, matchings[system.matched_in.key])
        unclassified = scored(system, tables)
        samples = {role: jet_sums(system, tables, role, edges) for role in tables} or histogram_sums(
            system, nominal
        )
        for role in tables:
            if info := readers[system, role].source.info:
                samples[role].picobarn, samples[role].record = info.picobarn, ntuple_record(info)
        del tables
        yield system.key, SystemSums(samples=samples, unclassified=unclassified, matching=matching)


def _substructure_edges(readers: Mapping[tuple[SystemPlan, str], SourceReader]) -> dict[Hashable, np.ndarray]:
    """Bins from the first jets of every sample, so that all systems share them."""
    values = defaultdict(list)
    observables: dict[str, Observable] = {}
    for (system, role), reader in readers.items():
        observables |= system.observables.substructure
        for jets in reader.first_jets():
            for name, found in (
                reader.makers[system, role].measured(jets, list(system.observables.substructure)).items()
            ):
                values[name].append(found)
    return {
        name: substructure_edges(np.concatenate(parts), observables[name].counting, observables[name].edges)
        for name, parts in values.items()
    }
