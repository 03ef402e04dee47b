"""The ladder of `distance.py` for a linked system, which inherits the baseline's steps and adds its own."""

import numpy as np

from ..bands import BAND, band_weights
from ..distance import jets_by_kind, labelled_fractions, ratio_steps
from ..mixture import MixturePair
from .formulas import quenched, suppression_ratio


def from_own_labels(steps: np.ndarray, system: MixturePair) -> np.ndarray:
    """The first of these steps may miss the system's labels. That counts as sample dependence."""
    own = labelled_fractions(*system)
    return np.vstack([own, own + steps[1] - steps[0], steps[2:]])


@np.errstate(all="ignore")
def linked_ladder(
    base: np.ndarray, system: MixturePair, baseline: MixturePair, scale: float | None
) -> np.ndarray:
    """Each step takes ρ as the yields give it at that step or, without a `scale`, as the quark anchor does."""
    (f_a, f_b), (a, b) = labelled_fractions(*system), labelled_fractions(*baseline)
    ideal = f_b * a / (f_a * b)
    if scale is None:
        rho = np.divide(*(ratio_steps(*pair, band_weights(pair[0], BAND)) for pair in (system, baseline)))
    else:
        quark, gluon, every = np.transpose([jets_by_kind(side) for side in (*system, *baseline)])
        rho = [ideal, *(scale * n[0] * n[3] / (n[1] * n[2]) for n in (quark + gluon, every))]
    ratio = suppression_ratio(base[:, 0], base[:, 1], [ideal, *rho])
    return from_own_labels(quenched(base, ratio[:, None]), system)
