"""A system over its baseline: the modification of each topic, and R_AA."""

from dataclasses import replace
from typing import Any

import numpy as np

from jettopics.topics import Binned, Demixed, Uncertain, propagate
from jettopics.topics.mixture import Binning

from ..fitting.records import Fit, NoTopics
from ..results.records import Modification, Raa, Ratios, Suppression

# A ratio is given only where its denominator lies this many errors above zero.
LEAST_SIGNIFICANCE = 3.0


def modification(fit: Fit, baseline: Fit, entry: dict[str, Any]) -> Modification:
    """The ratios of the substructure, and of the separating observable if that is not among it and not smeared."""
    upper, lower, ratios, notes = fit.best, baseline.best, {}, []
    if not (isinstance(upper, Demixed) and isinstance(lower, Demixed)):
        return Modification(**entry)
    observables: dict[str, str | None] = {} if fit.smearing else {fit.observable: None}
    observables |= {name: name for name in upper.a.substructure if name in lower.a.substructure}
    for name, observable in observables.items():
        if (bins := common_bins(upper.edges(observable), lower.edges(observable))) is None:
            notes.append(
                f"{name} has no ratio, since the two systems have it in different bins. Single jets get "
                "common ones if it is in analysis.substructure; histograms need the same edges."
            )
            continue
        (own, theirs), below = bins, lower.curves(observable)
        shown = replace(upper.binning(observable), edges=upper.edges(observable)[own[0] : own[-1] + 2])
        found = {
            key: _ratio(curve[own], below[key][theirs], shown, key.endswith("_like"))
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


def _ratio(upper: Uncertain, lower: Uncertain, bins: Binning, with_covariance: bool) -> Binned:
    # Variations move both parts of the ratio, so they do not count against the denominator.
    known = lower.value > LEAST_SIGNIFICANCE * lower.without_variations().binned(bins.edges).errors
    ratio = propagate(lambda above, below: np.where(known, above / below, np.nan), upper, lower)
    return bins.binned(ratio, with_covariance=with_covariance)


def raa(fit: Fit, baseline: Fit, entry: dict[str, Any], spectra: bool) -> Raa | None:
    """R_AA of sample B. Cross-sections of PbPb are per nucleon collision.

    With shared fractions there is always gluon over quark, and the rest where the yields can be trusted. Otherwise the
    study must ask for `spectra`.
    """
    lack = fit.why_yields_are_off or baseline.why_yields_are_off
    whole = None
    if (
        "b" in fit.cross_sections
        and "b" in baseline.cross_sections
        and (spectra or (fit.shared and not lack))
    ):
        whole = propagate(np.divide, fit.cross_sections["b"], baseline.cross_sections["b"])
    elif not fit.shared:
        return Raa(**entry) if spectra and entry["status"] == "refused" else None

    def shares(*sides: Demixed | NoTopics) -> list[Uncertain | None]:
        return [side.shares[1] if isinstance(side, Demixed) else None for side in sides]

    found = Raa(
        **entry,
        all=whole and whole.quantity(),
        topics=suppression(whole, *shares(fit.best, baseline.best)),
        truth=suppression(whole, *(side.best.b.quark_fraction() for side in (fit, baseline))),
        independent=fit.shared and suppression(None, *shares(fit.found, baseline.found)),
    )
    return found.unreliable(lack) if whole and lack and found.status != "refused" else found


def suppression(
    whole: Uncertain | None, share: Uncertain | None, baseline_share: Uncertain | None
) -> Suppression | None:
    """R_q = R f / f₀ and R_g = R (1 − f) / (1 − f₀), for the quark shares f and, in the baseline, f₀.

    The yield R cancels in R_g / R_q, and the shares move R_q and R_g in opposite directions.
    """
    if not (share and baseline_share and all(0 < f.value.item() < 1 for f in (share, baseline_share))):
        return None
    ratio = propagate(lambda f, f0: (1 - f) * f0 / (f * (1 - f0)), share, baseline_share).quantity(
        within=(0, np.inf)
    )
    if whole is None:
        return Suppression(ratio=ratio)
    quark = propagate(lambda r, f, f0: r * f / f0, whole, share, baseline_share)
    gluon = propagate(lambda r, f, f0: r * (1 - f) / (1 - f0), whole, share, baseline_share)
    return Suppression(
        quark=quark.quantity(within=(0, np.inf)),
        gluon=gluon.quantity(within=(0, np.inf)),
        ratio=ratio,
        correlation=quark.correlation(gluon),
    )
