"""Quark fractions in a medium, which has no region of pure gluons, from those of a baseline that has one."""

from .baseline import anchor_baseline
from .records import Fractions, Routes, UnlinkedError, stated_fractions
from .routes import carry_over, link

__all__ = [
    "Fractions",
    "Routes",
    "UnlinkedError",
    "anchor_baseline",
    "carry_over",
    "link",
    "stated_fractions",
]
