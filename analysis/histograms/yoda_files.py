"""Rivet's YODA text files, of versions 1 and 2 (gitlab.com/hepcedar/yoda).

    BEGIN YODA_HISTO1D_V2 /PATH        xlow xhigh sumw sumw2 …, after the rows Total, Underflow and Overflow
    BEGIN YODA_HISTO1D_V3 /PATH        Edges(A1): […], then sumW sumW2 … from the underflow to the overflow
    BEGIN YODA_SCATTER2D_V2 /PATH      x x− x+ y y− y+
    BEGIN YODA_ESTIMATE1D_V3 /PATH     Edges(A1): […], ErrorLabels: […], then the value, and down and up of each source

Sums of weights are bin contents. Scatters and estimates are heights, which Rivet divides by the bin width.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from jettopics.reconstruction.errors import InputError

from ..study.model import TableMeaning
from .error_sources import symmetrised, total_error
from .table import Aside, FileBins, Readers, unreadable

_BEGIN = re.compile(r"^(?:# *)?BEGIN YODA_([\w<>,]+?)(?:_V\d+)? +(.*?)\s*$", re.MULTILINE)
_END = re.compile(r"^(?:# *)?END YODA_", re.MULTILINE)
_ROW = re.compile(
    r"^[ \t]*(?:(Underflow|Overflow)\s+\w+\s+)?((?:[-+.\d]|nan\b|inf\b)[^:=\n]*)$", re.MULTILINE
)
_FILLED = TableMeaning(kind="weighted", values="contents")


def recognises(text: str) -> bool:
    return bool(_BEGIN.search(text[:100_000]))


def readers(text: str, matrices: bool) -> Readers:
    """Rivet's copies under /RAW and its variations of the weight, as in NAME[MUR2], are meant only if named."""
    begins = list(_BEGIN.finditer(text))
    stops = [*(one.start() for one in begins[1:]), len(text)]
    blocks = {
        one[2].lstrip("/"): (one[1].upper(), text[one.end() : stop])
        for one, stop in zip(begins, stops, strict=True)
    }
    found: Readers = {}
    for name, (kind, _) in blocks.items():
        if matrices or not re.fullmatch(r"HISTO1D|ESTIMATE1D|SCATTER2D|BINNED(HISTO|ESTIMATE)<I>", kind):
            advice = "give the matrix as CSV" if matrices else "make a Scatter2D of it, with yoda's mkScatter"
            found[name] = unreadable(f"it is a YODA {kind}, which is not read; {advice}")
            continue
        is_copy = name.startswith(("RAW/", "TMP/", "_")) or name.endswith("]")
        found[name] = (Aside if is_copy else partial)(_finalised, blocks, name)
        if name.startswith("REF/") and name[4:] not in blocks:
            found[name[4:]] = Aside(_finalised, blocks, name)
    return found


def _finalised(blocks: Mapping[str, tuple[str, str]], name: str) -> FileBins:
    """Rivet 4 keeps only the heights of a finished histogram. Its copy under /RAW has the weights and flow bins."""
    found, raw = _bins(*blocks[name], name), blocks.get(f"RAW/{name}")
    if found.declared == _FILLED or not raw or raw[0] != "HISTO1D":
        return found
    sums = _bins(*raw, name)
    inner, contents = np.isfinite(sums.high - sums.low), found.values * (found.high - found.low)
    scale = contents.sum() / (sums.values[inner].sum() or 1)
    if (
        inner.sum() != len(contents)
        or sums.errors is None
        or not np.allclose(scale * sums.values[inner], contents, 1e-3, 0)
    ):
        return found
    return replace(sums, values=scale * sums.values, errors=abs(scale) * sums.errors)


def _bins(kind: str, block: str, name: str) -> FileBins:
    if not (end := _END.search(block)):
        raise InputError("the file is cut: the object has no END line")
    body = re.split(r"(?m)^---\s*$", block[: end.start()])[-1]
    matches = _ROW.findall(body)
    try:
        rows = [[float(word) for word in line.replace("---", "nan").split()] for _, line in matches]
        edges = np.array([float(word) for word in _listed(body, r"Edges\(A1\)").split(",") if word.strip()])
        if kind == "SCATTER2D":
            x, below, above, y, down, up = np.array([row[:6] for row in rows]).T
            return _heights(name, x - below, x + above, y, symmetrised(up, -down))
        if not edges.size:
            ends = {"Underflow": [-np.inf, np.nan], "Overflow": [np.nan, np.inf], "": []}
            low, high, sums, squares = np.array(
                [[*ends[flow], *row][:4] for (flow, _), row in zip(matches, rows, strict=True)]
            ).T
            inner = np.isfinite(low + high)
            low, high = (
                np.nan_to_num(low, nan=high[inner].max(), neginf=-np.inf),
                np.nan_to_num(high, nan=low[inner].min(), posinf=np.inf),
            )
            return FileBins(low, high, sums, np.sqrt(squares), _FILLED)
        values, *others = np.array(rows).T
        low, high = np.append(-np.inf, edges), np.append(edges, np.inf)
        if kind.startswith("BINNED"):
            # An axis of whole numbers lists them, after one bin for all others.
            low, high, values, others = edges, edges, values[1:], [column[1:] for column in others]
        if len(values) != len(low):
            raise ValueError(f"{len(values)} rows for {len(low)} bins")
    except ValueError as error:
        raise InputError(f"its rows are damaged ({str(error).splitlines()[0][:100]})") from error
    if "HISTO" in kind:
        return FileBins(low, high, values, np.sqrt(others[0]), _FILLED)
    # The source without a label is the total.
    labels = [label or "total" for label in re.findall(r'"([^"]*)"', _listed(body, "ErrorLabels"))]
    sizes = [
        symmetrised(*np.nan_to_num([up, down])) for down, up in zip(others[::2], others[1::2], strict=False)
    ]
    return _heights(
        name,
        low,
        high,
        values,
        total_error(list(zip(labels or ["total"], sizes, strict=False)), len(values)),
    )


def _listed(body: str, key: str) -> str:
    found = re.search(rf"(?m)^{key}: *\[(.*)\]", body)
    return found[1] if found else ""


def _heights(
    name: str, low: np.ndarray, high: np.ndarray, values: np.ndarray, errors: np.ndarray
) -> FileBins:
    """Bins that are masked or without end have no height."""
    known = ~np.isnan(values) & np.isfinite(high - low)
    declared = TableMeaning(kind="measurement" if name.startswith("REF/") else None, values="densities")
    return FileBins(
        low[known], high[known], values[known], errors[known], declared, is_published=bool(declared.kind)
    )
