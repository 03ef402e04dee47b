"""Matching the spectra: choosing the weights in one system, and putting them on the jets of each."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from jettopics.topics import Binned
from jettopics.topics.matching import Kinematics, Matching, UnmatchedError, match_spectra, quark_rich

from ..planning.jet_sources import JetSource
from ..planning.recipe import SampleRequest
from ..planning.records import SystemPlan
from ..results.records import MatchedCurves, MatchedSpectra
from .tables import JetTable, SourceReader, TableMaker

CONTROL_BINS = 8
# The control curves span all but this share of the jets at either end, so that a few far jets squeeze nothing.
CONTROL_TAIL = 1e-3


def _kinematics(system: SystemPlan, tables: Mapping[str, JetTable]) -> tuple[Kinematics, Kinematics]:
    """Those of the boson's sample and of the other."""

    def of(table: JetTable, has_boson: bool) -> Kinematics:
        columns, boson_pt = table.columns, table.columns["photon_pt"] if has_boson else None
        eta = columns.get("eta", np.zeros_like(columns["pt"]))
        return Kinematics(columns["weight"], columns["pt"], eta, table.values["multiplicity"], boson_pt)

    boson, other = "ab" if system.boson_role == "a" else "ba"
    return of(tables[boson], True), of(tables[other], False)


def chosen_matchings(
    systems: Sequence[SystemPlan], opened: Callable[[JetSource | SampleRequest], JetSource]
) -> dict[str, Matching | str]:
    """The weights of each of these systems, or why it has none, by its key. This reads a few columns only."""
    readers: dict[str, SourceReader] = {}
    distinct = {system.key: system for system in systems}
    for system in distinct.values():
        for role, sample in system.jet_samples.items():
            reader = readers.setdefault(sample.source.digest, SourceReader(opened(sample.source)))
            reader.makers[system, role] = TableMaker(system, role)
    found: dict[str, Matching | str] = {}
    for key, system in distinct.items():
        tables = {
            role: readers[one.source.digest].table(system, role) for role, one in system.jet_samples.items()
        }
        try:
            found[key] = match_spectra(*_kinematics(system, tables))
        except UnmatchedError as error:
            found[key] = str(error)
    return found


def matched(
    system: SystemPlan, tables: Mapping[str, JetTable], matching: Matching | str
) -> MatchedSpectra | str:
    """Put the weights on every sample that has a boson, and record what they do."""
    if isinstance(matching, str):
        return matching
    assert system.matched_in
    boson, other = _kinematics(system, tables)
    for role in [
        role for role, sample in {**system.jet_samples, **system.simulation}.items() if sample.has_boson
    ]:
        columns = tables[role].columns
        factors = matching.weights(columns["photon_pt"], columns.get("eta", np.zeros(1)))
        columns["unmatched"], columns["weight"] = columns["weight"], columns["weight"] * factors
        columns["mismatch"] = columns["weight"] * matching.relative_errors(columns["photon_pt"])
    weights = boson.weight, _kinematics(system, tables)[0].weight, other.weight
    rich = quark_rich(boson, other)
    return MatchedSpectra(
        system=system.name,
        background=system.background,
        chosen_in=system.matched_in.name,
        weight=matching,
        pt=_curves(boson.pt, other.pt, weights, rich),
        eta=_curves(np.abs(boson.eta), np.abs(other.eta), weights, rich),
    )


def _curves(
    own: np.ndarray, theirs: np.ndarray, weights: Sequence[np.ndarray], rich: tuple[np.ndarray, np.ndarray]
) -> MatchedCurves | None:
    """`weights` are the boson sample's before and after, and the other's."""
    low, high = np.quantile(np.concatenate([own, theirs]), [CONTROL_TAIL, 1 - CONTROL_TAIL])
    if not low < high:
        return None
    edges = np.linspace(low, high, CONTROL_BINS + 1)

    def density(values: np.ndarray, weight: np.ndarray) -> Binned:
        sums, squares = (np.histogram(values, edges, weights=w)[0] for w in (weight, weight**2))
        norm = (sums.sum() or 1) * np.diff(edges)
        return Binned(edges, sums / norm, np.sqrt(squares) / norm, np.sqrt(squares) / norm)

    def over_other(weight: np.ndarray) -> Binned:
        above, below = density(own, weight * rich[0]), density(theirs, weights[2] * rich[1])
        divisor = np.where(below.values > 0, below.values, np.nan)
        ratio = above.values / divisor
        errors = np.hypot(above.stat, ratio * below.stat) / divisor
        return Binned(edges, ratio, errors, errors)

    return MatchedCurves(
        before=density(own, weights[0]),
        after=density(own, weights[1]),
        other=density(theirs, weights[2]),
        quark_rich_before=over_other(weights[0]),
        quark_rich_after=over_other(weights[1]),
    )
