"""Anti-kt jets, from FastJet."""

from itertools import pairwise

import awkward as ak
import numpy as np

from .events import MOMENTUM
from .flat import Lists

# FastJet keeps the history of every event of a call; past this it leaves the CPU cache and slows threefold.
PARTICLES_PER_CALL = 20_000


def cluster(particles: Lists, radius: float, pt_min: float) -> tuple[Lists, Lists]:
    """Anti-kt jets above `pt_min` in the E-scheme (arXiv:0802.1189), in no particular order.

    Returns the jets of each event, and the constituents of each jet.
    """
    import fastjet

    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    momenta = Lists(
        {name.replace("e", "E"): particles[name] for name in MOMENTUM}, particles.owner, particles.size
    )
    events = momenta.to_awkward()
    starts = np.flatnonzero(np.diff(particles.offsets[:-1] // PARTICLES_PER_CALL, prepend=-1))
    jet_counts, constituent_counts, indices = ([np.zeros(0, np.int64)] for _ in range(3))
    for start, stop in pairwise([*starts, particles.size]):
        found = fastjet.ClusterSequence(events[start:stop], definition).constituent_index(pt_min).layout
        jet_counts.append(np.diff(found.offsets.data))
        sizes = np.diff(found.content.offsets.data[: jet_counts[-1].sum() + 1])
        constituent_counts.append(sizes)
        indices.append(ak.to_numpy(found.content.content)[: sizes.sum()])

    event = np.repeat(np.arange(particles.size), np.concatenate(jet_counts))
    jet = np.repeat(np.arange(len(event)), np.concatenate(constituent_counts))
    rows = particles.offsets[event[jet]] + np.concatenate(indices)
    constituents = Lists({name: column[rows] for name, column in particles.columns.items()}, jet, len(event))
    jets = Lists({name: constituents.sum(constituents[name]) for name in MOMENTUM}, event, particles.size)
    return jets, constituents
