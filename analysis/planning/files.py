"""A study's input files: what each one is, and a name for it that does not tell where the user keeps it."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from jettopics.reconstruction import NtupleInfo
from jettopics.reconstruction.foreign.storage import PARQUET, is_parquet, listing
from jettopics.reconstruction.locations import Location, as_location, is_address, open_root
from jettopics.reconstruction.ntuple import read_header

from ..histograms import read_with_labels, split_source
from ..histograms.sources import read_as_written
from ..runtime.digests import file_digest
from ..study.loading import with_files
from ..study.model import Study


@dataclass(frozen=True)
class InputFile:
    """`FILE` or `FILE:INNER`, with an ntuple's record and a tree's branches."""

    path: Location
    inner: str | None
    digest: str
    info: NtupleInfo | None
    branches: set[str]

    def __str__(self) -> str:
        return _joined(self.path, self.inner)


class Inputs:
    """Everything that a study names. A file's header is read here, once; its jets only when they are summed.

    Attributes:
        in_memory: Ntuples and histograms, by the names that the study has for them.
        files: The files, by the name in the study. A wildcard gives several.
    """

    def __init__(self, study: Study, in_memory: Mapping[str, Any]) -> None:
        self.in_memory = in_memory
        self.files: dict[str, list[InputFile]] = {}
        self._digests: dict[Path, str] = {}
        # However many variations use a histogram, it is read once.
        self.histograms, self.as_written = cache(read_with_labels), cache(read_as_written)
        with_files(study.model_dump(), self._open)
        self._names: Mapping[Any, Path] = portable_names(self._digests)

    def _open(self, name: str) -> list[str]:
        if name in self.files or name in self.in_memory:
            return [name]
        if remote := re.fullmatch(r"(.*//[^/]*/[^:]*)(?::(.*))?", name) if is_address(name) else None:
            address, inner = as_location(remote[1]), remote[2]
            with open_root(address) as file:
                # A digest would need the whole file.
                identity = f"{file.file.uuid}, {file.file.fEND} bytes"
            self.files[name] = [InputFile(address, inner, identity, *read_header(address, inner or "jets"))]
            return [name]
        pattern, inner = split_source(name)
        # Path.glob takes no absolute patterns.
        matches = [] if pattern.exists() else sorted(glob.glob(str(pattern)))  # noqa: PTH207
        self.files[name] = []
        for path in map(Path, matches or [str(pattern)]):
            self._digests[path] = self._digests.get(path) or file_digest(path)
            header = (
                (None, set(listing(path, PARQUET)[1]))
                if is_parquet(path)
                else read_header(path, inner or "jets")
            )
            self.files[name].append(InputFile(path, inner, self._digests[path], *header))
        return [name]

    @property
    def local(self) -> tuple[Path, ...]:
        return tuple(self._digests)

    def shown(self, name: str) -> list[str]:
        """What results call the files that the study calls `name`."""
        return [
            _joined(self._names.get(file.path, file.path), file.inner) for file in self.files.get(name, ())
        ] or [name]


def _joined(path: Location, inner: str | None) -> str:
    return (path.as_posix() if isinstance(path, Path) else str(path)) + (f":{inner}" if inner else "")


def portable_names(paths: Iterable[Path]) -> dict[Path, Path]:
    """Each path as seen from the working directory or, if that is elsewhere, from the folder that holds them all.

    Where only a folder above the user's home does, the shortest ends that tell the paths apart are left.
    """
    whole = {path: Path(os.path.normpath(path.absolute())) for path in paths}
    folders, too_high = [path.parent for path in whole.values()], Path("~").expanduser().parents
    for base in (Path.cwd(), Path(os.path.commonpath(folders or [Path("/")]))):
        if Path(os.path.commonpath([base, *folders])) not in too_high:
            return {path: Path(os.path.relpath(full, base)) for path, full in whole.items()}
    different = set(whole.values())
    parts = next(n for n in count(1) if len({full.parts[-n:] for full in different}) == len(different))
    return {path: Path(*full.parts[1:][-parts:]) for path, full in whole.items()}
