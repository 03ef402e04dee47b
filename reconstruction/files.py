"""From many event files to one ntuple."""

import os
import pickle
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

import awkward as ak
import numpy as np

from .errors import InputError, located
from .events import EventBatch
from .info import NtupleInfo
from .ntuple import ntuple_writer, refuse_other_ntuple
from .pipeline import stream_jets
from .processes import process_pool, shared_map, worker_count
from .readers import read_events
from .repeats import event_fingerprints, file_fingerprint, refuse_shared
from .runs import Combine, combine_files, merged_jets
from .settings import JetSettings, Process
from .subtraction.calibration import with_ambient

AnyPath = str | os.PathLike[str]
# Reading takes about a third of the time, so one reader keeps this many workers busy.
WORKERS_PER_READER = 3


def reconstruct_files(
    paths: AnyPath | Iterable[AnyPath],
    process: Process,
    out: AnyPath,
    settings: JetSettings = JetSettings(),
    *,
    weight: str | None = None,
    combine: Combine = "auto",
    skip_bad: bool = False,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> NtupleInfo:
    """Find the jets in event files and write them to the ntuple `out`, in bounded memory.

    Event numbers continue from file to file, in the order given. The files of one run keep their weights.
    Slices of p̂T are added: each weight is multiplied by its slice's cross-section over its sum of weights.

    Args:
        paths: The event files, of any formats that `read_events` knows.
        process: The selection.
        out: The ROOT file to write. It appears only when it is complete.
        settings: Jet finding and cuts.
        weight: The name or position of the event weight to use; by default, the nominal one.
        combine: "pool" if the files are one run, "add" if each is a slice, or "folders" if each folder holds one.
            With "auto" the files must show it, by the p̂T of their events.
        skip_bad: Leave out whole files that cannot be read, and list them in the result's `skipped`.
        workers: How many processes to use; by default, one per core. The result does not depend on it.
        overwrite: Replace `out` even if it was made from other files or with other settings.
        progress: Called with the number of files done and their total.

    Returns:
        The ntuple's record, whose `notes` say how the files were understood.

    Raises:
        InputError: A file is refused, or no jet is selected.
        OSError: A file cannot be opened, or `out` holds something else.
    """
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    out = Path(out)
    _check_arguments(files, out, skip_bad)
    if combine not in get_args(Combine):
        raise InputError(f"combine must be one of {', '.join(get_args(Combine))}, not {combine!r}")
    stated = {"weight": weight, "combine": None if combine == "auto" or len(files) == 1 else combine}
    identity = {
        "inputs": tuple(str(path.resolve()) for path in files),
        "source": {key: value for key, value in stated.items() if value is not None},
    }
    settings, notes = with_ambient(files[0], process, settings)
    if not overwrite:
        refuse_other_ntuple(out, NtupleInfo(process=process, settings=settings).model_copy(update=identity))

    out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the output, since the system's temporary folder may live in memory.
    with tempfile.TemporaryDirectory(prefix=".reconstructing-", dir=out.parent) as folder:
        job = _Job(process, settings, weight, Path(folder))
        parts, skipped = _reconstruct_all(job, files, workers, skip_bad, progress or (lambda done, of: None))
        refuse_shared({part.path: part.fingerprints for part in parts}, "events")
        info, scales = combine_files({part.path: part.info for part in parts}, combine)
        info = info.model_copy(update={**identity, "skipped": skipped, "notes": (*info.notes, *notes)})
        if not info.jets:
            others = f" and {len(files) - 1} more" if len(files) > 1 else ""
            raise InputError(" ".join([f"{files[0]}{others}: {info.why_empty()}.", *info.notes]))
        with ntuple_writer(out) as writer:
            for jets in merged_jets((part.jets(), scales[part.path], part.info.events) for part in parts):
                writer.extend(jets)
            writer.finish(info)
    return info


def refuse_repeated(paths: Iterable[Path | str]) -> None:
    """Raise InputError if a sample lists one file twice, under any names."""
    seen = set()
    for path in paths:
        if (whole := path.resolve() if isinstance(path, Path) else path) in seen:
            raise InputError(f"{path}: the file is given twice, so its jets would count twice")
        seen.add(whole)


def _check_arguments(files: Sequence[Path], out: Path, skip_bad: bool) -> None:
    if not files:
        raise InputError("no event file is given")
    if not skip_bad:
        for path in files:
            path.open("rb").close()
    refuse_repeated(files)
    if out.resolve() in {path.resolve() for path in files}:
        raise InputError(f"{out}: the output is one of the event files; choose another name")


@dataclass(frozen=True)
class _Part:
    """What one file gave. Its jets wait in `spill` until every file's weight and first event are known."""

    path: Path
    info: NtupleInfo
    fingerprints: np.ndarray
    spill: Path

    def jets(self) -> Iterator[ak.Array]:
        with self.spill.open("rb") as spill:
            while spill.peek(1):
                yield pickle.load(spill)
        self.spill.unlink()


@dataclass(frozen=True)
class _Job:
    """What is the same for every file."""

    process: Process
    settings: JetSettings
    weight: str | None
    folder: Path

    def run(self, number: int, path: Path, mapped: Callable[..., Any] = map) -> _Part | InputError | OSError:
        """The file's jets, or what is wrong with it. Failures that are not the file's are raised."""
        faults: list[InputError | OSError] = []
        fingerprints = [np.empty(0, np.uint64)]

        def batches() -> Iterator[EventBatch]:
            try:
                for batch in read_events(
                    path, weight=self.weight, charged=self.settings.constituents == "charged"
                ):
                    fingerprints.append(event_fingerprints(batch))
                    yield batch
            except (InputError, OSError) as fault:
                faults.append(fault)

        spill_path = self.folder / str(number)
        with spill_path.open("wb") as spill, located(path):
            info = stream_jets(
                batches(), self.process, self.settings, partial(pickle.dump, file=spill), mapped
            )
        if faults:
            return faults[0]
        found = np.concatenate(fingerprints)
        return _Part(path, info, found if len(found) else file_fingerprint(path), spill_path)


def _reconstruct_all(
    job: _Job,
    files: Sequence[Path],
    workers: int | None,
    skip_bad: bool,
    progress: Callable[[int, int], None],
) -> tuple[list[_Part], dict[str, str]]:
    parts, skipped = [], {}
    progress(0, len(files))
    with closing(_outcomes(job, files, workers)) as outcomes:
        for done, (path, outcome) in enumerate(zip(files, outcomes, strict=True), start=1):
            if isinstance(outcome, _Part):
                parts.append(outcome)
            elif skip_bad:
                skipped[str(path)] = getattr(outcome, "strerror", str(outcome).removeprefix(f"{path}: "))
            else:
                raise outcome
            progress(done, len(files))
    if not parts:
        raise InputError(f"none of the files can be read; the first is {files[0]}: {skipped[str(files[0])]}")
    return parts, skipped


def _outcomes(
    job: _Job, files: Sequence[Path], workers: int | None
) -> Generator[_Part | InputError | OSError]:
    if (count := worker_count(workers)) == 1:
        yield from map(job.run, range(len(files)), files, strict=True)
    elif len(files) <= max(count // WORKERS_PER_READER, 1):
        with process_pool(count) as pool:
            yield from (job.run(*numbered, partial(shared_map, pool, count)) for numbered in enumerate(files))
    else:
        with process_pool(min(count, len(files))) as pool:
            yield from (
                done.result() for done in [pool.submit(job.run, *numbered) for numbered in enumerate(files)]
            )
