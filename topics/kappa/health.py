"""Remarks on the health of a result, in words for the user."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jettopics.topics.kappa.anchor_bin import bin_ratios
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.records import Anchor, KappaEstimate
from jettopics.topics.quantity import Quantity

# A mode is a rival if its deviance is within this of the best.
RIVAL_DEVIANCE = 10.0


def upper_limit_reason(default: KappaEstimate) -> str | None:
    """Why the result is an upper limit, or None if the ratio has levelled off at both anchors."""
    falling = [(name, anchor) for name, _, anchor in _both(default) if not anchor.levelled]
    if not falling:
        return None
    places = " or ".join(f"of {name} (at {anchor.position:.3g})" for name, anchor in falling)
    verdict = "both are upper limits" if len(falling) == 2 else f"{falling[0][0]} is an upper limit"
    return f"The ratio of the samples is not seen to level off at the anchor {places}, so {verdict}."


def health_notes(pair: Pair, default: KappaEstimate, estimates: dict[str, KappaEstimate]) -> Iterator[str]:
    """What a reviewer would ask about. `pair` is in the user's order."""
    for name, estimate in estimates.items():
        yield from _fit_notes(estimate, is_default=name == default.estimator)
        for (symbol, own, _), (_, quoted, _) in zip(_both(estimate), _both(default), strict=True):
            if abs(own.value - quoted.value) > 2 * np.hypot(own.error, quoted.error):
                yield f"The {name} estimator gives {symbol} = {own}, at odds with the result, {quoted}."
    yield from _far_side_notes(pair, default)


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
    if fit.left_out:
        yield (
            f"The {name} model does not describe the whole range, so it was fitted to the tails alone, "
            f"without {fit.left_out[0]:g} to {fit.left_out[1]:g}."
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
        if ratios[lowest] < kappa.value:
            low, high = bins.stretch(lowest, lowest)
            yield (
                f"Between {low:g} and {high:g}, on the side opposite the anchor, the ratio of the samples is "
                f"{ratios[lowest]:.2f} ± {ratios[lowest] * error[lowest]:.2f}, below {symbol} = {kappa}. "
                "That stretch does not set the result: check it."
            )
