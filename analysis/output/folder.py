"""An output folder: one writer at a time, and nothing in it is ever lost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from .progress import Progress


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold `folder` alone. The system drops the lock if the process is killed."""
    if folder.is_file():
        raise NotADirectoryError(f"{folder}: is a file, but the output needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise BlockingIOError(
            f"{folder}: another run is writing here; wait for it, or choose another place"
        ) from error
    try:
        yield
    finally:
        lock.release()


class Archive:
    """Where one run puts aside the earlier results that it would otherwise replace."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder, self._progress = folder, progress

    @cached_property
    def _place(self) -> Path:
        taken = [int(path.name) for path in self._folder.glob("previous/*") if path.name.isdecimal()]
        place = self._folder / "previous" / str(max(taken, default=0) + 1)
        self._progress.say(f"Earlier results with other settings are kept in {place}.")
        return place

    def put_aside(self, path: Path) -> None:
        if path.exists():
            target = self._place / path.relative_to(self._folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
