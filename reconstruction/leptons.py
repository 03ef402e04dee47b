"""Hard electrons and muons, and the Z boson that two of them make."""

import numpy as np

from . import kinematics
from .events import MOMENTUM, Role
from .flat import Lists
from .photons import PHOTON
from .settings import JetSettings

ELECTRON, MUON = 11, 13
Z_MASS = 91.188
BARE_PT_MIN = 5.0
DRESSING_RADIUS = 0.1


def dressed_leptons(particles: Lists) -> tuple[Lists, np.ndarray]:
    """The electrons and muons above BARE_PT_MIN, each with the photons within DRESSING_RADIUS that are nearest to it.

    Returns:
        Them, and for each particle the row of the lepton that it is part of, or −1.
    """
    pid, lepton_of = np.abs(particles["pid"]), np.full(len(particles.owner), -1)
    rows = np.flatnonzero((pid == ELECTRON) | (pid == MUON))
    found = particles.rows(rows)
    rows = rows[(kinematics.pt(found) > BARE_PT_MIN) & (found["role"] < Role.HOLE)]
    bare = particles.rows(rows)

    near = Lists({"row": np.arange(len(pid))}, particles.owner, particles.size).take(bare.owner)
    near = near.rows((pid[near["row"]] == PHOTON) & (particles["role"][near["row"]] == Role.SIGNAL))
    photons = particles.rows(near["row"])
    distance = kinematics.delta_r(
        kinematics.eta(photons),
        kinematics.phi(photons),
        kinematics.eta(bare)[near.owner],
        kinematics.phi(bare)[near.owner],
    )
    close = np.flatnonzero(distance < DRESSING_RADIUS)
    close = close[np.argsort(distance[close], kind="stable")]
    dressing, nearest = np.unique(near["row"][close], return_index=True)
    lepton_of[dressing], lepton_of[rows] = near.owner[close][nearest], np.arange(len(rows))
    parts = np.concatenate([rows, dressing])
    momenta = {name: np.bincount(lepton_of[parts], particles[name][parts], len(rows)) for name in MOMENTUM}
    return bare.with_columns(**momenta), lepton_of


def z_boson(leptons: Lists, settings: JetSettings) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Of each event's e⁺e⁻ and μ⁺μ⁻ pairs within the cuts, the one whose mass is nearest to the Z's.

    Returns:
        Its pt, eta and phi, which are zeros without one; and which of the leptons are in it.
    """
    passes = (kinematics.pt(leptons) > settings.lepton_pt_min) & (
        np.abs(kinematics.eta(leptons)) < settings.lepton_eta_max
    )
    numbered = leptons.with_columns(row=np.arange(len(leptons.owner)))
    first = numbered.rows(passes & (leptons["pid"] > 0))
    second = numbered.rows(passes).take(first.owner)
    first = first.rows(second.owner)
    momenta = {name: first[name] + second[name] for name in MOMENTUM}
    mass = kinematics.mass(momenta)
    valid = (first["pid"] == -second["pid"]) & (mass > settings.z_mass[0]) & (mass < settings.z_mass[1])
    pairs = (
        first.with_columns(other=second["row"], **momenta).rows(valid).sorted_by(np.abs(mass[valid] - Z_MASS))
    )
    best = pairs.rows(pairs.position == 0)
    boson = {"pt": kinematics.pt(best), "eta": kinematics.eta(best), "phi": kinematics.phi(best)}
    return {name: best.first(values) for name, values in boson.items()}, np.isin(
        numbered["row"], [best["row"], best["other"]]
    )
