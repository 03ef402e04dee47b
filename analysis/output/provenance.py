"""The record of where a study's numbers come from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from jettopics.reconstruction import Ntuple, read_info
from jettopics.reconstruction.info import package_versions
from jettopics.reconstruction.ntuple import is_ntuple

from ..fingerprints import file_digest
from ..histograms import split_source
from ..inputs.jet_sources import expand
from ..measurements.context import Context
from ..results import Provenance
from ..study.model import Study


def _sources(context: Context) -> Iterator[str]:
    system = context.system
    for given in context.samples.values():
        yield from expand(given) if isinstance(given, tuple) else ()
    others = [system.covariance_a, system.covariance_b]
    others += [source for files in system.histograms.values() for source in dict(files).values()]
    others += [
        name
        for name in (*context.study.analysis.observable, *context.study.analysis.substructure)
        if ".py:" in name
    ]
    yield from filter(None, others)


def provenance(study: Study, contexts: Sequence[Context]) -> Provenance:
    """The settings, versions and inputs. It holds no time or host, so the same study gives the same file."""
    inputs: dict[str, dict[str, Any]] = {}
    for context in contexts:
        for role, given in context.samples.items():
            if isinstance(given, Ntuple):
                inputs[f"sample {role}, in memory"] = {"info": given.info.model_dump(mode="json")}
        for path in dict.fromkeys(split_source(source)[0] for source in _sources(context)):
            generated = context.system.generated and path.suffix == ".root"
            name = f"ntuples/{path.name}" if generated else str(path)
            if name not in inputs:
                # A ROOT file holds the time of its writing, so a generated one is known by its record instead.
                inputs[name] = {} if generated else {"sha256": file_digest(path)}
                if is_ntuple(path):
                    inputs[name]["info"] = read_info(path).model_dump(mode="json")
    return Provenance(versions=package_versions(), study=study.model_dump(mode="json"), inputs=inputs)
