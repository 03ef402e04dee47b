"""JETSCAPE's full ASCII output, of which only the hadrons are read.

0 Event
# JetScape writersigmaGen 0.038          in mb
# JetScape writerweight 1
…                                        the partons and their showers
# Final State Hadrons
[0] H label pid status pT η φ E x y z t
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .chunks import Chunk, Particles
from .text import PB_PER_MB, TextBlock, numbers_unless, positive_or_none, read_blocks
from .weights import choose_weight

_EVENT = re.compile(rb"(?m)^\d+ Event\s*$")
_STATED = re.compile(rb"#.*?(sigmaGen|weight)\s+(\S+)")
_LAYOUT = numbers_unless(b"#")
_HADRON_COLUMNS = 13


def recognises(head: bytes) -> bool:
    """Whether a file that starts so is JETSCAPE's full output."""
    return _EVENT.search(head[:2000]) is not None


def _whole_events(text: bytes) -> int:
    return text.rfind(b"\n", 0, max(text.rfind(b" Event\n"), text.rfind(b" Event\r"), 0)) + 1


def read(path: Path, weight: str | None) -> Iterator[Chunk]:
    """The file's events."""
    for block in read_blocks(path, _LAYOUT, _whole_events):
        events = np.array(
            [row for row in np.flatnonzero(block.widths == 2).tolist() if _EVENT.match(block.line(row))],
            np.int64,
        )
        weights, cross_section, weighted = np.ones(len(events)), None, False
        in_hadrons, complete = np.zeros(len(block.tags), bool), np.zeros(len(events), bool)
        comments = block.rows("#")
        headings = np.append(np.union1d(comments, events), len(block.tags))
        for row in comments[comments > events.min(initial=len(block.tags))].tolist():
            line, event = block.line(row), events.searchsorted(row) - 1
            if line.endswith(b"Final State Hadrons"):
                in_hadrons[row + 1 : headings[headings.searchsorted(row, "right")]] = complete[event] = True
            elif (stated := _STATED.match(line)) and stated[1] == b"weight":
                weights[event], weighted = block.number(row, [stated[2]], 0, "the weight"), True
            elif stated:
                cross_section = positive_or_none(stated[2], PB_PER_MB)
        block.require(
            events, complete, "the event is cut, or was not hadronised: it has no Final State Hadrons"
        )
        particles, status = _hadrons(block, np.flatnonzero(in_hadrons & (block.widths > 0)), events)
        _, note = choose_weight(("weight",) * weighted, int(weighted), weight)
        why_unlabelled = (
            "JETSCAPE lists the partons that start its showers, and marks none as the hard scattering's"
        )
        yield Chunk(
            particles,
            status < 0,
            weights,
            particles[np.empty(0, int)],
            why_unlabelled,
            cross_section,
            [note],
            generator="JETSCAPE",
        )


def _hadrons(block: TextBlock, rows: np.ndarray, events: np.ndarray) -> tuple[Particles, np.ndarray]:
    block.require(
        rows,
        block.widths[rows] == _HADRON_COLUMNS,
        f"the line is cut or damaged, expected {_HADRON_COLUMNS} columns",
    )
    pt, eta, phi, e = block.momenta(rows, (5, 6, 7, 8))
    momentum = np.stack([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta.clip(-30, 30)), e])
    return Particles(block.events_of(rows, events), block.integers(rows, 3), momentum), block.integers(
        rows, 4
    )
