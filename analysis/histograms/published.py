"""HEPData's conventions, which its YAML tables and its ROOT export share."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import ArrayLike

from jettopics.analysis.histograms.table import Meaning

_MEANINGS = (
    (Meaning.SHARE, r"perbin(?!width|size)|/bin(?!width|size)"),
    (Meaning.DENSITY, r"density|bin(width|size)|/\(?[dδ]\S|/\(?[mgt]ev|ev\)?(\^|\*\*)\(?-1"),
    (Meaning.SHARE, r"fraction|share|probability"),
    (Meaning.COUNT, r"^(numberof)?(events|entries|counts?|jets)$"),
)


def meaning_of(header: str) -> Meaning:
    """What a header and its unit, in plain text or LaTeX, say of the numbers below."""
    text = re.sub(r"\\(math[a-z]+|text[a-z]*|rm|left|right)|\\[,;! ]|[\s$~]", "", header[:500].casefold())
    text = re.sub(r"[{}\\]", "", text.replace("}{", "/").replace("\\over", "/"))
    return next((meaning for meaning, pattern in _MEANINGS if re.search(pattern, text)), Meaning.UNKNOWN)


def source_size(up: ArrayLike, down: ArrayLike) -> np.ndarray:
    """The mean size of an error's two signed shifts, or the larger if they do not point opposite ways."""
    sizes = np.abs(np.array([up, down]))
    return np.where(np.multiply(up, down) < 0, sizes.mean(axis=0), sizes.max(axis=0))
