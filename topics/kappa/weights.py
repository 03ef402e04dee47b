"""The typical weight in each bin of a weighted histogram, and the bins that a few heavy jets dominate."""

import numpy as np

from jettopics.topics.histogram import effective_jets

# The typical weight is averaged over this many effective jets to either side, which gives it to about 10%.
SCALE_WINDOW = 200.0
# A weight is heavy from this many times the typical one. Pythia's biased sampling stays well below.
HEAVY_WEIGHT = 10.0


def weight_scales(values: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scale s = Σw²/Σw of each bin, and the heavy weight in it, or 0.

    Contents over s are close to Poisson counts (Bohm and Zech, arXiv:1309.1287). A sparse bin cannot measure
    its own scale, so it borrows from its neighbours. A heavy weight w says nothing of theirs, and shows as a
    variance of w² beyond s Σw. If that doubles the variance, the bin keeps a scale of its own, and so counts as
    the few jets that it effectively is.
    """
    sizes = np.abs(values)
    jets = effective_jets(values, variances)
    rank = np.cumsum(jets) - jets / 2
    start = np.searchsorted(rank, rank - SCALE_WINDOW, side="left")
    stop = np.searchsorted(rank, rank + SCALE_WINDOW, side="right")
    here = np.arange(values.size)

    def ratio(above: np.ndarray, below: np.ndarray, first: np.ndarray, end: np.ndarray) -> np.ndarray:
        running = np.zeros((2, values.size + 1))
        np.cumsum([above, below], axis=1, out=running[:, 1:])
        top, bottom = running.take(end, axis=1, mode="clip") - running.take(first, axis=1, mode="clip")
        return np.divide(top, bottom, out=np.zeros(values.size), where=(top > 0) & (bottom > 0))

    def heavy_weights(above: np.ndarray, below: np.ndarray) -> np.ndarray:
        # Against the larger of the scales on either side, so that a step in the weights is no outlier.
        before = ratio(above, below, np.minimum(start, here - 2), here)
        after = ratio(above, below, here + 1, np.maximum(stop, here + 3))
        beside = np.maximum(before, after)
        excess = variances - beside * sizes
        is_heavy = (beside > 0) & (excess > np.maximum((HEAVY_WEIGHT * beside) ** 2, beside * sizes))
        return np.sqrt(np.where(is_heavy, excess, 0))

    # Σw over the effective jets is a first scale that heavy weights hardly move.
    heavy = heavy_weights(sizes, jets)
    for _ in range(2):
        were_light = heavy == 0
        heavy = heavy_weights(variances * were_light, values * were_light)
        if np.array_equal(heavy == 0, were_light):
            break
    scales = ratio(variances * (heavy == 0), values * (heavy == 0), start, stop)
    scales[scales == 0] = variances.sum() / max(values.sum(), 1e-300)
    return np.divide(variances, np.maximum(sizes, heavy), out=scales, where=heavy > 0), heavy
