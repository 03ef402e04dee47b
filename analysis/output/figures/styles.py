"""The matplotlib settings of our figures. They hold only while a figure is made or saved."""

import re
import tomllib
from contextlib import AbstractContextManager
from functools import cache
from importlib.resources import files
from typing import Any

from jettopics.reconstruction.errors import InputError

STYLES = ("cms", "alice", "atlas")
# Tried in turn for the letters of users' names that the main font lacks.
FALLBACK_FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Droid Sans Fallback",
)
# The experiments' sizes are for pages of ten inches, so only their fonts and the places of their labels are taken.
BORROWED = re.compile(r"font\.(family|sans-serif)|mathtext\..*|.axis\.labellocation")


def check_style(style: str | None) -> None:
    if style is not None and style.lower() not in STYLES:
        raise InputError(f"there is no style {style!r}; there are {', '.join(STYLES)}")


@cache
def _settings(style: str | None) -> dict[str, Any]:
    from matplotlib.font_manager import fontManager

    check_style(style)
    settings = tomllib.loads(files(__package__).joinpath("style.toml").read_text(encoding="utf-8"))
    if style is not None:
        import mplhep

        theirs = getattr(mplhep.style, style.upper())
        settings |= {key: value for key, value in theirs.items() if BORROWED.fullmatch(key)}
        # Their font is wider, and not a TrueType one.
        settings |= {"font.size": 8, "axes.labelsize": 9, "pdf.fonttype": 3}
    installed = {font.name for font in fontManager.ttflist}
    settings["font.family"] = [settings["font.family"], *(f for f in FALLBACK_FONTS if f in installed)]
    return settings


def styled(style: str | None) -> AbstractContextManager[None]:
    """Our settings in place of the user's, for the length of a block."""
    import matplotlib.style

    return matplotlib.style.context(_settings(style), after_reset=True)
