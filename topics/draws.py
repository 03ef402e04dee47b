"""Joint draws of both κ and of all bin contents, and their summaries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import scipy

from .kappa import KappaEstimate
from .quantity import Quantity
from .records import Binned
from .sample import Block, Sample

ONE_SIGMA = (NormalDist().cdf(-1), NormalDist().cdf(1))


def _matrix_function(matrix: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """f(M) for the positive part of a symmetric M. Unlike its eigenvectors, this is unique."""
    values, vectors = np.linalg.eigh(matrix)
    positive = values > 1e-10 * np.abs(values).max()
    return (vectors[:, positive] * function(values[positive])) @ vectors[:, positive].T


def gaussian_draws(covariance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` draws of N(0, covariance), in opposite pairs, for a covariance that may be singular."""
    scale = np.sqrt(np.maximum(np.diag(covariance), 0))
    unit = np.where(scale > 0, scale, 1)
    root = _matrix_function(covariance / np.outer(unit, unit), np.sqrt) * scale
    half = rng.standard_normal(((count + 1) // 2, len(scale))) @ root
    return np.concatenate([half, -half])[:count]


@dataclass(frozen=True, eq=False)
class State:
    """Both κ and the sums of both samples: their best values, or one draw per row."""

    kappa_ab: np.ndarray
    kappa_ba: np.ndarray
    a: np.ndarray
    b: np.ndarray


@dataclass(frozen=True, eq=False)
class JointDraws:
    """The inputs of every formula: at their best values, drawn with all errors, and with statistical ones."""

    best: State
    total: State
    stat: State

    @classmethod
    def of(cls, a: Sample, b: Sample, estimate: KappaEstimate, rng: np.random.Generator) -> JointDraws:
        """Give each draw of κ a draw of the bin contents that is correlated with it as in the data.

        A fluctuation δ of the contents, with covariance C, moves κ by Rδ. Independent draws δ₀ are
        conditioned on κ's own draws Δκ = Rδ + ε, of covariance S, by Matheron's rule:

            δ = δ₀ + C Rᵀ S⁻¹ (Δκ − Rδ₀ − ε₀)

        So κ keeps its distribution, Gaussian or not, and δ keeps its covariance.
        """
        covariance = scipy.linalg.block_diag(a.covariance, b.covariance)
        sums, split, bins = np.concatenate([a.sums, b.sums]), len(a.sums), len(a.histogram.values)
        response = np.zeros((2, len(sums)))
        response[:, np.r_[:bins, split : split + bins]] = estimate.response
        free = gaussian_draws(covariance, len(estimate.draws), rng)
        noise = rng.standard_normal(estimate.draws.shape)
        explained = response @ covariance @ response.T

        def state(kappas: np.ndarray, contents: np.ndarray) -> State:
            return State(kappas[..., :1], kappas[..., 1:], contents[..., :split], contents[..., split:])

        def conditioned(kappas: np.ndarray) -> State:
            spread = np.cov(kappas.T)
            residual_root = _matrix_function(spread - explained, np.sqrt)
            # A bound or a prior can leave κ's draws narrower than their linear response.
            full = explained + residual_root @ residual_root
            shifts = (kappas - kappas.mean(axis=0)) @ _matrix_function(spread, lambda v: v**-0.5)
            shifts = shifts @ _matrix_function(full, np.sqrt)
            gain = _matrix_function(full, np.reciprocal) @ response @ covariance
            return state(kappas, sums + free + (shifts - free @ response.T - noise @ residual_root) @ gain)

        best = np.array([estimate.kappa_ab.value, estimate.kappa_ba.value])
        return cls(state(best, sums), conditioned(estimate.draws), conditioned(estimate.stat_draws))

    def quantity(self, formula: Callable[[State], np.ndarray]) -> Quantity:
        """One number with its errors."""
        error, stat = (half_interval(formula(state)).item() for state in (self.total, self.stat))
        return Quantity(formula(self.best).item(), max(error, stat), stat)

    def binned(self, edges: np.ndarray, formula: Callable[[State], np.ndarray]) -> Binned:
        """Bins with their errors and covariance."""
        draws, stat = formula(self.total), half_interval(formula(self.stat))
        errors = np.maximum(half_interval(draws), stat)
        deviations = draws - draws.mean(axis=0)
        deviations /= np.maximum(np.linalg.norm(deviations, axis=0), 1e-300)
        covariance = deviations.T @ deviations * np.outer(errors, errors)
        return Binned(edges, formula(self.best), errors, stat, covariance)


def half_interval(draws: np.ndarray) -> np.ndarray:
    """Half the central 68% interval: unlike the standard deviation, 1/(1 − κ) cannot blow it up."""
    low, high = np.quantile(draws, ONE_SIGMA, axis=0)
    return (high - low) / 2


def observed(sample: Sample, block: Block) -> Binned:
    """A block of a sample as it is shown, with its errors propagated linearly."""

    def shown(sums: np.ndarray) -> np.ndarray:
        return block.density(block.per_jet(sums))

    values = shown(sample.sums)
    steps = 1e-6 * np.maximum(np.sqrt(np.diag(sample.covariance)), 1e-6 * np.abs(sample.sums).max())
    gradient = (shown(sample.sums + np.diag(steps)) - values) / steps[:, None]
    errors = np.sqrt(np.maximum(np.sum(gradient * (sample.covariance @ gradient), axis=0), 0))
    return Binned(block.edges, values, errors, errors)
