"""A fit as its entry in the results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from jettopics.topics import Histogram, Mixture, Quantity, Topics, Uncertain, propagate
from jettopics.topics.conversion import parton_fractions
from jettopics.topics.kappa_errors import kappa_quantities
from jettopics.topics.mixture import ALL

from ..fitting.step import Fit
from ..planning.comparability import COMPLETE_THRESHOLD
from ..results.records import Estimate, Input, PartonFractions, Refusal, Result, Spectrum, Truth

# One good third sample in a hundred fails the test.
CLOSURE_P_VALUE = 0.01
# Jets that start this far above the window's lower end were cut before: a falling spectrum would crowd there.
LATE_START = 1.02


def entry(fit: Fit, calibration: Fit | None, spectra: bool) -> Result | Refusal:
    """All its numbers with their errors. The labels of `calibration` convert its fractions."""
    found, system = fit.found, fit.system
    names = [system.samples[role].name for role in ("ba" if found.swapped else "ab")]
    notes = [
        f"The samples were swapped: {names[0]} is the quark-rich one, so it is sample A."
    ] * found.swapped
    notes += [*system.notes, *dict.fromkeys(_remarks(fit, spectra))]
    common: dict[str, Any] = {
        "system": system.name,
        "pt": fit.pt,
        "smearing": fit.smearing,
        "background": system.background,
        "observable": fit.observable,
        "swapped": found.swapped,
        "a": _input(names[0], found.a, fit.cross_sections.get("a")),
        "b": _input(names[1], found.b, fit.cross_sections.get("b")),
        "truth": _truth(fit),
        "spectra": {role: _spectrum(fit, role) for role in fit.cross_sections if spectra},
    }
    if not isinstance(found, Topics):
        return Refusal(**common, reason=found.reason, notes=tuple(notes))

    kappas, closure, converted = found.kappas, found.closure, _converted(found, calibration)
    notes += kappas.notes
    if system.calibration and not converted:
        notes.append(
            f"{system.calibration} has no κ_qg and κ_gq for these jets, so they get no parton fractions."
        )
    kappa_ab, kappa_ba = kappa_quantities(kappas.default, found.kappa)
    result = Result(
        **common,
        status=kappas.status,
        reason=kappas.reason,
        notes=tuple(notes),
        kappa_ab=kappa_ab,
        kappa_ba=kappa_ba,
        fraction_a=found.fraction_a,
        fraction_b=found.fraction_b,
        fraction_correlation=found.fraction_correlation,
        estimator=kappas.default.estimator,
        fit=kappas.default.fit,
        error_parts=kappas.default.error_parts,
        estimators={name: Estimate.of(estimate) for name, estimate in kappas.estimates.items()},
        skipped=kappas.skipped,
        separation=kappas.separation,
        topics=found.topics,
        substructure=found.substructure,
        closure=closure,
        scan=kappas.scan,
        parton_fractions=converted,
    )
    if closure and closure.p_value < CLOSURE_P_VALUE:
        return result.unreliable(
            f"The third sample is not a mixture of the same two topics (p = {closure.p_value:.2g})."
        )
    return result


def _remarks(fit: Fit, spectra: bool) -> Iterator[str]:
    """What the user should know from the records of the ntuples, or from the jets of trees."""
    for role, sample in fit.sums.samples.items():
        name = fit.system.samples[role].name
        if not (info := sample.record.get("info")):
            if fit.pt and sample.outline and (start := sample.outline.ends("pt")[0]) > LATE_START * fit.pt[0]:
                yield f"{name}: its jets start at {start:.3g} GeV, and so fill only a part of the pT window."
            continue
        yield from (f"{name}: {note}" for note in info["notes"])
        if info["failed_events"]:
            yield f"{name}: {info['failed_events']} of {info['events']} events failed in the generator."
        if info["skipped"]:
            yield f"{name}: {len(info['skipped'])} bad input files were skipped."
    if spectra and (lack := incompleteness(fit)):
        yield lack


def incompleteness(fit: Fit) -> str | None:
    """Why the yields in this pT bin are too low, if they are."""
    infos = [sample.record["info"] for sample in fit.sums.samples.values() if sample.record]
    threshold = max((info["source"].get("generator", {}).get("pthat_min", 0) for info in infos), default=0)
    if fit.pt is None or (complete := threshold / COMPLETE_THRESHOLD) <= fit.pt[0]:
        return None
    return f"With pthat_min = {threshold:g}, spectra and R_AA lack jets below about {complete:.0f} GeV."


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
    found = fit.found
    a, b = (
        share and share.quantity(within=(0, 1))
        for share in (found.a.quark_fraction(), found.b.quark_fraction())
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
    )


def _converted(found: Topics, calibration: Fit | None) -> PartonFractions | None:
    if not (calibration and isinstance(calibration.found, Topics)):
        return None
    if (both := parton_fractions(found, calibration.found)) is None:
        return None
    return PartonFractions(
        calibration=calibration.system.name, fraction_a=both[0].quantity(), fraction_b=both[1].quantity()
    )


def _spectrum(fit: Fit, role: str) -> Spectrum:
    """dσ/dpT = σ / ΔpT of a sample, and its shares f and 1 − f."""
    low, high = fit.pt or (0, np.nan)
    whole = fit.cross_sections[role].linear(lambda sigma: sigma / (high - low))
    if not isinstance(fit.found, Topics):
        return Spectrum(all=whole.quantity())
    topics = propagate(
        lambda sigma, f: sigma * np.hstack([f, 1 - f]), whole, fit.found.shares["ab".index(role)]
    )
    quark_like, gluon_like = (topics[which].quantity(within=(0, np.inf)) for which in range(2))
    return Spectrum(all=whole.quantity(), quark_like=quark_like, gluon_like=gluon_like)
