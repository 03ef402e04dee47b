"""One generated sample, as an ntuple or an event file."""

import shutil
from functools import partial
from pathlib import Path

from jettopics.generation import (
    GeneratorSettings,
    MediumSettings,
    Process,
    check_generator,
    join_hepmc,
    write_hepmc,
)
from jettopics.generation.fragmentation_photons import PT_MARGIN
from jettopics.reconstruction import JetSettings, Ntuple, NtupleInfo
from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.info import pool_infos
from jettopics.reconstruction.ntuple import refuse_other_ntuple

from ..planning.recipe import Recipe, SampleRequest, check_threshold, with_isolation, with_nucleus
from ..runtime.digests import digest
from ..runtime.folder import locked
from ..runtime.progress import progress_display
from ..runtime.workers import local_workers
from .assembly import assemble, trimmed_shards
from .scheduling import ShardedSample, make_shards
from .shards import Shard, shard_events, shard_jets

EVENT_ENDINGS = (".hepmc3", ".hepmc", ".hepmc3.gz", ".hepmc.gz")


def generate_sample(
    process: Process,
    out: str | Path,
    *,
    jets: int | None = None,
    events: int | None = None,
    medium: MediumSettings | None = None,
    generator: GeneratorSettings = GeneratorSettings(),
    selection: JetSettings = JetSettings(),
    seed: int = 1,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> NtupleInfo:
    """Generate one sample on all cores. An interrupted call carries on when it is repeated.

    Args:
        process: "dijet", "gamma-jet" or "z-jet".
        out: An ntuple (.root) or an event file (.hepmc3 or .hepmc3.gz).
        jets: How many selected jets to make.
        events: Or how many events. These, and those of an event file, are never stopped early.
        medium: The medium of a heavy-ion collision; pp has none.
        overwrite: Replace an event file, or an ntuple that was made with other settings.
        progress: Show a progress bar.

    Returns:
        The settings, cut flow and cross-section of the sample.
    """
    out = Path(out)
    if (jets is None) == (events is None) or (jets or events or 0) < 1:
        raise InputError("give either a number of jets or a number of events, of at least 1")
    as_events = out.name.lower().endswith(EVENT_ENDINGS)
    if not as_events and out.suffix.lower() != ".root":
        raise InputError(f"{out}: the name must end in .root for an ntuple, or in .hepmc3[.gz] for events")
    if as_events or events is not None:
        generator = generator.model_copy(update={"shortcuts": False})
    generator, selection = with_nucleus(generator, medium), with_isolation(selection, generator)
    check_threshold(generator, selection, process)
    check_generator(generator, process)
    stream = f"{'pp' if medium is None else 2 * generator.ion.lower()} {process}"
    recipe = Recipe(
        stream=stream, seed=seed, process=process, generator=generator, medium=medium, selection=selection
    )
    request, scratch = (
        SampleRequest(stream, recipe, selection, jets, events),
        out.with_name(f".{out.name}.shards"),
    )
    if as_events and out.exists() and not overwrite:
        raise FileExistsError(f"{out}: exists; choose another name, or overwrite it on purpose (--overwrite)")
    if not (as_events or overwrite):
        refuse_other_ntuple(out, request.info)

    sample = ShardedSample(request, scratch.resolve())
    make = partial(_jets_and_events, sample.folder, out.suffix) if as_events else shard_jets
    with locked(scratch):
        with local_workers(workers) as pool, progress_display(progress) as display:
            make_shards([sample], pool, display, make)
        info = _join_events(sample, out) if as_events else assemble(sample, out)
    shutil.rmtree(scratch)
    return info


def _jets_and_events(folder: Path, suffix: str, recipe: Recipe, shard: Shard) -> Ntuple:
    batches = list(shard_events(recipe, shard))
    with atomic_path(folder / f"{shard.name}{suffix}") as path:
        write_hepmc(batches, path, first_event=shard.first_event)
    return shard_jets(recipe, shard, batches)


def _join_events(sample: ShardedSample, out: Path) -> NtupleInfo:
    """Write the event file. For a number of jets it ends with the event of the last one."""
    info = pool_infos([part.info for part in trimmed_shards(sample)])
    recipe = sample.request.recipe
    if recipe.generator.radiates_photon(recipe.process):
        note = (
            f"The file has the fragmentation photons above {PT_MARGIN * recipe.selection.photon_pt_min:g} GeV, "
            "isolated or not. Set selection.photon_isolation_max when you reconstruct it."
        )
        info = info.model_copy(update={"notes": (*info.notes, note)})
    with atomic_path(out) as path:
        join_hepmc(
            [sample.folder / f"{shard.name}{out.suffix}" for shard in sample.needed()],
            path,
            events=info.events,
            run=digest(info.process, info.source),
        )
    return info
