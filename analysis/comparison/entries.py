"""A fit as its entry in the results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from jettopics.topics import Histogram, Mixture, Quantity, Topics, Uncertain, propagate
from jettopics.topics.conversion import parton_fractions
from jettopics.topics.distance import anchor_ladder, distance_by_cause
from jettopics.topics.kappa_errors import kappa_quantities
from jettopics.topics.mixture import ALL

from ..fitting.records import Fit, NoTopics, Shared
from ..planning.links import is_ours
from ..results.records import (
    Estimate,
    Independent,
    Input,
    Linking,
    PartonFractions,
    Refusal,
    Result,
    Spectrum,
    Truth,
)
from .doubts import doubts, failed_tests

# Jets that start this far above the window's lower end were cut before: a falling spectrum would crowd there.
LATE_START = 1.02


def entry(fit: Fit, calibration: Fit | None, spectra: bool) -> Result | Refusal:
    """All its numbers with their errors. The labels of `calibration` convert its fractions."""
    best, system = fit.best, fit.system
    names = [system.samples[role].name for role in ("ba" if fit.swapped else "ab")]
    notes = [f"The samples were swapped: {names[0]} is the quark-rich one, so it comes first."] * fit.swapped
    notes += [*system.notes, *dict.fromkeys(_remarks(fit, spectra))]
    details = [*system.details]
    for role, sample in fit.sums.samples.items():
        details += [
            f"{system.samples[role].name}: {one}" for one in sample.record.get("info", {}).get("notes", ())
        ]
    common: dict[str, Any] = {
        "system": system.name,
        "pt": fit.pt,
        "smearing": fit.smearing,
        "background": system.background,
        "observable": fit.observable,
        "level": system.level,
        "swapped": fit.swapped,
        "a": _input(names[0], best.a, fit.cross_sections.get("a")),
        "b": _input(names[1], best.b, fit.cross_sections.get("b")),
        "truth": _truth(fit),
        "spectra": {role: _spectrum(fit, role) for role in fit.cross_sections if spectra},
    }
    if isinstance(best, NoTopics):
        return Refusal(
            **common, reason=best.reason, notes=(*notes, *failed_tests(fit)), details=tuple(details)
        )

    if isinstance(found := fit.found, Topics):
        common |= _independent_demixing(found) | {"parton_fractions": _converted(found, calibration)}
        # What the estimators see in our own events is chance, and does not move linked fractions.
        (details if fit.shared and is_ours(system) else notes).extend(found.kappas.notes)
    if system.calibration and not common.get("parton_fractions"):
        notes.append(
            f"{system.calibration} has no κ_qg and κ_gq for these jets, so they get no parton fractions."
        )
    if shared := fit.shared:
        common |= _shared_fields(fit, shared)
        notes += shared.fractions.notes
        details += shared.fractions.details
    result = Result(
        **common,
        notes=tuple(notes),
        details=tuple(details),
        fraction_a=best.fraction_a,
        fraction_b=best.fraction_b,
        fraction_correlation=best.fraction_correlation,
        topics=best.topics,
        substructure=best.substructure,
        closure=best.closure,
    )
    for doubt in doubts(fit, result.closure):
        result = result.unreliable(doubt)
    return result


def _independent_demixing(found: Topics) -> dict[str, Any]:
    kappas, (kappa_ab, kappa_ba) = found.kappas, found.kappa_quantities
    return {
        "status": kappas.status,
        "reason": kappas.reason,
        "kappa_ab": kappa_ab,
        "kappa_ba": kappa_ba,
        "estimator": kappas.default.estimator,
        "fit": kappas.default.fit,
        "error_parts": kappas.default.error_parts,
        "estimators": {name: Estimate.of(estimate) for name, estimate in kappas.estimates.items()},
        "skipped": kappas.skipped,
        "separation": kappas.separation,
        "scan": kappas.scan,
    }


def _shared_fields(fit: Fit, shared: Shared) -> dict[str, Any]:
    found, link = fit.found, None
    independent = (
        Independent(
            status=found.kappas.status,
            reason=found.kappas.reason,
            fraction_a=found.fraction_a,
            fraction_b=found.fraction_b,
        )
        if isinstance(found, Topics)
        else Independent(status="refused", reason=found.reason, fraction_a=None, fraction_b=None)
    )
    if fit.system.link:
        link = Linking(baseline=fit.system.link.system)
        if routes := shared.fractions.routes:
            ratios = {name: getattr(routes, name) for name in ("ratio", "by_yields", "by_anchor")}
            known = {
                name: r[shared.pt_bin].quantity(within=(0, np.inf))
                for name, r in ratios.items()
                if r and np.isfinite(r.value[shared.pt_bin])
            }
            link = link.model_copy(update={**known, "tension": routes.tension})
    verdict = {"status": shared.fractions.status, "reason": shared.fractions.reason}
    return verdict | {"method": shared.method, "independent": independent, "link": link}


def _remarks(fit: Fit, spectra: bool) -> Iterator[str]:
    """What the user should know from the records of the ntuples, or from the jets of trees."""
    for role, sample in fit.sums.samples.items():
        name = fit.system.samples[role].name
        yield from (f"{name}: {note}" for note in sample.notes)
        if not (info := sample.record.get("info")):
            if fit.pt and sample.outline and (start := sample.outline.ends("pt")[0]) > LATE_START * fit.pt[0]:
                yield f"{name}: its jets start at {start:.3g} GeV, and so fill only a part of the pT window."
            continue
        if info["failed_events"]:
            yield f"{name}: {info['failed_events']} of {info['events']} events failed in the generator."
        if info["skipped"]:
            yield f"{name}: {len(info['skipped'])} bad input files were skipped."
    if spectra and (lack := fit.why_yields_are_off):
        yield lack
    if isinstance(fit.sums.matching, str):
        yield f"The spectra are not matched, since {fit.sums.matching}."


def _histogram(mixture: Mixture, kind: str) -> Histogram | None:
    return replace(mixture.histogram(kind), covariance=None) if mixture.has(kind) else None


def _input(name: str, mixture: Mixture, cross_section: Uncertain | None) -> Input | None:
    if (histogram := _histogram(mixture, ALL)) is None:
        return None
    return Input(
        name=name,
        histogram=histogram,
        effective_jets=None if histogram.unfolded else histogram.total**2 / histogram.variances.sum(),
        cross_section=cross_section and cross_section.quantity(),
    )


def _truth(fit: Fit) -> Truth | None:
    found, best = fit.found, fit.best
    a, b = (
        share and share.quantity(within=(0, 1))
        for share in (best.a.quark_fraction(), best.b.quark_fraction())
    )
    if not (a or b):
        return None
    kappas: tuple[Quantity | None, Quantity | None] = (None, None)
    estimate = None
    if isinstance(found, Topics) and found.irreducibility and found.labelled_kappa:
        kappas, estimate = (
            kappa_quantities(found.irreducibility, found.labelled_kappa),
            Estimate.of(found.irreducibility),
        )
    return Truth(
        fraction_a=a,
        fraction_b=b,
        kappa_qg=kappas[0],
        kappa_gq=kappas[1],
        quark=_histogram(found.a, "quark"),
        gluon=_histogram(found.a, "gluon"),
        irreducibility=estimate,
        distance=_distance(fit),
    )


def _distance(fit: Fit) -> dict[str, dict[str, float]]:
    if shared := fit.shared:
        ladders = shared.fractions.ladder
        return distance_by_cause(ladders[shared.pt_bin], shared.topics.shares.value) if ladders else {}
    if isinstance(found := fit.found, Topics):
        return distance_by_cause(anchor_ladder(found, found), found.shares.value)
    return {}


def _converted(found: Topics, calibration: Fit | None) -> PartonFractions | None:
    if not (calibration and isinstance(calibration.found, Topics)):
        return None
    if (both := parton_fractions(found, calibration.found)) is None:
        return None
    a, b = (both[side].quantity(within=(0, 1)) for side in range(2))
    return PartonFractions(calibration=calibration.system.name, fraction_a=a, fraction_b=b)


def _spectrum(fit: Fit, role: str) -> Spectrum:
    """dσ/dpT = σ / ΔpT of a sample, and its shares f and 1 − f."""
    low, high = fit.pt or (0, np.nan)
    whole = fit.cross_sections[role].linear(lambda sigma: sigma / (high - low))
    if isinstance(fit.best, NoTopics):
        return Spectrum(all=whole.quantity())
    topics = propagate(
        lambda sigma, f: sigma * np.hstack([f, 1 - f]), whole, fit.best.shares["ab".index(role)]
    )
    quark_like, gluon_like = (topics[which].quantity(within=(0, np.inf)) for which in range(2))
    return Spectrum(all=whole.quantity(), quark_like=quark_like, gluon_like=gluon_like)
