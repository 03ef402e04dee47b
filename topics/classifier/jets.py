"""What the classifier is given. There is no place for a label."""

from dataclasses import dataclass

import numpy as np

from ..replicas import hashed_uniform


@dataclass(frozen=True, eq=False)
class Jets:
    """One sample, with a row per jet.

    Attributes:
        features: (jets, features) what the classifier learns from. The first is the multiplicity, or
            anything else that is lower for quark jets than for gluon jets.
        kinematics: (jets, 0 to 2) what it must not learn from, such as ln pT and η.
        weight: Each jet's weight, of either sign.
        event: Each jet's event, as a whole number.
    """

    features: np.ndarray
    kinematics: np.ndarray
    weight: np.ndarray
    event: np.ndarray

    def __len__(self) -> int:
        return len(self.weight)

    def hashed_uniform(self, key: np.uint64) -> np.ndarray:
        """A uniform number in (0, 1) for each jet, which depends on its event and on `key` alone.

        So a jet keeps its lot when a variation changes the cuts, and an event that is in two samples has
        the same lot in both.
        """
        return hashed_uniform(self.event, key)
