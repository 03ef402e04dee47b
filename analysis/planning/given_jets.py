"""The samples of a system whose single jets are given."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from jettopics.reconstruction import InputError, JetSettings
from jettopics.reconstruction.errors import located
from jettopics.reconstruction.files import refuse_repeated
from jettopics.reconstruction.foreign.branch_map import BranchMap, JetColumns, all_of
from jettopics.reconstruction.ntuple import TRUE
from jettopics.reconstruction.recutting import OPEN_CUTS, RECUTS, check_within, columns_cut_on
from jettopics.reconstruction.settings import DetectorSettings

from ..study.model import ResponseSettings, Study, System
from ..study.validation import validated
from .files import Inputs
from .jet_sources import JetSource, in_memory_source, ntuple_source, with_cut
from .records import JetSample
from .tree_sources import tree_source

WITH_PHOTON = ("a", "sideband", "background_a")
# A sideband fails the isolation by definition, and a third sample is usually taken from another range of η.
SPARED_CUTS = {"sideband": {"photon_isolation_max"}, "third": {"eta_min", "eta_max"}}


def _source(
    inputs: Inputs,
    study: Study,
    system: System,
    role: str,
    wanted: Collection[str],
    response: ResponseSettings | None,
) -> tuple[str, JetSource]:
    names = getattr(response, role) if response else system.samples[role]
    cut = all_of(
        system.cut, *(cut for owner, cut in system.cuts.items() if owner == role.removeprefix("background_"))
    )
    if (ntuple := inputs.in_memory.get(names[0])) is not None:
        source = in_memory_source(ntuple)
        return f"the {ntuple.info.process} ntuple", with_cut(source, cut) if cut else source
    files = [file for name in names for file in inputs.files[name]]
    refuse_repeated(Path(f"{file.path}:{file.inner}") if file.inner else file.path for file in files)
    copies: dict[tuple[str, str | None], object] = {}
    for file in files:
        if (first := copies.setdefault((file.digest, file.inner), file)) is not file:
            raise InputError(f"{file} is a copy of {first}, so its jets would count twice")
    name = inputs.shown(names[0])[0] + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    if system.branches is None and files[0].info:
        source = ntuple_source(files, system.combine)
        return name, with_cut(source, cut) if cut else source
    if system.combine in ("add", "folders"):
        raise InputError(
            f"{name}: jet trees have no cross-sections to add them by; put those in their weights"
        )
    branches = BranchMap(cut=cut)
    for other in filter(None, (response.branches if response else None, system.branches, study.branches)):
        branches = branches.over(other)
    truth = (response.truth or JetColumns()) if response else None
    return name, tree_source(files, branches, with_photon=role in WITH_PHOTON, wanted=wanted, truth=truth)


def jet_sample(
    inputs: Inputs,
    study: Study,
    system: System,
    role: str,
    wanted: Collection[str],
    response: ResponseSettings | None = None,
) -> JetSample:
    """The sample with its own selection under the study's cuts. A tree has none of its own.

    Args:
        wanted: Names that observables may read.
        response: The sample is then the simulation of that role, which [detector] does not distort.
    """
    name, source = _source(inputs, study, system, role, wanted, response)
    if response and not any(column.startswith(TRUE) for column in source.columns):
        raise InputError(f"{name}: it has no true jets beside the measured ones, so it is no response")
    cuts, detector = (
        {key: cut for key, cut in study.cuts.items() if key not in SPARED_CUTS.get(role, ())},
        DetectorSettings() if response else study.detector,
    )
    with located(name):
        if detector.reach(1, 1) != (1, 1) and "pt" not in cuts:
            raise InputError(
                "a jet energy scale or resolution needs selection.pt, well inside the jets' own range"
            )
        if source.info is None:
            return JetSample(
                name, source, _tree_selection(source, cuts, role, detector.tracking_efficiency), detector
            )
        selection = validated(JetSettings, source.info.settings.model_dump() | cuts)
    check_within(
        source.info.settings, selection.model_copy(update={"pt": detector.reach(*selection.pt)}), name
    )
    return JetSample(name, source, selection, detector)


def _tree_selection(
    source: JetSource, cuts: dict[str, Any], role: str, tracking_efficiency: float
) -> JetSettings:
    """Refuses the settings that other people's trees cannot follow."""
    if unknown := sorted(set(cuts) - {*RECUTS, "radius", "z_cut", "beta"}):
        raise InputError(f"selection.{unknown[0]} needs the events, which a jet tree does not hold")
    if role not in WITH_PHOTON:
        cuts = {key: cut for key, cut in cuts.items() if key not in RECUTS or "photon" not in RECUTS[key][0]}
    selection = validated(JetSettings, OPEN_CUTS.model_dump() | cuts)
    for setting, column in columns_cut_on(selection).items():
        if column not in source.columns:
            raise InputError(f"the cut {setting} needs a branch for {column}")
    if tracking_efficiency < 1 and not source.columns & {"constituent_pid", "constituent_charge"}:
        raise InputError("a tracking efficiency needs the constituents' ids or charges")
    return selection
