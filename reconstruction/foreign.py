"""Other people's jet trees, read through a map from our columns to their branches."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

import awkward as ak
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from .errors import InputError, located
from .ntuple import CONSTITUENTS, SCALARS, open_root
from .readers.root import holds_numbers

BYTES_PER_CHUNK = 16_000_000
RARE_FALLS, MOST_SCATTERED_JETS = 0.25, 100
MAX_JETS_PER_EVENT = 1_000

_DIRECTION = ("constituent_pt", "constituent_eta", "constituent_phi")
_PER_EVENT = ("event", "weight", "photon_pt", "photon_eta", "photon_phi", "photon_isolation")
_ENERGIES = ("pt", "mass", "photon_pt", "photon_isolation", "constituent_pt", "constituent_mass")
_TYPES = {
    **SCALARS,
    **{f"constituent_{name}": kind for name, kind in CONSTITUENTS.items()},
    "constituent_charge": np.float32,
}
_LHC_BEAM_ENERGY = 7_000
_LABELS_TO_JUDGE = 50
"""With this many labelled jets, a kind of parton that never occurs is one that the branch does not name."""


def _branch(description: str) -> Any:
    return Field(None, min_length=1, description=description)


class BranchMap(BaseModel):
    """The branch of a foreign tree that holds each column. Give `multiplicity`, constituents, or both."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    tree: str | None = _branch("The TTree or RNTuple, with its folders. Needed if the file has several.")
    unit: Literal["GeV", "MeV"] = Field("GeV", description="The unit of momenta and masses in the tree.")
    event: str | None = _branch("The event number, which adjacent rows of a flat tree share.")
    weight: str | None = _branch("The weight of the event or of the jet. Without it, 1.")
    pt: str | None = _branch("The jet's transverse momentum.")
    eta: str | None = _branch("The jet's pseudorapidity.")
    phi: str | None = _branch("The jet's azimuth, in radians.")
    mass: str | None = _branch("The jet's mass.")
    multiplicity: str | None = _branch("The number of constituents. Without it, they are counted.")
    zg: str | None = _branch("The groomed momentum fraction.")
    rank: str | None = _branch("The jet's place in its event by pT, from 1.")
    photon_pt: str | None = _branch("The photon's transverse momentum.")
    photon_eta: str | None = _branch("The photon's pseudorapidity.")
    photon_phi: str | None = _branch("The photon's azimuth, in radians.")
    photon_isolation: str | None = _branch("The transverse momentum around the photon.")
    label: str | None = _branch("The PDG id of the jet's parton. Without it, jets are unlabelled.")
    constituent_pt: str | None = _branch("The transverse momenta of the jet's constituents.")
    constituent_eta: str | None = _branch("Their pseudorapidities, not relative to the jet.")
    constituent_phi: str | None = _branch("Their azimuths, not relative to the jet.")
    constituent_mass: str | None = _branch("Their masses.")
    constituent_pid: str | None = _branch("Their PDG ids.")
    constituent_charge: str | None = _branch("Their charges, where there are no PDG ids.")

    @field_validator("unit", mode="before")
    @classmethod
    def _in_any_case(cls, unit: Any) -> Any:
        return {"gev": "GeV", "mev": "MeV"}.get(str(unit).strip().lower(), unit)

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if not any(map(_is_constituent, self.columns)):
            if self.multiplicity is None:
                raise ValueError(f"name the branch for multiplicity, or those for {', '.join(_DIRECTION)}")
        elif missing := [column for column in _DIRECTION if column not in self.columns]:
            raise ValueError(f"constituents also need {' and '.join(missing)}")
        return self

    @property
    def columns(self) -> dict[str, str]:
        """Our columns that are mapped, each with its branch."""
        return self.model_dump(exclude={"tree", "unit"}, exclude_none=True)


def read_foreign_jets(path: str | Path, branches: BranchMap) -> Iterator[ak.Array]:
    """The jets of a TTree or RNTuple with a row per jet or per event, in chunks.

    Yields:
        One record per jet, in GeV, with the names of our ntuple. `event`, `weight`, `label` and
        `multiplicity` are always there, the other columns if they are mapped. No cut is applied, but jets
        and constituents without positive pT, which pad arrays of fixed size, are left out.

    Raises:
        InputError: If a tree or branch is missing, a value is not finite, or lists differ in length.
    """
    path = Path(path)
    tree = _checked_tree(path, branches)
    events = _event_numbers(path, tree, branches)
    signed_labels = None
    for start, arrays in _entry_ranges(path, tree, branches.columns):
        with located(f"{path}: tree {tree!r}"):
            columns = _without_padding(_Entries(start, arrays, branches.columns).jets(events))
            if not len(columns["event"]):
                continue
            if signed_labels is None:
                _check_unit(columns, branches)
                signed_labels = _labels_are_signed(np.asarray(columns["label"]), branches)
            jets = _in_our_conventions(columns, branches.unit, signed_labels)
        yield jets


def _is_constituent(column: str) -> bool:
    return column.startswith("constituent_")


def _nearest(wanted: str, names: Sequence[str]) -> str:
    def distance(name: str) -> float:
        return -difflib.SequenceMatcher(None, wanted.lower(), name.lower()).ratio()

    return ", ".join(map(repr, sorted(dict.fromkeys(names), key=distance)[:5]))


def _checked_tree(path: Path, branches: BranchMap) -> str:
    """The name of the tree, once it is known to have every branch of the map."""
    with open_root(path) as file:
        trees = file.keys(cycle=False, filter_classname=["TTree", "TNtuple", "TNtupleD", "*RNTuple"])
        tree = (branches.tree or "").lstrip("/") or (trees[0] if len(trees) == 1 else "")
        paths = file[tree].keys() if tree in trees else []
    if not trees:
        raise InputError(f"{path}: holds no TTree or RNTuple")
    if tree not in trees:
        problem = (
            f"has no tree {tree!r}; the nearest are" if tree else "has several trees; set tree to one of"
        )
        raise InputError(f"{path}: {problem} {_nearest(tree, trees)}")
    names = [branch.rpartition("/")[2] for branch in paths]
    for column, branch in branches.columns.items():
        if branch not in names and branch not in paths:
            raise InputError(
                f"{path}: tree {tree!r} has no branch {branch!r} for {column}; "
                f"the nearest are {_nearest(branch, names)}"
            )
    return tree


def _entry_ranges(
    path: Path, name: str, columns: dict[str, str]
) -> Iterator[tuple[int, dict[str, ak.Array]]]:
    """The first entry and the mapped branches of each range of entries."""
    with open_root(path) as file:
        tree = file[name]
        branches = {column: tree[branch] for column, branch in columns.items()}
        if hasattr(tree, "cluster_summaries"):
            # An RNTuple is decompressed a cluster at a time, however few entries are asked for.
            starts = [cluster.num_first_entry for cluster in tree.cluster_summaries]
        else:
            size = sum(branch.uncompressed_bytes for branch in branches.values())
            step = max(1, tree.num_entries * BYTES_PER_CHUNK // max(size, BYTES_PER_CHUNK))
            starts = list(range(0, tree.num_entries, step))
        for start, stop in pairwise([*starts, tree.num_entries]):
            yield (
                start,
                {c: branch.array(entry_start=start, entry_stop=stop) for c, branch in branches.items()},
            )


def _event_numbers(path: Path, tree: str, branches: BranchMap) -> np.ndarray | None:
    """The event of each entry, counted from 0, if the tree has ids. The rows of one event need not be neighbours."""
    if not branches.event:
        return None
    ranges = [arrays["event"] for _, arrays in _entry_ranges(path, tree, {"event": branches.event})]
    if not ranges or not holds_numbers(ranges[0]) or ranges[0].ndim > 2:
        return None
    ids = np.concatenate(
        [np.asarray(part if part.ndim == 1 else ak.fill_none(ak.firsts(part), -1)) for part in ranges]
    )
    runs = np.cumsum(np.append(False, ids[1:] != ids[:-1]))
    _, first, same = np.unique(ids, return_index=True, return_inverse=True)
    # Ids that start again in merged files seldom fall, or else recur far more often than an event has jets.
    restart = np.sum(ids[1:] < ids[:-1]) < RARE_FALLS * runs[-1] or runs[-1] >= MOST_SCATTERED_JETS * len(
        first
    )
    return runs if restart else np.argsort(np.argsort(first))[same]


class _Entries:
    """A range of entries of the mapped branches, checked, on its way to one row per jet."""

    def __init__(self, start: int, arrays: dict[str, ak.Array], branches: dict[str, str]) -> None:
        self._start, self._branches = start, branches
        self._arrays = {column: self._checked(column, array) for column, array in arrays.items()}
        self._model = next(column for column in ("pt", "multiplicity", "constituent_pt") if column in arrays)
        self._depth = self._arrays[self._model].ndim - _is_constituent(self._model)
        if self._depth not in (1, 2):
            raise InputError(f"{self._name(self._model)} has neither one jet nor a list of jets per entry")
        self._entries = len(arrays[self._model])

    def _name(self, column: str) -> str:
        return f"branch {self._branches[column]!r} ({column})"

    def _refuse(self, column: str, wrong: ak.Array, problem: str) -> None:
        if ak.any(wrong, axis=None):
            while wrong.ndim > 1:
                wrong = ak.any(wrong, axis=-1)
            raise InputError(f"{self._name(column)}, entry {self._start + ak.argmax(wrong)}: {problem}")

    def _checked(self, column: str, array: ak.Array) -> ak.Array:
        if not holds_numbers(array):
            raise InputError(f"{self._name(column)} holds {str(array.type.content)[:60]}, not numbers")
        array = ak.from_regular(array, axis=None)
        self._refuse(column, ~np.isfinite(array), "a value is not finite")
        return array

    def _check_lengths(self, column: str, model: str, axis: int, things: str) -> None:
        lengths, expected = (ak.num(self._arrays[name], axis=axis) for name in (column, model))
        self._refuse(column, lengths != expected, f"it has not as many {things} as {self._name(model)}")

    def _per_jet(self, column: str) -> ak.Array:
        array, jagged = self._arrays[column], self._depth == 2
        if column in _PER_EVENT and array.ndim == 2 and ak.all(ak.num(array) == 1):
            array = array[:, 0]
        if column in _PER_EVENT and array.ndim == 1:
            return array[self._entry_of_jet()]
        depth = self._depth + _is_constituent(column)
        if array.ndim != depth:
            shapes = ("one number", "a list", "a list of lists", "more deeply nested lists")
            raise InputError(
                f"{self._name(column)} has {shapes[min(array.ndim, 4) - 1]} per entry, but beside "
                f"{self._name(self._model)} it must have {shapes[depth - 1]}"
            )
        if jagged:
            self._check_lengths(column, self._model, 1, "jets")
        if _is_constituent(column):
            self._check_lengths(column, "constituent_pt", self._depth, "constituents")
        return ak.flatten(array, axis=1) if jagged else array

    def _entry_of_jet(self) -> np.ndarray:
        counts = np.asarray(ak.num(self._arrays[self._model])) if self._depth == 2 else 1
        return np.repeat(np.arange(self._entries), counts)

    def jets(self, numbers: np.ndarray | None) -> dict[str, Any]:
        """One row per jet, with a default for each column that is always present but multiplicity."""
        ordered = sorted(self._arrays, key=lambda column: column != "constituent_pt")
        columns = {column: self._per_jet(column) for column in ordered}
        entries = self._start + self._entry_of_jet()
        events = numbers[entries] if self._depth == 1 and numbers is not None else entries
        if self._depth == 1 and np.unique_counts(events).counts.max(initial=0) > MAX_JETS_PER_EVENT:
            raise InputError(
                f"{self._name('event')} is the same for over {MAX_JETS_PER_EVENT:,} jets, "
                "so it does not tell events apart"
            )
        return {"weight": np.ones(entries.size), "label": np.zeros(entries.size), **columns, "event": events}


def _without_padding(columns: dict[str, Any]) -> dict[str, Any]:
    if "pt" in columns and not (real := np.asarray(columns["pt"]) > 0).all():
        columns = {column: array[real] for column, array in columns.items()}
    if "constituent_pt" in columns and not ak.all(filled := columns["constituent_pt"] > 0, axis=None):
        columns = {c: array[filled] if _is_constituent(c) else array for c, array in columns.items()}
    return columns


def _check_unit(columns: dict[str, Any], branches: BranchMap) -> None:
    if branches.unit == "GeV" and "pt" in columns:
        typical = np.median(np.asarray(columns["pt"]))
        if typical > _LHC_BEAM_ENERGY:
            raise InputError(
                f'branch {branches.pt!r} has a typical pT of {typical:.0f} GeV; set unit = "MeV"'
            )


def _labels_are_signed(labels: np.ndarray, branches: BranchMap) -> bool:
    """Whether −1 is an antiquark. Where no other id has a sign, it stands for a jet without a parton."""
    if np.count_nonzero(labels) >= _LABELS_TO_JUDGE and np.isin(labels, (-1, 0, 1, 2)).all():
        raise InputError(
            f"branch {branches.label!r} holds flags, not PDG ids (1 to 6 for quarks, 21 for gluons); "
            "map label to the parton's id, or leave it out"
        )
    quarks, antiquarks = (int(np.isin(sign * labels.astype(int), (2, 3, 4, 5)).sum()) for sign in (1, -1))
    return quarks < _LABELS_TO_JUDGE or antiquarks > 0


def _in_our_conventions(columns: dict[str, Any], unit: str, signed_labels: bool) -> ak.Array:
    if "multiplicity" not in columns:
        columns = {**columns, "multiplicity": ak.num(columns["constituent_pt"])}
    converted = {}
    for column in filter(columns.__contains__, _TYPES):
        array = ak.values_astype(columns[column], _TYPES[column])
        if column in _ENERGIES and unit == "MeV":
            array = array / 1000
        elif column.endswith("phi"):
            array = array - 2 * np.pi * np.ceil((array - np.pi) / (2 * np.pi))
        elif column == "label":
            ids = np.asarray(array)
            array = ids * (np.isin(np.abs(ids), (1, 2, 3, 4, 5, 6, 21)) & ((ids > 0) | signed_labels))
        converted[column] = array
    return ak.zip(converted, depth_limit=1)
