"""Constituent subtraction, jet by jet (arXiv:1403.3108)."""

import math

import numpy as np
from numba import njit

from .. import kinematics
from ..compiling import CACHE
from ..flat import Lists
from .momenta import four_momenta, rapidity_and_mass_term


def subtract_constituents(constituents: Lists, ghosts: Lists, alpha: float) -> Lists:
    """The constituents of each jet that are left when its ghosts have taken the background from them.

    Pairs of a particle i and a ghost k are taken in rising order of pT_i^α ΔR_ik. The smaller of their two
    pT's is taken from both, and likewise for m_δ = mT − pT. Particles keep their rapidity, azimuth and kind.
    """
    pt, phi = kinematics.pt(constituents), kinematics.phi(constituents)
    y, mass_term = rapidity_and_mass_term(constituents, pt)
    scale = pt ** (2 * alpha)
    places = (y, phi, scale, constituents.offsets, ghosts["y"], ghosts["phi"], ghosts.offsets)
    pt, mass_term = (
        _cancel(own.copy(), ghosts[name].copy(), *places)
        for own, name in ((pt, "pt"), (mass_term, "mass_term"))
    )
    columns = constituents.columns | four_momenta(pt, mass_term, y, phi)
    return Lists(columns, constituents.owner, constituents.size).rows(pt > 0)


@njit(cache=CACHE)
def _cancel(
    amount: np.ndarray,
    owed: np.ndarray,
    y: np.ndarray,
    phi: np.ndarray,
    scale: np.ndarray,
    offsets: np.ndarray,
    ghost_y: np.ndarray,
    ghost_phi: np.ndarray,
    ghost_offsets: np.ndarray,
) -> np.ndarray:
    """What is left of the particles' `amount` when it has been cancelled against what the ghosts are `owed`.

    A particle and a ghost that are each other's nearest come before every other pair of either, so following
    nearest neighbours to such pairs gives the result of the sorted list without sorting it.
    """
    for jet in range(len(offsets) - 1):
        first, first_ghost = offsets[jet], ghost_offsets[jet]
        has, owes = amount[first : offsets[jet + 1]], owed[first_ghost : ghost_offsets[jet + 1]]
        distances = np.empty((len(owes), len(has)))
        for k in range(len(owes)):
            at_y, at_phi = ghost_y[first_ghost + k], ghost_phi[first_ghost + k]
            for i in range(len(has)):
                distances[k, i] = scale[first + i] * _distance2(y[first + i], phi[first + i], at_y, at_phi)
        for start in range(len(owes)):
            ghost = start
            while owes[start] > 0:
                if owes[ghost] <= 0:
                    ghost = start
                particle, least = -1, math.inf
                for i in range(len(has)):
                    if distances[ghost, i] < least and has[i] > 0:
                        particle, least = i, distances[ghost, i]
                if particle < 0:
                    break
                nearest = ghost
                for k in range(len(owes)):
                    if distances[k, particle] < least and owes[k] > 0:
                        nearest, least = k, distances[k, particle]
                if nearest == ghost:
                    taken = min(has[particle], owes[ghost])
                    has[particle] -= taken
                    owes[ghost] -= taken
                ghost = nearest
    return amount


@njit(cache=CACHE)
def _distance2(y_1: float, phi_1: float, y_2: float, phi_2: float) -> float:
    return (y_1 - y_2) ** 2 + (math.pi - abs(math.pi - abs(phi_1 - phi_2))) ** 2
