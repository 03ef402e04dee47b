"""Jets that the background makes: by itself, or from a lone photon."""

import numpy as np

from .. import kinematics
from ..events import Role
from ..flat import Lists
from ..selection import TALLY, Cut
from ..settings import SubtractionSettings

FAKE_SIGNAL_SHARE = 0.25
"""A jet is a fake if signal particles bring less than this share of its subtracted pT."""


def least_own_pt(jets: Lists, pt: np.ndarray) -> np.ndarray:
    """The pT of each jet that no fluctuation explains: its core, or all but 3σ of the background.

    A photon is compared with this, since one on an upward fluctuation has a small share of the whole.
    """
    return np.maximum(np.minimum(jets["core_pt"], pt), pt - 3 * jets["spread"])


def reject_fakes(
    jets: Lists,
    constituents: Lists,
    passed: np.ndarray,
    weight: np.ndarray,
    subtraction: SubtractionSettings,
    flow: list[Cut],
) -> np.ndarray:
    """Which of the `passed` jets have a hard core. Roles serve only to count the fakes in `flow`."""
    kept = passed & (jets["core_pt"] >= subtraction.core_pt_min)
    signal_pt = constituents.sum(kinematics.pt(constituents) * (constituents["role"] == Role.SIGNAL))
    fake = signal_pt < FAKE_SIGNAL_SHARE * kinematics.pt(jets)
    core = f"{subtraction.core_pt_min:g} GeV in particles above {subtraction.core_particle_pt:g} GeV"
    flow += [
        Cut.of(f"{TALLY} among them", weight[passed & fake]),
        Cut.of(f"{TALLY} that pass the next cut", weight[kept & fake]),
        Cut.of(f"jets with at least {core}", weight[kept]),
    ]
    return kept
