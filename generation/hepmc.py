"""Writing event batches as HepMC3 text."""

import gzip
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

import awkward as ak
import numpy as np

from jettopics.generation.record import HARD_OUTGOING
from jettopics.generation.settings import GeneratorSettings
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.events import RUN_ATTRIBUTE, SCATTERING_CENTRE, EventBatch, Role

_HEADER = b"HepMC::Version 3.02.05\nHepMC::Asciiv3-START_EVENT_LISTING\nW Weight\n"
_FOOTER = b"HepMC::Asciiv3-END_EVENT_LISTING\n"
_CROSS_SECTION = re.compile(rb"\nA 0 GenCrossSection (\S+) \S+ (\d+) (\d+)")
_EVENT = re.compile(rb"\nE (\d+)")
_CHUNK_BYTES = 1 << 22
_PROTON, _PROTON_MASS = 2212, 0.93827
_FINAL, _BEAM, _HOLE = 1, 4, -1


def write_hepmc(
    batches: Iterable[EventBatch],
    path: str | PathLike[str],
    *,
    first_event: int = 0,
    sqrt_s: float = GeneratorSettings().sqrt_s,
) -> None:
    """Write events to `path`, compressed if its name ends in .gz. Momenta read back exactly.

    Each event has one vertex: two beam protons (status 4) that share the energy `sqrt_s` go in, the hard
    partons (23), the final particles (1) and any holes (−1) come out.
    Its number is `first_event` plus its position in the
    source. The cross-section is in pb; its error is not known, and written as 0.
    """

    def texts() -> Iterator[bytes]:
        written = attempted = 0
        for batch in batches:
            written += len(batch)
            attempted += batch.source_events
            if len(batch):
                yield _format_events(batch, first_event, sqrt_s, written, attempted)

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
        file.write(_FOOTER)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _format_events(batch: EventBatch, first_event: int, sqrt_s: float, written: int, attempted: int) -> bytes:
    import pyhepmc

    beam_pz = np.sqrt(sqrt_s**2 / 4 - _PROTON_MASS**2)
    beams: dict[str, list[float]] = {
        "px": [0],
        "py": [0],
        "pz": [beam_pz, -beam_pz],
        "e": [sqrt_s / 2],
        "pid": [_PROTON],
    }
    counts = [np.full(len(batch), 2), *(ak.to_numpy(ak.num(x)) for x in (batch.partons, batch.particles))]
    order = np.argsort(np.concatenate([np.repeat(np.arange(len(batch)), n) for n in counts]), kind="stable")
    px, py, pz, e, pid = (
        np.concatenate(
            [
                np.resize(beam, 2 * len(batch)),
                ak.to_numpy(ak.flatten(batch.partons[name])),
                ak.to_numpy(ak.flatten(batch.particles[name])),
            ]
        )[order]
        for name, beam in beams.items()
    )
    status = np.repeat([_BEAM, HARD_OUTGOING, _FINAL], [n.sum() for n in counts])
    holes = np.flatnonzero(ak.to_numpy(ak.flatten(batch.particles["role"])) >= Role.HOLE)
    status[len(status) - counts[2].sum() + holes] = _HOLE
    status = status[order]
    status[(status == _HOLE) & ((np.abs(pid) <= 5) | (pid == 21))] = SCATTERING_CENTRE
    mass = np.sqrt(np.maximum(e**2 - px**2 - py**2 - pz**2, 0))
    parents = np.where((status == _BEAM)[:, None], [0, 0], [1, 2])
    columns = (px, py, pz, e, mass, pid, status, parents)
    edges = np.concatenate([[0], np.cumsum(np.sum(counts, axis=0))])

    # Formatted in memory, because HepMC3's writer does not report a failed write.
    text = io.BytesIO()
    with pyhepmc.open(text, "w") as writer:
        for i, number in enumerate(batch.event):
            event = pyhepmc.GenEvent()
            event.from_hepevt(first_event + int(number), *(c[edges[i] : edges[i + 1]] for c in columns))
            event.weights = [batch.weight[i]]
            if batch.cross_section is not None:
                cross_section = pyhepmc.GenCrossSection()
                cross_section.set_cross_section(batch.cross_section, 0.0, written, attempted)
                event.cross_section = cross_section
            writer.write(event)
    listing = text.getvalue()
    return listing[listing.index(b"\nE ") + 1 : listing.rindex(_FOOTER)]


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
                _FOOTER
            )
            if chunk.endswith(_FOOTER):
                return
    raise InputError(f"{path}: the file is cut short before the end of its event listing")
