"""The pairs of a system whose samples are histograms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from jettopics.reconstruction import JetSettings, Observable, read_events
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.ntuple import is_root
from jettopics.topics import Histogram, Sample

from ..histograms import (
    align,
    as_histogram,
    read_covariance,
    read_histogram,
    read_labelled,
    split_source,
)
from ..inputs.catalogue import CLASSIFIER, Catalogue, smearings
from ..study.model import DetectorSettings
from .context import Context, HistogramObject
from .pairs import Pair, Side
from .smearing import smear_histograms

KINDS = ("quark", "gluon")


def histogram_catalogue(context: Context) -> Catalogue:
    """The study's observable, and the substructure for which the system has histograms."""
    analysis = context.study.analysis.model_copy(update={"substructure": tuple(context.system.histograms)})
    return Catalogue.of(analysis, JetSettings(**context.study.cuts), context.own, binned=True)


def histogram_pairs(context: Context) -> Iterator[Pair]:
    study, catalogue = context.study, histogram_catalogue(context)
    if len(catalogue.separating) > 1 or len(study.analysis.pt_bins or ()) > 2:
        raise InputError(f"system {context.name}: histograms hold one observable in one pT bin, not several")
    if study.detector != DetectorSettings():
        raise InputError(
            f"system {context.name}: [detector] acts on single jets, which histograms do not hold"
        )
    if "sideband" in context.samples and catalogue.substructure:
        raise InputError(
            f"system {context.name}: subtract the sideband from the substructure histograms yourself, and from A"
        )
    (observable,) = catalogue.separating.values()
    if observable is CLASSIFIER:
        raise InputError(
            f"system {context.name}: the classifier needs single jets, which histograms do not hold"
        )
    names, histograms = _separating(context, observable)
    if observable.counting and np.median(histograms["a"].widths) < 0.99:
        raise InputError(
            f"{names['a']}: its bins are narrower than 1, so it is no {observable.name}; name its observable"
        )
    stated = study.analysis.substructure if "substructure" in study.analysis.model_fields_set else ()
    notes = [
        f"Left out: {name}, of which there is no histogram." for name in stated if name not in catalogue.all
    ]
    notes += [
        f"{name} is not built in, so its histograms are taken to have one entry per jet."
        for name, unfolded in catalogue.substructure.items()
        if unfolded.title is None
    ]
    substructure = _substructure(context, catalogue)
    for sigma in smearings(study.analysis, observable):
        parts = histograms
        if sigma:
            rng = np.random.default_rng(context.seed("smearing", sigma))
            parts = dict(
                zip(histograms, smear_histograms(list(histograms.values()), sigma, rng), strict=True)
            )
        if "sideband" in parts:
            parts = {**parts, "a": _purified(parts["a"], parts["sideband"], context.system.purity)}
        a, b = (Side(names[role], _sample(role, parts, substructure, catalogue)) for role in "ab")
        entry = context.entry(study.cuts.get("pt"), sigma, observable.name)
        yield Pair(entry, (a, b), observable.quark_side, parts.get("third"), tuple(notes))


def _separating(context: Context, observable: Observable) -> tuple[dict[str, str], dict[str, Histogram]]:
    """The names and the aligned histograms of the samples, and of A's and B's labelled jets as `a quark` etc."""
    names, histograms = {}, {}
    for role, given in context.samples.items():
        if isinstance(given, HistogramObject):
            names[role], histograms[role] = (
                f"histogram {role.upper()}",
                as_histogram(given.histogram, whole_numbers=observable.counting),
            )
            continue
        assert isinstance(given, tuple)
        if len(given) > 1:
            raise InputError(f"{given[0]}: a sample is one histogram; add up several before giving them")
        names[role], histograms[role] = given[0], _sample_histogram(given[0], observable)
        if role in ("a", "b"):
            if covariance := getattr(context.system, f"covariance_{role}"):
                histograms[role] = read_covariance(covariance, histograms[role])
            for kind, labelled in zip(
                KINDS, read_labelled(given[0], whole_numbers=observable.counting) or (), strict=False
            ):
                names[f"{role} {kind}"], histograms[f"{role} {kind}"] = f"the {kind}s of {given[0]}", labelled
    return names, dict(zip(histograms, align(list(histograms.values()), list(names.values())), strict=True))


def _holds_events(path: Path) -> bool:
    try:
        return any(len(batch) for batch in read_events(path))
    except ValueError:
        return False


def _sample_histogram(source: str, observable: Observable) -> Histogram:
    """Read a histogram, or say what to do with the events or trees that were given in its place."""
    try:
        return read_histogram(source, whole_numbers=observable.counting)
    except InputError as error:
        path, name = split_source(source)
        if _holds_events(path):
            raise InputError(
                f"{path}: holds events; make an ntuple of them with jettopics reconstruct"
            ) from error
        if name is None and is_root(path):
            raise InputError(
                f"{error}. For a tree of jets, write FILE:TREE or name its branches in a study file"
            ) from error
        raise


def _substructure(context: Context, catalogue: Catalogue) -> dict[str, dict[str, Histogram]]:
    """Each observable's aligned histograms, with the keys of `_separating`."""
    found = {}
    for (name, observable), files in zip(
        catalogue.substructure.items(), context.system.histograms.values(), strict=True
    ):
        sources = {
            role: source
            for role, source in zip(("a", "b", "a quark", "a gluon"), dict(files).values(), strict=True)
            if source
        }
        read = [
            read_histogram(
                source, values_are_densities=bool(observable.profile), whole_numbers=observable.counting
            )
            for source in sources.values()
        ]
        found[name] = dict(zip(sources, align(read, list(sources.values())), strict=True))
    return found


def _sample(
    role: str,
    parts: Mapping[str, Histogram],
    substructure: Mapping[str, Mapping[str, Histogram]],
    catalogue: Catalogue,
) -> Sample:
    own = {name: given[role] for name, given in substructure.items() if role in given}
    profiles = {name: given for name, given in own.items() if catalogue.substructure[name].profile}
    distributions = {name: given for name, given in own.items() if name not in profiles}
    labelled = None
    if f"{role} quark" in parts:
        labelled = (
            _sample(f"{role} quark", parts, substructure, catalogue),
            _sample(f"{role} gluon", parts, substructure, catalogue),
        )
    shown = {name: given.inner for name, given in own.items()}
    return Sample.from_histograms(parts[role], distributions, profiles, labelled, shown)


def _purified(a: Histogram, sideband: Histogram, purity: float) -> Histogram:
    """A − (1 − P) (N_A / N_S) S, which is P N_A times the distribution of the true photons' jets."""
    scale = (1 - purity) * a.total / sideband.total
    covariance = a.covariance_matrix + scale**2 * sideband.covariance_matrix
    return replace(
        a,
        values=a.values - scale * sideband.values,
        variances=np.diag(covariance),
        covariance=None if a.covariance is None else covariance,
    )
