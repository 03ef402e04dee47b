"""The tree of a shower, from Pythia's record, which lists every parton again after each recoil."""

import numpy as np
from numba import njit

from jettopics.reconstruction.compiling import CACHE

RESOLVED_PT = 1.0
"""The model's shower ends at this pT. Pythia's goes on, as in pp, but the plasma does not resolve that."""
NO_MOTHER = -1

_SPLITTING_STATUS, _REMNANT_STATUS = 51, 63
_UNSEEN = -2


@njit(cache=CACHE)
def read_shower(record: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everything final but the beam remnants, and the partons that it descends from.

    Returns:
        The indices of the final particles; their rows of px, py, pz, mass and branch; and for each branch, its
        mother's row and its PDG id. A mother comes before her daughters.
    """
    size = len(record)
    indices, finals, branches = np.empty(size, np.int64), np.empty((size, 5)), np.empty((size, 2), np.int64)
    branch_of, ancestors, final_count, branch_count = np.full(size, _UNSEEN), np.empty(size, np.int64), 0, 0
    for index, p in enumerate(record):
        if not 0 < p.status != _REMNANT_STATUS:
            continue
        # Climb to a parton whose branch is known, or that has no mother; then number the branches on the way back.
        top, depth = _first_copy(record, index), 0
        while branch_of[top] == _UNSEEN:
            ancestors[depth], depth = top, depth + 1
            if abs(record[top].status) != _SPLITTING_STATUS:
                break
            top = _first_copy(record, record[top].mother1)
        branch = max(branch_of[top], NO_MOTHER)
        for born in ancestors[:depth][::-1]:
            if branch == NO_MOTHER or record[born].scale >= RESOLVED_PT:
                branches[branch_count, 0], branches[branch_count, 1] = branch, record[born].id
                branch, branch_count = branch_count, branch_count + 1
            branch_of[born] = branch
        indices[final_count] = index
        for column, value in enumerate((p.px, p.py, p.pz, p.m, float(branch))):
            finals[final_count, column] = value
        final_count += 1
    return indices[:final_count], finals[:final_count], branches[:branch_count]


@njit(cache=CACHE)
def _first_copy(record: np.ndarray, index: int) -> int:
    """Pythia's `iTopCopy`."""
    while 0 < record[index].mother1 == record[index].mother2:
        index = record[index].mother1
    return index
