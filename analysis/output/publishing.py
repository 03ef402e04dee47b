"""What is made from finished results."""

from __future__ import annotations

from pathlib import Path

from ..results import Results
from ..shards.workers import Workers
from .progress import Progress

PUBLISHED: tuple[str, ...] = ()


def publish(results: Results, folder: Path, workers: Workers, progress: Progress) -> None:
    """Write the figures, the report and the exports."""
