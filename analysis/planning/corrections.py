"""What a correction for the detector needs of a plan: responses from histograms, and the twins beside each system."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import scipy

from jettopics.reconstruction import InputError, Observable
from jettopics.reconstruction.errors import located
from jettopics.reconstruction.ntuple import TRUE
from jettopics.reconstruction.settings import DetectorSettings
from jettopics.topics import Histogram
from jettopics.topics.correction import ObservableResponse, Response
from jettopics.topics.correction.samples import separating_key
from jettopics.topics.mixture import ALL

from ..histograms.sources import read_grid
from ..study.model import ResponseFiles, System, TableMeaning
from .files import Inputs
from .observables import CLASSIFIER, Catalogue
from .recipe import SampleRequest
from .records import HistogramSample, SystemPlan, Window

# A true jet has these of its event or, where the simulation gives no true ones, of its measured partner.
SHARED_COLUMNS = (
    "event",
    "weight",
    "label",
    "eta",
    "phi",
    "photon_pt",
    "photon_eta",
    "photon_phi",
    "photon_isolation",
)
_TRUE_WORDS = ("true", "truth", "gen", "part")


def true_columns(columns: frozenset[str]) -> frozenset[str]:
    """Those that the true jets of a simulation with these columns have."""
    return frozenset(
        name.removeprefix(TRUE) for name in columns if name.startswith(TRUE) or name in SHARED_COLUMNS
    )


def check_correctable(catalogue: Catalogue, widths: Mapping[str, Sequence[float]]) -> None:
    if CLASSIFIER in catalogue.separating.values():
        raise InputError(
            "the classifier's score has no true value, so it cannot be corrected for the detector"
        )
    if any(map(any, widths.values())):
        raise InputError("smearing imitates a detector, and cannot act on a system that is corrected for one")


def twin_systems(systems: Sequence[SystemPlan]) -> Iterator[list[SystemPlan]]:
    """The corrected systems as they were measured, and then those of the fast simulation as they were generated."""
    plain = [replace(one, correction=None, simulation={}, responses={}) for one in systems if one.correction]
    yield [replace(one, beside="detector", level="detector") for one in plain]
    yield [
        replace(
            one,
            beside="generator",
            samples={
                role: replace(jets, use_true_jets=True, detector=DetectorSettings())
                for role, jets in one.jet_samples.items()
            },
        )
        for one in plain
        if any(isinstance(jets.source, SampleRequest) for jets in one.jet_samples.values())
    ]


def histogram_responses(
    inputs: Inputs,
    system: System,
    samples: Mapping[str, HistogramSample],
    catalogue: Catalogue,
    windows: Sequence[Window | None],
) -> dict[str, Response]:
    """Those of A and B, for the separating observable and all substructure; none if the system has no response."""
    tables = dict(zip(catalogue.substructure.values(), system.histograms.values(), strict=False))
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
    file, *others = (file for name in getattr(files, role) for file in inputs.files[name])
    if others:
        raise InputError("a response is one histogram; add up several before giving them")
    grid = read_grid(str(file))
    edges, sums = (
        grid.edges,
        np.array([grid.values, np.abs(grid.values) if grid.variances is None else grid.variances]),
    )
    if [any(word in title.lower() for word in _TRUE_WORDS) for title in grid.titles] == [True, False]:
        edges, sums = edges[::-1], sums.mT
    if np.allclose(sums[0].sum(axis=0).max(), 1, atol=0.5) and grid.variances is None:
        raise InputError("it holds probabilities; give the counts or sums of weights, which tell its errors")
    sums = np.pad(sums, ((0, 0), (0, 1), (0, 1)))
    for source, axis, line in (
        (files.fakes, edges[0], sums[:, :, -1]),
        (files.misses, edges[1], sums[:, -1]),
    ):
        if name := getattr(source, role):
            extra = inputs.histograms(name, TableMeaning(), labels=False)[0][0]
            np.add.at(
                line.T,
                np.searchsorted(axis, extra.centres) - 1,
                np.transpose([extra.values, extra.variances]),
            )

    bins = slice(None) if with_flows else data.inner
    measured_edges = data.edges[bins.start : None if bins.stop is None else bins.stop + 1]
    cells = windows * (len(measured_edges) - 1)
    if windows > 1:
        if sums.shape[1:] != (cells + 3, cells + 3):
            raise InputError(
                f"it must have {cells} bins on each axis: the data's, for one pT bin after another"
            )
        true_edges, rows, columns = measured_edges, *[np.array([-1, *range(cells), -1])] * 2
    else:
        x, true_edges = (
            one[1:-1] - 0.5 * (observable.counting and not (one[1:-1] % 1).any()) for one in edges
        )
        inner = data.edges[data.inner.start : data.inner.stop + 1]
        if not np.isclose(inner[(inner > x[0]) & (inner < x[-1]), None], x).any(axis=1).all():
            raise InputError("its measured bins, along x, cut through those of the data")
        rows = np.searchsorted(measured_edges, [-np.inf, *(x[1:] + x[:-1]) / 2, np.inf]) - 1
        rows = rows.clip(0 if with_flows and data.underflow else -1, cells - (with_flows and data.overflow))
        rows[rows == cells] = -1
        columns = np.arange(-1, len(true_edges)).clip(0, len(true_edges) - 2)
    joined = np.zeros((2, cells + 1, windows * (len(true_edges) - 1) + 1))
    for target, source_sums in zip(joined, sums, strict=True):
        np.add.at(target, np.ix_(np.append(rows, -1), np.append(columns, -1)), source_sums)
    joined[:, -1, -1] = 0
    return ObservableResponse(true_edges, False, *map(scipy.sparse.csr_array, joined))
