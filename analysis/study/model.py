"""The settings of a study. Each stage owns its own model; this composes them."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from jettopics.generation import GeneratorSettings, MediumSettings
from jettopics.generation.background import BackgroundSettings
from jettopics.generation.nuclei import Symbol
from jettopics.generation.settings import NuclearPdf
from jettopics.reconstruction import JetSettings
from jettopics.reconstruction.fast_simulation import Detector
from jettopics.reconstruction.foreign import BranchMap, JetColumns
from jettopics.reconstruction.runs import Combine
from jettopics.reconstruction.settings import DetectorSettings, SubtractionSettings
from jettopics.topics import EstimatorSettings
from jettopics.topics.correction import Method

from ..runtime.text import slug
from .bins import StatedBins
from .validation import ChangesTo

OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
Name = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=80)]
Names = Annotated[tuple[str, ...], OneOrMore]
Widths = Annotated[tuple[Annotated[float, Field(ge=0, le=100)], ...], OneOrMore, Field(min_length=1)]
JetCount = Annotated[int, Field(ge=1, le=10**9)]
ForBoth = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given] * 2)
JetCounts = Annotated[tuple[JetCount, JetCount], ForBoth]
Fraction = tuple[Annotated[float, Field(ge=0, le=1)], Annotated[float, Field(ge=0, le=1)]]
FractionPerBin = Annotated[
    tuple[Fraction, ...],
    BeforeValidator(
        lambda given: (
            given
            if isinstance(given, list | tuple)
            and given
            and all(isinstance(one, list | tuple) for one in given)
            else [given]
        )
    ),
]
Luminosities = Annotated[tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]], ForBoth]


Changes = dict[str, Any]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class About(Settings):
    """What report and figures say of the samples, in place of what the inputs tell. It changes no number."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name | Literal[""] | None = Field(
        None,
        description="The system's name. Unset: from its records and its key; if empty, from its records alone.",
    )
    a: Name | None = Field(None, description='The name of the sample that is given as a, such as "γ+jet".')
    b: Name | None = Field(None, description="That of b.")
    source: Name | None = Field(None, description='"data", or the name of the generator.')
    sqrt_s: float | None = Field(None, ge=15, description="The energy of a nucleon pair, in GeV.")
    centrality: tuple[float, float] | None = Field(None, description="The centrality class, in percent.")
    radius: float | None = Field(None, gt=0, description="The anti-kt radius.")
    eta_max: float | None = Field(None, gt=0, description="The largest |η| of a jet.")
    label: Name | None = Field(
        None, description='An experiment\'s label above each figure, as in "CMS Preliminary".'
    )

    @model_validator(mode="after")
    def _is_a_class(self) -> Self:
        if self.centrality and not 0 <= self.centrality[0] < self.centrality[1] <= 100:
            raise ValueError("centrality must rise within 0 to 100, as in [0, 10]")
        return self


class AnalysisSettings(Settings):
    """What is measured."""

    observable: Names = Field(
        ("multiplicity",),
        min_length=1,
        description='What separates the topics; several give a result each. "FILE.py:FUNCTION" is your own.',
    )
    substructure: Names = Field(
        ("multiplicity", "shape", "fragmentation", "mass", "zg"), description="The observables to demix."
    )
    bins: dict[str, StatedBins] = Field(
        {},
        description="The bins in which an observable is demixed, by its name: a list of edges, or "
        "{ low = 0.01, high = 0.8, bins = 12, log = true }. For two axes, a list of two of those.",
    )
    smearing: Widths = Field(
        (0.0,), description="Widths σ of the N(0, σ) added to a counting observable; a result each."
    )
    smearing_of: dict[str, Widths] = Field({}, description="Other widths for single observables, by name.")
    charged_pt_min: float = Field(1.0, ge=0, description="The pT threshold of charged_multiplicity, in GeV.")
    pt_bins: tuple[float, ...] | None = Field(
        None, min_length=2, max_length=50, description="Edges of jet pT bins, in GeV, for spectra and R_AA."
    )
    baselines: Names | None = Field(
        None,
        description="The systems by which all are divided that name no baseline. Unset: pp, or else the first.",
    )
    match_spectra: bool = Field(
        True,
        description="Weight γ+jet so that its quark jets have the pT and η spectra of the dijets' quark jets.",
    )

    @model_validator(mode="after")
    def _bins_rise(self) -> Self:
        if self.pt_bins and any(low >= high for low, high in pairwise(self.pt_bins)):
            raise ValueError("pt_bins must rise")
        return self


class EmbeddingSettings(BackgroundSettings):
    """With this table, each generated system is also measured inside a heavy-ion background."""

    files: Names = Field((), description="Event files to take the background from, in place of the model.")
    jets: JetCounts | None = Field(
        None, description="Other sizes for the embedded samples than their systems have."
    )
    subtraction: SubtractionSettings = SubtractionSettings()


class StatedFractions(Settings):
    """Quark fractions from elsewhere, such as a calculation, in place of measured ones."""

    a: FractionPerBin = Field(
        description="That of sample A as [value, error], or one such pair for each pT bin."
    )
    b: FractionPerBin = Field(description="That of sample B.")


class TableMeaning(Settings):
    """What the numbers of histograms are, where their files do not say or are wrong."""

    kind: Literal["counts", "weighted", "measurement"] | None = Field(
        None, description="Histograms: plain counts, sums of weights, or a measurement with Gaussian errors."
    )
    values: Literal["contents", "densities"] | None = Field(
        None, description="Histograms: whether the values are divided by the bin width."
    )
    errors: Literal["absolute", "relative", "percent"] | None = Field(
        None, description="Histograms: whether the errors are in the unit of the values."
    )

    @property
    def meaning(self) -> TableMeaning:
        return TableMeaning(kind=self.kind, values=self.values, errors=self.errors)


class HistogramPair(Settings):
    """A histogram for either sample, as FILE:NAME."""

    a: str | None = Field(None, description="Of sample A.")
    b: str | None = Field(None, description="Of sample B.")


class ResponseFiles(Settings):
    """Simulation from which the detector is corrected."""

    a: Names = Field(
        min_length=1,
        description="Simulated jets of sample A; or for histograms a TH2, measured along x and true along y.",
    )
    b: Names = Field(min_length=1, description="The same for sample B.")
    misses: HistogramPair = HistogramPair()
    fakes: HistogramPair = HistogramPair()


class ResponseSettings(ResponseFiles):
    """Simulation from which the detector is corrected. Its trees are read with the system's branches and cuts."""

    truth: JetColumns | None = None
    branches: BranchMap | None = None


class BackgroundSamples(Settings):
    """Combinatorial jets, from mixed events or random cones, to be subtracted from all observables."""

    a: Names = Field((), description="Those in sample A.")
    b: Names = Field((), description="Those in sample B.")
    scale: Luminosities = Field((1.0, 1.0), description="The factor on their weights, or a pair [A, B].")
    scale_error: float = Field(0.0, ge=0, lt=1, description="The relative error of that factor.")


class CorrectionSettings(Settings):
    """How the systems that have a response are corrected for the detector."""

    method: Method = Field(
        "folded", description="A fit of both samples through their responses, or iterative Bayes."
    )
    iterations: int | None = Field(
        None, ge=1, le=1000, description="Those of Bayes. Unset: the data choose them."
    )
    measured_pt: tuple[Annotated[float, Field(gt=0)], float] | None = Field(
        None, description="The range of measured pT that is used, in GeV. Unset: 35% beyond the reported one."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.iterations and self.method != "bayes":
            raise ValueError('iterations need method = "bayes"')
        if self.measured_pt and self.measured_pt[0] >= self.measured_pt[1]:
            raise ValueError("measured_pt must rise")
        return self


class SimulationSettings(Settings):
    """With this table, generated systems pass a fast detector simulation, and other such events correct them."""

    detector: Detector = Field("cms", description="Whose tracking efficiency and resolution to imitate.")
    medium: Annotated[Changes, ChangesTo(MediumSettings)] = Field(
        {}, description="How the media of the correcting events differ from the study's."
    )
    generator: Annotated[Changes, ChangesTo(GeneratorSettings)] = Field(
        {}, description="How their [generator] differs."
    )


class SubstructureHistograms(TableMeaning):
    """One observable's histograms, each as FILE or FILE:NAME."""

    a: str = Field(description="Of sample A.")
    b: str = Field(description="Of sample B.")
    quark: str | None = Field(None, description="Of labelled quark jets.")
    gluon: str | None = Field(None, description="Of labelled gluon jets.")
    response: ResponseFiles | None = None


class System(TableMeaning):
    """A collision system. It is generated unless `a` and `b` name its samples."""

    jets: JetCounts | None = Field(None, description="Generated: other sample sizes than the study's.")
    pt_reach: float = Field(
        1.0,
        ge=1,
        le=10,
        description="Generated: also keep jets above the window, up to this many times its lower end. "
        "In a baseline, they make the matching of the spectra more precise.",
    )
    nucleus: Symbol | None = Field(None, description="Generated: another than that of [generator].")
    nuclear_pdf: NuclearPdf | None = Field(
        None,
        description="Generated: another than that of [generator]. A baseline follows the systems linked to it.",
    )
    forward_eta: tuple[float, float] | None = Field(
        None, description="Generated: the |η| range of a further dijet sample for the closure test."
    )
    a: Names = Field((), description="The quark-rich sample: ntuples, jet trees, or a histogram.")
    b: Names = Field((), description="The gluon-rich sample.")
    third: Names = Field((), description="A further sample for the closure test.")
    cut: str | None = Field(None, description="An expression: only the jets for which it holds are used.")
    cuts: dict[Literal["a", "b", "third", "sideband"], str] = Field(
        {}, description="Further such cuts for single samples, such as their triggers."
    )
    level: Literal["particle", "detector"] | None = Field(
        None, description="What samples without a response are. Unset: particle for ntuples and measurements."
    )
    combine: Combine = Field(
        "auto",
        description="How several ntuples merge: pool (parts of one run), add (slices, by cross-section), "
        "folders (a slice in each folder), or auto (as their records show).",
    )
    sideband: Names = Field((), description="A sample of what contaminates A, to be subtracted from it.")
    purity: float = Field(1.0, gt=0, le=1, description="The share of A that is not that contamination.")
    purity_error: float = Field(0.0, ge=0, description="The error of the purity.")
    covariance_a: str | None = Field(None, description="The covariance or correlation matrix of histogram A.")
    covariance_b: str | None = Field(None, description="That of histogram B.")
    pt: tuple[float, float] | None = Field(
        None, description="The window of jet pT, in GeV, in which the histograms were filled."
    )
    calibration: str | None = Field(
        None, description="The system whose labels convert these fractions to parton labels. Unset: this one."
    )
    baseline: Name | None = Field(
        None, description="The one system by which this one is divided, in place of analysis.baselines."
    )
    link: Name | Literal[False] | None = Field(
        None,
        description="The system from whose fractions this one's follow, or false for DEMIX on its own. "
        "Unset: a baseline without a medium, if this system is known to have one.",
    )
    luminosity: Luminosities | None = Field(
        None,
        description="The summed weight that 1 pb gives, or a pair [A, B], for samples that record no cross-section. "
        "In PbPb it counts nucleon collisions.",
    )
    initial_state: float | None = Field(
        None,
        gt=0,
        description="The factor by which isospin and nuclear PDFs alone change σ_A/σ_B against the system of `link`.",
    )
    normalisation_error: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The relative error of σ_A/σ_B over the same in the system of `link`. "
        "Unset: 0.01 if jettopics generated both, or else 0.03.",
    )
    about: About = About()
    fractions: StatedFractions | None = None
    medium: MediumSettings | None = None
    branches: BranchMap | None = None
    response: ResponseSettings | None = None
    background: BackgroundSamples | None = None
    histograms: dict[Name, SubstructureHistograms] = {}

    @property
    def generated(self) -> bool:
        return not self.a

    @property
    def samples(self) -> dict[str, tuple[str, ...]]:
        """The files of each sample that is given, by its role."""
        roles = {role: getattr(self, role) for role in ("a", "b", "third", "sideband")}
        roles |= {f"background_{role}": getattr(self.background, role, ()) for role in "ab"}
        return {role: files for role, files in roles.items() if files}

    @model_validator(mode="before")
    @classmethod
    def _sideband_has_purity(cls, typed: Any) -> Any:
        if isinstance(typed, dict) and typed.get("sideband") and "purity" not in typed:
            raise ValueError("a sideband needs a purity")
        return typed

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.a) != bool(self.b):
            raise ValueError("name both samples, a and b, or neither to generate them")
        of_generated = {"jets", "pt_reach", "nucleus", "nuclear_pdf", "forward_eta", "medium"}
        changed = set(
            self.model_dump(
                exclude_defaults=True,
                exclude={
                    "about",
                    "baseline",
                    "calibration",
                    "link",
                    "fractions",
                    "initial_state",
                    "normalisation_error",
                },
            )
        )
        if stray := changed - of_generated if self.generated else changed & of_generated:
            kind = "a generated system" if self.generated else "a system whose samples are given"
            raise ValueError(f"{', '.join(sorted(stray))} cannot be set for {kind}")
        if self.response and (self.third or self.level):
            raise ValueError("a system with a response is at particle level, and cannot have a third sample")
        if idle := self.cuts.keys() - self.samples.keys():
            raise ValueError(f"there is no sample {idle.pop()} to cut")
        if self.background and not (self.background.a or self.background.b):
            raise ValueError("the background needs a sample a or b")
        if self.fractions and self.link:
            raise ValueError("state either the fractions or a link, not both")
        if not self.sideband and (self.purity < 1 or self.purity_error > 0):
            raise ValueError("a purity needs a sideband to subtract")
        if self.purity_error >= self.purity:
            raise ValueError("purity_error must be below the purity")
        for name, window in {"forward_eta": self.forward_eta, "pt": self.pt}.items():
            if window and not 0 <= window[0] < window[1]:
                raise ValueError(f"{name} must rise, as in [1, 2]")
        return self


class Variation(Settings):
    """A systematic variation: only the settings that differ from the study's."""

    source: Name | None = Field(
        None, description="Variations of one source, such as up and down, count once, with the largest shift."
    )
    generator: Annotated[Changes, ChangesTo(GeneratorSettings)] = Field(
        {}, description="Changes to [generator]; Pythia settings are appended."
    )
    medium: Annotated[Changes, ChangesTo(MediumSettings)] = Field(
        {}, description="Changes to the medium of every system that has one."
    )
    selection: Annotated[Changes, ChangesTo(JetSettings)] = Field({}, description="Changes to [selection].")
    detector: Annotated[Changes, ChangesTo(DetectorSettings)] = Field(
        {}, description="Changes to [detector]."
    )
    embedding: Annotated[Changes, ChangesTo(EmbeddingSettings)] = Field(
        {}, description="Changes to [embedding], its subtraction included."
    )
    estimator: Annotated[Changes, ChangesTo(EstimatorSettings)] = Field(
        {}, description="Changes to [estimator]."
    )
    correction: Annotated[Changes, ChangesTo(CorrectionSettings)] = Field(
        {}, description="Changes to [correction]."
    )
    simulation: Annotated[Changes, ChangesTo(SimulationSettings)] = Field(
        {}, description="Changes to [simulation]."
    )
    systems: Annotated[dict[str, Changes], ChangesTo(dict[str, System])] = Field(
        {}, description="Changes to single systems, such as other files."
    )


class Study(Settings):
    """Everything that decides a study's numbers. The defaults are those of arXiv:2204.00641."""

    seed: int = Field(1, ge=0, lt=2**63, description="Fixes every random number.")
    jets: JetCounts = Field(
        (10_000, 10_000), description="Selected jets in each generated sample, or a pair [γ+jet, dijet]."
    )
    precision: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Generate until no fraction and no gluon over quark R_AA has a larger total error. "
        "The numbers of jets then give only the samples' proportions.",
    )
    process: Literal["gamma-jet", "z-jet"] = Field(
        "gamma-jet", description="The generated quark-rich sample."
    )
    about: About = About()
    generator: GeneratorSettings = GeneratorSettings()
    selection: JetSettings = JetSettings()
    selection_keys: tuple[str, ...] = Field(
        (),
        description="The keys of [selection] that given samples must follow; for the rest they keep their own. "
        "Leave it out, and it lists those that you state.",
    )
    detector: DetectorSettings = DetectorSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    estimator: EstimatorSettings = EstimatorSettings()
    embedding: EmbeddingSettings | None = None
    simulation: SimulationSettings | None = None
    correction: CorrectionSettings = CorrectionSettings()
    branches: BranchMap | None = None
    systems: dict[Name, System] = Field({"pp": System()}, min_length=1, max_length=100)
    variations: dict[Name, Variation] = Field({}, max_length=100)

    @property
    def common_baselines(self) -> tuple[str, ...]:
        if self.analysis.baselines is not None:
            return self.analysis.baselines
        free = [name for name, system in self.systems.items() if not system.baseline]
        return tuple([name for name in free if name.lower() == "pp"] or free)[:1]

    @property
    def baselines(self) -> tuple[str, ...]:
        """Those of all systems."""
        paired = (system.baseline for system in self.systems.values() if system.baseline)
        return tuple(dict.fromkeys([*self.common_baselines, *paired]))

    def baselines_of(self, name: str) -> tuple[str, ...]:
        """The systems by which this one is divided."""
        system = self.systems[name]
        if system.baseline:
            return (system.baseline,)
        is_reference = name in self.baselines and not (system.medium or system.link)
        return () if is_reference or name in self.common_baselines else self.common_baselines

    def own_vacuum(self, name: str) -> str | None:
        """The system without a medium to which this one's `baseline` leads, through any that are linked."""
        chain = [name]
        while (system := self.systems[chain[-1]]).medium or system.link or len(chain) == 1:
            onward = (len(chain) > 1 and system.link) or system.baseline
            if not onward or onward in chain:
                return None
            chain.append(onward)
        return chain[-1]

    @property
    def cuts(self) -> dict[str, Any]:
        """The selection settings that every sample follows. Given ntuples keep their own for the rest."""
        bins = self.analysis.pt_bins
        return self.stated_selection | ({"pt": (bins[0], bins[-1])} if bins else {})

    @property
    def stated_selection(self) -> dict[str, Any]:
        keys = {*self.selection_keys, *self.selection.model_dump(exclude_defaults=True)}
        return self.selection.model_dump(include=keys)

    @model_validator(mode="before")
    @classmethod
    def _list_selection_keys(cls, typed: Any) -> Any:
        """A stated default cuts a given sample, and an unstated one does not. So which it is must be a value."""
        if not isinstance(typed, dict) or "selection_keys" in typed:
            return typed
        table = typed.get("selection", {})
        table = table.model_dump(exclude_unset=True) if isinstance(table, JetSettings) else table
        keys = sorted(key for key in table if table[key] != {}) if isinstance(table, dict) else ()
        return {**typed, "selection_keys": keys}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        named = {
            *self.baselines,
            *(
                name
                for system in self.systems.values()
                for name in (system.baseline, system.calibration, system.link)
                if name
            ),
        }
        if unknown := sorted(named - set(self.systems)):
            raise ValueError(
                f"the baseline, link or calibration {unknown[0]!r} is none of the systems {list(self.systems)}"
            )
        for name, system in self.systems.items():
            if system.baseline == name:
                raise ValueError(f"the system {name} cannot be its own baseline")
        for key in ("name", "centrality"):
            if getattr(self.about, key):
                raise ValueError(f"a {key} belongs to one system; set systems.NAME.about.{key}")
        for table, names in {"systems": list(self.systems), "variations": list(self.variations)}.items():
            if len({slug(name) for name in names}) < len(names):
                raise ValueError(
                    f"the names of the {table} must differ in their letters or digits: {list(names)}"
                )
        if "pt" in self.stated_selection and self.selection.pt != self.cuts["pt"]:
            raise ValueError("selection.pt contradicts analysis.pt_bins, which sets the window by itself")
        if self.process == "z-jet" and self.generator.fragmentation_photons:
            raise ValueError("fragmentation photons belong to γ+jet, and the process is z-jet")
        for table in ("embedding", "simulation"):
            if getattr(self, table) and not any(system.generated for system in self.systems.values()):
                raise ValueError(f"[{table}] acts on generated systems, and the study has none")
        if self.precision and not any(system.generated for system in self.systems.values()):
            raise ValueError("a precision sizes generated systems, and the study has none")
        if self.simulation and any(system.forward_eta for system in self.systems.values()):
            raise ValueError("[simulation] cannot correct a third sample, which forward_eta asks for")
        return self
