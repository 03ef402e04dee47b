"""Finished shards on disk, as NumPy archives: a ROOT file would take a quarter of a small shard's time."""

from pathlib import Path
from zipfile import BadZipFile

import awkward as ak
import numpy as np

from jettopics.reconstruction import Ntuple, NtupleInfo
from jettopics.reconstruction.atomic import atomic_path
from jettopics.reconstruction.errors import InputError


def write_shard(shard: Ntuple, path: Path) -> None:
    form, length, buffers = ak.to_buffers(ak.to_packed(shard.jets))
    with atomic_path(path) as scratch:
        np.savez(scratch, info=shard.info.model_dump_json(), form=form.to_json(), length=length, **buffers)


def read_shard(path: Path) -> Ntuple:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            jets = ak.from_buffers(stored["form"].item(), stored["length"].item(), stored)
            return Ntuple(jets, NtupleInfo.model_validate_json(stored["info"].item()))
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{path}: the shard is damaged; delete it, and it will be made again") from error
