"""The formulas of linking. They broadcast like NumPy.

a and b are the baseline's quark fractions in samples A and B, and r = R_gluon / R_quark is the gluons' R_AA over the
quarks'. With matched spectra, both samples have the same R_quark, and nearly the same r: A's is `unlike` times B's.
"""

import numpy as np
from numpy.typing import ArrayLike


def quenched(fraction: ArrayLike, ratio: ArrayLike) -> np.ndarray:
    """The quark fraction f = a / (a + r (1 − a)) in the medium, for the fraction a without it.

    Example:
        >>> quenched([0.9, 0.4], 0.5).round(3)
        array([0.947, 0.571])
    """
    fraction = np.asarray(fraction)
    return fraction / (fraction + np.asarray(ratio) * (1 - fraction))


def suppression_ratio(a: ArrayLike, b: ArrayLike, rho: ArrayLike, unlike: ArrayLike = 1.0) -> np.ndarray:
    """r from ρ = R_A / R_B, the ratio of the samples' R_AA.

    Each is R_quark times a + (1 − a) r or b + (1 − b) r. If A's gluons have `unlike` = u times B's r,

        r = (a − b ρ) / ((1 − b) ρ − (1 − a) u).

    Example:
        >>> print(suppression_ratio(0.9, 0.4, 0.95 / 0.7).round(6))
        0.5
    """
    a, b, rho = map(np.asarray, (a, b, rho))
    return (a - b * rho) / ((1 - b) * rho - (1 - a) * np.asarray(unlike))
