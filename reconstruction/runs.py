"""How the weights and cross-sections of several files combine."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import awkward as ak

from .errors import InputError
from .info import NtupleInfo, pool_infos
from .selection import Cut

Combine = Literal["auto", "pool", "add", "folders"]
# So many hard scatterings of a file show its range of p̂T.
FEWEST_PTHATS = 30
# Two files of one run fail the comparison of their p̂T this often.
LEAST_P_VALUE = 1e-6
# Of the beam energy, which files round in different ways.
SAME_ENERGY = 0.01


def combine_files(infos: Mapping[Path, NtupleInfo], combine: Combine) -> tuple[NtupleInfo, dict[Path, float]]:
    """The record of all the files, and the factor for the weights of each.

    The files of one run are pooled. Runs are added, each with its weights scaled by σ/Σw.

    Raises:
        InputError: If the files do not belong together, or if neither they nor `combine` tell which are one run.
    """
    _check_alike(infos, combine)
    runs, pooled = _runs(infos, combine), pool_infos(list(infos.values()))
    if len(runs) == 1:
        sizes = [math.sqrt(info.sum_of_squared_weights / max(info.events, 1)) for info in infos.values()]
        notes = ["The files' weights differ more than a hundredfold, so some files hardly count."] * (
            max(sizes) > 100 * min(sizes)
        )
        return pooled.model_copy(update={"notes": (*pooled.notes, *notes)}), dict.fromkeys(infos, 1.0)
    total, scales = _add_runs([[infos[path] for path in run] for run in runs])
    listed = (
        f"{pool_infos([infos[path] for path in run]).cross_section:.4g} pb in {run[0].name}" for run in runs
    )
    note = f"The files are {len(runs)} slices, which are added with weights in pb: {', '.join(listed)}."
    by_path = {path: scale for run, scale in zip(runs, scales, strict=True) for path in run}
    return total.model_copy(update={"notes": (*pooled.notes, note), "pthat": (), "run": None}), by_path


def _check_alike(infos: Mapping[Path, NtupleInfo], combine: Combine) -> None:
    known = [path for path, info in infos.items() if info.picobarn]
    if unknown := [path for path, info in infos.items() if not info.picobarn]:
        if known:
            raise InputError(
                f"{known[0]} records a cross-section and {unknown[0]} does not, so their weights cannot be mixed"
            )
        if combine in ("add", "folders") and len(infos) > 1:
            raise InputError(f"{unknown[0]}: it records no cross-section, so it cannot be added as a slice")
    energies = sorted((energy, path) for path, info in infos.items() if (energy := collision_energy(info)))
    if energies and energies[-1][0] > (1 + SAME_ENERGY) * energies[0][0]:
        found = " and ".join(f"{path} at {energy:g} GeV" for energy, path in (energies[0], energies[-1]))
        raise InputError(f"{found} are collisions of different energies, and cannot be mixed")


def collision_energy(info: NtupleInfo) -> float | None:
    return info.sqrt_s or info.source.get("generator", {}).get("sqrt_s")


def _runs(infos: Mapping[Path, NtupleInfo], combine: Combine) -> list[list[Path]]:
    if combine == "pool":
        return [list(infos)]
    if not any(info.picobarn for info in infos.values()):
        (first, one), *others = infos.items()
        if slices := [path for path, info in others if _relation(one, info) == "slices"]:
            raise InputError(
                f"{first} and {slices[0]} are slices of p̂T, but record no cross-sections to add them by; "
                'if their weights hold those, set combine to "pool"'
            )
        return [list(infos)]
    runs: list[list[Path]] = []
    for path, info in infos.items():
        if combine == "folders":
            own = [run for run in runs if run[0].absolute().parent == path.absolute().parent]
        else:
            relations = [_relation(infos[run[0]], info) for run in runs]
            own = [run for run, relation in zip(runs, relations, strict=True) if relation == "same"]
            for run, relation in zip(runs, relations, strict=True):
                if (
                    combine == "add"
                    and not relation
                    and min(len(info.pthat), len(infos[run[0]].pthat)) >= FEWEST_PTHATS
                ):
                    raise InputError(
                        f"{run[0]} and {path} overlap in p̂T, so adding them would count jets twice"
                    )
            if combine == "auto" and not own and None in relations:
                raise InputError(
                    f"{runs[relations.index(None)][0]} and {path} do not show whether they are one run or "
                    "slices of p̂T; "
                    'set combine to "pool" for parts of one run, to "add" for one slice each, or to "folders" for '
                    "one slice in each folder"
                )
        if own:
            own[0].append(path)
        else:
            runs.append([path])
    return runs


def generator_settings(info: NtupleInfo) -> dict[str, object]:
    """The source without what weights undo: the early stopping, and how its own files were combined."""
    generator = {key: value for key, value in info.source.get("generator", {}).items() if key != "shortcuts"}
    return {**info.source, "generator": generator, "combine": None}


def _relation(first: NtupleInfo, second: NtupleInfo) -> Literal["same", "slices"] | None:
    """What their recorded settings or hard scatterings show. Close cross-sections show nothing."""
    if first.source.get("generator") and generator_settings(first) == generator_settings(second):
        return "same"
    if first.run and first.run == second.run:
        return "same"
    if min(len(first.pthat), len(second.pthat)) < FEWEST_PTHATS:
        return None
    if max(first.pthat) <= min(second.pthat) or max(second.pthat) <= min(first.pthat):
        return "slices"
    from scipy.stats import ks_2samp

    alike = ks_2samp(first.pthat, second.pthat, method="asymp").pvalue > LEAST_P_VALUE
    return "same" if alike and _disagreement(first, second) < 1 else None


def _add_runs(runs: Sequence[Sequence[NtupleInfo]]) -> tuple[NtupleInfo, list[float]]:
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
    return max(info.sum_of_squared_weights / info.sum_of_weights**2, 1 / max(info.events, 1))


def _disagreement(first: NtupleInfo, second: NtupleInfo) -> float:
    """|ln σ₁/σ₂| in units of what two files of one run can differ by: 5% and five standard deviations."""
    allowed = 0.05 + 5 * math.sqrt(_relative_variance(first) + _relative_variance(second))
    return abs(math.log((first.cross_section or 1) / (second.cross_section or 1))) / allowed
