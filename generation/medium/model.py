"""What the generator asks of a model of energy loss."""

from typing import Any, Protocol

import numpy as np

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


def append_quenched(event: Any, index: int, px: float, py: float, pz: float) -> int:
    """Replace a final particle by a copy with this momentum, and return its index.

    The copy is not made a daughter, so that truth labels keep the direction from before the medium.
    Appending moves the record in memory, so particles must be held by index across this call.
    """
    old = event[index]
    old.statusNeg()
    m = old.m()
    e = (px * px + py * py + pz * pz + m * m) ** 0.5
    return event.append(old.id(), _SCATTERED_STATUS, index, 0, 0, 0, old.col(), old.acol(), px, py, pz, e, m)
