"""The fractions of a baseline from its own two anchors, with all pT bins pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from ..bands import log_band_ratios
from ..demixing import Topics, find_topics
from ..distance import anchor_ladder, labelled_fractions
from ..formulas import fractions
from ..kappa import EstimatorSettings, InseparableError
from ..kappa.records import Status
from ..kappa.status import SYMBOLS, limit_reason
from ..kappa_errors import LARGEST_KAPPA
from ..mixture import MixturePair
from ..uncertain import Assumption, Uncertain, propagate
from .records import Fractions
from .smoothing import smoothed

# No observable is free of either kind of jet in its tail. Each topic may be short of this much of the other kind.
REDUCIBILITY = 0.05


@dataclass(frozen=True, eq=False)
class _Candidate:
    """One observable: its samples in each pT bin, their weights in the pool, and the topics of the pool."""

    name: str
    pairs: Sequence[MixturePair]
    shares: np.ndarray
    pooled: Topics

    def sharpness(self, end: int) -> tuple[bool, float]:
        """Every observable bounds the true κ from above, so the one with the lowest bound is the sharpest."""
        kappa = self.pooled.kappa_quantities[end]
        return self.pooled.kappas.status == "unreliable", kappa.value + kappa.error

    def kappas(self, end: int, places: np.ndarray) -> Uncertain:
        """κ_AB or κ_BA in each bin: the pool gives its level, and the bins' bands its change with pT."""
        level = self.pooled.kappa[end].condensed()
        margin = REDUCIBILITY * (1 - level.value)
        level += Uncertain.assumed(Assumption("reducibility", end), 0, np.minimum(margin, level.value))
        if len(places) == 1:
            return level
        pairs = self.pairs if end else [pair[::-1] for pair in self.pairs]
        bands = log_band_ratios(pairs, low=self.pooled.kappas.a_is_low == bool(end))
        trend = (
            smoothed(bands, places) if np.isfinite(bands.value).any() else Uncertain(np.zeros(len(places)))
        )
        weights = self.shares[:, end, None]
        return propagate(
            lambda level, trend: np.minimum(level * np.exp(trend) / (np.exp(trend) @ weights), LARGEST_KAPPA),
            level,
            trend,
        )


def _pooled(name: str, pairs: Sequence[MixturePair], settings: EstimatorSettings, seed: int) -> _Candidate:
    """Each bin enters both samples with one factor, which makes it count as much as its effective jets."""
    jets = np.array([[side.jets().value.item() for side in pair] for pair in pairs])
    effective = np.array([[side.effective_jets() for side in pair] for pair in pairs])
    if not (filled := (jets > 0).all(axis=1)).any():
        raise InseparableError("no pT bin has jets of both samples")
    factors = np.zeros(len(pairs))
    factors[filled] = 1 / (jets / jets.sum(axis=0) / effective.clip(1, 1e12))[filled].sum(axis=1)
    # Rounded, so that unweighted jets stay counts.
    factors = (factors / factors.max()).round(6)
    a, b = (
        reduce(
            add,
            (side.without_substructure().scaled(factor) for side, factor in zip(sides, factors, strict=True)),
        )
        for sides in zip(*pairs, strict=True)
    )
    shares = factors[:, None] * jets / (factors @ jets)
    return _Candidate(name, pairs, shares, find_topics(a, b, settings, quark_side=None, seed=seed))


def anchor_baseline(
    observables: Mapping[str, Sequence[MixturePair]],
    places: np.ndarray,
    settings: EstimatorSettings = EstimatorSettings(),
    *,
    seed: int = 0,
) -> Fractions:
    """The fractions in each pT bin, with each κ from the observable that is sharpest at its end.

    Args:
        observables: The samples in each bin, by the name of what separates them. A is the quark-rich one.
        places: The mean ln pT of each bin.

    Raises:
        InseparableError: If no observable tells the samples apart.
    """
    candidates, failures = [], []
    for name, pairs in observables.items():
        try:
            candidates.append(_pooled(name, pairs, settings, seed))
        except InseparableError as error:
            failures.append(error)
    if not candidates:
        raise failures[0]
    ends = (
        min(candidates, key=lambda one: one.sharpness(0)),
        min(candidates, key=lambda one: one.sharpness(1)),
    )
    both = propagate(
        lambda *kappas: np.hstack(fractions(*kappas)), *(ends[end].kappas(end, places) for end in range(2))
    )
    a, b = (both[half] for half in np.split(np.arange(2 * len(places)), 2))

    kappas = (
        f"{SYMBOLS[end]} = {one.pooled.kappa_quantities[end]} from {one.name}" for end, one in enumerate(ends)
    )
    note = f"The anchors{' of all pT bins together' * (len(places) > 1)} are {' and '.join(kappas)}."
    steps = anchor_ladder(*(one.pooled for one in ends))
    ladder = [steps - steps[0] + labelled_fractions(*pair) for pair in ends[0].pairs]
    return Fractions(a, b, *_verdict(ends), details=(note,), ladder=ladder)


def _verdict(ends: Sequence[_Candidate]) -> tuple[Status, str | None]:
    """Of a sound fit, only the end that is used counts."""
    limits = []
    for end, one in enumerate(ends):
        found = one.pooled.kappas
        if found.status == "unreliable":
            return "unreliable", f"In {one.name}: {found.reason}"
        anchors = found.default.anchor_ab, found.default.anchor_ba
        if not anchors[end].levelled:
            limits.append(f"In {one.name}: {limit_reason(end, anchors[end])}")
        elif found.status != "ok" and anchors[1 - end].levelled:
            limits.append(f"In {one.name}: {found.reason}")
    return ("upper-limit", " ".join(dict.fromkeys(limits))) if limits else ("ok", None)
