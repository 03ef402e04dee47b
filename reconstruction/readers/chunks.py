"""What a format's reader yields, and how that becomes event batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import awkward as ak
import numpy as np

from ..errors import InputError
from ..events import EventBatch, Role, particle_lists

# Enough to make the fixed cost of a batch negligible.
BATCH_PARTICLES = 100_000
# p² over E² beyond what the rounding of a massless particle to six digits gives.
SPACELIKE = 1 + 5e-5
# About half of a whole final state are hadrons. That is judged from so many particles on.
LEAST_HADRON_SHARE, PARTICLES_TO_JUDGE = 0.15, 50
NEUTRALS = (22, 111, 130, 310, 2112)


@dataclass(frozen=True)
class Particles:
    """Particles in the order of their events, which are numbered from 0 in each chunk.

    `momentum` has the rows px, py, pz and E, in GeV. `prompt` marks those that the history traces to no hadron.
    """

    event: np.ndarray
    pid: np.ndarray
    momentum: np.ndarray
    prompt: np.ndarray | None = None

    def __getitem__(self, selection: np.ndarray) -> Particles:
        rows = np.flatnonzero(selection) if selection.dtype == bool else selection
        prompt = None if self.prompt is None else self.prompt[rows]
        return Particles(self.event[rows], self.pid[rows], self.momentum.take(rows, axis=1), prompt)

    @property
    def is_parton(self) -> np.ndarray:
        """Which are gluons, or quarks that form jets (all but the top)."""
        return (self.pid == 21) | ((np.abs(self.pid) <= 5) & (self.pid != 0))

    @property
    def is_dummy(self) -> np.ndarray:
        """Which are JEWEL's markers of its scattering centres: neutral pions far below the pion's mass."""
        return (self.pid == 111) & (self.momentum[3] < 0.01)


@dataclass(frozen=True)
class Chunk:
    """A few consecutive events, in flat arrays.

    Attributes:
        particles: The final state, with any holes.
        is_hole: Which of them are holes.
        weight: One weight per event.
        partons: The outgoing hard quarks and gluons.
        why_unlabelled: What to tell the user if the file has none.
        cross_section: The file's latest estimate, in pb.
        notes: What else the user should know.
        is_background: Which particles the file marks as those of a background, if it does.
        sqrt_s: The energy of a nucleon pair, if the file has beams.
        pthat: The pT of the hard scatterings, of those events that record it.
        run: The word by which our own files name their settings.
        generator: The program that made them, if the file tells.
    """

    particles: Particles
    is_hole: np.ndarray
    weight: np.ndarray
    partons: Particles
    why_unlabelled: str
    cross_section: float | None = None
    notes: list[str] = field(default_factory=list)
    is_background: np.ndarray | None = None
    sqrt_s: float | None = None
    pthat: Sequence[float] = ()
    run: str | None = None
    generator: str | None = None

    @property
    def roles(self) -> np.ndarray:
        roles = np.where(self.is_hole, Role.HOLE, Role.SIGNAL)
        if self.is_background is not None:
            roles[self.is_background] = Role.BACKGROUND
        holes = np.flatnonzero(self.is_hole)
        holes = holes[self.particles[holes].is_parton]
        px, py, pz, e = self.particles.momentum[:, holes]
        # In JEWEL's recoil modes 2 and 3, a scattering centre's place holds the momentum that went to the recoil.
        roles[holes[px**2 + py**2 + pz**2 > SPACELIKE * e**2]] = Role.TRANSFER
        return roles


def gather_batches(chunks: Iterable[Chunk], charged: bool) -> Iterator[EventBatch]:
    """Number the events of a file, keep the hadron level of each and join the chunks into batches."""
    first_event = particles = 0
    labelled, cross_section = False, None
    for group in _groups(chunks):
        group = _hadron_level(group, first_event, charged)
        weight = np.concatenate([chunk.weight for chunk in group])
        notes = [note for chunk in group for note in chunk.notes]
        labelled |= any(len(chunk.partons.pid) for chunk in group)
        if not labelled:
            notes.append(f"The jets are unlabelled: {group[0].why_unlabelled}.")
        for chunk in group:
            cross_section = chunk.cross_section or cross_section
            particles += len(chunk.is_hole)
        sizes = [len(chunk.weight) for chunk in group]
        role = np.concatenate([chunk.roles for chunk in group])
        yield EventBatch(
            particles=_lists([chunk.particles for chunk in group], sizes, role),
            partons=_lists([chunk.partons for chunk in group], sizes, Role.SIGNAL),
            weight=weight,
            event=first_event + np.arange(len(weight)),
            source_events=len(weight),
            source_weight=float(weight.sum()),
            cross_section=cross_section,
            notes=tuple(dict.fromkeys(notes)),
            sqrt_s=next(filter(None, (chunk.sqrt_s for chunk in group)), None),
            run=group[0].run,
            generator=group[0].generator,
            pthat=tuple(pt for chunk in group for pt in chunk.pthat),
        )
        first_event += len(weight)
    if not first_event:
        raise InputError("the file holds no events")
    if not particles:
        raise InputError(
            f"none of its {first_event} events has final-state particles. Was hadronisation off?"
        )


def _groups(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    group: list[Chunk] = []
    size = 0
    for chunk in chunks:
        # A chunk without events, such as a footer, joins the group before it.
        if size >= BATCH_PARTICLES and len(chunk.weight):
            yield group
            group, size = [], 0
        group.append(chunk)
        size += len(chunk.is_hole) + len(chunk.weight)
    if size:
        yield group


def _hadron_level(group: list[Chunk], first_event: int, charged: bool) -> list[Chunk]:
    """Drop dummies, and the partons that JETSCAPE lists beside their hadrons; refuse partons on their own."""
    cleaned = []
    parton_pt = total_pt = 0.0
    for chunk in group:
        particles, notes = chunk.particles, list(chunk.notes)
        is_parton, is_dummy = particles.is_parton, particles.is_dummy
        # JEWEL's scattering centres are quarks and gluons.
        stray = is_parton & ~chunk.is_hole
        pt = np.sqrt(particles.momentum[0] ** 2 + particles.momentum[1] ** 2)
        parton_pt += pt[stray].sum()
        total_pt += pt[~chunk.is_hole & ((np.abs(particles.pid) > 100) | stray)].sum()
        if is_dummy.any():
            notes.append("JEWEL's dummy particles are left out.")
        if stray.any():
            notes.append("Quarks and gluons that are listed as final beside the hadrons are left out.")
        if chunk.is_hole.any():
            notes.append("The events have medium holes or scattering centres, which are never constituents.")
        keep = ~(stray | is_dummy)
        if not keep.all():
            background = None if chunk.is_background is None else chunk.is_background[keep]
            chunk = replace(
                chunk, particles=particles[keep], is_hole=chunk.is_hole[keep], is_background=background
            )
        cleaned.append(replace(chunk, notes=notes))
    if parton_pt > total_pt / 2:
        raise InputError(
            f"from event {first_event} on, the final state is made of quarks and gluons. "
            "Jets need hadrons: generate the events with hadronisation on"
        )
    pid = np.abs(np.concatenate([chunk.particles.pid for chunk in cleaned]))
    # Some writers give no ids at all.
    if (
        np.count_nonzero(pid) >= PARTICLES_TO_JUDGE
        and (share := np.mean(pid[pid > 0] > 100)) < LEAST_HADRON_SHARE
    ):
        raise InputError(
            f"from event {first_event} on, only {share:.0%} of the final particles are hadrons, so the final state "
            "was pruned and its jets would be wrong. Write all stable particles; in Delphes, Delphes/allParticles"
        )
    # Pions alone are a toy. Several kinds of charged hadron without anything neutral are tracks.
    judged = not charged and len(pid) > 10 * PARTICLES_TO_JUDGE and np.isin((321, 2212), pid).all()
    if judged and not np.isin(pid, NEUTRALS).any():
        raise InputError(
            f"from event {first_event} on, the final state has charged particles only, so its jets would lack a "
            'third of their momentum. Write all stable particles, or set selection.constituents = "charged"'
        )
    return cleaned


def _lists(parts: list[Particles], sizes: list[int], role: np.ndarray | Role) -> ak.Array:
    counts = [np.bincount(part.event, minlength=size) for part, size in zip(parts, sizes, strict=True)]
    px, py, pz, e = np.concatenate([part.momentum for part in parts], axis=1)
    pid = np.concatenate([part.pid for part in parts])
    prompt = np.concatenate(
        [np.zeros(len(part.pid), bool) if part.prompt is None else part.prompt for part in parts]
    )
    return particle_lists(np.concatenate(counts), px=px, py=py, pz=pz, e=e, pid=pid, role=role, prompt=prompt)
