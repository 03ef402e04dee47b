"""What a simulation says of a detector, and what the tests of a correction found."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from ..arrays import Array, PackedArray, SparseMatrix
from ..records import Binned

Method = Literal["folded", "bayes"]


class UncorrectableError(ValueError):
    """The simulation cannot correct these jets."""


@dataclass(frozen=True, eq=False)
class ObservableResponse:
    """Simulated jets in cells of pT and one observable. Cells are numbered pT bin by pT bin.

    Attributes:
        edges: The true bins of the observable.
        flows: Whether a bin below and one above them hold the jets beyond.
        sums: (measured cells + 1, true cells + 1) the summed weights. The last row has the misses, and the last
            column the fakes.
        squares: The sums of their squares.
    """

    edges: Array
    flows: bool
    sums: SparseMatrix
    squares: SparseMatrix

    @classmethod
    def of_jets(
        cls,
        edges: np.ndarray,
        flows: bool,
        cells: tuple[np.ndarray, np.ndarray],
        shape: tuple[int, int],
        weight: np.ndarray,
    ) -> ObservableResponse:
        """From each jet's measured and true cell among `shape`, with −1 for none."""
        rows, columns = (size + 1 for size in shape)
        flat = cells[0].astype(np.int64) % rows * columns + cells[1] % columns
        sums, squares = (np.bincount(flat, w, rows * columns)[:-1] for w in (weight, np.square(weight)))
        return cls(
            edges,
            flows,
            *(scipy.sparse.csr_array(np.append(x, 0).reshape(rows, columns)) for x in (sums, squares)),
        )


@dataclass(frozen=True, eq=False)
class ProfileResponse:
    """A mean per jet with k bins, in the true cells of the observable whose correction reweights the simulation.

    Attributes:
        true: (true cells, k) its weighted sums.
        measured: (measured pT bins, true cells + 1, k) the same as measured, with the fakes last.
        covariance: (2k, 2k) that of a jet's true and measured bins.
    """

    true: PackedArray
    measured: PackedArray
    covariance: PackedArray


@dataclass(frozen=True, eq=False)
class Response:
    """One sample's simulation.

    Attributes:
        true_pt: The edges of the true bins of pT, in GeV. The first and last bin take in all jets beyond.
        measured_pt: Those of the measured bins.
        windows: (reported bins of pT, true bins) ones where one is part of the other.
        measured_windows: (reported bins, measured bins) the measured bins that stand for each.
        observables: Those with one entry per jet. The first separates the topics.
    """

    true_pt: Array
    measured_pt: Array
    windows: Array
    measured_windows: Array
    observables: dict[str, ObservableResponse]
    profiles: dict[str, ProfileResponse]

    @property
    def places(self) -> np.ndarray:
        """ln pT in the middle of each true bin."""
        return np.log(self.true_pt[1:] * self.true_pt[:-1]) / 2


@dataclass(frozen=True, eq=False)
class Check:
    """What a test found beside what it should find, summed over the reported bins of pT.

    Attributes:
        chi2: Of the cells in pT and the observable for the refolding, and else of groups of the bins shown.
        shift: The relative distance of the two means.
    """

    found: Binned
    expected: Binned
    chi2: float
    dof: int
    shift: float

    @property
    def p_value(self) -> float:
        return float(scipy.special.chdtrc(max(self.dof, 1), self.chi2))


@dataclass(frozen=True, eq=False)
class CorrectionTests:
    """The tests of one sample's correction in one observable.

    Attributes:
        strength: The iterations of Bayes, or the degree of the folded fit.
        refolding: The corrected jets folded again, beside the measured ones.
        split: One half of the simulation corrected with the other, beside its truth.
        reweighted: The simulation, reweighted to the data and corrected as it is, beside its truth.
        matrix: (measured bins, true bins) the share of a true bin's jets in each measured bin.
        pt_matrix: The same for the bins of pT, whose edges are `true_pt` and `measured_pt`.
        efficiency: The share of the true jets that are measured, in any bin.
        fake_rate: The share of the measured jets that have no true partner.
    """

    strength: int
    refolding: Check
    split: Check
    reweighted: Check
    matrix: Array
    pt_matrix: Array
    true_pt: Array
    measured_pt: Array
    efficiency: Binned
    fake_rate: Binned
