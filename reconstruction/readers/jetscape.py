"""JETSCAPE's final-state hadron text.

# JETSCAPE_FINAL_STATE v2 | N pid status E Px Py Pz       since version 2
# Event 1 weight 0.13 EPangle 0 N_hadrons 236 ...         at first: # 0 Event1ID 236 pstat-EPx Py Pz Eta Phi
0 211 0 1.2 0.3 0.4 1.0                                   at first with η and φ as well
# sigmaGen 45.6 sigmaErr 2.4                              since version 2, in mb
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError
from .chunks import Chunk, Particles
from .text import PB_PER_MB, TextBlock, numbers_unless, positive_or_none, read_blocks, word_after
from .weights import choose_weight

_FILE_HEADER = re.compile(rb"#\s*JETSCAPE_FINAL_STATE\s+v\d")
_EVENT_HEADER = re.compile(rb"#.*?(?:\bEvent\s.*\bN_(?:hadrons|partons)|Event\s*\d+\s*ID)\s+(\d{1,9})")
# Of the cross-sections of one run in files that were joined.
LARGEST_SPREAD = 2
_LAYOUT = numbers_unless(b"#")


def recognises(head: bytes) -> bool:
    """Whether a file that starts so is JETSCAPE's final-state text."""
    return bool(_FILE_HEADER.search(head) or _EVENT_HEADER.search(head))


def read(path: Path, weight: str | None) -> Iterator[Chunk]:
    """The file's events."""
    footer_due, footers = False, []
    for block in read_blocks(path, _LAYOUT, lambda text: text.rfind(b"\n#") + 1):
        events, announced, weights, notes, pthat = [], [], [], [], []
        cross_section = None
        for row in block.rows("#").tolist():
            line = block.line(row)
            words = line[1:].split()
            if header := _EVENT_HEADER.match(line):
                names = ("weight",) if b"weight" in words else ()
                index, note = choose_weight(names, len(names), weight)
                at = None if index is None else words.index(b"weight") + 1
                weights.append(1.0 if at is None else block.number(row, words, at, "the weight"))
                events.append(row)
                announced.append(int(header[1]))
                notes.append(note)
                pthat.append(positive_or_none(word_after(words, b"pt_hat")))
            elif _FILE_HEADER.match(line):
                footer_due = True
            elif b"sigmaGen" in words:
                footer_due = False
                if b"sigmaErr" not in words[words.index(b"sigmaGen") :]:
                    raise block.error(row, "the line is cut")
                cross_section = positive_or_none(word_after(words, b"sigmaGen"), PB_PER_MB)
                footers += [cross_section] if cross_section else []
                if footers and max(footers) > LARGEST_SPREAD * min(footers):
                    raise block.error(
                        row, "files of different runs were joined; give them apart, with combine"
                    )
        particles, status = _particles(block, np.array(events, int), np.array(announced, int))
        yield Chunk(
            particles,
            status < 0,
            np.array(weights),
            particles[np.empty(0, int)],
            "JETSCAPE's final-state text holds no hard partons",
            cross_section,
            notes,
            pthat=list(filter(None, pthat)),
            generator="JETSCAPE",
        )
    if footer_due:
        raise InputError("the file is cut: it ends without the sigmaGen line that JETSCAPE writes last")


def _particles(block: TextBlock, events: np.ndarray, announced: np.ndarray) -> tuple[Particles, np.ndarray]:
    rows = np.flatnonzero(block.widths)
    widths = block.widths[rows]
    block.require(rows, (widths == 7) | (widths == 9), "the line is cut or damaged, expected 7 or 9 columns")
    event = block.events_of(rows, events)
    complete = np.bincount(event, minlength=len(events)) == announced
    block.require(events, complete, "the event is cut or damaged, it does not have the hadrons it announces")
    return Particles(event, block.integers(rows, 1), block.momenta(rows, (4, 5, 6, 3))), block.integers(
        rows, 2
    )
