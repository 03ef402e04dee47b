"""A sample of single jets from one or more ntuples or jet trees, merged with the right weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import awkward as ak

from jettopics.reconstruction import InputError, Ntuple, NtupleInfo, read_info
from jettopics.reconstruction.foreign import BranchMap, read_foreign_jets
from jettopics.reconstruction.info import differences, pool_infos
from jettopics.reconstruction.ntuple import COLUMNS, JETS_PER_CHUNK, iterate_jets, jets_digest
from jettopics.reconstruction.runs import add_runs, disagreement, merged_jets

from ..runtime.digests import digest
from ..study.model import Combine
from ..study.validation import validated
from .files import InputFile
from .recipe import SampleRequest


@dataclass(frozen=True, eq=False)
class JetSource:
    """Jets that can be read in chunks.

    Attributes:
        parts: For each file, a reader of the given columns, the factor on its weights, and its events.
        columns: The columns that the jets have.
        digest: It stands for the jets.
        info: The merged record; other people's trees have none.
    """

    parts: Sequence[tuple[Callable[[Sequence[str]], Iterator[ak.Array]], float, int]]
    columns: frozenset[str]
    digest: str
    info: NtupleInfo | None = None

    def chunks(self, columns: Sequence[str]) -> Iterator[ak.Array]:
        """The jets with at least these columns."""
        return merged_jets((read(columns), scale, events) for read, scale, events in self.parts)


def in_memory_source(ntuple: Ntuple) -> JetSource:
    columns = frozenset(ntuple.jets.fields)
    photon = ("photon_pt", "photon_eta") if ntuple.info.process == "gamma-jet" else ()
    if missing := [
        name for name in ("event", "weight", "label", "pt", "eta", *photon) if name not in columns
    ]:
        raise InputError(f"the {ntuple.info.process} ntuple lacks the columns {', '.join(missing)}")

    def read(_: Sequence[str]) -> Iterator[ak.Array]:
        return (
            ntuple.jets[start : start + JETS_PER_CHUNK] for start in range(0, len(ntuple), JETS_PER_CHUNK)
        )

    return JetSource([(read, 1.0, 0)], columns, digest(jets_digest(ntuple.jets), ntuple.info), ntuple.info)


def generated_source(request: SampleRequest, ntuples: Mapping[str, Path]) -> JetSource:
    """The request's ntuple, among those that were produced."""
    path = ntuples.get(request.title)
    if path is None or (info := read_info(path)).inputs != request.info.inputs:
        raise InputError(
            f"{request.title} has not been generated for this plan; give the ntuples that produce returns"
        )
    return JetSource([(partial(iterate_jets, path), 1.0, 0)], frozenset(COLUMNS), request.digest, info)


def tree_source(files: Sequence[InputFile], branches: BranchMap | None, combine: Combine) -> JetSource:
    """Other people's trees. Without a branch map, they must use our names."""
    first = files[0]
    if combine == "add":
        raise InputError(
            f"{first}: jet trees have no cross-sections to add them by; put those in their weights"
        )
    if branches is None:
        names = first.branches & set(BranchMap.model_fields) - {"tree", "unit"}
        if (
            "multiplicity" not in names
            and not {"constituent_pt", "constituent_eta", "constituent_phi"} <= names
        ):
            raise InputError(
                f"{first}: the tree has no branch called multiplicity; name its branches in a study file, "
                "under [systems.NAME.branches]"
            )
        branches = validated(BranchMap, {"tree": "jets", **{name: name for name in names}})

    def read(file: InputFile, _: Sequence[str]) -> Iterator[ak.Array]:
        return read_foreign_jets(file.path, branches.model_copy(update={"tree": file.inner or branches.tree}))

    return JetSource(
        [(partial(read, file), 1.0, 0) for file in files],
        frozenset({"event", "weight", "label", "multiplicity", *branches.columns}),
        digest([(file.digest, file.inner) for file in files], branches),
    )


def ntuple_source(files: Sequence[InputFile], combine: Combine) -> JetSource:
    """Our own ntuples, once it is checked that they may be merged."""
    infos = {}
    for file in files:
        if file.info is None:
            raise InputError(f"{file}: not a jettopics ntuple, which {files[0]} is")
        if combine == "add" and file.info.picobarn is None:
            raise InputError(f"{file}: it records no cross-section, so it cannot be added as a slice")
        infos[file.path] = file.info
    _check_mergeable(infos, combine)
    if combine == "add":
        merged, scales = add_runs([[info] for info in infos.values()])
        lowest = min(infos.values(), key=lambda info: info.source.get("generator", {}).get("pthat_min", 0))
        merged = merged.model_copy(update={"source": lowest.source})
    else:
        merged, scales = pool_infos(list(infos.values())), [1.0] * len(infos)
    parts = [
        (partial(iterate_jets, path), scale, infos[path].events)
        for path, scale in zip(infos, scales, strict=True)
    ]
    return JetSource(parts, frozenset(COLUMNS), digest([file.digest for file in files], scales), merged)


def _check_mergeable(infos: dict[Path, NtupleInfo], combine: Combine) -> None:
    (first_path, first), *_ = infos.items()
    holders: dict[int | str, Path] = {}
    for path, info in infos.items():
        pair = f"{first_path} and {path}"
        for events in info.seeds or info.inputs:
            if holders.setdefault(events, path) != path and combine != "add":
                raise InputError(
                    f"{holders[events]} and {path} hold the same events: they share a seed or an input"
                )
        jets = [{"process": side.process, **side.settings.model_dump(mode="json")} for side in (first, info)]
        if changed := list(differences(*jets)):
            raise InputError(
                f"{pair} hold different kinds of jet ({'; '.join(changed[:3])}), and cannot be merged"
            )
        changed = list(differences(_physics(first), _physics(info)))
        if first.picobarn and info.picobarn and disagreement(first, info) > 1:
            changed.append(f"cross-section: {first.cross_section:.4g} against {info.cross_section:.4g} pb")
        if changed and combine == "auto":
            raise InputError(
                f'{pair} come from different runs ({"; ".join(changed[:3])}); set combine = "add" to add them by '
                'cross-section, as slices, or combine = "pool" to mix them as they are'
            )


def _physics(info: NtupleInfo) -> dict[str, object]:
    """The source without the early stopping, which weights undo."""
    generator = {key: value for key, value in info.source.get("generator", {}).items() if key != "shortcuts"}
    return {**info.source, "generator": generator}
