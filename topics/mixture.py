"""The jets of one sample in one pT bin, and the linear operations that come before demixing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .arrays import Array
from .histogram import Histogram
from .records import Binned
from .uncertain import Alternative, Uncertain, propagate

ALL = "all"
KINDS = ("quark", "gluon")
DETECTOR_CORRECTION = "detector correction"
"""The source of error that stands for what a correction for the detector takes from its simulation."""


@dataclass(frozen=True, eq=False)
class Binning:
    """An observable's bins. A profile is a mean per jet, `corrected` is for the detector; see also `Histogram`.

    Attributes:
        plane: The edges of its two axes, if it has two. Its cells then lie in a row, each as wide as its area.
    """

    edges: Array
    profile: bool = False
    unfolded: bool = False
    underflow: bool = False
    overflow: bool = False
    corrected: bool = False
    plane: tuple[Array, Array] | None = None

    def binned(self, curve: Uncertain, *, with_covariance: bool = True) -> Binned:
        """A curve on these bins with its errors, on two axes where it has two."""
        found = curve.binned(self.edges, with_covariance=with_covariance)
        return found.on_axes(*self.plane) if self.plane else found

    def density(self, per_jet: np.ndarray) -> np.ndarray:
        """Means per jet as they are shown: over the bin width, and with unit area unless a profile."""
        return per_jet / np.diff(self.edges) / (1 if self.profile else per_jet.sum(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Contents:
    """One observable's bin contents, followed in `sums` by the weight of the jets that filled them."""

    binning: Binning
    sums: Uncertain

    @property
    def per_jet(self) -> Uncertain:
        return propagate(lambda sums: sums[:, :-1] / sums[:, -1:], self.sums)

    def rebinned(self, edges: np.ndarray, *, keep_tails: bool) -> Contents:
        """The contents between other edges. With `keep_tails`, what lies beyond them joins the end bins."""
        old = self.binning.edges
        if np.array_equal(old, edges):
            return self
        below = np.clip((edges[:, None] - old[:-1]) / np.diff(old), 0, 1)
        if keep_tails:
            below[0], below[-1] = 0, 1
        shares = np.diff(below, axis=0).T
        sums = self.sums.linear(
            lambda rows: np.concatenate([rows[..., :-1] @ shares, rows[..., -1:]], axis=-1)
        )
        return Contents(replace(self.binning, edges=edges), sums)


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """Contents by kind of jet ("all", "quark" or "gluon") and observable (None for the separating one)."""

    parts: dict[tuple[str, str | None], Contents]

    @property
    def substructure(self) -> list[str]:
        return [name for kind, name in self.parts if kind == ALL and name is not None]

    def has(self, kind: str = ALL, observable: str | None = None) -> bool:
        """Whether there are jets of this kind, with this observable."""
        return (kind, observable) in self.parts and self.parts[kind, observable].sums.value[-1] > 0

    def jets(self, kind: str = ALL) -> Uncertain:
        """Their summed weight."""
        return self.parts[kind, None].sums[-1]

    def effective_jets(self) -> float:
        """The number of unweighted jets with the same precision; infinite if the total has no error."""
        jets = self.jets()
        variance = jets.stat_covariance().item()
        return jets.value.item() ** 2 / variance if variance > 0 else np.inf if self.has() else 0.0

    def histogram(self, kind: str = ALL) -> Histogram:
        """That of the separating observable.

        A correction for the detector leaves the bins smooth and strongly correlated. So they are given the errors of
        counts whose total is as precise, from which the estimators can tell how far into the tails to go.
        """
        binning, sums = self.parts[kind, None].binning, self.parts[kind, None].sums[:-1]
        covariance = sums.stat_covariance()
        if binning.corrected and self.has(kind):
            covariance = np.diag(
                np.diag(covariance) + np.abs(sums.value) * covariance.sum() / sums.value.sum()
            )
        return Histogram(
            binning.edges,
            sums.value,
            np.maximum(np.diag(covariance), 0),
            covariance if np.triu(covariance, 1).any() else None,
            binning.unfolded,
            binning.underflow,
            binning.overflow,
        )

    def quark_fraction(self) -> Uncertain | None:
        """The quarks' share of the labelled jets, if there are any."""
        if not (self.has("quark") or self.has("gluon")):
            return None
        return propagate(lambda quark, gluon: quark / (quark + gluon), self.jets("quark"), self.jets("gluon"))

    def rebinned(self, edges: np.ndarray) -> Mixture:
        """With other bins of the separating observable."""
        return Mixture(
            {
                (kind, name): part.rebinned(edges, keep_tails=True) if name is None else part
                for (kind, name), part in self.parts.items()
            }
        )

    def purified(self, sideband: Mixture, purity: float) -> Mixture:
        """A − (1 − P) (N_A / N_S) S, which is P N_A times the distribution of the true photons' jets."""
        scale = propagate(lambda own, other: (1 - purity) * own / other, self.jets(), sideband.jets())
        return self._combined(
            sideband, lambda own, other: propagate(lambda a, s, k: a - k * s, own, other, scale)
        )

    def scaled(self, factor: float) -> Mixture:
        scale = partial(np.multiply, factor)
        return Mixture({key: replace(part, sums=part.sums.linear(scale)) for key, part in self.parts.items()})

    def __add__(self, other: Mixture) -> Mixture:
        return self._combined(other, lambda own, theirs: (own + theirs).condensed())

    def without_substructure(self) -> Mixture:
        return Mixture({(kind, name): part for (kind, name), part in self.parts.items() if name is None})

    def varied(self, alternative: Alternative, other: Mixture) -> Mixture:
        """These jets, which under `alternative` are `other`."""
        return self._combined(other, lambda own, theirs: own.varied(alternative, theirs))

    def _combined(self, other: Mixture, combine: Callable[[Uncertain, Uncertain], Uncertain]) -> Mixture:
        """Each part with its counterpart, on this one's bins. A part without one stays as it is."""
        parts = dict(self.parts)
        for (kind, name), own in self.parts.items():
            if (theirs := other.parts.get((kind, name))) is not None:
                theirs = theirs.rebinned(own.binning.edges, keep_tails=name is None)
                parts[kind, name] = Contents(own.binning, combine(own.sums, theirs.sums))
        return Mixture(parts)


MixturePair = tuple[Mixture, Mixture]
"""The samples A and B in one pT bin."""
