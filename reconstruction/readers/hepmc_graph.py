"""The particle and vertex lines of HepMC text, as an event record.

HepMC2:  E number mpi scale αs αem process signal_vertex vertices ...
         V barcode id x y z t orphans outgoing ...       followed by its orphans and its outgoing particles
         P barcode pid px py pz E m status θ φ end_vertex flows ...
HepMC3:  E number vertices particles
         V id status [incoming particles]
         P id origin pid px py pz E m status             origin: a vertex if negative, a mother if positive
"""

import numpy as np

from .chunks import Particles
from .record import NO_VERTEX, EventRecord
from .text import TextBlock

_INCOMPLETE = "the line is cut or damaged, it has the wrong number of columns"


def hepmc2_record(block: TextBlock, events: np.ndarray, *, jewel: bool) -> EventRecord:
    """The record of the events that start at the rows `events`."""
    rows, vertex_rows = block.rows("P"), block.rows("V")
    if jewel:
        # JEWEL gives the barcode and the particle id six columns each, and some ids fill theirs.
        block.insert_spaces(rows[block.widths[rows] == 11], column=8)
    block.require(rows, block.widths[rows] >= 12, _INCOMPLETE)
    block.require(rows, block.widths[rows] == 12 + 2 * block.integers(rows, 11), _INCOMPLETE)
    block.require(vertex_rows, block.widths[vertex_rows] >= 9, _INCOMPLETE)
    event, vertex_event = block.events_of(rows, events), block.events_of(vertex_rows, events)

    listed = block.integers(vertex_rows, 6) + block.integers(vertex_rows, 7)
    announced = np.bincount(vertex_event, listed, len(events))
    found, vertices = (np.bincount(of, minlength=len(events)) for of in (event, vertex_event))
    announced_vertices = _announced(block, events, 8)
    if jewel:
        # JEWEL estimates its counts before it writes. They can be relied on only in its one-vertex form.
        short = announced_vertices == 1
        complete = ~short | ((vertices == 1) & (found >= announced))
        # Two events that have run together repeat barcodes.
        keys = np.sort((event << 32) + np.abs(block.integers(rows, 0)), kind="stable")
        complete[keys[1:][np.diff(keys) == 0] >> 32] = False
    else:
        complete = (found == announced) & (vertices == announced_vertices)
    _require_complete(block, events, complete)

    above = vertex_rows.searchsorted(rows) - 1
    block.require(rows, np.append(vertex_event, -1)[above] == event, "the particle follows no vertex")
    barcodes = (vertex_event << 32) - block.integers(vertex_rows, 0)
    end = _positions(barcodes, (event << 32) - block.integers(rows, 10))
    entries = Particles(event, block.integers(rows, 1), block.momenta(rows, (2, 3, 4, 5)))
    return EventRecord(entries, block.integers(rows, 7), np.where(end == above, NO_VERTEX, above), end)


def hepmc3_record(block: TextBlock, events: np.ndarray) -> EventRecord:
    """The record of the events that start at the rows `events`."""
    rows, vertex_rows = block.rows("P"), block.rows("V")
    block.require(rows, block.widths[rows] == 9, _INCOMPLETE)
    block.require(vertex_rows, block.widths[vertex_rows] >= 2, _INCOMPLETE)
    event, vertex_event = block.events_of(rows, events), block.events_of(vertex_rows, events)
    found = np.bincount(event, minlength=len(events))
    _require_complete(block, events, found == _announced(block, events, 3))
    # Particle ids count from 1 in each event.
    before = np.cumsum(found) - found - 1
    in_order = before[event] + block.integers(rows, 0) == np.arange(len(rows))
    block.require(rows, in_order, "the event is damaged, its particles are out of sequence")

    # Vertices with a line of their own come first; each mother named by a daughter adds one.
    end = np.full(len(rows), NO_VERTEX)
    listed = block.widths[vertex_rows] - 2
    vertex = np.repeat(np.arange(len(vertex_rows)), listed)
    place = np.arange(len(vertex)) - (np.cumsum(listed) - listed)[vertex]
    incoming = block.integers(vertex_rows[vertex], 2 + place)
    known = (incoming >= 1) & (incoming <= found[vertex_event[vertex]])
    block.require(vertex_rows[vertex], known, "the vertex lists a particle that is not in the event")
    end[before[vertex_event[vertex]] + incoming] = vertex

    source = block.integers(rows, 1)
    block.require(rows, source <= found[event], "the particle's mother is not in the event")
    origin = _positions((vertex_event << 32) - block.integers(vertex_rows, 0), (event << 32) - source)
    mothers = (before[event] + source)[source > 0]
    end[mothers] = np.where(end[mothers] == NO_VERTEX, len(vertex_rows) + mothers, end[mothers])
    origin[source > 0] = end[mothers]
    entries = Particles(event, block.integers(rows, 2), block.momenta(rows, (3, 4, 5, 6)))
    return EventRecord(entries, block.integers(rows, 8), origin, end)


def _announced(block: TextBlock, events: np.ndarray, column: int) -> np.ndarray:
    counts = [block.number(row, block.line(row).split(None, column + 1), column, "a count") for row in events]
    return np.array(counts)


def _require_complete(block: TextBlock, events: np.ndarray, complete: np.ndarray) -> None:
    block.require(events, complete, "the event is cut or damaged, it does not have the entries it announces")


def _positions(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each wanted value among the keys, or `NO_VERTEX`."""
    order = np.append(np.argsort(keys, kind="stable"), NO_VERTEX)
    found = order[keys[order[:-1]].searchsorted(wanted)]
    return np.where(np.append(keys, 0)[found] == wanted, found, NO_VERTEX)
