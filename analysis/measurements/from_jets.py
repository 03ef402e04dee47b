"""The pairs of a system whose samples hold single jets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from jettopics.reconstruction import Observable
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.labels import is_gluon, is_quark
from jettopics.topics import Histogram, InseparableError, PerJet, Sample

from ..inputs.catalogue import CLASSIFIER, Catalogue, smearings
from ..inputs.cuts import RECUTS
from ..inputs.jet_sources import JetSource, jet_source
from ..inputs.table import JetTable, missing_columns, read_table, selection_of
from .binning import separating_edges
from .classifying import SCORE, classifier_notes, scored, to_read
from .comparability import check_samples, remarks
from .context import Context, HistogramObject
from .pairs import Pair, Side

WITH_PHOTON = ("a", "sideband")
GENERATED = {"a": "γ+jet", "b": "dijet", "third": "forward dijet"}


def jet_sources(context: Context) -> dict[str, JetSource]:
    sources = {}
    for role, given in context.samples.items():
        assert not isinstance(given, HistogramObject)
        branches = context.system.branches
        if branches and role not in WITH_PHOTON:
            branches = branches.model_copy(
                update={name: None for name in branches.columns if "photon" in name}
            )
        sources[role] = jet_source(given, branches, context.system.combine)
        if context.system.generated:
            # Not by its path, so that the results do not depend on the folder that they are in.
            sources[role] = replace(sources[role], name=f"{context.name} {GENERATED[role]}")
    return sources


def _cuts(context: Context, role: str, source: JetSource) -> dict[str, Any]:
    """The system's cuts that apply to one of its samples."""
    spared: set[str] = set()
    if role == "sideband":
        # It fails the isolation by definition.
        spared = {"photon_isolation_max"}
    if role == "third" and not context.system.generated:
        # It is usually taken from another range of η.
        spared = {"eta_min", "eta_max"}
    if source.info is None and role not in WITH_PHOTON:
        spared |= {setting for setting, (column, _) in RECUTS.items() if "photon" in column}
    return {setting: value for setting, value in context.cuts[role].items() if setting not in spared}


def jet_catalogue(context: Context, sources: Mapping[str, JetSource]) -> tuple[Catalogue, list[str]]:
    """The study's observables that the sources can give, and a note on each of the others."""
    analysis, notes = context.study.analysis, []
    catalogue = Catalogue.of(analysis, selection_of(sources["a"], context.cuts["a"]), context.own)
    substructure = dict(catalogue.substructure)
    for name, observable in catalogue.all.items():
        for source in sources.values():
            if missing := missing_columns(observable, source):
                problem = f"{name} needs {', '.join(missing)}, which {source.name} does not have"
                if name in catalogue.separating or "substructure" in analysis.model_fields_set:
                    raise InputError(problem)
                if substructure.pop(name, None):
                    notes.append(f"Left out: {problem}.")
    return replace(catalogue, substructure=substructure), notes


def jet_pairs(context: Context, edges: dict[Any, np.ndarray]) -> Iterator[Pair]:
    """One pair for each pT bin, separating observable and smearing.

    `edges` holds the bins of the substructure, by name. Those of each separating
    observable are added on first use, so that the variations that follow have the same.
    """
    study, sources = context.study, jet_sources(context)
    catalogue, notes = jet_catalogue(context, sources)
    cuts = {role: _cuts(context, role, source) for role, source in sources.items()}
    check_samples(sources, {role: selection_of(source, cuts[role]) for role, source in sources.items()})
    notes += dict.fromkeys(
        note for source in sources.values() for note in remarks(source, study.analysis.pt_bins)
    )
    if sources["a"].info is None and not cuts["a"]:
        notes.append("The jet trees are used whole, since the study states no selection.")
    observables = to_read(catalogue.all, sources.values())
    tables = {
        role: read_table(source, observables, cuts[role], study.detector, context.seed(role))
        for role, source in sources.items()
    }
    window = selection_of(sources["a"], context.cuts["a"]).pt if sources["a"].info else study.cuts.get("pt")
    for pt in pairwise(study.analysis.pt_bins) if study.analysis.pt_bins else [window]:
        binned = (
            {role: table.within(*pt) for role, table in tables.items()}
            if study.analysis.pt_bins and pt
            else tables
        )
        empty = [table.source.name for table in binned.values() if table.columns["weight"].sum() <= 0]
        if "sideband" in binned and not empty:
            binned = {**binned, "a": _purified(binned["a"], binned["sideband"], context.system.purity)}
        for name, observable in catalogue.separating.items():
            for sigma in smearings(study.analysis, observable) if context.background == "none" else (0.0,):
                entry = context.entry(pt, sigma, name)
                if empty:
                    yield Pair(entry, None, refusal=f"{empty[0]} has no jets here")
                elif observable is CLASSIFIER:
                    pair = _classified_pair(entry, binned, context, catalogue, edges)
                    yield replace(pair, notes=(*notes, *classifier_notes(sources.values())))
                else:
                    yield replace(_pair(entry, binned, observable, catalogue, edges), notes=tuple(notes))


def _pair(
    entry: dict[str, Any],
    tables: Mapping[str, JetTable],
    observable: Observable,
    catalogue: Catalogue,
    edges: dict[Any, np.ndarray],
) -> Pair:
    values = {role: _smeared(table, observable, entry["smearing"]) for role, table in tables.items()}
    key = tuple(entry.values())
    if key not in edges:
        edges[key] = separating_edges(observable, [values["a"], values["b"]])

    def sample(role: str) -> Sample:
        table, full = tables[role], role != "third"
        substructure = {
            name: PerJet(edges[name], table.values[name]) for name in catalogue.substructure if full
        }
        label = table.columns["label"] * full
        return Sample.from_jets(
            PerJet(edges[key], values[role]),
            substructure,
            weight=table.columns["weight"],
            event=table.columns["event"],
            quark=is_quark(label),
            gluon=is_gluon(label),
        )

    a, b = (Side(tables[role].source.name, sample(role), tables[role].source.picobarn) for role in "ab")
    return Pair(
        entry, (a, b), observable.quark_side, sample("third").histogram if "third" in tables else None
    )


def _classified_pair(
    entry: dict[str, Any],
    tables: Mapping[str, JetTable],
    context: Context,
    catalogue: Catalogue,
    edges: dict[Any, np.ndarray],
) -> Pair:
    try:
        nominal, *retrainings = scored(tables, context)
    except InseparableError as error:
        return Pair(entry, None, refusal=str(error))
    pair = _pair(entry, nominal, SCORE, catalogue, edges)

    def histogram(table: JetTable) -> Histogram:
        score = PerJet(edges[tuple(entry.values())], _smeared(table, SCORE, entry["smearing"]))
        return Sample.from_jets(score, weight=table.columns["weight"], event=table.columns["event"]).histogram

    return replace(pair, retrained=[(histogram(again["a"]), histogram(again["b"])) for again in retrainings])


def _smeared(table: JetTable, observable: Observable, sigma: float) -> np.ndarray:
    return table.values[observable.name] + sigma * table.columns["noise"]


def _purified(a: JetTable, sideband: JetTable, purity: float) -> JetTable:
    """A with the sideband's jets added at negative weights, which sum to −(1 − P) of A's."""
    scale = -(1 - purity) * a.columns["weight"].sum() / sideband.columns["weight"].sum()
    added = {
        **sideband.columns,
        "weight": scale * sideband.columns["weight"],
        "event": sideband.columns["event"] + a.columns["event"].max() + 1,
    }
    return replace(
        a,
        columns={name: np.concatenate([column, added[name]]) for name, column in a.columns.items()},
        values={name: np.concatenate([column, sideband.values[name]]) for name, column in a.values.items()},
    )
