"""ROOT files: histograms, profiles and graphs, in directories or in lists."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import repeat
from typing import IO, Any

import numpy as np

from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.readers.root import damage_refused

from ..study.model import TableMeaning
from .error_sources import symmetrised, total_error
from .hepdata_files import values_in_header
from .limits import MAX_LARGE_BYTES, MAX_YAML_DEPTH, check_limit
from .projection import Grid
from .table import Aside, FileBins, Readers, unreadable

_HISTOGRAM, _MATRIX = r"TH[123][CSILFD]|TProfile|TGraph(Asymm)?Errors|TGraph", r"TH2[CSILFD]"
_LISTS = ("TList", "THashList", "TObjArray")
# HEPData's export has a graph and a histogram of each variable, and a histogram for each source of its error.
_EXPORTED = re.compile(r"(.*)(?:Hist|Graph)1D_(y\d+)")
Objects = Mapping[str, Callable[[], Any]]


def readers(file: IO[bytes], matrices: bool) -> Readers:
    import uproot

    with damage_refused("its directory"):
        # Without threads, there is nothing to close but the caller's file.
        directory = uproot.open(file, use_threads=False)
        classes = directory.classnames(cycle=False)
    listed = [
        found
        for name, kind in classes.items()
        for found in _walk(name, kind, partial(_load, directory, name))
    ]
    objects = {name: load for name, _, load in listed}
    found: Readers = {}
    for name, kind, load in listed:
        if kind.startswith("TDirectory"):
            continue
        if not re.fullmatch(_MATRIX if matrices else _HISTOGRAM, kind):
            advice = "a matrix is a TH2" if matrices else "a histogram is a TH1, TH2, TH3, TProfile or TGraph"
            found[name] = unreadable(f"it is a {kind}, and {advice}")
        elif matrices:
            found[name] = partial(_matrix, load)
        elif re.search(r"Hist[23]D_y\d", name):
            found[name] = unreadable(
                "it is a HEPData table of several independent variables; give one with a single one"
            )
        else:
            is_part = re.search(r"Hist1D_y\d+_e\d", name) or (
                "Graph1D" in name and name.replace("Graph1D", "Hist1D") in objects
            )
            found[name] = (Aside if is_part else partial)(_bins, objects, name)
    return found


def _load(directory: Any, name: str) -> Any:
    with damage_refused(f"the object {name!r}"):
        check_limit(directory.key(name).fObjlen, MAX_LARGE_BYTES, "bytes")
        return directory[name]


def _walk(
    name: str, kind: str, load: Callable[[], Any], depth: int = 0
) -> Iterator[tuple[str, str, Callable[[], Any]]]:
    """The name, class and loader of an object or, if it is a list, of all that it holds."""
    try:
        items = list(load()) if kind in _LISTS and depth < MAX_YAML_DEPTH else None
    except InputError:
        kind, items = f"{kind} with objects of unknown classes", None
    if items is None:
        yield name, kind, load
    for item in items or ():
        if hasattr(item, "classname") and (own := item.member("fName", none_if_missing=True)):
            yield from _walk(f"{name}/{own}", item.classname, partial(next, repeat(item)), depth + 1)


def _contents(histogram: Any) -> tuple[list[np.ndarray], np.ndarray]:
    """The edges of each axis and the values, with the flow bins."""
    with damage_refused("a histogram"):
        edges, values = [axis.edges(flow=True) for axis in histogram.axes], histogram.values(flow=True)
        if values.shape != tuple(len(one) - 1 for one in edges):
            raise InputError("its axis is damaged")
        return edges, values.astype(np.float64)


def _matrix(load: Callable[[], Any]) -> np.ndarray:
    return _contents(load())[1][1:-1, 1:-1]


def _title(drawn: Any, axis: str = "Y") -> str:
    histogram = drawn.member("fHistogram") if drawn.classname.startswith("TGraph") else drawn
    return str(histogram.member(f"f{axis}axis").member("fTitle")) if histogram else ""


def _bins(objects: Objects, name: str) -> FileBins | Grid:
    found = objects[name]()
    if exported := _EXPORTED.fullmatch(name):
        return _exported(objects, *exported.groups())
    if found.classname.startswith("TGraph"):
        return _published(found, *_points(found))
    (edges, *more), values = _contents(found)
    if found.classname == "TProfile":
        # Means outside the range say nothing about those inside.
        return FileBins(
            edges[1:-2], edges[2:-1], values[1:-1], found.errors(), TableMeaning(kind="measurement")
        )
    squares = np.asarray(found.member("fSumw2"), dtype=np.float64)
    variances = squares.reshape(values.shape[::-1]).T if squares.size == values.size else values
    errors = None if np.array_equal(variances, values) else np.sqrt(np.abs(variances))
    if more:
        titles = [str(axis.member("fTitle") or axis.member("fName")) for axis in found.axes]
        return Grid([edges, *more], titles, values, None if errors is None else variances)
    # Each SetBinContent counts as an entry. uproot writes the sum of the contents instead, filled or not, and then
    # only a normalised histogram may well be a measurement.
    entries, norms = found.member("fEntries"), [values.sum(), values[1:-1] @ np.diff(edges[1:-1])]
    normalised = np.isclose(entries, norms[0]) and np.isclose(norms, 1, atol=0.03).any()
    filled = entries not in (values.size - 2, values.size) and not normalised
    declared = TableMeaning(kind="weighted" if filled else None, values=values_in_header(_title(found)))
    return FileBins(edges[:-1], edges[1:], values, errors, declared, axis=_title(found, "X"))


def _points(graph: Any) -> tuple[np.ndarray, ...]:
    """The low and high edges, values and errors of a graph."""

    def sides(axis: str) -> np.ndarray:
        names = (f"fE{axis}low", f"fE{axis}high") if "Asymm" in graph.classname else (f"fE{axis}",) * 2
        return np.abs([graph.member(name) if graph.has_member(name) else 0 * x for name in names])

    x, y = (np.asarray(graph.member(name), np.float64) for name in ("fX", "fY"))
    (left, right), (down, up) = sides("X"), sides("Y")
    return np.round(x - left, 12), np.round(x + right, 12), y, symmetrised(up, -down)


def _published(
    drawn: Any, low: np.ndarray, high: np.ndarray, values: np.ndarray, errors: np.ndarray
) -> FileBins:
    declared = TableMeaning(kind="measurement", values=values_in_header(_title(drawn)))
    return FileBins(low, high, values, errors, declared, usually_contents=False, axis=_title(drawn, "X"))


def _exported(objects: Objects, folder: str, variable: str) -> FileBins:
    """A variable of HEPData's export. Its graph has the true bins, and its histograms the sources of error."""
    name, graph = f"{folder}Hist1D_{variable}", objects.get(f"{folder}Graph1D_{variable}")
    parts = {
        key: load()
        for key, load in objects.items()
        if re.fullmatch(rf"{re.escape(name)}_e\d+(plus|minus)?", key)
    }
    if graph and not parts:
        return _published(graph(), *_points(graph()))
    histogram = objects[name]()
    (edges,), values = _contents(histogram)
    shifts = {key: _contents(part)[1] for key, part in parts.items()}
    if any(shift.shape != values.shape for shift in shifts.values()):
        raise InputError("the histograms with its errors have other bins than it has")
    sources = [
        (
            re.sub(r"[ _](plus|minus)$", "", _title(parts[key])),
            symmetrised(up, shifts.get(key.removesuffix("plus") + "minus", up)),
        )
        for key, up in shifts.items()
        if not key.endswith("minus")
    ]
    errors = total_error(sources, len(values))
    if graph and np.isfinite(points := _points(graph())).all():
        low, high, values, _ = points
        return _published(
            histogram, low, high, values, errors[np.searchsorted(edges, (low + high) / 2, "right") - 1]
        )
    return _published(histogram, edges[:-1], edges[1:], values, errors)
