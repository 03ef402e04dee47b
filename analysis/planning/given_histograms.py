"""The samples of a system whose histograms are given. They are small, so the plan holds them whole."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from jettopics.reconstruction import InputError, Observable, read_events
from jettopics.reconstruction.errors import located
from jettopics.reconstruction.locations import is_address, is_root
from jettopics.reconstruction.observables import Axes
from jettopics.reconstruction.settings import DetectorSettings
from jettopics.topics import Histogram
from jettopics.topics.binning import coarsened, joined_bins
from jettopics.topics.mixture import ALL, KINDS
from jettopics.topics.smearing import why_not_smearable

from ..histograms import align, as_histogram, read_covariance
from ..histograms.binning import EDGE_TOLERANCE, are_whole
from ..histograms.sources import has_pt_axis
from ..histograms.table import AmbiguousTableError, holds_counts, understood
from ..study.model import Study, System, TableMeaning
from ..study.validation import folded
from .files import Inputs
from .observables import CLASSIFIER, Catalogue, stated_bins
from .records import HistogramSample, Window

# The role and the kind of jet of each key of a table of substructure histograms.
PLACES = {"a": ("a", ALL), "b": ("b", ALL), "quark": ("a", "quark"), "gluon": ("a", "gluon")}


def _windows(inputs: Inputs, study: Study, system: System) -> tuple[list[Window | None], bool]:
    """The system's windows of pT, and whether its histograms have an axis of pT on which they act."""
    source = system.a[0]
    stated: list[Window | None] = [*pairwise(study.analysis.pt_bins or ())]
    stated = stated or [study.cuts.get("pt", system.pt)]
    if stated != [None] and source not in inputs.in_memory:
        with suppress(InputError):
            if len(stated) > 1 or has_pt_axis(str(inputs.files[source][0])):
                return stated, True
    if len(stated) > 1:
        raise InputError(f"{source}: it holds one pT bin, not several")
    return [system.pt], False


def histogram_samples(
    inputs: Inputs, study: Study, system: System, catalogue: Catalogue
) -> tuple[dict[str, HistogramSample], list[Window | None], list[str], list[str]]:
    """The samples, each observable's on common bins; their windows of pT; and how each table was understood.

    That is among the notes for a table that could have been meant otherwise, and among the details for plain counts.
    """
    observable, *others = catalogue.separating.values()
    stated = stated_bins(study.analysis)
    for wrong, cause in (
        (others, "histograms hold one observable, not several"),
        (
            study.detector != DetectorSettings(),
            "[detector] acts on single jets, which histograms do not hold",
        ),
        (observable is CLASSIFIER, "the classifier needs single jets, which histograms do not hold"),
        (system.sideband and system.histograms, "subtract the sideband from A and its substructure yourself"),
        (system.background and system.histograms, "subtract the background from these histograms yourself"),
        (
            system.response and stated.keys() & map(folded, catalogue.all),
            "corrected histograms have the true bins of their responses, and take no analysis.bins",
        ),
        (system.cut or system.cuts, "a cut needs single jets, and cannot act on histograms"),
        (
            any(map(is_address, system.a + system.b)),
            "only jet trees are read from an address; name their branches",
        ),
    ):
        if wrong:
            raise InputError(cause)

    windows, follows_pt = _windows(inputs, study, system)
    names: dict[str, str] = {}
    tables: dict[str, Histogram] = {}
    read: dict[str | None, dict[tuple[str, int, str], tuple[str, Histogram]]] = defaultdict(dict)
    for role, sources in system.samples.items():
        names[role], bins = _separating(inputs, sources, observable, system.meaning, tuple(windows))
        covariance = {"a": system.covariance_a, "b": system.covariance_b}.get(role)
        if covariance and len(windows) > 1:
            raise InputError(
                f"{covariance}: a covariance is that of one pT bin, and there are {len(windows)}"
            )
        for pt_bin, (whole, *labelled) in enumerate(bins):
            read[None][role, pt_bin, ALL] = (
                names[role],
                read_covariance(covariance, whole) if covariance else whole,
            )
            for kind, histogram in zip(KINDS, labelled if role in ("a", "b") else (), strict=False):
                read[None][role, pt_bin, kind] = f"the {kind}s of {names[role]}", histogram
        tables[names[role]] = read[None][role, 0, ALL][1]
    for key_in_study, files in system.histograms.items():
        demixed = catalogue.demixed(key_in_study)
        if (name := demixed.name) in read:
            raise InputError(
                f"histograms.{key_in_study}: there are histograms of {name} already; keep one table"
            )
        if demixed.y_edges is not None:
            raise InputError(f"{name} has two axes, so it needs single jets")
        options = {"values_are_densities": bool(demixed.profile), "whole_numbers": demixed.counting}
        for key, source in files.model_dump(include=set(PLACES), exclude_none=True).items():
            bins = inputs.histograms(
                source, files.meaning, tuple(windows), labels=False, separating=False, **options
            )
            for pt_bin, (histogram,) in enumerate(bins):
                read[name][PLACES[key][0], pt_bin, PLACES[key][1]] = source, histogram
            if key in ("a", "b"):
                tables[inputs.shown(source)[0]] = bins[0][0]

    if observable.name in catalogue.substructure:
        read.setdefault(observable.name, read[None])
    samples = {role: HistogramSample(name, {}, follows_pt) for role, name in names.items()}
    for read_name, found in read.items():
        aligned = align(
            [histogram for _, histogram in found.values()], [title for title, _ in found.values()]
        )
        if read_name is None and observable.counting and np.median(aligned[0].widths) < 0.99:
            raise InputError(
                f"{names['a']}: its bins are narrower than 1, so it is no {observable.name}; name its observable"
            )
        if read_name and (axes := stated.get(folded(read_name))):
            with located(f"analysis.bins.{read_name}"):
                aligned = [_in_bins(one, axes, catalogue.substructure[read_name].counting) for one in aligned]
        for (role, pt_bin, kind), histogram in zip(found, coarsened(aligned), strict=True):
            samples[role].histograms[pt_bin, kind, read_name] = histogram
    for sample, pt_bin in product(samples.values(), range(len(windows))):
        histogram, sigma = sample.histograms[pt_bin, ALL, None], max(catalogue.smearings[observable.name])
        if sigma and (obstacle := why_not_smearable(histogram, sigma)):
            raise InputError(f"{sample.name}: {obstacle}")
    details = {name: f"{name} is read as {understood(one)}." for name, one in tables.items()}
    doubtful = [name for name in dict.fromkeys(names.values()) if not holds_counts(tables[name])]
    notes = [f"{details.pop(name)} If that is wrong, state its kind, values or errors." for name in doubtful]
    return samples, windows, notes, list(details.values())


def _in_bins(histogram: Histogram, axes: Axes, counting: bool) -> Histogram:
    """With its bins joined into wider ones, and those beyond them into an underflow and an overflow."""
    if len(axes) > 1:
        raise InputError("a histogram has one axis")
    edges, inner = axes[0] - 0.5 * (counting and are_whole(axes[0])), histogram.inner
    starts = np.abs(histogram.edges - edges[:, None]).argmin(axis=1).clip(inner.start, inner.stop)
    if (off := np.abs(histogram.edges[starts] - edges) > EDGE_TOLERANCE * histogram.widths.min()).any():
        raise InputError(
            f"the histograms have no edge at {axes[0][off][0]:g}, and their bins can only be joined"
        )
    bins = len(histogram.values)
    joined = joined_bins(histogram, np.unique([0, *starts[starts < bins]]))
    return replace(joined, underflow=starts[0] > 0, overflow=starts[-1] < bins)


def _separating(
    inputs: Inputs,
    sources: tuple[str, ...],
    observable: Observable,
    stated: TableMeaning,
    windows: tuple[Window | None, ...],
) -> tuple[str, list[list[Histogram]]]:
    """A sample's name and its histograms in each pT bin; or what to do with events or trees in their place."""
    if sources[0] in inputs.in_memory:
        return sources[0], [
            [as_histogram(inputs.in_memory[sources[0]], stated, whole_numbers=observable.counting)]
        ]
    file, *others = (file for source in sources for file in inputs.files[source])
    if others:
        raise InputError(f"{file}: a sample is one histogram; add up several before giving them")
    try:
        return inputs.shown(sources[0])[0], inputs.histograms(
            str(file), stated, windows, whole_numbers=observable.counting
        )
    except InputError as error:
        advice = ""
        if file.inner is None and is_root(file.path):
            advice = ". For a tree of jets, write FILE:TREE or name its branches in a study file"
        elif isinstance(error, AmbiguousTableError):
            advice = " in the system's table, or with the option of that name"
        message = f"{error}{advice}"
        with suppress(InputError):
            if any(len(batch) for batch in read_events(file.path)):
                message = f"{file.path}: holds events; make an ntuple of them with jettopics reconstruct"
        raise InputError(message) from error
