"""Finished shards on disk, as NumPy archives: a ROOT file would take a quarter of a small shard's time."""

from pathlib import Path
from zipfile import BadZipFile

import awkward as ak
import numpy as np

from jettopics.reconstruction import Ntuple, NtupleInfo
from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.ntuple import CONSTITUENTS, SCALARS, jet_table


def write_shard(shard: Ntuple, path: Path) -> None:
    columns = {name: ak.to_numpy(ak.ravel(shard.jets[name])) for name in shard.jets.fields}
    counts = ak.to_numpy(ak.num(shard.jets["constituent_pt"]))
    with atomic_path(path) as scratch:
        np.savez(scratch, info=shard.info.model_dump_json(), counts=counts, **columns)


def read_shard(path: Path) -> Ntuple:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            scalars = {name: stored[name] for name in SCALARS}
            constituents = {name: stored[f"constituent_{name}"] for name in CONSTITUENTS}
            info = NtupleInfo.model_validate_json(stored["info"].item())
            return Ntuple(jet_table(scalars, constituents, stored["counts"]), info)
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{path}: the shard is damaged; delete it, and it will be made again") from error
