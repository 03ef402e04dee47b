"""Users' names in file names, and pydantic's complaints in our words."""

import re

from pydantic import ValidationError


def slug(name: str) -> str:
    """A user's name as part of a file name."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_") or "unnamed"


def describe(error: ValidationError) -> str:
    """The first of pydantic's complaints, as `key: cause`."""
    first = error.errors()[0]
    place = ".".join(part for part in first["loc"] if isinstance(part, str))
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] not in ("value_error", "missing"):
        cause += f", not {first['input']!r:.80}"
    return f"{place}: {cause[0].lower()}{cause[1:]}" if place else cause
