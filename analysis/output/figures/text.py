"""Text for figures: users' names stay text, and lines fit their room. These read the style in force."""

from __future__ import annotations

import textwrap
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from jettopics.topics import Quantity

from ...results import Entry, Result

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

LONGEST_SAMPLE_NAME = 36


def _fonts() -> list[FT2Font]:
    from matplotlib import font_manager, rcParams

    wanted = (font_manager.FontProperties(family=[family]) for family in rcParams["font.family"])
    return [font_manager.get_font(font_manager.findfont(properties)) for properties in wanted]


def drawable(text: str) -> str:
    """`text` with the code, as in <U+94C5>, of each letter that no font has."""
    if text.isascii() and text.isprintable():
        return text
    fonts = _fonts()
    return "".join(
        letter if any(font.get_char_index(ord(letter)) for font in fonts) else f"<U+{ord(letter):04X}>"
        for letter in text
    )


def plain(text: str) -> str:
    """`text` such that matplotlib shows it letter for letter."""
    return drawable(text).replace("$", r"\$")


@cache
def _parses(label: str) -> bool:
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(label)
    except ValueError:
        return False
    return True


def axis_label(label: str) -> str:
    """A label with its mathtext; as plain text if a user's own has a slip in it."""
    return drawable(label) if "$" not in label.replace(r"\$", "") or _parses(label) else plain(label)


def width(text: str) -> float:
    """Of one line of plain text, in inches."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    return text_to_path.get_text_width_height_descent(text, FontProperties(), ismath=False)[0] / 72


def wrapped(text: str, room: float) -> list[str]:
    """`text` as plain lines of at most `room` inches."""
    text = drawable(text)
    lines, columns = [text], len(text)
    while columns > 1 and (widest := max(map(width, lines))) > room:
        columns = max(1, min(columns - 1, int(max(map(len, lines)) * room / widest)))
        lines = textwrap.wrap(text, columns)
    return [plain(line) for line in lines]


def with_error(quantity: Quantity) -> str:
    return str(quantity).replace("-", "−")


def pt_window(entry: Entry) -> str:
    return rf"{entry.pt[0]:g} < $p_\mathrm{{T}}$ < {entry.pt[1]:g} GeV" if entry.pt else ""


def origin(*entries: Entry) -> str:
    """Which observable found the topics, and whether they rest on a mere limit."""
    observables = ", ".join(dict.fromkeys(entry.observable for entry in entries))
    limits = [entry.status == "upper-limit" for entry in entries if entry.status != "refused"]
    where = "" if all(limits) else " in some"
    return f"Topics from {observables}" + (f"; κ is an upper limit{where}" if any(limits) else "")


def sample_names(result: Result) -> list[str]:
    """A and B with the ends of their file names."""
    given = [side.name for side in (result.a, result.b) if side]
    short = [PurePath(name).name for name in given]
    names = short if len(set(short)) == len(short) else given
    return [
        f"{role}: {name if len(name) <= LONGEST_SAMPLE_NAME else '…' + name[-LONGEST_SAMPLE_NAME:]}"
        for role, name in zip("AB", names, strict=True)
    ]
