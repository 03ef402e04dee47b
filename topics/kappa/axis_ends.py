"""How a histogram ends: petering out, in an overflow bin, or cut short."""

from dataclasses import dataclass

import numpy as np

from jettopics.topics.kappa.pair import Pair

# The fall of a tail is measured on at least this many effective jets, and this share of the sample.
TAIL_JETS, TAIL_SHARE = 30, 0.002
# An axis is cut if this many jets, and this share, are missing beyond a last bin with this many jets.
MISSING_JETS, MISSING_SHARE, FULL_BIN = 20, 0.002, 10
# Where both samples end by themselves, this many times more must be missing: a triangle's corner seems to lack some.
BENEFIT_OF_DOUBT = 4
# A last bin is an undeclared overflow if it is this much denser than the one before, by this many errors.
PILE_UP, PILE_UP_SIGMAS = 1.3, 3.0
# An overflow bin with a smaller share is like any merged tail: the plateau may show before it.
SMALL_OVERFLOW = 0.01
# A range that leaves out more of a sample ends in its bulk, where a few flat bins are no plateau.
SMALL_EXCLUSION = 0.05


@dataclass(frozen=True)
class AxisEnd:
    """One end of the data.

    Attributes:
        place: Where the axis stops, or where its overflow bin starts.
        overflow: The larger of the samples' shares in an overflow bin, declared or not; else 0.
        missing: An estimate of the larger of their shares that a cut has removed; else 0.
        excluded: The larger of their shares beyond the range that the user stated.
    """

    place: float
    overflow: float = 0.0
    missing: float = 0.0
    excluded: float = 0.0

    @property
    def hides_anchor(self) -> bool:
        """Whether too much is unresolved here for a flat ratio to count as a plateau."""
        return self.missing > 0 or self.overflow > SMALL_OVERFLOW or self.excluded > SMALL_EXCLUSION


def jets_beyond(jets: np.ndarray, widths: np.ndarray, tail_jets: float) -> float:
    """How many jets an exponential tail would put beyond the first of the bins, which run inwards.

    If the outermost stretch holds m jets, and the next of the same width m/r, that is m r/(1 − r). The second
    count is raised by two errors, so that noise does not pass for a cut. It is infinite if r ≥ 1.
    """
    held, depth = (np.append(0, np.cumsum(column)) for column in (np.maximum(jets, 0), widths))
    outer = max(tail_jets, held[1])
    if outer >= held[-1]:
        return 0.0
    width = np.interp(outer, held, depth)
    reach = min(2 * width, depth[-1])
    inner = (np.interp(reach, depth, held) - outer) * width / (reach - width)
    inner += 2 * np.sqrt(inner + outer)
    return float(outer**2 / (inner - outer)) if inner > outer else np.inf


def axis_ends(pair: Pair) -> tuple[AxisEnd, AxisEnd]:
    """The high and the low end, in the order of the κ that they anchor. `pair` has the user's bins."""
    return _end(pair, -1, pair.flows[1]), _end(pair, 1, pair.flows[0])


def _end(pair: Pair, step: int, declared: bool) -> AxisEnd:
    filled = np.flatnonzero(pair.input_filled)[::step]
    jets, widths = np.maximum(pair.counts[:, filled], 0), np.diff(pair.edges)[filled]
    shares = np.maximum(pair.values[:, filled], 0) / pair.totals
    outer, inner = pair.edges[filled[0] + np.array([0, 1])][::step].tolist()
    if declared and filled[0] == (0 if step == 1 else pair.size - 1):
        return AxisEnd(inner, overflow=float(shares[:, 0].max()))
    if filled.size < 3 or _is_natural(outer, inner):
        return AxisEnd(outer)
    if _piles_up(shares[:, :3].sum(axis=0) / widths[:3], jets[:, :3].sum(axis=0)):
        return AxisEnd(inner, overflow=float(shares[:, 0].max()))
    # A measurement's errors do not count its jets, so only its shares are judged, as those of 10,000 jets.
    counts = 1e4 * shares if pair.unfolded else jets
    is_full = filled[0] in (0, pair.size - 1) and counts[:, 0].sum() >= FULL_BIN
    cuts = [(0, 0.0)]
    for own, other in (counts, counts[::-1]):
        # One sample may stop while the other goes on, as when its axis was filled up with zeros.
        start = int(np.argmax(own > 0)) if not pair.unfolded else 0
        start *= bool(other[:start].sum() >= MISSING_JETS)
        beyond = jets_beyond(own[start:], widths[start:], max(TAIL_JETS, TAIL_SHARE * own.sum()))
        enough = max(MISSING_JETS, MISSING_SHARE * own.sum()) * (1 if is_full or start else BENEFIT_OF_DOUBT)
        if beyond > enough:
            cuts.append((start, float(1 - own.sum() / (own.sum() + beyond))))
    start, missing = max(cuts)
    return AxisEnd(float(pair.edges[filled[start] + (step < 0)]), missing=missing)


def _is_natural(outer: float, inner: float) -> bool:
    """Whether the observable itself ends within a bin of here: a count or a positive number at 0, a fraction at 1."""
    width = abs(inner - outer)
    return abs(outer) <= width if outer < inner else 0 <= 1 + 1e-9 - outer <= width


def _piles_up(densities: np.ndarray, jets: np.ndarray) -> bool:
    """Whether the last of three bins stands above both the one before and the trend of the two before."""
    last, before, third = np.maximum(densities, 1e-300)
    error = np.sqrt((1 / np.maximum(jets[:2], 1)).sum())
    rise = np.log(last / before) - max(np.log(before / third), 0) * (jets[2] > TAIL_JETS)
    return bool(rise > max(np.log(PILE_UP), PILE_UP_SIGMAS * error))
