"""What a cut on measured jets means for the true jets of a simulation.

A condition on the event holds for both, and one on the jet's direction takes the true direction. Any other condition
on a measured jet is an inefficiency, which makes misses.
"""

import re
from collections.abc import Mapping

import numpy as np

from ..ntuple import TRUE
from .entries import PER_EVENT, Entries
from .expressions import Expression

# Beyond this, an angle is a placeholder. So is a value that this many misses all have.
FARTHEST, MISSES_TO_JUDGE = 10, 10
_ANGLES = {
    "eta": re.compile(r"eta$|rap(idity)?$|^(jt|jet_?)y$", re.IGNORECASE),
    "phi": re.compile("phi$", re.IGNORECASE),
}
_OF_BOSON = re.compile("pho|gam|^z", re.IGNORECASE)


class SimulationCut:
    """`columns` has the expressions of the measured and the true columns."""

    def __init__(self, cut: Expression | None, columns: Mapping[str, Expression]) -> None:
        self._terms = list(cut.terms()) if cut else []
        in_cut = [name for term in self._terms for name in term.names if not _OF_BOSON.search(name)]
        self._angles = {
            name: angle for name in in_cut for angle, usual in _ANGLES.items() if usual.search(name)
        }
        self._angles |= {
            columns[angle].names[0]: angle for angle in _ANGLES if angle in columns and columns[angle].is_name
        }
        self._angles = {
            name: angle
            for name, angle in self._angles.items()
            if TRUE + angle not in columns or name not in columns[TRUE + angle].names
        }
        self._mapped = set(columns)
        sizes = [
            name
            for name in columns
            if name not in (*PER_EVENT, *_ANGLES, "label") and not name.startswith(TRUE)
        ]
        self._of_measured_jet = {
            name for column in sizes for name in (column, *columns[column].names)
        } - self._angles.keys()

    def _true_angle(self, entries: Entries, angle: str) -> np.ndarray | None:
        return entries.jet_values(TRUE + angle) if TRUE + angle in self._mapped else None

    def lend_directions(self, entries: Entries, is_miss: np.ndarray) -> None:
        """Where misses have placeholders, give them their true directions, or else those of measured jets."""
        for name, angle in self._angles.items():
            if (values := entries.jet_values(name)) is None or is_miss.all():
                continue
            lacking = is_miss & (~(np.abs(values) < FARTHEST) | _is_placeholder(values[is_miss]))
            true = self._true_angle(entries, angle)
            values[lacking] = np.resize(values[~is_miss], lacking.sum()) if true is None else true[lacking]
            entries.replace(name, values)

    def true_jets(self, entries: Entries, is_miss: np.ndarray) -> np.ndarray:
        """Which rows count at particle level."""
        counts = np.ones(len(is_miss), bool)
        for term in self._terms:
            if angles := {
                name: self._true_angle(entries, self._angles[name])
                for name in term.names
                if name in self._angles
            }:
                truly = {name: values for name, values in angles.items() if values is not None}
                passes, of_jets = entries.holds(term, truly)[0], False
            else:
                passes, of_jets = entries.holds(term)
                # In a tree with a row per jet, only the misses' placeholders tell a jet's branch from an event's.
                for name in term.names if not passes[is_miss].any() else ():
                    values = entries.jet_values(name)
                    if (
                        values is not None
                        and _is_placeholder(values[is_miss])
                        and not _is_placeholder(values)
                    ):
                        self._of_measured_jet.add(name)
            if not (of_jets or self._of_measured_jet.intersection(term.names)):
                counts &= passes
        return counts


def _is_placeholder(values: np.ndarray) -> bool:
    return len(values) >= MISSES_TO_JUDGE and len(np.unique(values)) == 1
