"""Delimited text as rows of cells, and cells as numbers."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from jettopics.reconstruction.errors import InputError

from .limits import MAX_CELLS, check_limit

_DELIMITERS = "\t;|, "
_SAMPLED_ROWS = 200  # Enough to get past any title when choosing the delimiter.
_NUMBER = re.compile(r"[+-]?((\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|(?a:inf(inity)?))", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
"""Digits in groups of three. With a single point or comma, that may as well be a decimal mark."""


@dataclass(frozen=True)
class Row:
    """The cells of a line, without the empty ones at its end."""

    line: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        return self[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(self[0])

    @cached_property
    def numeric(self) -> int:
        """How many of the cells are numbers."""
        return sum(map(is_number, self.cells))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


class DelimitedText:
    """The rows of a table that hold anything, whatever its separator and decimal mark."""

    def __init__(self, text: str) -> None:
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
        self.delimiter = delimiter = max(_DELIMITERS, key=lambda candidate: _score(text, candidate))
        check_limit(text.count(delimiter) + text.count("\n"), MAX_CELLS, "cells")
        rows = _split(text, delimiter)
        if text.count('"') % 2 and "\n" in (rows[-1].cells[-1] if rows else ""):
            opened = rows[-2].line if len(rows) > 1 else 0
            raise InputError(f"a quotation mark after line {opened} is never closed")
        margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0)
        self.rows = [Row(row.line, row.cells[margin:]) for row in rows]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that some number of the table uses in a way that cannot be a grouping of digits."""
        marks = set()
        for row in self.rows:
            for cell in row.cells:
                if grouped := _GROUPED.fullmatch(cell):
                    if grouped[1] in ".," and (grouped[2] or grouped[3]):
                        marks.add("." if grouped[1] == "," else ",")
                    marks.update((grouped[3] or "")[:1])
                elif _NUMBER.fullmatch(cell) and cell.count(".") + cell.count(",") == 1:
                    marks.add("." if "." in cell else ",")
        return marks or ({"."} if self.delimiter == "," else set())

    def number(self, row: Row, column: int, what: str) -> float:
        cell = row[column]
        place = f"line {row.line}, column {column + 1}"
        if grouped := _GROUPED.fullmatch(cell):
            mark = grouped[1]
            in_doubt = mark in ".," and not grouped[2] and not grouped[3]
            marks = self._decimal_marks if in_doubt else set()
            if in_doubt and (len(marks) == 2 or (not marks and mark == ",")):
                raise InputError(
                    f"{place}: the '{mark}' of {cell!r} may mark decimals or thousands; "
                    "write numbers with a decimal point and without separators of thousands"
                )
            if not in_doubt or marks - {mark}:
                cell = cell.replace(mark, "")
        if not _NUMBER.fullmatch(cell) or cell.count(".") + cell.count(",") > 1:
            raise InputError(f"{place}: {what} must be a number, not {repr(cell[:40]) if cell else 'empty'}")
        return float(cell.replace(",", "."))

    def numbers_after_name(self, row: Row, what: str) -> np.ndarray:
        return np.array([self.number(row, column, what) for column in range(1, len(row.cells))])


def _split(text: str, delimiter: str, limit: int | None = None) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for record in islice(reader, limit):
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        if limit is None:
            raise InputError(f"line {reader.line_num}: {error}") from error
    return rows


def _score(text: str, delimiter: str) -> tuple[int, int]:
    """How well a delimiter fits: the rows in which it sets numbers apart, less those that it garbles."""
    others = re.compile("|".join(rf"\d,? *{re.escape(other)}" for other in "\t;|" if other != delimiter))
    rows = [row for row in _split(text, delimiter, _SAMPLED_ROWS) if len(row.cells) > 1]
    rows = [row for row in rows if not row[0].startswith("#:")]
    return sum(-1 if any(map(others.search, row.cells)) else 1 for row in rows if row.numeric), len(rows)
