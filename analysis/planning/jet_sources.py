"""A sample of single jets from one or more ntuples or jet trees, merged with the right weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import awkward as ak
import numpy as np

from jettopics.reconstruction import InputError, Ntuple, NtupleInfo, read_info
from jettopics.reconstruction.foreign import BranchMap, read_foreign_jets
from jettopics.reconstruction.info import differences
from jettopics.reconstruction.ntuple import COLUMNS, JETS_PER_CHUNK, iterate_jets, jets_digest
from jettopics.reconstruction.outline import IDENTIFYING, LEAST_COMMON_SHARE, fingerprints
from jettopics.reconstruction.repeats import refuse_shared
from jettopics.reconstruction.runs import Combine, combine_files, generator_settings, merged_jets
from jettopics.reconstruction.settings import WITH_BOSON

from ..runtime.digests import digest
from ..study.validation import validated
from .files import InputFile
from .recipe import SampleRequest


@dataclass(frozen=True, eq=False)
class JetSource:
    """Jets that can be read in chunks.

    Attributes:
        parts: For each file by its name, a reader of the given columns, the factor on its weights, and its events.
        columns: The columns that the jets have.
        digest: It stands for the jets.
        info: The merged record; other people's trees have none.
    """

    parts: Mapping[str, tuple[Callable[[Sequence[str]], Iterator[ak.Array]], float, int]]
    columns: frozenset[str]
    digest: str
    info: NtupleInfo | None = None

    def chunks(self, columns: Sequence[str]) -> Iterator[ak.Array]:
        """The jets with at least these columns."""
        seen = {name: [np.empty(0, np.uint64)] for name in self.parts}
        # With fewer numbers, jets can be alike by chance.
        known = len(self.parts) > 1 and len(self.columns & {"pt", "eta", "phi", "mass"}) > 2

        def noted(name: str, jets: ak.Array) -> ak.Array:
            if known:
                seen[name].append(fingerprints(jets))
            return jets

        yield from merged_jets(
            (map(partial(noted, name), read(sorted({*columns, *IDENTIFYING}))), scale, events)
            for name, (read, scale, events) in self.parts.items()
        )
        refuse_shared(
            {name: np.concatenate(parts) for name, parts in seen.items()}, "jets", LEAST_COMMON_SHARE
        )


def in_memory_source(ntuple: Ntuple) -> JetSource:
    columns = frozenset(ntuple.jets.fields)
    photon = ("photon_pt", "photon_eta") if ntuple.info.process in WITH_BOSON else ()
    if missing := [
        name for name in ("event", "weight", "label", "pt", "eta", *photon) if name not in columns
    ]:
        raise InputError(f"the {ntuple.info.process} ntuple lacks the columns {', '.join(missing)}")

    def read(_: Sequence[str]) -> Iterator[ak.Array]:
        return (
            ntuple.jets[start : start + JETS_PER_CHUNK] for start in range(0, len(ntuple), JETS_PER_CHUNK)
        )

    return JetSource(
        {"": (read, 1.0, 0)}, columns, digest(jets_digest(ntuple.jets), ntuple.info), ntuple.info
    )


def generated_source(request: SampleRequest, ntuples: Mapping[str, Path]) -> JetSource:
    """The request's ntuple, among those that were produced."""
    path = ntuples.get(request.title)
    if path is None or (info := read_info(path)).inputs != request.info.inputs:
        raise InputError(
            f"{request.title} has not been generated for this plan; give the ntuples that produce returns"
        )
    return JetSource(
        {str(path): (partial(iterate_jets, path), 1.0, 0)}, frozenset(COLUMNS), request.digest, info
    )


def tree_source(files: Sequence[InputFile], branches: BranchMap | None, combine: Combine) -> JetSource:
    """Other people's trees. Without a branch map, they must use our names."""
    first = files[0]
    if combine in ("add", "folders"):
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
        {str(file): (partial(read, file), 1.0, 0) for file in files},
        frozenset({"event", "weight", "label", "multiplicity", *branches.columns}),
        digest([(file.digest, file.inner) for file in files], branches),
    )


def ntuple_source(files: Sequence[InputFile], combine: Combine) -> JetSource:
    """Our own ntuples, once it is checked that they may be merged."""
    infos = {}
    for file in files:
        if file.info is None:
            raise InputError(f"{file}: not a jettopics ntuple, which {files[0]} is")
        infos[file.path] = file.info
    _check_mergeable(infos, combine)
    merged, scales = combine_files(infos, combine)
    lowest = min(infos.values(), key=lambda info: info.source.get("generator", {}).get("pthat_min", 0))
    merged = merged.model_copy(update={"source": lowest.source})
    parts = {
        str(path): (partial(iterate_jets, path), scales[path], info.events) for path, info in infos.items()
    }
    return JetSource(
        parts, frozenset(COLUMNS), digest([file.digest for file in files], list(scales.values())), merged
    )


def _check_mergeable(infos: dict[Path, NtupleInfo], combine: Combine) -> None:
    (first_path, first), *_ = infos.items()
    holders: dict[tuple[int | str, str], Path] = {}
    for path, info in infos.items():
        pair = f"{first_path} and {path}"
        # One seed gives other events in another slice.
        of_slice = digest(generator_settings(info)) * (combine in ("add", "folders"))
        for events in info.seeds or info.inputs:
            if (holder := holders.setdefault((events, of_slice), path)) != path:
                raise InputError(f"{holder} and {path} hold the same events: they share a seed or an input")
        # Files that were calibrated one by one differ in `ambient` by chance.
        jets = [
            {"process": side.process, **side.settings.model_dump(mode="json", exclude={"ambient"})}
            for side in (first, info)
        ]
        if changed := list(differences(*jets)):
            raise InputError(
                f"{pair} hold different kinds of jet ({'; '.join(changed[:3])}), and cannot be merged"
            )
        changed = list(differences(generator_settings(first), generator_settings(info)))
        if changed and combine == "auto":
            raise InputError(
                f'{pair} come from different runs ({"; ".join(changed[:3])}); set combine = "add" to add them by '
                'cross-section, as slices, or combine = "pool" to mix them as they are'
            )
