"""The observable `classifier`: tables are read with the jets' features, which then give way to scores."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import awkward as ak
import numpy as np

from jettopics.reconstruction import Observable
from jettopics.reconstruction.features import feature_columns, jet_features
from jettopics.topics.classifier import Jets, classify

from ..inputs.catalogue import CLASSIFIER
from ..inputs.jet_sources import JetSource
from ..inputs.table import JetTable
from .context import Context

SCORE = replace(CLASSIFIER, quark_side="low")


def _shared_columns(sources: Iterable[JetSource]) -> tuple[str, ...]:
    """A column that one sample lacks would tell the samples apart."""
    return feature_columns(frozenset.intersection(*(source.columns for source in sources)))


def to_read(observables: Mapping[str, Observable], sources: Iterable[JetSource]) -> dict[str, Observable]:
    """The observables, with a row of features per jet in place of the classifier."""
    columns = _shared_columns(sources)

    def compute(jets: ak.Array) -> np.ndarray:
        # Three digits are plenty, and the features are most of a table's memory.
        return jet_features(jets[list(columns)]).astype(np.float16)

    features = replace(CLASSIFIER, compute=compute, profile="features", needs=columns)
    return {name: features if given is CLASSIFIER else given for name, given in observables.items()}


def scored(tables: Mapping[str, JetTable], context: Context) -> list[dict[str, JetTable]]:
    """The tables of A, B and a third sample with scores in place of features; then those of each retraining.

    Raises:
        InseparableError: If the classifier cannot tell A from B.
    """
    kept = {role: tables[role] for role in ("a", "b", "third") if role in tables}
    samples = [
        Jets(rows[:, 2:], rows[:, :2].astype(np.float32), table.columns["weight"], table.columns["event"])
        for table in kept.values()
        for rows in [table.values[CLASSIFIER.name]]
    ]
    scores = classify(
        *samples, min_separation=context.study.estimator.min_separation, seed=context.seed("classifier")
    )
    return [
        {
            role: replace(table, values={**table.values, CLASSIFIER.name: score})
            for (role, table), score in zip(kept.items(), training, strict=True)
        }
        for training in zip(*scores, strict=True)
    ]


def classifier_notes(sources: Iterable[JetSource]) -> list[str]:
    """What the classifier has to do without."""
    columns = _shared_columns(sources)
    if "constituent_pt" in columns:
        return []
    notes = ["The classifier has no constituents to learn from, only the jets' own columns."]
    if unknown := [name for name in ("pt", "eta") if name not in columns]:
        notes.append(f"The samples could not be balanced in {' and '.join(unknown)}, which they do not hold.")
    return notes
