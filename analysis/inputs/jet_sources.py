"""A sample of single jets from one or more ntuples or jet trees, merged with the right weights."""

from __future__ import annotations

import glob
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import awkward as ak

from jettopics.reconstruction import Ntuple, NtupleInfo, read_info
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.files import refuse_repeated
from jettopics.reconstruction.foreign import BranchMap, read_foreign_jets
from jettopics.reconstruction.info import differences, pool_infos
from jettopics.reconstruction.ntuple import (
    COLUMNS,
    JETS_PER_CHUNK,
    is_ntuple,
    is_root,
    iterate_jets,
    open_root,
)
from jettopics.reconstruction.runs import disagreement

from ..histograms import split_source
from ..study.model import Combine


@dataclass(frozen=True)
class JetSource:
    """Jets that can be read in chunks.

    Attributes:
        parts: For each file, a reader of the given columns, and the factor on its weights.
        columns: The columns that the jets have.
        info: The merged record; other people's trees have none.
        picobarn: The cross-section that a weight of 1 stands for, if known.
    """

    name: str
    parts: Sequence[tuple[Callable[[Sequence[str]], Iterator[ak.Array]], float]]
    columns: frozenset[str]
    info: NtupleInfo | None = None
    picobarn: float | None = None

    def chunks(self, columns: Sequence[str]) -> Iterator[ak.Array]:
        """The jets with at least these columns. Event numbers continue from part to part."""
        first_event = 0
        for read, scale in self.parts:
            last_event = first_event
            for jets in read(columns):
                jets["event"], jets["weight"] = jets["event"] + first_event, jets["weight"] * scale
                last_event = max(last_event, int(ak.max(jets["event"], initial=0, mask_identity=False)))
                yield jets
            first_event = last_event + 1


def expand(names: Sequence[str]) -> list[str]:
    """File names with their wildcards expanded, each file once."""
    found = []
    for name in names:
        # Path.glob takes no absolute patterns.
        path, inner = split_source(name)
        matches = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
        found += [match if inner is None else f"{match}:{inner}" for match in matches] or [name]
    refuse_repeated(map(Path, found))
    return found


def _tree_branches(path: Path, tree: str) -> set[str]:
    """The branches of a tree, or none if the file has no such tree."""
    if not (path.is_file() and is_root(path)):
        return set()
    with open_root(path) as file:
        is_tree = file.classnames(cycle=False).get(tree, "").endswith(("TTree", "RNTuple"))
        return set(file[tree].keys()) if is_tree else set()


def holds_tree(source: str) -> bool:
    """Whether `FILE:NAME` is a tree, or `FILE` has one called `jets`."""
    path, tree = split_source(source)
    return bool(_tree_branches(path, tree or "jets"))


def _own_branches(source: str) -> BranchMap:
    """The branch map of a tree that uses our names."""
    path, tree = split_source(source)
    names = _tree_branches(path, tree or "jets") & set(BranchMap.model_fields) - {"tree", "unit"}
    if not names & {"multiplicity", "constituent_pt"}:
        raise InputError(
            f"{source}: the tree has no branch called multiplicity; name its branches in a study file, "
            "under [systems.NAME.branches]"
        )
    return BranchMap.model_validate({"tree": tree or "jets", **{name: name for name in names}})


def jet_source(given: Sequence[str] | Ntuple, branches: BranchMap | None, combine: Combine) -> JetSource:
    """Open a sample's files, and check that they may be merged."""
    if isinstance(given, Ntuple):
        reader = partial(_in_memory, given)
        return JetSource(
            f"the {given.info.process} ntuple",
            [(reader, 1.0)],
            frozenset(COLUMNS),
            given.info,
            given.info.picobarn,
        )
    names = expand(given)
    paths = [split_source(name)[0] for name in names]
    name = names[0] + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    if branches is None and not is_ntuple(paths[0]):
        branches = _own_branches(names[0])
    if branches is not None:
        if combine == "add":
            raise InputError(
                f"{name}: jet trees have no cross-sections to add them by; put those in their weights"
            )
        columns = frozenset({"event", "weight", "label", "multiplicity", *branches.columns})
        return JetSource(name, [(partial(_foreign, source, branches), 1.0) for source in names], columns)

    infos = [read_info(path) for path in paths]
    _check_mergeable(paths, infos, combine)
    readers, merged = [partial(iterate_jets, path) for path in paths], pool_infos(infos)
    if combine != "add":
        return JetSource(name, [(read, 1.0) for read in readers], frozenset(COLUMNS), merged, merged.picobarn)
    scales = []
    for path, info in zip(paths, infos, strict=True):
        if (scale := info.picobarn) is None:
            raise InputError(f"{path}: it records no cross-section, so it cannot be added as a slice")
        scales.append(scale)
    return JetSource(name, list(zip(readers, scales, strict=True)), frozenset(COLUMNS), merged, 1.0)


def _in_memory(ntuple: Ntuple, _: Sequence[str]) -> Iterator[ak.Array]:
    return (ntuple.jets[start : start + JETS_PER_CHUNK] for start in range(0, len(ntuple), JETS_PER_CHUNK))


def _foreign(source: str, branches: BranchMap, _: Sequence[str]) -> Iterator[ak.Array]:
    path, tree = split_source(source)
    return read_foreign_jets(path, branches.model_copy(update={"tree": tree or branches.tree}))


def _check_mergeable(paths: list[Path], infos: list[NtupleInfo], combine: Combine) -> None:
    first = infos[0]
    holders: dict[int | str, Path] = {}
    for path, info in zip(paths, infos, strict=True):
        pair = f"{paths[0]} and {path}"
        for events in info.seeds if info.seeds else info.inputs:
            if events in holders and combine != "add":
                raise InputError(
                    f"{holders[events]} and {path} hold the same events: they share a seed or an input"
                )
            holders[events] = path
        jets = [{"process": side.process, **side.settings.model_dump(mode="json")} for side in (first, info)]
        if changed := list(differences(*jets)):
            raise InputError(
                f"{pair} hold different kinds of jet ({'; '.join(changed[:3])}), and cannot be merged"
            )
        if combine != "auto":
            continue
        changed = list(differences(_physics(first), _physics(info)))
        if first.picobarn and info.picobarn and disagreement(first, info) > 1:
            changed.append(f"cross-section: {first.cross_section:.4g} against {info.cross_section:.4g} pb")
        if changed:
            raise InputError(
                f'{pair} come from different runs ({"; ".join(changed[:3])}); set combine = "add" to add them by '
                'cross-section, as slices, or combine = "pool" to mix them as they are'
            )


def _physics(info: NtupleInfo) -> dict[str, object]:
    """The source without the early stopping, which weights undo."""
    generator = {key: value for key, value in info.source.get("generator", {}).items() if key != "shortcuts"}
    return {**info.source, "generator": generator}
