"""The jets of a tree, with our names, units and conventions."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np

from .. import kinematics
from ..errors import InputError, located
from ..locations import Location, as_location
from ..ntuple import CONSTITUENTS, SCALARS, TRUE
from ..readers.root import holds_numbers
from .branch_map import BranchMap, JetColumns
from .checks import check_momenta, labels_are_signed
from .cuts import SimulationCut
from .entries import PER_EVENT, Entries, is_constituent
from .expressions import Expression, parse
from .layouts import with_layout
from .storage import Branch, branches_of, chosen_tree, entry_ranges, nearest

RARE_FALLS, MOST_SCATTERED_JETS = 0.25, 100
MAX_JETS_PER_EVENT = 1_000
# In GeV. FastJet's ghosts, which measure a jet's area, lie far below it.
GHOST_PT = 1e-6
# A jet this close to the photon, of which that is over half, is the photon.
PHOTON_DISTANCE = 0.2
SAME_AXIS = 0.3

_ENERGIES = ("pt", "mass", "photon_pt", "photon_isolation", "constituent_pt", "constituent_mass")
_TYPES = {
    **SCALARS,
    **{f"constituent_{name}": kind for name, kind in CONSTITUENTS.items()},
    "constituent_charge": np.float32,
}


def read_foreign_jets(
    path: Location,
    branches: BranchMap,
    *,
    truth: JetColumns | None = None,
    left_out: Counter[str] | None = None,
) -> Iterator[ak.Array]:
    """The jets of a TTree, an RNTuple or a Parquet file with a row per jet or per event, in chunks.

    Args:
        path: A file, or a root:// or https:// address of a ROOT file.
        truth: In simulation, the columns at particle level. Their names begin with `true_`. A fake then has a
            `true_pt` of 0, and a miss a `pt` of 0.
        left_out: Is told how many jets were left out, by the reason.

    Yields:
        One record per jet that passes the map's cut, in GeV, with the names of our ntuple. `event`, `weight` and
        `label` are always there. Jets and constituents without positive pT, which pad arrays, are left out.

    Raises:
        InputError: If a tree or branch is missing, a value is not finite, or the columns do not fit together.
    """
    location = as_location(path)
    branches = with_layout(location, branches)
    tree = chosen_tree(location, branches.tree)
    known = branches_of(location, tree, branches.friends)
    place = f"{location}: tree {tree!r}"
    with located(place):
        reader = _TreeReader(branches, truth, known, Counter() if left_out is None else left_out)
    event = reader.columns.get("event")
    ranges = entry_ranges(location, tree, {name: known[name] for name in event.names}) if event else ()
    ids = [
        event.evaluate(arrays) for _, arrays in ranges if event and all(map(holds_numbers, arrays.values()))
    ]
    numbers = _event_numbers(ids)
    del ids
    for start, arrays in entry_ranges(location, tree, reader.wanted):
        with located(place):
            jets = reader.jets(start, arrays, numbers)
        if jets is not None:
            yield jets


def _event_numbers(ranges: list[ak.Array]) -> np.ndarray | None:
    """The event of each entry, counted from 0, if the tree has ids. The rows of one event need not be neighbours."""
    if not ranges or getattr(ranges[0], "ndim", 0) not in (1, 2):
        return None
    ids = np.concatenate(
        [np.asarray(part if part.ndim == 1 else ak.fill_none(ak.firsts(part), -1)) for part in ranges]
    )
    runs = np.cumsum(np.append(False, ids[1:] != ids[:-1]))
    # Ids that start again in merged files seldom fall, or else recur far more often than an event has jets.
    if np.sum(ids[1:] < ids[:-1]) < RARE_FALLS * runs[-1]:
        return runs
    _, first, same = np.unique(ids, return_index=True, return_inverse=True)
    return runs if runs[-1] >= MOST_SCATTERED_JETS * len(first) else np.argsort(np.argsort(first))[same]


def _true_axis(jets: Mapping[str, Any], measured: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """For true jets without one: the measured axis, or where a miss has none, that of their constituents."""
    pt, eta, phi = (jets[f"constituent_{name}"] for name in ("pt", "eta", "phi"))
    parts = {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pt * np.sinh(eta)}
    total = {name: np.asarray(ak.sum(part, axis=1), float) for name, part in parts.items()}
    own = {"eta": kinematics.eta(total), "phi": kinematics.phi(total)}
    given = {name: np.asarray(measured[name]) for name in own}
    is_near = kinematics.delta_r(*own.values(), *given.values()) < SAME_AXIS
    return {name: np.where(is_near, given[name], own[name]) for name in own}


class _TreeReader:
    """What is the same for every range of entries."""

    def __init__(
        self,
        branches: BranchMap,
        truth: JetColumns | None,
        known: Mapping[str, Branch],
        left_out: Counter[str],
    ) -> None:
        self._branches, self._left_out, self._is_simulation = branches, left_out, truth is not None
        texts = branches.columns | {
            TRUE + name: text for name, text in (truth.columns if truth else {}).items()
        }
        self._own = {*branches.own, *(TRUE + name for name in (truth.own if truth else ()))}
        self.columns: dict[str, Expression] = {}
        self.wanted: dict[str, Branch] = {}
        for column, text in texts.items():
            self.columns[column] = self._parsed(text, column, known)
        self._cut = self._parsed(branches.cut, "the cut", known) if branches.cut else None
        if not (self.wanted and self.columns.keys() - set(PER_EVENT)):
            raise InputError("the map names no branch of the jets")
        self._simulation_cut = SimulationCut(self._cut, self.columns) if truth else None
        self._signed_labels: bool | None = None

    def _parsed(self, text: str, use: str, known: Mapping[str, Branch]) -> Expression:
        expression = parse(text, known)
        for name in expression.names:
            if name in known:
                self.wanted[name] = known[name]
            elif name not in self.columns or use == "event":
                near = nearest(name, (key for key in known if "/" not in key))
                raise InputError(f"it has no branch {name!r} for {use}; the nearest are {near}")
        return expression

    def jets(self, start: int, arrays: dict[str, ak.Array], numbers: np.ndarray | None) -> ak.Array | None:
        for name, array in arrays.items():
            if not holds_numbers(array):
                raise InputError(f"the branch {name!r} holds {str(array.type.content)[:60]}, not numbers")
        entries = Entries(start, arrays, self.columns, self._own)
        if self._simulation_cut and "pt" in self.columns:
            self._simulation_cut.lend_directions(entries, ~(np.asarray(entries.column("pt")) > 0))
        columns = {column: entries.column(column) for column in self.columns if column != "event"}
        events = entries.entry if entries.has_lists or numbers is None else numbers[entries.entry]
        if (
            numbers is not None
            and not entries.has_lists
            and np.unique_counts(events).counts.max(initial=0) > MAX_JETS_PER_EVENT
        ):
            raise InputError(
                f"{self._branches.event!r} is the same for over {MAX_JETS_PER_EVENT:,} jets, "
                "so it does not tell events apart"
            )

        measured, true = self._existing(entries, columns)
        if not (kept := measured | true).any():
            return None
        found = {
            "event": events[kept],
            "weight": np.ones(kept.sum()),
            "label": np.zeros(kept.sum(), np.int32),
        }
        for prefix, exists in [("", measured), (TRUE, true)][: 1 + self._is_simulation]:
            side = {
                name.removeprefix(prefix): column if kept.all() else column[kept]
                for name, column in columns.items()
                if name.startswith(TRUE) == bool(prefix)
            }
            side = self._in_our_conventions(side, exists[kept])
            if prefix and "constituent_pt" in side and found.keys() >= {"eta", "phi"}:
                side = _true_axis(side, found) | side
            if self._signed_labels is None and exists.any():
                texts = {
                    name: self.columns[prefix + name].text for name in side if prefix + name in self.columns
                }
                check_momenta({name: side[name][exists[kept]] for name in texts}, texts)
            found |= {prefix + name: column for name, column in side.items()}
        ids = np.asarray(found["label"])
        if self._signed_labels is None:
            self._signed_labels = labels_are_signed(ids, self._branches.label)
        found["label"] = ids * (
            np.isin(np.abs(ids), (1, 2, 3, 4, 5, 6, 21)) & ((ids > 0) | self._signed_labels)
        )
        return ak.zip(found, depth_limit=1)

    def _existing(self, entries: Entries, columns: dict[str, ak.Array]) -> tuple[np.ndarray, np.ndarray]:
        """Which rows hold a measured jet, and which a true one."""
        everywhere = np.ones(len(entries.entry), bool)
        measured, true = (
            np.asarray(columns[name]) > 0 if name in columns else everywhere.copy()
            for name in ("pt", TRUE + "pt")
        )
        if "pt" in columns and not self._is_simulation:
            measured |= np.isnan(np.asarray(columns["pt"], float))
        true &= self._simulation_cut.true_jets(entries, ~measured) if self._simulation_cut else False
        measured &= entries.holds(self._cut)[0] if self._cut else True

        for column, values in columns.items():
            finite = np.isfinite(values)
            while finite.ndim > 1:
                finite = ak.all(finite, axis=-1)
            exists = true if column.startswith(TRUE) else measured | true if column in PER_EVENT else measured
            wrong = exists & ~np.asarray(finite)
            if not self.columns[column].picks:
                entries.refuse_not_finite(column, wrong)
            elif wrong.any():
                self._left_out[f"have no {self.columns[column].text}"] += int(wrong.sum())
                measured &= ~wrong | column.startswith(TRUE)
                true &= ~wrong | (column not in PER_EVENT and not column.startswith(TRUE))
        if columns.keys() >= {"pt", "eta", "phi", "photon_pt", "photon_eta", "photon_phi"}:
            pt, photon_pt, *directions = (
                np.asarray(columns[name], float)
                for name in ("pt", "photon_pt", "eta", "phi", "photon_eta", "photon_phi")
            )
            is_photon = measured & (kinematics.delta_r(*directions) < PHOTON_DISTANCE) & (2 * photon_pt > pt)
            self._left_out["are the photon itself"] += int(is_photon.sum())
            measured, true = measured & ~is_photon, true & ~is_photon
        return measured, true

    def _in_our_conventions(self, columns: dict[str, Any], exists: np.ndarray) -> dict[str, Any]:
        """Where a jet does not exist, its pT is 0 and what is not finite is 0 too."""
        converted = {}
        for column, array in columns.items():
            if not exists.all():
                array = ak.nan_to_num(array * exists if column == "pt" else array, posinf=0, neginf=0)
            array = ak.values_astype(array, _TYPES[column]) if column in _TYPES else array
            if column in _ENERGIES and self._branches.unit == "MeV":
                array = array / 1000
            elif column in _TYPES and column.endswith("phi"):
                array = array - 2 * np.pi * np.ceil((array - np.pi) / (2 * np.pi))
            converted[column] = array
        if "constituent_pt" in converted:
            if not ak.all(real := converted["constituent_pt"] > GHOST_PT, axis=None):
                converted = {
                    name: array[real] if is_constituent(name) else array for name, array in converted.items()
                }
            converted.setdefault("multiplicity", np.asarray(ak.num(converted["constituent_pt"]), np.float64))
        return converted
