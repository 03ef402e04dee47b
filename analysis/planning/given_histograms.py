"""The samples of a system whose histograms are given. They are small, so the plan holds them whole."""

from collections import defaultdict
from contextlib import suppress

import numpy as np

from jettopics.reconstruction import InputError, Observable, read_events
from jettopics.reconstruction.ntuple import is_root
from jettopics.reconstruction.settings import DetectorSettings
from jettopics.topics import Histogram
from jettopics.topics.binning import coarsened
from jettopics.topics.mixture import ALL
from jettopics.topics.smearing import why_not_smearable

from ..histograms import align, as_histogram, read_covariance
from ..study.model import Study, System
from .files import Inputs
from .observables import CLASSIFIER, Catalogue
from .records import HistogramSample

KINDS = (ALL, "quark", "gluon")
# The role and the kind of jet of each key of a table of substructure histograms.
PLACES = {"a": ("a", ALL), "b": ("b", ALL), "quark": ("a", "quark"), "gluon": ("a", "gluon")}


def histogram_samples(
    inputs: Inputs, study: Study, system: System, catalogue: Catalogue
) -> dict[str, HistogramSample]:
    """Each observable's histograms are on common bins."""
    observable, *others = catalogue.separating.values()
    for wrong, cause in (
        (
            others or len(study.analysis.pt_bins or ()) > 2,
            "histograms hold one observable in one pT bin, not several",
        ),
        (
            study.detector != DetectorSettings(),
            "[detector] acts on single jets, which histograms do not hold",
        ),
        (observable is CLASSIFIER, "the classifier needs single jets, which histograms do not hold"),
        (system.sideband and system.histograms, "subtract the sideband from A and its substructure yourself"),
    ):
        if wrong:
            raise InputError(cause)

    names = {}
    read: dict[str | None, dict[tuple[str, str], tuple[str, Histogram]]] = defaultdict(dict)
    for role, sources in system.samples.items():
        names[role], histograms = _separating(inputs, sources, observable)
        if covariance := {"a": system.covariance_a, "b": system.covariance_b}.get(role):
            histograms[0] = read_covariance(covariance, histograms[0])
        for kind, histogram in zip(KINDS if role in ("a", "b") else [ALL], histograms, strict=False):
            read[None][role, kind] = (
                names[role] if kind == ALL else f"the {kind}s of {names[role]}",
                histogram,
            )
    for (name, demixed), files in zip(
        catalogue.substructure.items(), system.histograms.values(), strict=True
    ):
        meaning = {"values_are_densities": bool(demixed.profile), "whole_numbers": demixed.counting}
        for key, source in files.model_dump(exclude_none=True).items():
            read[name][PLACES[key]] = source, inputs.histograms(source, labels=False, **meaning)[0]

    samples = {role: HistogramSample(name, {}) for role, name in names.items()}
    for read_name, found in read.items():
        aligned = align(
            [histogram for _, histogram in found.values()], [title for title, _ in found.values()]
        )
        if read_name is None and observable.counting and np.median(aligned[0].widths) < 0.99:
            raise InputError(
                f"{names['a']}: its bins are narrower than 1, so it is no {observable.name}; name its observable"
            )
        for (role, kind), histogram in zip(found, coarsened(aligned), strict=True):
            samples[role].histograms[kind, read_name] = histogram
    for sample in samples.values():
        histogram, sigma = sample.histograms[ALL, None], max(catalogue.smearings[observable.name])
        if sigma and (obstacle := why_not_smearable(histogram, sigma)):
            raise InputError(f"{sample.name}: {obstacle}")
    return samples


def _separating(
    inputs: Inputs, sources: tuple[str, ...], observable: Observable
) -> tuple[str, list[Histogram]]:
    """A sample's name and histogram, with those of its labels; or what to do with events or trees in its place."""
    if sources[0] in inputs.in_memory:
        return sources[0], [as_histogram(inputs.in_memory[sources[0]], whole_numbers=observable.counting)]
    file, *others = (file for source in sources for file in inputs.files[source])
    if others:
        raise InputError(f"{file}: a sample is one histogram; add up several before giving them")
    try:
        return inputs.shown(sources[0])[0], list(
            inputs.histograms(str(file), whole_numbers=observable.counting)
        )
    except InputError as error:
        advice = ""
        if file.inner is None and is_root(file.path):
            advice = ". For a tree of jets, write FILE:TREE or name its branches in a study file"
        message = f"{error}{advice}"
        with suppress(InputError):
            if any(len(batch) for batch in read_events(file.path)):
                message = f"{file.path}: holds events; make an ntuple of them with jettopics reconstruct"
        raise InputError(message) from error
