"""From the shards of a sample to one ntuple with exactly the jets that were asked for."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jettopics.reconstruction import Ntuple, NtupleInfo
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import pool_infos
from jettopics.reconstruction.ntuple import ntuple_writer
from jettopics.reconstruction.selection import Cut

from .scheduling import ShardedSample
from .storage import read_shard


def trimmed_shards(sample: ShardedSample) -> Iterator[Ntuple]:
    """The shards up to the last jet that is wanted. The events and the sum of weights end with its event."""
    wanted = sample.request.jets
    for shard in sample.needed():
        whole = read_shard(sample.path(shard))
        if wanted is None:
            yield whole
            continue
        jets, events = whole.jets, shard.events
        counted = sample.counted(jets)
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


def assemble(sample: ShardedSample, path: Path) -> NtupleInfo:
    """Write the sample's ntuple, one shard at a time."""
    infos = []
    with ntuple_writer(path) as writer:
        for part in trimmed_shards(sample):
            writer.extend(part.jets)
            infos.append(part.info)
        info = pool_infos(infos).model_copy(update={"inputs": sample.request.info.inputs})
        if not info.jets:
            raise InputError(f"{sample.request.title}: {info.why_empty()}")
        writer.finish(info)
    return info
