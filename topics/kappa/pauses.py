"""A ratio that pauses and then falls again, as it does over foreign jets that lie under a topic's tail.

A topic with a second hump gives the same shape, so the data cannot say which of the two levels is κ.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jettopics.topics.kappa.scan import ShorterFits

# The thresholds were chosen on toys of the design families, and mark about one clean κ in fifty.
# The second fall is at least this large, and this many errors of κ.
MIN_FALL, FALL_SIGMAS = 0.04, 2.5
# It departs by this many σ from what the jets before the pause predict.
DEPARTURE_SIGMAS = 1.5
# It takes no more than this share of a sample to make it.
MAX_FOREIGN_SHARE = 0.03


@dataclass(frozen=True)
class Pause:
    """Where the ratio pauses on its way to an anchor.

    Attributes:
        side: 0 at the high end of the axis, and 1 at the low.
        kappa: The ratio there.
        share: The share of a sample that would have to be foreign if that were κ.
    """

    side: int
    place: float
    kappa: float
    share: float


def find_pauses(fits: ShorterFits) -> Iterator[Pause]:
    """At either end, the innermost range at which κ falls more slowly than it does, on average, further out."""
    bins = fits.bins
    for side, step in enumerate((-1, 1)):
        dropped, kappas = fits.dropped[side], fits.kappas[side]
        richer, poorer = np.cumsum(
            np.pad((bins.values / bins.totals)[::step, ::step], ((0, 0), (1, 0))), axis=1
        )
        foreign = richer[dropped] - poorer[dropped] / np.maximum(kappas, 1e-12)
        scores = step * bins.normal_scores[::step][dropped]
        falls, reaches = kappas - kappas[0], scores - scores[0]
        slower = np.append(np.diff(kappas) * reaches[:-1] < falls[:-1] * np.diff(scores), False)
        clear = (falls > max(MIN_FALL, FALL_SIGMAS * fits.errors[side, 0])) & (
            fits.departures[side] > DEPARTURE_SIGMAS
        )
        for index in np.flatnonzero(slower & clear & (foreign > 0) & (foreign < MAX_FOREIGN_SHARE))[-1:]:
            yield Pause(
                side, float(bins.edges[::step][dropped[index]]), float(kappas[index]), float(foreign[index])
            )
