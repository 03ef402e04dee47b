"""Four-momenta as pT, m_δ = mT − pT, rapidity and azimuth, in which a background is subtracted."""

import numpy as np

from ..kinematics import Array


def rapidity_and_mass_term(p: Array, pt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """y and m_δ. A particle that rounding has made spacelike counts as massless."""
    mt = np.maximum(np.sqrt(np.abs((p["e"] - p["pz"]) * (p["e"] + p["pz"]))), np.maximum(pt, 1e-100))
    return np.arcsinh(p["pz"] / mt), np.maximum(mt - pt, 0)


def four_momenta(
    pt: np.ndarray, mass_term: np.ndarray, y: np.ndarray, phi: np.ndarray
) -> dict[str, np.ndarray]:
    """p = (pT cos φ, pT sin φ, (pT + m_δ) sinh y, (pT + m_δ) cosh y)."""
    mt = pt + mass_term
    return {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": mt * np.sinh(y), "e": mt * np.cosh(y)}
