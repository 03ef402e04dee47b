"""Comparing the fits: each with its variations, and each system with its baselines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from threadpoolctl import threadpool_limits

from jettopics.topics import Demixed, Topics
from jettopics.topics.kappa.records import KappaResult, Status
from jettopics.topics.linking import Fractions

from ..fitting.records import Fit, NoTopics
from ..planning.comparability import VARIED, why_no_variation, why_not_divided
from ..planning.recipe import SampleRequest
from ..planning.records import Background, Plan, SystemPlan
from ..results.outlook import outlook
from ..results.records import (
    Axis,
    Entry,
    Findings,
    MatchedSpectra,
    Modification,
    Provenance,
    Raa,
    Refusal,
    Result,
    Results,
)
from .doubts import corrections
from .entries import entry
from .ratios import modification, raa

FROM_BEST_TO_WORST = (*get_args(Status), "refused")
PER_JET = "Entries per jet and unit"


def compare(plan: Plan, fits: Sequence[Fit]) -> Results:
    """The finished numbers of a study, with all their errors.

    A variation shifts each fit, and the shift goes through every formula. So what is common to the parts of a
    ratio cancels.
    """
    levels = {
        beside: [fit for fit in fits if fit.system.beside == beside]
        for beside in (None, "detector", "generator")
    }
    best, detector, generator = (_findings(plan, own) if own else None for own in levels.values())
    assert best
    nominal = {fit.system: fit for fit in levels[None] if not fit.system.variation}
    return Results(
        provenance=_with_generated(plan.provenance, fits),
        axes=_with_profiles(plan.axes, fits),
        systems=dict(plan.descriptions),
        **dict(best),
        matching=tuple(
            found for fit in nominal.values() if isinstance(found := fit.sums.matching, MatchedSpectra)
        ),
        corrections=tuple(found for fit in nominal.values() for found in corrections(fit)),
        detector_level=detector,
        generator_level=generator,
    )


def _with_profiles(axes: Mapping[str, Axis], fits: Sequence[Fit]) -> dict[str, Axis]:
    """That a user's function gives many entries per jet shows only once it has run."""
    blocks = (named for fit in fits for named in fit.sums.samples["a"].sums.substructure.items())
    unlabelled = {name for name, block in blocks if block.binning.profile and not axes[name].profile}
    return {**axes, **{name: axes[name].model_copy(update={"profile": PER_JET}) for name in unlabelled}}


def _findings(plan: Plan, fits: Sequence[Fit]) -> Findings:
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
        unsmeared = [fit for fit in entries if not fit.smearing]
        for fit in [fit for fit in entries if plan.baselines[fit.system.name]]:
            places = [_like_place(fit.system, name, plan) for name in plan.baselines[fit.system.name]]
            if not (
                alike := [
                    one for one in unsmeared if one.system.place in places and _measure_the_same(fit, one)
                ]
            ):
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
                raas.append(
                    (Raa(**fields) if plan.spectra else None)
                    if cause
                    else raa(fit, baseline, fields, plan.spectra)
                )
    return Findings(
        results=tuple(one.model_copy(update={"outlook": outlook(one)}) for one in entries.values()),
        modification=tuple(modifications),
        raa=tuple(filter(None, raas)),
    )


def _with_variations(nominal: Fit, *varied: Fit) -> tuple[Fit, list[str]]:
    """The fit with the shift of each variation, and why some of them give none that can be trusted."""
    found, shared, cross_sections, failed = nominal.found, nominal.shared, dict(nominal.cross_sections), []
    for other in varied:
        alternative = other.system.variation
        assert alternative
        for role in cross_sections.keys() & other.cross_sections:
            cross_sections[role] = cross_sections[role].varied(alternative, other.cross_sections[role])
        if isinstance(found, NoTopics):
            found = found.varied(alternative, other.found)
        elif isinstance(counterpart := other.found if shared else other.best, Demixed):
            found = found.varied(alternative, counterpart)
        if isinstance(nominal.best, NoTopics):
            continue
        if isinstance(other.best, NoTopics):
            failed.append(f"in {alternative.name}, {other.best.reason}")
            continue
        if shared:
            shared = shared.varied(alternative, other.best, other.shared)
        if doubt := _doubt(other, nominal):
            failed.append(f"in {alternative.name}, {doubt}")
    return replace(nominal, found=found, shared=shared, cross_sections=cross_sections), failed


def _doubt(varied: Fit, nominal: Fit) -> str | None:
    """What is wrong with a variation that has topics, and is not wrong with the nominal fit as well."""
    if varied.pt == nominal.pt and (
        cause := why_no_variation(
            varied.system, nominal.system, VARIED, varied.sums.outlines, nominal.sums.outlines
        )
    ):
        return cause
    if varied.unlinked and not nominal.unlinked:
        return f"the system is not linked, since {varied.unlinked}"
    theirs, own = map(_verdict, (varied, nominal))
    if theirs.status == "unreliable" != own.status:
        return f"{'the link' if varied.shared else 'κ'} is unreliable: {theirs.reason}".removesuffix(".")
    return None


def _verdict(fit: Fit) -> Fractions | KappaResult:
    if fit.shared:
        return fit.shared.fractions
    assert isinstance(fit.found, Topics)
    return fit.found.kappas


def _like_place(system: SystemPlan, baseline: str, plan: Plan) -> tuple[str, Background]:
    """The baseline in the same background as the system, where the study has it so."""
    nominal = {one.place: one for one in plan.systems if not one.variation and one.beside == system.beside}
    if system.link and (via := nominal[system.link[:2]].link) and not via.quenched and via.system == baseline:
        return system.link[:2]
    return (baseline, system.background) if (baseline, system.background) in nominal else (baseline, "none")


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
    fields = {name: getattr(upper, name) for name in Entry.model_fields if name not in ("notes", "details")}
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
