"""Comparing the fits: each with its variations, and each system with its baselines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from threadpoolctl import threadpool_limits

from jettopics.topics import Topics
from jettopics.topics.kappa.records import Status

from ..fitting.step import Fit, NoTopics
from ..planning.comparability import VARIED, why_no_variation, why_not_divided
from ..planning.recipe import SampleRequest
from ..planning.records import Plan, SystemPlan
from ..results.records import Entry, Modification, Provenance, Raa, Refusal, Result, Results
from .entries import entry
from .ratios import modification, raa

FROM_BEST_TO_WORST = (*get_args(Status), "refused")


def compare(plan: Plan, fits: Sequence[Fit]) -> Results:
    """The finished numbers of a study, with all their errors.

    A variation shifts each fit, and the shift goes through every formula. So what is common to the parts of a
    ratio cancels.
    """
    by_system: dict[SystemPlan, list[Fit]] = defaultdict(list)
    for fit in fits:
        by_system[fit.system].append(fit)
    failures: dict[Fit, list[str]] = {}
    for system in (system for system in by_system if system.variation is None):
        twins = [
            own
            for other, own in by_system.items()
            if (other.name, other.background) == (system.name, system.background)
        ]
        failures.update(_with_variations(*same_place) for same_place in zip(*twins, strict=True))

    modifications, raas, entries = [], [], {}
    with threadpool_limits(1):
        for fit, failed in failures.items():
            entries[fit] = entry(fit, _calibration(fit, list(failures)), plan.spectra)
            if failed:
                entries[fit] = entries[fit].unreliable(
                    f"The errors cannot be trusted, since a variation failed: {'; '.join(failed)}."
                )
        baselines = [fit for fit in entries if fit.system.name in plan.baselines and _is_plain(fit)]
        for fit in [fit for fit in entries if plan.baselines and fit.system.name not in plan.baselines]:
            if not (alike := [baseline for baseline in baselines if _measure_the_same(fit, baseline)]):
                note = (
                    "There is no modification, since no baseline has an unsmeared result in this pT window."
                )
                entries[fit] = entries[fit].noting(note)
            for baseline in alike:
                fields = _ratio_fields(entries[fit], entries[baseline])
                if cause := why_not_divided(
                    fit.system, baseline.system, plan.spectra, fit.sums.outlines, baseline.sums.outlines
                ):
                    fields |= {"status": "refused", "reason": cause}
                modifications.append(Modification(**fields) if cause else modification(fit, baseline, fields))
                raas.append(Raa(**fields) if cause else raa(fit, baseline, fields))
    return Results(
        provenance=_with_generated(plan.provenance, fits),
        axes={name: axis for system in plan.systems for name, axis in system.observables.axes().items()},
        results=tuple(entries.values()),
        modification=tuple(modifications),
        raa=tuple(filter(None, raas)) if plan.spectra else (),
    )


def _with_variations(nominal: Fit, *varied: Fit) -> tuple[Fit, list[str]]:
    """The fit with the shift of each variation, and why some of them give none that can be trusted."""
    found, cross_sections, failed = nominal.found, dict(nominal.cross_sections), []
    for other in varied:
        alternative = other.system.variation
        assert alternative
        for role in cross_sections.keys() & other.cross_sections:
            cross_sections[role] = cross_sections[role].varied(alternative, other.cross_sections[role])
        if isinstance(found, NoTopics):
            found = found.varied(alternative, other.found)
        elif isinstance(other.found, NoTopics):
            failed.append(f"in {alternative.name}, {other.found.reason}")
        else:
            found = found.varied(alternative, other.found)
            if doubt := _doubt(other, nominal):
                failed.append(f"in {alternative.name}, {doubt}")
    return replace(nominal, found=found, cross_sections=cross_sections), failed


def _doubt(varied: Fit, nominal: Fit) -> str | None:
    """What is wrong with a variation that has topics, and is not wrong with the nominal fit as well."""
    if varied.pt == nominal.pt and (
        cause := why_no_variation(
            varied.system, nominal.system, VARIED, varied.sums.outlines, nominal.sums.outlines
        )
    ):
        return cause
    theirs, own = (fit.found.kappas for fit in (varied, nominal) if isinstance(fit.found, Topics))
    if theirs.status == "unreliable" != own.status:
        return f"κ is unreliable: {theirs.reason}".removesuffix(".")
    return None


def _is_plain(fit: Fit) -> bool:
    return not fit.smearing and fit.system.background == "none"


def _measure_the_same(fit: Fit, other: Fit) -> bool:
    """Whether both separate with one observable in one pT window, as far as their windows are known."""
    return fit.observable == other.observable and (fit.pt == other.pt or None in (fit.pt, other.pt))


def _calibration(fit: Fit, fits: Sequence[Fit]) -> Fit | None:
    """The one fit whose labels convert the fractions of this one."""
    wanted = (fit.system.calibration or fit.system.name, fit.system.background, fit.smearing)
    treated = (
        other for other in fits if (other.system.name, other.system.background, other.smearing) == wanted
    )
    alike = [other for other in treated if _measure_the_same(fit, other)]
    return alike[0] if len(alike) == 1 else None


def _ratio_fields(upper: Result | Refusal, lower: Result | Refusal) -> dict[str, Any]:
    """A ratio is of the jets of its numerator, and as good as the worse of its parts."""
    worst = max(upper, lower, key=lambda side: FROM_BEST_TO_WORST.index(side.status))
    fields = {name: getattr(upper, name) for name in Entry.model_fields if name != "notes"}
    reason = worst.reason and f"{worst.system}: {worst.reason}"
    return fields | {"baseline": lower.system, "status": worst.status, "reason": reason}


def _with_generated(provenance: Provenance, fits: Sequence[Fit]) -> Provenance:
    """A ROOT file holds the time of its writing, so a generated one is known by its record, not by a digest."""
    generated = {
        sample.source.file: fit.sums.samples[role].record
        for fit in fits
        for role, sample in fit.system.jet_samples.items()
        if isinstance(sample.source, SampleRequest)
    }
    return provenance.model_copy(update={"inputs": generated | provenance.inputs})
