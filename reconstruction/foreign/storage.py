"""The trees of a ROOT or Parquet file, and their branches in ranges of entries."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from ..errors import InputError
from ..locations import Location, open_root

BYTES_PER_CHUNK = 16_000_000
PARQUET = "table"
"""The name of the one tree of a Parquet file."""


class Branch(NamedTuple):
    tree: str
    path: str


def is_parquet(location: Location) -> bool:
    if not isinstance(location, Path):
        return False
    with location.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def _parquet(path: Location) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield file
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(
            f"{path}: the Parquet file is cut or damaged ({str(error).splitlines()[0]})"
        ) from error


def nearest(wanted: str, names: Iterable[str]) -> str:
    def distance(name: str) -> float:
        return -difflib.SequenceMatcher(None, wanted.lower(), name.lower()).ratio()

    return ", ".join(map(repr, sorted(dict.fromkeys(names), key=distance)[:5]))


def tree_names(location: Location) -> list[str]:
    if is_parquet(location):
        return [PARQUET]
    with open_root(location) as file:
        return file.keys(cycle=False, filter_classname=["TTree", "TNtuple", "TNtupleD", "*RNTuple"])


def listing(location: Location, tree: str) -> tuple[int, list[str]]:
    """A tree's entries, and the paths of its branches."""
    if is_parquet(location):
        with _parquet(location) as file:
            return file.metadata.num_rows, ak.from_arrow_schema(file.schema_arrow).columns()
    with open_root(location) as file:
        return file[tree].num_entries, file[tree].keys()


def chosen_tree(location: Location, wanted: str | None) -> str:
    trees = tree_names(location)
    tree = (
        PARQUET if trees == [PARQUET] else (wanted or "").lstrip("/") or (trees[0] if len(trees) == 1 else "")
    )
    if not trees:
        raise InputError(f"{location}: holds no TTree or RNTuple")
    if tree not in trees:
        problem = (
            f"has no tree {tree!r}; the nearest are" if tree else "has several trees; set tree to one of"
        )
        raise InputError(f"{location}: {problem} {nearest(tree, trees)}")
    return tree


def branches_of(location: Location, tree: str, friends: Iterable[str] = ()) -> dict[str, Branch]:
    """Every branch by its name, its path and `TREE/PATH`. A name means the first tree that has it."""
    found: dict[str, Branch] = {}
    entries = {}
    for name in (tree, *(chosen_tree(location, friend) for friend in friends)):
        entries[name], paths = listing(location, name)
        if entries[name] != entries[tree]:
            raise InputError(
                f"{location}: the friend {name!r} has {entries[name]} entries, but {tree!r} has {entries[tree]}"
            )
        for path in paths:
            for key in (path.rpartition("/")[2], path, f"{name}/{path}"):
                found.setdefault(key, Branch(name, path))
    return found


def entry_ranges(
    location: Location, tree: str, wanted: Mapping[str, Branch]
) -> Iterator[tuple[int, dict[str, ak.Array]]]:
    """The first entry and these branches of each range of entries."""
    if is_parquet(location):
        yield from _parquet_ranges(location, wanted)
        return
    with open_root(location) as file:
        main, branches = file[tree], {name: file[branch.tree][branch.path] for name, branch in wanted.items()}
        for start, stop in pairwise([*_starts(main, branches.values()), main.num_entries]):
            yield (
                start,
                {name: one.array(entry_start=start, entry_stop=stop) for name, one in branches.items()},
            )


def _starts(tree: Any, branches: Collection[Any]) -> list[int]:
    if hasattr(tree, "cluster_summaries"):
        # An RNTuple is decompressed a cluster at a time, however few entries are asked for.
        return [cluster.num_first_entry for cluster in tree.cluster_summaries]
    size = sum(getattr(branch, "uncompressed_bytes", 0) for branch in branches)
    return list(
        range(0, tree.num_entries, max(1, tree.num_entries * BYTES_PER_CHUNK // max(size, BYTES_PER_CHUNK)))
    )


def _parquet_ranges(
    path: Location, wanted: Mapping[str, Branch]
) -> Iterator[tuple[int, dict[str, ak.Array]]]:
    with _parquet(path) as file:
        columns = file.schema_arrow.names
        fields = {
            name: [one.path] if one.path in columns else one.path.split(".") for name, one in wanted.items()
        }
        start = 0
        for batch in file.iter_batches(columns=sorted({parts[0] for parts in fields.values()})):
            rows = ak.from_arrow(batch)
            yield start, {name: _without_nulls(rows[tuple(parts)]) for name, parts in fields.items()}
            start += len(rows)


def _without_nulls(array: ak.Array) -> ak.Array:
    """A missing list is an empty one, and a missing number is NaN."""
    for axis in range(array.ndim):
        if ak.any(ak.is_none(array, axis=axis), axis=None):
            array = ak.fill_none(array, np.nan if axis == array.ndim - 1 else [], axis=axis)
    return ak.drop_none(array)
