"""Observables by name: the built-in ones and the user's own."""

import difflib
import importlib.util
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np

from jettopics.reconstruction import JetSettings, Observable, standard_observables
from jettopics.reconstruction.errors import InputError
from jettopics.reconstruction.features import jet_features
from jettopics.reconstruction.observables import Axes

from ..results.records import Axis
from ..study.model import AnalysisSettings
from ..study.validation import folded

OwnObservable = Observable | Callable[..., Any]
# Its values depend on both samples, so filling/summing.py makes them, from these features.
CLASSIFIER = Observable(
    "classifier", jet_features, "Classifier score", quark_side="low", needs=("multiplicity",)
)
# The score from one training on all pT bins, which gives a baseline's anchors.
POOLED_CLASSIFIER = "the pooled classifier"


def as_observable(given: OwnObservable) -> Observable:
    return given if isinstance(given, Observable) else Observable(getattr(given, "__name__", "own"), given)


def _imported(source: str) -> Observable:
    """The function or Observable that `FILE.py:NAME` means. This runs the file."""
    file, name = source.rsplit(":", 1)
    spec = importlib.util.spec_from_file_location("user_observables", file)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{file}: running it failed with {error!r}") from error
    found = getattr(module, name, None)
    if not (isinstance(found, Observable) or callable(found)):
        raise InputError(f"{file}: it defines no function or Observable called {name}")
    return replace(as_observable(found), name=name)


def named_columns(analysis: AnalysisSettings, own: Sequence[Observable]) -> set[str]:
    """What may be the name of a branch that an observable reads: its own, its `needs`, or a word in its function."""
    names = {*analysis.observable, *analysis.substructure} - standard_observables().keys()
    for observable in (*own, *(_imported(name) for name in names if ".py:" in name)):
        code = getattr(observable.compute, "__code__", None)
        words = (*code.co_names, *code.co_consts) if code and not observable.needs else observable.needs or ()
        names |= {word for word in words if isinstance(word, str)}
    return names


def cannot_separate(name: str) -> InputError:
    return InputError(f"{name} is not one number per jet, so it cannot separate topics")


@dataclass(frozen=True)
class Catalogue:
    """The observables of a study: those that separate the topics, and those that are demixed.

    Attributes:
        smearings: The widths with which each separating one is measured.
        names: The observable that each name of the study's substructure stands for.
        has_own: Whether the user's code is among them, which may change without our knowing.
    """

    separating: dict[str, Observable]
    substructure: dict[str, Observable]
    smearings: dict[str, tuple[float, ...]]
    charged_pt_min: float
    names: dict[str, str]
    has_own: bool

    @classmethod
    def of(
        cls,
        analysis: AnalysisSettings,
        jets: JetSettings,
        own: Sequence[Observable] = (),
        *,
        binned: bool = False,
        columns: Collection[str] = (),
    ) -> Catalogue:
        """`binned` observables come as histograms, so they need no definition and may have any name.

        Each of the `columns` of a tree is an observable too.
        """
        bins = stated_bins(analysis)
        known = standard_observables(jets, analysis.charged_pt_min, bins)
        known |= {given.name: given for given in (CLASSIFIER, *own)}

        @cache
        def find(name: str) -> Observable:
            if ".py:" in name:
                return _imported(name)
            if found := known.get(name) or known.get(folded(name)):
                return found
            if name in columns:
                return Observable(name, itemgetter(name), needs=(name,))
            near = difflib.get_close_matches(
                name.lower(), [*known, *columns], 2, cutoff=0.8 if binned else 0.6
            )
            near = near or [other for other in known if other.startswith(name.lower())]
            if binned and not near:
                return Observable(name, np.asarray)
            hint = f"did you mean {' or '.join(near)}?" if near else f"there are {', '.join(known)}"
            raise InputError(f"there is no observable {name!r}; {hint}")

        meanings: dict[str, Observable] = {}
        for observable in (*own, *map(find, (*analysis.observable, *analysis.substructure))):
            if meanings.setdefault(observable.name, observable).compute is not observable.compute:
                raise InputError(
                    f"two different observables are called {observable.name}; give yours a name of its own"
                )
        separating, substructure = (
            {observable.name: observable for observable in map(find, names)}
            for names in (analysis.observable, analysis.substructure)
        )
        for name, observable in separating.items():
            if observable.profile:
                raise cannot_separate(name)
        # κ is read from fine bins in any case, so stated ones make a separating observable substructure too.
        for name, observable in (substructure | separating).items():
            if axes := bins.get(folded(name)):
                substructure[name] = observable.in_bins(axes)
        if any(one.compute is CLASSIFIER.compute for one in substructure.values()):
            raise InputError("the classifier can separate topics, but it cannot be demixed as substructure")
        if unknown := set(analysis.smearing_of) - set(separating):
            raise InputError(
                f"smearing_of names {sorted(unknown)[0]}, which is not one of {list(separating)}"
            )
        if any(analysis.smearing) and not any(observable.counting for observable in separating.values()):
            raise InputError(
                f"smearing needs an observable that counts particles, not {', '.join(separating)}"
            )
        smearings = {
            name: tuple(
                dict.fromkeys(analysis.smearing_of.get(name, analysis.smearing if one.counting else (0.0,)))
            )
            for name, one in separating.items()
        }
        has_own = bool(own) or any(".py:" in name for name in (*analysis.observable, *analysis.substructure))
        names = {name: find(name).name for name in analysis.substructure}
        return cls(separating, substructure, smearings, analysis.charged_pt_min, names, has_own)

    def demixed(self, stated: str) -> Observable:
        """The substructure observable that the study calls `stated`."""
        return self.substructure[self.names[stated]]

    @property
    def all(self) -> dict[str, Observable]:
        return self.separating | self.substructure

    @property
    def bins(self) -> list[Any]:
        """All that decides the bins of the substructure."""
        return [
            (
                name,
                one.widen_edges,
                [edges.tolist() for edges in (one.edges, one.y_edges) if edges is not None],
            )
            for name, one in self.substructure.items()
        ]

    def axes(self) -> dict[str, Axis]:
        return {
            name: Axis(
                title=one.title or name.replace("$", r"\$"),
                profile=one.profile,
                y_title=one.y_title,
                words=one.words or name.replace("_", " "),
            )
            for name, one in self.all.items()
        }


def stated_bins(analysis: AnalysisSettings) -> dict[str, Axes]:
    """By the folded names of the observables, of which your own may be given with their files."""
    return {
        folded(name.rsplit(".py:")[-1]): tuple(map(np.array, axes)) for name, axes in analysis.bins.items()
    }


def missing_columns(observable: Observable, columns: frozenset[str]) -> list[str]:
    """The columns that jets would need beside these to give the observable."""
    if "constituent_pt" in columns:
        columns |= {"zg", "constituent_mass"} | (
            {"constituent_pid"} if "constituent_charge" in columns else set()
        )
    return [column for column in observable.needs or () if column not in columns]
