"""A jet sample as the statistics sees it: sums in bins, with one covariance across all observables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import scipy

from .histogram import Histogram
from .quantity import Quantity

JETS_PER_CHUNK = 100_000


@dataclass(frozen=True, eq=False)
class PerJet:
    """An observable's bins, and for each jet its value or, for a profile, its row of bin contents."""

    edges: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        for name in ("edges", "values"):
            object.__setattr__(self, name, np.asarray(getattr(self, name)))


@dataclass(frozen=True, eq=False)
class Block:
    """Where one observable lies among a sample's sums.

    Attributes:
        bins: The place of its bin contents.
        jets: The place of the sums that add up to its number of jets; None if it is given per jet already.
        profile: A profile stays a mean per jet; anything else is brought to unit area.
    """

    edges: np.ndarray
    bins: slice
    jets: slice | None
    profile: bool = False

    def per_jet(self, sums: np.ndarray) -> np.ndarray:
        """The mean content of each bin per jet, for one vector of sums or a stack of them."""
        jets = 1.0 if self.jets is None else sums[..., self.jets].sum(axis=-1, keepdims=True)
        return sums[..., self.bins] / jets

    def density(self, per_jet: np.ndarray) -> np.ndarray:
        """Means per jet as they are shown: over the bin width, and with unit area unless a profile."""
        if self.profile:
            return per_jet / np.diff(self.edges)
        area = per_jet.sum(axis=-1, keepdims=True)
        return per_jet / np.where(area == 0, np.nan, area) / np.diff(self.edges)


@dataclass(frozen=True, eq=False)
class Labelled:
    """The jets of a sample that carry a quark or a gluon label, and the quarks' share of them."""

    quark: Sample | None
    gluon: Sample | None
    quark_fraction: Quantity


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """One mixture of jets. Make it with `from_jets` or `from_histograms`.

    Attributes:
        histogram: The observable that separates the topics. Its contents are the first of `sums`.
        substructure: The observables to unfold.
        sums: The bin contents of all of them, end to end.
        covariance: Their joint covariance.
    """

    histogram: Histogram
    sums: np.ndarray
    covariance: np.ndarray
    substructure: Mapping[str, Block] = field(default_factory=dict)
    labelled: Labelled | None = None

    def __repr__(self) -> str:
        return f"<Sample of weight {self.histogram.total:g} with substructure {list(self.substructure)}>"

    @property
    def block(self) -> Block:
        """The block of the separating observable."""
        bins = slice(0, len(self.histogram.values))
        return Block(self.histogram.edges, bins, bins)

    @classmethod
    def from_histograms(
        cls,
        histogram: Histogram,
        distributions: Mapping[str, Histogram] = {},
        profiles: Mapping[str, Histogram] = {},
        labelled: tuple[Sample, Sample] | None = None,
        shown: Mapping[str, slice] = {},
    ) -> Sample:
        """A sample of separate histograms, which have to be taken as independent of each other.

        Args:
            histogram: The separating observable.
            distributions: Substructure with one entry per jet; each is normalised to its own total.
            profiles: Substructure given as means per jet, such as the jet shape.
            labelled: The sample's labelled quark jets and gluon jets.
            shown: For distributions with under- or overflow bins, the other bins. All count as jets.
        """
        blocks, start = {}, len(histogram.values)
        given = {**distributions, **profiles}
        for name, part in given.items():
            bins = slice(start, start := start + len(part.values))
            low, high, _ = shown.get(name, slice(None)).indices(len(part.values))
            inner = slice(bins.start + low, bins.start + high)
            blocks[name] = Block(
                part.edges[low : high + 1], inner, None if name in profiles else bins, name in profiles
            )
        parts = [histogram, *given.values()]
        truth = None
        if labelled is not None:
            totals = np.array([kind.histogram.total for kind in labelled])
            covariance = np.diag([kind.histogram.covariance_matrix.sum() for kind in labelled])
            quark, gluon = (kind if kind.histogram.total > 0 else None for kind in labelled)
            truth = Labelled(quark, gluon, _first_share(totals, covariance)) if totals.sum() > 0 else None
        return cls(
            histogram,
            np.concatenate([part.values for part in parts]),
            scipy.linalg.block_diag(*(part.covariance_matrix for part in parts)),
            blocks,
            truth,
        )

    @classmethod
    def from_jets(
        cls,
        observable: PerJet,
        substructure: Mapping[str, PerJet] = {},
        *,
        weight: np.ndarray | None = None,
        event: np.ndarray | None = None,
        quark: np.ndarray | None = None,
        gluon: np.ndarray | None = None,
    ) -> Sample:
        """A sample of single jets, with errors that treat each event as one independent draw.

        With x_e the contribution of event e to all bins, the covariance is Σ_e x_e x_eᵀ: the limit of a
        Poisson bootstrap by event with infinitely many replicas.

        Args:
            observable: The separating observable. Values beyond its edges count in the end bins.
            substructure: The observables to unfold. Values beyond their edges count in no bin.
            weight: Each jet's weight; 1 by default.
            event: Each jet's event; by default no two jets share one.
            quark: Which jets are labelled as quarks, if any are known to be.
            gluon: The same for gluons.
        """
        count = len(observable.values)
        weight = np.ones(count) if weight is None else np.asarray(weight, np.float64)
        event = np.arange(count) if event is None else np.asarray(event)
        centres = (observable.edges[:-1] + observable.edges[1:]) / 2
        parts = [
            PerJet(observable.edges, np.clip(observable.values, centres[0], centres[-1])),
            *substructure.values(),
        ]
        starts = np.cumsum([0, *(len(part.edges) - 1 for part in parts)]).tolist()
        first = slice(0, starts[1])
        blocks = {
            name: Block(part.edges, slice(*span), first, part.values.ndim == 2)
            for (name, part), span in zip(substructure.items(), pairwise(starts[1:]), strict=True)
        }

        def fill(rows: np.ndarray, labelled: Labelled | None = None) -> Sample:
            sums, covariance = _sums_by_event(parts, weight, event, rows)
            own = covariance[first, first]
            return cls(
                Histogram(observable.edges, sums[first], np.diag(own), own),
                sums,
                covariance,
                blocks,
                labelled,
            )

        truth = None
        if quark is not None and gluon is not None and weight[quark | gluon].sum() > 0:
            kinds = PerJet(np.arange(3.0), np.column_stack([quark, gluon]))
            share = _first_share(*_sums_by_event([kinds], weight, event, np.arange(count)))
            quarks, gluons = (
                fill(np.flatnonzero(kind)) if weight[kind].sum() > 0 else None for kind in (quark, gluon)
            )
            truth = Labelled(quarks, gluons, share)
        return fill(np.arange(count), truth)


def _first_share(totals: np.ndarray, covariance: np.ndarray) -> Quantity:
    """f = q / (q + g), whose gradient is (g, −q) / (q + g)²."""
    gradient = np.array([totals[1], -totals[0]]) / totals.sum() ** 2
    error = float(np.sqrt(max(gradient @ covariance @ gradient, 0.0)))
    return Quantity(float(totals[0] / totals.sum()), error, error)


def _contributions(part: PerJet, rows: np.ndarray) -> scipy.sparse.csr_array:
    values = part.values[rows]
    if values.ndim == 2:
        return scipy.sparse.csr_array(values.astype(np.float64))
    bins = len(part.edges) - 1
    # As in NumPy's histograms, the last bin includes its upper edge.
    column = np.where(values == part.edges[-1], bins, np.searchsorted(part.edges, values, side="right")) - 1
    inside = (column >= 0) & (column < bins)
    starts = np.concatenate([[0], np.cumsum(inside)])
    return scipy.sparse.csr_array((np.ones(starts[-1]), column[inside], starts), shape=(len(rows), bins))


def _sums_by_event(
    parts: list[PerJet], weight: np.ndarray, event: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Σ_e x_e and Σ_e x_e x_eᵀ over the jets in `rows`."""
    rows = rows[np.argsort(event[rows], kind="stable")]
    event_starts = np.append(np.unique(event[rows], return_index=True)[1], len(rows))
    size = sum(len(part.edges) - 1 for part in parts)
    sums, covariance = np.zeros(size), np.zeros((size, size))
    for first in range(0, len(event_starts) - 1, JETS_PER_CHUNK):
        starts = event_starts[first : first + JETS_PER_CHUNK + 1]
        chunk = rows[starts[0] : starts[-1]]
        jets = scipy.sparse.hstack([_contributions(part, chunk) for part in parts], format="csr")
        events = scipy.sparse.csr_array((weight[chunk], np.arange(len(chunk)), starts - starts[0])) @ jets
        sums += events.sum(axis=0)
        covariance += (events.T @ events).toarray()
    return sums, covariance
