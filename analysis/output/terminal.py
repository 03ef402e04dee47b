"""Results and cut flows as short tables for the terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jettopics.reconstruction import NtupleInfo
from jettopics.topics import Quantity

from ..results import Entry, Results

WIDTH = 200


def _brief(quantity: Quantity | None) -> str:
    """0.228(13) for 0.228 ± 0.013."""
    return "–" if quantity is None else f"{quantity.value:.3f}({1000 * quantity.error:.0f})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[int] = ()) -> str:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in numbers:
        table.columns[column].justify = "right"
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(table)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def entry_name(entry: Entry, results: Results) -> str:
    """An entry's title, with its pT bin and observable where the study has several."""
    parts = [entry.title]
    if entry.pt and len({result.pt for result in results.results}) > 1:
        parts.append(f"{entry.pt[0]:g}–{entry.pt[1]:g} GeV")
    if len({result.observable for result in results.results}) > 1:
        parts.append(entry.observable)
    return ", ".join(parts)


def _sections(results: Results) -> Iterator[str]:
    rows = []
    for result in results.results:
        truth = result.truth
        fractions = [
            result.fraction_a,
            truth.fraction_a if truth else None,
            result.fraction_b,
            truth.fraction_b if truth else None,
        ]
        numbers = map(_brief, [result.kappa_ab, result.kappa_ba, *fractions])
        rows.append([entry_name(result, results), *numbers, result.status])
    yield _table(["", "κ_AB", "κ_BA", "quark-like A", "labels", "quark-like B", "labels", "status"], rows)

    if len(results.results) == 1 and (only := results.results[0]).estimators:
        rows = [
            [
                name + " (sets the result)" * (name == only.estimator),
                _brief(estimate.kappa_ab),
                _brief(estimate.kappa_ba),
                "–" if estimate.fit.deviance is None else f"{estimate.fit.deviance:.1f} / {estimate.fit.dof}",
            ]
            for name, estimate in only.estimators.items()
        ]
        yield _table(["estimator", "κ_AB", "κ_BA", "deviance / dof"], rows)
    if rows := [
        [
            entry_name(result, results),
            _brief(test.fraction),
            f"{test.chi2:.1f} / {test.dof}",
            f"{test.p_value:.2g}",
        ]
        for result in results.results
        if (test := result.closure)
    ]:
        yield _table(["third sample", "quark-like", "χ² / dof", "p"], rows)
    if rows := [
        [f"{entry_name(raa, results)} over {raa.baseline}", _brief(raa.all)]
        + [
            _brief(getattr(kind, name, None))
            for name in ("quark", "gluon", "ratio")
            for kind in (raa.topics, raa.truth)
        ]
        for raa in results.raa
    ]:
        yield _table(
            ["R_AA", "all", "quark-like", "labels", "gluon-like", "labels", "gluon/quark", "labels"], rows
        )

    remarks: dict[str, list[str]] = defaultdict(list)
    for result in results.results:
        status = [f"{result.status.replace('-', ' ').capitalize()}: {result.reason}"] if result.reason else []
        for remark in (*status, *result.notes):
            remarks[remark].append(entry_name(result, results))
    several = len(results.results) > 1
    yield "\n".join(
        f"- {'[' + '; '.join(names) + '] ' if several else ''}{remark}" for remark, names in remarks.items()
    )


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
