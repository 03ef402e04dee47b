"""The results as CSV files, with the rows of `Results.to_pandas`."""

import csv
from pathlib import Path
from typing import Any

from ..results.records import Results
from ..results.rows import TABLES, table_rows


def write_tables(results: Results, folder: Path) -> None:
    """A file for each table that has rows."""
    folder.mkdir(parents=True, exist_ok=True)
    for table in TABLES:
        if rows := table_rows(results, table):
            # Without the byte order mark, Excel would garble "γ+jet".
            with (folder / f"{table}.csv").open("w", encoding="utf-8-sig", newline="") as file:
                csv.writer(file).writerows([rows[0], *(map(_cell, row.values()) for row in rows)])


def _cell(value: Any) -> Any:
    """NaN is left empty. A spreadsheet would take some texts for formulas, unless an apostrophe comes first."""
    if isinstance(value, str):
        return "'" * value.startswith(("=", "+", "-", "@", "\t", "\r")) + value
    return None if value != value else value
