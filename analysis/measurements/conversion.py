"""From topic fractions to parton-label fractions, with a simulation's κ_qg and κ_gq."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from jettopics.topics import Quantity

from ..results import PartonFractions, Result
from ..study.model import Study
from .linear import propagated


def quark_fraction(fraction: Quantity, kappa_qg: Quantity, kappa_gq: Quantity) -> Quantity:
    """The share of labelled quarks in a sample with this share f of the quark-like topic.

    The topics are b_1 = (q − κ_qg g) / (1 − κ_qg) and b_2 = (g − κ_gq q) / (1 − κ_gq), so f b_1 + (1 − f) b_2
    holds q with the weight

        f_q = f / (1 − κ_qg) − (1 − f) κ_gq / (1 − κ_gq).
    """
    f, qg, gq = fraction.value, kappa_qg.value, kappa_gq.value
    return propagated(
        f / (1 - qg) - (1 - f) * gq / (1 - gq),
        [
            (1 / (1 - qg) + gq / (1 - gq), fraction),
            (f / (1 - qg) ** 2, kappa_qg),
            ((1 - f) / (1 - gq) ** 2, kappa_gq),
        ],
    )


def _converted(
    fraction: Quantity, own: Quantity, labelled: Quantity | None, kappas: tuple[Quantity, Quantity]
) -> Quantity:
    """Convert `fraction`, with the error of the formula itself.

    The formula takes quark jets to be the same in both samples, and every jet to have a label. How far it
    misses `labelled` from the calibration's `own` topic fraction, beyond statistics, shows what that costs.
    """
    converted, check = (quark_fraction(f, *kappas) for f in (fraction, own))
    miss2 = max((check.value - labelled.value) ** 2 - check.stat**2, 0) if labelled else 0
    return replace(converted, error=math.sqrt(converted.error**2 + miss2))


def _parton_fractions(result: Result, calibration: Result) -> PartonFractions | None:
    truth = calibration.truth
    if not (result.fraction_a and result.fraction_b and calibration.fraction_a and calibration.fraction_b):
        return None
    if not (truth and truth.kappa_qg and truth.kappa_gq):
        return None
    kappas = (truth.kappa_qg, truth.kappa_gq)
    return PartonFractions(
        calibration=calibration.system,
        fraction_a=_converted(result.fraction_a, calibration.fraction_a, truth.fraction_a, kappas),
        fraction_b=_converted(result.fraction_b, calibration.fraction_b, truth.fraction_b, kappas),
    )


def with_parton_fractions(results: Sequence[Result], study: Study) -> list[Result]:
    """Adds the conversion wherever the calibrating system has κ_qg and κ_gq for the same kind of entry."""
    converted = []
    for result in results:
        named = study.systems[result.system].calibration
        treatment = (named or result.system, result.smearing, result.background)
        alike = [
            other
            for other in results
            if (other.system, other.smearing, other.background) == treatment
            and other.measures_the_same(result)
        ]
        fractions = _parton_fractions(result, alike[0]) if len(alike) == 1 else None
        if named and result.fraction_a and not fractions:
            result = result.noting(
                f"{named} has no κ_qg and κ_gq for these jets, so they get no parton fractions."
            )
        converted.append(result.model_copy(update={"parton_fractions": fractions}))
    return converted
