"""Which entries belong together, and what they are called in files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from jettopics.topics import Binned, Quantity

from ..results import Entry, Result, Results
from ..study.model import slug
from .terminal import entry_name

AnyEntry = TypeVar("AnyEntry", bound=Entry)
# File systems allow 255 characters, and a scratch file adds some.
LONGEST_NAME = 150


def unique_slugs(names: Iterable[str], longest: int = LONGEST_NAME) -> list[str]:
    """A different file name for each name. Those that would clash are numbered."""
    taken: dict[str, None] = {}
    for name in names:
        # ROOT and HEPData take plain letters only.
        stem = chosen = slug(name.encode("ascii", "replace").decode())[: longest - 5]
        number = 1
        while chosen in taken:
            number += 1
            chosen = f"{stem}_{number}"
        taken[chosen] = None
    return list(taken)


def full_name(entry: Entry, results: Results) -> str:
    """What tells an entry from the others, its baseline included."""
    baseline = getattr(entry, "baseline", None)
    return entry_name(entry, results) + (f" over {baseline}" if baseline else "")


def series_name(series: Sequence[Entry], results: Results) -> str:
    """The name that entries in several pT bins share."""
    return full_name(series[0].model_copy(update={"pt": None}), results)


def grouped(entries: Iterable[AnyEntry], key: Callable[[AnyEntry], Hashable]) -> list[list[AnyEntry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def pt_series(entries: Iterable[AnyEntry]) -> list[list[AnyEntry]]:
    """The entries that differ in nothing but their pT bin."""
    return grouped((entry for entry in entries if entry.pt), lambda entry: (entry.system, *entry.key[2:]))


def treatments(results: Results) -> list[list[Result]]:
    """The unsmeared, smeared and embedded results of each system that has an embedded one."""
    found = (result for result in results.results if result.substructure)
    groups = grouped(found, lambda result: (result.system, result.pt, result.observable))
    return [group for group in groups if len(group) > 1 and any(one.background != "none" for one in group)]


def quantity_at(entry: Entry, path: str) -> Quantity | None:
    """The number at a path such as "truth.fraction_a" or "spectra.b.all", if the entry has it."""
    found: Any = entry
    for step in path.split("."):
        found = found.get(step) if isinstance(found, dict) else found and getattr(found, step)
    return found


def along_pt(series: Sequence[Entry], path: str) -> Binned:
    """One number of each entry, in bins of pT. A bin without it is NaN."""
    known = [(entry.pt, quantity_at(entry, path)) for entry in series if entry.pt]
    edges = np.unique([pt for pt, _ in known])
    values, errors, stat = np.full((3, len(edges) - 1), np.nan)
    shifts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(values)))
    for (low, _), quantity in known:
        if quantity:
            at = np.searchsorted(edges, low)
            values[at], errors[at], stat[at] = quantity.value, quantity.error, quantity.stat
            for source, shift in quantity.systematics.items():
                shifts[source][at] = shift
    return Binned(edges, values, errors, stat, systematics=dict(shifts))
