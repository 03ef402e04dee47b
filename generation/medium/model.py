"""What the generator asks of a model of energy loss."""

import math
from typing import Any, Protocol

import numpy as np

from jettopics.generation.record import entries

_SCATTERED_STATUS = 52

NO_RESPONSE = np.zeros((0, 6))


class Model(Protocol):
    """It edits Pythia's record between the shower and hadronisation, in two steps."""

    def quench(self, event: Any, b: float) -> None:
        """Give the partons their momenta after a collision at the impact parameter b."""

    def finish(self, event: Any) -> np.ndarray:
        """Make the event that was last quenched ready to hadronise. Many are stopped before this.

        Returns:
            The medium's recoils and holes, which Pythia never sees: rows of px, py, pz, E, PDG id and role.
        """


def append_quenched(event: Any, indices: np.ndarray, momenta: np.ndarray) -> int:
    """Replace final particles by copies with these rows of px, py and pz, and return the index of the first.

    A copy is not made a daughter, so that truth labels keep the direction from before the medium.
    """
    record = entries(event)
    record["status"][indices] *= -1
    pids, cols, acols, masses = (record[name][indices].tolist() for name in ("id", "col", "acol", "m"))
    first = len(record)
    for index, pid, col, acol, m, p in zip(
        indices.tolist(), pids, cols, acols, masses, momenta.tolist(), strict=True
    ):
        event.append(pid, _SCATTERED_STATUS, index, 0, 0, 0, col, acol, *p, math.hypot(*p, m), m)
    return first
