"""The soft hadrons and holes in which the plasma returns lost momentum (arXiv:1609.05842).

For a loss of Δp_T at the rapidity y_j and azimuth φ_j, with ΔM_T = ΔE / cosh y_j and c = cosh(y − y_j),

    E dΔN/d³p = (1/32π) (m_T/T⁵) c exp(−m_T c/T) [p_T Δp_T cos(φ − φ_j) + m_T ΔM_T c/3].
"""

import math

import numpy as np
from numba import njit

from jettopics.reconstruction.compiling import CACHE
from jettopics.reconstruction.events import Role

TOLERANCE = 0.25
"""To which each component of the momentum is conserved, in the frame where the loss has no rapidity."""
PION_MASS, PROTON_MASS = 0.13957, 0.93827

_PT_STEP, _PT_CELLS, _Y_STEP, _Y_CELLS = 0.02, 175, 0.05, 50
_PROTON_SHARE = 0.05
_RECOIL, _HOLE = int(Role.SIGNAL), int(Role.HOLE)
_REDRAWS, _ATTEMPTS = 3000, 20


def spectrum(pt: np.ndarray, y: np.ndarray, m: float, t: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The factors of Δp_T cos(φ − φ_j) and of ΔM_T in dΔN / dp_T dy dφ."""
    mt, c = np.hypot(pt, m), np.cosh(y)
    common = pt * mt * c * np.exp(-mt * c / t) / (32 * np.pi * t**5)
    return common * pt, common * mt * c / 3


def _tabulate() -> np.ndarray:
    """Both factors in cells of kind, p_T and |y − y_j|, with the authors' effective temperatures.

    These spoil the normalisation, so each factor is scaled to return the lost momentum on average.
    """
    pt, y = (np.arange(_PT_CELLS)[:, None] + 0.5) * _PT_STEP, (np.arange(_Y_CELLS) + 0.5) * _Y_STEP
    pions = np.array(spectrum(pt, y, PION_MASS, np.clip(0.2115 * pt**0.2754, 0.19, 0.4)))
    protons = np.array(spectrum(pt, y, PROTON_MASS, np.clip(0.33 * pt**0.3, 0.15, 0.4)))
    kinds = [(1 - _PROTON_SHARE) * pions / pions[1].sum(), _PROTON_SHARE * protons / protons[1].sum()]
    along, even = np.stack(kinds, axis=1)
    energy = np.hypot(pt, np.array([PION_MASS, PROTON_MASS])[:, None, None]) * np.cosh(y)
    return np.array([along.ravel() / np.sum(along * pt / 2), even.ravel() / np.sum(even * energy)])


_FACTORS = _tabulate()
_RUNNING = np.cumsum(_FACTORS, axis=1)


@njit(cache=CACHE)
def _draw(lost_pt: float, lost_mt: float, rng: np.random.Generator, hadron: np.ndarray) -> None:
    """Fill in px, py, pz, E, mass and sign, from the spectrum's absolute value, for a loss along x."""
    first, second = lost_pt * _RUNNING[0, -1], lost_mt * _RUNNING[1, -1]
    while True:
        term = 0 if rng.random() * (first + second) < first else 1
        cell = np.searchsorted(_RUNNING[term], rng.random() * _RUNNING[term, -1])
        phi = 2 * math.pi * rng.random()
        along, even = lost_pt * _FACTORS[0, cell], lost_mt * _FACTORS[1, cell]
        density = along * math.cos(phi) + even
        if rng.random() * (along + even) < abs(density):
            break
    m = PION_MASS if cell < _PT_CELLS * _Y_CELLS else PROTON_MASS
    pt = (cell // _Y_CELLS % _PT_CELLS + rng.random()) * _PT_STEP
    y = math.copysign((cell % _Y_CELLS + rng.random()) * _Y_STEP, rng.random() - 0.5)
    mt = math.hypot(pt, m)
    hadron[0], hadron[1], hadron[2] = pt * math.cos(phi), pt * math.sin(phi), mt * math.sinh(y)
    hadron[3], hadron[4], hadron[5] = mt * math.cosh(y), m, math.copysign(1.0, density)


@njit(cache=CACHE)
def draw_wake(lost_pt: float, lost_mt: float, rng: np.random.Generator) -> np.ndarray:
    """Rows of px, py, pz, E, mass and sign, whose signed sum is (Δp_T, 0, 0, ΔM_T) within TOLERANCE.

    Hadrons are drawn until they have the energy. Then single ones are redrawn, if that brings the sum closer.
    """
    hadrons, other, count = np.empty((50 + int(10 * lost_mt), 6)), np.empty(6), 0
    for _ in range(_ATTEMPTS):
        missing, count = np.array([lost_pt, 0.0, 0.0, lost_mt]), 0
        while missing[3] > TOLERANCE and count < len(hadrons):
            _draw(lost_pt, lost_mt, rng, hadrons[count])
            for axis in range(4):
                missing[axis] -= hadrons[count, 5] * hadrons[count, axis]
            count += 1
        for _ in range(_REDRAWS):
            if (
                count == 0
                or max(abs(missing[0]), abs(missing[1]), abs(missing[2]), abs(missing[3])) < TOLERANCE
            ):
                return hadrons[:count]
            _draw(lost_pt, lost_mt, rng, other)
            old, gain = hadrons[int(rng.random() * count)], 0.0
            for axis in range(4):
                gain += (
                    missing[axis] ** 2 - (missing[axis] + old[5] * old[axis] - other[5] * other[axis]) ** 2
                )
            if gain > 0:
                for axis in range(4):
                    missing[axis] += old[5] * old[axis] - other[5] * other[axis]
                for column in range(6):
                    old[column] = other[column]
    return hadrons[:count]


@njit(cache=CACHE)
def _decay_photon(
    px: float, py: float, pz: float, e: float, rng: np.random.Generator
) -> tuple[float, float, float, float]:
    """One photon of a pion's isotropic decay to two."""
    cos, phi, half = 2 * rng.random() - 1, 2 * math.pi * rng.random(), PION_MASS / 2
    across = half * math.sqrt(1 - cos * cos)
    kx, ky, kz = across * math.cos(phi), across * math.sin(phi), half * cos
    energy = (e * half + px * kx + py * ky + pz * kz) / PION_MASS
    push = (half + energy) / (e + PION_MASS)
    return kx + push * px, ky + push * py, kz + push * pz, energy


@njit(cache=CACHE)
def wakes(lost: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows of px, py, pz, E, PDG id and role, for losses given as rows of px, py, pz and E. Neutral pions decay."""
    # numba learns the type of a list from its first item.
    rows = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)]
    for lost_x, lost_y, lost_z, lost_e in lost:
        lost_pt = math.hypot(lost_x, lost_y)
        if lost_pt < TOLERANCE:
            continue
        # Quarks keep their mass, so the loss can be slightly spacelike.
        lost_mt = math.sqrt(max(lost_e**2 - lost_z**2, lost_pt**2))
        cos, sin, sinh = lost_x / lost_pt, lost_y / lost_pt, lost_z / lost_mt
        cosh = math.hypot(1, sinh)
        for x, y, z, t, m, sign in draw_wake(lost_pt, lost_mt, rng):
            px, py, pz, e = cos * x - sin * y, sin * x + cos * y, cosh * z + sinh * t, cosh * t + sinh * z
            role, charge = float(_RECOIL if sign > 0 else _HOLE), 1.0 if rng.random() < 0.5 else -1.0
            if m == PION_MASS and rng.random() < 1 / 3:
                kx, ky, kz, k = _decay_photon(px, py, pz, e, rng)
                rows.append((kx, ky, kz, k, 22.0, role))
                rows.append((px - kx, py - ky, pz - kz, e - k, 22.0, role))
            else:
                rows.append((px, py, pz, e, charge * (211 if m == PION_MASS else 2212), role))
    return np.array(rows)[1:]
