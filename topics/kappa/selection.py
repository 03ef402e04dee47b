"""Which bins the estimators see, and κ of the whole samples from κ of those bins."""

from dataclasses import dataclass, replace

import numpy as np

from jettopics.topics.kappa.axis_ends import AxisEnd, axis_ends
from jettopics.topics.kappa.kappa_fit import SIGNS, KappaFit
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.pauses import Pause, find_pauses
from jettopics.topics.kappa.records import InseparableError, RangeScan, how_many_more
from jettopics.topics.kappa.scan import ShorterFits, fit_shorter_ranges
from jettopics.topics.kappa.separation import measure_separation
from jettopics.topics.kappa.settings import EstimatorSettings
from jettopics.topics.kappa.strays import Strays, joined, strays_by_shape, strays_by_trend, under_anchors

# Each search removes one stretch. Two at either end are as many as a usable sample has.
SEARCHES = 4
# The most of a sample that a departure from the trend may cost: a foreign 2%, its margin and a bin more.
MAX_TRIMMED = 0.06


@dataclass(frozen=True, eq=False)
class UsableBins:
    """Two samples, the lower one first, without the bins that must not set κ.

    Attributes:
        whole: The samples with all their bins.
        pair: The same, with the other bins emptied.
        strays: What was left out as foreign.
        pauses: Where what remains may still hold foreign jets.
        ends: How the axis ends on the side of each κ.
    """

    whole: Pair
    pair: Pair
    a_is_low: bool
    separation: float
    strays: tuple[Strays, ...]
    pauses: tuple[Pause, ...]
    ends: tuple[AxisEnd, AxisEnd]
    scan: RangeScan | None

    def for_whole_samples(self, fit: KappaFit) -> KappaFit:
        """κ stays a ratio of shares of the whole samples, as the topics need it.

        With u the share of each sample that was used, κ_AB = κ_AB(used) u_A/u_B. The whole includes strays and
        heavy weights, and κ would move by their share without them. That is an error too.
        """
        whole, pair = self.whole, self.pair
        if not whole.unfolded and whole.heavy_weights.any():
            heaviest = np.linalg.norm(whole.heavy_weights.max(axis=1) / whole.totals.ravel())
            fit = replace(fit, systematics=fit.systematics | {"weights": (fit.kappa * heaviest) ** 2})
        if self.pauses:
            rise = np.zeros(2)
            for pause in self.pauses:
                rise[pause.side] = max(pause.kappa - fit.kappa[pause.side], 0)
            fit = replace(fit, systematics=fit.systematics | {"strays": rise**2})
        if pair.input_used.all():
            return fit
        factors = ((pair.totals / whole.totals).ravel() ** SIGNS).prod() ** SIGNS
        kappa = factors * fit.kappa
        inner = factors[:, None, None] * fit.response * pair.input_used
        by_share = SIGNS[:, None] * (pair.input_used / pair.totals - 1 / whole.totals)
        response = inner + (SIGNS * kappa)[:, None, None] * by_share
        contents = whole.variances / whole.scales
        stat = np.outer(factors, factors) * fit.stat
        stat += whole.propagate(response, contents) - whole.propagate(inner, contents)
        variances, axes = np.linalg.eigh(stat)
        systematics = {source: factors**2 * variance for source, variance in fit.systematics.items()}
        if self.strays:
            counted = kappa * sum(found.share for found in self.strays)
            hidden = under_anchors(whole, self.strays, fit, kappa)
            systematics["strays"] = systematics.get("strays", 0) + counted**2 + hidden**2
        used = np.where(pair.input_used, 1, np.nan)
        return replace(
            fit,
            kappa=kappa,
            stat=axes * np.maximum(variances, 0) @ axes.T,
            response=response,
            systematics=systematics,
            further_fall=factors * fit.further_fall,
            expected=None if fit.expected is None else fit.expected * used,
            ratio_curves=None if fit.ratio_curves is None else fit.ratio_curves * factors[0] * used,
            posterior=None,
        )


def select_jets(given: Pair, settings: EstimatorSettings) -> UsableBins:
    """Applies the user's range, leaves out strays, and puts the lower sample first.

    Raises:
        InseparableError: If what remains of the samples does not differ significantly.
    """
    pair, strays = _within(given, settings.range), list[Strays]()
    while len(strays) < SEARCHES and (found := strays_by_shape(pair)):
        pair = _without(pair, found)
        strays.append(found)
    ends = _ends(given, pair, strays, settings.range or (-np.inf, np.inf))
    pair = _within(
        pair, (ends[1].place if ends[1].missing else -np.inf, ends[0].place if ends[0].missing else np.inf)
    )
    separation, a_is_low = _separation(pair, settings, strays)
    whole, pair = (given, pair) if a_is_low else (given.swapped(), pair.swapped())
    # The scan shows every bin, so that a reader sees what the others would do to κ.
    all_bins = fit_shorter_ranges(whole)
    fits = all_bins if pair.input_used.all() else fit_shorter_ranges(pair)
    pair, by_trend, fits = _without_departures(pair, fits)
    if by_trend:
        strays += by_trend
        separation = _separation(pair, settings, strays)[0]
    return UsableBins(
        whole=whole,
        pair=pair,
        a_is_low=a_is_low,
        separation=separation,
        strays=joined(strays),
        pauses=tuple(find_pauses(fits)) if fits else (),
        ends=ends,
        scan=all_bins.record(swap=not a_is_low) if all_bins else None,
    )


def _without_departures(
    pair: Pair, fits: ShorterFits | None
) -> tuple[Pair, list[Strays], ShorterFits | None]:
    """Leaves out the ends that depart from the trend, unless that never stops: then it is the model that fails."""
    rest, strays, of_rest = pair, list[Strays](), fits
    while of_rest and (found := strays_by_trend(of_rest)):
        rest = _without(rest, found)
        strays.append(found)
        if len(strays) > SEARCHES or (rest.totals < (1 - MAX_TRIMMED) * pair.totals).any():
            return pair, [], fits
        of_rest = fit_shorter_ranges(rest)
    return rest, strays, of_rest


def _ends(
    whole: Pair, pair: Pair, strays: list[Strays], limits: tuple[float, float]
) -> tuple[AxisEnd, AxisEnd]:
    """An end that is made of strays is no cut, and an overflow bin that is left out hides no anchor."""
    low, high = whole.stretch(0, whole.size - 1)
    foreign = any(found.seen[1] >= high for found in strays), any(found.seen[0] <= low for found in strays)
    used = pair.input_used[whole.input_filled][[-1, 0]]
    beyond = np.array([whole.input_centres > limits[1], whole.input_centres < limits[0]])
    excluded = (beyond @ (whole.values / whole.totals).T).max(axis=1).tolist()
    upper, lower = (
        AxisEnd(end.place, end.overflow * is_used, end.missing * (not is_foreign), share)
        for end, is_used, is_foreign, share in zip(
            axis_ends(whole), used.tolist(), foreign, excluded, strict=True
        )
    )
    return upper, lower


def _within(pair: Pair, limits: tuple[float, float] | None) -> Pair:
    if limits is None:
        return pair
    inside = (pair.input_centres >= limits[0]) & (pair.input_centres <= limits[1])
    if not (pair.values @ inside > 0).all():
        raise InseparableError(f"a sample has no jets in the range from {limits[0]:g} to {limits[1]:g}")
    return pair.only(inside)


def _without(pair: Pair, strays: Strays) -> Pair:
    rest = pair.only((pair.input_centres < strays.left_out[0]) | (pair.input_centres > strays.left_out[1]))
    if (rest.totals <= 0).any() or (rest.variances.sum(axis=1) <= 0).any():
        raise InseparableError("nothing is left of a sample without its spikes and stray jets")
    return rest


def _separation(pair: Pair, settings: EstimatorSettings, strays: list[Strays]) -> tuple[float, bool]:
    separation, a_is_low = measure_separation(pair)
    if separation < settings.min_separation:
        places = " and ".join(f"from {found.seen[0]:g} to {found.seen[1]:g}" for found in strays)
        where = f"but for stray jets {places}, " if strays else "in the range, " if settings.range else ""
        raise InseparableError(
            f"the samples cannot be told apart: {where}they differ by {separation:.1f}σ, and at least "
            f"{settings.min_separation:g}σ is needed to find two topics. "
            + how_many_more(separation, settings.min_separation)
        )
    return separation, a_is_low
