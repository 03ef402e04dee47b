"""Checking a covariance or correlation matrix and bringing it to the units of its histogram."""

from dataclasses import replace

import numpy as np

from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram

from .limits import MAX_MATRIX_BINS, check_limit

_ROUNDING = 0.011
"""Correlations are often published with two decimals."""
_SAME_ERRORS = 0.05
"""The typical relative difference of errors that were rounded to two digits stays below this."""
_PLAUSIBLE_RATIOS = (0.02, 10)
"""How far the errors of a matrix with fewer or more sources may be from those of its histogram."""


def with_covariance(histogram: Histogram, matrix: np.ndarray) -> Histogram:
    """Attach a matrix, in which NaN marks the elements that a file leaves to symmetry."""
    check_limit(max(matrix.shape), MAX_MATRIX_BINS, "bins in a matrix")
    bins = slice(None) if len(matrix) == histogram.values.size else histogram.inner
    variances = histogram.variances[bins]
    if matrix.shape != (variances.size, variances.size):
        rows, columns = matrix.shape
        raise InputError(f"the matrix is {rows} × {columns}, but the histogram has {variances.size} bins")
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    if not np.isfinite(matrix).all():
        raise InputError(f"{_element(~np.isfinite(matrix))} is missing or not finite")
    diagonal = np.diag(matrix)
    if (diagonal < 0).any() or not diagonal.any():
        row = diagonal.argmin()
        raise InputError(f"the diagonal must be positive, but row {row + 1} has {diagonal[row]:g}")
    correlation = _correlation(matrix)
    if any(np.allclose(diagonal[diagonal > 0], one, rtol=_ROUNDING) for one in (1, 100)):
        explained = np.where(diagonal > 0, variances, 0)
        total = variances
    else:
        explained, total = _in_bin_contents(diagonal, variances, histogram.widths[bins], histogram.density)
    covariance = np.diag(histogram.variances)
    covariance[bins, bins] = correlation * np.sqrt(np.outer(explained, explained)) + np.diag(
        total - explained
    )
    # Correlated bins cannot be described as independent counts.
    correlated = bool(np.triu(covariance, 1).any())
    return replace(
        histogram,
        variances=np.diag(covariance),
        covariance=covariance,
        unfolded=histogram.unfolded or correlated,
    )


def _element(marks: np.ndarray) -> str:
    row, column = np.argwhere(marks)[0] + 1
    return f"the element in row {row}, column {column}"


def _correlation(matrix: np.ndarray) -> np.ndarray:
    """The matrix with a unit diagonal, rid of the asymmetry and negative eigenvalues of rounding."""
    errors = np.sqrt(np.diag(matrix))
    scale = np.outer(errors, errors)
    if (asymmetric := np.abs(matrix - matrix.T) > _ROUNDING * scale).any():
        raise InputError(f"the matrix is not symmetric: {_element(asymmetric)} differs from its mirror image")
    # Errors and covariances of two digits each can put a correlation of 1 as high as 1.1.
    if (beyond := np.abs(matrix) > (1 + 10 * _ROUNDING) * scale).any():
        raise InputError(f"the matrix is not positive: {_element(beyond)} means a correlation beyond ±1")
    correlation = np.divide((matrix + matrix.T) / 2, scale, out=np.eye(len(matrix)), where=scale > 0)
    eigenvalues, vectors = np.linalg.eigh(correlation)
    if eigenvalues[0] >= 0:
        return correlation
    if eigenvalues[0] < -_ROUNDING * np.sqrt(len(matrix)):
        raise InputError(
            f"the matrix is not positive: its correlations have the eigenvalue {eigenvalues[0]:.3g}"
        )
    factor = vectors * np.sqrt(eigenvalues.clip(0))
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    return factor @ factor.T


def _in_bin_contents(
    diagonal: np.ndarray, variances: np.ndarray, widths: np.ndarray, density: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The variances of the bin contents that the matrix describes, and their total variances."""
    own, other = (diagonal * widths**2, diagonal) if density else (diagonal, diagonal * widths**2)
    known = (diagonal > 0) & (variances > 0)
    if not known.any():
        raise InputError("the matrix is zero in every bin in which the histogram has an error")

    def ratios(candidate: np.ndarray) -> np.ndarray:
        return np.sqrt(candidate[known] / variances[known])

    def mismatch(candidate: np.ndarray) -> float:
        return float(np.abs(np.log(ratios(candidate))).mean())

    if mismatch(best := min(own, other, key=mismatch)) < _SAME_ERRORS:
        return best, np.where(known, best, np.maximum(best, variances))
    # A matrix of only some sources leaves the rest uncorrelated; one of more sources replaces the errors.
    ratio = ratios(own)
    one_sided = ratio.max() < 1 + 2 * _SAME_ERRORS or ratio.min() > 1 - 2 * _SAME_ERRORS
    if not one_sided or not _PLAUSIBLE_RATIOS[0] < np.median(ratio) < _PLAUSIBLE_RATIOS[1]:
        raise InputError(
            f"its diagonal gives {ratio.min():.3g} to {ratio.max():.3g} times the histogram's errors, "
            "so it has other units or belongs to another histogram; give it in the units of the "
            "histogram's file, or give the correlation matrix"
        )
    return own, np.maximum(own, variances)
