"""Reading Pythia's event records."""

from typing import Any

import awkward as ak
import numpy as np

from jettopics.reconstruction.events import particle_lists

GLUON = 21
BOSONS = (22, 23)
HARD_OUTGOING = 23

_FIRST_INCOMING = 3
_FIRST_OF_HADRONISATION = 71


def is_parton(pid: np.ndarray) -> np.ndarray:
    """Whether each PDG id is that of a gluon or of a quark that hadronises."""
    return (pid == GLUON) | (np.abs(pid) <= 5)


def hard_outgoing(event: Any) -> list[int]:
    """The indices of what leaves the hard scattering, in Pythia's `event` or `process` record."""
    return event[_FIRST_INCOMING].daughterList()


def hard_boson(event: Any) -> int | None:
    """The index of a photon or Z among them."""
    return next((i for i in hard_outgoing(event) if event.at(i).id() in BOSONS), None)


def split_records(records: ak.Array) -> tuple[ak.Array, ak.Array]:
    """Return the final particles and the outgoing hard partons of `nextBatch`'s `prt` lists."""
    sizes = ak.to_numpy(ak.num(records))
    starts = np.cumsum(sizes) - sizes
    entries = ak.flatten(records)
    pid, status, mother = (ak.to_numpy(entries[name]) for name in ("id", "status", "mother1"))
    momenta = {name: ak.to_numpy(entries["p", name]) for name in ("px", "py", "pz", "e")}

    def lists(rows: np.ndarray) -> ak.Array:
        counts = np.diff(np.searchsorted(rows, starts), append=len(rows))
        columns = {name: p[rows] for name, p in momenta.items()}
        return particle_lists(counts, pid=pid[rows], prompt=status[rows] < _FIRST_OF_HADRONISATION, **columns)

    # The decay products of resonances have this status too.
    hard = np.flatnonzero(np.abs(status) == HARD_OUTGOING)
    hard = hard[is_parton(pid[hard]) & (mother[hard] == _FIRST_INCOMING)]
    offsets = starts[np.searchsorted(starts, hard, side="right") - 1]
    daughters = ak.to_numpy(entries["daughter1"]), ak.to_numpy(entries["daughter2"])
    return lists(np.flatnonzero(status > 0)), lists(np.sort(_last_copies(hard, offsets, pid, *daughters)))


def _last_copies(
    rows: np.ndarray, offsets: np.ndarray, pid: np.ndarray, daughter1: np.ndarray, daughter2: np.ndarray
) -> np.ndarray:
    """Pythia's `iBotCopyId` for many partons at once: descend while just one daughter has the same id."""
    while True:
        # "No daughter" is 0, which points at the entry for the whole event, whose id is no parton's.
        first, second = offsets + daughter1[rows], offsets + daughter2[rows]
        first_same = pid[first] == pid[rows]
        second_same = (pid[second] == pid[rows]) & (second != first)
        descends = first_same != second_same
        if not descends.any():
            return rows
        rows = np.where(descends, np.where(first_same, first, second), rows)
