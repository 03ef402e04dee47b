"""A jet sample as the statistics sees it: sums in bins, with one covariance across observables and pT bins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from .arrays import PackedArray, SparseMatrix
from .histogram import Histogram
from .matching import MATCHING
from .mixture import ALL, Binning, Contents, Mixture
from .replicas import REPLICAS, histogram_replicas, signed_replica_weights
from .uncertain import Uncertain

# Keeps the matrix of one chunk's contributions to some tens of MB.
EVENTS_PER_CHUNK = 100_000


@dataclass(frozen=True, eq=False)
class PerJet:
    """An observable's bins, and for each jet its value or, for a profile, its row of bin contents.

    Attributes:
        overflow: The values were cut off at the last bin.
        plane: As in `Binning`.
    """

    edges: np.ndarray
    values: np.ndarray
    overflow: bool = False
    plane: tuple[np.ndarray, np.ndarray] | None = None

    def __post_init__(self) -> None:
        for name in ("edges", "values"):
            object.__setattr__(self, name, np.asarray(getattr(self, name)))

    @classmethod
    def on_axes(cls, axes: Sequence[np.ndarray], values: np.ndarray) -> PerJet:
        """With the edges of one axis, or of two. A jet's row then runs along the second axis fastest."""
        if len(axes) == 1:
            return cls(axes[0], values)
        return cls(np.append(0, np.outer(*map(np.diff, axes)).cumsum()), values, plane=(axes[0], axes[1]))


@dataclass(frozen=True, eq=False)
class Block:
    """Where one observable lies among the sums of a pT bin: its first bin, and the jets that filled it."""

    binning: Binning
    start: int
    jets: int


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """One mixture of jets. Make it with `from_jets` or `from_histograms`.

    Attributes:
        separating: The observables that can separate the topics. A single one has the name "".
        substructure: The observables to demix.
        sums: (pT bins, sums) the bin contents of all of them.
        covariance: That of all the sums, one pT bin after another.
        replicas: (replicas, all the sums) random changes, which tell the noise in a variation's shift.
        labelled: The sums of the jets that are labelled "quark" or "gluon".
        mismatch: (all the sums,) their change if the weights that match the spectra are off by their error.
    """

    separating: dict[str, Block]
    substructure: dict[str, Block]
    sums: PackedArray
    covariance: SparseMatrix
    replicas: PackedArray
    labelled: dict[str, Sample] = field(default_factory=dict)
    mismatch: PackedArray | None = None

    def __repr__(self) -> str:
        return f"<Sample in {len(self.sums)} pT bins, of {[*self.separating, *self.substructure]}>"

    @property
    def histogram(self) -> Histogram:
        """That of the first separating observable, in the first pT bin."""
        return self.mixture().histogram()

    def mixture(self, pt_bin: int = 0, separating: str | None = None) -> Mixture:
        """The jets of one pT bin, with one of the separating observables; by default, the first."""
        chosen = next(iter(self.separating)) if separating is None else separating
        parts = {}
        for kind, sample in {ALL: self, **self.labelled}.items():
            for name, block in [(None, sample.separating.get(chosen)), *sample.substructure.items()]:
                if block is not None:
                    columns = np.append(block.start + np.arange(len(block.binning.edges) - 1), block.jets)
                    indices = pt_bin * sample.sums.shape[1] + columns
                    parts[kind, name] = Contents(block.binning, sample.uncertain(indices))
        return Mixture(parts)

    def uncertain(self, indices: np.ndarray) -> Uncertain:
        """These among the sums of all pT bins, with all that they depend on."""
        sums = replace(
            Uncertain.of_sums(self.sums.ravel(), self.covariance, indices),
            noise={None: self.replicas[:, indices]},
        )
        if self.mismatch is None:
            return sums
        return sums + Uncertain.assumed(MATCHING, self.mismatch[indices], self.mismatch[indices])

    def minus(self, other: Sample, scale: np.ndarray | float) -> Sample:
        """Less an independent sample with the same bins, times `scale` or one for each pT bin."""
        factors = np.broadcast_to(np.reshape(scale, (-1, 1)), self.sums.shape).ravel()
        mismatch = self.mismatch
        if mismatch is not None and other.mismatch is not None:
            mismatch = mismatch - factors * other.mismatch
        return replace(
            self,
            sums=self.sums - factors.reshape(self.sums.shape) * other.sums,
            covariance=scipy.sparse.csr_array(
                self.covariance + other.covariance * factors * factors[:, None]
            ),
            replicas=self.replicas - factors * other.replicas,
            mismatch=mismatch,
        )

    @classmethod
    def from_histograms(
        cls,
        histogram: Histogram | Mapping[str, Histogram],
        distributions: Mapping[str, Histogram] = {},
        profiles: Mapping[str, Histogram] = {},
        labelled: tuple[Sample, Sample] | Mapping[str, Sample] | None = None,
        *,
        nominal: Mapping[Histogram, Histogram] = {},
        seed: int = 0,
    ) -> Sample:
        """A sample of separate histograms, which have to be taken as independent of each other.

        Args:
            histogram: The separating observable, or several by name.
            distributions: Substructure with one entry per jet. Under- and overflow count as jets, in no bin.
            profiles: Substructure given as means per jet, such as the jet shape.
            labelled: The sample's labelled quark jets and gluon jets.
            nominal: In a variation, the histogram that each of these replaces.
            seed: That of the replicas: another for each sample, and the same in its variations.
        """
        separating = {"": histogram} if isinstance(histogram, Histogram) else histogram
        sums: list[np.ndarray] = []
        replicas: list[np.ndarray] = []
        covariances = []

        def block(part: Histogram, shown: slice, profile: bool = False) -> Block:
            size, start = len(part.values), sum(map(len, sums))
            with_total = scipy.sparse.vstack([scipy.sparse.eye_array(size), np.full((1, size), not profile)])
            given = scipy.sparse.diags_array(part.variances) if part.covariance is None else part.covariance
            sums.append(np.append(part.values, 1 if profile else part.total))
            covariances.append(with_total @ scipy.sparse.csr_array(given) @ with_total.T)
            noise = histogram_replicas(part, nominal.get(part), seed + len(replicas))
            replicas.append((with_total @ noise.T).T)
            low, high, _ = shown.indices(size)
            flows = part.underflow and low == 0, part.overflow and high == size
            binning = Binning(part.edges[low : high + 1], profile, part.unfolded, *flows)
            return Block(binning, start + low, start + size)

        return cls(
            {name: block(part, slice(None)) for name, part in separating.items()},
            {
                name: block(part, part.inner, name in profiles)
                for name, part in {**distributions, **profiles}.items()
            },
            np.concatenate(sums)[None],
            scipy.sparse.block_diag(covariances, format="csr"),
            np.hstack(replicas),
            dict(
                zip(("quark", "gluon"), labelled, strict=True)
                if isinstance(labelled, tuple)
                else labelled or {}
            ),
        )

    @classmethod
    def of_pt_bins(cls, bins: Sequence[Sample]) -> Sample:
        """One sample of several independent ones, which have the same observables and bins, and no labelled jets."""
        return replace(
            bins[0],
            sums=np.vstack([one.sums for one in bins]),
            covariance=scipy.sparse.block_diag([one.covariance for one in bins], format="csr"),
            replicas=np.hstack([one.replicas for one in bins]),
        )

    @classmethod
    def from_jets(
        cls,
        observable: PerJet | Mapping[str, PerJet],
        substructure: Mapping[str, PerJet] = {},
        *,
        weight: np.ndarray | None = None,
        event: np.ndarray | None = None,
        quark: np.ndarray | None = None,
        gluon: np.ndarray | None = None,
        pt: PerJet | None = None,
        identity: np.ndarray | None = None,
        mismatch: np.ndarray | None = None,
        seed: int = 0,
    ) -> Sample:
        """A sample of single jets, with errors that treat each event as one independent draw.

        With x_e the contribution of event e to all bins, the covariance is Σ_e x_e x_eᵀ: the limit of a
        Poisson bootstrap by event with infinitely many replicas.

        Args:
            observable: The separating observable, or several by name. Values beyond the edges count in the
                end bins.
            substructure: The observables to demix. Values beyond their edges count in no bin.
            weight: Each jet's weight; 1 by default.
            event: Each jet's event; by default no two jets share one.
            quark: Which jets are labelled as quarks, if any are known to be.
            gluon: The same for gluons.
            pt: The bins of pT, and each jet's. Jets beyond them are left out. By default there is one bin.
            identity: A whole number that each jet keeps in the sample's variations; by default, its event.
            mismatch: The change of each weight within the error of the matching of spectra.
            seed: That of the replicas: another for each sample, and the same in its variations.
        """
        separating = {"": observable} if isinstance(observable, PerJet) else observable
        count = len(next(iter(separating.values())).values)
        weight = np.ones(count) if weight is None else np.asarray(weight, np.float64)
        event = np.arange(count) if event is None else np.asarray(event)
        pt = pt or PerJet(np.arange(2), np.zeros(count))
        parts = [
            replace(part, values=np.clip(part.values, *part.edges[[0, -1]])) for part in separating.values()
        ]
        parts += substructure.values()
        starts = np.cumsum([0, *(len(part.edges) - 1 for part in parts)]).tolist()
        blocks = [
            Block(
                Binning(part.edges, profile=part.values.ndim == 2, overflow=part.overflow, plane=part.plane),
                start,
                starts[-1],
            )
            for part, start in zip(parts, starts, strict=False)
        ]
        named = (
            dict(zip(separating, blocks, strict=False)),
            dict(zip(substructure, blocks[len(separating) :], strict=True)),
        )
        parts.append(PerJet(np.arange(2), np.ones((count, 1), bool)))
        signed = signed_replica_weights(event if identity is None else identity, weight, seed)
        signed = (signed if mismatch is None else scipy.sparse.vstack([signed, mismatch[None]])).tocsc()
        inside = (pt.values >= pt.edges[0]) & (pt.values < pt.edges[-1])

        def filled(jets: np.ndarray, labelled: dict[str, Sample]) -> Sample:
            sums, covariance, changes = _sums_by_event(
                parts, pt, weight, event, signed, np.flatnonzero(jets & inside)
            )
            shift = None if mismatch is None else changes[REPLICAS]
            return cls(*named, sums, covariance, changes[:REPLICAS], labelled, shift)

        kinds = (
            {} if quark is None or gluon is None else {"quark": np.asarray(quark), "gluon": np.asarray(gluon)}
        )
        labelled = (
            {kind: filled(jets, {}) for kind, jets in kinds.items()} if np.any([*kinds.values()]) else {}
        )
        return filled(inside, labelled)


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
    parts: list[PerJet],
    pt: PerJet,
    weight: np.ndarray,
    event: np.ndarray,
    signed: scipy.sparse.csc_array,
    rows: np.ndarray,
) -> tuple[np.ndarray, scipy.sparse.csr_array, np.ndarray]:
    """Σ_e x_e and Σ_e x_e x_eᵀ over the jets in `rows`, and their sums with each row of `signed` weights."""
    rows = rows[np.argsort(event[rows], kind="stable")]
    event_starts = np.append(np.unique(event[rows], return_index=True)[1], len(rows))
    width = sum(len(part.edges) - 1 for part in parts)
    size = width * (len(pt.edges) - 1)
    sums, covariance = np.zeros(size), scipy.sparse.csr_array((size, size))
    replicas = np.zeros((signed.shape[0], size))
    for first in range(0, len(event_starts) - 1, EVENTS_PER_CHUNK):
        starts = event_starts[first : first + EVENTS_PER_CHUNK + 1]
        chunk = rows[starts[0] : starts[-1]]
        jets = scipy.sparse.hstack([_contributions(part, chunk) for part in parts], format="csr")
        pt_bin = np.repeat(
            np.searchsorted(pt.edges, pt.values[chunk], side="right") - 1, np.diff(jets.indptr)
        )
        jets = scipy.sparse.csr_array(
            (jets.data, (jets.indices + width * pt_bin).astype(jets.indices.dtype), jets.indptr),
            (len(chunk), size),
        )
        events = scipy.sparse.csr_array((weight[chunk], np.arange(len(chunk)), starts - starts[0])) @ jets
        sums += events.sum(axis=0)
        covariance += events.T @ events
        replicas += (signed[:, chunk].tocsr() @ jets).toarray()
    return sums.reshape(-1, width), covariance, replicas
