"""Results and cut flows as short tables for the terminal."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from jettopics.reconstruction import NtupleInfo

from .answer import remarks, sentences
from .records import Results
from .tables import closure_table, kappa_table, level_table, link_table, main_tables

# Sentences are wrapped. A table is as wide as it needs, so that each row stays on one line.
TEXT_WIDTH, TABLE_WIDTH = 100, 400


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], numbers: Sequence[int] = ()) -> str:
    table = Table(
        *(Column(Text(title)) for title in header),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for column in numbers:
        table.columns[column].justify = "right"
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=TABLE_WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(table)
    return "\n".join(line.rstrip() for line in capture.get().splitlines()) if rows else ""


def _wrapped(sentence: str) -> str:
    """A number stays on one line with its error."""
    joined = re.sub(r" ± | \+(?=\d)", lambda found: found[0].replace(" ", "\0"), sentence)
    return textwrap.fill(joined, TEXT_WIDTH, subsequent_indent="  ", break_on_hyphens=False).replace(
        "\0", " "
    )


def _sections(results: Results) -> Iterator[str]:
    yield "\n".join(map(_wrapped, sentences(results)))
    # Where the fractions are shared, they do not follow from these κ.
    alone = kappa_table(results, [one for one in results.results if not one.independent])
    for table in (
        *main_tables(results),
        alone,
        closure_table(results),
        link_table(results),
        level_table(results),
    ):
        yield _table(*table)
    yield "\n".join(
        f"- [{'; '.join(about)}] {remark}" if about else f"- {remark}"
        for remark, about in remarks(results).items()
    )


def summary_text(results: Results) -> str:
    """The answer in words, its numbers as tables, and what to act on."""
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
