"""Modification: each topic of a system over the same topic of a baseline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jettopics.topics import Binned, Unfolded

from ..results import Entry, Modification, Ratios, Result

# A ratio is given only where its denominator lies this many errors above zero.
LEAST_SIGNIFICANCE = 3.0


def comparisons(
    results: Sequence[Result], baselines: Sequence[str]
) -> Iterator[tuple[Result, Result, dict[str, Any]]]:
    """Each result with each plain baseline result for the same pT and observable, and the fields of their entry."""
    plain = [
        base
        for base in results
        if base.system in baselines and not base.smearing and base.background == "none"
    ]
    for result in results:
        for base in plain:
            if result.system not in baselines and result.measures_the_same(base):
                worst = max(
                    result, base, key=lambda side: ("ok", "upper-limit", "refused").index(side.status)
                )
                entry = {name: getattr(result, name) for name in Entry.model_fields if name != "notes"}
                reason = worst.reason and f"{worst.system}: {worst.reason}"
                yield (
                    result,
                    base,
                    {**entry, "baseline": base.system, "status": worst.status, "reason": reason},
                )


def with_missing_baselines_noted(results: Sequence[Result], baselines: Sequence[str]) -> list[Result]:
    compared = {result.key for result, _, _ in comparisons(results, baselines)}
    note = "There is no modification, since no baseline has an unsmeared result in this pT window."
    return [
        result.noting(note)
        if baselines and result.system not in baselines and result.key not in compared
        else result
        for result in results
    ]


def modifications(results: Sequence[Result], baselines: Sequence[str]) -> list[Modification]:
    found = []
    for result, base, entry in comparisons(results, baselines):
        upper, lower = (_observables(side) for side in (result, base))
        ratios, notes = {}, []
        for name in [name for name in upper if name in lower]:
            if len(common_bins(upper[name].quark_like, lower[name].quark_like)[0]):
                ratios[name] = _ratios(upper[name], lower[name])
            else:
                notes.append(f"{name} has no ratio, since the two systems have it in different bins.")
        found.append(Modification(**entry, ratios=ratios, notes=tuple(notes)))
    return found


def _observables(result: Result) -> dict[str, Unfolded]:
    """The substructure, and the separating observable if that is not among it and not smeared."""
    separating = {result.observable: result.topics} if result.topics and not result.smearing else {}
    return separating | result.substructure


def common_bins(first: Binned, second: Binned) -> tuple[np.ndarray, np.ndarray]:
    """The indices in each of the bins that both have."""
    same = np.isclose(first.edges[:, None], second.edges, rtol=1e-6, atol=1e-9)
    in_first, in_second = np.nonzero(same[:-1, :-1] & same[1:, 1:])
    adjacent = np.all(np.diff(in_first) == 1) and np.all(np.diff(in_second) == 1)
    return (in_first, in_second) if adjacent else (in_first[:0], in_second[:0])


def _ratios(upper: Unfolded, lower: Unfolded) -> Ratios:
    return Ratios(
        quark_like=ratio(upper.quark_like, lower.quark_like),
        gluon_like=ratio(upper.gluon_like, lower.gluon_like),
        labelled={
            kind: ratio(curve, lower.labelled[kind])
            for kind, curve in upper.labelled.items()
            if kind in lower.labelled
        },
    )


def ratio(upper: Binned, lower: Binned) -> Binned:
    """R = u / l of independent curves, with Cov R = (Cov u + R Rᵀ ∘ Cov l) / (l lᵀ)."""
    i, j = common_bins(upper, lower)
    below = np.where(lower.values[j] > LEAST_SIGNIFICANCE * lower.errors[j], lower.values[j], np.nan)
    values = upper.values[i] / below
    errors = np.hypot(upper.errors[i], values * lower.errors[j]) / below
    stat = np.hypot(upper.stat[i], values * lower.stat[j]) / below
    covariance = None
    if upper.covariance is not None and lower.covariance is not None:
        covariance = (
            upper.covariance[np.ix_(i, i)] + np.outer(values, values) * lower.covariance[np.ix_(j, j)]
        )
        covariance /= np.outer(below, below)
    return Binned(upper.edges[i[0] : i[-1] + 2], values, errors, stat, covariance)
