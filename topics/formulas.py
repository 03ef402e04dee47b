"""The DEMIX formulas (arXiv:1802.00008; section II of arXiv:2204.00641). They broadcast like NumPy."""

import numpy as np
from numpy.typing import ArrayLike


def unfold(
    a: ArrayLike, b: ArrayLike, kappa_ab: ArrayLike, kappa_ba: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """The two topics' values of anything that is a mean per jet, from its values in samples A and B.

        b_1 = (p_A − κ_AB p_B) / (1 − κ_AB),    b_2 = (p_B − κ_BA p_A) / (1 − κ_BA)

    Example:
        >>> unfold([0.8, 0.2], [0.4, 0.6], 1 / 3, 1 / 2)[0].round(6)
        array([1., 0.])
    """
    a, b, kappa_ab, kappa_ba = map(np.asarray, (a, b, kappa_ab, kappa_ba))
    return (a - kappa_ab * b) / (1 - kappa_ab), (b - kappa_ba * a) / (1 - kappa_ba)


def fractions(kappa_ab: ArrayLike, kappa_ba: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The share of topic 1 in samples A and B.

        f_A = (1 − κ_AB) / (1 − κ_AB κ_BA),    f_B = κ_BA f_A

    Example:
        >>> np.round(fractions(1 / 3, 1 / 2), 6)
        array([0.8, 0.4])
    """
    kappa_ab, kappa_ba = np.asarray(kappa_ab), np.asarray(kappa_ba)
    fraction_a = (1 - kappa_ab) / (1 - kappa_ab * kappa_ba)
    return fraction_a, kappa_ba * fraction_a


def kappas_of(fraction_a: ArrayLike, fraction_b: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `fractions`: κ_AB = (1 − f_A) / (1 − f_B) and κ_BA = f_B / f_A.

    Example:
        >>> np.round(kappas_of(0.8, 0.4), 6)
        array([0.333333, 0.5     ])
    """
    fraction_a, fraction_b = np.asarray(fraction_a), np.asarray(fraction_b)
    return (1 - fraction_a) / (1 - fraction_b), fraction_b / fraction_a
