"""The binned results as sets of curves, which the HEPData and ROOT exports share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jettopics.topics import Binned, Quantity, Unfolded

from ..results import Entry, Ratios, Results
from .grouping import demixed, fraction_series, full_name, quantity_at, raa_series, spectrum_series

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
# The path and the meaning of each curve against pT.
FRACTIONS = {
    "fraction_a": "quark-like topic in A",
    "fraction_b": "quark-like topic in B",
    "truth.fraction_a": MEANINGS["quark_a"],
    "truth.fraction_b": MEANINGS["quark_b"],
}
SPECTRA = {
    f"spectra.{role}.{kind}": f"{MEANINGS.get(kind, 'all jets')} in {role.upper()}"
    for role in "ab"
    for kind in ("all", "quark_like", "gluon_like")
}
RAA = {
    "all": "all jets in B",
    "topics.quark": MEANINGS["quark_like"],
    "topics.gluon": MEANINGS["gluon_like"],
    "topics.ratio": "gluon-like over quark-like topic",
    "truth.quark": MEANINGS["quark_b"],
    "truth.gluon": MEANINGS["gluon_b"],
    "truth.ratio": "labelled gluons over quarks in B",
}


@dataclass(frozen=True)
class CurveSet:
    """Curves on the same bins: a table in HEPData, and a directory in ROOT.

    Attributes:
        group: The name of its entry, or of its series of entries in pT bins.
        name: Its name within the group.
        variable: The name of what is binned; `titles` are the labels of both axes in LaTeX.
        curves: The key, the meaning and the bins of each curve that has a value.
    """

    group: str
    name: str
    entries: Sequence[Entry]
    variable: str
    titles: tuple[str, str]
    curves: list[tuple[str, str, Binned]]


def has_values(*curves: Binned) -> bool:
    return any(np.isfinite(curve.values).any() for curve in curves)


def stacked(edges: np.ndarray, bins: Sequence[Quantity]) -> Binned:
    """A curve with one quantity in each bin."""
    values, errors, stat, low, high = np.transpose([(q.value, q.error, q.stat, q.low, q.high) for q in bins])
    sources = dict.fromkeys(source for q in bins for source in q.systematics)
    shifts = {source: np.array([q.systematics.get(source, 0.0) for q in bins]) for source in sources}
    return Binned(edges, values, errors, stat, systematics=shifts, low=low, high=high)


def along_pt(series: Sequence[Entry], path: str) -> Binned:
    """One number of each entry, in bins of pT. A bin without it is NaN."""
    edges = np.unique([entry.pt for entry in series if entry.pt])
    found = {entry.pt[0]: quantity_at(entry, path) for entry in series if entry.pt}
    return stacked(edges, [found.get(low) or Quantity(np.nan, np.nan, np.nan) for low in edges[:-1]])


def curve_sets(results: Results) -> list[CurveSet]:
    """Every set that holds a number."""
    return [found for found in (*_of_observables(results), *_against_pt(results)) if found.curves]


def _filled(observable: Unfolded | Ratios) -> list[tuple[str, str, Binned]]:
    found = vars(observable) | observable.labelled
    return [
        (key, words, found[key]) for key, words in MEANINGS.items() if key in found and has_values(found[key])
    ]


def _of_observables(results: Results) -> Iterator[CurveSet]:
    for result in demixed(results):
        unfolded = [(f"substructure {name}", name, curves) for name, curves in result.substructure.items()]
        for name, variable, curves in [("topics", result.observable, result.topics), *unfolded]:
            titles = results.axes[variable].title, results.axes[variable].profile or DENSITY
            yield CurveSet(full_name(result, results), name, [result], variable, titles, _filled(curves))
    for entry in results.modification:
        for variable, ratios in entry.ratios.items():
            titles = results.axes[variable].title, "Ratio to baseline"
            yield CurveSet(full_name(entry, results), variable, [entry], variable, titles, _filled(ratios))


def _against_pt(results: Results) -> Iterator[CurveSet]:
    for name, title, meanings, found in (
        ("fractions against pT", "Quark fraction", FRACTIONS, fraction_series(results)),
        ("spectra", SPECTRUM_TITLE, SPECTRA, spectrum_series(results)),
        ("RAA", RAA_TITLE, RAA, raa_series(results)),
    ):
        for series in found:
            curves = [
                (path.removeprefix("spectra.").replace(".", "_"), meaning, curve)
                for path, meaning in meanings.items()
                if has_values(curve := along_pt(series, path))
            ]
            group = full_name(series[0], results, with_pt=False)
            yield CurveSet(group, name, series, "pT [GeV]", (PT_TITLE, title), curves)
