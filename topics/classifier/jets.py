"""What the classifier is given. There is no place for a label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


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

    def lots(self, key: np.uint64) -> np.ndarray:
        """A uniform number in (0, 1) for each jet, which depends on its event and on `key` alone.

        So a jet keeps its lot when a variation changes the cuts, and an event that is in two samples has
        the same lot in both. The mixing is that of the SplitMix64 generator.
        """
        bits = key + self.event.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
        return ((bits >> np.uint64(32)) + 0.5) / 2**32
