"""The record of a study: true of its samples, enough to run it again, and without the user's own paths."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from jettopics.reconstruction import Ntuple, NtupleInfo
from jettopics.reconstruction.info import package_versions, source_digest
from jettopics.reconstruction.locations import is_address

from ..results.records import Provenance
from ..study.loading import with_files
from ..study.model import Study
from .files import Inputs
from .records import JetSample, SystemPlan

ANALYSING_CODE = "jettopics analysing code"


def ntuple_record(info: NtupleInfo) -> dict[str, Any]:
    """An ntuple's record, with the files that it names cut to their last parts."""

    def without_folders(part: Any) -> Any:
        if isinstance(part, dict):
            return {without_folders(key): without_folders(value) for key, value in part.items()}
        if isinstance(part, list):
            return list(map(without_folders, part))
        return PurePath(part).name if isinstance(part, str) and PurePath(part).is_absolute() else part

    return {"info": without_folders(info.model_dump(mode="json", exclude={"pthat"}))}


def provenance(
    studies: Mapping[str | None, Study], systems: Sequence[SystemPlan], inputs: Inputs
) -> Provenance:
    """It holds no time or host, so the same study gives the same file."""
    study = studies[None]
    generates = any(system.generated for system in study.systems.values())
    unused = {"selection_keys", "precision"} | (set() if generates else {"generator", "jets", "process"})
    settings = with_files(study.model_dump(mode="json", exclude=unused), inputs.shown)
    settings["selection"] = _common_selection(studies, systems)

    records = {
        name: ntuple_record(given.info)
        for name, given in inputs.in_memory.items()
        if isinstance(given, Ntuple)
    }
    for name, files in inputs.files.items():
        for file, shown in zip(files, inputs.shown(name), strict=True):
            record = {"uuid" if is_address(file.path) else "sha256": file.digest} | (
                ntuple_record(file.info) if file.info else {}
            )
            records[shown.removesuffix(f":{file.inner}")] = record
    samples = {}
    for system in [system for system in systems if not system.beside]:
        for role, sample in {**system.samples, **system.simulation}.items():
            own = sample.settings if isinstance(sample, JetSample) else {}
            samples[f"{system.title}, {role}"] = {"name": sample.name, **own}
    versions = package_versions() | {ANALYSING_CODE: source_digest("topics", "analysis")}
    return Provenance(versions=versions, study=settings, inputs=records, samples=samples)


def _common_selection(studies: Mapping[str | None, Study], systems: Sequence[SystemPlan]) -> dict[str, Any]:
    """The stated keys, and those in which all samples agree. So stating all of them changes no sample."""
    stated = studies[None].selection.model_dump(mode="json", include=set(studies[None].stated_selection))
    common: dict[str, Any] | None = None
    for system in systems:
        varied = studies[system.variation and system.variation.name].cuts if system.variation else {}
        for sample in system.samples.values():
            if not (isinstance(sample, JetSample) and sample.source.info):
                return stated
            own = sample.settings["selection"]
            common = {
                key: cut
                for key, cut in (own if common is None else common).items()
                if key in varied or own[key] == cut
            }
    return (common or {}) | stated
