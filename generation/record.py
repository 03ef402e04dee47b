"""Pythia's event record as an array, which compiled code reads and edits in place.

Through the bindings, each number of each particle would cost a call.
"""

import ctypes
from functools import cache
from typing import Any

import awkward as ak
import numpy as np
from numba import njit
from numba.extending import register_jitable

from jettopics.generation.pythia import default_pythia
from jettopics.reconstruction.compiling import CACHE
from jettopics.reconstruction.events import PHOTON, particle_lists

GLUON, Z_BOSON = 21, 23
NO_ENTRY = 0
"""Pythia's index for "none": that of the entry for the whole event."""

_FIRST_INCOMING = 3
_FIRST_OF_HADRONISATION = 71
# The first members of Pythia8::Particle, in the order of Event.h. They follow its table of virtual functions.
_INTEGERS = ("id", "status", "mother1", "mother2", "daughter1", "daughter2", "col", "acol")
_REALS = ("px", "py", "pz", "e", "m", "scale")
_Memory = ctypes.c_char * 2**31


def _address(particle: Any) -> int:
    """pybind11 keeps the pointer to the C++ object right after the header of the Python one."""
    return ctypes.c_size_t.from_address(id(particle) + object.__basicsize__).value


@cache
def _entry_type() -> np.dtype:
    """The layout of a particle, which is checked against the bindings."""
    import pythia8mc

    pythia = default_pythia()
    event, values = pythia8mc.Event(), (*range(1, 9), *np.arange(9.5, 15).tolist())
    event.init("", pythia.particleData)
    first, second = [event.at(row) for row in [event.append(*values), event.append(*values)]]
    members = np.dtype(
        [("", np.uintp), *((name, np.intc) for name in _INTEGERS), *((x, float) for x in _REALS)]
    )
    names, size = [*_INTEGERS, *_REALS], _address(second) - _address(first)
    if members.itemsize <= size < 1000:
        formats, offsets = zip(*(members.fields[name] for name in names), strict=True)  # type: ignore[index]
        entry = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
        if np.frombuffer(_Memory.from_address(_address(first)), entry, 2).tolist() == [values, values]:
            return entry
    raise RuntimeError("this build of Pythia stores its particles in an unknown layout")


def entries(event: Any) -> np.ndarray:
    """A view of Pythia's `event` or `process`. It is valid only until the record grows, which moves it in memory."""
    return np.frombuffer(_Memory.from_address(_address(event.at(0))), _entry_type(), event.size())


@register_jitable
def is_parton(pid: Any) -> Any:
    """Whether each PDG id is that of a gluon or of a quark that hadronises."""
    return (pid == GLUON) | (abs(pid) <= 5)


@njit(cache=CACHE)
def hard_outgoing(record: np.ndarray) -> range:
    """The indices of what leaves the hard scattering."""
    incoming = record[_FIRST_INCOMING]
    return range(incoming.daughter1, max(incoming.daughter1, incoming.daughter2) + 1)


@njit(cache=CACHE)
def hard_boson(record: np.ndarray) -> int:
    """The index of a photon or Z among them, or NO_ENTRY."""
    for i in hard_outgoing(record):
        if record[i].id == PHOTON or record[i].id == Z_BOSON:
            return i
    return NO_ENTRY


@njit(cache=CACHE)
def last_copy(record: np.ndarray, index: int) -> int:
    """Pythia's `iBotCopyId`: descend while just one daughter has the same id."""
    while True:
        first, second, pid = record[index].daughter1, record[index].daughter2, record[index].id
        first_same, second_same = record[first].id == pid, second != first and record[second].id == pid
        if first_same == second_same:
            return index
        index = first if first_same else second


@njit(cache=CACHE)
def mark_descendants(record: np.ndarray, marked: np.ndarray) -> None:
    """Mark what the showers and decays of the marked particles have made."""
    for i in range(len(record)):
        marked[i] |= marked[record[i].mother1]


@njit(cache=CACHE)
def finished(record: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The final particles and the last copies of the hard partons, as rows of px, py, pz, E, PDG id and status."""
    rows, count = np.empty((len(record) + 8, 6)), 0
    for entry in record:
        if entry.status > 0:
            count = _put(entry, rows, count)
    finals = count
    for i in hard_outgoing(record):
        if is_parton(record[i].id) and count < len(rows):
            count = _put(record[last_copy(record, i)], rows, count)
    # Copies, since a batch would keep the whole buffer of each of its events alive.
    return rows[:finals].copy(), rows[finals:count].copy()


@njit(cache=CACHE)
def _put(entry: Any, rows: np.ndarray, at: int) -> int:
    rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3] = entry.px, entry.py, entry.pz, entry.e
    rows[at, 4], rows[at, 5] = entry.id, entry.status
    return at + 1


def as_lists(events: list[np.ndarray]) -> ak.Array:
    """The rows of `finished`, for several events, as particle lists."""
    px, py, pz, e, pid, status = np.concatenate([np.zeros((0, 6)), *events]).T
    prompt = status < _FIRST_OF_HADRONISATION
    return particle_lists(list(map(len, events)), px=px, py=py, pz=pz, e=e, pid=pid, prompt=prompt)
