"""The choice of one weight among those of an event."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache

from ..errors import InputError

# The usual names of the nominal weight, the surest first. HepMC2 sorts by name, so it can be anywhere.
_NOMINAL = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"|default|weight|nominal",
        r"0",
        r"(weight|default|nominal)_merging=.*",
        r".*(nominal|central|baseline).*",
        r"mu[rf]=?1(\.0*)?[_ ]+mu[rf]=?1(\.0*)?([_ ].*)?",
    )
]


@lru_cache(maxsize=16)
def choose_weight(names: tuple[str, ...], count: int, wanted: str | None) -> tuple[int | None, str]:
    """The position of the weight to use among `count`, and a note that says so; None stands for weight 1.

    Raises:
        InputError: There is no weight with the wanted name or position.
    """
    names = names[:count]
    if wanted is not None:
        if wanted in names:
            return names.index(wanted), f"Events are weighted by {wanted!r}, as asked."
        if wanted.isdecimal() and int(wanted) < count:
            return int(wanted), f"Events are weighted by the weight at position {wanted}, as asked."
        raise no_such_weight(wanted, names, count)
    if count == 0:
        return None, "Events that have no weight are given the weight 1."
    if count == 1:
        return 0, "Events are weighted by their only weight."
    for pattern in _NOMINAL:
        for index, name in enumerate(names):
            if pattern.fullmatch(name.strip()):
                return index, f"Events are weighted by {name!r}, the nominal one of {count} weights."
    first = f" ({names[0]!r})" if names else ""
    return 0, f"Events are weighted by the first{first} of {count} weights, since none is named as nominal."


def no_such_weight(wanted: str, names: Sequence[str], count: int) -> InputError:
    """The refusal of a weight's name, with the nearest ones."""
    if names:
        nearest = ", ".join(map(repr, difflib.get_close_matches(wanted, names, n=5, cutoff=0)))
        return InputError(f"there is no weight {wanted!r}; the nearest names are {nearest}")
    return InputError(f"there is no weight {wanted!r}; the number of weights is {count}, and none has a name")
