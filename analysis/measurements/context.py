"""What one system's measurement is given."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from jettopics.reconstruction import Ntuple, Observable

from ..fingerprints import derived_seed
from ..study.model import Study, System


@dataclass(frozen=True, eq=False)
class HistogramObject:
    """A histogram from Python, unconverted until it is known whether its observable is a whole number."""

    histogram: Any


Given = tuple[str, ...] | Ntuple | HistogramObject


@dataclass(frozen=True)
class Context:
    """One system of a study, nominal or varied.

    Attributes:
        samples: Those of `a`, `b`, `third` and `sideband` that it has.
        cuts: For each of them, the selection settings to apply.
        own: The user's own observables.
    """

    study: Study
    name: str
    background: Literal["none", "embedded"]
    samples: Mapping[str, Given]
    cuts: Mapping[str, Mapping[str, Any]]
    own: tuple[Observable, ...] = ()

    @property
    def system(self) -> System:
        return self.study.systems[self.name]

    def seed(self, *use: str | float) -> int:
        """The same in every variation, so that their random numbers cancel."""
        return derived_seed(self.study.seed, self.name, *use)

    def entry(self, pt: tuple[float, float] | None, smearing: float, observable: str) -> dict[str, Any]:
        return {
            "system": self.name,
            "pt": pt,
            "smearing": smearing,
            "background": self.background,
            "observable": observable,
        }
