"""Writing the plasma's effects into Pythia's event record, between the shower and hadronisation."""

import math
from typing import Any

import numpy as np
from numba import njit

from jettopics.generation.cones import direction
from jettopics.generation.medium.model import append_quenched
from jettopics.generation.medium.pyquen.walk import Medium
from jettopics.generation.record import GLUON, NO_ENTRY, entries, hard_outgoing, is_parton, mark_descendants
from jettopics.reconstruction.compiling import CACHE

_LOWEST_PT = 3.0
_HIGHEST_ETA = 7.0
_RADIATED_STATUS = 51


def quench(event: Any, medium: Medium, b: float) -> int:
    """Send the showers of the hard partons through the medium.

    Returns the index from which on the record holds the new gluons. They have no colour until `join_strings`.
    """
    indices, before = _shower_partons(entries(event))
    passage = medium.cross(before, b)
    first = append_quenched(event, indices, passage.momenta)
    for parton, px, py, pz in passage.gluons:
        event.append(
            GLUON, _RADIATED_STATUS, first + parton, 0, 0, 0, 0, 0, px, py, pz, math.hypot(px, py, pz)
        )
    return first + len(indices)


@njit(cache=CACHE)
def _shower_partons(record: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their indices, and their rows of px, py, pz, mass and PDG id."""
    of_shower = np.zeros(len(record), np.bool_)
    for i in hard_outgoing(record):
        of_shower[i] = is_parton(record[i].id)
    mark_descendants(record, of_shower)
    indices, rows, count = np.empty(len(record), np.int64), np.empty((len(record), 5)), 0
    for i, p in enumerate(record):
        if of_shower[i] and p.status > 0 and is_parton(p.id):
            pt, eta, _ = direction(p.px, p.py, p.pz)
            if pt >= _LOWEST_PT and abs(eta) <= _HIGHEST_ETA:
                indices[count] = i
                for column, value in enumerate((p.px, p.py, p.pz, p.m, float(p.id))):
                    rows[count, column] = value
                count += 1
    return indices[:count], rows[:count]


def join_strings(event: Any, first_gluon: int) -> None:
    """Put the new gluons of each string into it as one block, ordered in η, next to one of its ends.

    As in PYQUEN, that is the end whose η is nearer to the sum of the gluons' η.
    """
    event.initColTag(_join(entries(event), first_gluon, event.lastColTag()))


@njit(cache=CACHE)
def _join(record: np.ndarray, first_gluon: int, tag: int) -> int:
    """Return the last colour tag that is then in use."""
    with_colour, with_anticolour = np.zeros(tag + 1, np.int64), np.zeros(tag + 1, np.int64)
    eta = np.zeros(len(record))
    for i, p in enumerate(record):
        if p.status > 0:
            with_colour[p.col], with_anticolour[p.acol], eta[i] = i, i, direction(p.px, p.py, p.pz)[1]
    with_colour[0] = with_anticolour[0] = NO_ENTRY
    block = np.empty(len(record), np.int64)
    for unjoined in range(first_gluon, len(record)):
        if record[unjoined].col:
            continue
        in_string, first, last = _string(record, record[unjoined].mother1, with_colour, with_anticolour)
        sign, count, total = -1 if eta[first] >= eta[last] else 1, 0, 0.0
        for gluon in range(unjoined, len(record)):
            if in_string[record[gluon].mother1]:
                place = count
                while place and sign * eta[block[place - 1]] > sign * eta[gluon]:
                    block[place], place = block[place - 1], place - 1
                block[place], count, total = gluon, count + 1, total + eta[gluon]
        # A lone quark or antiquark on a junction has only one side to offer.
        at_start = not record[last].acol or (
            record[first].col != 0 and abs(eta[first] - total) < abs(eta[last] - total)
        )
        for place in range(count):
            record[block[place]].acol = tag + place + at_start
            record[block[place]].col = tag + place + at_start + 1
        if at_start:
            record[block[count - 1]].col, record[first].col = record[first].col, tag + 1
        else:
            record[block[0]].acol, record[last].acol = record[last].acol, tag + count
        tag += count
    return tag


@njit(cache=CACHE)
def _string(
    record: np.ndarray, parton: int, with_colour: np.ndarray, with_anticolour: np.ndarray
) -> tuple[np.ndarray, int, int]:
    """Which entries are in the string of this parton, and its ends along the flow of colour.

    A string ends at a quark, a diquark or a junction. A closed loop is cut at this parton.
    """
    in_string, first, last = np.zeros(len(record), np.bool_), int(parton), int(parton)
    # NO_ENTRY stands for no neighbour, and so ends the search as a known one does.
    in_string[parton] = in_string[NO_ENTRY] = True
    while not in_string[with_anticolour[record[last].col]]:
        last = with_anticolour[record[last].col]
        in_string[last] = True
    while not in_string[with_colour[record[first].acol]]:
        first = with_colour[record[first].acol]
        in_string[first] = True
    return in_string, first, last
