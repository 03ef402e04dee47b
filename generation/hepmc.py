"""Writing event batches as HepMC3 text."""

import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np

from jettopics.generation.hepmc_events import FOOTER, format_events
from jettopics.generation.settings import GeneratorSettings
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.events import RUN_ATTRIBUTE, EventBatch

_HEADER = b"HepMC::Version 3.02.05\nHepMC::Asciiv3-START_EVENT_LISTING\nW Weight\n"
_CROSS_SECTION = re.compile(rb"\nA 0 GenCrossSection (\S+) \S+ (\d+) (\d+)")
_EVENT = re.compile(rb"\nE (\d+)")
_CHUNK_BYTES = 1 << 22


def write_hepmc(
    batches: Iterable[EventBatch],
    path: str | PathLike[str],
    *,
    first_event: int = 0,
    sqrt_s: float = GeneratorSettings().sqrt_s,
) -> None:
    """Write events to `path`, compressed if its name ends in .gz. Momenta read back exactly.

    An event's number is `first_event` plus its position in the source. `sqrt_s` serves batches that do not know
    theirs. The cross-section, in pb, is that of the written events; its error is not known, and written as 0.
    """

    def texts() -> Iterator[bytes]:
        written = attempted = 0
        written_weight = source_weight = 0.0
        for batch in batches:
            written, attempted = written + len(batch), attempted + batch.source_events
            written_weight, source_weight = (
                written_weight + batch.weight.sum(),
                source_weight + batch.source_weight,
            )
            if len(batch):
                # A reader divides by the weights that it sees, which lack those of events that were left out.
                share = written_weight / source_weight if written < attempted else 1
                cross_section = batch.cross_section and (batch.cross_section * share, 0.0, written, attempted)
                yield format_events(batch, first_event, batch.sqrt_s or sqrt_s, cross_section or None)

    _write_listing(texts(), Path(path))


def join_hepmc(
    parts: Iterable[str | PathLike[str]],
    path: str | PathLike[str],
    *,
    events: int | None = None,
    run: str | None = None,
) -> None:
    """Join files that `write_hepmc` made from runs with the same settings, in the order given.

    Each event gets the cross-section of all runs so far, weighted by their numbers of events, so the last
    event holds that of the whole file. Given `events`, the file ends before the first event whose number
    is that or higher. `run` is a word for their settings, by which files of one run can be told.
    """
    texts = _joined_events(map(Path, parts))
    texts = texts if events is None else _before_event(texts, events)
    _write_listing(chain([RUN_ATTRIBUTE + run.encode() + b"\n"] if run else [], texts), Path(path))


def _write_listing(texts: Iterable[bytes], path: Path) -> None:
    # Higher levels take several times as long for a tenth less space. No time stamp: same seed, same bytes.
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if _is_gzip(path) else path.open("wb") as file:
        file.write(_HEADER)
        file.writelines(texts)
        file.write(FOOTER)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _joined_events(parts: Iterable[Path]) -> Iterator[bytes]:
    # Columns: cross-section times attempted events, written events, attempted events.
    earlier, current = np.zeros(3), np.zeros(3)

    def combine(line: re.Match[bytes]) -> bytes:
        cross_section, written, attempted = map(float, line.groups())
        current[:] = cross_section * attempted, written, attempted
        total, written, attempted = earlier + current
        return b"\nA 0 GenCrossSection %.8e 0 %d %d" % (total / attempted, written, attempted)

    for part in parts:
        for chunk in _event_chunks(part):
            yield _CROSS_SECTION.sub(combine, b"\n" + chunk)[1:]
        earlier += current
        current[:] = 0


def _before_event(texts: Iterable[bytes], number: int) -> Iterator[bytes]:
    for text in texts:
        for line in _EVENT.finditer(b"\n" + text):
            if int(line[1]) >= number:
                yield text[: line.start()]
                return
        yield text


def _event_chunks(path: Path) -> Iterator[bytes]:
    """The text between header and footer, in pieces that end with a line."""
    with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
        if file.read(len(_HEADER)) != _HEADER:
            raise InputError(f"{path}: the header is not that of an event file made by jettopics")
        while chunk := file.read(_CHUNK_BYTES) + file.readline():
            yield (chunk.partition(b"\n")[2] if chunk.startswith(RUN_ATTRIBUTE) else chunk).removesuffix(
                FOOTER
            )
            if chunk.endswith(FOOTER):
                return
    raise InputError(f"{path}: the file is cut short before the end of its event listing")
