"""ROOT files: TH1 and TProfile for histograms, TH2 for matrices."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jettopics.analysis.histograms.limits import MAX_BYTES, check_limit
from jettopics.analysis.histograms.published import meaning_of, source_size
from jettopics.analysis.histograms.table import FileBins

_ERROR_SOURCE = re.compile(r"(.*Hist1D_y\d+)_e\d+(plus|minus)?")
"""HEPData's ROOT export keeps each source of error in a histogram of its own."""


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(5)
    return start == b"root\0"


def tables(path: Path) -> dict[str, Callable[[], FileBins]]:
    names = _names(path, r"/^(TH1[CSILFD]|TProfile)$/")
    sources: dict[str, list[str]] = {}
    for source in filter(None, map(_ERROR_SOURCE.fullmatch, names)):
        sources.setdefault(source[1], []).append(source[0])
    return {
        name: partial(_exported_table, path, name, sources[name])
        if name in sources
        else partial(_table, path, name)
        for name in names
        if not _ERROR_SOURCE.fullmatch(name)
    }


def matrices(path: Path) -> dict[str, Callable[[], np.ndarray]]:
    return {name: partial(_matrix, path, name) for name in _names(path, r"/^TH2[CSILFD]$/")}


def _opened(path: Path) -> Any:
    # Importing the reconstruction takes a second, which readers of text need not wait for.
    from jettopics.reconstruction.ntuple import open_root

    return open_root(path)


def _names(path: Path, classes: str) -> list[str]:
    with _opened(path) as file:
        return file.keys(cycle=False, filter_classname=classes)


def _load(path: Path, name: str) -> Any:
    with _opened(path) as file:
        size = file.key(name).fObjlen
        found = file[name] if size <= MAX_BYTES else None
    check_limit(size, MAX_BYTES, "bytes")
    return found


def _table(path: Path, name: str) -> FileBins:
    histogram = _load(path, name)
    edges = histogram.axis().edges(flow=True)
    values = histogram.values(flow=True).astype(np.float64)
    if histogram.classname == "TProfile":
        # Means outside the range say nothing about those inside.
        return FileBins(edges[1:-2], edges[2:-1], values[1:-1], histogram.errors(), published=True)
    squares = np.asarray(histogram.member("fSumw2"), dtype=np.float64)
    has_errors = squares.size == values.size and not np.array_equal(squares, values)
    # Each SetBinContent counts as an entry, so a result that was copied in has one entry per bin.
    copied_in = histogram.member("fEntries") in (values.size - 2, values.size)
    errors = np.sqrt(np.abs(squares)) if has_errors else None
    return FileBins(edges[:-1], edges[1:], values, errors, published=copied_in)


def _exported_table(path: Path, name: str, sources: list[str]) -> FileBins:
    histogram = _load(path, name)
    edges, values = histogram.axis().edges(), histogram.values().astype(np.float64)
    shifts = {source: _load(path, source).values().astype(np.float64) for source in sources}
    sizes = [
        source_size(up, shifts.get(source.removesuffix("plus") + "minus", up))
        for source, up in shifts.items()
        if not source.endswith("minus")
    ]
    meaning = meaning_of(histogram.member("fYaxis").member("fTitle"))
    return FileBins(edges[:-1], edges[1:], values, np.linalg.norm(sizes, axis=0), meaning, published=True)


def _matrix(path: Path, name: str) -> np.ndarray:
    return _load(path, name).values().astype(np.float64)
