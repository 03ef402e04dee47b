"""Bringing histograms that differ only at their ends to the same bins."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from jettopics.analysis.histograms.binning import EDGE_TOLERANCE
from jettopics.analysis.histograms.table import is_sparse
from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram, effective_jets
from jettopics.topics.kappa.axis_ends import jets_beyond

MAX_DROPPED_SHARE = 0.05
"""The most that a histogram may lose because another one was not measured as far."""
TAIL_JETS = 10
"""How a sparse histogram ends is judged by this many of its last effective jets."""
MAX_CHANCE = 1e-3
"""An axis is cut short if its sample would stop there by chance less often than this."""


def align(histograms: Sequence[Histogram], names: Sequence[str]) -> list[Histogram]:
    """Bring histograms that differ by leading or trailing bins to common edges.

    At each end, a histogram that stops early is taken in one of three ways:

    - Counts that have petered out hold all their jets, and get empty bins.
    - With a flow bin, it says how many jets lie beyond, and the others are summed from there on.
    - A measurement, or counts that stop before they have petered out, say nothing of the jets beyond, and
      the others lose their bins there.

    Args:
        histograms: The histograms to compare bin by bin.
        names: What to call each of them in a message.

    Raises:
        InputError: If edges differ within a common range, or a histogram would lose over 5% of its content.
    """
    read = list(histograms)
    if len(read) < 2:
        return read
    for first, second in combinations(zip(read, names, strict=True), 2):
        _check_edges(*first, *second)
    read = _align_upper_ends(read, names)
    read = [_mirrored(h) for h in _align_upper_ends([_mirrored(h) for h in read], names)]
    return [replace(histogram, edges=read[0].edges) for histogram in read]


def _inner_edges(histogram: Histogram) -> np.ndarray:
    return histogram.edges[histogram.inner.start : histogram.inner.stop + 1]


def _check_edges(first: Histogram, first_name: str, second: Histogram, second_name: str) -> None:
    both = _inner_edges(first), _inner_edges(second)
    tolerance = EDGE_TOLERANCE * min(first.widths.min(), second.widths.min())
    start, stop = max(edges[0] for edges in both), min(edges[-1] for edges in both)
    problem = f"{first_name} and {second_name} have incompatible bins"
    if stop < start + tolerance:
        spans = " and ".join(f"from {edges[0]:g} to {edges[-1]:g}" for edges in both)
        raise InputError(f"{problem}: their ranges, {spans}, do not overlap")
    strays = []
    for own, other, name in ((*both, first_name), (*both[::-1], second_name)):
        shared = own[(own > start - tolerance) & (own < stop + tolerance)]
        unmatched = np.searchsorted(other, shared - tolerance) == np.searchsorted(other, shared + tolerance)
        strays += [(edge, name) for edge in shared[unmatched][:1]]
    if strays:
        edge, name = min(strays)
        raise InputError(f"{problem}: only {name} has an edge at {edge:g}; give both the same bins")


def _mirrored(histogram: Histogram) -> Histogram:
    return replace(
        histogram,
        edges=-histogram.edges[::-1],
        values=histogram.values[::-1],
        variances=histogram.variances[::-1],
        covariance=None if histogram.covariance is None else histogram.covariance[::-1, ::-1],
        underflow=histogram.overflow,
        overflow=histogram.underflow,
    )


def _stops_early(histogram: Histogram, histograms: list[Histogram]) -> bool:
    """Whether counts that are sparse at their upper end still lack jets beyond it.

    Their own tail must be too flat to end there, and another sample must go on so far that this one's last
    jets would hardly all have fallen within the axis.
    """
    jets = effective_jets(histogram.values, histogram.variances)[::-1]
    # Beyond an empty stretch at the end, an exponential tail may still predict a jet or two.
    if jets_beyond(jets, histogram.widths[::-1], TAIL_JETS) < TAIL_JETS / 3:
        return False
    last = int(np.searchsorted(np.cumsum(jets), TAIL_JETS))
    start, end, held = histogram.edges[-2 - last], histogram.edges[-1], jets[: last + 1].sum()
    for other in histograms:
        theirs = effective_jets(other.values, other.variances)
        reaching, beyond = (theirs[other.centres > edge].sum() for edge in (start, end))
        # The chance that none of this sample's last jets is among those beyond the end.
        if (1 - beyond / (held + reaching)) ** held < MAX_CHANCE:
            return True
    return False


def _align_upper_ends(histograms: list[Histogram], names: Sequence[str]) -> list[Histogram]:
    tolerance = EDGE_TOLERANCE * min(histogram.widths.min() for histogram in histograms)
    ends = [_inner_edges(histogram)[-1] for histogram in histograms]
    longest = histograms[int(np.argmax(ends))]
    flow_end = min((end for h, end in zip(histograms, ends, strict=True) if h.overflow), default=np.inf)
    cuts = [
        (end, name)
        for h, end, name in zip(histograms, ends, names, strict=True)
        if not h.overflow and (h.unfolded or not is_sparse(h, -1) or _stops_early(h, histograms))
    ]
    cut, cut_name = min(cuts, default=(np.inf, ""))
    summed = flow_end < cut - tolerance
    stop = min(flow_end, cut, max(ends))
    outermost = max((h.edges[-1] for h in histograms if h.overflow), default=np.inf)
    aligned = []
    for histogram, name in zip(histograms, names, strict=True):
        edges = histogram.edges[histogram.edges < stop + tolerance]
        kept = edges.size - 1
        further = _inner_edges(longest)
        edges = np.append(edges, further[(further > edges[-1] + tolerance) & (further < stop + tolerance)])
        if summed:
            edges = np.append(edges, outermost)
        elif (lost := histogram.values[kept:].sum() / (histogram.total or 1)) > MAX_DROPPED_SHARE:
            raise InputError(
                f"{lost:.0%} of {name} lies outside the range of {cut_name}, which does not say what is "
                f"there; give both the same range"
            )
        aligned.append(_regrouped(histogram, edges, kept, summed))
    return aligned


def _regrouped(histogram: Histogram, edges: np.ndarray, kept: int, summed: bool) -> Histogram:
    """The first `kept` bins between new edges. The rest is dropped, or summed into the last bin."""

    def regroup(rows: np.ndarray) -> np.ndarray:
        result = np.zeros((edges.size - 1, *rows.shape[1:]))
        result[:kept] = rows[:kept]
        if summed:
            result[-1] = rows[kept:].sum(axis=0)
        return result

    covariance = None if histogram.covariance is None else regroup(regroup(histogram.covariance).T)
    variances = regroup(histogram.variances) if covariance is None else np.diag(covariance).clip(0)
    values = regroup(histogram.values)
    return replace(
        histogram, edges=edges, values=values, variances=variances, covariance=covariance, overflow=summed
    )
