"""A whole study: the six steps in a row."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jettopics.reconstruction import InputError, Ntuple
from jettopics.topics import InseparableError

from .comparison.step import compare
from .filling.step import fill
from .fitting.step import fit
from .output.publishing import write
from .planning.observables import OwnObservable, as_observable
from .planning.records import Plan
from .planning.step import plan
from .production.step import draft, produce
from .results.names import COLLISIONS, IN_MEMORY
from .results.records import Refusal, Results
from .runtime.folder import RESULTS, newest_report, output_folder
from .runtime.progress import remark
from .runtime.workers import cluster_workers, local_workers
from .sizing import sized
from .study.loading import load_study
from .study.model import Study
from .study.validation import validated
from .study.variations import patched, with_one_size


def _steps(
    study: Study,
    planned: Callable[[Study], Plan],
    out: str | Path | None,
    workers: int | None,
    scheduler: str | None,
    figures: bool,
    progress: bool,
) -> Results:
    """The steps, with one hold on the folder and one set of workers."""
    plan = planned(study)
    if out is None and plan.requests:
        raise InputError(f"{plan.requests[0].title} is to be generated, which needs an output folder")
    with (
        nullcontext() if out is None else output_folder(out, plan.provenance.inputs) as folder,
        local_workers(workers) as local,
        cluster_workers(scheduler) if scheduler else nullcontext(local) as pool,
    ):

        def analysed(plan: Plan, ntuples: Mapping[str, Path]) -> Results:
            able = pool if pool.can_analyse([*plan.files, *ntuples.values()]) else local
            sums = fill(plan, ntuples, folder, workers=able, progress=progress)
            return compare(plan, fit(plan, sums, workers=able, progress=progress))

        def tried(smaller: Study) -> Results:
            assert folder
            plan = planned(smaller)
            with TemporaryDirectory(dir=folder.staging) as scratch:
                return analysed(plan, draft(plan, folder, Path(scratch), pool, progress))

        if not folder:
            return analysed(plan, {})
        folder.require(RESULTS)
        if study.precision:
            plan = planned(sized(study, tried, partial(remark, shown=progress)))
        results = analysed(plan, produce(plan, folder, workers=pool, progress=progress))
        write(results, folder, workers=local, figures=figures, progress=progress)
    return results


def run_study(
    study: Study | str | Path = "quick",
    out: str | Path = "results",
    *,
    jets: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] = {},
    observables: Sequence[OwnObservable] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    figures: bool = True,
    progress: bool = True,
) -> Results:
    """Run a study from the events to the report. A repeated or interrupted call reuses every finished shard.

    Args:
        study: A study, a TOML file, the name of a preset, or an earlier `results.json`.
        out: The folder for shards, ntuples, `results.json`, figures and the report.
        jets: Replaces the number of selected jets of every generated sample, and any `precision`.
        seed: Replaces the study's seed.
        settings: Settings to replace, as nested tables or with dotted keys: {"selection.radius": 0.3}.
        observables: Your own observables, which the study can then name.
        workers: How many processes to use on this machine; by default, one per core.
        scheduler: The address of a Dask scheduler, whose workers then generate the events and analyse them.
        figures: Without them only `results.json` is written, from which `redraw` can make the rest.
        progress: Show progress bars and remarks.
    """
    study = patched(study, settings) if isinstance(study, Study) else load_study(study, **settings)
    if jets is not None:
        study = patched(with_one_size(study), {"jets": jets, "precision": None})
    if seed is not None:
        study = patched(study, {"seed": seed})
    return _steps(study, partial(plan, observables=observables), out, workers, scheduler, figures, progress)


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
    system: str | None = None,
    combine: str = "auto",
    kind: str | None = None,
    values: str | None = None,
    errors: str | None = None,
    settings: Mapping[str, Any] = {},
    seed: int = 1,
    workers: int | None = 1,
    figures: bool = True,
    progress: bool = False,
) -> Results:
    """Find the topics of two samples.

    Args:
        a: The quark-rich sample: an `Ntuple`, one or more ntuple files, `FILE:NAME`, a file that holds one
            histogram, or a histogram object.
        b: The gluon-rich sample, of the same kind.
        out: A folder for `results.json`, figures and the report. Without it nothing is written.
        observable: What separates the topics: a name, or a function from the jets to one number each.
        substructure: What to demix from ntuples, in place of the usual five.
        estimator: The only estimator to run, or "auto" for the three quick ones.
        smear: The σ of a Gaussian to add to the multiplicity.
        third: A further sample, to be tested as a mixture of the same topics.
        system: What to call the collision system. Without it, its key is "data" and its name comes from the inputs.
        combine: How several ntuples of a sample merge, as in a study file.
        kind: What histograms hold, as in `read_histogram`. So do `values` and `errors`.
        settings: Further settings of a study, as nested tables or with dotted keys: {"selection.pt": (85, 95)}.
        figures: Without them only `results.json` is written.

    Raises:
        InseparableError: If the samples cannot be told apart. The output says so too.
    """

    def name(given: str | OwnObservable) -> str:
        return given if isinstance(given, str) else as_observable(given).name

    files, in_memory = {}, {}
    for role, given in {"a": a, "b": b, **({} if third is None else {"third": third})}.items():
        listed = given if isinstance(given, list | tuple) else [given]
        if listed and all(isinstance(file, str | Path) for file in listed):
            files[role] = list(map(str, listed))
        elif listed is given and any(isinstance(part, Ntuple) for part in listed):
            raise InputError(
                f"sample {role} is a list of ntuples in memory; write them, and give their files"
            )
        else:
            files[role] = [
                f"{'ntuple' if isinstance(given, Ntuple) else 'histogram'} {role.upper()}{IN_MEMORY}"
            ]
            in_memory[files[role][0]] = given
    analysis: dict[str, Any] = {"observable": name(observable), "smearing": smear}
    if substructure is not None:
        analysis["substructure"] = list(map(name, substructure))
    table: dict[str, Any] = {"combine": combine, "kind": kind, "values": values, "errors": errors}
    # A key such as "pbpb" makes a better name than its own letters, and the default key makes none.
    if (system or "").lower() not in COLLISIONS:
        table["about"] = {"name": system or ""}
    stated = {
        "seed": seed,
        "analysis": analysis,
        "estimator": {"estimator": estimator},
        "systems": {system or "data": files | table},
    }
    own = [given for given in (observable, *(substructure or ())) if not isinstance(given, str)]

    planned = partial(plan, observables=own, in_memory=in_memory)
    results = _steps(validated(Study, stated, settings), planned, out, workers, None, figures, progress)
    if all(isinstance(result, Refusal) for result in results.results):
        message = f"{files['a'][0]} and {files['b'][0]}: {results.results[0].reason}"
        if out and figures:
            message = f"{message.removesuffix('.')}. Their histograms are in {newest_report(Path(out))}"
        raise InseparableError(message)
    return results
