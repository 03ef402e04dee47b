"""What a reader of a result should look into."""

from collections.abc import Iterator

import numpy as np

from jettopics.topics.kappa.anchor_bin import bin_ratios
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import Anchor, KappaEstimate
from jettopics.topics.kappa.selection import UsableBins
from jettopics.topics.quantity import Quantity

# A mode is a rival if its deviance is within this of the best: about 3σ.
RIVAL_DEVIANCE = 10.0
# A heavy weight is named if it carries this share of its sample's variance.
NOTABLE_WEIGHT = 0.1


def write_notes(
    jets: UsableBins, default: KappaEstimate, estimates: dict[str, KappaEstimate]
) -> Iterator[str]:
    """The notes, with the samples in the user's order."""
    whole, pair = (one if jets.a_is_low else one.swapped() for one in (jets.whole, jets.pair))
    yield from _stray_notes(whole, jets)
    yield from _weight_notes(whole, default)
    for name, estimate in estimates.items():
        if name in (default.estimator, "skew-normal"):
            yield from _fit_notes(estimate, is_default=name == default.estimator)
    yield from _far_side_notes(pair, default)


def _stray_notes(whole: Pair, jets: UsableBins) -> Iterator[str]:
    for strays in jets.strays:
        (low, high), (start, stop) = strays.seen, strays.left_out
        inside = (whole.input_centres > low) & (whole.input_centres < high)
        of_a, of_b = 100 * whole.values @ inside / whole.totals.ravel()
        yield (
            f"The jets from {low:g} to {high:g} ({of_a:.2g}% of A, {of_b:.2g}% of B) do not follow the trend of "
            f"the others, so κ is read without {start:g} to {stop:g}. Look there for a spike of placeholders, or "
            "for stray jets such as fakes and leptons."
        )


def _weight_notes(whole: Pair, default: KappaEstimate) -> Iterator[str]:
    """The heaviest weight of each sample, if it matters to the sample or lies in an anchor."""
    if whole.unfolded:
        return
    centres = whole.input_centres
    anchored = np.any([(centres > one.low) & (centres < one.high) for *_, one in _both(default)], axis=0)
    for name, heavy, variances, total in zip(
        "AB", whole.heavy_weights, whole.variances, whole.totals.ravel(), strict=True
    ):
        beside = np.where(anchored, variances @ anchored, variances.sum())
        notable = heavy * (heavy**2 > NOTABLE_WEIGHT * beside)
        if notable.any():
            index = notable.argmax()
            yield (
                f"Sample {name} has a heavy weight of about {heavy[index]:.3g} at {centres[index]:g}, "
                f"{100 * heavy[index] / total:.2g}% of its sum. It counts as one jet, and widens the errors. "
                "Check the event weights, or use more jets."
            )


def _both(estimate: KappaEstimate) -> list[tuple[str, Quantity, Anchor]]:
    return [("κ_AB", estimate.kappa_ab, estimate.anchor_ab), ("κ_BA", estimate.kappa_ba, estimate.anchor_ba)]


def _fit_notes(estimate: KappaEstimate, is_default: bool) -> Iterator[str]:
    name, fit = estimate.estimator, estimate.fit
    if not fit.describes_data:
        consequence = "It sets the result only because it was asked to." if is_default else "It is not used."
        yield (
            f"The {name} model does not describe the data: its deviance is {fit.deviance:.0f} for {fit.dof} "
            f"degrees of freedom. {consequence}"
        )
    if fit.converged is False:
        yield (
            f"The {name} chains stopped before they converged (effective sample size {fit.ess:.0f}, "
            f"R̂ = {fit.r_hat:.3f}). Raise max_steps to sample for longer."
        )
    for mode in fit.rival_modes:
        behind = mode.deviance - (fit.deviance or 0)
        shifts = zip((mode.kappa_ab, mode.kappa_ba), (estimate.kappa_ab, estimate.kappa_ba), strict=True)
        if behind < RIVAL_DEVIANCE and any(abs(rival - own.value) > 2 * own.stat for rival, own in shifts):
            yield (
                f"The {name} likelihood has a rival mode, worse by only {behind:.1f} in deviance, with "
                f"κ_AB = {mode.kappa_ab:.3f} and κ_BA = {mode.kappa_ba:.3f}."
            )
            break


def _far_side_notes(pair: Pair, default: KappaEstimate) -> Iterator[str]:
    """Bins that a plain minimum would have chosen, on the side opposite the anchor."""
    bins, _, log_ratio, error = bin_ratios(pair)
    median = np.interp(0.5, bins.quantiles, bins.positions)
    for sign, (symbol, kappa, anchor) in zip((1, -1), _both(default), strict=True):
        opposite = (bins.positions - median) * (anchor.position - median) < 0
        ratios = np.where(opposite, np.exp(sign * log_ratio), np.inf)
        lowest = int(ratios.argmin())
        if ratios[lowest] < kappa.low and (bins.heavy_weights[:, lowest] == 0).all():
            low, high = bins.stretch(lowest, lowest)
            yield (
                f"Between {low:g} and {high:g}, on the side opposite the anchor, the ratio of the samples is "
                f"{ratios[lowest]:.2f} ± {ratios[lowest] * error[lowest]:.2f}, below {symbol} = {kappa}. "
                "That stretch does not set the result: check it."
            )
