"""Which entry a figure shows, when the caller may name none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jettopics.reconstruction.errors import InputError

from ...results import Entry
from ..grouping import AnyEntry


def chosen(given: Any, entries: Iterable[AnyEntry], has: Callable[[AnyEntry], Any], what: str) -> AnyEntry:
    """The given entry, or else the first, that `has` what a figure needs."""
    for entry in entries if given is None else [given]:
        if has(entry):
            return entry
    if given is None:
        raise InputError(f"the results hold no {what}")
    why = f", since {given.reason}" if given.status == "refused" else ""
    raise InputError(f"{given.title} has no {what}{why}")


def chosen_group(given: Entry | None, groups: Sequence[list[AnyEntry]], what: str) -> list[AnyEntry]:
    """The group of the given entry, or else the first."""
    group_of = {entry.key: group for group in groups for entry in group}
    members = (entry for group in groups for entry in group)
    return group_of[chosen(given, members, lambda entry: entry.key in group_of, what).key]
