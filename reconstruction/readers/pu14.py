"""JetToyHI's pu14 text, and the hybrid model's, which is laid out alike.

    # event 0
    weight 1.0 pthat 131.2          optional
    px py pz mass pid vertex        the oldest files have no vertex number
    end

Vertex numbers from 0 up are final particles. −1 is an outgoing hard parton, followed by the two products of
its first splitting with −2; in files converted from JEWEL, −1 is a scattering centre. Those above 0
are a background.

The hybrid model has a line `weight W cross σ X x Y y`, with Pythia's σ in mb. Its last column is −2 for a hard parton,
0 for a jet's hadron, 1 for the wake, 2 for the negative wake and 3 for a scattered medium parton's hole.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .chunks import Chunk, Particles
from .text import PB_PER_MB, TextBlock, numbers_unless, positive_or_none, read_blocks, word_after
from .weights import choose_weight

_PARTICLE = rb"[ \t]*(?:[-+.\deE]+[ \t]+){4}-?\d+(?:[ \t]+-?\d+)?[ \t\r]*\n"
_START = re.compile(rb"(?:(?:#|weight|end|cross)[^\n]*\n|[ \t\r]*\n)*" + _PARTICLE)
_EVENT_COMMENT = re.compile(rb"#\s*event\s+\d+", re.IGNORECASE)
_LAYOUT = numbers_unless(b"#ewc")
# More partons with vertex number −1 in one event than a hard scattering has.
_MOST_HARD_PARTONS = 10


def recognises(head: bytes) -> bool:
    """Whether a file that starts so is pu14 text."""
    return bool(_START.match(head) or _EVENT_COMMENT.match(head))


def read(path: Path, weight: str | None) -> Iterator[Chunk]:
    """The file's events."""
    jewel = False
    for block in read_blocks(path, _LAYOUT, _whole_events):
        events = _event_starts(block)
        entries, vertex = _entries(block, events)
        stated = [block.line(row).split() for row in block.rows("w")]
        weights, notes = _weights(block, events, weight)
        if any(words[2:3] == [b"cross"] and b"X" in words for words in stated):
            cross_section = positive_or_none(word_after(stated[-1], b"cross"), PB_PER_MB)
            yield _hybrid_chunk(block, entries, vertex, weights, cross_section, notes)
            continue
        marked = (vertex == -1) & entries.is_parton
        crowded = np.bincount(entries.event[marked]) > _MOST_HARD_PARTONS
        jewel |= bool(entries.is_dummy.any() or crowded.any())
        is_hole = marked & jewel
        final = (vertex >= 0) | is_hole
        yield Chunk(
            entries[final],
            is_hole[final],
            weights,
            _hard_partons(entries, vertex, np.flatnonzero(marked & ~is_hole)),
            "the file lists no hard partons (quarks or gluons with vertex number −1)",
            notes=notes,
            is_background=vertex[final] > 0,
            pthat=[pt for words in stated if (pt := positive_or_none(word_after(words, b"pthat")))],
        )


def _hybrid_chunk(
    block: TextBlock,
    entries: Particles,
    kind: np.ndarray,
    weights: np.ndarray,
    cross_section: float | None,
    notes: list[str],
) -> Chunk:
    block.require(
        np.flatnonzero(block.widths),
        np.isin(kind, (-2, 0, 1, 2, 3)),
        "the hybrid model's last column is -2, or 0 to 3",
    )
    partons = entries[(kind == -2) & entries.is_parton]
    why_unlabelled = "the file lists no hard partons (quarks or gluons with −2 in the last column)"
    return Chunk(
        entries[kind >= 0],
        kind[kind >= 0] >= 2,
        weights,
        partons,
        why_unlabelled,
        cross_section,
        notes,
        generator="hybrid model",
    )


def _whole_events(text: bytes) -> int:
    last_end = text.rfind(b"\nend", 0, text.rfind(b"\n"))
    return text.index(b"\n", last_end + 1) + 1 if last_end >= 0 else 0


def _event_starts(block: TextBlock) -> np.ndarray:
    """The first row of each event, which runs to the next `end`."""
    for tag, word in (("e", b"end"), ("w", b"weight"), ("c", b"cross")):
        for row in block.rows(tag):
            if not block.line(row).startswith(word):
                raise block.error(row, "not a line of pu14")
    ends = block.rows("e")
    comments = np.array([row for row in block.rows("#") if _EVENT_COMMENT.match(block.line(row))], int)
    alone = np.diff(ends.searchsorted(comments), prepend=-1) > 0
    block.require(comments, alone, "the event before this one is cut, it has no `end` line")
    content = np.concatenate([comments[-1:], block.rows("w")[-1:], np.flatnonzero(block.widths)[-1:]])
    closed = content < ends.max(initial=-1)
    block.require(content[::-1], closed[::-1], "the file is cut, no `end` line follows")
    return np.append(0, ends + 1)[:-1]


def _entries(block: TextBlock, events: np.ndarray) -> tuple[Particles, np.ndarray]:
    rows = np.flatnonzero(block.widths)
    widths = block.widths[rows]
    width = 5 if (widths <= 5).all() else 6
    block.require(rows, widths == width, f"the line is cut or damaged, expected {width} columns")
    momentum = block.momenta(rows, (0, 1, 2, 3))
    # A negative mass stands for a spacelike momentum.
    momentum[3] = np.sqrt(
        np.maximum(np.sum(momentum[:3] ** 2, axis=0) + momentum[3] * np.abs(momentum[3]), 0)
    )
    vertex = block.integers(rows, 5) if width == 6 else np.zeros(len(rows), int)
    return Particles(block.events_of(rows, events), block.integers(rows, 4), momentum), vertex


def _weights(block: TextBlock, events: np.ndarray, wanted: str | None) -> tuple[np.ndarray, list[str]]:
    """An event's weight is the product of its weight lines, as in JetToyHI, which however drops the sign."""
    rows = block.rows("w")
    weights = np.ones(len(events))
    if not len(events):
        return weights, []
    names = ("weight",) if len(rows) else ()
    _, note = choose_weight(names, len(names), wanted)
    for row, event in zip(rows, block.events_of(rows, events), strict=True):
        weights[event] *= block.number(row, block.line(row).split(), 1, "the weight")
    return weights, [note]


def _hard_partons(entries: Particles, vertex: np.ndarray, rows: np.ndarray) -> Particles:
    """A parton is written without the initial-state recoil, which the sum of its two products includes."""
    partons = entries[rows]
    padded = np.append(vertex, [0, 0])
    split = np.flatnonzero((padded[rows + 1] == -2) & (padded[rows + 2] == -2))
    first, second = entries[rows[split] + 1], entries[rows[split] + 2]
    flavour_kept = _flavour(first) + _flavour(second) == _flavour(partons)[split]
    good = first.is_parton & second.is_parton & flavour_kept
    partons.momentum[:, split[good]] = (first.momentum + second.momentum)[:, good]
    return partons


def _flavour(partons: Particles) -> np.ndarray:
    return np.where(partons.pid == 21, 0, partons.pid)
