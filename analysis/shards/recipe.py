"""A generated sample as a sequence of shards, each a pure function of the recipe and its index."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import awkward as ak
from pydantic import BaseModel, ConfigDict

from jettopics.generation import (
    MAX_SEED,
    Acceptance,
    GeneratorSettings,
    MediumSettings,
    Process,
    generate_events,
)
from jettopics.generation.background import embed, widen
from jettopics.reconstruction import EventBatch, JetSettings, Ntuple, reconstruct
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import package_versions
from jettopics.reconstruction.readers import read_events

from ..fingerprints import derived_seed, file_digest
from ..study.model import EmbeddingSettings

# Small shards waste little at the end of a small sample; large ones start Pythia less often.
SHARD_EVENTS = (2_000, 20_000)
SHARD_SHARE_OF_EARLIER = 1 / 16
# Another version of one of these may give other jets.
DECIDING_PACKAGES = ("jettopics", "pythia8mc", "fastjet")


@dataclass(frozen=True)
class Shard:
    index: int
    first_event: int
    events: int


def shard_sequence(events: int | None = None) -> Iterator[Shard]:
    """The shards of every sample: endless, or ending after `events` events."""
    first = 0
    for index in count():
        size = int(min(max(first * SHARD_SHARE_OF_EARLIER, SHARD_EVENTS[0]), SHARD_EVENTS[1]))
        size = size if events is None else min(size, events - first)
        if size == 0:
            return
        yield Shard(index, first, size)
        first += size


def check_threshold(generator: GeneratorSettings, selection: JetSettings) -> None:
    """Refuse a window that reaches below the default p̂T threshold, where most of its jets would be missing."""
    if selection.pt[0] < generator.pthat_min and "pthat_min" not in generator.model_fields_set:
        raise InputError(
            f"jets from {selection.pt[0]:g} GeV lie below the default threshold of the hard scattering, "
            f"{generator.pthat_min:g} GeV; set generator.pthat_min"
        )


class Recipe(BaseModel):
    """All that decides the jets of a generated sample, other than how many are wanted.

    Attributes:
        stream: A name that keeps the sample's seeds apart from those of the study's other samples.
            A variation keeps its sample's stream, so that what it does not touch stays correlated.
    """

    model_config = ConfigDict(frozen=True)

    stream: str
    seed: int
    process: Process
    generator: GeneratorSettings
    medium: MediumSettings | None
    selection: JetSettings
    embedding: EmbeddingSettings | None = None

    @property
    def first_seed(self) -> int:
        """Shard i is generated with this seed plus i."""
        return derived_seed(self.seed, self.stream) % (MAX_SEED + 1)

    @property
    def source(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"generator", "medium", "embedding"})

    def key(self) -> str:
        """A digest that changes whenever the jets might: with a setting, a background file or a version."""
        backgrounds = [file_digest(Path(name)) for name in self.embedding.files] if self.embedding else []
        versions = [package_versions()[name] for name in DECIDING_PACKAGES]
        text = json.dumps([self.model_dump(mode="json"), backgrounds, versions])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def events(self, shard: Shard) -> Iterable[EventBatch]:
        cuts, seed = self.selection, (self.first_seed + shard.index) % (MAX_SEED + 1)
        wanted = Acceptance(*cuts.pt, cuts.eta_max, cuts.radius, cuts.photon_pt_min, cuts.photon_eta_max)
        batches = generate_events(
            self.process,
            shard.events,
            seed=seed,
            generator=self.generator,
            medium=self.medium,
            acceptance=widen(wanted, self.embedding) if self.embedding else wanted,
        )
        if self.embedding is None:
            return batches
        files = self.embedding.files
        # Each shard starts with another file, so that a long list is used evenly.
        given = (batch for i in count(shard.index) for batch in read_events(files[i % len(files)]))
        return embed(batches, self.embedding, seed=seed, acceptance=wanted, events=given if files else None)

    def jets(self, shard: Shard, batches: Iterable[EventBatch] | None = None) -> Ntuple:
        """The shard's selected jets, from `batches` if its events are at hand."""
        made = reconstruct(self.events(shard) if batches is None else batches, self.process, self.selection)
        jets = ak.with_field(made.jets, made.jets["event"] + shard.first_event, "event")[made.jets.fields]
        return Ntuple(jets, made.info.model_copy(update={"source": self.source, "seeds": (self.first_seed,)}))
