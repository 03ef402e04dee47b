"""Text for figures, in which users' names stay text. These read the style in force."""

import textwrap

from matplotlib import font_manager, rcParams
from matplotlib.textpath import text_to_path

from ...results.names import Names
from ...results.records import Entry, Refusal, Result
from ...results.wording import STATUS_WORDS

CAVEATS = {status: words for status, words in STATUS_WORDS.items() if status != "ok"}


def drawable(text: str) -> str:
    """`text` with the code, as in <U+94C5>, of each letter that no font has."""
    wanted = (font_manager.FontProperties(family=[family]) for family in rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(properties)) for properties in wanted]
    return "".join(
        letter if any(font.get_char_index(ord(letter)) for font in fonts) else f"<U+{ord(letter):04X}>"
        for letter in text
    )


def plain(text: str, columns: int | None = None) -> str:
    """`text` such that matplotlib shows it letter for letter, on request in lines of so many columns."""
    text = drawable(text)
    return (textwrap.fill(text, columns) if columns else text).replace("$", r"\$")


def axis_label(label: str) -> str:
    """A label with its mathtext; as plain text if a user's own has a slip in it."""
    try:
        text_to_path.mathtext_parser.parse(drawable(label))
    except ValueError:
        return plain(label)
    return drawable(label)


def origin(names: Names, *entries: Entry) -> str:
    """Where the topics come from, and every status that is not ok."""
    statuses = {entry.status for entry in entries}
    if statuses == {"refused"}:
        return f"Refused: {entries[0].reason}" if len(entries) == 1 else "Refused, so there are no topics"

    def source(entry: Entry) -> str:
        if entry.method != "anchors":
            return "linked fractions" if entry.method == "linked" else "stated fractions"
        return (
            "its own anchors" if getattr(entry, "independent", None) else names.observable(entry.observable)
        )

    sources = dict.fromkeys(source(entry) for entry in entries if entry.status != "refused")
    caveats = [words + " in some" * (len(statuses) > 1) for key, words in CAVEATS.items() if key in statuses]
    caveats += ["detector level"] * all(names.system(entry.system).is_uncorrected for entry in entries)
    return "; ".join([f"Topics from {' or '.join(sources)}", *caveats])


def independent_origin(names: Names, result: Result | Refusal) -> str:
    """The same for a figure of DEMIX in one bin by itself, which a link may have bettered."""
    if not (own := result.independent):
        return origin(names, result)
    return "; ".join(
        filter(None, [f"Independent DEMIX in {names.observable(result.observable)}", CAVEATS.get(own.status)])
    )
