"""Whether the ratio has levelled off, and how much further it may fall."""

from dataclasses import replace

import numpy as np

from jettopics.topics.kappa.anchor_bin import bin_ratios
from jettopics.topics.kappa.axis_ends import AxisEnd
from jettopics.topics.kappa.kappa_fit import SIGNS, KappaFit
from jettopics.topics.kappa.pair import Pair

# The gap to the plateau is taken this share of the jets from the end, or OUTERMOST_JETS if that is more. At the
# very end of a large sample, the model takes a slow fall for a finished one. Chosen on the design toys.
PLATEAU_SHARE = 0.0015
# The ratio has levelled off if the upper end of the gap's 68% interval is below this.
LEVEL_GAP, UPPER_END = 0.02, 0.84
# Beyond the data the ratio falls by at most this many times what it does in the tail. The design toys need 2.
FALL_AGAIN = 2.0
# If nothing is known of the plateau, it is anywhere below κ, and 68% of that range is this share of κ.
UNKNOWN_FALL = 0.68


def judge_plateaus(
    kappas: np.ndarray,
    plateaus: np.ndarray,
    ends: tuple[AxisEnd, AxisEnd],
    *,
    near_end: np.ndarray,
    before_tail: np.ndarray,
    before_last: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """(2,) whether each κ has levelled off, and its further fall, from (draws, 2) of the ratio fit.

    Args:
        kappas: The smallest ratio of each curve.
        plateaus: What it would reach if it went on for ever.
        ends: How the axis ends.
        near_end: The smallest ratio without the outermost PLATEAU_SHARE of the jets.
        before_tail: The same without the outermost 5%.
        before_last: The same without the last bin.
    """

    def upper_end(draws: np.ndarray) -> np.ndarray:
        return np.quantile(draws, UPPER_END, axis=0).clip(0)

    # The model can stall for a while and then fall again, which a long flat stretch gives no ground for.
    most = FALL_AGAIN * upper_end(np.maximum(before_tail, before_last) - kappas)
    fall = np.minimum(upper_end(near_end - plateaus), most)
    # An overflow bin averages over whatever the ratio does in it, so the plateau must show before it.
    last_step = np.median(before_last - kappas, axis=0)
    overflows, hidden = np.array([[end.overflow > 0, end.hides_anchor] for end in ends]).T
    levelled = (fall + overflows * last_step.clip(0) < LEVEL_GAP) & ~hidden
    unresolved = np.minimum(last_step, UNKNOWN_FALL * np.median(kappas, axis=0))
    # A blurred ratio looks so smooth that the model is sure of its end. So one that clearly still falls may
    # always fall as far again as it does in the tail, which 68% of such design toys do at most.
    again = np.clip(fall / LEVEL_GAP - 1, 0, 1) * np.median(before_tail - kappas, axis=0)
    return levelled, np.max([fall, again, hidden * unresolved], axis=0)


def with_plateau(fit: KappaFit, ratio_fit: KappaFit | None, pair: Pair) -> KappaFit:
    """Any estimator's fit with the verdict of the ratio fit, which alone can give one.

    Where the ratio still falls, the interval reaches as far down as that of the ratio fit. Without a ratio fit
    that describes the data, nothing has levelled off, and the steps between plain bins say how far it may fall.
    """
    if ratio_fit is not None and ratio_fit.fit.describes_data:
        above = np.where(ratio_fit.levelled, 0, np.maximum(fit.kappa - ratio_fit.kappa, 0))
        return replace(fit, levelled=ratio_fit.levelled, further_fall=ratio_fit.further_fall + above)
    log_ratios = SIGNS[:, None] * bin_ratios(pair)[2]
    ordered = np.sort(np.pad(log_ratios, ((0, 0), (0, 1)), constant_values=np.inf), axis=1)
    share = np.minimum(FALL_AGAIN * (ordered[:, 1] - ordered[:, 0]), UNKNOWN_FALL)
    return replace(fit, levelled=np.zeros(2, dtype=bool), further_fall=share * fit.kappa)
