"""ROOT files: TH1 and TProfile for histograms, TH2 for matrices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jettopics.analysis.histograms.limits import MAX_BYTES, check_limit
from jettopics.analysis.histograms.table import Table


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(5)
    return start == b"root\0"


def tables(path: Path) -> dict[str, Callable[[], Table]]:
    return {name: partial(_table, path, name) for name in _names(path, r"/^(TH1[CSILFD]|TProfile)$/")}


def matrices(path: Path) -> dict[str, Callable[[], np.ndarray]]:
    return {name: partial(_matrix, path, name) for name in _names(path, r"/^TH2[CSILFD]$/")}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import uproot

    # Given a path, uproot would look for an object's name or a protocol in it.
    with path.open("rb") as stream:
        try:
            with uproot.open(stream) as file:
                yield file
        except Exception as error:  # A damaged file fails in whichever decompressor or parser meets it.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ValueError(f"the ROOT file is cut or damaged ({cause})") from error


def _names(path: Path, classes: str) -> list[str]:
    with _opened(path) as file:
        return file.keys(cycle=False, filter_classname=classes)


def _load(path: Path, name: str) -> Any:
    with _opened(path) as file:
        size = file.key(name).fObjlen
        found = file[name] if size <= MAX_BYTES else None
    check_limit(size, MAX_BYTES, "bytes")
    return found


def _table(path: Path, name: str) -> Table:
    histogram = _load(path, name)
    edges = histogram.axis().edges(flow=True)
    values = histogram.values(flow=True).astype(np.float64)
    if histogram.classname == "TProfile":
        # Means outside the range say nothing about those inside.
        return Table(edges[1:-2], edges[2:-1], values[1:-1], histogram.errors(), published=True)
    squares = np.asarray(histogram.member("fSumw2"), dtype=np.float64)
    has_errors = squares.size == values.size and not np.array_equal(squares, values)
    # Each SetBinContent counts as an entry, so a result that was copied in has one entry per bin.
    copied_in = histogram.member("fEntries") in (values.size - 2, values.size)
    errors = np.sqrt(np.abs(squares)) if has_errors else None
    return Table(edges[:-1], edges[1:], values, errors, published=copied_in)


def _matrix(path: Path, name: str) -> np.ndarray:
    return _load(path, name).values().astype(np.float64)
