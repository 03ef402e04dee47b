"""From topic fractions to the fractions of parton labels, with a simulation's κ_qg and κ_gq."""

from dataclasses import replace

import numpy as np

from .demixing import Topics
from .uncertain import Alternative, Uncertain, propagate


def quark_fraction(fraction: np.ndarray, kappas: np.ndarray) -> np.ndarray:
    """The share of labelled quarks in a sample with the share f of the quark-like topic, for (κ_qg, κ_gq).

    The topics are b_1 = (q − κ_qg g) / (1 − κ_qg) and b_2 = (g − κ_gq q) / (1 − κ_gq), so f b_1 + (1 − f) b_2
    holds q with the weight

        f_q = f / (1 − κ_qg) − (1 − f) κ_gq / (1 − κ_gq).
    """
    qg, gq = kappas[..., :1], kappas[..., 1:]
    return fraction / (1 - qg) - (1 - fraction) * gq / (1 - gq)


def parton_fractions(found: Topics, calibration: Topics) -> Uncertain | None:
    """The fractions of A and B converted, with the error of the formula itself; None without κ_qg and κ_gq.

    The formula takes quark jets to be the same in both samples, and every jet to have a label. How far it
    misses the labels of the calibration, beyond statistics, shows what that costs.
    """
    if (kappas := calibration.labelled_kappa) is None:
        return None
    converted, check = (propagate(quark_fraction, topics.shares, kappas) for topics in (found, calibration))
    labels = [side.quark_fraction() for side in (calibration.a, calibration.b)]
    distance = check.value - [np.nan if label is None else label.value.item() for label in labels]
    miss = np.sqrt(np.fmax(distance**2 - np.diag(check.stat_covariance()), 0))
    source = object()
    either_way = {Alternative(source, "up"): miss, Alternative(source, "down"): -miss}
    return replace(converted, shifts={**converted.shifts, **either_way})
