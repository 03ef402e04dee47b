"""How large an input may be, and the reading of text within those limits."""

from __future__ import annotations

from pathlib import Path

from jettopics.reconstruction.errors import InputError

MAX_BYTES = 16_000_000
"""For a text file, or for one object of a ROOT file."""
MAX_BINS = 10_000
MAX_MATRIX_BINS = 1_000
MAX_YAML_DEPTH = 20
MAX_YAML_NODES = 2_000_000
"""Counted with every alias written out."""


def check_limit(found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise InputError(f"{found:,} {unit} are over the limit of {limit:,}")


def read_text(path: Path) -> str:
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is neither a ROOT file nor UTF-8 text; save the table as CSV in UTF-8")
    return text
