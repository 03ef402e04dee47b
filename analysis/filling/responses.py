"""From simulated jets, measured and true, to the response of one sample."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import awkward as ak
import numpy as np
import scipy

from jettopics.reconstruction import InputError
from jettopics.reconstruction.observables import Axes
from jettopics.reconstruction.recutting import OPEN_CUTS
from jettopics.topics import Sample
from jettopics.topics.correction import ObservableResponse, ProfileResponse, Response
from jettopics.topics.correction.samples import separating_key

from ..planning.records import MEASURED_REACH, SystemPlan
from .placeholders import are_placeholders
from .tables import JetTable, TableMaker, true_jets

# The width of a bin in ln pT: about a detector's resolution, so that the slope within it hardly matters.
STEP = 0.12
# True jets are binned for so many steps beyond the measured range. All others share one bin at either end.
OUTER_STEPS = 2
FEWEST_PAIRS = 100
# In σ of the resolution: how far beyond the window a simulation must reach for its migrations to be complete.
MIGRATION = 1.5
FEW_MISSES = 0.01


class SimulationMaker(TableMaker):
    """Its table has a row for each pair. The true side's names begin with `true_`, and a side that fails has pT 0."""

    def views(self, jets: ak.Array) -> list[ak.Array]:
        return [side[side["pt"] > 0] if "pt" in side.fields else side for side in (jets, true_jets(jets))]

    def add(self, jets: ak.Array, axes: Mapping[str, Axes] = {}) -> None:
        true = true_jets(jets)
        passes = (
            self.passes(jets, self.selection),
            self.passes(true, self.selection.model_copy(update={"pt": OPEN_CUTS.pt})),
        )
        if not (kept := passes[0] | passes[1]).any():
            return
        self._columns["weight"].append(np.asarray(jets["weight"])[kept])
        for name in filter(jets.fields.__contains__, ("photon_pt", "eta")):
            self._columns[name].append(
                np.where(passes[0], jets[name], true[name])[kept].to_numpy().astype(np.float32)
            )
        for prefix, side, exists in zip(("", "true_"), (jets, true), passes, strict=True):
            pt = np.asarray(side["pt"]) if "pt" in side.fields else 1
            self._columns[prefix + "pt"].append((pt * exists)[kept].astype(np.float32))
            for name, values in self.measured(ak.to_packed(side[exists]), axes).items():
                spread = np.zeros((kept.sum(), *values.shape[1:]), np.float32)
                spread[exists[kept]] = values
                self._values[prefix + name].append(spread)

    def table(self) -> JetTable:
        table = super().table()
        if self.sample.source.info is None and "multiplicity" in table.values:
            for prefix in ("", "true_"):
                pt = table.columns[prefix + "pt"]
                pt[np.flatnonzero(pt)[are_placeholders(table.values[prefix + "multiplicity"][pt > 0])]] = 0
        return table


@dataclass(frozen=True)
class PtBins:
    """The edges of measured and true pT, and the factor by which a measured pT typically differs from the true.

    Attributes:
        lack: Why the simulation cannot give the yields, if it cannot.
    """

    measured: np.ndarray
    true: np.ndarray
    scale: float = 1.0
    lack: str | None = None


def pt_bins(system: SystemPlan, data: Mapping[str, JetTable], simulation: Mapping[str, JetTable]) -> PtBins:
    """The measured range is what both data and simulation hold, and what the simulation's true jets feed in full."""
    assert system.correction
    if system.windows == (None,):
        return PtBins(np.array([1e-30, 1e30]), np.array([1e-30, 1e30]))
    reported = np.unique(np.array(system.windows))
    ratios = []
    for columns in (table.columns for table in simulation.values()):
        pairs = np.flatnonzero(
            (columns["true_pt"] > reported[0]) & (columns["true_pt"] < reported[-1]) & (columns["pt"] > 0)
        )
        if len(pairs) < FEWEST_PAIRS:
            raise InputError(
                f"system {system.name}: a response has only {len(pairs)} measured jets with a true pT in the window"
            )
        ratios.append(np.log(columns["pt"][pairs] / columns["true_pt"][pairs]))
    below, middle, above = np.quantile(np.concatenate(ratios), [0.16, 0.5, 0.84])
    scale = 1.0 if abs(middle) < STEP else float(np.exp(middle))

    def ends(tables: list[JetTable], name: str) -> tuple[float, float]:
        found = [table.columns[name][table.columns[name] > 0] for table in tables]
        return float(max(pt.min() for pt in found)), float(min(pt.max() for pt in found))

    held = ends([data["a"], data["b"], *simulation.values()], "pt")
    fed = ends(list(simulation.values()), "true_pt")[0] * np.exp(middle + above - below)
    low, high = system.correction.measured_pt or (
        max(scale * reported[0] / MEASURED_REACH, min(fed, scale * reported[0])),
        scale * reported[-1] * MEASURED_REACH,
    )
    low, high = max(low, held[0]), min(high, held[1])
    # An open window ends with the jets, and its last bin takes in all others.
    ends_at = np.clip(reported, low / scale / MEASURED_REACH, high / scale * MEASURED_REACH)
    inner = [
        np.geomspace(start, stop, 1 + math.ceil(math.log(stop / start) / STEP))
        for start, stop in pairwise(ends_at)
    ]
    down, up = (
        np.exp(STEP * np.arange(1, 1 + OUTER_STEPS + max(math.ceil(math.log(reach) / STEP), 0)))
        for reach in (ends_at[0] * scale / low, high / scale / ends_at[-1])
    )
    true = np.unique([*ends_at[0] / down, *np.concatenate(inner), *ends_at[-1] * up])
    measured = scale * true
    measured = np.array([low, *measured[(measured > low * 1.03) & (measured < high / 1.03)], high])
    lack = _lack(simulation, reported, middle, MIGRATION * (above - below) / 2)
    bins = PtBins(measured, np.array([1e-30, *true, 1e30]), scale, lack)
    if not (low < high and _within(system, measured / scale).any(axis=1).all()):
        raise InputError(
            f"system {system.name}: data and simulation share no measured jets in some reported bin of pT"
        )
    return bins


def _lack(simulation: Mapping[str, JetTable], reported: np.ndarray, shift: float, reach: float) -> str | None:
    """`shift` is the typical ln(measured / true), and `reach` that of the migrations."""
    start = reported[0] * math.exp(-reach)
    for columns in (table.columns for table in simulation.values()) if reported[0] > 0 else ():
        pt, true = columns["pt"], columns["true_pt"]
        if (lowest := true[true > 0].min()) > start:
            return f"the simulation's true jets start at {lowest:.3g} GeV, so it lacks those that are measured higher"
        if (lowest := pt[pt > 0].min()) > start * math.exp(shift) and np.mean(
            pt[(true > reported[0]) & (true < reported[-1])] == 0
        ) < FEW_MISSES:
            return (
                f"the simulation's measured jets start at {lowest:.3g} GeV, and it has no misses below that"
            )
    return None


def _within(system: SystemPlan, edges: np.ndarray) -> np.ndarray:
    """(reported bins, bins) ones where the middle of one lies in the other."""
    middles = np.sqrt(edges[:-1] * edges[1:]).clip(edges[1:] / 2, 2 * edges[:-1].clip(1))
    return np.array(
        [(middles > low) & (middles < high) for low, high in (one or (0, np.inf) for one in system.windows)],
        float,
    )


def with_flows(edges: np.ndarray) -> np.ndarray:
    return np.array([2 * edges[0] - edges[1], *edges, 2 * edges[-1] - edges[-2]])


def _cells(
    pt: np.ndarray, pt_edges: np.ndarray, values: np.ndarray, edges: np.ndarray, flows: bool
) -> np.ndarray:
    """Each jet's cell, or −1. Values beyond the edges lie in the end bins, which may be `flows`."""
    bins = len(edges) - 1
    # As in `Sample`, the last bin includes its upper edge. The values are in single precision.
    column = np.searchsorted(edges.astype(np.float32), values, side="right").astype(np.int32)
    column = column - (values == np.float32(edges[-1])) if flows else (column - 1).clip(0, bins - 1)
    row = np.searchsorted(pt_edges, pt, side="right").astype(np.int32) - 1
    return np.where((row >= 0) & (row < len(pt_edges) - 1), row * (bins + 2 * flows) + column, -1)


def response_of(
    system: SystemPlan,
    table: JetTable,
    data: Sample,
    bins: PtBins,
    true_edges: Mapping[str, np.ndarray],
    *,
    with_fakes: bool,
) -> Response:
    """`data` has the measured bins of each observable, and `true_edges` the true ones of those that separate."""
    pt, true_pt, weight = (table.columns[name] for name in ("pt", "true_pt", "weight"))
    pt = pt if with_fakes else pt * (true_pt > 0)
    observables, first = {}, None
    for name, block in [*data.separating.items(), *data.substructure.items()]:
        if block.binning.profile:
            continue
        flows = block is not data.separating.get(name)
        measured = block.binning.edges[1:-1] if flows else block.binning.edges
        true = measured if flows else true_edges[name]
        cells = (
            _cells(pt, bins.measured, table.values[name], measured, flows),
            _cells(true_pt, bins.true, table.values[f"true_{name}"], true, flows),
        )
        shape = (
            (len(bins.measured) - 1) * (len(measured) - 1 + 2 * flows),
            (len(bins.true) - 1) * (len(true) - 1 + 2 * flows),
        )
        observables[name if flows else separating_key(name)] = ObservableResponse.of_jets(
            true, flows, cells, shape, weight
        )
        first = first or (cells[0] // (len(measured) - 1), cells[1], shape[1])
    assert first
    profiles = {
        name: _profile(table, name, *first, len(bins.measured) - 1)
        for name, block in data.substructure.items()
        if block.binning.profile
    }
    # The open bins at the ends are given a width, at which their jets can be drawn and fitted.
    inner = bins.true[1:-1] if len(bins.true) > 2 else bins.true[:0]
    ends = np.array([inner[0] / np.exp(2 * STEP), inner[-1] * np.exp(2 * STEP)] if len(inner) else [1, 2])
    return Response(
        np.array([ends[0], *inner, ends[1]]),
        bins.measured if len(inner) else ends,
        _within(system, bins.true),
        _within(system, bins.measured / bins.scale),
        observables,
        profiles,
    )


def _profile(
    table: JetTable, name: str, row: np.ndarray, cell: np.ndarray, cells: int, rows: int
) -> ProfileResponse:
    weight, measured, true = table.columns["weight"], table.values[name], table.values[f"true_{name}"]

    def summed(values: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
        jets = np.flatnonzero(places >= 0)
        return scipy.sparse.csr_array((weight[jets], (places[jets], jets)), (size, len(weight))) @ values

    pairs = np.flatnonzero((row >= 0) & (cell >= 0))[:1_000_000]
    return ProfileResponse(
        summed(true, cell, cells),
        summed(
            measured, np.where(row >= 0, row * (cells + 1) + cell % (cells + 1), -1), rows * (cells + 1)
        ).reshape(rows, cells + 1, -1),
        np.cov(np.hstack([true[pairs], measured[pairs]]).T, aweights=np.abs(weight[pairs])),
    )
