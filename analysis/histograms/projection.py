"""Histograms with two or three axes, projected on to one: `NAME[100:120, :]`."""

import re
from dataclasses import dataclass

import numpy as np

from jettopics.reconstruction.errors import InputError

from ..study.model import TableMeaning
from .binning import EDGE_TOLERANCE
from .table import FileBins

_PT_TITLE = re.compile(r"(jet|raw|true|reco|ch|sub|corr)*p(t|perp)(?!d)")
_USAGE = "one entry for each axis: ':' for the one to keep, and LOW:HIGH, 'sum' or 'pt' for each other"


@dataclass(frozen=True)
class Grid:
    """Sums of weights and of their squares, with flow bins on every axis."""

    edges: list[np.ndarray]
    titles: list[str]
    values: np.ndarray
    variances: np.ndarray | None

    def described(self) -> str:
        axes = zip(self.titles, self.edges, strict=True)
        return ", ".join(
            f"{title.strip() or 'one'} from {edges[1]:g} to {edges[-2]:g}" for title, edges in axes
        )


def split_ranges(name: str) -> tuple[str, list[str] | None]:
    """
    >>> split_ranges("jets/n_vs_pt[100:120, :]")
    ('jets/n_vs_pt', ['100:120', ':'])
    """
    found = re.fullmatch(r"(.*)\[([^][]*,[^][]*)\]\s*", name[:1000])
    entries = [entry.replace(" ", "").casefold() for entry in found[2].split(",")] if found else []
    return (found[1], entries) if found and ":" in entries else (name, None)


def projected(grid: Grid, entries: list[str] | None, pt: tuple[float, float] | None) -> FileBins:
    """`pt` is the window for an axis of jet pT. A table of two axes needs no `entries` if the title of one says pT."""
    is_pt = [
        bool(_PT_TITLE.match(re.sub(r"[#\\](it|mathrm|rm|text)|[\W_]", "", title[:200].casefold())))
        for title in grid.titles
    ]
    if entries is None and pt and sorted(is_pt) == [False, True]:
        entries = ["pt" if one else ":" for one in is_pt]
    if entries is None or len(entries) != len(grid.edges) or entries.count(":") != 1:
        raise InputError(f"it has {len(grid.edges)} axes ({grid.described()}); write NAME[…] with {_USAGE}")
    kept = entries.index(":")
    part = tuple(_bins_within(edges, entry, pt) for edges, entry in zip(grid.edges, entries, strict=True))
    others = tuple(axis for axis in range(len(entries)) if axis != kept)
    errors = None if grid.variances is None else np.sqrt(np.abs(grid.variances[part].sum(axis=others)))
    edges = grid.edges[kept]
    return FileBins(
        edges[:-1], edges[1:], grid.values[part].sum(axis=others), errors, TableMeaning(kind="weighted")
    )


def _bins_within(edges: np.ndarray, entry: str, pt: tuple[float, float] | None) -> slice:
    if entry in (":", "sum"):
        return slice(None)
    if entry == "pt" and pt is None:
        raise InputError("'pt' stands for the study's bins of jet pT, and it has none; set analysis.pt_bins")
    try:
        low, high = (
            pt
            if pt and entry == "pt"
            else (float(end or far) for end, far in zip(entry.split(":"), ("-inf", "inf"), strict=True))
        )
    except ValueError:
        raise InputError(f"{entry!r} is no range; write {_USAGE}") from None
    found, inner = [], edges[1:-1]
    for end in (low, high):
        nearest = int(np.abs(inner - end).argmin())
        if np.isfinite(end) and abs(inner[nearest] - end) > EDGE_TOLERANCE * np.diff(inner).min():
            raise InputError(
                f"the range from {low:g} to {high:g} cuts through a bin, whose edge is at {inner[nearest]:g}"
            )
        found.append(1 + nearest if np.isfinite(end) else 0 if end < 0 else len(edges))
    return slice(*found)
