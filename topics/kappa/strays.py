"""Jets that belong to neither topic: spikes, and small foreign populations at the ends of the axis.

κ is a minimum, so a handful of fakes, leptons or placeholders would set it. They give themselves away by the
shape of their own sample, or by a ratio that leaves the trend of the other jets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from jettopics.topics.kappa.kappa_fit import KappaFit
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_fit import MIN_BINS
from jettopics.topics.kappa.ratio_likelihood import ratio_likelihood
from jettopics.topics.kappa.scan import ShorterFits

# A stretch with more than these shares of a sample is part of a topic, unless a deep valley sets it apart.
MAX_SHARE, MAX_DETACHED_SHARE = 0.05, 0.15
# Without a valley the share must be smaller still: a topic with two humps also puts a second step in the ratio.
MAX_SHARE_BY_TREND = 0.02
# From this share on, such a step is as likely to be a topic's as to be foreign.
MIN_ANCHOR_SHARE = 0.005
# In a valley a tail falls this many times more slowly than further in. Log-normal tails stay below the first.
VALLEY, DEEP_VALLEY = 1.6, 6.0
# The significance of a valley, a spike and a departure from the trend. Chosen on the design toys, so that
# together they mark about one clean pair in fifty.
VALLEY_SIGMAS, SPIKE_SIGMAS, DEPARTURE_SIGMAS = 3.3, 4.5, 3.3
# A spike stands this far above its neighbours, in its sample and in the ratio.
SPIKE_HEIGHT = 1.2
# A ratio that falls by less than this across a valley counts as unchanged, as for strays in both samples.
SAME_RATIO = 0.8


@dataclass(frozen=True)
class Strays:
    """A stretch of the axis with foreign jets.

    Attributes:
        seen: Where they show.
        left_out: That stretch, with a margin for those of them that hide under the topics.
        share: The larger of the two samples' shares in `seen`.
        may_be_anchor: Whether they would lower κ, and could also be a topic's own tail.
    """

    seen: tuple[float, float]
    left_out: tuple[float, float]
    share: float
    may_be_anchor: bool = False


def strays_by_shape(pair: Pair) -> Strays | None:
    """The clearest clump beyond a valley at either end, or else the clearest spike."""
    bins = ratio_likelihood(pair).bins
    if bins.size <= MIN_BINS:
        return None
    if not pair.unfolded:
        fine = _split_after_end_bins(pair, bins)
        sigmas, step, count, deep = max(_valley(fine, sample, step) for sample in (0, 1) for step in (1, -1))
        if sigmas > VALLEY_SIGMAS:
            return _at_end(fine, step, count, detached=deep)
    return _spike(bins)


def strays_by_trend(fits: ShorterFits) -> Strays | None:
    """The end whose ratio departs most clearly from what the rest of the jets predict."""
    bins = fits.bins
    shares = np.array(
        [_outer_shares(bins, step)[row] for step, row in zip((-1, 1), fits.dropped, strict=True)]
    )
    departures = np.where((shares <= MAX_SHARE_BY_TREND) & (fits.dropped > 0), fits.departures, 0)
    side, index = np.unravel_index(departures.argmax(), departures.shape)
    if departures[side, index] < DEPARTURE_SIGMAS:
        return None
    found = _at_end(bins, 1 if side else -1, int(fits.dropped[side, index]), detached=False)
    lowers_kappa = fits.kappas[side, 0] < fits.kappas[side, index] - fits.errors[side, index]
    return replace(found, may_be_anchor=bool(lowers_kappa and found.share > MIN_ANCHOR_SHARE))


def joined(found: list[Strays]) -> tuple[Strays, ...]:
    """In rising order, and as one where successive searches left out stretches that touch."""
    apart: list[Strays] = []
    for strays in sorted(found, key=lambda one: one.left_out):
        if apart and strays.left_out[0] <= apart[-1].left_out[1]:
            last = apart.pop()
            seen = min(last.seen[0], strays.seen[0]), max(last.seen[1], strays.seen[1])
            left_out = last.left_out[0], max(last.left_out[1], strays.left_out[1])
            strays = Strays(
                seen, left_out, last.share + strays.share, last.may_be_anchor or strays.may_be_anchor
            )
        apart.append(strays)
    return tuple(apart)


def under_anchors(whole: Pair, found: Sequence[Strays], fit: KappaFit, kappa: np.ndarray) -> np.ndarray:
    """(2,) how far strays would move each κ if they went on under its anchor as they are in their margin.

    With densities p, that is δκ_AB = (p_A − κ_AB p_B)(margin) / p_B(anchor).
    """
    centres, widths, shares = whole.input_centres, np.diff(whole.edges), whole.values / whole.totals

    def within(low: float, high: float) -> np.ndarray:
        return (centres >= low) & (centres <= high)

    shifts = np.zeros(2)
    for strays in found:
        side = int(strays.seen[0] < whole.pooled @ centres)
        margin = within(*strays.left_out) & ~within(*strays.seen)
        anchor, (poorer, richer) = within(*fit.anchors[side][1:]), shares[[side, 1 - side]]
        if margin.any() and richer @ anchor > 0:
            excess = (poorer - kappa[side] * richer) @ margin / (widths @ margin)
            shifts[side] += abs(excess) * (widths @ anchor) / (richer @ anchor)
    return shifts


def _split_after_end_bins(pair: Pair, bins: Pair) -> Pair:
    """Merged bins grow with the jets outside them, so the one after a large spike would swallow the valley."""
    starts = np.searchsorted(pair.edges, bins.edges[:-1])
    held, further = np.maximum.accumulate(np.cumsum(pair.counts.sum(axis=0))), np.array([8, 64, 512])
    low = np.searchsorted(held, held[starts[1] - 1] + further) + 1
    high = np.searchsorted(held, held[starts[-1] - 1] - further)
    return pair.merged_at(np.unique([*starts, *low[low < starts[2]], *high[high > starts[-2]]]))


def _outer_shares(bins: Pair, step: int) -> np.ndarray:
    """The larger of the samples' shares in the outermost 0, 1, 2, … bins. `step` is 1 from the low end."""
    return np.append(0, np.cumsum((bins.values / bins.totals)[:, ::step], axis=1).max(axis=0))


def _widths(bins: Pair) -> np.ndarray:
    """The width of each bin that lies within the data and is not left out."""
    return np.bincount(bins.owner, np.diff(bins.input_edges) * bins.input_filled * bins.input_used)


def _at_end(bins: Pair, step: int, count: int, detached: bool) -> Strays:
    """The outermost `count` bins. The margin is one more bin if they are detached, else as many jets again."""
    inwards, held = np.arange(bins.size)[::step], np.cumsum(bins.pooled[::step])
    last = count if detached else int(np.searchsorted(held, 2 * held[count - 1]))
    return Strays(
        bins.stretch(inwards[0], inwards[count - 1]),
        bins.stretch(inwards[0], inwards[min(last, bins.size - 1)]),
        float(_outer_shares(bins, step)[count]),
    )


def _valley(bins: Pair, sample: int, step: int) -> tuple[float, int, int, bool]:
    """The clearest valley in a tail: its significance, `step`, the bins beyond it, and whether it is deep.

    With S(x) the jets beyond x, the rate h = |d ln S/dx| does not fall outwards in a normal, Poisson or
    exponential tail. On the way to a foreign clump it collapses. A stretch of width w is tested against the rate
    further in: of the jets that reach it, a binomial share 1 − exp(−h w) should end there.
    """
    light = np.flatnonzero(bins.heavy_weights[sample, ::step] == 0)
    if light.size == 0:
        return 0.0, step, 0, False
    # A heavy weight hides the other jets of its bin, so those of the neighbours stand in for them.
    jets, content = (
        np.interp(np.arange(bins.size), light, np.maximum(rows[sample, ::step][light], 0))
        for rows in (bins.counts, bins.values)
    )
    held, mass, depth = (np.append(0, np.cumsum(column)) for column in (jets, content, _widths(bins)[::step]))
    shares = _outer_shares(bins, step)
    # The valley runs from edge `start` to `stop`, and the stretch that gives the rate on to `reach`.
    candidates = np.flatnonzero((held > 0) & (mass > 0) & (shares <= MAX_DETACHED_SHARE))
    start, length, growth = np.ix_(candidates, np.array([1, 2, 3]), np.array([2, 4]))
    if start.size == 0:
        return 0.0, step, 0, False
    stop = np.minimum(start + length, bins.size - 1)
    reach = np.searchsorted(mass, growth * mass[stop]).clip(stop + 1, bins.size)
    lowered = 1 - 1 / np.sqrt(np.maximum(held[reach] - held[stop], 1))
    rate = lowered * np.log(mass[reach] / mass[stop]) / np.maximum(depth[reach] - depth[stop], 1e-300)
    ending = np.maximum(rate * (depth[stop] - depth[start]), 1e-12)
    # Counted so that a change of the weights along the axis is no valley.
    inside = held[start] * (mass[stop] / mass[start] - 1)
    beyond = np.minimum(held[start], held[start] * (held[stop] - held[start] + 1) / (inside + 1))

    def sigmas(slower: float) -> np.ndarray:
        chance = scipy.special.betainc(beyond, inside * beyond / held[start] + 1, np.exp(-ending / slower))
        return -scipy.special.ndtri(np.clip(chance, 1e-300, 0.5))

    shallow, deep = sigmas(VALLEY), sigmas(DEEP_VALLEY)
    # Where a wide topic comes out from under a narrow one, the valley is in the sample that has less of it.
    other = np.append(0, np.cumsum(bins.values[1 - sample, ::step]))
    enriched = mass[start] * (other[reach] - other[stop]) >= SAME_RATIO * other[start] * (
        mass[reach] - mass[stop]
    )
    # A shallow valley of one bin can come from edges that do not match an observable's whole numbers.
    believable = ((shares[start] <= MAX_SHARE) & (length > 1)) | (deep > VALLEY_SIGMAS)
    found = np.where(enriched & believable, shallow, 0)
    # Among valleys that are beyond doubt, the deepest is the true one.
    best = np.unravel_index((found + deep * (found > 0)).argmax(), found.shape)
    return float(found[best]), step, int(start[best[0], 0, 0]), bool(deep[best] > VALLEY_SIGMAS)


def _spike(bins: Pair) -> Strays | None:
    """One or two bins that stand above both neighbours, in one sample's density and in its ratio to the other."""
    errors = 1 / np.maximum(bins.counts, 0.5)
    floor = np.sqrt(bins.variances) / 2 + 1e-12 * bins.totals if bins.unfolded else bins.scales / 2
    contents = np.maximum(bins.values, floor)
    densities = np.log(contents / np.maximum(_widths(bins), 1e-12 * np.ptp(bins.edges)))
    ratios = densities - densities[::-1]
    shares = np.cumsum(np.pad(contents / bins.totals, ((0, 0), (1, 0))), axis=1)
    best, found = SPIKE_SIGMAS, None
    for width in (1, 2):
        first = np.arange(1, bins.size - width)
        last = first + width - 1
        share = shares[:, last + 1] - shares[:, first]
        sigmas = np.full(share.shape, np.inf)
        for own, beside in ((first, first - 1), (last, last + 1)):
            rise = ratios[:, own] - ratios[:, beside]
            significance = rise / np.sqrt((errors[:, own] + errors[:, beside]).sum(axis=0))
            # In a steep tail a spike need not top its inner neighbour, only the line between the two.
            bulge = densities[:, own] - (densities[:, first - 1] + densities[:, last + 1]) / 2
            sigmas = np.minimum(sigmas, significance * (np.minimum(rise, bulge) > np.log(SPIKE_HEIGHT)))
        sigmas[:, share.max(axis=0) > MAX_DETACHED_SHARE] = 0
        sample, index = np.unravel_index(sigmas.argmax(), sigmas.shape)
        if sigmas[sample, index] > best:
            stretch = bins.stretch(first[index], last[index])
            trend = (ratios[sample, first[index] - 1] + ratios[sample, last[index] + 1]) / 2
            excess = share[sample, index] * (1 - np.exp(trend - ratios[sample, first[index]]))
            best, found = sigmas[sample, index], Strays(stretch, stretch, float(excess))
    return found
