"""What is fitted."""

from dataclasses import dataclass, replace

from jettopics.topics import Demixed, Mixture, Topics, Uncertain
from jettopics.topics.linking import Fractions
from jettopics.topics.uncertain import Alternative

from ..filling.sums import SystemSums, block_name
from ..planning.comparability import incompleteness
from ..planning.records import SystemPlan, Window
from ..results.records import Method


@dataclass(frozen=True, eq=False)
class NoTopics:
    """Two samples that have no topics, and why."""

    a: Mixture
    b: Mixture
    reason: str
    swapped: bool = False

    def varied(self, alternative: Alternative, other: Demixed | NoTopics) -> NoTopics:
        return replace(self, a=self.a.varied(alternative, other.a), b=self.b.varied(alternative, other.b))


@dataclass(frozen=True, eq=False)
class Shared:
    """One bin, demixed with fractions that a fit of all bins gave, or that the study states.

    Attributes:
        fractions: Those of all the system's bins, of which this is `pt_bin`.
    """

    method: Method
    topics: Demixed
    fractions: Fractions
    pt_bin: int
    swapped: bool

    def varied(self, alternative: Alternative, topics: Demixed, other: Shared | None) -> Shared:
        own, theirs = self.fractions.routes, other and other.fractions.routes
        routes = replace(own, ratio=own.ratio.varied(alternative, theirs.ratio)) if own and theirs else own
        return replace(
            self,
            topics=self.topics.varied(alternative, topics),
            fractions=replace(self.fractions, routes=routes),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One system in one pT bin, separated by one observable.

    Attributes:
        found: What DEMIX gives for these jets by themselves.
        cross_sections: Those of the samples "a" and "b" in pb, where they are known.
        shared: The better answer of a system that is linked, that others are linked to, or that states its fractions.
        unlinked: Why a system that needs a link has none.
    """

    system: SystemPlan
    sums: SystemSums
    pt: Window | None
    observable: str
    smearing: float
    found: Topics | NoTopics
    cross_sections: dict[str, Uncertain]
    shared: Shared | None = None
    unlinked: str | None = None

    @property
    def best(self) -> Demixed | NoTopics:
        return self.shared.topics if self.shared else self.found

    @property
    def why_yields_are_off(self) -> str | None:
        """Why its yields cannot be quoted, if they cannot."""
        cause = (
            self.sums.wrong_yields
            and f"The spectra and R_AA of {self.system.name} are off, since {self.sums.wrong_yields}."
        )
        return cause or incompleteness(self.system, self.pt)

    @property
    def swapped(self) -> bool:
        return (self.shared or self.found).swapped

    def __repr__(self) -> str:
        return f"<Fit of {self.system.name} at pT {self.pt}, by {block_name(self.observable, self.smearing)}>"
