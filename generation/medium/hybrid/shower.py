"""The tree of a shower, from Pythia's record, which lists every parton again after each recoil."""

from typing import Any

import numpy as np

RESOLVED_PT = 1.0
"""The model's shower ends at this pT. Pythia's goes on, as in pp, but the plasma does not resolve that."""
NO_MOTHER = -1

_SPLITTING_STATUS, _REMNANT_STATUS = 51, 63


def read_shower(event: Any) -> tuple[list[int], np.ndarray, np.ndarray]:
    """Everything final but the beam remnants, and the partons that it descends from.

    Returns:
        The indices of the final particles; their rows of px, py, pz, mass and branch; and for each branch, its
        mother's row and its PDG id. A mother comes before her daughters.
    """
    branches: list[tuple[int, int]] = []
    rows: dict[int, int] = {}

    def branch(particle: Any) -> int:
        top = particle.iTopCopy()
        if top not in rows:
            born = event.at(top)
            mother = branch(event.at(born.mother1())) if born.statusAbs() == _SPLITTING_STATUS else NO_MOTHER
            if mother != NO_MOTHER and born.scale() < RESOLVED_PT:
                rows[top] = mother
            else:
                rows[top] = len(branches)
                branches.append((mother, born.id()))
        return rows[top]

    indices, finals = [], []
    for index, p in enumerate(map(event.at, range(event.size()))):
        if 0 < p.status() != _REMNANT_STATUS:
            indices.append(index)
            finals.append((p.px(), p.py(), p.pz(), p.m(), branch(p)))
    return indices, np.array(finals), np.array(branches)
