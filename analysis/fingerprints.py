"""Digests: of input files, and of names into seeds."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def derived_seed(seed: int, *names: str | float) -> int:
    """A 63-bit seed for one named use of a study's seed, the same on every machine."""
    return int.from_bytes(hashlib.sha256(json.dumps([seed, *names]).encode()).digest()[:8]) >> 1
