"""One batch of events as HepMC3 text.

Two beams (status 4) enter one vertex. Out of it come the hard partons (23), the holes (−1, or −3 for partons) and the
final particles (1). Photons and leptons that are not prompt come from a decayed hadron (2) instead.
"""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from jettopics.generation.record import is_parton
from jettopics.reconstruction.events import MOMENTUM, PROTON, SCATTERING_CENTRE, EventBatch, Role
from jettopics.reconstruction.flat import Lists

FOOTER = b"HepMC::Asciiv3-END_EVENT_LISTING\n"
# The batches keep no decay chains, so one f0(500) stands for all hadrons of an event that decayed to such particles.
STAND_IN = 9000221

_NUCLEON_MASS = 0.93827
_FINAL, _DECAYED, _BEAM, _HARD_OUTGOING, _HOLE = 1, 2, 4, 23, -1


def format_events(
    batch: EventBatch, first_event: int, sqrt_s: float, cross_section: tuple[float, float, int, int] | None
) -> bytes:
    """`cross_section` holds the fields of HepMC's record: value, error, written and attempted events."""
    import pyhepmc

    # Formatted in memory, because HepMC3's writer does not report a failed write.
    text = io.BytesIO()
    with pyhepmc.open(text, "w") as writer:
        for i, entries in enumerate(_entries(batch, sqrt_s)):
            event = pyhepmc.GenEvent()
            event.from_hepevt(first_event + int(batch.event[i]), *entries)
            event.weights = [batch.weight[i]]
            if cross_section:
                record = pyhepmc.GenCrossSection()
                record.set_cross_section(*cross_section)
                event.cross_section = record
            if batch.collisions is not None:
                event.heavy_ion = _heavy_ion(batch.collisions[i])
            writer.write(event)
    listing = text.getvalue()
    return listing[listing.index(b"\nE ") + 1 : listing.rindex(FOOTER)]


def _entries(batch: EventBatch, sqrt_s: float) -> Iterator[tuple[np.ndarray, ...]]:
    """Each event's px, py, pz, E, mass, PDG id, status and range of mothers."""
    nucleons = 1 if batch.beam == PROTON else batch.beam // 10 % 1000
    beam_e, beam_pz = nucleons * sqrt_s / 2, nucleons * np.sqrt(sqrt_s**2 / 4 - _NUCLEON_MASS**2)
    beams = np.array([[0, 0, sign * beam_pz, beam_e, batch.beam, _BEAM] for sign in (1, -1)])

    particles, partons = map(Lists.from_awkward, (batch.particles, batch.partons))
    is_hole = particles["role"] >= Role.HOLE
    status = np.where(is_hole, np.where(is_parton(particles["pid"]), SCATTERING_CENTRE, _HOLE), _FINAL)
    from_decay = (np.abs(particles["pid"]) < 100) & ~particles["prompt"] & (status != SCATTERING_CENTRE)
    final, hard = (
        np.column_stack(
            [*(lists[name] for name in (*MOMENTUM, "pid")), np.broadcast_to(code, len(lists.owner))]
        )
        for lists, code in ((particles, status), (partons, _HARD_OUTGOING))
    )
    for event in range(len(batch)):
        own, of_hard = (slice(*lists.offsets[event : event + 2]) for lists in (particles, partons))
        decayed = final[own][from_decay[own], :4]
        mother = [[*decayed.sum(axis=0), STAND_IN, _DECAYED]] if len(decayed) else np.zeros((0, 6))
        px, py, pz, e, pid, code = np.concatenate([beams, mother, hard[of_hard], final[own]]).T
        mothers = np.tile([1, 2], (len(pid), 1))
        mothers[:2] = 0
        mothers[len(pid) - len(final[own]) :][from_decay[own]] = 3
        mass = np.sqrt(np.maximum(e**2 - px**2 - py**2 - pz**2, 0))
        yield px, py, pz, e, mass, pid.astype(int), code.astype(int), mothers


def _heavy_ion(collision: Any) -> Any:
    """HepMC marks what is not known by −1."""
    import pyhepmc

    record = pyhepmc.GenHeavyIon()
    record.impact_parameter, record.centrality = collision["impact_parameter"], collision["centrality"]
    record.Npart_proj = record.Npart_targ = max(round(collision["participants"] / 2), 1)
    record.Ncoll, record.Ncoll_hard = max(round(collision["nucleon_collisions"]), 1), 1
    # The nuclei lie along x.
    record.event_plane_angle = 0.0
    return record
