"""The samples of a system whose single jets are given."""

from typing import Any

from jettopics.reconstruction import InputError, JetSettings
from jettopics.reconstruction.errors import located
from jettopics.reconstruction.files import refuse_repeated
from jettopics.reconstruction.recutting import OPEN_CUTS, RECUTS, check_within, columns_cut_on

from ..study.model import Study, System
from ..study.validation import validated
from .files import Inputs
from .jet_sources import JetSource, in_memory_source, ntuple_source, tree_source
from .records import JetSample

WITH_PHOTON = ("a", "sideband")
# A sideband fails the isolation by definition, and a third sample is usually taken from another range of η.
SPARED_CUTS = {"sideband": {"photon_isolation_max"}, "third": {"eta_min", "eta_max"}}


def _source(inputs: Inputs, system: System, role: str) -> tuple[str, JetSource]:
    names = getattr(system, role)
    if (ntuple := inputs.in_memory.get(names[0])) is not None:
        return f"the {ntuple.info.process} ntuple", in_memory_source(ntuple)
    files, branches = [file for name in names for file in inputs.files[name]], system.branches
    refuse_repeated(
        file.path.with_name(f"{file.path.name}:{file.inner}") if file.inner else file.path for file in files
    )
    copies: dict[tuple[str, str | None], object] = {}
    for file in files:
        if (first := copies.setdefault((file.digest, file.inner), file)) is not file:
            raise InputError(f"{file} is a copy of {first}, so its jets would count twice")
    name = inputs.shown(names[0])[0] + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    if branches is None and files[0].info:
        return name, ntuple_source(files, system.combine)
    if branches and role not in WITH_PHOTON:
        branches = branches.model_copy(
            update={column: None for column in branches.columns if "photon" in column}
        )
    return name, tree_source(files, branches, system.combine)


def jet_sample(inputs: Inputs, study: Study, system: System, role: str) -> JetSample:
    """The sample with its own selection under the study's cuts. A tree has none of its own."""
    name, source = _source(inputs, system, role)
    cuts, detector = (
        {key: cut for key, cut in study.cuts.items() if key not in SPARED_CUTS.get(role, ())},
        study.detector,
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
