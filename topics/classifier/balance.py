"""Keeps the jets' pT and η from the classifier."""

from dataclasses import dataclass

import numpy as np

from ..kappa import InseparableError
from .jets import Jets

JETS_PER_CELL = 50
MIN_OVERLAP = 0.1


def balanced_weights(a: Jets, b: Jets) -> tuple[np.ndarray, np.ndarray]:
    """Weights, each summing to 1, with which both samples have the same distribution of their kinematics.

    In a cell that holds the shares p_A and p_B of the samples, both get p_A p_B / (p_A + p_B). No jet's
    weight can blow up, and a region that only one sample reaches drops out.

    Raises:
        InseparableError: If the samples have almost no kinematics in common.
    """
    sides = (a, b)
    low = np.max([side.kinematics.min(axis=0) for side in sides], axis=0)
    high = np.min([side.kinematics.max(axis=0) for side in sides], axis=0)
    weights = [
        side.weight / side.weight.sum() * ((side.kinematics >= low) & (side.kinematics <= high)).all(axis=1)
        for side in sides
    ]
    axes = a.kinematics.shape[1]
    steps = max(int((min(len(a), len(b)) / JETS_PER_CELL) ** (1 / max(axes, 1))), 2)
    cells = [np.zeros(len(side), np.int64) for side in sides]
    for axis in range(axes):
        values = [side.kinematics[:, axis] for side in sides]
        edges = np.quantile(np.concatenate(values), np.arange(1, steps) / steps)
        cells = [cell * steps + np.searchsorted(edges, own) for cell, own in zip(cells, values, strict=True)]
    shares = np.maximum([np.bincount(*both, steps**axes) for both in zip(cells, weights, strict=True)], 0)
    overlap = shares.min(axis=0).sum()
    if overlap < MIN_OVERLAP:
        raise InseparableError(
            f"the samples share only {overlap:.0%} of their distribution in jet pT and η, so the classifier "
            "cannot be kept from using those; choose another observable"
        )
    factors = shares[::-1] / np.maximum(shares.sum(axis=0), 1e-300)
    total = factors[0] @ shares[0]
    return weights[0] * factors[0, cells[0]] / total, weights[1] * factors[1, cells[1]] / total


@dataclass(frozen=True, eq=False)
class Detrending:
    """Takes from each feature its mean at the jet's kinematics, and scales what is left to unit variance.

    Balanced training alone would leave a score that rises with pT as the multiplicity does, and so differs
    between the quark jets of two samples with different spectra.
    """

    low: np.ndarray
    high: np.ndarray
    trend: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, kinematics: np.ndarray, weight: np.ndarray) -> Detrending:
        """Fit a parabola in each kinematic variable to jets with positive weights."""
        low, high = kinematics.min(axis=0), kinematics.max(axis=0)
        terms, features = _terms(kinematics, low, high), features.astype(np.float64)
        weighted = terms.T * weight / weight.sum()
        moments = weighted @ features
        trend = np.linalg.pinv(weighted @ terms, hermitian=True) @ moments
        variance = np.einsum("j,jf,jf->f", weighted[0], features, features) - (trend * moments).sum(axis=0)
        spread = np.sqrt(np.maximum(variance, 0))
        # What is left of a constant feature is rounding, which must not be scaled up.
        varies = spread > 1e-4 * np.abs(trend).max(axis=0)
        return cls(low, high, trend, np.divide(1, spread, out=np.zeros_like(spread), where=varies))

    def __call__(self, features: np.ndarray, kinematics: np.ndarray) -> np.ndarray:
        residuals = _terms(kinematics, self.low, self.high) @ -self.trend
        residuals += features
        residuals *= self.scale
        return residuals.astype(np.float32)


def _terms(kinematics: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """1, x and x² of each variable, held constant beyond the range of the training jets."""
    x = (np.clip(kinematics, low, high, dtype=np.float64) - low) / np.maximum(high - low, 1e-12) - 0.5
    return np.column_stack([np.ones(len(x)), x, x**2])
