"""Any curve as a table: a measurement in bins, or a calculation at points. Its numbers are taken as they stand."""

import re
from functools import partial

import numpy as np

from jettopics.reconstruction.errors import InputError

from .cells import DelimitedText, Row, is_number
from .error_sources import symmetrised, total_error
from .table import FileBins, Readers

_LOW, _HIGH = r"low(er)?|lo|min|left", r"high|upper|hi|max|right"
_UP, _DOWN = r"\+|plus|up|high|hi", r"-|minus|down|dn|low|lo"
_ERROR = re.compile(r"err|unc|stat|sys|sigma|^d(y|value)")


def readers(text: DelimitedText) -> Readers:
    """Each column of values, by its heading. The first one or two columns hold the places or the bins."""
    first = next((at for at, row in enumerate(text.rows) if row.numeric > 1 and is_number(row[0])), None)
    if first is None:
        raise InputError("it holds no curve: that needs rows of x, a value and perhaps its error")
    last = max(at for at, row in enumerate(text.rows) if is_number(row[0]))
    rows = [row for row in text.rows[first : last + 1] if not row.is_comment]
    width = max(len(row.cells) for row in rows)
    # numpy's savetxt puts a '#' before the header, which is a cell of its own between spaces.
    above = [row.cells[row[0] == "#" and text.delimiter == " " :] for row in text.rows[:first]]
    headings = next(
        (cells for cells in above if len(cells) == width), ["x", "y", "error"][:width] * (width < 4)
    )
    if not headings:
        raise InputError(f"its {width} columns need a header, such as low,high,value,error")
    words = [re.sub(r"\[[^%]*\]|\(gev\)|#", "", cell[:100].casefold()).strip() for cell in headings]
    places = (
        2
        if all(
            re.search(rf"({end})(.?edge)?$|^({end})", word)
            for end, word in zip((_LOW, _HIGH), words, strict=False)
        )
        else 1
    )
    starts = [column for column in range(places, width) if not _ERROR.search(words[column])]
    if places not in starts:
        raise InputError(f"it needs a column of values after {headings[places - 1]!r}")
    return {
        headings[start]: partial(
            _curve, text, rows, places, start, {at: words[at] for at in range(start + 1, stop)}
        )
        for start, stop in zip(starts, [*starts[1:], width], strict=True)
    }


def _curve(
    text: DelimitedText, rows: list[Row], places: int, column: int, errors: dict[int, str]
) -> FileBins:
    """`errors` are the headings of the columns that belong to that of the values."""

    def numbers(at: int, what: str) -> np.ndarray:
        return np.array([text.number(row, at, what) for row in rows])

    values, sides = numbers(column, "the value"), dict[str, list[np.ndarray]]()
    for at, heading in errors.items():
        scale = 0.01 * values if re.search("%|percent", heading) else values if "rel" in heading else 1
        source = re.sub(rf"[ _(]*({_UP}|{_DOWN})\W*$|^[+-]", "", heading)
        sides.setdefault(source, []).append(np.abs(scale * numbers(at, "an error")))
    sources = [(source, symmetrised(own[0], -own[-1])) for source, own in sides.items()]
    total = total_error(sources, len(rows)) if sources else None
    return FileBins(numbers(0, "the place"), numbers(places - 1, "the place"), values, total)
