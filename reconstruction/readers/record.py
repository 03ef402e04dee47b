"""A generator's event record: which of its entries are final, holes or hard partons."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..events import SCATTERING_CENTRE
from .chunks import Chunk, Particles

NO_VERTEX = -1
# Far more than any shower makes; it ends the search in a record with a loop.
_MOST_COPIES = 1000

WHY_UNLABELLED = (
    "the record marks no quark or gluon as leaving the hard scattering (Herwig, JEWEL and JETSCAPE mark "
    "none, and decay products do not count)"
)


@dataclass(frozen=True)
class EventRecord:
    """All the entries of some events, with their history.

    `origin` and `end` hold the vertices at which each entry starts and ends: small integers that are unique
    across the events, or `NO_VERTEX`.
    """

    entries: Particles
    status: np.ndarray
    origin: np.ndarray
    end: np.ndarray

    def chunk(
        self, weight: np.ndarray, cross_section: float | None, notes: list[str], *, jewel: bool = False
    ) -> Chunk:
        """The events as a chunk. With `jewel`, or beside dummies, status 3 marks a scattering centre."""
        is_parton = self.entries.is_parton
        # JETSCAPE's hadrons come from an empty entry, and some of its modules give them their own statuses.
        mother = np.abs(self._of_mother(self.entries.pid, missing=1))
        hadronised = (mother == 0) & (self.end == NO_VERTEX)
        prompt = ((mother > 0) & (mother < 100)) | (self._of_mother(self.status, missing=0) == 4)
        is_hole = ~is_parton & ((self.status == -1) | (hadronised & (self.status < 0)))
        is_hole |= is_parton & (self.status == SCATTERING_CENTRE)
        if jewel or (self.entries.is_dummy & (self.status == 1)).any():
            is_hole |= (self.status == 3) & (self.end == NO_VERTEX)
        final = (self.status == 1) | is_hole | (hadronised & (self.status > 10) & ~is_parton)
        return Chunk(
            replace(self.entries, prompt=prompt)[final],
            is_hole[final],
            weight,
            self.hard_partons(),
            WHY_UNLABELLED,
            cross_section,
            notes,
            sqrt_s=self._sqrt_s(),
            pthat=self._pthat(),
        )

    @property
    def beam_energies(self) -> np.ndarray:
        """Those of the first event, per nucleon."""
        candidates = self.entries[(self.status >= 2) & (self.status <= 4) & (self.entries.event == 0)]
        px, py, _, e = candidates.momentum
        pid = np.abs(candidates.pid)
        is_nucleus = pid > 10**9
        is_beam = ((pid == 2212) | (pid == 2112) | is_nucleus) & (np.hypot(px, py) < 1e-3 * e)
        return np.array(e / np.where(is_nucleus, np.maximum(pid // 10 % 1000, 1), 1))[is_beam]

    def _sqrt_s(self) -> float | None:
        """2 √(E₁ E₂), to the four digits in which runs agree."""
        beams = self.beam_energies[:2]
        return float(f"{2 * np.sqrt(beams.prod()):.4g}") if len(beams) == 2 else None

    def _pthat(self) -> list[float]:
        """Of the events in which two entries of status 23 balance each other, as in Pythia 8 before the showers."""
        hard = self.entries[self.status == 23]
        px, py = hard.momentum[:2]
        count, sum_x, sum_y, sum_pt = (
            np.bincount(hard.event, weights) for weights in (None, px, py, np.hypot(px, py))
        )
        return list(
            map(float, (sum_pt / 2)[(count == 2) & (np.hypot(sum_x, sum_y) < 1e-4 * sum_pt)].round(4))
        )

    def hard_partons(self) -> Particles:
        """The quarks and gluons that leave the hard scattering."""
        mother = np.abs(self._of_mother(self.entries.pid, missing=0))
        is_parton = self.entries.is_parton
        # Pythia 8 gives status 23 to the decay products of tops, bosons and new particles as well.
        decay = (mother == 6) | ((mother > 22) & (mother < 100)) | ((mother > 10**6) & (mother < 10**8))
        hard = self._last_copies(np.flatnonzero(is_parton & (self.status == 23) & ~decay))
        # Pythia 6 and Sherpa give status 3 to the whole process; its products have two mothers, not beams.
        documented = np.flatnonzero(is_parton & (self.status == 3) & (self.origin != NO_VERTEX))
        if len(documented):
            incoming = np.sort(self.end[(self.status == 3) & (np.abs(self.entries.pid) < 100)])
            _, mothers = _matches(incoming, self.origin[documented])
            hard = np.union1d(hard, documented[mothers == 2])
        return self.entries[hard]

    @cached_property
    def _mother(self) -> np.ndarray:
        """The row of a mother of each entry, or −1."""
        incoming = np.full(max(self.origin.max(initial=0), self.end.max(initial=0)) + 2, -1)
        incoming[self.end] = np.arange(len(self.end))
        incoming[NO_VERTEX] = -1
        return incoming[self.origin]

    def _of_mother(self, column: np.ndarray, *, missing: int) -> np.ndarray:
        return np.append(column, missing)[self._mother]

    def _last_copies(self, rows: np.ndarray) -> np.ndarray:
        """Follow partons while exactly one daughter has their flavour, as Pythia's `iBotCopyId` does."""
        pid = self.entries.pid
        daughters = np.flatnonzero(self.entries.is_parton & (self.origin != NO_VERTEX))
        keys = 64 * self.origin[daughters] + pid[daughters]
        order = np.argsort(keys, kind="stable")
        daughters, keys = daughters[order], keys[order]
        for _ in range(_MOST_COPIES):
            first, copies = _matches(keys, 64 * self.end[rows] + pid[rows])
            moving = copies == 1
            if not moving.any():
                break
            rows[moving] = daughters[first[moving]]
        return rows


def _matches(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each wanted value first occurs in an ordered array, and how often."""
    first = ordered.searchsorted(wanted)
    return first, ordered.searchsorted(wanted, side="right") - first
