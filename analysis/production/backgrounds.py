"""A user's background events, from which every shard draws alike."""

import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from jettopics.reconstruction import EventBatch, InputError, Role, particle_lists, read_events
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.repeats import event_fingerprints, refuse_shared

from ..planning.recipe import SampleRequest

# An event holds some 25 separate cones of the usual size. Used more often, its noise would show in the jets' mean.
MOST_JETS_PER_EVENT = 10
EVENTS_PER_DRAW = 64
_PARTICLE = np.dtype([*((name, np.float32) for name in ("px", "py", "pz", "e")), ("pid", np.int32)])


@lru_cache(maxsize=2)
def _pool(files: tuple[str, ...], _times: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """All particles, mapped from a temporary file, and where each event starts. A process reads the files once."""
    counts, seen = [np.zeros(1, int)], {file: [np.empty(0, np.uint64)] for file in files}
    with tempfile.TemporaryFile() as store:
        for name, batch in ((file, batch) for file in files for batch in read_events(file)):
            seen[name].append(event_fingerprints(batch))
            particles = Lists.from_awkward(batch.particles)
            particles = particles.rows(particles["role"] < Role.HOLE)
            store.write(
                np.rec.fromarrays([particles[field] for field in _PARTICLE.names or ()], _PARTICLE).tobytes()
            )
            counts.append(np.diff(particles.offsets))
        refuse_shared({file: np.concatenate(parts) for file, parts in seen.items()}, "events")
        store.flush()
        return np.memmap(store, _PARTICLE, "r"), np.cumsum(np.concatenate(counts))


def _current_pool(files: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    return _pool(files, tuple(Path(file).stat().st_mtime_ns for file in files))


def drawn_events(files: tuple[str, ...], seed: int) -> Iterator[EventBatch]:
    """All events of the files in a random order, again and again."""
    particles, starts = _current_pool(files)
    rng, counts = np.random.default_rng(seed), np.diff(starts)
    while True:
        order = rng.permutation(len(counts))
        for events in np.split(order, range(EVENTS_PER_DRAW, len(order), EVENTS_PER_DRAW)):
            rows = np.concatenate([particles[starts[event] : starts[event + 1]] for event in events])
            lists = particle_lists(counts[events], **{name: rows[name] for name in _PARTICLE.names or ()})
            yield EventBatch(lists, lists[:, :0], np.ones(len(events)), events, len(events), len(events))


def check_enough_events(request: SampleRequest) -> None:
    embedding = request.recipe.embedding
    if embedding and embedding.files and request.jets:
        events = len(_current_pool(embedding.files)[1]) - 1
        if request.jets > MOST_JETS_PER_EVENT * events:
            raise InputError(
                f"embedding.files: {events:,} background events are too few for {request.jets:,} jets, whose errors "
                f"would not cover their reuse; give {-(-request.jets // MOST_JETS_PER_EVENT):,} events"
            )
