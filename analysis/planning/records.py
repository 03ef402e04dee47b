"""The plan of a study. Nothing that reads it needs to know what the study file stated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from jettopics.reconstruction import JetSettings
from jettopics.reconstruction.ntuple import TRUE
from jettopics.reconstruction.settings import WITH_BOSON, DetectorSettings
from jettopics.topics import EstimatorSettings, Histogram
from jettopics.topics.correction import Response
from jettopics.topics.uncertain import Alternative

from ..results.records import Axis, Description, Level, Provenance
from ..runtime.digests import derived_seed, digest
from ..study.model import CorrectionSettings
from .jet_sources import JetSource, ntuple_columns
from .observables import CLASSIFIER, POOLED_CLASSIFIER, Catalogue
from .recipe import SampleRequest

Background = Literal["none", "embedded"]
Window = tuple[float, float]
# A correction for the detector uses measured jets up to this factor beyond the reported pT.
MEASURED_REACH = 1.35


@dataclass(frozen=True, eq=False)
class JetSample:
    """Single jets, given or to be generated, with all that is done to them before they are summed.

    Attributes:
        use_true_jets: Take the true jets of the fast simulation, and not the measured ones.
    """

    name: str
    source: JetSource | SampleRequest
    selection: JetSettings
    detector: DetectorSettings
    use_true_jets: bool = False

    @property
    def columns(self) -> frozenset[str]:
        return self.source.columns if isinstance(self.source, JetSource) else ntuple_columns(self.source.info)

    @property
    def has_boson(self) -> bool:
        info = self.source.info
        return info.process in WITH_BOSON if info else {"photon_pt", "pt"} <= self.columns

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name).model_dump(mode="json") for name in ("selection", "detector")}

    @property
    def key(self) -> str:
        return digest(self.source.digest, self.settings, self.use_true_jets)


@dataclass(frozen=True, eq=False)
class HistogramSample:
    """Histograms by pT bin, kind of jet ("all", "quark" or "gluon") and observable (None for the separating one).

    Attributes:
        follows_pt: Whether they were projected in the study's windows of pT.
    """

    name: str
    histograms: dict[tuple[int, str, str | None], Histogram]
    follows_pt: bool = False

    @property
    def key(self) -> str:
        return digest(
            list(self.histograms), TypeAdapter(list[Histogram]).dump_python(list(self.histograms.values()))
        )


class Link(NamedTuple):
    """Where a system's fractions come from.

    Attributes:
        quenched: False if the system is known to differ from that one by a background alone.
        initial_state: The factor on σ_A/σ_B that is not the medium's, if it is stated.
    """

    system: str
    background: Background
    quenched: bool
    normalisation_error: float
    initial_state: float | None


@dataclass(frozen=True, eq=False)
class SystemPlan:
    """One system, with or without a background, in the nominal study or in one variation.

    Attributes:
        variation: Its source and name; None in the nominal study.
        samples: Those of `a`, `b`, `third`, `sideband`, `background_a` and `background_b` that it has.
        measurements: Each separating observable with each width of its smearing.
        windows: The bins of jet pT. None stands for a window that the inputs do not tell.
        calibration: The system whose labels convert the fractions, if one is named.
        picobarn: The cross-section that a weight of 1 stands for, where the study states it, by role.
        fractions: Stated ones: (A and B, pT bins, value and error).
        unlinked: Why a system that has a medium could not be linked.
        is_link_target: Whether another system is linked to it.
        anchors_others: Whether its own anchors give the fractions of other systems.
        matched_in: The samples on which the weights that match its spectra are chosen, in a wider pT window.
        background_scale: The factors on the samples `background_a` and `background_b`.
        correction: How it is corrected for the detector, if it is.
        simulation: The jets that correct it, as `response_a` and `response_b`.
        responses: Or what histograms say of the detector, for `a` and `b`.
        beside: For the twin of a corrected system, which is fitted only to stand beside it: its measured jets as
            they are, or the true jets of its fast simulation.
    """

    name: str
    background: Background
    variation: Alternative | None
    samples: Mapping[str, JetSample | HistogramSample]
    observables: Catalogue
    measurements: tuple[tuple[str, float], ...]
    windows: tuple[Window | None, ...]
    purity: float
    estimator: EstimatorSettings
    calibration: str | None
    seed: int
    notes: tuple[str, ...]
    details: tuple[str, ...]
    picobarn: Mapping[str, float]
    fractions: np.ndarray | None
    link: Link | None = None
    unlinked: str | None = None
    anchors_others: bool = False
    is_link_target: bool = False
    matched_in: SystemPlan | None = None
    background_scale: tuple[float, float] = (1.0, 1.0)
    level: Level = "particle"
    correction: CorrectionSettings | None = None
    simulation: Mapping[str, JetSample] = field(default_factory=dict)
    responses: Mapping[str, Response] = field(default_factory=dict)
    beside: Literal["detector", "generator"] | None = None

    @property
    def has_multiplicity(self) -> bool:
        """Whether its single jets do, also at particle level."""
        true = all(TRUE + "multiplicity" in sample.columns for sample in self.simulation.values())
        return (
            true
            and bool(self.jet_samples)
            and all("multiplicity" in one.columns for one in self.jet_samples.values())
        )

    @property
    def place(self) -> tuple[str, Background]:
        return self.name, self.background

    @property
    def boson_role(self) -> str | None:
        """The one of "a" and "b" that has a boson, if just one has."""
        roles = [role for role, sample in self.jet_samples.items() if role in ("a", "b") and sample.has_boson]
        return roles[0] if len(roles) == 1 else None

    @property
    def link_observable(self) -> str:
        """The one in which links compare quark anchors."""
        return "multiplicity" if self.has_multiplicity else self.measurements[0][0]

    @property
    def blocks(self) -> tuple[tuple[str, float], ...]:
        """The separating observables that are summed: the measurements, and what linking needs."""
        linking = [(self.link_observable, 0.0)] * bool(self.link or self.is_link_target)
        # A score has no true value to be corrected to, and the twins must use the method of their system.
        learns = self.anchors_others and self.has_multiplicity and not (self.correction or self.beside)
        pooled = [(POOLED_CLASSIFIER, 0.0)] * learns
        return tuple(dict.fromkeys([*self.measurements, *linking, *pooled]))

    @property
    def title(self) -> str:
        parts = [
            self.name,
            "embedded" * (self.background != "none"),
            self.variation.name if self.variation else "",
        ]
        return ", ".join(filter(None, parts))

    @property
    def jet_samples(self) -> dict[str, JetSample]:
        return {role: sample for role, sample in self.samples.items() if isinstance(sample, JetSample)}

    def derived_seed(self, *use: str | float) -> int:
        """The same in every variation, so that their random numbers cancel."""
        return derived_seed(self.seed, self.name, *use)

    @cached_property
    def key(self) -> str:
        """A digest of all that decides its sums. The estimator and the purity do not."""
        samples = {role: sample.key for role, sample in self.samples.items()}
        observables = self.observables.bins, self.observables.charged_pt_min
        separation = (
            self.estimator.min_separation
            if {CLASSIFIER.name, POOLED_CLASSIFIER} & dict(self.blocks).keys()
            else None
        )
        matching = self.matched_in and self.matched_in.key
        simulation = (
            [one.key for one in self.simulation.values()],
            self.correction and self.correction.measured_pt,
        )
        return digest(
            self.name,
            self.seed,
            samples,
            observables,
            self.blocks,
            self.windows,
            separation,
            matching,
            simulation,
        )

    @cached_property
    def fit_key(self) -> str:
        """A digest of all that decides the sums from which it is demixed, once they are subtracted and corrected."""
        responses = TypeAdapter(dict[str, Response]).dump_python(dict(self.responses))
        return digest(self.key, self.purity, self.background_scale, self.correction, responses)


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """What a study will do.

    Attributes:
        systems: The nominal ones first, then those of each variation.
        requests: The samples to generate.
        baselines: Those by which each system is divided.
        descriptions: What each system is, for the reader; and `axes`, what each observable is.
        spectra: Whether there are bins of pT, and so spectra and R_AA.
        provenance: The record of the study, as far as it is known before any event is made.
        files: Those on this machine that it reads.
    """

    systems: tuple[SystemPlan, ...]
    requests: tuple[SampleRequest, ...]
    baselines: Mapping[str, tuple[str, ...]]
    descriptions: Mapping[str, Description]
    axes: Mapping[str, Axis]
    spectra: bool
    provenance: Provenance
    files: tuple[Path, ...]

    def __repr__(self) -> str:
        return f"<Plan of the samples {', '.join(self.provenance.samples)}>"
