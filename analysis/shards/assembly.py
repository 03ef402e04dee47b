"""From the shards of an order to one ntuple with exactly the jets that were asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from jettopics.reconstruction import Ntuple, NtupleInfo
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import pool_infos
from jettopics.reconstruction.ntuple import ntuple_writer
from jettopics.reconstruction.selection import Cut

from ..inputs.cuts import RECUTS
from .production import Order
from .recipe import Shard
from .storage import read_shard


def expected_info(order: Order) -> NtupleInfo:
    """The part of the ntuple's record that is known before any event is made."""
    recipe = order.recipe
    size = f"{order.events} events" if order.jets is None else f"{order.jets} jets"
    stored, counted = (
        cuts.model_dump(mode="json", include=set(RECUTS)) for cuts in (recipe.selection, order.counted)
    )
    within = "".join(f", {name} = {value}" for name, value in counted.items() if value != stored[name])
    return NtupleInfo(
        process=recipe.process,
        settings=recipe.selection,
        source=recipe.source,
        inputs=(f"{recipe.stream}, seed {recipe.seed}, {size}{within}, shards {order.folder.name}",),
        seeds=(recipe.first_seed,),
    )


def trimmed_shards(order: Order, shards: Sequence[Shard]) -> Iterator[Ntuple]:
    """The shards up to the last jet that is wanted. The events and the sum of weights end with its event."""
    wanted = order.jets
    for shard in shards:
        whole = read_shard(order.path(shard))
        if wanted is None:
            yield whole
            continue
        jets, events = whole.jets, shard.events
        counted = np.flatnonzero(order.counts(jets))
        if len(counted) >= wanted:
            jets = jets[: counted[wanted - 1] + 1]
            events = int(jets["event"][-1]) - shard.first_event + 1
        wanted -= len(counted)
        weight = whole.info.sum_of_weights * events / shard.events
        kept = (
            Cut(name="events up to the last jet that was asked for", count=events, weight=weight),
            Cut.of("jets kept from those", np.asarray(jets["weight"])),
        )
        update = {"events": events, "sum_of_weights": weight, "cut_flow": (*whole.info.cut_flow, *kept)}
        yield Ntuple(jets, whole.info.model_copy(update=update))


def assemble(order: Order, shards: Sequence[Shard], path: Path) -> NtupleInfo:
    """Write the order's ntuple, one shard at a time."""
    infos = []
    with ntuple_writer(path) as writer:
        for part in trimmed_shards(order, shards):
            writer.extend(part.jets)
            infos.append(part.info)
        info = pool_infos(infos).model_copy(update={"inputs": expected_info(order).inputs})
        if not info.jets:
            raise InputError(f"{order.title}: {info.why_empty()}")
        writer.finish(info)
    return info
