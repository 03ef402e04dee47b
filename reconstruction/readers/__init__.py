"""Readers of other programs' event files.

A format is a module with `recognises(head)` and `read(path, weight)`, listed in `_FORMATS`.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, located
from ..events import EventBatch
from . import hepmc, jetscape, jetscape_full, pu14, root
from .chunks import Chunk, gather_batches
from .compression import open_decompressed
from .unread import refuse_unread_format

__all__ = ["read_events"]

_FORMATS = (root, hepmc, jetscape, jetscape_full, pu14)
_HEAD_BYTES = 1 << 16


def read_events(
    path: str | os.PathLike[str], *, weight: str | None = None, charged: bool = False
) -> Iterator[EventBatch]:
    """Stream the events of a file, in GeV and in bounded memory.

    The format (HepMC2, HepMC3, JETSCAPE, pu14, hybrid model, Delphes, PFNano) and the compression (gzip, bzip2,
    xz, Zstandard) are recognised by content. The batches' `notes` say how the file was understood.

    Args:
        path: The event file.
        weight: The name of the event weight to use, or its 0-based position. By default, the nominal one.
        charged: Only charged particles are needed, so a file may lack the others.

    Raises:
        InputError: The file is cut, damaged or without a hadron-level final state, or has no such weight.
            Damage is found when the reading gets there, so batches may have been yielded before.
        OSError: The file cannot be opened.
    """
    with located(os.fspath(path)):
        yield from gather_batches(_read_chunks(Path(path), weight), charged)


def _read_chunks(path: Path, weight: str | None) -> Iterator[Chunk]:
    with open_decompressed(path) as stream:
        head = stream.read(_HEAD_BYTES)
    for event_format in _FORMATS:
        if event_format.recognises(head):
            return event_format.read(path, weight)
    refuse_unread_format(head)
    if not head.strip():
        raise InputError("the file is empty")
    raise InputError(
        "not an event file of a known format (HepMC2 or HepMC3 text, JETSCAPE, "
        f"pu14, the hybrid model, Delphes or PFNano): it starts with {head.lstrip()[:40]!r}"
    )
