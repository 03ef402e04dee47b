"""The responses of a system whose histograms are given, from histograms of two axes."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from jettopics.reconstruction import InputError, Observable
from jettopics.reconstruction.errors import located
from jettopics.topics import Histogram
from jettopics.topics.correction import ObservableResponse, Response
from jettopics.topics.correction.samples import separating_key
from jettopics.topics.mixture import ALL

from ..histograms.sources import read_grid
from ..study.model import ResponseFiles, System, TableMeaning
from .files import Inputs
from .observables import Catalogue
from .records import HistogramSample, Window

_TRUE_WORDS = ("true", "truth", "gen", "part")
# The index of a bin that the correction has no cell for: a miss among the rows, and a fake among the columns.
_OUTSIDE = -1


def histogram_responses(
    inputs: Inputs,
    system: System,
    samples: Mapping[str, HistogramSample],
    catalogue: Catalogue,
    windows: Sequence[Window | None],
) -> dict[str, Response]:
    """Those of A and B, for the separating observable and all substructure; none if the system has no response."""
    tables = {catalogue.demixed(name): table for name, table in system.histograms.items()}
    for observable, table in tables.items():
        if bool(table.response) != bool(system.response) or (table.response and observable.profile):
            raise InputError(
                f"histograms.{observable.name}: the system and each of its histograms need a response, or none "
                "does. A mean per jet can be corrected from single jets only"
            )
    if not system.response:
        return {}
    responses, eye, (separating,) = {}, np.eye(len(windows)), catalogue.separating.values()
    pt = np.unique(np.array([window or (1, 2) for window in windows], float)).clip(1e-3)
    for role in "ab":
        observables = {}
        for name, observable in [(None, separating), *catalogue.substructure.items()]:
            files = (tables[observable].response if name else system.response) or system.response
            with located(getattr(files, role)[0]):
                found = _read_response(
                    inputs,
                    files,
                    role,
                    observable,
                    samples[role].histograms[0, ALL, name],
                    len(windows),
                    name is None,
                )
            observables[name or separating_key(observable.name)] = found
        responses[role] = Response(pt, pt, eye, eye, observables, {})
    for name, own in responses["a"].observables.items():
        if not np.array_equal(own.edges, responses["b"].observables[name].edges):
            raise InputError(f"the responses of A and B have different true bins in {name}")
    return responses


def _read_response(
    inputs: Inputs,
    files: ResponseFiles,
    role: str,
    observable: Observable,
    data: Histogram,
    windows: int,
    with_flows: bool,
) -> ObservableResponse:
    """With several bins of pT, both axes run through the data's bins for one after another."""
    edges, sums = _as_filled(inputs, files, role)
    bins = slice(None) if with_flows else data.inner
    measured_edges = data.edges[bins.start : None if bins.stop is None else bins.stop + 1]
    cells = windows * (len(measured_edges) - 1)
    if windows > 1:
        if [len(axis) - 3 for axis in edges] != [cells, cells]:
            raise InputError(
                f"it must have {cells} bins on each axis: the data's, for one pT bin after another"
            )
        true_edges = measured_edges
        rows = columns = np.array([_OUTSIDE, *range(cells), _OUTSIDE])
    else:
        own_edges, true_edges = (_inner_edges(axis, observable) for axis in edges)
        rows = _rows_in_data(own_edges, data, measured_edges, with_flows)
        columns = np.arange(-1, len(true_edges)).clip(0, len(true_edges) - 2)
    joined = np.zeros((2, cells + 1, windows * (len(true_edges) - 1) + 1))
    for target, source in zip(joined, sums, strict=True):
        np.add.at(target, np.ix_(np.append(rows, _OUTSIDE), np.append(columns, _OUTSIDE)), source)
    joined[:, _OUTSIDE, _OUTSIDE] = 0
    return ObservableResponse(true_edges, False, *map(scipy.sparse.csr_array, joined))


def _as_filled(inputs: Inputs, files: ResponseFiles, role: str) -> tuple[Sequence[np.ndarray], np.ndarray]:
    """The measured and true edges with their flows, and the sums of weights and of their squares.

    These have a last row for the misses, and a last column for the fakes.
    """
    file, *others = (file for name in getattr(files, role) for file in inputs.files[name])
    if others:
        raise InputError("a response is one histogram; add up several before giving them")
    grid = read_grid(str(file))
    edges = grid.edges
    sums = np.array([grid.values, np.abs(grid.values) if grid.variances is None else grid.variances])
    if [any(word in title.lower() for word in _TRUE_WORDS) for title in grid.titles] == [True, False]:
        edges, sums = edges[::-1], sums.mT
    if np.allclose(sums[0].sum(axis=0).max(), 1, atol=0.5) and grid.variances is None:
        raise InputError("it holds probabilities; give the counts or sums of weights, which tell its errors")
    sums = np.pad(sums, ((0, 0), (0, 1), (0, 1)))
    for source, axis, line in (
        (files.fakes, edges[0], sums[:, :, _OUTSIDE]),
        (files.misses, edges[1], sums[:, _OUTSIDE]),
    ):
        if name := getattr(source, role):
            extra = inputs.histograms(name, TableMeaning(), labels=False)[0][0]
            places = np.searchsorted(axis, extra.centres) - 1
            np.add.at(line.T, places, np.transpose([extra.values, extra.variances]))
    return edges, sums


def _inner_edges(axis: np.ndarray, observable: Observable) -> np.ndarray:
    """Without the flows. A count n in the bin [n, n + 1) moves to its centre, as in the data."""
    edges = axis[1:-1]
    return edges - 0.5 if observable.counting and not (edges % 1).any() else edges


def _rows_in_data(
    edges: np.ndarray, data: Histogram, measured_edges: np.ndarray, with_flows: bool
) -> np.ndarray:
    """For each measured bin of a response, its flows too, the data's bin that holds it."""
    inner, cells = data.edges[data.inner.start : data.inner.stop + 1], len(measured_edges) - 1
    if not np.isclose(inner[(inner > edges[0]) & (inner < edges[-1]), None], edges).any(axis=1).all():
        raise InputError("its measured bins, along x, cut through those of the data")
    rows = np.searchsorted(measured_edges, [-np.inf, *(edges[1:] + edges[:-1]) / 2, np.inf]) - 1
    rows[rows < 0] = 0 if with_flows and data.underflow else _OUTSIDE
    rows[rows == cells] = cells - 1 if with_flows and data.overflow else _OUTSIDE
    return rows
