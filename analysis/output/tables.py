"""The binned results as tables, which the HEPData and ROOT exports share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jettopics.topics import Binned, Unfolded

from ..results import Entry, Ratios, Results
from .grouping import along_pt, full_name, pt_series, series_name

PT_TITLE = r"Jet $p_\mathrm{T}$ [GeV]"
SPECTRUM_TITLE = r"$\mathrm{d}\sigma/\mathrm{d}p_\mathrm{T}$ [pb/GeV]"
RAA_TITLE = r"$R_\mathrm{AA}$"
DENSITY = "Probability density"
MEANINGS = {
    "quark_like": "quark-like topic",
    "gluon_like": "gluon-like topic",
    "a": "sample A",
    "b": "sample B",
    "quark_a": "labelled quarks in A",
    "gluon_a": "labelled gluons in A",
    "quark_b": "labelled quarks in B",
    "gluon_b": "labelled gluons in B",
}
# Each table against pT: the quantity, and the path and meaning of each column.
FRACTIONS = (
    "Quark fraction",
    {
        "fraction_a": "quark-like topic in A",
        "fraction_b": "quark-like topic in B",
        "truth.fraction_a": MEANINGS["quark_a"],
        "truth.fraction_b": MEANINGS["quark_b"],
    },
)
SPECTRA = (
    SPECTRUM_TITLE,
    {
        f"spectra.{role}.{kind}": f"{MEANINGS.get(kind, 'all jets')} in {role.upper()}"
        for role in "ab"
        for kind in ("all", "quark_like", "gluon_like")
    },
)
RAA = (
    RAA_TITLE,
    {
        "all": "all jets in B",
        "topics.quark": MEANINGS["quark_like"],
        "topics.gluon": MEANINGS["gluon_like"],
        "topics.ratio": "gluon-like over quark-like topic",
        "truth.quark": MEANINGS["quark_b"],
        "truth.gluon": MEANINGS["gluon_b"],
        "truth.ratio": "labelled gluons over quarks in B",
    },
)


@dataclass(frozen=True)
class Column:
    key: str
    meaning: str
    curve: Binned


@dataclass(frozen=True)
class Table:
    """Curves on the same bins.

    Attributes:
        group: The name of its entry, or of its series of entries in pT bins.
        name: Its name within the group.
        variable: The name of what is binned; `x_title` and `y_title` are the axes' labels in LaTeX.
    """

    group: str
    name: str
    entries: Sequence[Entry]
    variable: str
    x_title: str
    y_title: str
    columns: Sequence[Column]

    @property
    def edges(self) -> np.ndarray:
        return self.columns[0].curve.edges


def binned_tables(results: Results) -> list[Table]:
    """Every table that holds a number, without its empty columns."""
    return [table for table in (*_of_observables(results), *_against_pt(results)) if table.columns]


def _filled(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if np.isfinite(column.curve.values).any()]


def _columns(curves: Unfolded | Ratios) -> list[Column]:
    found = {**vars(curves), **curves.labelled}
    return _filled([Column(key, meaning, found[key]) for key, meaning in MEANINGS.items() if key in found])


def _of_observables(results: Results) -> Iterator[Table]:
    for result in results.results:
        unfolded = [(f"substructure {name}", name, curves) for name, curves in result.substructure.items()]
        separating = [("topics", result.observable, result.topics)] if result.topics else []
        for name, variable, curves in (*separating, *unfolded):
            axis, group = results.axes[variable], full_name(result, results)
            yield Table(
                group, name, [result], variable, axis.title, axis.profile or DENSITY, _columns(curves)
            )
    for entry in results.modification:
        for variable, ratios in entry.ratios.items():
            title, group = results.axes[variable].title, full_name(entry, results)
            yield Table(group, variable, [entry], variable, title, "Ratio to baseline", _columns(ratios))


def _against_pt(results: Results) -> Iterator[Table]:
    several = [series for series in pt_series(results.results) if len(series) > 1]
    kinds: list[tuple[str, tuple[str, dict[str, str]], Sequence[Sequence[Entry]]]] = [
        ("fractions against pT", FRACTIONS, several),
        ("spectra", SPECTRA, pt_series(results.results)),
        ("RAA", RAA, pt_series(results.raa)),
    ]
    for name, (quantity, meanings), found in kinds:
        for series in found:
            columns = [
                Column(path.removeprefix("spectra."), meaning, along_pt(series, path))
                for path, meaning in meanings.items()
            ]
            yield Table(
                series_name(series, results), name, series, "pT [GeV]", PT_TITLE, quantity, _filled(columns)
            )
