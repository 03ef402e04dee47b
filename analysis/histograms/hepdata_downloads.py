"""The CSV and JSON that hepdata.net offers for download, as the documents of HEPData's YAML format."""

import re
from collections.abc import Iterator
from typing import Any

from jettopics.reconstruction.errors import InputError

from .cells import DelimitedText, Row, is_number


def is_download(text: DelimitedText) -> bool:
    """It has lines that start with "#:", or a column "x LOW" beside "x"."""

    def has_edges(row: Row) -> bool:
        cells = [cell.casefold() for cell in row.cells[:10]]
        return any(f"{cell} low" in cells and f"{cell} high" in cells for cell in cells)

    return any(row[0].startswith("#:") or has_edges(row) for row in text.rows[:200])


def of_csv(text: DelimitedText) -> Iterator[dict[str, Any]]:
    """Each dependent variable is a block: its qualifiers after "#:", a heading, and the rows."""
    blocks: list[tuple[list[dict[str, str]], Row, list[Row]]] = []
    qualifiers: list[dict[str, str]] = []
    for row, following in zip(text.rows, [*text.rows[1:], None], strict=True):
        if row.is_comment:
            if ":" not in row[0][2:] and len(row.cells) > 1:
                qualifiers.append({"name": row[0][2:].strip(), "value": row.cells[-1]})
        elif (
            not row.numeric
            and following
            and following.numeric
            and not following.is_comment
            and len(row.cells) > 1
        ):
            blocks.append((qualifiers, row, []))
            qualifiers = []
        elif blocks and row.numeric and row[0].casefold() not in ("total", "sum"):
            blocks[-1][2].append(row)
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
    ups = [column for column, name in enumerate(heading.cells) if name.endswith(" +")]
    named = [
        column
        for column, name in enumerate(heading.cells)
        if column not in (*ups, *(up + 1 for up in ups)) and not re.search(r" (low|high)$", name.casefold())
    ]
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
            {"label": heading[up][:-2], "asymerror": {"plus": cell(row, up), "minus": cell(row, up + 1)}}
            for up in ups
            if row[up] or row[up + 1]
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
        return [cell for cell in cells for _ in range(min(cell.get("colspan", 1), 1000))]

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
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"it starts as HEPData's JSON does, but its headers and rows do not fit ({error!r})"
        ) from error
