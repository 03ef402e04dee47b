"""Collider coordinates of records with px, py, pz and e, as flat or jagged arrays."""

from typing import Any

import numpy as np

# NumPy and awkward arrays alike pass through these formulas.
Array = Any


def pt(p: Array) -> Array:
    return np.sqrt(p["px"] ** 2 + p["py"] ** 2)


def eta(p: Array) -> Array:
    """Pseudorapidity, arsinh(pz/pT); large but finite along the beam."""
    return np.arcsinh(p["pz"] / np.maximum(pt(p), 1e-100))


def phi(p: Array) -> Array:
    """Azimuth in (−π, π]."""
    # Adding zero turns −0.0 into 0.0, for which arctan2 gives +π.
    return np.arctan2(p["py"] + 0.0, p["px"])


def mass(p: Array) -> Array:
    """Invariant mass; zero where rounding or a subtraction leaves m² negative."""
    return np.sqrt(np.maximum(p["e"] ** 2 - p["px"] ** 2 - p["py"] ** 2 - p["pz"] ** 2, 0.0))


def wrapped(angle: Array) -> Array:
    """Any angle, such as a signed Δφ, in [−π, π)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def delta_phi(phi_1: Array, phi_2: Array) -> Array:
    """|Δφ| in [0, π], of azimuths in (−π, π] or [0, 2π)."""
    return np.abs(np.pi - np.abs(np.pi - np.abs(phi_1 - phi_2)))


def delta_r(eta_1: Array, phi_1: Array, eta_2: Array, phi_2: Array) -> Array:
    """ΔR = √(Δη² + Δφ²)."""
    return np.sqrt((eta_1 - eta_2) ** 2 + delta_phi(phi_1, phi_2) ** 2)
