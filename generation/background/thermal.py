"""The thermal event: independent hadrons, flat in rapidity, with flow, and with π0 → γγ."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from jettopics.generation.background.settings import BackgroundSettings
from jettopics.generation.medium.geometry import Collisions
from jettopics.generation.settings import MediumSettings
from jettopics.reconstruction.compiling import CACHE
from jettopics.reconstruction.events import PHOTON

NEUTRAL_PION = 111

# The middle of each centrality class, and its dN_ch/dη at 5.02 TeV (ALICE, arXiv:1512.06104, table 1).
_CENTRALITY = (2.5, 7.5, 15, 25, 35, 45, 55, 65, 75)
_CHARGED = np.array([1943, 1586, 1180, 786, 512, 318, 183, 96.3, 44.9])
# Round values of the size seen at the LHC: the mean v2, and the spread of each component of v2 and v3.
_ELLIPTIC = (0.015, 0.037, 0.06, 0.08, 0.09, 0.095, 0.095, 0.085, 0.075)
_FLOW_SPREAD = 0.016


class Species(NamedTuple):
    """Hadrons with one spectrum, dN/dpT ∝ pT^(rise − 1) (1 + pT/p0)^−(rise + fall)."""

    charged: tuple[int, ...]
    neutral: tuple[int, ...]
    mass: float
    abundance: float
    mean_pt: float
    rise: float
    fall: float


# The abundance is that of each PDG id. The mean pT's are scaled together to the one in the settings.
_SPECIES = (
    Species((211, -211), (NEUTRAL_PION,), 0.1396, 733, 0.52, 2, 9),
    Species((321, -321), (130, 310), 0.4937, 109, 0.88, 3, 16),
    Species((2212, -2212), (2112, -2112), 0.9383, 34, 1.33, 4, 40),
)
_TABLE_ROWS_PER_ABUNDANCE = 12


class Hadrons(NamedTuple):
    """Equally likely hadrons, at evenly spaced quantiles of each spectrum."""

    pt: np.ndarray
    mass: np.ndarray
    pid: np.ndarray
    charged: np.ndarray


@cache
def hadron_table(mean_pt: float) -> Hadrons:
    """The spectra end near 8 GeV, with the last quantile: harder particles belong to jets."""
    from scipy.special import betaincinv

    parts = []
    for species in _SPECIES:
        rows = round(species.abundance * _TABLE_ROWS_PER_ABUNDANCE)
        share = betaincinv(species.rise, species.fall, (np.arange(rows) + 0.5) / rows)
        pt = share / (1 - share)
        pt *= species.mean_pt / pt.mean()
        for pid in species.charged + species.neutral:
            parts.append((pt, *(np.full(rows, x) for x in (species.mass, pid, pid in species.charged))))
    pt, mass, pids, charged = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Hadrons(pt * mean_pt / pt[charged].mean(), mass, pids.astype(np.int32), charged)


class ThermalEvents:
    """Draws the background of one hard scattering at a time."""

    def __init__(self, settings: BackgroundSettings) -> None:
        self._settings = settings
        self._hadrons = hadron_table(settings.mean_pt)
        self._collisions = Collisions("Pb", MediumSettings(centrality=settings.centrality))
        # At η = 0, dN/dη = (pT/mT) dN/dy.
        pt, mass, _, charged = self._hadrons
        self._hadrons_per_charged = 1 / np.mean(charged * pt / np.hypot(pt, mass))

    def hadrons_per_rapidity(self, centrality: float) -> float:
        """dN/dy before decays: exponential in the centrality between the classes, and beyond them."""
        nearest = min(max(int(np.searchsorted(_CENTRALITY, centrality)), 1), len(_CENTRALITY) - 1)
        low, high = _CENTRALITY[nearest - 1 : nearest + 1]
        before, after = _CHARGED[nearest - 1 : nearest + 1] / _CHARGED[0]
        relative = before * (after / before) ** ((centrality - low) / (high - low))
        return float(self._settings.charged_density * relative * self._hadrons_per_charged)

    def cone_spread(self, radius: float) -> float:
        """σ = √(N ⟨pT²⟩) of the pT in a cone, at the central end of the class and without flow."""
        hadrons = self.hadrons_per_rapidity(self._settings.centrality[0]) * radius**2 / 2
        return math.sqrt(hadrons * np.mean(self._hadrons.pt**2))

    def draw(self, rng: np.random.Generator, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """Rows of px, py, pz and e, and the PDG ids, from the hadrons with |y| < `reach`."""
        centrality = float(self._collisions.centrality(self._collisions.draw(rng)))
        spread = self._settings.density_spread
        density = self.hadrons_per_rapidity(centrality) * rng.lognormal(-(spread**2) / 2, spread)
        v2, v3 = rng.normal(0, _FLOW_SPREAD, 4).view(complex)
        v2 += np.interp(centrality, _CENTRALITY, _ELLIPTIC) * np.exp(2j * np.pi * rng.random())
        kinds = rng.integers(len(self._hadrons.pt), size=rng.poisson(2 * reach * density))
        flow = self._settings.flow
        return _emit(rng, *(column[kinds] for column in self._hadrons[:3]), reach, flow * v2, flow * v3)


@njit(cache=CACHE, fastmath=True, inline="always")
def _direction(rng: np.random.Generator) -> complex:
    """exp(iφ) for a uniform φ, from a point in the unit disc, which is cheaper than a sine and a cosine."""
    while True:
        x, y = 2 * rng.random() - 1, 2 * rng.random() - 1
        norm = x * x + y * y
        if 0 < norm < 1:
            return complex((x * x - y * y) / norm, 2 * x * y / norm)


@njit(cache=CACHE, fastmath=True, error_model="numpy")
def _emit(
    rng: np.random.Generator,
    pts: np.ndarray,
    masses: np.ndarray,
    pids: np.ndarray,
    reach: float,
    v2: complex,
    v3: complex,
) -> tuple[np.ndarray, np.ndarray]:
    """Give each hadron a direction, from dN/dφ ∝ 1 + 2 s(pT) Re(v2 exp(2iφ) + v3 exp(3iφ)), and decay it."""
    size = len(pids)
    for pid in pids:
        size += pid == NEUTRAL_PION
    momenta, final = np.empty((4, size)), np.empty(size, np.int32)
    most, row = abs(v2) + abs(v3), 0
    for i in range(len(pids)):
        pt, mass = pts[i], masses[i]
        # Flow rises with pT up to 3 GeV; s is about 1 on average.
        strength = 2 * pt / (0.55 + 0.06 * pt * pt)
        while True:
            turn = _direction(rng)
            if rng.random() * (1 + strength * most) < 1 + strength * (turn * turn * (v2 + v3 * turn)).real:
                break
        boost = math.exp(reach * (2 * rng.random() - 1))
        cosh, sinh = (boost + 1 / boost) / 2, (boost - 1 / boost) / 2
        mt = math.sqrt(pt * pt + mass * mass)

        # In the frame where the hadron moves along x. A second photon takes what the first one leaves.
        decays = pids[i] == NEUTRAL_PION
        transverse, pz, e = complex(pt, 0), 0.0, mt
        if decays:
            cosine = 2 * rng.random() - 1
            sideways = mass / 2 * math.sqrt(1 - cosine * cosine) * _direction(rng)
            transverse, pz, e = (
                complex((pt + mt * cosine) / 2, sideways.real),
                sideways.imag,
                (mt + pt * cosine) / 2,
            )
        for _ in range(1 + decays):
            turned = transverse * turn
            momenta[0, row], momenta[1, row] = turned.real, turned.imag
            momenta[2, row], momenta[3, row] = pz * cosh + e * sinh, e * cosh + pz * sinh
            final[row] = PHOTON if decays else pids[i]
            transverse, pz, e, row = pt - transverse, -pz, mt - e, row + 1
    return momenta, final
