"""ROOT files: TH1 and TProfile for histograms, TH2 for matrices."""

import re
from functools import partial
from typing import IO, Any

import numpy as np

from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.readers.root import damage_refused

from .hepdata_files import kind_in_header, symmetrised
from .limits import MAX_BYTES, check_limit
from .table import FileBins, Readers

_ERROR_SOURCE = re.compile(r"(.*Hist1D_y\d+)_e\d+(plus|minus)?")
"""HEPData's ROOT export keeps each source of error in a histogram of its own."""


def readers(file: IO[bytes], matrices: bool) -> Readers:
    import uproot

    with damage_refused("its directory"):
        # Without threads, there is nothing to close but the caller's file.
        directory = uproot.open(file, use_threads=False)
        classes = r"/^TH2[CSILFD]$/" if matrices else r"/^(TH1[CSILFD]|TProfile)$/"
        names = directory.keys(cycle=False, filter_classname=classes)
    if matrices:
        return {name: partial(_matrix, directory, name) for name in names}
    sources: dict[str, list[str]] = {name: [] for name in names if not _ERROR_SOURCE.fullmatch(name)}
    for source in filter(None, map(_ERROR_SOURCE.fullmatch, names)):
        sources.get(source[1], []).append(source[0])
    return {name: partial(_bins, directory, name, own) for name, own in sources.items()}


def _load(directory: Any, name: str) -> tuple[Any, np.ndarray]:
    """A histogram and its values, with those of the flow bins."""
    with damage_refused(f"the histogram {name!r}"):
        check_limit(directory.key(name).fObjlen, MAX_BYTES, "bytes")
        histogram = directory[name]
        values = histogram.values(flow=True).astype(np.float64)
        if values.shape != tuple(axis.edges(flow=True).size - 1 for axis in histogram.axes):
            raise InputError(f"the axis of {name!r} is damaged")
        return histogram, values


def _matrix(directory: Any, name: str) -> np.ndarray:
    return _load(directory, name)[1][1:-1, 1:-1]


def _bins(directory: Any, name: str, sources: list[str]) -> FileBins:
    histogram, values = _load(directory, name)
    edges = histogram.axis().edges(flow=True)
    inner = edges[1:-2], edges[2:-1], values[1:-1]
    if sources:
        shifts = {source: _load(directory, source)[1] for source in sources}
        if any(shift.shape != values.shape for shift in shifts.values()):
            raise InputError(f"the histograms with the errors of {name!r} have other bins than it has")
        squares = np.zeros_like(values)
        for source, up in shifts.items():
            if not source.endswith("minus"):
                squares += symmetrised(up, shifts.get(source.removesuffix("plus") + "minus", up)) ** 2
        kind = kind_in_header(histogram.member("fYaxis").member("fTitle"))
        return FileBins(*inner, np.sqrt(squares[1:-1]), kind, published=True)
    if histogram.classname == "TProfile":
        # Means outside the range say nothing about those inside.
        return FileBins(*inner, histogram.errors(), published=True)
    squares = np.asarray(histogram.member("fSumw2"), dtype=np.float64)
    has_errors = squares.size == values.size and not np.array_equal(squares, values)
    # Each SetBinContent counts as an entry, so a result that was copied in has one entry per bin.
    copied_in = histogram.member("fEntries") in (values.size - 2, values.size)
    errors = np.sqrt(np.abs(squares)) if has_errors else None
    return FileBins(edges[:-1], edges[1:], values, errors, published=copied_in)
