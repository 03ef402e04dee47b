"""What an ntuple records about itself, and how the records of several parts combine."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from .selection import Cut
from .settings import JetSettings, Process

FORMAT = 1
PACKAGES = (
    "jettopics",
    "pythia8mc",
    "fastjet",
    "awkward",
    "uproot",
    "numpy",
    "scipy",
    "numba",
    "emcee",
    "scikit-learn",
)


# Enough to tell thresholds apart that differ by a tenth.
KEPT_PTHATS = 300
GENERATING_CODE = "jettopics generating code"
"""The key of a digest of the source that makes jets. Unlike the version, it follows every change of physics."""


def source_digest(*folders: str) -> str:
    """A digest of the Python source in these folders of jettopics, the same for every installation of it."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(path for folder in folders for path in (root / folder).rglob("*.py")):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:12]


@cache
def package_versions() -> dict[str, str]:
    code = source_digest("generation", "reconstruction", "analysis/production")
    return {name: version(name) for name in PACKAGES} | {GENERATING_CODE: code}


class NtupleInfo(BaseModel):
    """The settings and bookkeeping of an ntuple.

    A jet stands for a cross-section of `weight × cross_section / sum_of_weights`, in pb.

    Attributes:
        source: The settings that made the events; samples mix only if these agree.
        inputs: What the events were: files, or the seed of a generation.
        seeds: The first Pythia seed of each generation in it; two samples that share one share events.
        events: How many events the source held, whether or not they gave a jet.
        sum_of_squared_weights: Of the events that reached the jet finder, to judge the cross-section's error.
        skipped: The files that were left out as bad, each with its reason.
        sqrt_s: The energy of a nucleon pair, in GeV, if event files record their beams.
        pthat: The pT of the first hard scatterings, if event files of one run record it.
        run: A digest of the settings, if the event files are one run of `jettopics generate`.
        generator: The program that made the event files, if they tell.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: int = FORMAT
    process: Process
    settings: JetSettings
    source: dict[str, Any] = {}
    inputs: tuple[str, ...] = ()
    seeds: tuple[int, ...] = ()
    versions: dict[str, str] = Field(default_factory=package_versions)
    events: int = 0
    failed_events: int = 0
    sum_of_weights: float = 0.0
    sum_of_squared_weights: float = 0.0
    cross_section: float | None = None
    cut_flow: tuple[Cut, ...] = ()
    notes: tuple[str, ...] = ()
    skipped: dict[str, str] = {}
    sqrt_s: float | None = None
    pthat: tuple[float, ...] = ()
    run: str | None = None
    generator: str | None = None

    @property
    def jets(self) -> int:
        return self.cut_flow[-1].count if self.cut_flow else 0

    @property
    def picobarn(self) -> float | None:
        """The cross-section that a weight of 1 stands for, if it is known."""
        return (
            self.cross_section / self.sum_of_weights
            if self.cross_section and self.sum_of_weights > 0
            else None
        )

    def why_empty(self) -> str:
        """Which step of the cut flow left nothing."""
        before = None
        for cut in filter(lambda cut: cut.is_step, self.cut_flow):
            if cut.count == 0 and before is not None:
                return f"no jet is selected: there are {before.count} {before.name}, but no {cut.name}"
            before = cut
        return "no jet is selected: there are no events"

    def definition(self) -> dict[str, Any]:
        """The settings that decide what kind of jets the ntuple holds."""
        return {"process": self.process, "jets": self.settings.model_dump(mode="json"), **self.source}


def differences(old: Any, new: Any, *, place: str = "") -> Iterator[str]:
    """Each setting in which two nested mappings differ, as `place: old against new`."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), place=f"{place}.{key}" if place else key)
    elif old != new:
        shown = [
            "set" if isinstance(side, Mapping) else "not set" if side is None else side for side in (old, new)
        ]
        yield f"{place}: {shown[0]} against {shown[1]}"


def pool_infos(parts: Sequence[NtupleInfo]) -> NtupleInfo:
    """The record of independent parts of one sample.

    Counts add. The parts' cross-sections estimate the same number, so they are averaged by their events.
    """
    flow: dict[str, tuple[int, float]] = {}
    for part in parts:
        for cut in part.cut_flow:
            count, weight = flow.get(cut.name, (0, 0.0))
            flow[cut.name] = (count + cut.count, weight + cut.weight)
    known = [
        (part.cross_section, part.events) for part in parts if part.cross_section is not None and part.events
    ]
    return parts[0].model_copy(
        update={
            "inputs": tuple(dict.fromkeys(name for part in parts for name in part.inputs)),
            "seeds": tuple(dict.fromkeys(seed for part in parts for seed in part.seeds)),
            "events": sum(part.events for part in parts),
            "failed_events": sum(part.failed_events for part in parts),
            "sum_of_weights": sum(part.sum_of_weights for part in parts),
            "sum_of_squared_weights": sum(part.sum_of_squared_weights for part in parts),
            "cross_section": sum(sigma * n for sigma, n in known) / sum(n for _, n in known)
            if known
            else None,
            "cut_flow": tuple(
                Cut(name=name, count=count, weight=weight) for name, (count, weight) in flow.items()
            ),
            "notes": tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            "skipped": {name: why for part in parts for name, why in part.skipped.items()},
            **{
                key: next(filter(None, (getattr(part, key) for part in parts)), None)
                for key in ("sqrt_s", "run", "generator")
            },
            "pthat": tuple(islice((pt for part in parts for pt in part.pthat), KEPT_PTHATS)),
        }
    )
