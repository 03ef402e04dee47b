"""The ntuple: one row per selected jet, in memory and as a ROOT file."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from .atomic import atomic_path
from .errors import InputError
from .info import FORMAT, NtupleInfo, differences
from .locations import Location, as_location, is_root, open_root

SUBTRACTED_CHARGED = "subtracted_charged"
"""The charged multiplicity above the subtraction's threshold, less the background's; else 0."""

SCALARS = {
    "event": np.int64,
    **dict.fromkeys(("weight", "pt", "eta", "phi", "mass", "multiplicity", "zg"), np.float64),
    "rank": np.int32,
    **dict.fromkeys(("photon_pt", "photon_eta", "photon_phi", "photon_isolation"), np.float64),
    "label": np.int32,
    SUBTRACTED_CHARGED: np.float64,
}
CONSTITUENTS = {**dict.fromkeys(("pt", "eta", "phi", "mass"), np.float32), "pid": np.int32}
COLUMNS = (*SCALARS, *(f"constituent_{name}" for name in CONSTITUENTS))
TRUE = "true_"
"""Starts the name of a column at particle level, beside the measured one."""
TRUE_COLUMNS = tuple(
    TRUE + name
    for name in COLUMNS
    if name not in ("event", "weight", "rank", "label") and "photon" not in name
)
"""What the jets of the fast simulation have beside COLUMNS."""

JETS_PER_CHUNK = 20_000


@dataclass(frozen=True)
class Ntuple:
    """Selected jets, as an awkward array with one field per column, and their settings and cut flow."""

    jets: ak.Array
    info: NtupleInfo

    def __len__(self) -> int:
        return len(self.jets)

    def __repr__(self) -> str:
        return f"<Ntuple of {len(self)} {self.info.process} jets from {self.info.events} events>"

    def write(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a ROOT file. One that holds other jets is replaced only with `overwrite`."""
        if not overwrite:
            refuse_other_ntuple(Path(path), self.info, self.jets)
        with ntuple_writer(Path(path)) as writer:
            writer.extend(self.jets)
            writer.finish(self.info)


def jet_table(scalars: dict[str, Any], constituents: dict[str, Any], counts: np.ndarray) -> ak.Array:
    """The ntuple's columns in their types, from flat arrays; jet i has counts[i] constituents."""
    offsets = ak.index.Index64(np.concatenate([[0], np.cumsum(counts)]))
    scalars = {SUBTRACTED_CHARGED: np.zeros(len(counts)), **scalars}
    contents = [ak.contents.NumpyArray(np.asarray(scalars[name], kind)) for name, kind in SCALARS.items()] + [
        ak.contents.ListOffsetArray(offsets, ak.contents.NumpyArray(np.asarray(constituents[name], kind)))
        for name, kind in CONSTITUENTS.items()
    ]
    return ak.Array(ak.contents.RecordArray(contents, list(COLUMNS)))


def concatenate_jets(tables: Iterable[ak.Array]) -> ak.Array:
    """One table of several, or an empty one of none."""
    listed = list(tables)
    if not listed:
        return jet_table(dict.fromkeys(SCALARS, ()), dict.fromkeys(CONSTITUENTS, ()), np.zeros(0, np.int64))
    return listed[0] if len(listed) == 1 else ak.concatenate(listed)


class NtupleWriter:
    """Takes jets a few at a time and writes them in baskets of a useful size. See `ntuple_writer`."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._pending: list[ak.Array] = []
        self._pending_jets = 0
        self._tree: Any = None

    @staticmethod
    def _branches(jets: ak.Array) -> dict[str, ak.Array]:
        # Zipped lists share one counter branch.
        branches = {name: jets[name] for name in SCALARS}
        branches |= {
            name: jets[name] for name in TRUE_COLUMNS if name in jets.fields and "constituent" not in name
        }
        for lists in ("constituent", f"{TRUE}constituent"):
            if f"{lists}_pt" in jets.fields:
                branches[lists] = ak.zip({name: jets[f"{lists}_{name}"] for name in CONSTITUENTS})
        return branches

    def _flush(self) -> None:
        jets = concatenate_jets(self._pending)
        if self._tree is None:
            types = {name: column.type.content for name, column in self._branches(jets).items()}
            self._tree = self._file.mktree("jets", types)
        for start in range(0, len(jets), 2 * JETS_PER_CHUNK):
            self._tree.extend(self._branches(ak.to_packed(jets[start : start + 2 * JETS_PER_CHUNK])))
        self._pending, self._pending_jets = [], 0

    def extend(self, jets: ak.Array) -> None:
        if len(jets):
            self._pending.append(jets)
            self._pending_jets += len(jets)
        if self._pending_jets >= JETS_PER_CHUNK:
            self._flush()

    def finish(self, info: NtupleInfo) -> None:
        """Write what is pending, and the record without which the file is no ntuple."""
        self._flush()
        self._file["info"] = json.dumps(info.model_dump(mode="json"))


@contextmanager
def ntuple_writer(path: Path) -> Iterator[NtupleWriter]:
    """Stream jets to `path`, which appears only if the block succeeds. End the block with `finish`."""
    import uproot

    with atomic_path(path) as scratch, uproot.recreate(scratch, compression=uproot.ZSTD(1)) as file:
        yield NtupleWriter(file)


def _holds_ntuple(file: Any) -> bool:
    return "jets" in file and "info" in file and file.classname_of("info") == "TObjString"


def is_ntuple(path: Path) -> bool:
    """Whether `path` is a ROOT file with our tree and record."""
    if not is_root(path):
        return False
    with open_root(path) as file:
        return _holds_ntuple(file)


def read_info(path: str | Path) -> NtupleInfo:
    """The settings and cut flow of an ntuple file."""
    if (info := read_header(as_location(path))[0]) is None:
        raise InputError(f"{path}: not a jettopics ntuple, which is a ROOT file that holds 'jets' and 'info'")
    return info


def read_header(path: Location, tree: str = "jets") -> tuple[NtupleInfo | None, set[str]]:
    """Any file's record, if it is an ntuple, and the branches of `tree`, if it has such a tree."""
    if not is_root(path):
        return None, set()
    with open_root(path) as file:
        is_tree = file.classnames(cycle=False).get(tree, "").endswith(("TTree", "RNTuple"))
        branches = set(file[tree].keys()) if is_tree else set()
        if not _holds_ntuple(file):
            return None, branches
        record, rows = json.loads(str(file["info"])), file["jets"].num_entries
    if record["format"] > FORMAT:
        raise InputError(f"{path}: ntuple format {record['format']} is newer than this jettopics; upgrade it")
    info = NtupleInfo.model_validate(record)
    if rows > info.jets:
        raise InputError(
            f"{path}: holds {rows} jets, but its record is that of {info.jets}. Merging with hadd loses the "
            "weights and event numbers; give the original ntuples, with a wildcard or as a list"
        )
    return info, branches


def iterate_jets(path: Location, columns: Sequence[str] = COLUMNS + TRUE_COLUMNS) -> Iterator[ak.Array]:
    """The jets of an ntuple file, in chunks of bounded size."""
    with open_root(path) as file:
        yield from file["jets"].iterate(filter_name=list(columns), step_size=JETS_PER_CHUNK)


def read_ntuple(path: str | Path) -> Ntuple:
    """A whole ntuple file."""
    info = read_info(path)
    return Ntuple(concatenate_jets(iterate_jets(path)), info)


def refuse_other_ntuple(path: Path, info: NtupleInfo, jets: ak.Array | None = None) -> None:
    """Raise FileExistsError unless `path` is free, or holds the settings and inputs of `info` and any `jets`."""
    if not path.exists() or path.stat().st_size == 0:
        return
    advice = "choose another name, or overwrite it on purpose (--overwrite)"
    if not is_ntuple(path):
        raise FileExistsError(f"{path}: exists and is not an ntuple; {advice}")
    old, new = ({**side.definition(), "inputs": list(side.inputs)} for side in (read_info(path), info))
    if changed := list(differences(old, new)):
        raise FileExistsError(
            f"{path}: holds jets made with other settings ({'; '.join(changed[:3])}); {advice}"
        )
    # Jets that were made in memory have no inputs to be known by.
    if jets is not None and jets_digest(read_ntuple(path).jets) != jets_digest(jets):
        raise FileExistsError(f"{path}: holds other jets; {advice}")


def jets_digest(jets: ak.Array) -> str:
    """The SHA-256 digest of the jets' columns, in the types in which a file holds them."""
    digest = hashlib.sha256()
    for name, kind in {
        **SCALARS,
        **{f"constituent_{name}": kind for name, kind in CONSTITUENTS.items()},
    }.items():
        if name in jets.fields:
            digest.update(np.ascontiguousarray(ak.to_numpy(ak.ravel(jets[name])), kind).data)
    return digest.hexdigest()
