"""A generated sample as a sequence of shards, each a pure function of the recipe and its index."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import awkward as ak

from jettopics.generation import MAX_SEED, Acceptance, EarlyStopping, generate_events
from jettopics.generation.background import embed, widen
from jettopics.reconstruction import EventBatch, Ntuple, reconstruct
from jettopics.reconstruction.fast_simulation import simulate

from ..planning.recipe import Recipe
from ..runtime.digests import derived_seed
from .backgrounds import drawn_events

# Small shards waste little at the end of a small sample; large ones start Pythia less often.
SHARD_EVENTS = (2_000, 20_000)
SHARD_SHARE_OF_EARLIER = 1 / 16
# A jet of charged particles, or of those above a threshold, seldom has a smaller part of its parton's pT.
PARTON_OVER_PARTIAL_JET = 2.5


@dataclass(frozen=True)
class Shard:
    index: int
    first_event: int
    events: int

    @property
    def name(self) -> str:
        return f"{self.index:05d}_{self.events}"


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


def _acceptance(recipe: Recipe) -> Acceptance:
    """The cuts on partons that stand for those on jets."""
    cuts = recipe.selection
    pt_max = cuts.pt[1] * (1 if cuts.takes_all_particles else PARTON_OVER_PARTIAL_JET)
    boson_eta = cuts.lepton_eta_max if recipe.process == "z-jet" else cuts.photon_eta_max
    return Acceptance(cuts.pt[0], pt_max, cuts.eta_max, cuts.radius, cuts.photon_pt_min, boson_eta)


def shard_events(recipe: Recipe, shard: Shard) -> Iterable[EventBatch]:
    embedding, seed = (
        recipe.embedding,
        (recipe.first_seed + shard.index) % (MAX_SEED + 1),
    )
    wanted = _acceptance(recipe)
    signal = widen(wanted, embedding) if embedding else wanted
    batches = generate_events(
        recipe.process,
        shard.events,
        seed=seed,
        generator=recipe.generator,
        medium=recipe.medium,
        acceptance=signal,
    )
    if embedding is None:
        return batches
    given = drawn_events(embedding.files, seed) if embedding.files else None
    # A jet's pT can be foretold only if it has all particles, as they were made.
    foretold = recipe.generator.shortcuts and recipe.selection.takes_all_particles and not recipe.detector
    stopping = EarlyStopping(recipe.process, signal, recipe.generator) if foretold else None
    return embed(batches, embedding, seed=seed, acceptance=wanted, events=given, stopping=stopping)


def shard_jets(recipe: Recipe, shard: Shard, batches: Iterable[EventBatch] | None = None) -> Ntuple:
    """The shard's selected jets, from `batches` if its events are at hand."""
    batches = shard_events(recipe, shard) if batches is None else batches
    if recipe.detector:
        seed = derived_seed(recipe.first_seed, "detector", shard.index)
        made = simulate(
            batches,
            recipe.process,
            recipe.selection,
            recipe.detector,
            centrality=recipe.centrality,
            seed=seed,
        )
    else:
        made = reconstruct(batches, recipe.process, recipe.selection)
    jets = ak.with_field(made.jets, made.jets["event"] + shard.first_event, "event")[made.jets.fields]
    return Ntuple(jets, made.info.model_copy(update={"source": recipe.source, "seeds": (recipe.first_seed,)}))
