"""The density of the background in one event, from the cells away from its hard jets."""

from functools import cache

import numpy as np

from .grid import AZIMUTHS, COLUMNS, disc_sums, near

SEED_RADIUS = 0.2
# Seeds surround a jet's core, so this leaves out about R + 0.3 around its axis.
_CLEARANCE = 0.1
# Cells near a seed count only in a row that has no others.
_LEFT_OUT = 1e-9


def away_from_jets(pt: np.ndarray, radius: float, seed_pt: float) -> np.ndarray:
    """Which cells of a pT map are far from every seed: a narrow cone with `seed_pt` above the background.

    Narrow cones are rarely seeded by the background itself, whose upward fluctuations must stay in its mean.
    """
    without_cores = np.minimum(pt, pt.mean(axis=1, keepdims=True) + seed_pt / 4)
    excess = disc_sums(pt - without_cores.mean(axis=1, keepdims=True), SEED_RADIUS)
    return ~near(excess > seed_pt, radius + _CLEARANCE)


@cache
def _waves(harmonics: tuple[int, ...]) -> np.ndarray:
    return np.array([np.ones(COLUMNS), *(wave(n * AZIMUTHS) for n in harmonics for wave in (np.cos, np.sin))])


def fit_background(maps: np.ndarray, used: np.ndarray, harmonics: tuple[int, ...]) -> np.ndarray:
    """Fit ρ(y, φ) = ρ(y) [1 + 2 Σ v_n cos n(φ − Ψ_n)] to the `used` cells of each map, and give it for all.

    ρ(y) is free in each row, and so follows any shape in rapidity and any edge of the acceptance.
    """
    waves, weight = _waves(harmonics), np.where(used, 1.0, _LEFT_OUT)
    content = maps * weight
    by_row, by_column = content.sum(axis=2), content.sum(axis=1)
    level = by_row / weight.sum(axis=1)
    # Levels and flow depend on each other only through the cells left out, so two rounds settle them.
    for _ in range(2):
        # The small diagonal keeps an empty map solvable.
        normal = (waves * (level @ weight)[:, None]) @ waves.T + 1e-9 * np.eye(len(waves))
        amplitudes = np.linalg.solve(normal, (by_column @ waves.T)[..., None])[..., 0]
        # In a nearly empty event the fitted waves can dip below zero.
        factor = np.maximum(amplitudes @ waves, 0.01)
        level = by_row / (factor @ weight.T)
    return level[:, :, None] * factor[:, None, :]


def cone_spread(pt: np.ndarray, count: np.ndarray) -> np.ndarray:
    """σ = √(N ⟨pT²⟩) of a background of `count` particles that sum to `pt`, if ⟨pT²⟩ = 2 ⟨pT⟩²."""
    return pt * np.sqrt(2 / np.maximum(count, 1))
