"""HepMC2 (IO_GenEvent) and HepMC3 (Asciiv3) text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..events import RUN_ATTRIBUTE
from .chunks import Chunk
from .hepmc_graph import hepmc2_record, hepmc3_record
from .text import BLANK, TextBlock, numbers_after, positive_or_none, read_blocks, word_after
from .units import check_units
from .weights import choose_weight

_LISTING = re.compile(rb"HepMC::(IO_GenEvent|Asciiv3)-(START|END)_EVENT_LISTING")
_ENTRY = re.compile(rb"[EVP] +-?\d+ ")
# Only JEWEL writes its event scale as this Fortran zero.
_JEWEL_EVENT = re.compile(rb"E +\d+ +-1 +0\.0+E\+00 ")
_HEPMC2_EVENT_WORDS = 13
_LAYOUT = numbers_after(b"PV")
_IS_KNOWN_TAG = np.isin(np.arange(256), [*b"EVPUWNACHFT#", BLANK])
_TO_GEV = {b"GEV": 1.0, b"MEV": 1e-3}


def recognises(head: bytes) -> bool:
    """Whether a file that starts so is HepMC text."""
    return _LISTING.search(head) is not None


def read(path: Path, weight: str | None) -> Iterator[Chunk]:
    """The file's events."""
    reader = _Reader(weight)
    for block in read_blocks(path, _LAYOUT, lambda text: text.rfind(b"\nE ") + 1):
        yield reader.chunk(block)
    if reader.in_listing:
        footer = f"HepMC::{reader.dialect.decode()}-END_EVENT_LISTING"
        raise InputError(
            f"the file is cut: it ends after {reader.events} events without the line {footer}. "
            "If you know that no event is missing, append that line"
        )


class _Weights(NamedTuple):
    """The weights of one event, and the row that holds them."""

    row: int
    names: tuple[str, ...]
    values: list[bytes]


@dataclass
class _Channel:
    events: int = 0
    last_number: float = 0
    cross_section: float | None = None


class _Reader:
    """What carries over from block to block. A file may hold several listings, as `cat` makes them."""

    def __init__(self, wanted_weight: str | None) -> None:
        self.in_listing = False
        self.dialect = b""
        self.events = 0
        self._wanted_weight = wanted_weight
        self._in_header = False
        self._run_names = b""
        self._weight_index = 0
        self._channels: list[_Channel] = []

    def chunk(self, block: TextBlock) -> Chunk:
        headers = self._follow_listings(block)
        block.require(np.arange(len(block.tags)), _IS_KNOWN_TAG[block.tags], "not a line of HepMC")
        events = block.rows("E")
        self.events += len(events)
        jewel = len(events) > 0 and _JEWEL_EVENT.match(block.line(events[0])) is not None
        # The header cannot tell the versions apart, since HepMC 3.0 wrote that of HepMC2.
        hepmc3 = not len(events) or len(block.line(events[0]).split()) < _HEPMC2_EVENT_WORDS
        if hepmc3:
            record, weights = hepmc3_record(block, events), self._hepmc3_weights(block, events, headers)
        else:
            record, weights = hepmc2_record(block, events, jewel=jewel), _hepmc2_weights(block, events)
        weight, notes = self._choose_weights(block, weights)

        momentum = record.entries.momentum
        to_gev = _units(block, events, notes)
        if (to_gev != 1).any():
            momentum *= to_gev[record.entries.event]
        correction, unit_notes = check_units(record)
        if correction != 1:
            momentum *= correction
        cross_section = (
            self._over_channels(block, events)
            if jewel or self._channels
            else self._cross_section(block, hepmc3)
        )
        chunk = record.chunk(weight, cross_section, notes + unit_notes, jewel=jewel)
        attribute = b"".join(map(block.line, block.rows("A")[:1]))
        if attribute.startswith(RUN_ATTRIBUTE):
            return replace(chunk, run=attribute.split()[-1].decode(errors="replace"), generator="Pythia 8")
        # A line "T name\|version\|description" names a tool, and the generator comes first.
        tool = b"".join(map(block.line, block.rows("T")[:1]))[2:].split(b"\\|")[0].decode(errors="replace")
        return replace(chunk, generator="JEWEL" if jewel else tool.strip()[:40] or None)

    def _over_channels(self, block: TextBlock, events: np.ndarray) -> float | None:
        """JEWEL runs pp, pn, np and nn in turn, and numbers the events of each from 1.

        The cross-section is the mean of each channel's last, by their events.
        """
        rows = block.rows("C")
        stated = dict(zip((events.searchsorted(rows) - 1).tolist(), rows.tolist(), strict=True))
        for event, row in enumerate(events.tolist()):
            number = block.number(row, block.line(row).split(None, 2), 1, "the event's number")
            if not self._channels or number <= self._channels[-1].last_number:
                self._channels.append(_Channel())
            channel = self._channels[-1]
            channel.events, channel.last_number = channel.events + 1, number
            if event in stated:
                channel.cross_section = positive_or_none(word_after(block.line(stated[event]).split(), b"C"))
        known = [(one.cross_section, one.events) for one in self._channels if one.cross_section]
        return (
            sum(sigma * count for sigma, count in known) / sum(count for _, count in known) if known else None
        )

    def _follow_listings(self, block: TextBlock) -> list[int]:
        """Blank the lines outside listings, and return the rows at which a listing's header starts."""
        headers = [0] if self._in_header else []
        outside_from = 0
        for row in block.rows("H"):
            if marker := _LISTING.match(block.line(row)):
                dialect, starts = marker[1], marker[2] == b"START"
                if starts and self.in_listing and block.rows("E").searchsorted(row) + self.events:
                    raise block.error(row, "a listing starts before the last has ended, so that one is cut")
                if self.dialect not in (b"", dialect):
                    raise block.error(row, "HepMC2 and HepMC3 are mixed; give them as separate files")
                if not self.in_listing:
                    _blank(block, outside_from, row)
                if starts:
                    headers.append(row)
                self.dialect, self.in_listing, outside_from = dialect, starts, row
        if not self.in_listing:
            _blank(block, outside_from, len(block.tags))
        self._in_header = bool(headers) and not (block.tags[headers[-1] :] == ord("E")).any()
        return headers

    def _hepmc3_weights(self, block: TextBlock, events: np.ndarray, headers: list[int]) -> list[_Weights]:
        """A W line holds the names in a listing's header, and the values in an event."""
        weights: list[_Weights] = []
        in_header = False
        for row in sorted({*headers, *events.tolist(), *block.rows("W").tolist()}):
            tag = chr(block.tags[row])
            in_header = (in_header or row in headers) and tag != "E"
            if tag == "E":
                weights.append(_Weights(row, (), []))
            elif tag == "H":
                self._run_names = b""
            elif tag == "W" and in_header:
                self._run_names = block.line(row)[1:].strip()
            elif tag == "W" and weights:
                values = block.line(row).split()[1:]
                names = _hepmc3_names(self._run_names, len(values))
                if len(values) < len(names):
                    raise block.error(
                        row, f"the line is cut or damaged, the header names {len(names)} weights"
                    )
                weights[-1] = _Weights(row, names, values)
        return weights

    def _choose_weights(self, block: TextBlock, weights: list[_Weights]) -> tuple[np.ndarray, list[str]]:
        chosen, notes = np.ones(len(weights)), []
        for event, (row, names, values) in enumerate(weights):
            try:
                index, note = choose_weight(names, len(values), self._wanted_weight)
            except InputError as error:
                raise InputError(f"event {self.events - len(weights) + event}: {error}") from None
            notes.append(note)
            if index is not None:
                chosen[event], self._weight_index = block.number(row, values, index, "the weight"), index
        return chosen, notes

    def _cross_section(self, block: TextBlock, hepmc3: bool) -> float | None:
        """The block's last estimate. HepMC3 may add one for each further weight after two event counts."""
        for row in block.rows("A" if hepmc3 else "C")[::-1]:
            line = block.line(row)
            if line.startswith((b"C ", b"A 0 GenCrossSection ")):
                words = line.removeprefix(b"A 0 ").split()
                own = 3 + 2 * self._weight_index
                return positive_or_none(words[own if 3 < own < len(words) else 1])
        return None


def _blank(block: TextBlock, start: int, stop: int) -> None:
    """Pass over comments and banners, but not over events that have lost their listing."""
    for row in range(start, stop):
        if _ENTRY.match(block.line(row)):
            raise block.error(row, "the line is outside the event listing")
    block.tags[start:stop] = BLANK


def _hepmc2_weights(block: TextBlock, events: np.ndarray) -> list[_Weights]:
    """An E line ends with the random states and the weights, each after their number; N lines hold names."""
    name_rows = block.rows("N")
    name_row_of = dict(zip((events.searchsorted(name_rows) - 1).tolist(), name_rows.tolist(), strict=True))
    weights = []
    for event, row in enumerate(events.tolist()):
        words = block.line(row).split()
        count_at = 12 + int(block.number(row, words, 11, "the number of random states"))
        values = words[count_at + 1 :]
        if len(values) != block.number(row, words, count_at, "the number of weights"):
            raise block.error(row, "the line is cut or damaged, it does not have the weights it announces")
        names = _hepmc2_names(block.line(name_row_of[event])) if event in name_row_of else ()
        weights.append(_Weights(row, names, values))
    return weights


@lru_cache(maxsize=4)
def _hepmc2_names(line: bytes) -> tuple[str, ...]:
    return tuple(line.decode(errors="replace").split('"')[1::2])


@lru_cache(maxsize=4)
def _hepmc3_names(line: bytes, count: int) -> tuple[str, ...]:
    """HepMC3 parts names with an escaped newline; other writers use spaces."""
    text = line.decode(errors="replace")
    if not text:
        return ()
    words = text.split()
    return tuple(words if "\\|" not in text and len(words) == count else text.split("\\|"))


def _units(block: TextBlock, events: np.ndarray, notes: list[str]) -> np.ndarray:
    """The factor to GeV for each event."""
    rows = block.rows("U")
    if len(rows) < len(events):
        notes.append("Events that have no unit line are taken to be in GeV.")
    to_gev = np.ones(len(events))
    for row, event in zip(rows.tolist(), (events.searchsorted(rows) - 1).tolist(), strict=True):
        unit = block.line(row)[1:].lstrip()[:3].upper()
        if unit not in _TO_GEV or event < 0:
            raise block.error(row, "expected the unit GEV or MEV, in an event")
        to_gev[event] = _TO_GEV[unit]
    return to_gev
