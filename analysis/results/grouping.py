"""Which entries belong together, and what they are called."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from jettopics.topics import Binned, Quantity, Unfolded

from ..runtime.text import slug
from .names import pt_window
from .records import Entry, Ratios, Refusal, Result, Results

# File systems allow 255 characters, and a scratch file adds some.
LONGEST_NAME = 150


def unique_slugs(names: Iterable[str], longest: int = LONGEST_NAME) -> list[str]:
    """A different file name for each name. Those that would clash are numbered."""
    taken: dict[str, None] = {}
    for name in names:
        # ROOT and HEPData take plain letters only.
        stem = chosen = slug(name.encode("ascii", "replace").decode())[: longest - len("_9999")]
        number = 1
        while chosen in taken:
            number += 1
            chosen = f"{stem}_{number}"
        taken[chosen] = None
    return list(taken)


def full_name(entry: Entry, results: Results, *, with_pt: bool = True) -> str:
    """What an entry's files and tables are named after: its title, pT bin, observable and baseline, as needed."""
    parts = [entry.title]
    if with_pt and entry.pt and len({result.pt for result in results.results}) > 1:
        parts.append(pt_window(entry.pt))
    if len({result.observable for result in results.results}) > 1:
        parts.append(entry.observable)
    return ", ".join(parts) + (f" over {entry.baseline}" if hasattr(entry, "baseline") else "")


def quantity_at(entry: Entry, path: str) -> Quantity | None:
    """The number at a path such as "truth.fraction_a" or "spectra.b.all", if the entry has it."""
    found: Any = entry
    for step in path.split("."):
        found = found.get(step) if isinstance(found, dict) else found and getattr(found, step)
    return found


def curves_of(found: Unfolded | Ratios) -> dict[str, Binned]:
    """Those of the topics, the samples and the labelled jets, as far as it has them."""
    return {key: curve for key, curve in vars(found).items() if isinstance(curve, Binned)} | found.labelled


def grouped[AnyEntry: Entry](
    entries: Iterable[AnyEntry], key: Callable[[AnyEntry], Hashable]
) -> list[list[AnyEntry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def by_level(results: Results) -> list[tuple[str, Result | Refusal]]:
    """Each corrected result, followed by its twins, with the name of each one's level."""
    rows = []
    for result in results.results:
        twins = [
            (name, one)
            for name, found in results.beside.items()
            for one in found.results
            if one.key == result.key
        ]
        rows += [("corrected", result), *twins] if twins else []
    return rows


def one_per_link(results: Results) -> list[Result]:
    """One result for each linked system and pT bin. Its other observables and smearings have the same fractions."""
    linked = (one for one in results.results if isinstance(one, Result) and one.link and one.link.ratio)
    return [group[0] for group in grouped(linked, lambda one: (one.system, one.background, one.pt))]
