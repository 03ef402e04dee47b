"""Placeholders, cut lists and wrong labels among the selected jets of other people's trees."""

from collections.abc import Iterator, Mapping

import numpy as np

from jettopics.reconstruction import InputError
from jettopics.reconstruction.labels import is_gluon, is_quark

from ..planning.records import SystemPlan
from .tables import JetTable

# No subtraction leaves a multiplicity so far below zero, and no jet has so many particles.
PLACEHOLDER_BELOW, PLACEHOLDER_ABOVE = -99, 999
# A value stands out if it has this many times the jets of its neighbours, and so many more.
STANDING_OUT = 5
LABELS_TO_JUDGE = 200


def are_placeholders(multiplicity: np.ndarray) -> np.ndarray:
    """Far values; and 0 or −1 where they stand out from the values around them."""
    found = (multiplicity <= PLACEHOLDER_BELOW) | (multiplicity >= PLACEHOLDER_ABOVE)
    low = multiplicity[np.abs(multiplicity) < 3]
    around = np.count_nonzero(~np.isin(low, (0, -1)))
    for value in (0, -1):
        if np.count_nonzero(low == value) > STANDING_OUT * (around + 1):
            found |= multiplicity == value
    return found


def is_cut_off(counts: np.ndarray) -> bool:
    """Whether jets pile up at the greatest value, as they do when lists were cut at a fixed length."""
    top = counts.max()
    at_top, beside = (np.count_nonzero(np.abs(counts - value) < 0.5) for value in (top, top - 1))
    return bool(top > 10 and at_top > 2 * beside + 4 * STANDING_OUT)


def mend_trees(system: SystemPlan, tables: dict[str, JetTable]) -> Iterator[tuple[str, str]]:
    """Take placeholders out of the tables of trees, and yield each finding with its sample's role."""
    trees = {role: sample for role, sample in system.jet_samples.items() if sample.source.info is None}
    for role, sample in trees.items():
        table = tables[role]
        if (counts := table.values.get("multiplicity")) is None:
            continue
        if (wrong := are_placeholders(counts)).any():
            shown = " or ".join(f"{value:g}" for value in np.unique(counts[wrong])[:3])
            if wrong.all():
                raise InputError(f"{sample.name}: every multiplicity is the placeholder {shown}")
            tables[role] = JetTable(
                *({name: x[~wrong] for name, x in part.items()} for part in (table.columns, table.values))
            )
            yield (
                role,
                f"{wrong.sum():,} of {len(wrong):,} jets are left out, since {shown} is a placeholder.",
            )
        if is_cut_off(counts := counts[~wrong]):
            yield (
                role,
                (
                    f"{np.mean(counts == counts.max()):.0%} of the jets pile up at the multiplicity {counts.max():g}, "
                    "where the lists seem to be cut. That is taken as an overflow; other observables lack "
                    "the cut constituents."
                ),
            )
    _check_labels({trees[role].name: tables[role].columns["label"] for role in "ab" if role in trees})


def _check_labels(labels: Mapping[str, np.ndarray]) -> None:
    quarks, gluons = (
        sum(np.count_nonzero(test(ids)) for ids in labels.values()) for test in (is_quark, is_gluon)
    )
    if quarks >= LABELS_TO_JUDGE and not gluons:
        raise InputError(
            f"{' and '.join(labels)}: the label has no gluons, whose id is 21; mend it, or leave it out"
        )
