"""Tables of every observable of every selected jet, from which the sums are filled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

import awkward as ak
import numpy as np

from jettopics.reconstruction import InputError, JetSettings, Observable, standard_observables
from jettopics.reconstruction.detector import rescaled, with_lost_tracks, with_zg
from jettopics.reconstruction.features import feature_columns, jet_features
from jettopics.reconstruction.flat import Lists
from jettopics.reconstruction.ntuple import COLUMNS, TRUE
from jettopics.reconstruction.observables import Axes
from jettopics.reconstruction.outline import IDENTIFYING, fingerprints
from jettopics.reconstruction.recutting import CUT_COLUMNS, passes_cuts
from jettopics.reconstruction.settings import NO_LIMIT

from ..planning.corrections import SHARED_COLUMNS
from ..planning.jet_sources import JetSource
from ..planning.observables import CLASSIFIER, POOLED_CLASSIFIER, cannot_separate
from ..planning.records import MEASURED_REACH, JetSample, SystemPlan
from .measuring import binned_entries, measure, require_finite

KEPT_COLUMNS = ("event", "weight", "label", "pt", "eta", "photon_pt", "noise", "fingerprint", "identity")
# The bins of the substructure follow this many jets of each sample. They show a share of 2% to a tenth.
JETS_FOR_BINS = 5_000


@dataclass(frozen=True)
class JetTable:
    """Selected jets.

    Attributes:
        columns: Those of KEPT_COLUMNS that are known. `noise` is an N(0, 1) draw that stays with its jet
            whatever the cuts, so that smearing is correlated across variations.
        values: Each observable, by name. The classifier has a row of features.
    """

    columns: dict[str, np.ndarray]
    values: dict[str, np.ndarray]


def true_jets(jets: ak.Array) -> ak.Array:
    """The true side of simulated jets, under the usual names."""
    shared = {name: jets[name] for name in SHARED_COLUMNS if name in jets.fields}
    true = {name.removeprefix(TRUE): jets[name] for name in jets.fields if name.startswith(TRUE)}
    return ak.zip(shared | true, depth_limit=1)


def _read_window(system: SystemPlan) -> tuple[float, float]:
    """The measured pT that a correction may use, whatever the jet energy scale turns out to be."""
    assert system.correction
    low, high = system.jet_samples["a"].selection.pt
    return system.correction.measured_pt or (low / MEASURED_REACH**3, min(high * MEASURED_REACH**2, NO_LIMIT))


class TableMaker:
    """Distorts, cuts and measures the jets of one sample of a system, a chunk at a time."""

    def __init__(self, system: SystemPlan, role: str) -> None:
        self._separating = system.observables.separating
        self.sample: JetSample = {**system.jet_samples, **system.simulation}[role]
        self.selection = self.sample.selection
        if system.correction:
            self.selection = self.selection.model_copy(update={"pt": _read_window(system)})
        self.observables = system.observables.all
        blocks = dict(system.blocks)
        if "multiplicity" in blocks or system.matched_in:
            self.observables.setdefault("multiplicity", standard_observables()["multiplicity"])
        if CLASSIFIER in self.observables.values() or POOLED_CLASSIFIER in blocks:
            self.observables[CLASSIFIER.name] = _features(system.jet_samples.values())
        self._loses_tracks = self.sample.detector.tracking_efficiency < 1
        self.needed = {
            "event",
            "weight",
            "label",
            *IDENTIFYING,
            *CUT_COLUMNS,
            *(COLUMNS * self._loses_tracks),
        }
        self.needed.update(*(observable.needs or COLUMNS for observable in self.observables.values()))
        if self.sample.use_true_jets or role in system.simulation:
            self.needed |= {TRUE + name for name in self.needed}
        self._noise, self._scales, self._tracks = np.random.default_rng(system.derived_seed(role)).spawn(3)
        self._columns: dict[str, list[np.ndarray]] = defaultdict(list)
        self._values: dict[str, list[np.ndarray]] = defaultdict(list)

    def views(self, jets: ak.Array) -> list[ak.Array]:
        """The jets whose observables it measures, whatever the cuts."""
        jets = true_jets(jets) if self.sample.use_true_jets else jets
        # The fast simulation has rows for misses and fakes.
        return [jets[jets["pt"] > 0] if TRUE + "pt" in self.sample.columns else jets]

    def passes(self, jets: ak.Array, selection: JetSettings) -> np.ndarray:
        # A tree's selection has photon cuts only if it has photons.
        info = self.sample.source.info
        return passes_cuts(jets, info.process if info else "gamma-jet", selection)

    def add(self, jets: ak.Array, axes: Mapping[str, Axes] = {}) -> None:
        sample, (jets,) = self.sample, self.views(jets)
        for name in filter(jets.fields.__contains__, ("weight", "pt", "eta")):
            require_finite(np.asarray(jets[name]), jets["event"], f"{sample.name}: the {name}")
        jets = ak.with_field(jets, fingerprints(jets), "fingerprint")
        if sample.source.info is None and {"eta", "phi"} <= set(jets.fields):
            # A tree's events are numbered as they come, so a varied copy of it knows a jet by its direction.
            jets = ak.with_field(jets, fingerprints(jets, ("eta", "phi")), "identity")
        jets = rescaled(
            ak.with_field(jets, self._noise.standard_normal(len(jets)), "noise"),
            sample.detector,
            self._scales,
        )
        passes = self.passes(jets, self.selection)
        if not passes.any():
            return
        jets = jets if passes.all() else ak.to_packed(jets[passes])
        if self._loses_tracks:
            jets = with_lost_tracks(jets, sample.detector.tracking_efficiency, sample.selection, self._tracks)
        for name in filter(jets.fields.__contains__, KEPT_COLUMNS):
            self._columns[name].append(np.array(jets[name]))
        for name, values in self.measured(jets, axes).items():
            self._values[name].append(values)

    def unbinned(self, jets: ak.Array, names: Iterable[str]) -> dict[str, np.ndarray | Lists]:
        if "zg" in self.needed and "zg" not in jets.fields and "constituent_pt" in jets.fields:
            jets = with_zg(jets, self.sample.selection)
        found = {name: measure(self.observables[name], jets, self.sample.name) for name in names}
        for name in self._separating.keys() & found:
            # Only its result tells that a user's function gives lists.
            if isinstance(found[name], Lists):
                raise cannot_separate(name)
        return found

    def measured(self, jets: ak.Array, axes: Mapping[str, Axes]) -> dict[str, np.ndarray]:
        """Each observable, as a number or a row of bin contents for each jet."""
        return {
            name: binned_entries(found, axes[name]) if isinstance(found, Lists) else found
            for name, found in self.unbinned(jets, self.observables).items()
        }

    def table(self) -> JetTable:
        """All that was added, which this then forgets."""
        if not self._columns:
            raise InputError(f"{self.sample.name}: no jet passes the study's selection")
        parts = (self._columns, self._values)
        return JetTable(*({name: np.concatenate(part.pop(name)) for name in list(part)} for part in parts))


class SourceReader:
    """One pass over the jets of a source, for every sample that is made of them."""

    def __init__(self, source: JetSource) -> None:
        self.source = source
        self.makers: dict[tuple[SystemPlan, str], TableMaker] = {}
        self._chunks = self._read()

    def _read(self) -> Iterator[ak.Array]:
        yield from self.source.chunks(sorted(set().union(*(maker.needed for maker in self.makers.values()))))

    def first_jets(self) -> list[ak.Array]:
        """The start of the first chunk, if there is one. It is kept for the tables."""
        first = list(islice(self._chunks, 1))
        self._chunks = chain(first, self._chunks)
        return [jets[:JETS_FOR_BINS] for jets in first]

    def table(self, system: SystemPlan, role: str, axes: Mapping[str, Axes] = {}) -> JetTable:
        """`axes` are the bins of the substructure."""
        for jets in self._chunks:
            for maker in self.makers.values():
                maker.add(jets, axes)
        return self.makers.pop((system, role)).table()


def _features(samples: Iterable[JetSample]) -> Observable:
    """What the classifier learns from. A column that one sample lacks would tell the samples apart."""
    columns = feature_columns(frozenset.intersection(*(sample.columns for sample in samples)))

    def compute(jets: ak.Array) -> np.ndarray:
        # Three digits are plenty, and the features are most of a table's memory.
        return jet_features(jets[list(columns)]).astype(np.float16)

    return replace(CLASSIFIER, compute=compute, profile="features", needs=columns)
