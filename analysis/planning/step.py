"""Making the plan. Whatever the settings and the inputs' records show to be wrong is found here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from jettopics.reconstruction import InputError, JetSettings, Ntuple, Observable
from jettopics.reconstruction.errors import located
from jettopics.reconstruction.foreign import BranchMap
from jettopics.reconstruction.foreign.storage import tree_names
from jettopics.reconstruction.locations import is_root
from jettopics.reconstruction.recutting import OPEN_CUTS, RECUTS
from jettopics.topics.mixture import ALL
from jettopics.topics.uncertain import Alternative

from ..study.loading import load_study
from ..study.model import AnalysisSettings, Study, System, TableMeaning
from ..study.validation import folded, validated
from ..study.variations import variations, varied_studies
from .axis_titles import axes
from .comparability import VARIED, why_no_variation, why_not_demixed, why_not_divided
from .corrections import check_correctable, true_columns, twin_systems
from .descriptions import descriptions
from .files import InputFile, Inputs
from .given_histograms import histogram_samples
from .given_jets import jet_sample
from .histogram_responses import histogram_responses
from .links import with_links
from .observables import (
    CLASSIFIER,
    Catalogue,
    OwnObservable,
    as_observable,
    missing_columns,
    named_columns,
    stated_bins,
)
from .provenance import provenance
from .recipe import SampleRequest
from .records import Background, HistogramSample, JetSample, Plan, SystemPlan, Window
from .requests import backgrounds, generated_samples


def plan(
    study: Study | str | Path = "quick",
    observables: Sequence[OwnObservable] = (),
    in_memory: Mapping[str, Any] = {},
) -> Plan:
    """Check a study and its inputs, and work out the settings of every sample and variation. No jet is read.

    Args:
        study: A study, or what `load_study` takes.
        observables: Your own observables, which the study can then name.
        in_memory: Ntuples and histogram objects, by the names that the study gives in place of files.
    """
    study = study if isinstance(study, Study) else load_study(study)
    studies: dict[str | None, Study] = dict([(None, study), *varied_studies(study).items()])
    alternatives = {
        name: Alternative(change.source or name, name) for name, change in variations(study).items()
    }
    inputs, own = Inputs(study, in_memory), tuple(map(as_observable, observables))
    generated = generated_samples(
        {name: _with_background_files(one, inputs) for name, one in studies.items()}
    )

    nominal: dict[str, SystemPlan] = {}
    systems: list[SystemPlan] = []
    for variation, varied in studies.items():
        own_systems = []
        for name, system in varied.systems.items():
            for background in backgrounds(varied, system):
                samples = generated.get((variation, name, background))
                with located(f"variations.{variation}") if variation else nullcontext():
                    found = _system(varied, name, background, samples, inputs, own)
                    stated = {key for key in VARIED if samples or varied.cuts.get(key) != study.cuts.get(key)}
                    _check_system(found, nominal.setdefault(name, found), stated)
                own_systems.append(replace(found, variation=alternatives[variation] if variation else None))
        systems += with_links(varied, own_systems)
        for twins in () if variation else twin_systems(own_systems):
            systems += with_links(varied, twins)
    _check_cuts_act(studies, systems)
    spectra = bool(study.analysis.pt_bins)
    baselines = {name: study.baselines_of(name) for name in study.systems}
    _check_baselines([system for system in systems if not system.beside], baselines, spectra)
    _check_bins_act(study.analysis, systems)
    sources = (sample.source for samples in generated.values() for sample in samples.values())
    requests = tuple(dict.fromkeys(source for source in sources if isinstance(source, SampleRequest)))
    return Plan(
        systems=tuple(systems),
        requests=requests,
        baselines=baselines,
        descriptions=descriptions(study, nominal, inputs),
        axes=axes(study, nominal, inputs),
        spectra=spectra,
        provenance=provenance(studies, systems, inputs),
        files=inputs.local,
    )


def _with_background_files(study: Study, inputs: Inputs) -> Study:
    """The study with each wildcard of `embedding.files` written out, and each file once."""
    if not (study.embedding and study.embedding.files):
        return study
    files = {file.digest: str(file.path) for name in study.embedding.files for file in inputs.files[name]}
    return study.model_copy(
        update={"embedding": study.embedding.model_copy(update={"files": tuple(files.values())})}
    )


def _has_trees(file: InputFile) -> bool:
    return file.inner is None and is_root(file.path) and bool(tree_names(file.path))


def _holds_jets(inputs: Inputs, name: str, system: System, shared: BranchMap | None) -> bool:
    """Whether a given system's samples hold single jets, and not histograms."""
    kinds = {
        role: isinstance(inputs.in_memory[first], Ntuple)
        if first in inputs.in_memory
        else bool(
            system.branches or (file := inputs.files[first][0]).branches or (shared and _has_trees(file))
        )
        for role, (first, *_) in system.samples.items()
    }
    if len(set(kinds.values())) > 1:
        listed = ", ".join(
            f"{role} is {'an ntuple' if jets else 'a histogram'}" for role, jets in kinds.items()
        )
        raise InputError(f"system {name}: the samples must be of one kind, but {listed}")
    if kinds["a"] and (
        system.histograms
        or system.covariance_a
        or system.covariance_b
        or system.pt
        or (
            system.response and system.response.model_dump(include={"misses", "fakes"}, exclude_defaults=True)
        )
        or system.meaning != TableMeaning()
    ):
        raise InputError(
            f"system {name}: the settings of histograms, such as covariances and pt, cannot be set beside ntuples"
        )
    return kinds["a"]


def _system(
    study: Study,
    name: str,
    background: Background,
    generated: dict[str, JetSample] | None,
    inputs: Inputs,
    own: tuple[Observable, ...],
) -> SystemPlan:
    system, analysis = study.systems[name], study.analysis
    # The usual observables are taken as far as the inputs have them. A list of the user's own is a demand.
    demanded = analysis.substructure != AnalysisSettings().substructure
    samples: Any
    simulation, responses = {}, {}
    windows: Sequence[Window | None]
    if generated or _holds_jets(inputs, name, system, study.branches):
        wanted = set() if generated else named_columns(analysis, own)
        samples = dict(
            generated or {role: jet_sample(inputs, study, system, role, wanted) for role in system.samples}
        )
        for role in "ab" if system.response else ():
            samples[f"response_{role}"] = jet_sample(inputs, study, system, role, wanted, system.response)
        catalogue, details = _observables_of_jets(analysis, samples, own, demanded)
        notes = list(_classifier_notes(samples)) if CLASSIFIER in catalogue.separating.values() else []
        simulation = {role: samples.pop(role) for role in list(samples) if role.startswith("response_")}
        info = samples["a"].source.info
        is_particle_level = bool(info and not info.source.get("detector"))
        window = samples["a"].selection.pt
        windows = list(pairwise(analysis.pt_bins or ())) or [None if window == OPEN_CUTS.pt else window]
        if info is None and not (study.cuts or system.cut):
            notes.append("The jet trees are used whole, since the study states no selection.")
    else:
        given = analysis.model_copy(update={"substructure": tuple(system.histograms)})
        catalogue = Catalogue.of(given, validated(JetSettings, study.cuts), own, binned=True)
        samples, windows, notes, details = histogram_samples(inputs, study, system, catalogue)
        responses = histogram_responses(inputs, system, samples, catalogue, windows)
        is_particle_level = samples["a"].histograms[0, ALL, None].unfolded
        lacking = [wanted for wanted in analysis.substructure if demanded and wanted not in catalogue.all]
        notes += [f"Left out: {wanted}, of which there is no histogram." for wanted in lacking]
        unknown = [key for key, observable in catalogue.substructure.items() if observable.title is None]
        notes += [
            f"{key} is not built in, so its histograms are taken to have one entry per jet."
            for key in unknown
        ]
        notes += ["The study's cuts do not act on these histograms."] * bool(_idle_cuts(study, samples["a"]))
    widths = catalogue.smearings if background == "none" else dict.fromkeys(catalogue.separating, (0.0,))
    if corrected := bool(simulation or responses):
        check_correctable(catalogue, widths)
    return SystemPlan(
        name,
        background,
        None,
        samples,
        catalogue,
        measurements=tuple((observable, sigma) for observable, sigmas in widths.items() for sigma in sigmas),
        windows=tuple(windows),
        purity=system.purity,
        estimator=study.estimator,
        calibration=system.calibration,
        seed=study.seed,
        notes=tuple(notes),
        details=tuple(details),
        picobarn={role: 1 / weight for role, weight in zip("ab", system.luminosity or (), strict=False)},
        fractions=_stated_fractions(name, system, len(windows)),
        background_scale=system.background.scale if system.background else (1, 1),
        level=system.level or ("particle" if corrected or is_particle_level else "detector"),
        correction=study.correction if corrected else None,
        simulation=simulation,
        responses=responses,
    )


def _stated_fractions(name: str, system: System, bins: int) -> np.ndarray | None:
    if (stated := system.fractions) is None:
        return None
    if wrong := {len(stated.a), len(stated.b)} - {1, bins}:
        raise InputError(f"systems.{name}.fractions: there are {wrong.pop()} pairs for {bins} pT bins")
    both = np.array([np.broadcast_to(rows, (bins, 2)) for rows in (stated.a, stated.b)])
    if abs(np.sign(both[0, :, 0] - both[1, :, 0]).sum()) < bins:
        raise InputError(
            f"systems.{name}.fractions: one sample must have more quarks than the other, in every bin"
        )
    return both


def _observables_of_jets(
    analysis: AnalysisSettings, samples: Mapping[str, JetSample], own: tuple[Observable, ...], demanded: bool
) -> tuple[Catalogue, list[str]]:
    """The study's observables that all samples can give, and a note on each of the others."""
    catalogue, notes = Catalogue.of(analysis, samples["a"].selection, own, columns=samples["a"].columns), []
    for (name, observable), (role, sample) in product(catalogue.all.items(), samples.items()):
        missing = missing_columns(observable, sample.columns)
        if role.startswith("response_"):
            missing += [
                f"the true {column}" for column in missing_columns(observable, true_columns(sample.columns))
            ]
        if missing:
            problem = f"{name} needs {', '.join(missing)}, which {sample.name} does not have"
            if demanded or name in catalogue.separating:
                raise InputError(problem)
            if catalogue.substructure.pop(name, None):
                notes.append(f"Left out: {problem}.")
    return catalogue, notes


def _classifier_notes(samples: Mapping[str, JetSample]) -> Iterator[str]:
    columns = frozenset.intersection(*(sample.columns for sample in samples.values()))
    if "constituent_pt" not in columns:
        yield "The classifier has no constituents to learn from, only the jets' own columns."
        if unknown := [name for name in ("pt", "eta") if name not in columns]:
            yield f"The samples could not be balanced in {' and '.join(unknown)}, which they do not hold."


def _check_system(system: SystemPlan, nominal: SystemPlan, stated: set[str]) -> None:
    """Refuse samples that cannot be demixed, or that cannot shift every number of the nominal study."""
    if cause := why_not_demixed(system) or why_no_variation(system, nominal, stated):
        raise InputError(cause)
    if bool(system.jet_samples) != bool(nominal.jet_samples):
        raise InputError(f"system {system.name}: single jets and histograms cannot replace each other")
    if differing := sorted(system.observables.substructure.keys() ^ nominal.observables.substructure):
        raise InputError(
            f"system {system.name}: only some of its samples give {', '.join(differing)}; "
            "list in analysis.substructure what all of them have"
        )


def _idle_cuts(study: Study, sample: HistogramSample) -> set[str]:
    return (study.cuts.keys() & RECUTS) - ({"pt"} if sample.follows_pt else set())


def _check_cuts_act(studies: Mapping[str | None, Study], systems: Sequence[SystemPlan]) -> None:
    """Refuse cuts that would cut nothing, and variations of cuts that a system could not follow."""
    binned = {
        system: sample for system in systems if isinstance(sample := system.samples["a"], HistogramSample)
    }
    idle = [_idle_cuts(studies[None], sample) for sample in binned.values()]
    if len(binned) == len(systems) and (cuts := sorted(set.intersection(*idle))):
        raise InputError(
            f"the cut on {cuts[0]} needs single jets, and cannot act on histograms; "
            "to say in which window they were filled, set systems.NAME.pt"
        )
    for system in binned:
        if system.variation and studies[system.variation.name].cuts != studies[None].cuts:
            raise InputError(
                f"variations.{system.variation.name}: the histograms of {system.name} cannot be cut differently"
            )


def _check_bins_act(analysis: AnalysisSettings, systems: Sequence[SystemPlan]) -> None:
    measured = dict.fromkeys(name for system in systems for name in system.observables.all)
    if idle := sorted(stated_bins(analysis).keys() - map(folded, measured)):
        raise InputError(f"analysis.bins names {idle[0]}, and the study measures only {', '.join(measured)}")


def _check_baselines(
    systems: Sequence[SystemPlan], baselines: Mapping[str, Sequence[str]], spectra: bool
) -> None:
    for system, baseline in product(systems, systems):
        if baseline.name not in baselines[system.name] or system.variation != baseline.variation:
            continue
        if cause := why_not_divided(system, baseline, spectra):
            raise InputError(
                f"{system.name} cannot be divided by its baseline {baseline.name}: {cause}; "
                "set analysis.baselines = [] to measure them without a ratio"
            )
