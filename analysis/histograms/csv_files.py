"""CSV files: named columns, and the two layouts of the authors of arXiv:2204.00641."""

import re
from collections import defaultdict
from functools import partial

import numpy as np

from jettopics.reconstruction.errors import InputError

from ..study.model import TableMeaning
from .cells import DelimitedText, Row, is_number
from .hepdata_files import values_in_header
from .table import FileBins, Readers

_MANNER = r"rel(ative)?|abs(olute)?|(in)?percent"
_HEADINGS = {
    "name": r"name|sample|histogram",
    "low": r"(bin|x)?(low|lower|lo|min|left)(edge)?",
    "high": r"(bin|x)?(high|upper|hi|up|max|right)(edge)?",
    "centre": r"(bin|x)?(centre|center)|multiplicity|n",
    "half width": r"halfwidth",
    "count": r"counts?|entries",
    "value": r"values?|contents?",
    "fraction": r"fraction|share",
    "density": r"density",
    "error": rf"(total|{_MANNER})?(errors?|err|uncertainty|unc)({_MANNER})?",
}
# What each heading of the values says of them.
_KINDS = {
    "count": TableMeaning(kind="weighted", values="contents"),
    "value": TableMeaning(),
    "fraction": TableMeaning(values="contents"),
    "density": TableMeaning(values="densities"),
}
_ERROR_WORDS = {"error", "errors", "err", "uncertainty", "unc", "total", "stat", "sys", "syst", "in"}
_ERROR_LIKE = re.compile(r"err|unc|sigma|sumw2|variance|^(stat|syst?)(istical|ematic)?$")
_SUBSTRUCTURE_COLUMNS = {"name": 0, "centre": 1, "half width": 2, "value": 3, "error": 4}
_BIN_ROW_NAMES = ("", "name", "sample", "histogram", "n", "bin", "multiplicity")


def readers(text: DelimitedText, matrices: bool) -> Readers:
    if matrices:
        return {"": partial(_matrix, text)}
    for position, row in enumerate(text.rows):
        if not row.numeric and (columns := _header_columns(row, text.delimiter)):
            return _column_readers(text, text.rows[position + 1 :], columns, row)
    named = [row for row in text.rows if row.numeric > 1 and not is_number(row[0]) and not row.is_comment]
    if not named or any(row.numeric > 1 and is_number(row[0]) for row in text.rows):
        raise InputError(
            "it holds no histogram: it needs a header with the columns low and high, one of count, value "
            "and density, and perhaps error; or rows that each begin with the name of a histogram"
        )
    # Rows that only look like data of a known histogram must fail as such, not vanish.
    names = {row[0].casefold() for row in named}
    rows = [row for row in text.rows if row[0].casefold() in names]
    if len(names) < len(named) and np.median([row.numeric for row in named]) <= len(_SUBSTRUCTURE_COLUMNS):
        return _column_readers(text, rows, _SUBSTRUCTURE_COLUMNS, None)
    return _row_readers(text, rows)


def _plain(heading: str) -> str:
    """A heading without its unit, letter case and punctuation. The cut keeps the pattern quick."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading[:100].casefold())


def _header_columns(row: Row, delimiter: str) -> dict[str, int] | None:
    """Where each known column is, if the row is a header."""
    # numpy's savetxt puts a '#' before the header, which is a cell of its own between spaces.
    headings = [_plain(cell) for cell in (row.cells[1:] if row[0] == "#" and delimiter == " " else row.cells)]
    found = [
        (role, column)
        for column, heading in enumerate(headings)
        for role, pattern in _HEADINGS.items()
        if re.fullmatch(pattern, heading)
    ]
    columns = dict(found)
    has_values = [role for role in _KINDS if role in columns]
    if not ({"low", "high"} <= columns.keys() or ("centre" in columns and has_values)):
        return None
    place = f"line {row.line}"
    if repeated := [role for role, column in found if columns[role] != column]:
        raise InputError(f"{place}: two columns are headed '{repeated[0]}'")
    if not has_values:
        raise InputError(f"{place}: the header needs a column count, value or density")
    if len(has_values) > 1 and ("error" in columns or "count" not in columns):
        raise InputError(f"{place}: keep only one of the columns {' and '.join(has_values)}")
    if "error" not in columns and (errors := list(filter(_ERROR_LIKE.search, headings))):
        raise InputError(f"{place}: '{errors[0]}' is not read; give the total error in a column 'error'")
    return columns


def _column_readers(
    text: DelimitedText, rows: list[Row], columns: dict[str, int], header: Row | None
) -> Readers:
    numeric = [column for role, column in columns.items() if role != "name"]
    rows = [row for row in rows if not row.is_comment]
    totals = [row for row in rows if {_plain(row[0]), _plain(row[columns.get("name", 0)])} & {"total", "sum"}]
    # More such rows than there are other names are a histogram of that name.
    if "name" not in columns or len(totals) < len({row[columns["name"]].casefold() for row in rows}):
        lines = {row.line for row in totals}
        rows = [row for row in rows if row.line not in lines]
    filled = [index for index, row in enumerate(rows) if any(is_number(row[column]) for column in numeric)]
    if not filled:
        raise InputError("there are no rows of numbers below the header")
    # Units may stand above the numbers and remarks below them, but between them every row is a bin.
    headings = [header, *rows[: filled[0]]] if header else []
    kind = next(kind for kind in _KINDS if kind in columns)
    # The '#' of numpy's savetxt is a cell of the header alone.
    titles = [row.cells[row[0] == "#" and text.delimiter == " " :] for row in headings]
    error_title, value_title = (
        " ".join(cells[columns[role]] for cells in titles if columns.get(role, 1e9) < len(cells))
        for role in ("error", kind)
    )
    errors, doubt = errors_in_heading(error_title, value_title)
    in_brackets = values_in_header("".join(re.findall(r"[(\[].*", value_title[:500])))
    declared = _KINDS[kind].model_copy(
        update={"errors": errors, "values": in_brackets or _KINDS[kind].values}
    )
    read = partial(_column_bins, text, columns, kind, declared, doubt)
    for column, title in enumerate(titles[0] if "error" in columns and titles else ()):
        if (
            column not in columns.values()
            and re.search(r"sys|stat|err|unc", _plain(title))
            and "%" not in title
        ):
            _check_within_error(text, rows, columns["error"], column, title)
    groups: dict[str, list[Row]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for row in rows[filled[0] : filled[-1] + 1]:
        if header and row.cells == header.cells:
            continue
        if header and row.numeric > len(header.cells):
            raise InputError(
                f"line {row.line} has more numbers than the header has columns; "
                "if commas mark decimals, separate the columns with semicolons"
            )
        name = row[columns["name"]] if "name" in columns else ""
        groups[spellings.setdefault(name.casefold(), name)].append(row)
    if all(len(group) == 1 for group in groups.values()):
        groups = {"": [group[0] for group in groups.values()]}  # The column names bins, not histograms.
    return {name: partial(read, group) for name, group in groups.items()}


def _check_within_error(text: DelimitedText, rows: list[Row], total: int, part: int, title: str) -> None:
    """A further column of errors may be a part of the total, but nothing more."""
    for row in rows:
        if (
            is_number(row[total])
            and is_number(row[part])
            and abs(text.number(row, part, "an error")) > text.number(row, total, "the error")
        ):
            raise InputError(
                f"line {row.line}: {title!r} exceeds the error, and is not read; give the total in 'error'"
            )


def errors_in_heading(errors: str, values: str) -> tuple[str, str | None]:
    """Whether the errors are absolute, relative or in percent by their heading, and why that is open if it is."""
    own, of_values = (set(re.findall(r"[^\W_]+|%", title[:200].casefold())) for title in (errors, values))
    if any(re.search(r"%|percent|^pct$", word) for word in own):
        both = any(re.search(r"%|percent", word) for word in of_values) and not any(
            word.startswith("rel") for word in own
        )
        return "percent", "both the values and their errors are in percent" if both else None
    if any(word.startswith(("rel", "frac")) for word in own - of_values):
        return "relative", None
    unit = set(re.findall(r"[^\W_]+", "".join(re.findall(r"[(\[].*", errors[:200].casefold()))))
    unknown = {word for word in unit - of_values - _ERROR_WORDS if not word.startswith("abs")} - {
        "1",
        "σ",
        "1σ",
        "1sigma",
    }
    return "absolute", f"the heading {errors.strip()!r} does not say what the errors are" if unknown else None


def _column_bins(
    text: DelimitedText,
    columns: dict[str, int],
    kind: str,
    declared: TableMeaning,
    doubt: str | None,
    rows: list[Row],
) -> FileBins:
    def read(role: str) -> np.ndarray:
        return np.array([text.number(row, columns[role], f"the {role}") for row in rows])

    if {"low", "high"} <= columns.keys():
        low, high = read("low"), read("high")
    else:
        centres, reach = read("centre"), read("half width") if "half width" in columns else 0
        # Rounding makes 0.1 + 0.05 and 0.2 − 0.05 the same edge.
        low, high = np.round(centres - reach, 12), np.round(centres + reach, 12)
    values, errors = read(kind), None
    if "error" in columns and any(row[columns["error"]] for row in rows):
        errors = read("error")
    return FileBins(low, high, values, errors, declared, open_errors=doubt)


def _is_bin_heading(text: DelimitedText, row: Row) -> bool:
    """Whether the cells after the first rise, as those of a heading of bins do."""
    return bool((np.diff(text.numbers_after_name(row, "each cell")) > 0).all())


def _row_readers(text: DelimitedText, rows: list[Row]) -> Readers:
    """One histogram a row, for n = 0, 1, 2, … unless the first row numbers the bins."""
    bins = None
    if len(rows) > 1 and rows[0][0].casefold() in _BIN_ROW_NAMES and _is_bin_heading(text, rows[0]):
        bins, *rows = rows
    by_name: dict[str, Row] = {}
    for row in rows:
        if (first := by_name.setdefault(row[0].casefold(), row)).cells != row.cells:
            raise InputError(f"lines {first.line} and {row.line} are both named {row[0]!r}")
    return {
        row[0]: partial(_row_bins, text, row, by_name.get(f"{name}_error"), bins)
        for name, row in by_name.items()
        if not name.endswith("_error")
    }


def _row_bins(text: DelimitedText, row: Row, error_row: Row | None, bin_row: Row | None) -> FileBins:
    for other in (error_row, bin_row):
        if other and len(other.cells) != len(row.cells):
            raise InputError(
                f"line {row.line} has {len(row.cells) - 1} bins, but line {other.line} has "
                f"{len(other.cells) - 1}"
            )
    counts = text.numbers_after_name(row, "a count")
    errors = text.numbers_after_name(error_row, "an error") if error_row else None
    bins = text.numbers_after_name(bin_row, "a bin") if bin_row else np.arange(counts.size)
    return FileBins(bins, bins, counts, errors, TableMeaning(kind="weighted"))


def _matrix(text: DelimitedText) -> np.ndarray:
    """A block of numbers, perhaps with labels above and to the left, or one triangle of it."""
    rows = [row for row in text.rows if row.numeric and not row.is_comment]
    # Titles with one number, such as a year, may stand above.
    while len(rows) > 1 and not is_number(rows[0][0]) and rows[0].numeric == 1 < rows[1].numeric - 1:
        rows = rows[1:]
    if not rows:
        raise InputError("it holds no numbers")
    width = max(len(row.cells) for row in rows)
    has_header = (len(rows) == width + 1 or not is_number(rows[0][0])) and _is_bin_heading(text, rows[0])
    rows = rows[has_header:]
    labels = int(width == len(rows) + 1)
    if width - labels != len(rows):
        raise InputError(f"the matrix has {len(rows)} rows and {width} columns, and must be square")
    matrix = np.full((len(rows), len(rows)), np.nan)
    for index, row in enumerate(rows):
        for column in range(labels, width):
            if row[column]:
                matrix[index, column - labels] = text.number(row, column, "an element")
    return matrix
