"""The results as rows of numbers, for pandas and for CSV files."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, product
from math import nan
from typing import Any

from jettopics.reconstruction.errors import InputError
from jettopics.topics import Unfolded

from .grouping import curves_of, quantity_at
from .names import Names
from .records import Entry, Ratios, Result, Results

TABLES = ("fractions", "raa", "substructure", "modification")
# Each number's column, and its path in an entry.
FRACTIONS = {
    "fraction_a": "fraction_a",
    "fraction_b": "fraction_b",
    "labelled_a": "truth.fraction_a",
    "labelled_b": "truth.fraction_b",
    "gluon_over_quark": "link.ratio",
    "kappa_ab": "kappa_ab",
    "kappa_ba": "kappa_ba",
}
RAA = {
    "all": "all",
    "quark": "topics.quark",
    "gluon": "topics.gluon",
    "gluon_over_quark": "topics.ratio",
    "labelled_quark": "truth.quark",
    "labelled_gluon": "truth.gluon",
    "labelled_gluon_over_quark": "truth.ratio",
}
ERRORS = ("error", "stat", "low", "high")
type Row = dict[str, Any]


def table_rows(results: Results, table: str) -> list[Row]:
    """All rows of a table have the same columns. A number that does not exist is NaN."""
    if (table := table.lower()) not in TABLES:
        raise InputError(f"there is no table {table!r}; there are {', '.join(TABLES)}")
    names = Names(results)
    if table == "fractions":
        return [_head(one, names) | _numbers(one, FRACTIONS) for one in results.results]
    if table == "raa":
        return [_head(one, names) | _numbers(one, RAA) for one in results.raa]
    if table == "modification":
        curves = ((one, name, found) for one in results.modification for name, found in one.ratios.items())
        return [row for one, name, found in curves for row in _bins(_head(one, names), name, found)]
    return [
        row
        for one in results.results
        if isinstance(one, Result)
        for name, found in {"topics": one.topics, **one.substructure}.items()
        for row in _bins(_head(one, names), name, found)
    ]


def _head(entry: Entry, names: Names) -> Row:
    (low, high), samples = entry.pt or (nan, nan), names.samples(entry)
    return {
        "system": entry.system,
        "name": names.system(entry.system).name,
        **({"baseline": entry.baseline} if hasattr(entry, "baseline") else {}),
        "sample_a": samples["a"],
        "sample_b": samples["b"],
        "pt_low": low,
        "pt_high": high,
        **entry.model_dump(include={"smearing", "background", "observable", "status", "method", "level"}),
    }


def _numbers(entry: Entry, columns: Mapping[str, str]) -> Row:
    row = {}
    for column, path in columns.items():
        found = quantity_at(entry, path)
        row[column] = found.value if found else nan
        row |= {f"{column}_{part}": getattr(found, part, nan) for part in ERRORS}
    return row | {"reason": entry.reason}


def _bins(head: Row, variable: str, found: Unfolded | Ratios) -> Iterator[Row]:
    for jets, curve in curves_of(found).items():
        ys = [(nan, nan)] if curve.y_edges is None else pairwise(curve.y_edges.tolist())
        numbers = (
            x.ravel().tolist() for x in (curve.values, curve.errors, curve.stat, curve.low, curve.high)
        )
        for (x, y), *own in zip(product(pairwise(curve.edges.tolist()), ys), *numbers, strict=True):
            place = {"x_low": x[0], "x_high": x[1], "y_low": y[0], "y_high": y[1]}
            yield (
                head
                | {"variable": variable, "jets": jets}
                | place
                | dict(zip(("value", *ERRORS), own, strict=True))
            )
