"""Jagged records as flat NumPy columns, on which small batches are far cheaper than on awkward arrays."""

from dataclasses import dataclass
from functools import cached_property

import awkward as ak
import numpy as np


@dataclass(frozen=True)
class Lists:
    """`size` lists of records. Row i of every column lies in list `owner[i]`; `owner` never falls."""

    columns: dict[str, np.ndarray]
    owner: np.ndarray
    size: int

    @classmethod
    def from_awkward(cls, lists: ak.Array) -> Lists:
        rows = ak.flatten(lists)
        owner = np.repeat(np.arange(len(lists)), ak.to_numpy(ak.num(lists)))
        return cls({name: ak.to_numpy(rows[name]) for name in rows.fields}, owner, len(lists))

    def to_awkward(self) -> ak.Array:
        contents = [ak.contents.NumpyArray(column) for column in self.columns.values()]
        rows = ak.contents.RecordArray(contents, list(self.columns))
        return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(self.offsets), rows))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    @cached_property
    def offsets(self) -> np.ndarray:
        """List k holds rows offsets[k] up to offsets[k + 1]."""
        return np.searchsorted(self.owner, np.arange(self.size + 1))

    @property
    def position(self) -> np.ndarray:
        """The 0-based place of each row in its list."""
        return np.arange(len(self.owner)) - self.offsets[self.owner]

    def with_columns(self, **columns: np.ndarray) -> Lists:
        return Lists(self.columns | columns, self.owner, self.size)

    def rows(self, chosen: np.ndarray) -> Lists:
        """The same lists with only the chosen rows: a mask, or indices that keep the lists in order."""
        return Lists(
            {name: column[chosen] for name, column in self.columns.items()}, self.owner[chosen], self.size
        )

    def take(self, lists: np.ndarray) -> Lists:
        """The lists with these indices, which may repeat."""
        counts = np.diff(self.offsets)[lists]
        owner = np.repeat(np.arange(len(lists)), counts)
        rows = np.arange(len(owner)) + (self.offsets[lists] - (np.cumsum(counts) - counts))[owner]
        return Lists({name: column[rows] for name, column in self.columns.items()}, owner, len(lists))

    def sorted_by(self, key: np.ndarray) -> Lists:
        """Each list in rising order of `key`."""
        return self.rows(np.lexsort((key, self.owner)))

    def sum(self, values: np.ndarray) -> np.ndarray:
        """The sum of one value per row over each list."""
        return np.bincount(self.owner, values, minlength=self.size)

    def first(self, values: np.ndarray) -> np.ndarray:
        """The value in the first row of each list, or zero for an empty list."""
        firsts = np.zeros(self.size, values.dtype)
        leads = self.position == 0
        firsts[self.owner[leads]] = values[leads]
        return firsts
