"""Everything that a study leaves in its folder."""

from __future__ import annotations

from pathlib import Path

from jettopics.reconstruction.atomic import atomic_path

from ..results import Results
from ..shards.workers import Workers
from .folder import Archive
from .progress import Progress
from .publishing import PUBLISHED, publish


def write_output(
    results: Results, folder: Path, archive: Archive, workers: Workers, progress: Progress
) -> None:
    """Write `results.json` and all that is made from it. Earlier output that differs is put aside first."""
    path, text = folder / "results.json", results.to_json().encode()
    if not (path.is_file() and path.read_bytes() == text):
        for name in (*PUBLISHED, path.name):
            archive.put_aside(folder / name)
        with atomic_path(path) as scratch:
            scratch.write_bytes(text)
    publish(results, folder, workers, progress)
