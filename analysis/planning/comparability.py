"""Which samples may be demixed together or divided by each other, from their records and their jets."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from jettopics.generation.settings import PYTHIA_STABLE_CTAU, MediumSettings
from jettopics.reconstruction.info import differences
from jettopics.reconstruction.outline import Outline

from .records import HistogramSample, JetSample, SystemPlan, Window

# What any two samples must agree in; and beyond that, those of one system, and a system and its baseline.
ALWAYS = {"radius", "z_cut", "beta", "sqrt_s", "mpi", "stable_ctau", "constituents", "constituent_pt_min"}
DEMIXED = ALWAYS | {"pt", "subtraction", "subtract_holes", "medium", "embedding", "nuclear_pdf"}
DIVIDED = ALWAYS | {"process", "eta_min", "eta_max", "photon_fraction_max"}
# Files that differ in these are another measurement, and their distance is no systematic error.
VARIED = {"radius", "sqrt_s", "pt"}
OF_PROCESS = {
    "dijet": {"leading_jets"},
    "gamma-jet": {
        "photon_pt_min",
        "photon_eta_max",
        "photon_isolation_max",
        "delta_phi_min",
        "x_jgamma",
        "fragmentation_photons",
    },
    "z-jet": {"photon_pt_min", "delta_phi_min", "x_jgamma", "lepton_pt_min", "lepton_eta_max", "z_mass"},
}
# Scatterings below this share of a jet's pT add under 1% to its cross-section (see the validation).
COMPLETE_THRESHOLD = 0.5
# What held for the ntuples whose records do not have these settings.
EARLIEST_GENERATOR = {
    "stable_ctau": PYTHIA_STABLE_CTAU,
    "nuclear_pdf": "none",
    "fragmentation_photons": False,
}
EARLIEST_MEDIUM = MediumSettings().model_dump(mode="json")

Outlines = Mapping[str, Outline | None]
"""What the jets of each of a system's samples show, by role. Before they are read, nothing."""


@dataclass(frozen=True)
class Described:
    """A sample with what its record says, and what its jets show."""

    sample: JetSample | HistogramSample
    outline: Outline | None

    @property
    def record(self) -> dict[str, Any]:
        if isinstance(self.sample, HistogramSample) or (info := self.sample.source.info) is None:
            return {}
        record = {"process": info.process, **self.sample.settings["selection"]}
        record |= {"sqrt_s": info.sqrt_s} if info.sqrt_s else {}
        if generator := info.source.get("generator"):
            complete = generator["pthat_min"] <= COMPLETE_THRESHOLD * self.sample.selection.pt[0]
            medium = info.source.get("medium")
            record |= (
                EARLIEST_GENERATOR | generator | info.source | {"medium": medium and EARLIEST_MEDIUM | medium}
            )
            record |= {"pthat_min": "low enough" if complete else generator["pthat_min"]}
        return record


def _difference(first: Described, second: Described, settings: set[str]) -> str | None:
    """Why two samples cannot be compared. A setting counts if both records have it."""
    pair, records = f"{first.sample.name} and {second.sample.name}", (first.record, second.record)
    known = sorted(settings.intersection(*records))
    if changed := list(differences(*({key: record[key] for key in known} for record in records))):
        return f"{pair} hold different kinds of jet ({'; '.join(changed[:3])})"
    if not (first.outline and second.outline):
        return None
    for column in ("pt", "eta") if "eta_max" in settings else ("pt",):
        if ranges := first.outline.different_ranges(second.outline, column):
            return f"{pair} cover different ranges of {ranges}; cut both alike in [selection]"
    return None


def _overlap(pairs: Iterable[tuple[Described, Described]]) -> str | None:
    """Why some two of the samples are not independent."""
    for first, second in pairs:
        if first.outline and second.outline and first.outline.shares_jets(second.outline):
            return f"{first.sample.name} and {second.sample.name} hold some of the same jets"
    return None


def _described(system: SystemPlan, outlines: Outlines) -> dict[str, Described]:
    return {
        role: Described(sample, outlines.get(role))
        for role, sample in system.samples.items()
        if not role.startswith("background")
    }


def why_not_demixed(system: SystemPlan, outlines: Mapping[str, Outline | None] = {}) -> str | None:
    """Why a system's samples have no topics in common, or are not independent."""
    samples = _described(system, outlines)
    first, *others = samples.values()
    causes = filter(None, (_difference(first, other, DEMIXED) for other in others))
    return next(causes, None) or _overlap(combinations(samples.values(), 2))


def why_no_variation(
    varied: SystemPlan, nominal: SystemPlan, stated: Container[str], *outlines: Outlines
) -> str | None:
    """Why a variation measures other jets than the nominal study does, beyond the settings that it has `stated`."""
    theirs, own = map(_described, (varied, nominal), outlines or ({}, {}), strict=True)
    settings = {setting for setting in VARIED if setting not in stated}
    causes = (_difference(theirs[role], own[role], settings) for role in "ab")
    return next(filter(None, causes), None)


def why_not_divided(
    system: SystemPlan, baseline: SystemPlan, yields: bool, *outlines: Outlines
) -> str | None:
    """Why the ratio of a system and its baseline would not be a modification, with `yields` or without."""
    if system.level != baseline.level and (system.correction or baseline.correction):
        return "only one of them is corrected for the detector; give the other a response, or state its level"
    upper, lower = map(_described, (system, baseline), outlines or ({}, {}), strict=True)

    def difference(one: Described, other: Described) -> str | None:
        settings = (
            DIVIDED
            | OF_PROCESS.get(one.record.get("process", ""), set())
            | ({"pthat_min"} if yields else set())
        )
        return _difference(one, other, settings)

    # Either system may have been given with its samples the other way round.
    straight, crossed = (
        difference(upper["a"], lower[x]) or difference(upper["b"], lower[y]) for x, y in ("ab", "ba")
    )
    return (crossed and straight) or _overlap(product((upper["a"], upper["b"]), (lower["a"], lower["b"])))


def nuclear_partons(system: SystemPlan) -> str | None:
    """Whose parton densities the system has, if its record tells."""
    record = Described(system.samples["b"], None).record
    if "nuclear_pdf" not in record:
        return None
    return "protons" if record["nuclear_pdf"] == "none" else f"{record['nucleus']} ({record['nuclear_pdf']})"


def incompleteness(system: SystemPlan, pt: Window | None) -> str | None:
    """Why the yields in this pT bin are too low, if they are."""
    infos = filter(None, (sample.source.info for sample in system.jet_samples.values()))
    threshold = max((info.source.get("generator", {}).get("pthat_min", 0) for info in infos), default=0)
    if pt is None or (complete := threshold / COMPLETE_THRESHOLD) <= pt[0]:
        return None
    return f"With pthat_min = {threshold:g}, spectra and R_AA lack jets below about {complete:.0f} GeV."
