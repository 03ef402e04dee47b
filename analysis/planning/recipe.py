"""What is to be generated for one sample."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from jettopics.generation import MAX_SEED, GeneratorSettings, MediumSettings, Process
from jettopics.generation.nuclei import NUCLEI
from jettopics.reconstruction import InputError, JetSettings, NtupleInfo
from jettopics.reconstruction.fast_simulation import Detector
from jettopics.reconstruction.info import GENERATING_CODE, package_versions
from jettopics.reconstruction.recutting import RECUTS
from jettopics.reconstruction.settings import WITH_BOSON

from ..runtime.digests import derived_seed, digest, file_digest
from ..runtime.text import slug
from ..study.model import EmbeddingSettings

# Another version of one of these may give other jets.
DECIDING_VERSIONS = (GENERATING_CODE, "pythia8mc", "fastjet")
USUAL_ISOLATION = 5.0


def check_threshold(generator: GeneratorSettings, selection: JetSettings, process: Process) -> None:
    """Refuse cuts that no jet can pass, and a window below the default p̂T threshold, which would lack most jets."""
    has_boson = process in WITH_BOSON
    # A jet or photon has at most the energy of a beam.
    energy = max(selection.pt[0] * math.cosh(min(selection.eta_min, 20)), selection.photon_pt_min * has_boson)
    if energy >= generator.sqrt_s / 2:
        raise InputError(
            f"no event can pass the selection: it asks for an energy of at least {energy:.0f} GeV, "
            f"and a beam has {generator.sqrt_s / 2:g} GeV"
        )
    if has_boson and selection.x_jgamma[0] * selection.photon_pt_min >= selection.pt[1]:
        raise InputError(
            "no event can pass the selection: x_jgamma and photon_pt_min put the jet above the pT window"
        )
    if selection.pt[0] < generator.pthat_min and "pthat_min" not in generator.model_dump(exclude_unset=True):
        raise InputError(
            f"jets from {selection.pt[0]:g} GeV lie below the default threshold of the hard scattering, "
            f"{generator.pthat_min:g} GeV; set generator.pthat_min"
        )


def with_nucleus(generator: GeneratorSettings, medium: MediumSettings | None) -> GeneratorSettings:
    """The settings as a record states them: with the nucleus wherever it acts, and nowhere else."""
    acts = medium is not None or generator.nuclear_pdf != "none"
    return generator.model_copy(update={"nucleus": generator.ion if acts else None})


def with_isolation(selection: JetSettings, generator: GeneratorSettings) -> JetSettings:
    """Measurements keep only the fragmentation photons that are isolated, so those get a cut unless one is stated."""
    if generator.fragmentation_photons and "photon_isolation_max" not in selection.model_fields_set:
        return selection.model_copy(update={"photon_isolation_max": USUAL_ISOLATION})
    return selection


class Recipe(BaseModel):
    """All that decides the jets of a generated sample, other than how many are wanted.

    Attributes:
        stream: A name that keeps the sample's seeds apart from those of the study's other samples.
            A variation keeps its sample's stream, so that what it does not touch stays correlated.
    """

    model_config = ConfigDict(frozen=True)

    stream: str
    seed: int
    process: Process
    generator: GeneratorSettings
    medium: MediumSettings | None
    selection: JetSettings
    embedding: EmbeddingSettings | None = None
    detector: Detector | None = None

    @property
    def centrality(self) -> float | None:
        """The middle of the class, in percent, as the detector sees it. None for pp."""
        if self.medium and self.medium.impact_parameter and not self.embedding:
            return (
                50
                * math.pi
                * sum(b**2 for b in self.medium.impact_parameter)
                / NUCLEI[self.generator.ion].cross_section
            )
        crowded = self.embedding or self.medium
        return sum(crowded.centrality) / 2 if crowded else None

    @property
    def first_seed(self) -> int:
        """Shard i is generated with this seed plus i."""
        return derived_seed(self.seed, self.stream) % (MAX_SEED + 1)

    @property
    def source(self) -> dict[str, Any]:
        return self.model_dump(
            mode="json",
            include={"generator", "medium", "embedding", *["detector"] * bool(self.detector)},
            exclude={"embedding": {"jets"}},
        )

    def key(self) -> str:
        """A digest that changes whenever the jets might: with a setting, a background file or the code."""
        backgrounds = [file_digest(Path(name)) for name in self.embedding.files] if self.embedding else []
        settings = self.model_dump(mode="json", exclude={"embedding": {"files", "jets"}})
        return digest(settings, backgrounds, [package_versions()[name] for name in DECIDING_VERSIONS])


@dataclass(frozen=True, eq=False)
class SampleRequest:
    """How many events or selected jets to generate.

    Attributes:
        counted: The cuts that a jet must pass to count. The recipe's are wider if a variation needs more jets.
    """

    title: str
    recipe: Recipe
    counted: JetSettings
    jets: int | None = None
    events: int | None = None

    @cached_property
    def shard_folder(self) -> str:
        return f"{slug(self.recipe.stream)}_{self.recipe.key()}"

    @property
    def file(self) -> str:
        """Its ntuple, within the output folder of a study."""
        return f"ntuples/{slug(self.title)}.root"

    @property
    def digest(self) -> str:
        """It stands for the jets."""
        return digest(self.info.inputs)

    @property
    def info(self) -> NtupleInfo:
        """The part of the ntuple's record that is known before any event is made."""
        recipe = self.recipe
        size = f"{self.events} events" if self.jets is None else f"{self.jets} jets"
        stored, counted = (
            cuts.model_dump(mode="json", include=set(RECUTS)) for cuts in (recipe.selection, self.counted)
        )
        within = "".join(f", {name} = {value}" for name, value in counted.items() if value != stored[name])
        return NtupleInfo(
            process=recipe.process,
            settings=recipe.selection,
            source=recipe.source,
            inputs=(f"{recipe.stream}, seed {recipe.seed}, {size}{within}, shards {self.shard_folder}",),
            seeds=(recipe.first_seed,),
        )
