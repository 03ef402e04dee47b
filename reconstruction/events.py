"""The event batch: what the generator and every reader yield."""

from dataclasses import dataclass, replace
from enum import IntEnum

import awkward as ak
import numpy as np
from numpy.typing import ArrayLike

PROTON, PHOTON = 2212, 22
MOMENTUM = ("px", "py", "pz", "e")
SCATTERING_CENTRE = -3
"""The status with which we write a hole or a transfer that is a parton into HepMC. A hadron's is JETSCAPE's −1."""
RUN_ATTRIBUTE = b"A jettopics_run "
"""Starts the line of a HepMC header that names the settings of our own events."""


class Role(IntEnum):
    """What a final-state particle is to a jet."""

    SIGNAL = 0
    BACKGROUND = 1
    HOLE = 2
    """Momentum that the jet took from the medium, stored with positive energy. Never a constituent."""
    TRANSFER = 3
    """Momentum that the jet gave to a recoil which is not in the event. It is added to the jet, as no constituent."""


def particle_lists(
    counts: ArrayLike,
    *,
    px: ArrayLike,
    py: ArrayLike,
    pz: ArrayLike,
    e: ArrayLike,
    pid: ArrayLike,
    role: ArrayLike = Role.SIGNAL,
    prompt: ArrayLike = False,
) -> ak.Array:
    """Group flat columns, in GeV, into one list per event; `counts` holds the lengths of the lists.

    `prompt` marks the particles that are known to stem from no hadron, such as a direct photon.
    """
    momenta = {"px": px, "py": py, "pz": pz, "e": e}
    columns = {name: np.ascontiguousarray(column, np.float64) for name, column in momenta.items()}
    pids = np.ascontiguousarray(pid, np.int32)
    marks = {"role": np.full(len(pids), role, np.int8), "prompt": np.full(len(pids), prompt, bool)}
    return ak.unflatten(ak.zip({**columns, "pid": pids, **marks}), np.asarray(counts, np.int64))


def appended(particles: ak.Array, more: ak.Array) -> ak.Array:
    """Each event's particles, followed by its list in `more`."""
    own, theirs = (ak.to_numpy(ak.num(lists)) for lists in (particles, more))
    is_own = np.repeat(np.tile([True, False], len(own)), np.column_stack([own, theirs]).ravel())
    first, second, columns = ak.flatten(particles), ak.flatten(more), {}
    for name in particles.fields:
        values = ak.to_numpy(first[name])
        columns[name] = column = np.empty(len(is_own), values.dtype)
        column[is_own], column[~is_own] = values, ak.to_numpy(second[name])
    return particle_lists(own + theirs, **columns)


@dataclass(frozen=True)
class EventBatch:
    """Consecutive events of one source.

    Attributes:
        particles: The final state of each event, neutrinos included, made by `particle_lists`.
        partons: Its outgoing hard quarks and gluons in the same form; empty lists where they are unknown.
        weight: One weight per event, possibly negative.
        event: The 0-based position of each event in its source, rising. Events that were stopped early or
            that failed leave gaps.
        source_events: How many events of the source the batch stands for, those gaps included.
        source_weight: The sum of their weights as the source made them, to which the cross-section belongs.
        failed_events: How many of the gaps are events that the generator failed to finish.
        cross_section: The source's estimate at the end of the batch, in pb, if it gives one.
        notes: What the user should know about how the source was read, in whole sentences.
        sqrt_s: The energy of a nucleon pair, in GeV, if the source records its beams.
        pthat: The pT of the 2 → 2 hard scatterings, of those events that record it.
        run: A word that is the same for all sources with the same settings, if the source has one.
        generator: The program that made the events, if their file tells.
        beam: The PDG id of both beams.
        collisions: Where the generator has made nuclei collide, each event's `impact_parameter` in fm, `centrality`
            in percent, and mean numbers of `participants` and `nucleon_collisions`.
    """

    particles: ak.Array
    partons: ak.Array
    weight: np.ndarray
    event: np.ndarray
    source_events: int
    source_weight: float
    failed_events: int = 0
    cross_section: float | None = None
    notes: tuple[str, ...] = ()
    sqrt_s: float | None = None
    pthat: tuple[float, ...] = ()
    run: str | None = None
    beam: int = PROTON
    collisions: np.ndarray | None = None
    generator: str | None = None

    def __len__(self) -> int:
        return len(self.weight)

    def only(self, rows: np.ndarray | slice) -> EventBatch:
        """These events, with the bookkeeping of the whole batch: the others become gaps."""
        return replace(
            self,
            particles=self.particles[rows],
            partons=self.partons[rows],
            weight=self.weight[rows],
            event=self.event[rows],
            collisions=None if self.collisions is None else self.collisions[rows],
        )
