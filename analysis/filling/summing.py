"""The sums of one system, from its tables of jets or from its histograms."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from jettopics.reconstruction import Observable, standard_observables
from jettopics.reconstruction.labels import is_gluon, is_quark
from jettopics.reconstruction.observables import Axes
from jettopics.reconstruction.outline import Outline
from jettopics.topics import Histogram, InseparableError, PerJet, Sample
from jettopics.topics.binning import separating_edges
from jettopics.topics.classifier import Jets, classify
from jettopics.topics.classifier.scoring import RETRAININGS
from jettopics.topics.mixture import ALL
from jettopics.topics.smearing import smear_histograms

from ..planning.observables import CLASSIFIER, POOLED_CLASSIFIER
from ..planning.records import HistogramSample, SystemPlan
from .placeholders import is_cut_off
from .responses import with_flows
from .sums import POOLED, SampleSums, block_name
from .tables import JetTable


def scored(system: SystemPlan, tables: Mapping[str, JetTable]) -> dict[int, str]:
    """Replace the tables' features by scores: from trainings in each pT bin, and from one on all bins.

    Returns:
        The bins in which the classifier cannot tell A from B, with the reason. POOLED stands for all together.
    """
    features = {
        role: table.values.pop(CLASSIFIER.name)
        for role, table in tables.items()
        if CLASSIFIER.name in table.values
    }
    failures: dict[int, str] = {}
    for name, retrainings, windows in (
        (CLASSIFIER.name, RETRAININGS, dict(enumerate(system.windows))),
        (POOLED_CLASSIFIER, 0, {POOLED: None}),
    ):
        if name not in dict(system.blocks):
            continue
        for table in tables.values():
            table.values[name] = np.zeros((len(table.columns["weight"]), 1 + retrainings))
        for index, window in windows.items():
            rows, samples = [], []
            for role, table in tables.items():
                columns = table.columns
                own: np.ndarray | slice = slice(None)
                if window and len(windows) > 1:
                    own = (columns["pt"] >= window[0]) & (columns["pt"] < window[1])
                rows.append(own)
                kinematics = features[role][own, :2].astype(np.float32)
                samples.append(
                    Jets(features[role][own, 2:], kinematics, columns["weight"][own], columns["event"][own])
                )
            try:
                found = classify(
                    *samples,
                    retrainings=retrainings,
                    min_separation=system.estimator.min_separation,
                    seed=system.derived_seed("classifier"),
                )
            except InseparableError as error:
                failures[index] = str(error)
                continue
            for table, own, trainings in zip(tables.values(), rows, found, strict=True):
                table.values[name][own] = trainings.T
    return failures


def jet_sums(
    system: SystemPlan,
    tables: Mapping[str, JetTable],
    role: str,
    axes: Mapping[str, Axes],
    edges: dict[Hashable, np.ndarray],
    measured_pt: np.ndarray | None = None,
) -> SampleSums:
    """The sums of one sample. `axes` are the bins of the substructure, and `edges` keeps the others for the variations.

    A sample that is to be corrected is summed in the bins of `measured_pt`, and keeps the jets beyond all other bins.
    """
    table, columns = tables[role], tables[role].columns
    trainings: dict[int, dict[str, PerJet]] = defaultdict(dict)
    for name, sigma in system.blocks:
        place, is_count = (
            (*system.place, name, sigma, system.beside == "generator"),
            known_observable(system, name).counting,
        )
        both = [_smeared(tables[side], name, sigma)[0] for side in "ab"]
        cut_off = is_count and not system.jet_samples[role].source.info and any(map(is_cut_off, both))
        if place not in edges:
            found = separating_edges(np.concatenate(both), is_count, known_observable(system, name).edges)
            edges[place] = found[found < max(map(np.max, both)) + 1] if cut_off else found
        for training, values in enumerate(_smeared(table, name, sigma)):
            part = PerJet(edges[place], values, overflow=cut_off)
            if name == POOLED_CLASSIFIER:
                # An empty bin at either end shows that no jet is cut off there.
                part = PerJet(
                    with_flows(part.edges), values.clip(part.edges[0], np.nextafter(part.edges[-1], -np.inf))
                )
            trainings[training][block_name(name, sigma)] = part
    pt = PerJet(np.unique(np.array(system.windows)), columns["pt"]) if len(system.windows) > 1 else None
    substructure = {
        name: PerJet.on_axes(axes[name], table.values[name]) for name in system.observables.substructure
    }
    labels = {"quark": is_quark(columns["label"]), "gluon": is_gluon(columns["label"])}
    if measured_pt is not None:
        pt, labels = PerJet(measured_pt, columns.get("pt", np.ones(len(columns["weight"])))), {}
        for name, part in substructure.items():
            if part.values.ndim == 1:
                wider = with_flows(part.edges)
                values = np.where(
                    part.values == part.edges[-1], part.edges[-2], part.values.clip(*wider[[0, -1]])
                )
                substructure[name] = PerJet(wider, values)
    summed = partial(
        Sample.from_jets,
        weight=columns["weight"],
        event=columns["event"],
        pt=pt,
        identity=columns.get("identity"),
        mismatch=columns.get("mismatch"),
        seed=system.derived_seed("replicas", role),
    )
    sums = summed(trainings.pop(0), substructure, quark=labels.get("quark"), gluon=labels.get("gluon"))
    outlined: dict[str, np.ndarray] = {
        name: columns[name] for name in ("fingerprint", "pt", "eta") if name in columns
    }
    outlined["weight"] = columns.get("unmatched", columns["weight"])
    if measured_pt is not None and system.windows[0] and system.windows[-1]:
        reported = (columns["pt"] > system.windows[0][0]) & (columns["pt"] < system.windows[-1][1])
        outlined = (
            {name: values[reported] for name, values in outlined.items()} if reported.any() else outlined
        )
    return SampleSums(
        sums=sums,
        retrained=list(map(summed, trainings.values())),
        outline=Outline.of(outlined),
        unmatching=unmatching(system, columns, "pt").tolist(),
    )


def known_observable(system: SystemPlan, name: str) -> Observable:
    return {POOLED_CLASSIFIER: CLASSIFIER, **standard_observables(), **system.observables.separating}[name]


def unmatching(system: SystemPlan, columns: Mapping[str, np.ndarray], pt: str) -> np.ndarray:
    """In each reported bin of this column, the summed weight before the matching over that after it."""
    if "unmatched" not in columns:
        return np.ones(len(system.windows))
    edges = np.unique(np.array([window or (1e-30, np.inf) for window in system.windows]))
    before, after = (
        np.histogram(columns[pt], edges, weights=columns[name])[0] for name in ("unmatched", "weight")
    )
    return np.divide(before, after, out=np.ones(len(after)), where=after != 0)


def _smeared(table: JetTable, observable: str, sigma: float) -> np.ndarray:
    """(trainings, jets); only the classifier has more than one training."""
    values = np.atleast_2d(table.values[observable].T)
    return values + sigma * table.columns["noise"] if sigma else values


def histogram_sums(system: SystemPlan, earlier: dict[Hashable, Histogram]) -> dict[str, SampleSums]:
    """The sums by role. The separating histograms of all roles and kinds of jet are smeared on to common bins.

    `earlier` keeps the nominal histograms, which tell how far those of a variation hold the same jets.
    """
    samples = {role: sample for role, sample in system.samples.items() if isinstance(sample, HistogramSample)}
    given = {
        (role, pt_bin, kind): one
        for role, sample in samples.items()
        for (pt_bin, kind, name), one in sample.histograms.items()
        if not name
    }
    separating: dict[tuple[str, int, str], dict[str, Histogram]] = {place: {} for place in given}
    for name, sigma in system.blocks:
        rng = np.random.default_rng(system.derived_seed("smearing", sigma))
        histograms = smear_histograms(list(given.values()), sigma, rng) if sigma else given.values()
        for place, histogram in zip(given, histograms, strict=True):
            separating[place][block_name(name, sigma)] = histogram

    def summed(role: str, kind: str, pt_bin: int) -> Sample:
        own = {
            name: one
            for (*place, name), one in samples[role].histograms.items()
            if name and place == [pt_bin, kind]
        }
        first = separating.get((role, pt_bin, kind), {})
        named = enumerate([*first.values(), *own.values()])
        nominal = {one: earlier.setdefault((system.name, role, pt_bin, kind, at), one) for at, one in named}
        profiles = {
            name: own.pop(name) for name in list(own) if system.observables.substructure[name].profile
        }
        seed = system.derived_seed("replicas", role, kind, pt_bin)
        return Sample.from_histograms(first, own, profiles, nominal=nominal, seed=seed)

    sums = {}
    for role, sample in samples.items():
        kinds = {
            kind: Sample.of_pt_bins([summed(role, kind, pt_bin) for pt_bin in range(len(system.windows))])
            for kind in dict.fromkeys(kind for _, kind, _ in sample.histograms)
        }
        sums[role] = SampleSums(
            sums=replace(kinds.pop(ALL), labelled=kinds), unmatching=[1] * len(system.windows)
        )
    return sums
