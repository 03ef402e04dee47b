"""Whether a result can be quoted."""

from collections.abc import Iterator

import numpy as np

from jettopics.topics.kappa.axis_ends import SMALL_EXCLUSION
from jettopics.topics.kappa.records import Anchor, KappaEstimate, Status
from jettopics.topics.kappa.selection import UsableBins
from jettopics.topics.quantity import Quantity

SYMBOLS = ("κ_AB", "κ_BA")
# What a lower κ does to f_A = (1 − κ_AB)/(1 − κ_AB κ_BA) and f_B = κ_BA f_A.
EFFECTS = ("the fractions may be higher, above all f_A", "the fractions may be lower, above all f_B")
# Two estimators disagree if this many times their intervals, in quadrature, do not bridge their distance.
DISAGREEMENT = 3.0
# With fewer effective jets in a sample, its tails are single jets and the errors are far from Gaussian.
MIN_EFFECTIVE_JETS = 100
# A cut or strays that change a sample by more than this share change what its fraction means.
MAX_LOST_SHARE = 0.05
# Heavy weights dominate if they alone would give this share of the error of a κ.
HEAVY_ERROR_SHARE = 0.4


def judge(
    jets: UsableBins, default: KappaEstimate, estimates: dict[str, KappaEstimate]
) -> tuple[Status, str | None]:
    """The status and its reason. `estimates` holds every estimator that ran, shown or not."""
    doubts = [*_few_jets(jets, default), *_pauses(jets), *_misfits(default.estimator, estimates)]
    doubts += _foreign_jets(jets)
    limits = [*_open_ends(jets), *_lost_anchors(jets), *_limits(default)]
    if doubts or sample_fault(jets):
        return "unreliable", " ".join(doubts + limits)
    return ("upper-limit", " ".join(limits)) if limits else ("ok", None)


def sample_fault(jets: UsableBins) -> str | None:
    """What is wrong with the samples themselves, and so spoils fractions from any source."""
    is_cut = max(end.missing for end in jets.ends) > MAX_LOST_SHARE
    return " ".join([*_foreign_jets(jets), *(_open_ends(jets) if is_cut else ())]) or None


def _foreign_jets(jets: UsableBins) -> Iterator[str]:
    if (share := sum(found.share for found in jets.strays)) > MAX_LOST_SHARE:
        yield f"Up to {share:.0%} of a sample belongs to neither topic, and counts in its fraction. Remove those jets."


def _few_jets(jets: UsableBins, default: KappaEstimate) -> Iterator[str]:
    pair = jets.whole if jets.a_is_low else jets.whole.swapped()
    if pair.unfolded:
        return
    for name, effective in zip("AB", pair.totals.ravel() ** 2 / pair.variances.sum(axis=1), strict=True):
        if effective < MIN_EFFECTIVE_JETS:
            yield f"Sample {name} has only {effective:.0f} effective jets."
    errors = np.array([default.kappa_ab.error, default.kappa_ba.error])
    if (np.array(default.error_parts.get("weights", 0)) > HEAVY_ERROR_SHARE * errors).any():
        yield "The result rests on a few jets with heavy weights."


def _pauses(jets: UsableBins) -> Iterator[str]:
    for pause in jets.pauses:
        side = pause.side if jets.a_is_low else 1 - pause.side
        yield (
            f"The ratio pauses near {pause.kappa:.2f} at {pause.place:g}, and then falls again to {SYMBOLS[side]}. "
            f"Foreign jets in {pause.share:.1%} of sample {'BA'[side]} would do that: look for fakes and leptons "
            "there, and remove them or end estimator.range at the pause."
        )


def _misfits(chosen: str, estimates: dict[str, KappaEstimate]) -> Iterator[str]:
    if (smooth := estimates.get("ratio-fit")) and not smooth.fit.describes_data:
        yield (
            f"The ratio of the samples follows no smooth curve (χ² = {smooth.fit.deviance:.0f} for "
            f"{smooth.fit.dof} degrees of freedom): look for structure in it, and check the errors."
        )
    own = estimates[chosen]
    for name, other in estimates.items():
        both = zip(SYMBOLS, (own.kappa_ab, own.kappa_ba), (other.kappa_ab, other.kappa_ba), strict=True)
        for symbol, first, second in both:
            if other.fit.describes_data and _disagree(first, second):
                yield f"The estimators disagree: {symbol} is {first} from {chosen}, but {second} from {name}."


def _disagree(first: Quantity, second: Quantity) -> bool:
    lower, upper = sorted((first, second), key=lambda kappa: kappa.value)
    bridge = np.hypot(lower.high - lower.value, upper.value - upper.low)
    return bool(upper.value - lower.value > DISAGREEMENT * bridge)


def _open_ends(jets: UsableBins) -> Iterator[str]:
    for end, beyond in zip(jets.ends, ("above", "below"), strict=True):
        if end.missing:
            yield (
                f"The range is cut at {end.place:g}, where the samples have not petered out, so the fractions "
                f"describe only the jets within it. Extend the axis, or add a bin for the jets {beyond}."
            )
        elif end.excluded > SMALL_EXCLUSION:
            yield f"The stated range leaves out {end.excluded:.0%} of a sample {beyond} it."
        elif end.hides_anchor:
            yield (
                f"One bin holds all jets {beyond} {end.place:g}, {end.overflow:.0%} of a sample, and hides how "
                "the ratio goes on there."
            )


def _lost_anchors(jets: UsableBins) -> Iterator[str]:
    for strays in jets.strays:
        if strays.may_be_anchor:
            side = int((strays.seen[0] < jets.whole.pooled @ jets.whole.input_centres) == jets.a_is_low)
            yield (
                f"The ratio falls again from {strays.seen[0]:g} to {strays.seen[1]:g}. If those jets are not "
                f"foreign, {SYMBOLS[side]} is an upper limit: {EFFECTS[side]}."
            )


def _limits(default: KappaEstimate) -> Iterator[str]:
    anchors = enumerate((default.anchor_ab, default.anchor_ba))
    return (limit_reason(end, anchor) for end, anchor in anchors if not anchor.levelled)


def limit_reason(end: int, anchor: Anchor) -> str:
    """For κ_AB at `end` 0, and κ_BA at 1."""
    return (
        f"The ratio of the samples is not seen to level off in the tail near {anchor.position:.3g}. So "
        f"{SYMBOLS[end]} is an upper limit, and {EFFECTS[end]}."
    )
