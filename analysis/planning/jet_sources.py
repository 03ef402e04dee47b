"""A sample of single jets from one or more ntuples or jet trees, merged with the right weights."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import awkward as ak
import numpy as np

from jettopics.reconstruction import InputError, Ntuple, NtupleInfo, read_info
from jettopics.reconstruction.foreign.expressions import is_true, parse
from jettopics.reconstruction.foreign.storage import nearest
from jettopics.reconstruction.info import differences
from jettopics.reconstruction.ntuple import COLUMNS, JETS_PER_CHUNK, TRUE_COLUMNS, iterate_jets, jets_digest
from jettopics.reconstruction.outline import IDENTIFYING, LEAST_COMMON_SHARE, fingerprints
from jettopics.reconstruction.repeats import refuse_shared
from jettopics.reconstruction.runs import Combine, combine_files, generator_settings, merged_jets
from jettopics.reconstruction.settings import WITH_BOSON

from ..runtime.digests import digest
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
        notes: What the user should know of how they are read.
        left_out: How many jets the last reading has left out, by the reason.
        counted: The expression by which a tree gives the multiplicity, or the true one if it has that.
    """

    parts: Mapping[str, tuple[Callable[[Sequence[str]], Iterator[ak.Array]], float, int]]
    columns: frozenset[str]
    digest: str
    info: NtupleInfo | None = None
    notes: tuple[str, ...] = ()
    left_out: Counter[str] = field(default_factory=Counter)
    counted: str | None = None

    def chunks(self, columns: Sequence[str]) -> Iterator[ak.Array]:
        """The jets with at least these columns."""
        self.left_out.clear()
        seen = {name: [np.empty(0, np.uint64)] for name in self.parts}
        # With fewer numbers, jets can be alike by chance.
        known = len(self.parts) > 1 and len(self.columns & {"pt", "eta", "phi", "mass"}) > 2

        def noted(name: str, jets: ak.Array) -> ak.Array:
            if known:
                # Misses are all alike.
                seen[name].append(
                    fingerprints(jets)[np.asarray(jets["pt"]) > 0 if "pt" in jets.fields else slice(None)]
                )
            return jets

        yield from merged_jets(
            (map(partial(noted, name), read(sorted({*columns, *IDENTIFYING}))), scale, events)
            for name, (read, scale, events) in self.parts.items()
        )
        refuse_shared(
            {name: np.concatenate(parts) for name, parts in seen.items()}, "jets", LEAST_COMMON_SHARE
        )


def with_cut(source: JetSource, cut: str) -> JetSource:
    """Those of an ntuple's jets for which an expression in its columns holds."""
    expression = parse(cut)
    if unknown := [name for name in expression.names if name not in source.columns]:
        raise InputError(
            f"the cut names {unknown[0]!r}, which is no column; the nearest are {nearest(unknown[0], source.columns)}"
        )

    def cut_from(
        read: Callable[[Sequence[str]], Iterator[ak.Array]], columns: Sequence[str]
    ) -> Iterator[ak.Array]:
        for jets in read([*columns, *expression.names]):
            if getattr(passes := is_true(expression.evaluate(jets)), "ndim", 0) != 1:
                raise InputError(f"the cut {cut!r} must give one answer for each jet")
            yield jets[passes]

    parts = {name: (partial(cut_from, read), *rest) for name, (read, *rest) in source.parts.items()}
    return replace(source, parts=parts, digest=digest(source.digest, cut))  # type: ignore[arg-type]


def ntuple_columns(info: NtupleInfo) -> frozenset[str]:
    return frozenset(COLUMNS + TRUE_COLUMNS * bool(info.source.get("detector")))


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
        {str(path): (partial(iterate_jets, path), 1.0, 0)}, ntuple_columns(info), request.digest, info
    )


def ntuple_source(files: Sequence[InputFile], combine: Combine) -> JetSource:
    """Our own ntuples, once it is checked that they may be merged."""
    infos, locations = {}, {Path(str(file.path)): file.path for file in files}
    for file in files:
        if file.info is None:
            raise InputError(f"{file}: not a jettopics ntuple, which {files[0]} is")
        infos[Path(str(file.path))] = file.info
    _check_mergeable(infos, combine)
    merged, scales = combine_files(infos, combine)
    lowest = min(infos.values(), key=lambda info: info.source.get("generator", {}).get("pthat_min", 0))
    merged = merged.model_copy(update={"source": lowest.source})
    parts = {
        str(path): (partial(iterate_jets, locations[path]), scales[path], info.events)
        for path, info in infos.items()
    }
    return JetSource(
        parts, ntuple_columns(merged), digest([file.digest for file in files], list(scales.values())), merged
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
