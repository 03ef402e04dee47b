"""Results as a notebook shows them."""

from collections.abc import Sequence
from html import escape

from .answer import remarks, sentences
from .grouping import quantity_at
from .records import Result, Results
from .tables import TextTable, main_tables
from .wording import STATUS_WORDS, measured

# Under the names by which a program takes them.
RESULT_FIELDS = (
    "fraction_a",
    "fraction_b",
    "truth.fraction_a",
    "truth.fraction_b",
    "link.ratio",
    "kappa_ab",
    "kappa_ba",
)


def _text(words: str) -> str:
    """A notebook would take what lies between two $ of one element for LaTeX."""
    return escape(words).replace("$", "<span>$</span>")


def _table(table: TextTable) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<table><thead>{row(table.header, 'th')}</thead><tbody>{body}</tbody></table>"


def summary_html(results: Results) -> str:
    items = "".join(
        f"<li>{_text('; '.join(about) + ': ' if about else '')}{_text(remark)}</li>"
        for remark, about in remarks(results).items()
    )
    return f"<p>{_text(' '.join(sentences(results)))}</p>{''.join(map(_table, main_tables(results)))}<ul>{items}</ul>"


def result_html(result: Result) -> str:
    rows = [[path, measured(found)] for path in RESULT_FIELDS if (found := quantity_at(result, path))]
    rows += [["substructure", ", ".join(result.substructure)]] * bool(result.substructure)
    rows += [["reason", result.reason]] if result.reason else []
    return _table(TextTable([result.title, STATUS_WORDS[result.status]], rows))
