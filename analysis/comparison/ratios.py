"""A system over its baseline: the modification of each topic, and R_AA."""

from typing import Any

import numpy as np

from jettopics.topics import Binned, Topics, Uncertain, propagate

from ..fitting.step import Fit
from ..results.records import Modification, Raa, Ratios, Suppression
from .entries import incompleteness

# A ratio is given only where its denominator lies this many errors above zero.
LEAST_SIGNIFICANCE = 3.0


def modification(fit: Fit, baseline: Fit, entry: dict[str, Any]) -> Modification:
    """The ratios of the substructure, and of the separating observable if that is not among it and not smeared."""
    upper, lower, ratios, notes = fit.found, baseline.found, {}, []
    if not (isinstance(upper, Topics) and isinstance(lower, Topics)):
        return Modification(**entry)
    observables: dict[str, str | None] = {} if fit.smearing else {fit.observable: None}
    observables |= {name: name for name in upper.a.substructure if name in lower.a.substructure}
    for name, observable in observables.items():
        if (bins := common_bins(upper.edges(observable), lower.edges(observable))) is None:
            notes.append(f"{name} has no ratio, since the two systems have it in different bins.")
            continue
        (own, theirs), below = bins, lower.curves(observable)
        edges = upper.edges(observable)[own[0] : own[-1] + 2]
        found = {
            key: _ratio(curve[own], below[key][theirs], edges, key.endswith("_like"))
            for key, curve in upper.curves(observable).items()
            if key in below and key not in ("a", "b")
        }
        ratios[name] = Ratios(
            quark_like=found.pop("quark_like"), gluon_like=found.pop("gluon_like"), labelled=found
        )
    return Modification(**entry, ratios=ratios, notes=tuple(notes))


def common_bins(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """For two sets of edges, the indices in each of the bins that both have, if there are any and no gaps."""
    same = np.isclose(first[:, None], second, rtol=1e-6, atol=1e-9)
    in_first, in_second = np.nonzero(same[:-1, :-1] & same[1:, 1:])
    adjacent = np.all(np.diff(in_first) == 1) and np.all(np.diff(in_second) == 1)
    return (in_first, in_second) if adjacent and len(in_first) else None


def _ratio(upper: Uncertain, lower: Uncertain, edges: np.ndarray, with_covariance: bool) -> Binned:
    # Variations move both parts of the ratio, so they do not count against the denominator.
    known = lower.value > LEAST_SIGNIFICANCE * lower.without_variations().binned(edges).errors
    ratio = propagate(lambda above, below: np.where(known, above / below, np.nan), upper, lower)
    return ratio.binned(edges, with_covariance=with_covariance)


def raa(fit: Fit, baseline: Fit, entry: dict[str, Any]) -> Raa | None:
    """R_AA of sample B, if both cross-sections are known. Those of PbPb are per nucleon collision."""
    if "b" not in fit.cross_sections or "b" not in baseline.cross_sections:
        return Raa(**entry) if entry["status"] == "refused" else None
    whole = propagate(np.divide, fit.cross_sections["b"], baseline.cross_sections["b"])
    sides = (fit.found, baseline.found)
    topics = suppression(whole, *(side.shares[1] if isinstance(side, Topics) else None for side in sides))
    truth = suppression(whole, *(side.b.quark_fraction() for side in sides))
    found = Raa(**entry, all=whole.quantity(), topics=topics, truth=truth)
    lack = incompleteness(fit) or incompleteness(baseline)
    return found.unreliable(lack) if lack and found.status != "refused" else found


def suppression(
    whole: Uncertain, share: Uncertain | None, baseline_share: Uncertain | None
) -> Suppression | None:
    """R_q = R f / f₀ and R_g = R (1 − f) / (1 − f₀), for the quark shares f and, in the baseline, f₀.

    The yield R cancels in R_g / R_q, and the shares move R_q and R_g in opposite directions.
    """
    if not (share and baseline_share and all(0 < f.value.item() < 1 for f in (share, baseline_share))):
        return None
    quark = propagate(lambda r, f, f0: r * f / f0, whole, share, baseline_share)
    gluon = propagate(lambda r, f, f0: r * (1 - f) / (1 - f0), whole, share, baseline_share)
    found = {"quark": quark, "gluon": gluon, "ratio": propagate(np.divide, gluon, quark)}
    quantities = {name: number.quantity(within=(0, np.inf)) for name, number in found.items()}
    return Suppression(**quantities, correlation=quark.correlation(gluon))
