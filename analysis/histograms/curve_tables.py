"""Any curve as a table: a measurement in bins, or a calculation at points. Its values are not normalised."""

import re
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jettopics.reconstruction.errors import InputError

from .cells import DelimitedText, Row, is_number
from .csv_files import errors_in_heading
from .error_sources import symmetrised, total_error
from .table import FileBins, Readers, absolute_errors

_LOW, _HIGH = r"low(er)?|lo|min|left", r"high|upper|hi|max|right"
_SIDE = r"[ _(]*(\+|plus|up|high|hi|-|minus|down|dn|low|lo)\W*$|^[+-]"
_ERROR = re.compile(r"(?<![a-z])(y?err|unc|stat|sys)|^(dy|ey)(?![a-z])")
_HALF_WIDTH = re.compile(r"(x.?err(or)?|err(or)?.?x|ex|dx|half.?width)")
_MISSING = {"", "-", "nan", "n/a", "na"}


class Columns(NamedTuple):
    """Where the parts of one curve stand.

    Attributes:
        places: x, or the low and the high edge.
        errors: The headings of the values' errors, by their columns.
        band: The lower and the upper end of a band around the values, if there is one.
    """

    places: list[int]
    half_width: int | None
    values: int
    errors: dict[int, str]
    band: list[int]


def readers(text: DelimitedText) -> Readers:
    """Each column of values, by its heading. Errors and bands belong to the values before them."""
    rows, headings = _rows_and_headings(text)
    words = {
        column: re.sub(r"\[[^%]*\]|\(gev\)|#", "", heading[:100].casefold()).strip()
        for column, heading in enumerate(headings)
        if any(is_number(row[column]) for row in rows)
    }
    half_width = next((column for column, word in words.items() if _HALF_WIDTH.fullmatch(word)), None)
    errors = {column: word for column, word in words.items() if _ERROR.search(word) and column != half_width}
    others = [column for column in words if column not in (*errors, half_width)]
    lows, highs = (
        [
            column
            for column in others
            if re.search(rf"(^|[\W_])(x|bin|pt)?({end})(.?edge)?$|^({end})[\W_]", words[column])
        ]
        for end in (_LOW, _HIGH)
    )
    pairs = list(map(list, zip(lows, highs, strict=False)))
    plain = [column for column in others if not any(column in pair for pair in pairs)]
    # After both a place and a value, a pair of low and high is a band.
    if pairs and sum(column < min(pairs[0]) for column in plain) < 2:
        places = pairs.pop(0)
    else:
        places = [column for column in plain if words[column] == "x"] or plain[:1]
    if not (values := [column for column in plain if column not in places]):
        raise InputError("it needs a column of values, beside x or low and high")

    def columns(own: int) -> Columns:
        def is_own(column: int) -> bool:
            return max((other for other in values if other < column), default=values[0]) == own

        band = next((pair for pair in pairs if is_own(pair[0])), [])
        return Columns(places, half_width, own, {at: word for at, word in errors.items() if is_own(at)}, band)

    return {headings[own]: partial(_curve, text, rows, columns(own)) for own in values}


def _rows_and_headings(text: DelimitedText) -> tuple[list[Row], list[str]]:
    filled = [at for at, row in enumerate(text.rows) if row.numeric and not row.is_comment]
    if (first := next((at for at in filled if text.rows[at].numeric > 1), None)) is None:
        raise InputError("it holds no curve: that needs rows of x, a value and perhaps its error")
    # A first row of numbers may lack its value.
    first -= bool(first > 1 and is_number(text.rows[first - 1][0]))
    rows = [row for row in text.rows[first : filled[-1] + 1] if row.numeric and not row.is_comment]
    width = max(len(row.cells) for row in rows)
    # numpy's savetxt puts a '#' before the header, which is a cell of its own between spaces.
    above = [row.cells[row[0] == "#" and text.delimiter == " " :] for row in text.rows[:first]]
    fitting = [cells for cells in above if len(cells) == width] or [
        cells for cells in above[-1:] if len(cells) > width
    ]
    if fitting:
        return rows, fitting[0]
    if len(rows) > 1 and width in (3, 4) and all(row[1] == after[0] for row, after in pairwise(rows)):
        return rows, ["low", "high", "value", "error"]
    if width > 3:
        raise InputError(f"its {width} columns need a header, such as low,high,value,error")
    return rows, ["x", "y", "error"]


def _curve(text: DelimitedText, rows: list[Row], columns: Columns) -> FileBins:
    """A row without a value is left out. The two sides of an error count with their mean size."""
    rows = [row for row in rows if row[columns.values].casefold() not in _MISSING]

    def numbers(at: int, what: str) -> np.ndarray:
        return np.array([text.number(row, at, what) for row in rows])

    values, sides = numbers(columns.values, "the value"), dict[str, list[np.ndarray]]()
    for at, heading in columns.errors.items():
        given = FileBins(values, values, values, np.abs(numbers(at, "an error")))
        sides.setdefault(re.sub(_SIDE, "", heading), []).append(
            absolute_errors(given, errors_in_heading(heading, "")[0])
        )
    if columns.band:
        sides["band"] = [np.abs(numbers(at, "an end of the band") - values) for at in columns.band]
    sources = [(source, symmetrised(own[0], -own[-1])) for source, own in sides.items()]
    reach = (
        0
        if columns.half_width is None or len(columns.places) > 1
        else numbers(columns.half_width, "the half width")
    )
    low, high = (
        np.round(numbers(columns.places[end], "the place") + sign * reach, 12)
        for end, sign in ((0, -1), (-1, 1))
    )
    return FileBins(low, high, values, total_error(sources, len(rows)) if sources else None)
