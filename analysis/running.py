"""A whole study: generate what is missing, measure, and write the output."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

from jettopics.generation import check_generator
from jettopics.reconstruction import Ntuple, Observable, read_info
from jettopics.reconstruction.atomic import remove_partial_files
from jettopics.reconstruction.ntuple import is_ntuple
from jettopics.topics import InseparableError

from .inputs.catalogue import Catalogue, OwnObservable, as_observable
from .inputs.cuts import RECUTS
from .measurements.context import Context, Given, HistogramObject
from .measurements.measuring import Variants, measure, survey
from .output.folder import Archive, locked
from .output.progress import Progress, progress_display
from .output.provenance import provenance
from .output.writing import write_output
from .results import Results
from .shards.assembly import assemble, expected_info
from .shards.calibrating import calibrated
from .shards.planning import Need, backgrounds, cost, generated_selection, plan
from .shards.production import Order, produce
from .shards.workers import Workers, cluster_workers, local_workers
from .study.loading import load_study
from .study.model import Study
from .study.validation import validated
from .study.variations import patched, varied_studies

ROLES = ("a", "b", "third", "sideband")


def run_study(
    study: Study | str | Path = "quick",
    out: str | Path = "results",
    *,
    jets: int | None = None,
    seed: int | None = None,
    observables: Sequence[OwnObservable] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Results:
    """Run a study from the events to the report. A repeated or interrupted call reuses every finished shard.

    Args:
        study: A study, a TOML file or the name of a preset.
        out: The folder for shards, ntuples, `results.json`, figures and the report.
        jets: Replaces the number of selected jets of every generated sample.
        seed: Replaces the study's seed.
        observables: Your own observables, which the study can then name.
        workers: How many processes to use on this machine; by default, one per core.
        scheduler: The address of a Dask scheduler, whose workers then generate the events.
        progress: Show progress bars and remarks.
    """
    study = study if isinstance(study, Study) else load_study(study)
    if jets is not None:
        study = patched(study, {"jets": jets, "systems": {name: {"jets": None} for name in study.systems}})
    if seed is not None:
        study = patched(study, {"seed": seed})
    return _run(study, {}, Path(out), tuple(map(as_observable, observables)), workers, scheduler, progress)


def analyze(
    a: Any,
    b: Any,
    out: str | Path | None = None,
    *,
    observable: str | OwnObservable = "multiplicity",
    substructure: Sequence[str | OwnObservable] | None = None,
    estimator: str = "auto",
    smear: float = 0.0,
    third: Any = None,
    system: str = "data",
    settings: Mapping[str, Any] = {},
    seed: int = 1,
    workers: int | None = 1,
    progress: bool = False,
) -> Results:
    """Find the topics of two samples.

    Args:
        a: The quark-rich sample: an `Ntuple`, one or more ntuple files, `FILE:NAME`, a file that holds one
            histogram, or a histogram object.
        b: The gluon-rich sample, of the same kind.
        out: A folder for `results.json`, figures and the report. Without it nothing is written.
        observable: What separates the topics: a name, or a function from the jets to one number each.
        substructure: What to unfold from ntuples, in place of the usual five.
        estimator: The only estimator to run, or "auto" for all that apply.
        smear: The σ of a Gaussian to add to the multiplicity.
        third: A further sample, to be tested as a mixture of the same topics.
        system: What to call the collision system in results and figures.
        settings: Further settings of a study, such as {"selection": {"pt": (85, 95)}}.

    Raises:
        InseparableError: If the samples cannot be told apart. The output says so too.
    """
    own = [
        as_observable(given) for given in (observable, *(substructure or ())) if not isinstance(given, str)
    ]

    def name(given: str | OwnObservable) -> str:
        return given if isinstance(given, str) else as_observable(given).name

    samples = {
        role: _given(given) for role, given in {"a": a, "b": b, "third": third}.items() if given is not None
    }
    analysis: dict[str, Any] = {"observable": name(observable), "smearing": smear}
    if substructure is not None:
        analysis["substructure"] = [name(given) for given in substructure]
    files = {role: given if isinstance(given, tuple) else "(in memory)" for role, given in samples.items()}
    changes = {
        "seed": seed,
        "analysis": analysis,
        "estimator": {"estimator": estimator},
        "systems": {system: files},
    }
    folder = None if out is None else Path(out)
    results = _run(validated(Study, changes, settings), samples, folder, tuple(own), workers, None, progress)
    if all(result.status == "refused" for result in results.results):
        names = " and ".join(
            given[0] if isinstance(given, tuple) else role.upper()
            for role, given in list(samples.items())[:2]
        )
        raise InseparableError(f"{names}: {results.results[0].reason}")
    return results


def _given(sample: Any) -> Given:
    if isinstance(sample, Ntuple):
        return sample
    listed = sample if isinstance(sample, list | tuple) else [sample]
    if listed and all(isinstance(name, str | Path) for name in listed):
        return tuple(map(str, listed))
    return HistogramObject(sample)


def _run(
    study: Study,
    in_memory: Mapping[str, Given],
    out: Path | None,
    own: tuple[Observable, ...],
    workers: int | None,
    scheduler: str | None,
    shown: bool,
) -> Results:
    studies: dict[str | None, Study] = dict([(None, study), *varied_studies(study).items()])
    folder = out or Path()
    orders, ntuple_of = plan(studies, folder / "shards")
    paths = {name: folder / "ntuples" / f"{name}.root" for name in orders}
    systems = _systems(studies, {need: paths[name] for need, name in ntuple_of.items()}, in_memory, own)

    # Whatever can be wrong is found before any event is made.
    if orders:
        Catalogue.of(study.analysis, study.selection, own)
    for generator, process in {(order.recipe.generator, order.recipe.process) for order in orders.values()}:
        check_generator(generator, process)
    contexts = [context for variants in systems for context in variants.values()]
    survey([context for context in contexts if not context.system.generated])

    with ExitStack() as stack:
        if out is not None:
            stack.enter_context(locked(out))
        progress = stack.enter_context(progress_display(shown))
        pool, archive = stack.enter_context(local_workers(workers)), Archive(folder, progress)
        missing = {paths[name]: order for name, order in orders.items() if not _is_made(paths[name], order)}
        if missing:
            progress.say(cost(list(missing.values())))
            with cluster_workers(scheduler) if scheduler else nullcontext(pool) as generators:
                _generate(missing, generators, archive, progress)
        axes, edges = survey([variants[None] for variants in systems])
        found, modification, raa = measure(studies, systems, edges, pool, progress)
        results = Results(
            provenance=provenance(study, contexts),
            axes=axes,
            results=found,
            modification=modification,
            raa=raa,
        )
        if out is not None:
            write_output(results, out, archive, pool, progress)
    return results


def _systems(
    studies: Mapping[str | None, Study],
    ntuples: Mapping[Need, Path],
    in_memory: Mapping[str, Given],
    own: tuple[Observable, ...],
) -> list[Variants]:
    """Each system, with and without a background, as every variation has it."""
    systems: dict[tuple[str, str], dict[str | None, Context]] = {}
    for variation, study in studies.items():
        for name, system in study.systems.items():
            for background in backgrounds(study, system):
                samples: dict[str, Given] = {
                    role: in_memory.get(role, getattr(system, role))
                    for role in ROLES
                    if getattr(system, role)
                }
                cuts = dict.fromkeys(samples, study.cuts)
                for role in ROLES:
                    if path := ntuples.get(Need(variation, name, background, role)):
                        samples[role] = (str(path),)
                        selection = generated_selection(study, name, background, role)
                        cuts[role] = {setting: getattr(selection, setting) for setting in RECUTS}
                systems.setdefault((name, background), {})[variation] = Context(
                    study, name, background, samples, cuts, own
                )
    return list(systems.values())


def _is_made(path: Path, order: Order) -> bool:
    """Whether `path` is the order's ntuple. Its `inputs` name the shards, and so stand for every setting."""
    return path.is_file() and is_ntuple(path) and read_info(path).inputs == expected_info(order).inputs


def _generate(missing: Mapping[Path, Order], workers: Workers, archive: Archive, progress: Progress) -> None:
    orders = calibrated(list(missing.values()), workers, progress)
    for path, order, shards in zip(missing, orders, produce(orders, workers, progress), strict=True):
        remove_partial_files(path.parent)
        archive.put_aside(path)
        assemble(order, shards, path)
