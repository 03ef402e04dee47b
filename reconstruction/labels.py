"""Quark and gluon labels from the hard partons."""

import numpy as np

from . import kinematics
from .flat import Lists

GLUON = 21


def is_quark(label: np.ndarray) -> np.ndarray:
    return (np.abs(label) >= 1) & (np.abs(label) <= 6)


def is_gluon(label: np.ndarray) -> np.ndarray:
    return label == GLUON


def label_jets(eta: np.ndarray, phi: np.ndarray, partons: Lists, radius: float) -> np.ndarray:
    """The PDG id of the nearest of each jet's `partons` within `radius`, or 0."""
    distance = kinematics.delta_r(
        kinematics.eta(partons), kinematics.phi(partons), eta[partons.owner], phi[partons.owner]
    )
    near = distance < radius
    nearest_first = partons.rows(near).sorted_by(distance[near])
    return nearest_first.first(nearest_first["pid"])
