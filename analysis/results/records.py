"""A study's results, as objects and as `results.json`, which holds exactly their fields."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jettopics.reconstruction.errors import InputError
from jettopics.topics import Binned, Closure, Histogram, Quantity, Unfolded
from jettopics.topics.arrays import Array
from jettopics.topics.correction import CorrectionTests
from jettopics.topics.correction import Method as CorrectionMethod
from jettopics.topics.kappa import Anchor, FitQuality, KappaEstimate, RangeScan
from jettopics.topics.kappa.records import Status
from jettopics.topics.matching import Matching

from ..runtime.text import describe

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT = 2
Method = Literal["anchors", "linked", "given"]
Level = Literal["particle", "detector"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Axis(Record):
    """An observable's labels, as matplotlib takes them.

    Attributes:
        profile: That of its values, if they are means per jet.
        y_title: That of its second axis, if it has one.
        words: What a sentence calls it, as plain text.
    """

    title: str
    profile: str | None = None
    y_title: str | None = None
    words: str | None = None


class Description(Record):
    """What a system is, as far as that is known. The plain fields are those of a study's table `about`.

    Attributes:
        collision: Such as "pp" or "PbPb".
        charged: Whether the jets are made of charged particles.
        is_uncorrected: Whether they are known to be as a detector measured them.
    """

    name: str
    a: str | None = None
    b: str | None = None
    source: str | None = None
    collision: str | None = None
    sqrt_s: float | None = None
    centrality: tuple[float, float] | None = None
    radius: float | None = None
    charged: bool = False
    is_uncorrected: bool = False
    eta_min: float = 0
    eta_max: float | None = None
    label: str | None = None


class Estimate(Record):
    """What one estimator found: a `KappaEstimate` without its draws."""

    kappa_ab: Quantity
    kappa_ba: Quantity
    anchor_ab: Anchor
    anchor_ba: Anchor
    fit: FitQuality
    error_parts: dict[str, tuple[float, float]]
    expected: Array | None
    ratio_curves: Array | None

    @classmethod
    def of(cls, estimate: KappaEstimate) -> Estimate:
        return cls(**{name: getattr(estimate, name) for name in cls.model_fields})


class Truth(Record):
    """What the labels say: the quark share of the labelled jets, and κ_qg and κ_gq of those in A.

    Attributes:
        quark: The histogram of A's labelled quark jets.
        gluon: That of its gluon jets.
        irreducibility: The estimate behind κ_qg (its `kappa_ab`) and κ_gq.
        distance: For "a" and "b", what each cause adds to the labels' fraction on the way to the result's.
    """

    fraction_a: Quantity | None
    fraction_b: Quantity | None
    kappa_qg: Quantity | None
    kappa_gq: Quantity | None
    quark: Histogram | None
    gluon: Histogram | None
    irreducibility: Estimate | None
    distance: dict[str, dict[str, float]] = {}


class Input(Record):
    """One sample as it entered a result.

    Attributes:
        effective_jets: The number of unweighted jets with the same precision; None for an unfolded table.
        cross_section: Of its jets, in pb, where that is known.
    """

    name: str
    histogram: Histogram
    effective_jets: float | None
    cross_section: Quantity | None = None


class PartonFractions(Record):
    """The fractions converted to quark labels with the κ_qg and κ_gq of the simulated system `calibration`."""

    model_dependent: Literal[True] = True
    calibration: str
    fraction_a: Quantity
    fraction_b: Quantity


class Spectrum(Record):
    """dσ/dpT in a pT bin, in pb/GeV: of all jets of a sample, and of each topic."""

    all: Quantity
    quark_like: Quantity | None = None
    gluon_like: Quantity | None = None


class MatchedCurves(Record):
    """One kinematic variable at unit area: in the boson's sample before and after the weights, and in the other.

    Attributes:
        quark_rich_before: The boson's sample over the other, for the jets of low multiplicity that stand for quarks.
    """

    before: Binned
    after: Binned
    other: Binned
    quark_rich_before: Binned
    quark_rich_after: Binned


class MatchedSpectra(Record):
    """The weight (pT,boson / pivot)^(−power) exp(eta_slope η²) of one system, and what it does there.

    Attributes:
        chosen_in: The system in which it makes the quark spectra alike.
    """

    system: str
    background: Literal["none", "embedded"]
    chosen_in: str
    weight: Matching
    pt: MatchedCurves | None
    eta: MatchedCurves | None


class Independent(Record):
    """What DEMIX gives in this bin by itself, where the result has better fractions."""

    status: Literal[Status, "refused"]
    reason: str | None
    fraction_a: Quantity | None
    fraction_b: Quantity | None


class Linking(Record):
    """How a result follows from the fractions of `baseline`. Each quantity is r = R_gluon / R_quark.

    Attributes:
        ratio: From all routes together, smooth in pT. None if only a background sets the two systems apart.
        by_yields: From the yields of this bin alone.
        by_anchor: From its quark anchor alone.
        tension: The test of the two routes over all bins: how many σ the anchor's r lies below the yields'.
    """

    baseline: str
    ratio: Quantity | None = None
    by_yields: Quantity | None = None
    by_anchor: Quantity | None = None
    tension: float | None = None


PLACE_FIELDS = ("system", "pt", "smearing", "background", "observable")


class Entry(Record):
    """What was measured. `pt` is None where the inputs do not say.

    Attributes:
        notes: What the reader should check or do.
        details: How the numbers came about, which asks for nothing.
        method: Where the fractions come from: the system's own anchors, a link to a baseline, or the study file.
        level: Whether the detector's effects are still in the numbers. Files of format 1 do not say.
    """

    system: str
    pt: tuple[float, float] | None
    smearing: float
    background: Literal["none", "embedded"]
    observable: str
    status: Literal[Status, "refused"]
    reason: str | None = None
    notes: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    method: Method = "anchors"
    level: Level | None = None

    @property
    def place(self) -> tuple[Any, ...]:
        """What a result shares with its modifications and R_AA."""
        return tuple(getattr(self, name) for name in PLACE_FIELDS)

    @property
    def key(self) -> tuple[Any, ...]:
        """What tells this entry from the others of its list."""
        return *self.place, getattr(self, "baseline", None)

    def noting(self, *notes: str) -> Self:
        return self.model_copy(update={"notes": (*self.notes, *notes)})

    def unreliable(self, reason: str) -> Self:
        """The same entry, which for this further reason must not be quoted."""
        return self.model_copy(
            update={"status": "unreliable", "reason": " ".join(filter(None, [reason, self.reason]))}
        )

    @property
    def title(self) -> str:
        """The system's key, and how it was treated. Files are named after it."""
        return ", ".join([self.system, *self.treatment])

    @property
    def treatment(self) -> list[str]:
        return [f"smeared by {self.smearing:g}"] * bool(self.smearing) + ["embedded"] * (
            self.background != "none"
        )


class Result(Entry):
    """The topics of one system. A is the sample richer in the quark-like topic.

    Both κ and the estimators are always those of DEMIX in this bin by itself, and are None if that finds no topics.

    Attributes:
        independent: Its status and fractions, where the result's are others.
        estimator: The one that set κ; `fit` is its quality.
        error_parts: The estimator's errors of (κ_AB, κ_BA) by source, without the study's variations.
        estimators: Each estimator on its own.
        skipped: Why others did not apply.
        separation: How significantly the samples differ, in σ.
        swapped: Whether the samples were given the other way round.
        scan: Both κ against the range in which they are read.
        spectra: Of the samples "a" and "b", in a study with pT bins.
        outlook: About how many jets it would take to do better.
    """

    status: Status
    kappa_ab: Quantity | None = None
    kappa_ba: Quantity | None = None
    fraction_a: Quantity
    fraction_b: Quantity
    fraction_correlation: float
    truth: Truth | None
    estimator: str | None = None
    fit: FitQuality | None = None
    error_parts: dict[str, tuple[float, float]] = {}
    estimators: dict[str, Estimate] = {}
    skipped: dict[str, str] = {}
    separation: float | None = None
    swapped: bool
    a: Input
    b: Input
    topics: Unfolded
    substructure: dict[str, Unfolded]
    closure: Closure | None
    scan: RangeScan | None = None
    parton_fractions: PartonFractions | None = None
    spectra: dict[str, Spectrum] = {}
    independent: Independent | None = None
    link: Linking | None = None
    outlook: str | None = None

    def __repr__(self) -> str:
        answer = f"{self.status}, fractions {self.fraction_a} and {self.fraction_b}"
        return f"<Result {self.title}, {self.observable}: {answer}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from .notebook import result_html

        return result_html(self)


class Refusal(Entry):
    """Samples that have no topics, with what is known of them without topics. An empty sample is None."""

    status: Literal["refused"] = "refused"
    reason: str
    a: Input | None = None
    b: Input | None = None
    truth: Truth | None = None
    spectra: dict[str, Spectrum] = {}
    swapped: bool = False
    outlook: str | None = None
    # Every entry of `results` has the same keys, with null for a number that does not exist.
    kappa_ab: None = None
    kappa_ba: None = None
    fraction_a: None = None
    fraction_b: None = None
    fraction_correlation: None = None
    estimator: None = None
    fit: None = None
    separation: None = None
    topics: None = None
    closure: None = None
    scan: None = None
    parton_fractions: None = None
    independent: None = None
    link: None = None
    error_parts: dict[str, None] = {}
    estimators: dict[str, None] = {}
    skipped: dict[str, None] = {}
    substructure: dict[str, None] = {}

    def __repr__(self) -> str:
        return f"<Refusal {self.title}, {self.observable}: {self.reason}>"

    __str__ = __repr__


class Ratios(Record):
    """One observable in a system over the same in its baseline; NaN where the baseline is too uncertain.

    Attributes:
        labelled: The ratios of labelled jets, with the keys of `Unfolded.labelled`.
    """

    quark_like: Binned
    gluon_like: Binned
    labelled: dict[str, Binned]


class Modification(Entry):
    """The topics of a system over those of the unsmeared, unembedded `baseline`, by observable."""

    baseline: str
    ratios: dict[str, Ratios] = {}


class Suppression(Record):
    """R_AA of quark and of gluon jets, the ratio of the gluons' to the quarks', and the two's correlation.

    The ratio needs only fractions, so it is there without the yields too.
    """

    quark: Quantity | None = None
    gluon: Quantity | None = None
    ratio: Quantity
    correlation: float | None = None


class Raa(Entry):
    """Sample B's cross-section per nucleon collision over the baseline's: for all jets, topics and labels.

    Attributes:
        independent: The ratio that DEMIX gives in each system by itself, where `topics` has a better one.
    """

    baseline: str
    all: Quantity | None = None
    topics: Suppression | None = None
    truth: Suppression | None = None
    independent: Suppression | None = None


class Provenance(Record):
    """Where the numbers come from.

    Attributes:
        study: The settings that acted, defaults included. Running them gives these results again.
        inputs: Each input file with its SHA-256 digest and, for an ntuple, its record (`info`).
        samples: The name, selection and detector settings of each sample, by its name.
    """

    versions: dict[str, str]
    study: dict[str, Any]
    inputs: dict[str, dict[str, Any]]
    samples: dict[str, dict[str, Any]] = {}


class Correction(Record):
    """The tests of one system's correction for the detector in one observable.

    Attributes:
        separating: Whether they are of the bins from which κ is read, and not of the substructure's.
    """

    system: str
    background: Literal["none", "embedded"]
    observable: str
    separating: bool
    method: CorrectionMethod
    a: CorrectionTests
    b: CorrectionTests


class Findings(Record):
    """The nominal entries at one level. Variations enter their errors."""

    results: tuple[Annotated[Result | Refusal, Field(discriminator="status")], ...]
    modification: tuple[Modification, ...] = ()
    raa: tuple[Raa, ...] = ()


class Results(Record):
    """All that a study found. `results`, `modification` and `raa` are the best answers, as in `Findings`.

    Attributes:
        detector_level: The same analysis of the corrected systems' jets as they were measured.
        generator_level: And of the true jets of the fast simulation, which the corrected results should give back.
    """

    format: int = FORMAT
    provenance: Provenance
    axes: dict[str, Axis]
    systems: dict[str, Description] = {}
    results: tuple[Annotated[Result | Refusal, Field(discriminator="status")], ...]
    modification: tuple[Modification, ...] = ()
    raa: tuple[Raa, ...] = ()
    matching: tuple[MatchedSpectra, ...] = ()
    corrections: tuple[Correction, ...] = ()
    detector_level: Findings | None = None
    generator_level: Findings | None = None

    @property
    def beside(self) -> dict[str, Findings]:
        """Those two, as far as the study has them, by their names."""
        named = {"detector level": self.detector_level, "generated": self.generator_level}
        return {name: found for name, found in named.items() if found}

    def __repr__(self) -> str:
        from .terminal import summary_text

        return summary_text(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from .notebook import summary_html

        return summary_html(self)

    def select(self, system: str | None = None, **fields: Any) -> Results:
        """The results, modifications and R_AA with these fields, as in `select("pbpb", pt=(100, 125))`.

        A system goes by its key or its name, and letter case does not matter. `smearing` and `background` that you
        leave out are none, where there are such results.
        """
        from .selecting import selected

        return selected(self, fields if system is None else {"system": system, **fields})

    def find(self, system: str | None = None, **fields: Any) -> Result | Refusal:
        """The one result that `select` leaves, as in `find("pbpb", smearing=11)`. If there are several, a KeyError."""
        from .selecting import only_result

        return only_result(self.select(system, **fields))

    def to_pandas(self, table: str = "fractions") -> DataFrame:
        """A row per result for "fractions", per R_AA for "raa", and per bin for "substructure" and "modification"."""
        from pandas import DataFrame

        from .rows import table_rows

        return DataFrame(table_rows(self, table))

    def to_json(self) -> str:
        return self.model_dump_json() + "\n"


def load_results(path: str | Path) -> Results:
    """Read `results.json`, given as the file or its folder."""
    path = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
    try:
        stored = json.loads(path.read_bytes())
        if isinstance(stored, dict) and stored.get("format", FORMAT) not in range(1, FORMAT + 1):
            raise InputError(f"format {stored['format']} is newer than this jettopics; upgrade it")
        return Results.model_validate(stored)
    except ValidationError as error:
        raise InputError(f"{path}: not a results file: {describe(error)}") from error
    except (InputError, json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
