"""How the weights and cross-sections of several files combine."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import awkward as ak

from .info import NtupleInfo, pool_infos
from .selection import Cut


@dataclass(frozen=True)
class FileRecord:
    """The bookkeeping of one event file."""

    path: Path
    info: NtupleInfo


def combine_files(parts: Sequence[FileRecord]) -> tuple[NtupleInfo, dict[Path, float]]:
    """The record of all the files, and the factor for the weights of each.

    Files whose cross-sections agree are one run and are pooled. Runs are added, each with its weights scaled
    by σ/Σw.
    """
    pooled = pool_infos([part.info for part in parts])
    unscaled = {part.path: 1.0 for part in parts}
    known = [part for part in parts if part.info.picobarn]
    runs: list[list[FileRecord]] = []
    # Each run is founded by its best estimate, so that a small file cannot bridge two runs.
    for part in sorted(known, key=lambda part: _relative_variance(part.info)):
        nearest = min(runs, key=lambda run: disagreement(run[0].info, part.info), default=None)
        if nearest and disagreement(nearest[0].info, part.info) < 1:
            nearest.append(part)
        else:
            runs.append([part])
    if len(runs) < 2:
        sizes = [math.sqrt(part.info.sum_of_squared_weights / part.info.events) for part in parts]
        if max(sizes) > 100 * min(sizes):
            note = "The files' weights differ more than a hundredfold, so some files hardly count."
            pooled = pooled.model_copy(update={"notes": (*pooled.notes, note)})
        return pooled, unscaled
    if len(known) < len(parts):
        note = (
            "The files' cross-sections disagree, and not all have one: their weights are mixed as they are."
        )
        return pooled.model_copy(update={"cross_section": None, "notes": (*pooled.notes, note)}), unscaled

    total, scales = add_runs([[part.info for part in run] for run in runs])
    listed = (
        f"{pool_infos([part.info for part in run]).cross_section:.4g} pb in {run[0].path.name}"
        for run in runs
    )
    note = (
        f"The files are from runs with different cross-sections ({', '.join(listed)}). They are added, with "
        "weights in pb, which is right only if the runs do not overlap, as with slices of p̂T."
    )
    by_path = {part.path: scale for run, scale in zip(runs, scales, strict=True) for part in run}
    return total.model_copy(update={"notes": (*pooled.notes, note)}), by_path


def add_runs(runs: Sequence[Sequence[NtupleInfo]]) -> tuple[NtupleInfo, list[float]]:
    """The record of runs that do not overlap, with weights in pb, and each run's factor σ/Σw for that."""
    pooled = [pool_infos(run) for run in runs]
    scales, scaled = [info.picobarn or 0 for info in pooled], []
    for info, scale in zip(pooled, scales, strict=True):
        flow = [Cut(name=cut.name, count=cut.count, weight=scale * cut.weight) for cut in info.cut_flow]
        sums = {
            "sum_of_weights": info.cross_section,
            "sum_of_squared_weights": scale**2 * info.sum_of_squared_weights,
        }
        scaled.append(info.model_copy(update={"cut_flow": flow, **sums}))
    total = pool_infos(scaled)
    return total.model_copy(update={"cross_section": total.sum_of_weights}), scales


def merged_jets(parts: Iterable[tuple[Iterable[ak.Array], float, int]]) -> Iterator[ak.Array]:
    """The jets of several files, each given with the factor on its weights and its events (0 if unknown).

    Event numbers continue from file to file.
    """
    first_event = 0
    for chunks, scale, events in parts:
        for jets in chunks:
            events = max(events, 1 + int(ak.max(jets["event"], initial=0, mask_identity=False)))
            jets["event"], jets["weight"] = jets["event"] + first_event, jets["weight"] * scale
            yield jets
        first_event += events


def _relative_variance(info: NtupleInfo) -> float:
    """About that of a cross-section: one over the effective number of events."""
    return max(info.sum_of_squared_weights / info.sum_of_weights**2, 1 / info.events)


def disagreement(first: NtupleInfo, second: NtupleInfo) -> float:
    """|ln σ₁/σ₂| in units of what two files of one run can differ by: 5% and five standard deviations."""
    allowed = 0.05 + 5 * math.sqrt(_relative_variance(first) + _relative_variance(second))
    return abs(math.log((first.cross_section or 1) / (second.cross_section or 1))) / allowed
