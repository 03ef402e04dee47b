"""The per-jet table: every observable of every selected jet of a sample, from which all histograms are filled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import awkward as ak
import numpy as np

from jettopics.reconstruction import JetSettings, Observable
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.ntuple import COLUMNS

from ..study.model import DetectorSettings
from .cuts import CUT_COLUMNS, RECUTS, check_within, passes_cuts
from .detector import rescaled, with_lost_tracks, with_zg
from .jet_sources import JetSource

OPEN_CUTS = JetSettings(pt=(0, np.inf), eta_max=np.inf, photon_pt_min=0, photon_eta_max=np.inf)


@dataclass(frozen=True)
class JetTable:
    """Selected jets.

    Attributes:
        columns: `event`, `weight`, `label`, and `pt` and `eta` where known. Also `noise`, an N(0, 1) draw
            that stays with its jet whatever the cuts, so that smearing is correlated across variations.
        values: Each observable, by name.
    """

    source: JetSource
    columns: Mapping[str, np.ndarray]
    values: Mapping[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.columns["weight"])

    def within(self, low: float, high: float) -> JetTable:
        """The jets of one pT bin."""
        rows = (self.columns["pt"] >= low) & (self.columns["pt"] < high)
        columns, values = (
            {name: column[rows] for name, column in part.items()} for part in (self.columns, self.values)
        )
        return replace(self, columns=columns, values=values)


def missing_columns(observable: Observable, source: JetSource) -> list[str]:
    """The columns that the source would need to give the observable."""
    have = set(source.columns)
    if "constituent_pt" in have:
        have |= {"zg", "constituent_mass"} | ({"constituent_pid"} if "constituent_charge" in have else set())
    return [column for column in observable.needs or () if column not in have]


def selection_of(source: JetSource, stated: Mapping[str, object]) -> JetSettings:
    """The source's own selection with the stated cuts."""
    own = source.info.settings if source.info else JetSettings()
    return JetSettings(**{**dict(own), **stated})


def read_table(
    source: JetSource,
    observables: Mapping[str, Observable],
    stated: Mapping[str, object],
    detector: DetectorSettings,
    seed: int,
) -> JetTable:
    """Distort, cut and measure the jets of a source, a chunk at a time."""
    columns: dict[str, list[np.ndarray]] = defaultdict(list)
    values: dict[str, list[np.ndarray]] = defaultdict(list)
    for jets in selected_jets(source, observables.values(), stated, detector, seed):
        for name in {"event", "weight", "label", "pt", "eta", "noise"} & set(jets.fields):
            columns[name].append(np.array(jets[name]))
        for name, observable in observables.items():
            values[name].append(measured(observable, jets, source))
    if not columns:
        raise InputError(f"{source.name}: no jet passes the study's selection")
    return JetTable(
        source, *({name: np.concatenate(part.pop(name)) for name in list(part)} for part in (columns, values))
    )


def selected_jets(
    source: JetSource,
    observables: Iterable[Observable],
    stated: Mapping[str, object],
    detector: DetectorSettings,
    seed: int,
) -> Iterator[ak.Array]:
    cuts = selection_of(source, stated)
    loses_tracks = detector.tracking_efficiency < 1
    needed = {"event", "weight", "label", *CUT_COLUMNS, *(COLUMNS if loses_tracks else ())}
    needed = needed.union(*(observable.needs or COLUMNS for observable in observables))
    if detector.reach(1, 1) != (1, 1) and "pt" not in stated:
        raise InputError(
            f"{source.name}: a jet energy scale or resolution needs selection.pt, well inside the jets' own range"
        )
    if source.info:
        check_within(
            source.info.settings, cuts.model_copy(update={"pt": detector.reach(*cuts.pt)}), source.name
        )
    else:
        _check_tree(source, stated, detector)
    noise, scales, tracks = np.random.default_rng(seed).spawn(3)
    for jets in source.chunks(sorted(needed)):
        jets = rescaled(ak.with_field(jets, noise.standard_normal(len(jets)), "noise"), detector, scales)
        passes = (
            passes_cuts(jets, source.info.process, cuts) if source.info else _tree_cuts(jets, cuts, stated)
        )
        if not passes.any():
            continue
        if not passes.all():
            jets = ak.to_packed(jets[passes])
        if loses_tracks:
            jets = with_lost_tracks(jets, detector.tracking_efficiency, cuts, tracks)
        elif "zg" in needed and "zg" not in jets.fields and "constituent_pt" in jets.fields:
            jets = with_zg(jets, cuts)
        yield jets


def _check_tree(source: JetSource, stated: Mapping[str, object], detector: DetectorSettings) -> None:
    """Refuse the settings that other people's trees cannot follow."""
    for setting in stated:
        if setting not in (*RECUTS, "radius", "z_cut", "beta"):
            raise InputError(
                f"{source.name}: selection.{setting} needs the events, which a jet tree does not hold"
            )
        if setting in RECUTS and RECUTS[setting][0] not in source.columns:
            raise InputError(f"{source.name}: the cut {setting} needs a branch for {RECUTS[setting][0]}")
    if detector.tracking_efficiency < 1 and not source.columns & {"constituent_pid", "constituent_charge"}:
        raise InputError(f"{source.name}: a tracking efficiency needs the constituents' ids or charges")


def _tree_cuts(jets: ak.Array, cuts: JetSettings, stated: Mapping[str, object]) -> np.ndarray:
    """Only the stated cuts apply to a jet tree."""
    applied = {setting: getattr(cuts, setting) for setting in stated if setting in RECUTS}
    # Ones, which pass the open cuts, stand in for the columns that no stated cut reads.
    read = {RECUTS[setting][0] for setting in applied} | {"pt"} & set(jets.fields)
    columns = {name: np.asarray(jets[name]) if name in read else np.ones(len(jets)) for name in CUT_COLUMNS}
    return passes_cuts(columns, "gamma-jet", OPEN_CUTS.model_copy(update=applied))


def measured(observable: Observable, jets: ak.Array, source: JetSource) -> np.ndarray:
    place = f"{source.name}: the observable {observable.name}"
    try:
        values = np.asarray(observable.compute(jets))
        row_type = np.float16 if values.dtype == np.float16 else np.float32
        values = values.astype(row_type if observable.profile else np.float64)
    except Exception as error:
        raise InputError(f"{place} failed with {error!r}") from error
    if values.ndim != 1 + bool(observable.profile) or len(values) != len(jets):
        raise InputError(
            f"{place} must give one number per jet, but gave shape {values.shape} for {len(jets)} jets"
        )
    if not np.isfinite(values).all():
        event = jets["event"][np.argwhere(~np.isfinite(values))[0, 0]]
        raise InputError(f"{place} is not finite for a jet of event {event}")
    return values
