"""The passage of partons through the plasma, scattering by scattering."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from jettopics.generation.medium.plasma import Plasma, rapidity_factor
from jettopics.generation.medium.pyquen import collisions, conventions, radiation
from jettopics.generation.medium.pyquen.gas import (
    CRITICAL_TEMPERATURE,
    INVERSE_GEV_PER_FM,
    flavour_factor,
    number_density,
    screening_mass2,
)
from jettopics.generation.record import GLUON
from jettopics.generation.settings import MediumSettings
from jettopics.reconstruction.compiling import CACHE

SCATTERINGS, RADIATED, COLLIDED, THERMALISED = range(4)

_BOTTOM = 5
_TRIAL_CROSS_SECTION = 2.126  # fm²
_SLOWEST = 0.3
_SOFTEST_SCATTERER = 3.0
_LOWEST_ENERGY = 0.1
_SOFTEST_GLUON_PT = 0.2
_COOLING = 0.7

Gluon = tuple[int, float, float, float]


class Passage(NamedTuple):
    """What the plasma made of the partons of one event."""

    momenta: np.ndarray
    """px, py and pz of each parton afterwards."""
    gluons: list[Gluon]
    """Of each radiated gluon: the index of its emitter, px, py and pz."""
    tallies: np.ndarray
    """Of each parton, the columns SCATTERINGS, RADIATED and COLLIDED (energies) and THERMALISED (0 or 1)."""


class Losses(NamedTuple):
    """The model's settings in a form that compiled code takes."""

    nf: int
    radiative: bool
    collisional: bool
    angles: int
    coupling: float


class Medium:
    """A plasma for partons to cross."""

    def __init__(self, settings: MediumSettings, plasma: Plasma, rng: np.random.Generator) -> None:
        self._plasma, self._rng = plasma, rng
        self._losses = Losses(
            settings.nf,
            radiative=settings.loss in ("both", "radiative"),
            collisional=settings.loss in ("both", "collisional"),
            angles={"wide": radiation.WIDE, "small": radiation.SMALL, "collinear": radiation.COLLINEAR}[
                settings.angles
            ],
            coupling=float(settings.coupling),
        )

    def cross(self, partons: np.ndarray, b: float) -> Passage:
        """Send partons, as rows of (px, py, pz, mass, PDG id), from one new vertex through a collision at b."""
        momenta, tallies = partons[:, :3].copy(), np.zeros((len(partons), 4))
        return Passage(
            momenta, _cross(partons, self._plasma, self._losses, b, self._rng, momenta, tallies), tallies
        )


@njit(cache=CACHE)
def _cross(
    partons: np.ndarray,
    plasma: Plasma,
    losses: Losses,
    b: float,
    rng: np.random.Generator,
    momenta: np.ndarray,
    tallies: np.ndarray,
) -> list[Gluon]:
    # numba learns the type of a list from its first item.
    gluons = [(0, 0.0, 0.0, 0.0)]
    gluons.pop()
    if not (losses.radiative or losses.collisional):
        return gluons
    x, y = conventions.draw_vertex(plasma.nucleus, b, rng)
    for i in range(len(partons)):
        m, pid = partons[i, 3], abs(partons[i, 4])
        colour = radiation.GLUON_COLOUR if pid == GLUON else radiation.QUARK_COLOUR
        if _walk(i, momenta[i], m, colour, plasma, losses, b, x, y, rng, gluons, tallies[i]):
            tallies[i, THERMALISED] = 1
            if pid != _BOTTOM:
                momenta[i, 0], momenta[i, 1], momenta[i, 2] = collisions.draw_thermal_momentum(m, rng)
    return gluons


@njit(cache=CACHE, error_model="numpy")
def _walk(
    index: int,
    momentum: np.ndarray,
    m: float,
    colour: float,
    plasma: Plasma,
    losses: Losses,
    b: float,
    x: float,
    y: float,
    rng: np.random.Generator,
    gluons: list[Gluon],
    tally: np.ndarray,
) -> bool:
    """Take one parton along a straight line, changing `momentum`. Return whether it ends as plasma."""
    px0, py0, pz0 = momentum[0], momentum[1], momentum[2]
    pt0 = math.hypot(px0, py0)
    p0 = math.hypot(pt0, pz0)
    cos, sin = px0 / pt0, py0 / pt0
    length = conventions.distance_to_edge(plasma.nucleus, b, x, y, cos, sin)
    if length <= plasma.tau0:
        return False
    rapidity, phi = math.asinh(pz0 / math.hypot(pt0, m)), math.atan2(py0, px0)
    cooler = rapidity_factor(plasma, rapidity) ** 3
    nf = losses.nf
    trial = _TRIAL_CROSS_SECTION * flavour_factor(nf)

    # A trial counts with the probability σ'/(σ' + σ0), where σ' = σ/sin θ: that is, σ/(σ + this).
    rival = trial * pt0 / p0 / losses.coupling**2
    rate_per_cube, critical = trial * number_density(1.0, nf), CRITICAL_TEMPERATURE**3

    tau, p, forward, e = plasma.tau0, p0, p0, math.hypot(p0, m)
    speed = forward / e
    # Few trials count, so most are turned down by a bound that holds until T³ has fallen to `coldest`.
    cube, coldest, likeliest = (
        cooler * conventions.held_temperature_cubed(plasma, b, x, y, tau),
        math.inf,
        1.0,
    )
    while True:
        if speed < _SLOWEST:
            return True
        if cube <= critical:
            return False
        if cube < coldest:
            coldest = max(_COOLING * cube, critical)
            bound = collisions.cross_section_bound(e, p, colour, screening_mass2(coldest ** (1 / 3), nf), nf)
            likeliest = bound / (bound + rival)
        step = speed * collisions.exponential(rng) / (rate_per_cube * cube)
        tau, x, y = tau + step, x + step * cos, y + step * sin
        cube_before, cube = cube, cooler * conventions.held_temperature_cubed(plasma, b, x, y, tau)

        uniform = rng.random()
        if uniform >= likeliest:
            continue
        t_before, t = cube_before ** (1 / 3), cube ** (1 / 3)
        sigma = collisions.cross_section(e, p, m, colour, t_before, screening_mass2(t_before, nf), nf)
        if uniform >= sigma / (sigma + rival):
            continue
        if cube <= critical:
            return False

        if p >= _SOFTEST_SCATTERER:
            radiated = _scatter(momentum, e, p, m, colour, losses, t, sigma, length, rng, tally)
            if radiated > _LOWEST_ENERGY:
                theta = radiation.draw_angle(losses.angles, e, rng)
                gx, gy, gz = radiation.draw_gluon(radiated, theta, rapidity, phi, rng)
                if math.hypot(gx, gy) >= _SOFTEST_GLUON_PT:
                    gluons.append((index, gx, gy, gz))
            p = math.sqrt(momentum[0] ** 2 + momentum[1] ** 2 + momentum[2] ** 2)
            e = math.hypot(p, m)
            forward = abs(momentum[0] * px0 + momentum[1] * py0 + momentum[2] * pz0) / p0
            speed, coldest = forward / math.hypot(forward, m), math.inf
        if forward <= 3 * t:
            return True


@njit(cache=CACHE)
def _scatter(
    momentum: np.ndarray,
    e: float,
    p: float,
    m: float,
    colour: float,
    losses: Losses,
    t: float,
    sigma: float,
    length: float,
    rng: np.random.Generator,
    tally: np.ndarray,
) -> float:
    """Apply one scattering to `momentum`, and return the energy radiated."""
    mu2 = screening_mass2(t, losses.nf)
    collided = kick2 = radiated = 0.0
    if losses.collisional:
        collided, kick2 = collisions.draw_collision(e, p, m, t, mu2, losses.nf, rng)
    if losses.radiative:
        free_path = INVERSE_GEV_PER_FM * colour / (number_density(t, losses.nf) * sigma * losses.coupling**2)
        radiated = losses.coupling * radiation.draw_radiated_energy(
            e, p, m, colour, mu2, free_path, INVERSE_GEV_PER_FM * length, losses.nf, rng
        )
    if e - collided - radiated < _LOWEST_ENERGY:
        radiated = 0.0
    if e - collided < _LOWEST_ENERGY:
        collided = kick2 = 0.0
    along = math.sqrt(abs((e - collided - radiated) ** 2 - kick2 - m * m))
    momentum[0], momentum[1], momentum[2] = collisions.deflect(
        momentum[0], momentum[1], momentum[2], along, math.sqrt(kick2), rng
    )
    tally[SCATTERINGS] += 1
    tally[RADIATED] += radiated
    tally[COLLIDED] += collided
    return radiated
