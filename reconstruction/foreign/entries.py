"""A range of a tree's entries, on its way to one row per jet."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np

from ..errors import InputError
from ..ntuple import TRUE
from .expressions import Expression, is_true

PER_EVENT = ("event", "weight", "photon_pt", "photon_eta", "photon_phi", "photon_isolation")


def is_constituent(column: str) -> bool:
    return column.removeprefix(TRUE).startswith("constituent_")


class Entries:
    """The columns of some entries. A tree has a row per jet, or lists of jets as its first column does.

    Attributes:
        entry: That of each jet.
    """

    def __init__(
        self, start: int, branches: dict[str, ak.Array], columns: Mapping[str, Expression], own: set[str]
    ) -> None:
        self._start, self._expressions, self._own = start, columns, own
        self._branches = {name: ak.from_regular(array, axis=None) for name, array in branches.items()}
        self._size = len(next(iter(branches.values())))
        self._arrays: dict[str, ak.Array] = {}
        for column, expression in columns.items():
            self._arrays[column] = self._value(expression)
        order = ("pt", "multiplicity", "constituent_pt", *(name for name in columns if name not in PER_EVENT))
        self._model = next(column for column in order if column in columns)
        self._depth = self._arrays[self._model].ndim - is_constituent(self._model)
        if self._depth not in (1, 2):
            raise InputError(f"{self._name(self._model)} has neither one jet nor a list of jets per entry")
        self.has_lists = self._depth == 2
        self._rows = np.repeat(
            np.arange(self._size), np.asarray(ak.num(self._arrays[self._model])) if self.has_lists else 1
        )
        self.entry = start + self._rows

    def _value(self, expression: Expression, replaced: Mapping[str, Any] = {}) -> ak.Array:
        """A name is a branch, or else a column."""
        found = expression.evaluate(ChainMap(dict(replaced), self._branches, self._arrays))
        return found if isinstance(found, ak.Array) else ak.Array(np.full(self._size, found))

    def _name(self, column: str) -> str:
        return f"{self._expressions[column].text!r} ({column})"

    def _check_lengths(self, name: str, array: ak.Array, model: str, axis: int, things: str) -> None:
        wrong = ak.num(array, axis=axis) != ak.num(self._arrays[model], axis=axis)
        if ak.any(wrong, axis=None):
            entry = self._start + ak.argmax(wrong if wrong.ndim == 1 else ak.any(wrong, axis=-1))
            raise InputError(f"{name}, entry {entry}: it has not as many {things} as {self._name(model)}")

    def _of_each_jet(self, name: str, array: ak.Array) -> ak.Array:
        if array.ndim == 1:
            return array[self._rows] if self.has_lists else array
        if self.has_lists:
            self._check_lengths(name, array, self._model, 1, "jets")
        return ak.flatten(array, axis=1) if self.has_lists else array

    def column(self, column: str) -> ak.Array:
        array, name = self._arrays[column], self._name(column)
        if column in PER_EVENT and array.ndim == 2:
            lengths = np.asarray(ak.num(array))
            if (lengths == 1).all():
                array = array[:, 0]
            elif (
                self._expressions[column].is_name and len(lengths) > 1 and not np.ptp(lengths) and lengths[0]
            ):
                text = self._expressions[column].text
                raise InputError(
                    f"{name} is a list of {lengths[0]} in every entry. Write {text}[0] for the first, or "
                    f"per_jet({text}) if each jet has its own"
                )
        depth = self._depth + is_constituent(column)
        if array.ndim != depth and column not in self._own and not (column in PER_EVENT and array.ndim == 1):
            shapes = ("one number", "a list", "a list of lists", "more deeply nested lists")
            raise InputError(
                f"{name} has {shapes[min(array.ndim, 4) - 1]} per entry, but beside "
                f"{self._name(self._model)} it must have {shapes[depth - 1]}"
            )
        found = self._of_each_jet(name, array)
        if is_constituent(column):
            self._check_lengths(name, array, f"{column.rpartition('_')[0]}_pt", self._depth, "constituents")
        return found

    def refuse_not_finite(self, column: str, wrong: np.ndarray) -> None:
        if wrong.any():
            raise InputError(
                f"{self._name(column)}, entry {self.entry[wrong.argmax()]}: a value is not finite"
            )

    def holds(self, term: Expression, replaced: Mapping[str, np.ndarray] = {}) -> tuple[np.ndarray, bool]:
        """For which jets, with other values of these branches; and whether it says so for each jet of a list."""
        found = self._value(term, {name: self._as_stored(values) for name, values in replaced.items()})
        if found.ndim > self._depth:
            raise InputError(
                f"the cut {term.text!r} has a list for each jet; join that with any(…) or all(…)"
            )
        return np.asarray(self._of_each_jet(f"the cut {term.text!r}", is_true(found))), found.ndim == 2

    def jet_values(self, name: str) -> np.ndarray | None:
        """A branch or column, if it has one number for each jet."""
        array = ChainMap(self._branches, self._arrays)[name]
        fits = array.ndim == self._depth and ak.count(array, axis=None) == len(self.entry)
        return np.array(ak.ravel(array), float) if fits else None

    def _as_stored(self, values: np.ndarray) -> ak.Array:
        return (
            ak.unflatten(values, np.bincount(self._rows, minlength=self._size))
            if self.has_lists
            else ak.Array(values)
        )

    def replace(self, name: str, values: np.ndarray) -> None:
        """Give a branch other values for each jet, also in the columns that follow from it."""
        self._branches[name] = self._as_stored(values)
        self._arrays |= {
            column: self._value(one) for column, one in self._expressions.items() if name in one.names
        }
