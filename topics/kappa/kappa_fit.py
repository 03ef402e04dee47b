"""What every estimator returns, and the formulas that they share.

Estimators always see the lower sample first, so the first κ is anchored on the high side.
"""

from dataclasses import dataclass, field

import numpy as np

from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import FitQuality

# Enough draws to give a 68% interval to 2%, and enough curves to draw a band.
DRAWS, CURVES = 2000, 50
# The first κ is the minimum of the ratio, the second that of its inverse.
SIGNS = np.array([1.0, -1.0])
# The range error is the shift of κ when this many of the outermost jets are left out. It is the number with
# which arXiv:2204.00641 calls a bin well filled.
OUTERMOST_JETS = 30


class NotApplicableError(Exception):
    """An estimator cannot work on this input."""


@dataclass(frozen=True, eq=False)
class KappaFit:
    """Both κ from one estimator, as arrays and with the lower sample first. Bins are the user's.

    Attributes:
        kappa: (2,) the values.
        stat: (2, 2) their statistical covariance.
        response: (2, 2, bins) their derivatives by the contents of each sample.
        anchors: The position, start and end of each anchor.
        systematics: Further variances of the two κ, by source.
        posterior: (DRAWS, 2) draws with the statistical error, if the estimator makes its own.
        levelled: (2,) whether the ratio has stopped falling at each anchor.
        further_fall: (2,) how far the ratio may still fall beyond the data. It widens the interval downwards.
    """

    kappa: np.ndarray
    stat: np.ndarray
    response: np.ndarray
    anchors: list[tuple[float, float, float]]
    fit: FitQuality = field(default_factory=FitQuality)
    systematics: dict[str, np.ndarray] = field(default_factory=dict)
    expected: np.ndarray | None = None
    ratio_curves: np.ndarray | None = None
    posterior: np.ndarray | None = None
    levelled: np.ndarray = field(default_factory=lambda: np.zeros(2, dtype=bool))
    further_fall: np.ndarray = field(default_factory=lambda: np.zeros(2))

    @property
    def variance(self) -> np.ndarray:
        """The variance of each κ from all sources that act both ways."""
        return np.diag(self.stat) + sum(self.systematics.values())


def kappa_response(bins: Pair, influence: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The derivatives of both κ by the contents, from those by each bin's ln(p_A/p_B), `influence`.

    p = content / total, so a bin also acts through the total.
    """
    influence = influence[..., None, :]
    return SIGNS[:, None] * (influence / expected - influence.sum(axis=-1, keepdims=True) / bins.totals)


def inner_bins(jets: np.ndarray) -> slice:
    """The bins that remain when the outermost jets, but no more than 5%, are left out at both ends."""
    outermost = min(OUTERMOST_JETS, jets.sum() / 20)
    start, cut = (int(np.argmax(np.cumsum(inwards) > outermost)) for inwards in (jets, jets[::-1]))
    return slice(start, jets.size - cut)
