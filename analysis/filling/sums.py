"""The filled sums of a study, as objects and as the file that spares later runs the jets."""

from typing import Any

from pydantic import BaseModel

from jettopics.reconstruction.outline import Outline
from jettopics.topics import Sample
from jettopics.topics.correction import CorrectionTests, Response

from ..results.records import MatchedSpectra

POOLED = -1


def block_name(observable: str, smearing: float) -> str:
    """What a separating observable is called among a sample's sums."""
    return f"{observable}, smeared by {smearing}" if smearing else observable


class SampleSums(BaseModel):
    """One sample. Histograms have nothing but their sums.

    Attributes:
        retrained: The classifier's score alone, from each retraining.
        picobarn: The cross-section that a weight of 1 stands for.
        record: That of its ntuples.
        unmatching: In each pT bin, the factor that takes the summed weight back to that before the matching.
    """

    sums: Sample
    retrained: list[Sample] = []
    picobarn: float | None = None
    outline: Outline | None = None
    record: dict[str, Any] = {}
    unmatching: list[float]
    notes: list[str] = []


class SystemSums(BaseModel):
    """The samples of one system by role.

    Attributes:
        unclassified: The pT bins in which the classifier failed, with the reason. POOLED stands for all together.
        matching: How the spectra were matched, or else why they could not be.
        responses: Those of "a" and "b" from simulated jets. The samples are then in their measured bins.
        tests: Those of the correction for the detector, once `fit` has made it.
        wrong_yields: Why the jets do not add up to their cross-sections, if they show that.
    """

    samples: dict[str, SampleSums]
    unclassified: dict[int, str] = {}
    matching: MatchedSpectra | str | None = None
    responses: dict[str, Response] = {}
    tests: dict[str, list[CorrectionTests]] = {}
    wrong_yields: str | None = None

    @property
    def outlines(self) -> dict[str, Outline | None]:
        return {role: sample.outline for role, sample in self.samples.items()}


class Sums(BaseModel):
    """The sums of every system and variation, by the key of its plan."""

    systems: dict[str, SystemSums]

    def __repr__(self) -> str:
        return f"<Sums of {sum(len(system.samples) for system in self.systems.values())} samples>"

    __str__ = __repr__
