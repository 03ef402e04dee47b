"""Results and cut flows as short tables for the terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jettopics.reconstruction import NtupleInfo

from .grouping import by_level, full_name, one_per_link, quantity_at
from .records import Entry, Results
from .wording import brief, has_own_reason, verdict

# Wide enough that a row of asymmetric errors with a long name stays on one line.
WIDTH = 240
# The path and the heading of each column.
FRACTION_COLUMNS = {
    "kappa_ab": "κ_AB",
    "kappa_ba": "κ_BA",
    "fraction_a": "quark-like A",
    "truth.fraction_a": "labels",
    "fraction_b": "quark-like B",
    "truth.fraction_b": "labels",
}
RAA_COLUMNS = {
    "all": "all",
    "topics.quark": "quark-like",
    "truth.quark": "labels",
    "topics.gluon": "gluon-like",
    "truth.gluon": "labels",
    "topics.ratio": "gluon/quark",
    "truth.ratio": "labels",
    "independent.ratio": "independent",
}
# Beside shared fractions, those of DEMIX in each bin by itself say more than its κ.
SHARED_COLUMNS = {path: heading for path, heading in FRACTION_COLUMNS.items() if "kappa" not in path} | {
    "independent.fraction_a": "independent A",
    "independent.fraction_b": "independent B",
}


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], numbers: Sequence[int] = ()) -> str:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in numbers:
        table.columns[column].justify = "right"
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(table)
    return "\n".join(line.rstrip() for line in capture.get().splitlines()) if rows else ""


def _entry_table(results: Results, entries: Sequence[Entry], title: str, columns: dict[str, str]) -> str:
    columns = {
        path: heading
        for path, heading in columns.items()
        if "independent" not in path or any(quantity_at(entry, path) for entry in entries)
    }
    rows = [
        [full_name(entry, results), *(brief(quantity_at(entry, path)) for path in columns), entry.status]
        for entry in entries
    ]
    return _table([title, *columns.values(), "status"], rows)


def _remarks(results: Results) -> str:
    """Each remark once, with the entries that it is about."""
    about = defaultdict(list)
    for result in results.results:
        for remark in (verdict(result), *result.notes) if result.reason else result.notes:
            about[remark].append(full_name(result, results))
    # One outlook a system is enough.
    for result in {one.system: one for one in reversed(results.results) if one.outlook}.values():
        about[str(result.outlook)].append(full_name(result, results))
    for kind, comparisons in (("modification", results.modification), ("R_AA", results.raa)):
        for entry in comparisons:
            if has_own_reason(entry, results):
                about[verdict(entry)].append(f"{kind} of {full_name(entry, results)}")
    if len(results.results) == 1:
        return "\n".join(f"- {remark}" for remark in about)
    return "\n".join(f"- [{'; '.join(names)}] {remark}" for remark, names in about.items())


def _sections(results: Results) -> Iterator[str]:
    shared = any(result.independent for result in results.results)
    yield _entry_table(results, results.results, "", SHARED_COLUMNS if shared else FRACTION_COLUMNS)
    if len(results.results) == 1 and (only := results.results[0]).status != "refused" and not shared:
        rows = [
            [
                name + " (sets the result)" * (name == only.estimator),
                brief(estimate.kappa_ab),
                brief(estimate.kappa_ba),
                "–" if estimate.fit.deviance is None else f"{estimate.fit.deviance:.1f} / {estimate.fit.dof}",
            ]
            for name, estimate in only.estimators.items()
        ]
        yield _table(["estimator", "κ_AB", "κ_BA", "deviance / dof"], rows)
    rows = [
        [
            full_name(one, results),
            brief(test.fraction),
            f"{test.chi2:.1f} / {test.dof}",
            f"{test.p_value:.2g}",
        ]
        for one in results.results
        if (test := one.closure)
    ]
    yield _table(["third sample", "quark-like", "χ² / dof", "p"], rows)
    yield _entry_table(results, results.raa, "R_AA", RAA_COLUMNS)
    rows = [
        [
            f"{full_name(one, results)} to {link.baseline}",
            *map(brief, (link.ratio, link.by_yields, link.by_anchor)),
            "–" if link.tension is None else f"{abs(link.tension):.1f}σ",
        ]
        for one in one_per_link(results)
        if (link := one.link)
    ]
    yield _table(["link", "gluon/quark", "by yields", "by quark anchor", "routes apart"], rows)
    rows = [
        [
            f"{full_name(one, results)}, {level}",
            *(brief(quantity_at(one, path)) for path in ("fraction_a", "fraction_b", "link.ratio")),
        ]
        for level, one in by_level(results)
    ]
    yield _table(["detector", "quark-like A", "quark-like B", "gluon/quark"], rows)
    yield _remarks(results)


def summary_text(results: Results) -> str:
    """The fractions, both κ and every remark on their health."""
    return "\n\n".join(filter(None, _sections(results)))


def cut_flow_text(info: NtupleInfo) -> str:
    """An ntuple's cut flow, cross-section and remarks."""
    rows = [[cut.name, f"{cut.count:,}", f"{cut.weight:,.6g}"] for cut in info.cut_flow]
    lines = [_table(["cut flow", "count", "weight"], rows, numbers=(1, 2)), ""]
    if info.cross_section is not None:
        lines.append(
            f"Cross-section: {info.cross_section:.4g} pb for a sum of weights of {info.sum_of_weights:.6g}."
        )
    if info.failed_events:
        lines.append(f"{info.failed_events} events failed in the generator and were dropped.")
    lines += [*info.notes, *(f"Skipped {name}: {reason}" for name, reason in info.skipped.items())]
    return "\n".join(lines)
