"""Two samples, demixed with fractions from whatever source."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .closure import ClosureFit
from .formulas import fractions, unfold
from .mixture import ALL, KINDS, Binning, Mixture
from .quantity import Quantity
from .records import Closure, Unfolded
from .uncertain import Alternative, Uncertain, propagate


@dataclass(frozen=True, eq=False, repr=False)
class Demixed:
    """The topics of two samples, A being the one richer in the quark-like topic.

    Attributes:
        kappa: κ_AB and κ_BA as the formulas take them.
        third: A further sample as a mixture of A and B, if one was given.
    """

    a: Mixture
    b: Mixture
    kappa: Uncertain
    third: ClosureFit | None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with the fractions {self.fraction_a} and {self.fraction_b}>"

    @cached_property
    def shares(self) -> Uncertain:
        """Those of the quark-like topic in A and in B."""
        return propagate(lambda kappa: np.hstack(fractions(kappa[:, :1], kappa[:, 1:])), self.kappa)

    @property
    def fraction_a(self) -> Quantity:
        return self.shares[0].quantity(within=(0, 1))

    @property
    def fraction_b(self) -> Quantity:
        return self.shares[1].quantity(within=(0, 1))

    @property
    def fraction_correlation(self) -> float:
        """That of the total errors of the two fractions."""
        return self.shares[0].correlation(self.shares[1])

    @cached_property
    def topics(self) -> Unfolded:
        """The separating observable, demixed."""
        return self._summary(None)

    @cached_property
    def substructure(self) -> dict[str, Unfolded]:
        """The other observables, demixed."""
        return {name: self._summary(name) for name in self.a.substructure}

    @property
    def closure(self) -> Closure | None:
        """The test on a third sample, if one was given."""
        return self.third.summary(self.shares) if self.third else None

    def binning(self, observable: str | None) -> Binning:
        return self.a.parts[ALL, observable].binning

    def edges(self, observable: str | None) -> np.ndarray:
        return self.binning(observable).edges

    def curves(self, observable: str | None) -> dict[str, Uncertain]:
        """An observable, or for None the separating one, under the names of the fields of `Unfolded`."""
        density = self.binning(observable).density
        a, b = (side.parts[ALL, observable].per_jet for side in (self.a, self.b))

        def topic(index: int) -> Uncertain:
            return propagate(
                lambda a, b, k: density(unfold(a, b, k[:, :1], k[:, 1:])[index]), a, b, self.kappa
            )

        samples = {"a": a, "b": b} | {
            f"{kind}_{role}": side.parts[kind, observable].per_jet
            for role, side in (("a", self.a), ("b", self.b))
            for kind in KINDS
            if side.has(kind, observable)
        }
        shown = {name: propagate(density, per_jet) for name, per_jet in samples.items()}
        return {"quark_like": topic(0), "gluon_like": topic(1), **shown}

    def _summary(self, observable: str | None) -> Unfolded:
        bins, curves = self.binning(observable), self.curves(observable)
        topics = [bins.binned(curves.pop(name)) for name in ("quark_like", "gluon_like")]
        others = {name: bins.binned(curve, with_covariance=False) for name, curve in curves.items()}
        return Unfolded(topics[0], topics[1], others.pop("a"), others.pop("b"), others)

    def varied(self, alternative: Alternative, other: Demixed) -> Self:
        """These topics, which under `alternative` are `other`. The shift reaches all that follows from them."""
        third = self.third
        if third and other.third:
            third = replace(third, mix=third.mix.varied(alternative, other.third.mix))
        return replace(
            self,
            a=self.a.varied(alternative, other.a),
            b=self.b.varied(alternative, other.b),
            kappa=self.kappa.varied(alternative, other.kappa),
            third=third,
        )
