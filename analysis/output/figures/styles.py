"""The matplotlib settings of our figures. They hold only while a figure is made or saved."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from jettopics.reconstruction.errors import InputError

STYLES = ("cms", "alice", "atlas")
FONT_SIZE = 9.0
PNG_DPI = 240
# Tried in turn for the letters of users' names that the main font lacks.
FALLBACK_FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Droid Sans Fallback",
)
OWN: dict[str, Any] = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": FONT_SIZE,
    "axes.labelsize": FONT_SIZE + 0.5,
    "axes.labelpad": 3,
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-4, 5),
    "axes.formatter.useoffset": False,
    "lines.linewidth": 0.9,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.25,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "xtick.top": True,
    "ytick.right": True,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "direction": "in",
            "major.width": 0.6,
            "minor.width": 0.4,
            "minor.visible": True,
        }.items()
    },
    "figure.dpi": 150,
    "savefig.dpi": PNG_DPI,
    # Journals ask for TrueType in place of Type 3 fonts.
    "pdf.fonttype": 42,
}
# The experiments' sizes are for pages of ten inches, so only their fonts and the places of their labels are taken.
BORROWED = re.compile(r"font\.(family|sans-serif)|mathtext\..*|.axis\.labellocation")


def check_style(style: str | None) -> None:
    if style is not None and style.lower() not in STYLES:
        raise InputError(f"there is no style {style!r}; there are {', '.join(STYLES)}")


@cache
def _settings(style: str | None) -> dict[str, Any]:
    from matplotlib.font_manager import fontManager

    check_style(style)
    settings = dict(OWN)
    if style is not None:
        import mplhep

        theirs = getattr(mplhep.style, style.upper())
        settings |= {key: value for key, value in theirs.items() if BORROWED.fullmatch(key)}
        # Their font is wider, and not a TrueType one.
        settings |= {"font.size": FONT_SIZE - 1, "axes.labelsize": FONT_SIZE, "pdf.fonttype": 3}
    installed = {font.name for font in fontManager.ttflist}
    settings["font.family"] = [settings["font.family"], *(f for f in FALLBACK_FONTS if f in installed)]
    return settings


def styled(style: str | None) -> AbstractContextManager[None]:
    """Our settings in place of the user's, for the length of a block."""
    import matplotlib.style

    return matplotlib.style.context(_settings(style), after_reset=True)
