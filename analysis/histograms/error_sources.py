"""The total of a published value's errors, by HEPData's conventions, which YODA shares."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

_FILLER = {"unc", "uncertainty", "uncertainties", "err", "error", "errors"}


def symmetrised(up: ArrayLike, down: ArrayLike) -> np.ndarray:
    """The mean size of an error's two signed shifts, or the larger if they do not point opposite ways."""
    sizes = np.abs(np.array([up, down]))
    return np.where(np.multiply(up, down) < 0, sizes.mean(axis=0), sizes.max(axis=0))


def total_error(sources: Sequence[tuple[str, ArrayLike]]) -> np.ndarray:
    """The labelled sources in quadrature. "total" stands for all of them, and "sys,total" for the systematic ones.

    Example:
        >>> print(total_error([("stat", 3), ("sys,tracking", 2), ("sys,total", 4)]))
        5.0
    """
    groups: dict[str, list[ArrayLike]] = {"all": [], "stat": [], "sys": []}
    totals: dict[str, ArrayLike] = {}
    for label, size in sources:
        words = set(re.findall(r"[a-z]+", label[:100].casefold())) - _FILLER
        others = words - {"tot", "total"}
        kinds = {word[:3] for word in others if re.fullmatch(r"stat(s|istical)?|syst?(ematics?)?", word)}
        group = "stat" if kinds == {"sta"} else "sys"
        if others != words and len(kinds) == len(others):
            totals.setdefault(group if len(kinds) == 1 else "all", size)
        groups[group].append(size)
    sizes = (
        [totals["all"]]
        if "all" in totals
        else [
            size
            for group, parts in groups.items()
            for size in ([totals[group]] if group in totals else parts)
        ]
    )
    return np.sqrt(sum(np.square(size) for size in sizes))
