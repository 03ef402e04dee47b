"""The correction of a mean per jet, such as the jet shape.

With ⟨…⟩ the mean in the simulation once it is reweighted to the corrected pT and separating observable,

    true = ⟨t⟩ + M⁻¹ (measured − ⟨m⟩),

where M is the linear response of a jet's measured bins m to its true ones t.
"""

from dataclasses import dataclass

import numpy as np

from .problem import BinnedResponse
from .records import ProfileResponse

# Where the jets hardly vary, M leans towards a factor for each bin. This is the weight of that, in variances.
RIDGE = 0.05
# A bin of which less is seen keeps the simulation's value, as far as it is not seen.
LEAST_SEEN = 0.1


@dataclass(frozen=True, eq=False)
class CorrectedProfile:
    """The means in one reported pT bin.

    Attributes:
        by_sums: (k, k + 1) their derivatives by the measured sums and by the measured jets' summed weight.
        covariance: That from the limited size of the simulation.
        model: How far a plain factor for each bin would move them.
    """

    value: np.ndarray
    by_sums: np.ndarray
    covariance: np.ndarray
    model: np.ndarray


def _damped_inverse(matrix: np.ndarray) -> np.ndarray:
    left, sizes, right = np.linalg.svd(matrix)
    return right.T * (sizes / np.maximum(sizes, LEAST_SEEN) ** 2) @ left.T


def correct_profile(
    sums: np.ndarray,
    response: ProfileResponse,
    problem: BinnedResponse,
    weights: np.ndarray,
    true_cells: np.ndarray,
    measured_bins: np.ndarray,
    measured_jets: np.ndarray,
) -> CorrectedProfile:
    """The true means of one reported bin of pT, by the formula above.

    Args:
        sums: The data's k sums in the measured bins of pT that stand for the reported one, and their summed weight.
        weights: The factors on the true cells of `problem`.
        true_cells: Ones for those in the reported bin.
        measured_bins: Ones for those measured bins.
        measured_jets: The simulation's summed weight in them, for each true cell.
    """
    inside, bins = weights * true_cells, len(sums) - 1
    true = inside[:-1] @ response.true / (inside @ problem.truth)
    expected = weights @ np.tensordot(measured_bins, response.measured, 1) / (weights @ measured_jets)
    factors = np.divide(expected, true, out=np.ones(bins), where=true != 0)

    of_true, cross = response.covariance[:bins, :bins], response.covariance[bins:, :bins]
    spread = np.sqrt(np.diag(of_true)) + 1e-12
    units = np.outer(spread, spread)
    matrix = (cross / units + RIDGE * np.diag(factors)) @ np.linalg.inv(
        of_true / units + RIDGE * np.eye(bins)
    )
    inverse = spread[:, None] * _damped_inverse(matrix) / spread
    measured = sums[:-1] / sums[-1]
    value = true + inverse @ (measured - expected)

    # Jets that are in the bin both truly and as measured fluctuate together in the two means.
    jets = (inside @ problem.truth) ** 2 / (inside**2 @ problem.squares.sum(axis=0))
    both = inside @ measured_jets / np.sqrt((inside @ problem.truth) * (weights @ measured_jets))
    shared = both * inverse @ cross
    covariance = of_true - shared - shared.T + inverse @ response.covariance[bins:, bins:] @ inverse.T
    plain = true + (measured - expected) * factors / np.maximum(np.abs(factors), LEAST_SEEN) ** 2
    return CorrectedProfile(
        value, np.column_stack([inverse, -inverse @ measured]) / sums[-1], covariance / jets, plain - value
    )
