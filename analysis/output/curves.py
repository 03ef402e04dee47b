"""The binned results as sets of curves. Each set is a figure, a table in HEPData and a directory in ROOT."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jettopics.topics import Binned, Quantity, Unfolded

from ..results.grouping import curves_of, full_name, grouped, one_per_link, quantity_at
from ..results.names import Names
from ..results.records import Entry, Ratios, Result, Results

DENSITY = "Probability density"
RATIO_TITLE = r"Gluon / quark $R_\mathrm{AA}$"
PT_TITLE = r"Jet $p_\mathrm{T}$ [GeV]"
# The meaning of each curve of an observable, by its key.
OBSERVABLE = {
    "quark_like": "quark-like topic",
    "gluon_like": "gluon-like topic",
    "a": "sample A",
    "b": "sample B",
    "quark_a": "labelled quarks in A",
    "gluon_a": "labelled gluons in A",
    "quark_b": "labelled quarks in B",
    "gluon_b": "labelled gluons in B",
}
# Against pT, a curve's key is the path of its numbers in the entries.
FRACTIONS = {
    "fraction_a": "quark-like topic in A",
    "fraction_b": "quark-like topic in B",
    "independent.fraction_a": "quark-like topic of independent DEMIX in A",
    "independent.fraction_b": "quark-like topic of independent DEMIX in B",
    "truth.fraction_a": OBSERVABLE["quark_a"],
    "truth.fraction_b": OBSERVABLE["quark_b"],
}
SPECTRA = {
    f"spectra.{role}.{kind}": f"{OBSERVABLE.get(kind, 'all jets')} in {role.upper()}"
    for role in "ab"
    for kind in ("all", "quark_like", "gluon_like")
}
RAA = {
    "all": "all jets in B",
    "topics.quark": OBSERVABLE["quark_like"],
    "topics.gluon": OBSERVABLE["gluon_like"],
    "topics.ratio": "gluon-like over quark-like topic",
    "independent.ratio": "gluon-like over quark-like topic of independent DEMIX",
    "truth.quark": OBSERVABLE["quark_b"],
    "truth.gluon": OBSERVABLE["gluon_b"],
    "truth.ratio": "labelled gluons over quarks in B",
}
ROUTES = {
    "link.ratio": "gluon over quark R_AA from all routes, smooth in pT",
    "link.by_yields": "gluon over quark R_AA from the yields",
    "link.by_anchor": "gluon over quark R_AA from the quark anchor",
}
MEANINGS = OBSERVABLE | FRACTIONS | SPECTRA | RAA | ROUTES


@dataclass(frozen=True)
class CurveSet:
    """Curves on the same bins, by their keys in `MEANINGS`. Each has at least one value.

    Attributes:
        group: The name of its entry, or of its series of entries in pT bins.
        variable: The name of what is binned; `titles` are the labels of both axes in LaTeX.
        y_title: That of a second binned axis, if there is one. The second of `titles` is then that of the colours.
    """

    kind: str
    group: str
    entries: Sequence[Entry]
    variable: str
    titles: tuple[str, str]
    curves: dict[str, Binned]
    y_title: str | None = None

    @property
    def name(self) -> str:
        """Its name within the group."""
        names = {
            "substructure": f"substructure {self.variable}",
            "modification": self.variable,
            "R_AA": "RAA",
        }
        return names.get(self.kind, self.kind)

    @property
    def edges(self) -> np.ndarray:
        return next(iter(self.curves.values())).edges


def stacked(edges: np.ndarray, bins: Sequence[Quantity]) -> Binned:
    """A curve with one quantity in each bin. A shift is NaN where the quantity has none from that source."""
    values, errors, stat, low, high = np.transpose([(q.value, q.error, q.stat, q.low, q.high) for q in bins])
    sources = dict.fromkeys(source for q in bins for source in q.systematics)
    shifts = {source: np.array([q.systematics.get(source, np.nan) for q in bins]) for source in sources}
    return Binned(edges, values, errors, stat, systematics=shifts, low=low, high=high)


def along_pt(series: Sequence[Entry], path: str) -> Binned:
    """One number of each entry, in bins of pT. A bin without it is NaN."""
    edges = np.unique([entry.pt for entry in series if entry.pt])
    found = {entry.pt[0]: quantity_at(entry, path) for entry in series if entry.pt}
    return stacked(edges, [found.get(low) or Quantity(np.nan, np.nan, np.nan) for low in edges[:-1]])


def curve_sets(results: Results, *, lone_fractions: bool = False) -> list[CurveSet]:
    """Every set that holds a number. The fractions of a single pT bin are one only on request."""
    return [
        found for found in (*_of_observables(results), *_against_pt(results, lone_fractions)) if found.curves
    ]


def _with_values(curves: dict[str, Binned]) -> dict[str, Binned]:
    return {key: curves[key] for key in MEANINGS if key in curves and np.isfinite(curves[key].values).any()}


def _of_observables(results: Results) -> Iterator[CurveSet]:
    names = Names(results)

    def of(kind: str, entry: Entry, variable: str, found: Unfolded | Ratios) -> CurveSet:
        axis, curves = results.axes[variable], _with_values(curves_of(found))
        quantity = axis.profile or DENSITY
        if baseline := getattr(entry, "baseline", None):
            upper, lower = (names.system(key).collision for key in (entry.system, baseline))
            quantity += f", {upper} / {lower}" if upper and lower and upper != lower else " / baseline"
        title, y_title = axis.title, axis.y_title
        if found.quark_like.y_edges is not None and not y_title:
            title, y_title = f"{title}: x", f"{title}: y"
        return CurveSet(
            kind, full_name(entry, results), [entry], variable, (title, quantity), curves, y_title
        )

    for result in results.results:
        if isinstance(result, Result):
            yield of("topics", result, result.observable, result.topics)
            yield from (of("substructure", result, *named) for named in result.substructure.items())
    for entry in results.modification:
        yield from (of("modification", entry, *named) for named in entry.ratios.items())


def _against_pt(results: Results, lone_fractions: bool) -> Iterator[CurveSet]:
    for kind, entries, paths, quantity in (
        ("fractions against pT", results.results, FRACTIONS, "Quark-like fraction"),
        ("spectra", results.results, SPECTRA, r"$\mathrm{d}\sigma/\mathrm{d}p_\mathrm{T}$ [pb/GeV]"),
        ("R_AA", results.raa, RAA, r"$R_\mathrm{AA}$"),
        ("routes", one_per_link(results), ROUTES, RATIO_TITLE),
    ):
        for series in grouped((one for one in entries if one.pt), lambda one: (one.system, *one.key[2:])):
            if len(series) > 1 or lone_fractions or paths is not FRACTIONS:
                curves = _with_values({path: along_pt(series, path) for path in paths})
                group, titles = full_name(series[0], results, with_pt=False), (PT_TITLE, quantity)
                yield CurveSet(kind, group, series, "pT [GeV]", titles, curves)
