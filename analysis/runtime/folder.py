"""An output folder: one writer at a time, who touches only files that we wrote and that are unchanged since."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import SoftFileLease, Timeout

from jettopics.reconstruction.atomic import atomic_path

from .digests import file_digest

log = logging.getLogger("jettopics")

RESULTS, FIGURES, REPORT, HEPDATA, HISTOGRAMS = (
    "results.json",
    "figures",
    "report.html",
    "hepdata",
    "histograms.root",
)
TABLE_FOLDER = "tables"
# A writer renews its lock every second. One that has not done so for this long is taken to be dead.
LEASE_SECONDS = 15.0
# Seeing that of a lock from another machine takes a little longer. One from this machine is judged at once.
WAIT_SECONDS = 18.0


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold `folder` alone. A lease needs no flock, which many cluster file systems lack, and survives no kill."""
    folder.mkdir(parents=True, exist_ok=True)
    lease = SoftFileLease(
        folder / "lock", lease_duration=LEASE_SECONDS, heartbeat_interval=LEASE_SECONDS / 15
    )
    try:
        lease.acquire(timeout=WAIT_SECONDS)
    except Timeout as error:
        raise BlockingIOError(
            f"{folder.parent}: another run is writing here; wait, or choose another place"
        ) from error
    try:
        yield
    finally:
        lease.release()


def new_archive(folder: Path) -> Path:
    """The next free `previous/N` of a folder, of which the user is told."""
    taken = [int(path.name) for path in folder.glob("previous/*") if path.name.isdecimal()]
    archive = folder / "previous" / str(max(taken, default=0) + 1)
    log.warning("Earlier results with other settings are kept in %s.", archive)
    return archive


class Folder:
    """A folder that this process holds. Files are made in `staging`, and then installed.

    Attributes:
        inputs: The digests of the study's input files, which stay where they are even if we wrote them.
    """

    def __init__(self, path: Path, inputs: set[str]) -> None:
        self.path, self.inputs, self.staging = path, inputs, path / ".jettopics" / "staging"
        self._list = path / ".jettopics" / "written.json"
        self._written: dict[str, list[str]] = (
            json.loads(self._list.read_bytes()) if self._list.exists() else {}
        )
        if not self._list.exists():
            self._record({name: path / name for name in self._unlisted_output()})

    def _unlisted_output(self) -> list[str]:
        """What we wrote where there is no list: the results first, then their figures, and the report last."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            inputs = json.loads((self.path / RESULTS).read_bytes())["provenance"]["inputs"]
            first = last = (self.path / RESULTS).stat().st_mtime
            with suppress(OSError):
                last = max(first, (self.path / REPORT).stat().st_mtime)
            published = self._files([RESULTS, REPORT, HISTOGRAMS, FIGURES, HEPDATA, TABLE_FOLDER])
            ntuples = [
                name for name in self._files(["ntuples"]) if "sha256" not in inputs.get(name, ["sha256"])
            ]
            return [name for name in published if first <= (self.path / name).stat().st_mtime <= last] + [
                name for name in ntuples if (self.path / name).stat().st_mtime <= first
            ]
        return []

    def _files(self, names: Iterable[str], root: Path | None = None) -> list[str]:
        root = root or self.path
        paths = (path for name in names for path in (root / name, *(root / name).rglob("*")))
        return [path.relative_to(root).as_posix() for path in paths if path.is_file()]

    def _record(self, files: Mapping[str, Path]) -> None:
        """List these as ours. The digest before stays, in case we are killed before that file is replaced."""
        for name, path in files.items():
            self._written[name] = [*self._written.get(name, [])[-1:], file_digest(path)]
        with atomic_path(self._list) as scratch:
            scratch.write_text(json.dumps(self._written))

    def is_free(self, name: str) -> bool:
        """Whether there is no such file, or one that we may replace."""
        path = self.path / name
        if not path.exists():
            return not (path.is_symlink() or path.parent.is_file())
        return (
            name in self._written
            and path.is_file()
            and file_digest(path) in set(self._written[name]) - self.inputs
        )

    def require(self, name: str) -> None:
        """Refuse to go on if a file that later steps will read by its name is in the way."""
        if not self.is_free(name):
            raise FileExistsError(
                f"{self.path / name}: this is an input, or not as jettopics wrote it; move it, or choose another folder"
            )

    @cached_property
    def _archive(self) -> Path:
        return new_archive(self.path)

    def put_aside(self, *names: str) -> None:
        """Move those of these files, and of the files in these folders, that are ours to `previous/N`."""
        for name in filter(self.is_free, self._files(names)):
            (self._archive / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(self._archive / name)

    def install(self) -> None:
        """Move in all that is staged. Where another file is in the way, ours goes into the folder `new`."""
        targets: dict[str, Path] = {}
        submission = self._files([HEPDATA], self.staging)
        singles = [[name] for name in self._files(["."], self.staging) if name not in submission]
        # A submission describes its tables, so they stay together.
        for group in (submission, *singles):
            place = ""
            while taken := [name for name in group if not self.is_free(place + name)]:
                theirs, ours = (self.path / place / folder / taken[0] for folder in ("", "new"))
                log.warning("%s is yours, and stays. Ours is %s.", theirs, ours)
                place += "new/"
            targets |= {place + name: self.staging / name for name in group}
        self._record(targets)
        for name, path in targets.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, self.path / name)


def newest_report(out: Path) -> Path:
    """Where the report was just written, which is under `new` if a user's file had its name."""
    reports = [*out.glob(REPORT), *out.glob(f"new/**/{REPORT}")]
    return max(reports, key=lambda path: path.stat().st_mtime, default=out / REPORT)


@contextmanager
def output_folder(out: str | Path | Folder, inputs: Mapping[str, Mapping[str, Any]] = {}) -> Iterator[Folder]:
    """`out` for this process alone, unless it is held already. `inputs` are those of the study's record."""
    if isinstance(out, Folder):
        yield out
        return
    if Path(out).is_file():
        raise NotADirectoryError(f"{out}: is a file, but the output needs a folder")
    with locked(Path(out) / ".jettopics"):
        folder = Folder(Path(out), {record.get("sha256", "") for record in inputs.values()})
        shutil.rmtree(folder.staging, ignore_errors=True)
        folder.staging.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder.staging)
