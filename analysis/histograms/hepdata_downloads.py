"""The CSV and JSON that hepdata.net offers for download, as the documents of HEPData's YAML format."""

import re
from collections.abc import Iterator
from typing import Any

from jettopics.reconstruction.errors import InputError

from .cells import DelimitedText, Row, is_number

_MARK = re.compile(r" (low|high|\+|-)$", re.IGNORECASE)


def _marks(heading: Row) -> int:
    """How many of its cells name an edge or an error."""
    return sum(bool(_MARK.search(cell)) for cell in heading.cells)


def is_download(text: DelimitedText) -> bool:
    """It has lines that start with "#:", or a column "x LOW" beside "x"."""

    def has_edges(row: Row) -> bool:
        cells = [cell.casefold() for cell in row.cells[:100]]
        return any(f"{cell} low" in cells and f"{cell} high" in cells for cell in cells)

    return any(row[0].startswith("#:") or has_edges(row) for row in text.rows[:200])


def of_csv(text: DelimitedText) -> Iterator[dict[str, Any]]:
    """Each dependent variable is a block: its qualifiers after "#:", a heading, and the rows."""
    blocks: list[tuple[list[dict[str, str]], Row, list[Row]]] = []
    qualifiers: list[dict[str, str]] = []
    for row in text.rows:
        if row.is_comment:
            if ":" not in row[0][2:] and len(row.cells) > 1:
                qualifiers.append({"name": row[0][2:].strip(), "value": row.cells[-1]})
        elif not row.numeric and len(row.cells) > 1:
            # Below a heading, such a row holds units. Above one, it is a title.
            if not blocks or blocks[-1][2] or _marks(row) >= _marks(blocks[-1][1]):
                blocks.append(
                    (qualifiers or (blocks[-1][0] if blocks and not blocks[-1][2] else []), row, [])
                )
                qualifiers = []
        elif blocks and row.numeric and row[0].casefold() not in ("total", "sum"):
            blocks[-1][2].append(row)
    blocks = [block for block in blocks if block[2]]
    if not blocks:
        raise InputError("it starts as HEPData's CSV does, but has no heading with rows of numbers below")
    for own, heading, rows in blocks:
        yield _csv_document(text, own, heading, rows)


def _csv_document(
    text: DelimitedText, qualifiers: list[dict[str, str]], heading: Row, rows: list[Row]
) -> dict[str, Any]:
    def cell(row: Row, column: int) -> str:
        number = row[column].removesuffix("%").strip()
        if not is_number(number):
            return row[column]
        alone = Row(row.line, [*[""] * column, number])
        return repr(text.number(alone, column, "a cell")) + "%" * row[column].endswith("%")

    columns = {name.casefold(): column for column, name in reversed(list(enumerate(heading.cells)))}
    ups, downs = (
        [at for at, name in enumerate(heading.cells) if name.endswith(sign)] for sign in (" +", " -")
    )
    # Sources may share a label, so the nth "+" of a label goes with its nth "-".
    ups, downs = (sorted(places, key=lambda at: heading[at][:-2]) for places in (ups, downs))
    if [heading[at][:-2] for at in ups] != [heading[at][:-2] for at in downs]:
        raise InputError(f"line {heading.line}: each error needs a column 'NAME +' and a column 'NAME -'")
    named = [
        column
        for column, name in enumerate(heading.cells)
        if not _MARK.search(name) and any(re.match(r"[-+.<>]?\d|-$", row[column]) for row in rows)
    ]
    # HEPData writes the dependent variable last, before its errors. In another order, edges mark the others.
    binned = [column for column in named if f"{heading[column].casefold()} low" in columns]
    if binned and len(named) == len(binned) + 1:
        named.sort(key=lambda column: column not in binned)
    elif ups:
        named = [column for column in named if column < min(ups)]
    if len(named) < 2:
        raise InputError(f"line {heading.line}: the heading needs an independent and a dependent variable")

    def axis(column: int) -> dict[str, Any]:
        name = heading[column].casefold()
        places = {"value": column} | {
            end: columns[f"{name} {end}"] for end in ("low", "high") if f"{name} {end}" in columns
        }
        return {
            "header": {"name": heading[column]},
            "values": [{key: cell(row, at) for key, at in places.items()} for row in rows],
        }

    def point(row: Row) -> dict[str, Any]:
        errors = [
            {"label": heading[up][:-2], "asymerror": {"plus": cell(row, up), "minus": cell(row, down)}}
            for up, down in zip(ups, downs, strict=True)
        ]
        return {"value": cell(row, named[-1]), "errors": errors}

    variable = {
        "header": {"name": heading[named[-1]]},
        "qualifiers": qualifiers,
        "values": list(map(point, rows)),
    }
    return {"independent_variables": list(map(axis, named[:-1])), "dependent_variables": [variable]}


def of_json(table: dict[str, Any]) -> dict[str, Any]:
    """A row has a list `x` and a list `y`. Neighbours with one header, or one qualifier, share it by `colspan`."""

    def spread(cells: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [cell for cell in cells for _ in range(min(int(cell.get("colspan", 1)), 1000))]

    def column(rows: list[dict[str, Any]], side: str, index: int) -> list[dict[str, Any]]:
        return [
            {
                key: row[side][index][key]
                for key in ("value", "low", "high", "errors")
                if key in row[side][index]
            }
            for row in rows
        ]

    try:
        rows, names = table["values"], [{"name": cell["name"]} for cell in spread(table["headers"])]
        axes, qualifiers = (
            len(rows[0]["x"]),
            {name: spread(cells) for name, cells in (table.get("qualifiers") or {}).items()},
        )
        variables = [
            {
                "header": names[axes + index],
                "qualifiers": [
                    {"name": name, "value": cells[index]["value"]}
                    for name, cells in qualifiers.items()
                    if index < len(cells)
                ],
                "values": column(rows, "y", index),
            }
            for index in range(len(rows[0]["y"]))
        ]
        return {
            "independent_variables": [
                {"header": names[index], "values": column(rows, "x", index)} for index in range(axes)
            ],
            "dependent_variables": variables,
        }
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"it starts as HEPData's JSON does, but its headers and rows do not fit ({error!r})"
        ) from error
