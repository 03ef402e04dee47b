"""A pair of samples that is ready to demix, and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from jettopics.topics import (
    EstimatorSettings,
    Histogram,
    InseparableError,
    Quantity,
    Sample,
    Topics,
    find_topics,
)

from ..results import Estimate, Input, Refusal, Result, Truth

CLOSURE_P_VALUE = 0.01


@dataclass(frozen=True)
class Side:
    """A sample with its name, and the cross-section that a weight of 1 stands for, if known."""

    name: str
    sample: Sample
    picobarn: float | None = None


@dataclass(frozen=True)
class Pair:
    """Two samples, and the fields of `Entry` that say what they are. Without samples, `refusal` says why."""

    entry: dict[str, Any]
    sides: tuple[Side, Side] | None
    quark_side: Literal["low", "high"] | None = None
    third: Histogram | None = None
    notes: tuple[str, ...] = ()
    refusal: str | None = field(default=None, kw_only=True)
    retrained: Sequence[tuple[Histogram, Histogram]] = field(default=(), kw_only=True)


def demix(pair: Pair, settings: EstimatorSettings, seed: int) -> Result:
    """The pair's result, which is "refused" if its samples cannot be told apart."""
    try:
        if pair.sides is None:
            raise InseparableError(pair.refusal)
        a, b = pair.sides
        found = find_topics(
            a.sample,
            b.sample,
            settings,
            quark_side=pair.quark_side,
            smeared=bool(pair.entry["smearing"]),
            third=pair.third,
            retrained=pair.retrained,
            seed=seed,
        )
    except InseparableError as error:
        inputs = dict(zip("ab", map(_input, pair.sides or ()), strict=False))
        return Refusal(**pair.entry, **inputs, reason=str(error), notes=pair.notes)

    kappas, notes = found.kappas, [*pair.notes, *found.kappas.notes]
    if found.swapped:
        a, b = b, a
        notes.insert(0, f"The samples were swapped: {a.name} is the quark-rich one, so it is sample A.")
    if found.closure and found.closure.p_value < CLOSURE_P_VALUE:
        notes.append(
            f"The third sample is not a mixture of the same two topics (p = {found.closure.p_value:.2g})."
        )
    return Result(
        **pair.entry,
        status=kappas.status,
        reason=kappas.reason,
        notes=tuple(notes),
        kappa_ab=kappas.default.kappa_ab,
        kappa_ba=kappas.default.kappa_ba,
        fraction_a=found.fraction_a,
        fraction_b=found.fraction_b,
        fraction_correlation=found.fraction_correlation,
        truth=_truth(a.sample, b.sample, found),
        estimator=kappas.default.estimator,
        fit=kappas.default.fit,
        error_parts=kappas.default.error_parts,
        estimators={name: Estimate.of(estimate) for name, estimate in kappas.estimates.items()},
        skipped=kappas.skipped,
        separation=kappas.separation,
        swapped=found.swapped,
        a=_input(a),
        b=_input(b),
        topics=found.topics,
        substructure=found.substructure,
        closure=found.closure,
    )


def _stored(histogram: Histogram) -> Histogram:
    return Histogram(histogram.edges, histogram.values, histogram.variances, unfolded=histogram.unfolded)


def _input(side: Side) -> Input:
    histogram, pb = side.sample.histogram, side.picobarn
    error = float(np.sqrt(max(histogram.covariance_matrix.sum(), 0)))
    return Input(
        name=side.name,
        histogram=_stored(histogram),
        effective_jets=None if histogram.unfolded else histogram.total**2 / histogram.variances.sum(),
        cross_section=Quantity(pb * histogram.total, pb * error, pb * error) if pb else None,
    )


def _truth(a: Sample, b: Sample, found: Topics) -> Truth | None:
    if not (a.labelled or b.labelled):
        return None
    check, labelled = found.irreducibility, a.labelled
    return Truth(
        fraction_a=a.labelled.quark_fraction if a.labelled else None,
        fraction_b=b.labelled.quark_fraction if b.labelled else None,
        kappa_qg=check.kappa_ab if check else None,
        kappa_gq=check.kappa_ba if check else None,
        quark=_stored(labelled.quark.histogram) if labelled and labelled.quark else None,
        gluon=_stored(labelled.gluon.histogram) if labelled and labelled.gluon else None,
        irreducibility=Estimate.of(check) if check else None,
    )
