"""Numbers in pT bins as a smooth curve."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import scipy

from ..uncertain import Uncertain, propagate

# A curve gains a term if it describes the bins with a smaller p-value than this.
LEAST_P_VALUE = 0.01
# Jet spectra fall about as this power of pT, which decides where in a wide bin its jets lie.
FALL = 4.0


def bin_places(windows: Sequence[tuple[float, float]]) -> np.ndarray:
    """The mean ln pT of the jets in each bin, for dN/d ln pT ∝ pT^(−FALL)."""
    low, high = np.log(np.maximum(windows, 1)).T
    width = np.maximum(high - low, 1e-6)
    return low + 1 / FALL - width / np.expm1(FALL * width)


def smoothed(measured: Uncertain, places: np.ndarray, slope: Uncertain | None = None) -> Uncertain:
    """The polynomial in ln pT of the lowest degree, from a line on, that describes the bins, by least squares.

    Only statistical errors set the weights, as the others move all bins together. A bin without a value has no
    weight, and gets one from the curve.

    Args:
        slope: What the slope is expected to be. It enters as one more measurement, unless the bins contradict it.
    """
    known = np.flatnonzero(np.isfinite(measured.value))
    values, x = measured[known], places - places.mean()
    errors, reach = np.sqrt(np.diag(values.stat_covariance()).clip(1e-12)), np.abs(x).max() or 1
    # A thin bin can have no value under an alternative, which must not spoil the other bins.
    values = replace(values, shifts={key: np.nan_to_num(shift) for key, shift in values.shifts.items()})
    if slope and len(places) > 1:
        line = np.polynomial.polynomial.polyvander(x, 1)
        both = propagate(lambda *parts: np.hstack(parts), values, slope)
        design = np.vstack([line[known], [0, 1]])
        if found := _least_squares(both, np.append(errors, slope.quantity().error), design, line):
            return found
    curves = (
        np.polynomial.chebyshev.chebvander(x / reach, degree) for degree in count(min(1, len(known) - 1))
    )
    return next(filter(None, (_least_squares(values, errors, curve[known], curve) for curve in curves)))


def _least_squares(
    values: Uncertain, errors: np.ndarray, design: np.ndarray, curve: np.ndarray
) -> Uncertain | None:
    """The fitted coefficients times `curve`; None if `design` does not describe the values."""
    fit = np.linalg.pinv(design / errors[:, None]) / errors
    chi2, dof = (
        np.sum(((design @ fit @ values.value - values.value) / errors) ** 2),
        len(design) - design.shape[1],
    )
    if dof > 0 and scipy.special.chdtrc(dof, chi2) < LEAST_P_VALUE:
        return None
    return values.linear(lambda rows: rows @ (curve @ fit).T)
