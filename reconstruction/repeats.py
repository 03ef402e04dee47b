"""Finding the same events or jets in two files of one sample, whatever the files' names and compression."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import awkward as ak
import numpy as np

from .errors import InputError
from .events import EventBatch
from .flat import Lists
from .outline import fingerprints
from .readers.compression import open_decompressed

# Events with fewer particles are made by hand, and may be alike without being the same.
FEWEST_PARTICLES = 10


def event_fingerprints(batch: EventBatch) -> np.ndarray:
    """A hash of each event's final state, which does not depend on the order of its particles."""
    particles = Lists.from_awkward(batch.particles)
    counts = np.diff(particles.offsets)
    sums = {name: particles.sum(np.abs(particles[name])) for name in ("px", "py", "pz")}
    return fingerprints(ak.zip(sums | {"count": counts}), (*sums, "count"))[counts >= FEWEST_PARTICLES]


def file_fingerprint(path: Path) -> np.ndarray:
    """One hash of the whole decompressed content, for a file whose events are too small to have their own."""
    with open_decompressed(path) as stream:
        return np.frombuffer(hashlib.sha256(stream.read()).digest(), np.uint64, 1)


def refuse_shared[File](found: Mapping[File, np.ndarray], things: str, chance: float = 0) -> None:
    """Raise InputError if two files share more of these fingerprints than the share `chance` of the smaller."""
    files, parts = list(found), [np.unique(part) for part in found.values()]
    every = np.concatenate(parts)
    order = np.argsort(every, kind="stable")
    owner = np.repeat(np.arange(len(files)), [len(part) for part in parts])[order]
    repeats = np.flatnonzero(np.diff(every[order]) == 0)
    for (first, second), shared in Counter(zip(owner[repeats], owner[repeats + 1], strict=True)).items():
        if shared > chance * min(len(parts[first]), len(parts[second])):
            raise InputError(
                f"{files[first]} and {files[second]} hold the same {things}, which would count twice"
            )
