"""Digests: of input files, of settings, and of names into seeds."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*settings: Any) -> str:
    """Sixteen hexadecimal digits that stand for these settings, the same on every machine."""
    return hashlib.sha256(json.dumps(settings, default=to_jsonable_python).encode()).hexdigest()[:16]


def derived_seed(seed: int, *names: str | float) -> int:
    """A 63-bit seed for one named use of a study's seed."""
    return int(digest(seed, *names), 16) >> 1
