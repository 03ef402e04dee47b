"""Filling the sums of a plan. A worker reads each sample's files once, for all of its variations."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from jettopics.reconstruction import InputError, Observable
from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.observables import Axes
from jettopics.topics import Histogram
from jettopics.topics.binning import separating_edges
from jettopics.topics.matching import Matching

from ..planning.jet_sources import JetSource, generated_source
from ..planning.provenance import ntuple_record
from ..planning.recipe import SampleRequest
from ..planning.records import Plan, SystemPlan
from ..runtime.digests import digest
from ..runtime.folder import Folder
from ..runtime.progress import Progress, progress_display
from ..runtime.workers import Workers, local_workers
from .matching import chosen_matchings, matched
from .measuring import chosen_axes
from .placeholders import mend_trees
from .responses import SimulationMaker, pt_bins, response_of
from .summing import histogram_sums, jet_sums, known_observable, scored, unmatching
from .sums import Sums, SystemSums
from .tables import SourceReader, TableMaker

# A sample that keeps less of its jets has no cross-section.
WHOLE = 0.99

type Readers = Mapping[tuple[SystemPlan, str], SourceReader]
type Edges = dict[Hashable, np.ndarray]
type Matchings = Mapping[str, Matching | str]


def fill(
    plan: Plan,
    ntuples: Mapping[str, Path] = {},
    out: str | Path | Folder | None = None,
    *,
    workers: int | Workers | None = 1,
    progress: bool = True,
) -> Sums:
    """The sums of every sample, pT bin and observable, with their covariance by event.

    Args:
        ntuples: What `produce` returned, if the plan generates samples.
        out: A folder in which the sums are kept. A plan that needs the same ones then reads no jet, unless it
            has observables of your own.
        workers: How many processes fill; None for one per core. Your own observables are computed in this one.
        progress: Show a progress bar.
    """
    systems = list({system.key: system for system in reversed(plan.systems)}.values())
    systems.sort(key=lambda system: (system.name, system.background, plan.systems.index(system)))
    path, has_own = None, any(system.observables.has_own for system in systems)
    if out is not None and not has_own:
        name = digest(sorted(system.key for system in systems), plan.provenance.versions)
        path = (out.path if isinstance(out, Folder) else Path(out)) / "sums" / f"{name}.json"
    if path and path.exists():
        try:
            return Sums.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(
                f"{path}: the sums are damaged; delete them, and they will be filled again"
            ) from error
    with (
        local_workers(1 if has_own else workers) as pool,
        progress_display(progress) as display,
        threadpool_limits(1),
    ):
        filled = _filled(systems, ntuples, pool, display)
    sums = Sums(systems={system.key: filled[system.key] for system in systems})
    if path:
        with atomic_path(path) as scratch:
            scratch.write_text(sums.model_dump_json(), encoding="utf-8")
    return sums


def _filled(
    systems: Sequence[SystemPlan], ntuples: Mapping[str, Path], pool: Workers, display: Progress
) -> dict[str, SystemSums]:
    nominal: dict[Hashable, Histogram] = {}
    filled = {
        system.key: SystemSums(samples=histogram_sums(system, nominal))
        for system in systems
        if not system.jet_samples
    }
    if not (systems := [system for system in systems if system.jet_samples]):
        return filled
    matched_in = [system.matched_in for system in systems if system.matched_in]
    matchings = chosen_matchings(matched_in, partial(_opened, ntuples))
    edges: Edges = {}
    readers = _readers(systems, ntuples)
    axes = _substructure_axes({place: reader for place, reader in readers.items() if not place[0].variation})
    if pool.capacity() == 1 or len(systems) == 1:
        bar = display.bar("filling", len(systems))
        for system in systems:
            filled[system.key] = _of_jets(system, readers, axes, edges, matchings)
            bar.advance()
        return filled
    del readers
    for title, groups in _waves(systems, pool.capacity()).items():
        jobs = [partial(_filled_apart, group, ntuples, axes, edges, matchings) for group in groups]
        for sums, own_edges in pool.run(jobs, display.bar(title, len(jobs))):
            filled, edges = filled | sums, own_edges | edges
    return filled


def _waves(systems: Sequence[SystemPlan], workers: int) -> dict[str, list[Sequence[SystemPlan]]]:
    """The groups that one worker fills. The variations come second, since they take the nominal bins."""
    by_place = defaultdict(list)
    for system in systems:
        if not system.variation:
            by_place[system.place].append(system)
    varied = [system for system in systems if system.variation]
    waves: dict[str, list[Sequence[SystemPlan]]] = {"filling": list(by_place.values())}
    if varied:
        # Dealt out in turn, since the variations of one system cost alike.
        waves["filling variations"] = [varied[first::workers] for first in range(min(workers, len(varied)))]
    return waves


def _filled_apart(
    systems: Sequence[SystemPlan],
    ntuples: Mapping[str, Path],
    axes: Mapping[str, Axes],
    edges: Edges,
    matchings: Matchings,
) -> tuple[dict[str, SystemSums], Edges]:
    """The sums by key, and the edges with those that these systems add."""
    readers, edges = _readers(systems, ntuples), dict(edges)
    return {system.key: _of_jets(system, readers, axes, edges, matchings) for system in systems}, edges


def _opened(ntuples: Mapping[str, Path], source: JetSource | SampleRequest) -> JetSource:
    return source if isinstance(source, JetSource) else generated_source(source, ntuples)


def _readers(systems: Sequence[SystemPlan], ntuples: Mapping[str, Path]) -> Readers:
    """One for each source, by every system and role that it serves."""
    by_source: dict[str, SourceReader] = {}
    readers = {}
    for system in systems:
        for role, sample in {**system.jet_samples, **system.simulation}.items():
            if (source := sample.source).digest not in by_source:
                by_source[source.digest] = SourceReader(_opened(ntuples, source))
            readers[system, role] = by_source[source.digest]
            maker = SimulationMaker if role in system.simulation else TableMaker
            readers[system, role].makers[system, role] = maker(system, role)
    return readers


def _of_jets(
    system: SystemPlan, all_readers: Readers, axes: Mapping[str, Axes], edges: Edges, matchings: Matchings
) -> SystemSums:
    readers = {role: reader for (owner, role), reader in all_readers.items() if owner is system}
    weights = matchings[system.matched_in.key] if system.matched_in else None
    tables = {role: reader.table(system, role, axes) for role, reader in readers.items()}
    jets = sum(len(table.columns["weight"]) for table in tables.values())
    findings = list(mend_trees(system, tables))
    kept = sum(len(table.columns["weight"]) for table in tables.values()) / jets
    matching = matched(system, tables, weights) if weights else None
    simulation = {role[-1]: tables.pop(role) for role in system.simulation}
    unclassified = scored(system, tables)
    bins = pt_bins(system, tables, simulation) if simulation else None
    samples = {
        role: jet_sums(system, tables, role, axes, edges, bins.measured if bins else None) for role in tables
    }
    del tables
    for role, sample in samples.items():
        source = readers[role].source
        sample.notes = [*source.notes, *(finding for owner, finding in findings if owner == role)]
        sample.notes += [
            f"{count:,} jets are left out, since they {why}."
            for why, count in source.left_out.items()
            if count
        ]
        if source.info:
            sample.picobarn, sample.record = source.info.picobarn, ntuple_record(source.info)

    responses, true_edges = {}, {}
    for name, sigma in system.blocks if simulation else ():
        if (place := (*system.place, name, sigma, True)) not in edges:
            values = [
                table.values[f"true_{name}"][table.columns["true_pt"] > 0] for table in simulation.values()
            ]
            observable = known_observable(system, name)
            edges[place] = separating_edges(
                np.concatenate(values), observable.counting, observable.edges
            ).astype(float)
        true_edges[name] = edges[place]
    for role, table in simulation.items():
        assert bins
        # A background sample has taken the fakes out of the data.
        with_fakes = f"background_{role}" not in samples
        responses[role] = response_of(
            system, table, samples[role].sums, bins, true_edges, with_fakes=with_fakes
        )
        truly = unmatching(system, table.columns, "true_pt") / unmatching(system, table.columns, "pt")
        samples[role].unmatching = (truly * samples[role].unmatching).tolist()
    return SystemSums(
        samples=samples,
        unclassified=unclassified,
        matching=matching,
        responses=responses,
        wrong_yields=bins.lack if bins else "jets with placeholders are left out" if kept < WHOLE else None,
    )


def _substructure_axes(readers: Readers) -> dict[str, Axes]:
    """Bins from the first jets of every sample, so that all systems share them."""
    values = defaultdict(list)
    observables: dict[str, Observable] = {}
    for (system, role), reader in readers.items():
        observables |= system.observables.substructure
        maker = reader.makers[system, role]
        for jets in (view for first in reader.first_jets() for view in maker.views(first)):
            for name, found in maker.unbinned(jets, system.observables.substructure).items():
                values[name].append(found)
    return {name: chosen_axes(observables[name], parts) for name, parts in values.items()}
