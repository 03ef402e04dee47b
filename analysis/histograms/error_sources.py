"""The total of a published value's errors, by HEPData's conventions, which YODA shares."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

_FILLER = {"unc", "uncertainty", "uncertainties", "err", "error", "errors"}
_KINDS = {"stat": r"stat(s|istical)?", "sys": r"syst?(ematics?)?"}
_SUM = r"tot(al)?|oplus|and|[+⊕&]"


def symmetrised(up: ArrayLike, down: ArrayLike) -> np.ndarray:
    """The mean size of an error's two signed shifts, or the larger if they do not point opposite ways."""
    sizes = np.abs(np.array([up, down]))
    return np.where(np.multiply(up, down) < 0, sizes.mean(axis=0), sizes.max(axis=0))


def total_error(sources: Sequence[tuple[str, ArrayLike]], shape: int | tuple[()] = ()) -> np.ndarray:
    """The labelled sources in quadrature. "total" stands for all of them, and "sys,total" for the systematic ones.

    Example:
        >>> print(total_error([("stat", 3), ("sys,tracking", 2), ("sys,total", 4)]))
        5.0
    """
    parts: dict[str, list[ArrayLike]] = {"stat": [], "sys": []}
    totals: dict[str, ArrayLike] = {}
    for label, size in sources:
        words = set(re.findall(r"[a-z]+|[+⊕&]", label[:100].casefold())) - _FILLER
        kinds = {kind for word in words for kind, pattern in _KINDS.items() if re.fullmatch(pattern, word)}
        others = {word for word in words if not re.fullmatch("|".join([*_KINDS.values(), _SUM]), word)}
        if not others and any(re.fullmatch(_SUM, word) for word in words):
            totals.setdefault(kinds.pop() if len(kinds) == 1 else "all", size)
        else:
            parts["stat" if kinds == {"stat"} else "sys"].append(size)
    if "all" in totals:
        parts = {"all": []}
    sizes = [size for kind, own in parts.items() for size in ([totals[kind]] if kind in totals else own)]
    return np.sqrt(sum(map(np.square, sizes), np.zeros(shape)))
