"""An estimate of κ as uncertain numbers, which move with the histograms that it was read from."""

import math
from dataclasses import replace

import numpy as np
import scipy

from .kappa import KappaEstimate
from .mixture import DETECTOR_CORRECTION, Contents
from .quantity import Quantity
from .uncertain import Alternative, Assumption, SumGroup, Uncertain, propagate

# The formulas divide by 1 − κ.
LARGEST_KAPPA = 0.999
KAPPA = "κ"
"""The name of the source of error that lies in its estimator."""


def uncertain_kappas(estimate: KappaEstimate, first: Contents, second: Contents) -> Uncertain:
    """Both κ with the whole of the estimator's errors:

        δκ = R δn + ε + s.

    R is the response to the bin contents n, which correlates κ with all that the same jets fill. Being linear,
    it misses a part ε of the statistical error. s is what takes κ on to either end of its interval.
    """
    kappas = (estimate.kappa_ab, estimate.kappa_ba)
    value, stat, low, high = np.array([(k.value, k.stat, k.low, k.high) for k in kappas]).T
    of_first, of_second = np.split(estimate.response.T, 2)
    linear = propagate(lambda a, b: a[:, :-1] @ of_first + b[:, :-1] @ of_second, first.sums, second.sums)
    # A bound or a prior can leave κ's error below its linear response. The noise has κ's whole error.
    scale = stat / np.sqrt(np.diag(linear.stat_covariance()) + 1e-300)
    if first.binning.corrected:
        # The estimator saw only stand-ins for the errors of the bins.
        scale = np.maximum(scale, 1)
    noise = {owner: rows * scale for owner, rows in linear.noise.items()}
    linear = linear.linear(lambda rows: rows * np.minimum(scale, 1))

    drawn = np.cov(estimate.stat_draws.T)
    correlation = drawn / (np.sqrt(np.outer(np.diag(drawn), np.diag(drawn))) + 1e-300)
    rest = correlation * np.outer(stat, stat) - linear.stat_covariance()
    errors = np.sqrt(np.maximum(np.diag(rest), 0))
    rest = np.clip(rest, -np.outer(errors, errors), np.outer(errors, errors))
    unexplained = SumGroup(scipy.sparse.csr_array(rest), np.arange(2))

    shifts = dict(linear.shifts)
    for which, unit in enumerate(np.eye(2)):
        source = Assumption(KAPPA, object())
        for name, end in {"down": low, "up": np.minimum(high, np.maximum(LARGEST_KAPPA, value))}.items():
            reach = (end - value)[which]
            shifts[Alternative(source, name)] = (
                unit * np.sign(reach) * np.sqrt(max(reach**2 - stat[which] ** 2, 0))
            )
    return Uncertain(value, {**linear.slopes, unexplained: np.eye(2)}, shifts, noise)


def kappa_quantities(estimate: KappaEstimate, kappas: Uncertain) -> tuple[Quantity, Quantity]:
    """The estimator's own two κ, widened by the variations and any correction that `kappas` has met."""

    corrected = any(
        isinstance(key.source, Assumption) and key.source.name == DETECTOR_CORRECTION for key in kappas.shifts
    )

    def widened(own: Quantity, found: Uncertain) -> Quantity:
        whole = found.quantity(within=(0, 1))
        if corrected:
            return whole
        shifts = whole.systematics.values()
        return replace(whole, error=math.hypot(own.error, *shifts), stat=own.stat) if shifts else own

    return widened(estimate.kappa_ab, kappas[0]), widened(estimate.kappa_ba, kappas[1])
