"""Which system takes its fractions from which, and on which the spectra are matched."""

from collections.abc import Sequence
from dataclasses import replace

from jettopics.reconstruction import InputError, NtupleInfo
from jettopics.reconstruction.pipeline import HOLES_SUBTRACTED

from ..results.names import collision_of
from ..study.model import Study
from .comparability import nuclear_partons, why_not_divided
from .observables import Catalogue
from .records import JetSample, Link, SystemPlan

# Spectra are matched from the lowest jet pT up to at least this many times it, where the samples reach so far.
# A narrower window hardly shows their slopes, and the medium brings down jets from above it.
MATCHING_REACH = 2.0
# The relative errors of σ_A/σ_B over the baseline's: where jettopics generated all four samples, and otherwise.
OWN_NORMALISATION, FOREIGN_NORMALISATION = 0.01, 0.03


def _records(system: SystemPlan) -> list[NtupleInfo]:
    return [info for sample in system.jet_samples.values() if (info := sample.source.info)]


def has_medium(system: SystemPlan) -> bool:
    return any(info.source.get("medium") for info in _records(system))


def has_background(system: SystemPlan) -> bool:
    return any(info.source.get("embedding") or info.settings.subtraction for info in _records(system))


def has_holes(system: SystemPlan) -> bool:
    """Whether its events are known to hold the medium's response."""
    return any(
        HOLES_SUBTRACTED in info.notes
        or ((medium := info.source.get("medium")) and medium.get("model") == "hybrid" and medium["wake"])
        for info in _records(system)
    )


def is_ours(system: SystemPlan) -> bool:
    return any(info.source.get("generator") for info in _records(system))


def _why_not_linked(system: SystemPlan, target: SystemPlan) -> str | None:
    windows = system.windows, target.windows
    if windows[0] != windows[1] and not ((None,) in windows and len(windows[0]) == len(windows[1])):
        return "their bins of jet pT differ"
    if system.link_observable != target.link_observable:
        return f"{system.link_observable} cannot be compared with {target.link_observable}"
    return why_not_divided(system, target, yields=False)


def _target(study: Study, system: SystemPlan, systems: Sequence[SystemPlan]) -> SystemPlan | str | None:
    """The system to link to, if this one is to be linked; or why there is none, if one is needed."""
    stated = study.systems[system.name].link
    if stated:
        if not (named := [other for other in systems if other.name == stated]):
            return f"{stated} is not known at this level"
        target = max(named, key=lambda other: other.background == system.background)
        if cause := _why_not_linked(system, target):
            raise InputError(f"{system.name} cannot be linked to {stated}: {cause}")
        return target
    vacuum = [other for other in systems if not has_medium(other) and not study.systems[other.name].link]
    if system.background != "none" and not has_medium(system):
        return next(other for other in systems if other.place == (system.name, "none"))
    if not has_medium(system):
        wanted = is_ours(system) and has_background(system)
        vacuum = [other for other in vacuum if wanted and not has_background(other)]
    # A system of other people's files may have a medium that it does not record, so it counts only as a baseline.
    paired = study.own_vacuum(system.name)
    baselines = (paired,) if paired else study.common_baselines
    vacuum = [other for other in vacuum if other.name in baselines or (is_ours(other) and not paired)]
    vacuum.sort(
        key=lambda other: (has_background(other) != has_background(system), other.name not in baselines)
    )
    causes = {other: _why_not_linked(system, other) for other in vacuum}
    found = next((other for other, cause in causes.items() if not cause), None)
    if not (found or has_medium(system)) and study.systems[system.name].about.centrality:
        return "the study gives it a centrality, and no link to pp"
    if found or not has_medium(system):
        return found
    return next(
        (f"it cannot be linked to {other.name}: {cause}" for other, cause in causes.items()),
        "the study has no baseline without a medium",
    )


def _root(system: SystemPlan, targets: dict[SystemPlan, SystemPlan]) -> SystemPlan:
    chain = [system]
    while chain[-1] in targets:
        chain.append(targets[chain[-1]])
        if chain[-1] in chain[:-1]:
            raise InputError(f"the links run in a circle: {' to '.join(one.name for one in chain)}")
    return chain[-1]


def _widened(sample: JetSample) -> JetSample:
    stored = sample.source.info.settings.pt[1] if sample.source.info else float("inf")
    low, high = sample.selection.pt[0], MATCHING_REACH * sample.selection.pt[0]
    # A changed energy scale must not reach beyond the stored jets.
    high = max(min(high, stored / sample.detector.reach(1, 1)[1]), sample.selection.pt[1])
    return replace(sample, selection=sample.selection.model_copy(update={"pt": (low, high)}))


def _for_matching(root: SystemPlan) -> SystemPlan | None:
    """Its samples A and B with only what the matching reads."""
    if not (
        root.boson_role and all({"pt", "multiplicity"} <= root.jet_samples[role].columns for role in "ab")
    ):
        return None
    return replace(
        root,
        samples={role: _widened(root.jet_samples[role]) for role in "ab"},
        observables=Catalogue({}, {}, {}, root.observables.charged_pt_min, names={}, has_own=False),
        measurements=(("multiplicity", 0.0),),
        correction=None,
        simulation={},
    )


def with_links(study: Study, systems: Sequence[SystemPlan]) -> list[SystemPlan]:
    """The systems of the nominal study or of one variation, each with its link and its matching."""
    found = {system: _target(study, system, systems) for system in systems}
    # A system that is not to be linked still takes its weights from the baseline, so that the two can be divided.
    baselines = {system: target for system, target in found.items() if isinstance(target, SystemPlan)}
    roots = {system: _root(system, baselines) for system in systems}
    matchings = {}
    for root in set(roots.values()) if study.analysis.match_spectra else ():
        others = [system for system in systems if roots[system] is root and system is not root]
        if not others or any(system.boson_role for system in others):
            matchings[root] = _for_matching(root)
    wanted = [system for system in systems if study.systems[system.name].link is not False]
    targets = {baselines[system] for system in wanted if system in baselines}
    planned = []
    for system, target in found.items():
        link, is_linked = None, system in wanted and system.fractions is None
        if is_linked and isinstance(target, SystemPlan):
            ours = is_ours(system) and is_ours(target)
            error = study.systems[system.name].normalisation_error
            only_background = (
                ours and not has_medium(system) and has_background(system) > has_background(target)
            )
            usual = OWN_NORMALISATION if ours else FOREIGN_NORMALISATION
            link = Link(
                *target.place,
                not only_background,
                usual if error is None else error,
                study.systems[system.name].initial_state,
            )
        is_target, partons = system in targets, nuclear_partons(system)
        notes, details = system.notes, system.details
        if is_linked and not (target or is_ours(system)) and collision_of(system.name) not in (None, "pp"):
            notes += (
                "If these are collisions of nuclei, DEMIX alone finds too few quarks in them. "
                "Link the system to pp, or set link = false.",
            )
        if is_target and not has_medium(system) and partons not in (None, "protons"):
            details += (f"It has the partons of {partons}, so that ratios to it show the medium alone.",)
        planned.append(
            replace(
                system,
                notes=notes,
                details=details,
                link=link,
                unlinked=target if is_linked and isinstance(target, str) else None,
                is_link_target=is_target,
                anchors_others=is_target and not link and system.fractions is None,
                matched_in=matchings.get(roots[system]) if system.boson_role else None,
            )
        )
    return planned
