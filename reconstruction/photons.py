"""The hardest photon of an event, and of a jet."""

import numpy as np

from . import kinematics
from .events import PHOTON
from .flat import Lists


def hardest_photon(particles: Lists) -> dict[str, np.ndarray]:
    """The pt, eta and phi of each list's hardest photon; zeros where it has none."""
    photons = particles.rows(particles["pid"] == PHOTON)
    pt = kinematics.pt(photons)
    hardest = np.zeros(photons.size)
    np.maximum.at(hardest, photons.owner, pt)
    photons = photons.rows(pt == hardest[photons.owner])
    return {
        "pt": hardest,
        "eta": photons.first(kinematics.eta(photons)),
        "phi": photons.first(kinematics.phi(photons)),
    }


def cone_pt(particles: Lists, photon: dict[str, np.ndarray], radius: float) -> np.ndarray:
    """The scalar pT sum of the particles within `radius` of each list's photon."""
    distance = kinematics.delta_r(
        kinematics.eta(particles),
        kinematics.phi(particles),
        photon["eta"][particles.owner],
        photon["phi"][particles.owner],
    )
    return particles.sum(kinematics.pt(particles) * (distance < radius))
