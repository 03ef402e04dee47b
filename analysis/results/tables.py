"""The main numbers as tables of text, for the terminal, the notebook and the report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .grouping import by_level, one_per_link, quantity_at
from .names import Names
from .records import Entry, Result, Results
from .wording import STATUS_WORDS, measured

STATUS = "status"
RAA_COLUMNS = {
    "all": "all jets",
    "topics.quark": "quark-like",
    "topics.gluon": "gluon-like",
    "topics.ratio": "gluon / quark",
    "truth.ratio": "by labels",
}


class TextTable(NamedTuple):
    """The first column names the rows, and its heading names the table."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def entry_table(
    names: Names, entries: Sequence[Entry], title: str, columns: Mapping[str, str], *, status: bool = True
) -> TextTable:
    """A row for each entry, and a column for each path to a number that some entry has."""
    paths = [path for path in columns if any(quantity_at(entry, path) for entry in entries)]
    rows = [
        [names.entry(entry), *(measured(quantity_at(entry, path)) for path in paths)]
        + [STATUS_WORDS[entry.status]] * status
        for entry in entries
    ]
    return TextTable([title, *(columns[path] for path in paths)] + [STATUS] * status, rows)


def main_tables(results: Results) -> list[TextTable]:
    """The fractions and R_AA."""
    names = Names(results)
    a, b = names.samples(*results.results).values()
    fractions = {
        "fraction_a": a,
        "truth.fraction_a": "by labels",
        "fraction_b": b,
        "truth.fraction_b": "by labels",
    }
    tables = [
        entry_table(names, results.results, "Quark-like fraction", fractions),
        entry_table(names, results.raa, "R_AA", RAA_COLUMNS),
    ]
    return [table for table in tables if table.rows]


def kappa_table(results: Results, entries: Sequence[Entry]) -> TextTable:
    names = Names(results)
    a, b = names.samples(*results.results).values()
    columns = dict(zip(("kappa_ab", "kappa_ba"), names.kappas(*results.results), strict=True))
    columns |= {"independent.fraction_a": f"{a} fraction", "independent.fraction_b": f"{b} fraction"}
    known = [one for one in entries if quantity_at(one, "kappa_ab")]
    return entry_table(names, known, "Least ratio of the samples", columns, status=False)


def closure_table(results: Results) -> TextTable:
    names = Names(results)
    rows = [
        [names.entry(one), measured(test.fraction), f"{test.chi2:.1f} / {test.dof}", f"{test.p_value:.2g}"]
        for one in results.results
        if (test := one.closure)
    ]
    return TextTable(["Test on a third sample", "quark-like", "χ² / dof", "p"], rows)


def link_table(results: Results) -> TextTable:
    names = Names(results)
    rows = [
        [
            f"{names.entry(one)} to {names.system(link.baseline).name}",
            *map(measured, (link.ratio, link.by_yields, link.by_anchor)),
            "not tested" if link.tension is None else f"{abs(link.tension):.1f}σ",
        ]
        for one in one_per_link(results)
        if (link := one.link)
    ]
    return TextTable(["Link", "gluon / quark", "by the yields", "by the quark anchor", "routes apart"], rows)


def level_table(results: Results) -> TextTable:
    names, levels = Names(results), by_level(results)
    paths = ["fraction_a", "fraction_b"]
    paths += ["link.ratio"] * any(isinstance(one, Result) and bool(one.link) for _, one in levels)
    rows = [
        [f"{names.entry(one)}, {level}", *(measured(quantity_at(one, path)) for path in paths)]
        for level, one in levels
    ]
    header = ["Detector", *names.samples(*results.results).values(), "gluon / quark"]
    return TextTable(header[: 1 + len(paths)], rows)
