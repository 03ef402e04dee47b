"""From topic fractions to parton-label fractions, with a simulation's κ_qg and κ_gq."""

from __future__ import annotations

from collections.abc import Sequence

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


def with_parton_fractions(results: Sequence[Result], study: Study) -> list[Result]:
    """Adds the conversion wherever the calibrating system has κ_qg and κ_gq for the same kind of entry."""
    truths = {result.key: result.truth for result in results}
    converted = []
    for result in results:
        calibration = study.systems[result.system].calibration or result.system
        truth = truths.get((calibration, *result.key[1:]))
        if result.fraction_a and result.fraction_b and truth and truth.kappa_qg and truth.kappa_gq:
            a, b = (
                quark_fraction(f, truth.kappa_qg, truth.kappa_gq)
                for f in (result.fraction_a, result.fraction_b)
            )
            fractions = PartonFractions(calibration=calibration, fraction_a=a, fraction_b=b)
            result = result.model_copy(update={"parton_fractions": fractions})
        converted.append(result)
    return converted
