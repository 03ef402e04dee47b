"""From two samples to their topics."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from .binning import coarsened
from .classifier.noise import with_training_error
from .closure import ClosureFit, fit_closure
from .formulas import fractions, unfold
from .histogram import Histogram
from .kappa import (
    EstimatorSettings,
    InseparableError,
    KappaEstimate,
    KappaResult,
    estimate_kappas,
    irreducibility,
)
from .kappa_errors import kappa_quantities, uncertain_kappas
from .mixture import ALL, Mixture
from .quantity import Quantity
from .records import Closure, Unfolded
from .sample import Sample
from .uncertain import Alternative, Uncertain, propagate

KINDS = ("quark", "gluon")


@dataclass(frozen=True, eq=False, repr=False)
class Topics:
    """The topics of two samples, A being the one richer in the quark-like topic.

    Attributes:
        kappas: Both κ from every estimator, with their health.
        kappa: κ_AB and κ_BA as the formulas take them.
        swapped: Whether the samples were given the other way round.
        irreducibility: κ_qg and κ_gq of A's labelled jets, where there are enough.
        labelled_kappa: The same as the formulas take them.
        third: A further sample as a mixture of A and B, if one was given.
    """

    a: Mixture
    b: Mixture
    kappas: KappaResult
    kappa: Uncertain
    swapped: bool
    irreducibility: KappaEstimate | None
    labelled_kappa: Uncertain | None
    third: ClosureFit | None

    def __repr__(self) -> str:
        return f"<Topics with the fractions {self.fraction_a} and {self.fraction_b}>"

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

    @property
    def kappa_quantities(self) -> tuple[Quantity, Quantity]:
        """κ_AB and κ_BA with their total errors, the variations included."""
        return kappa_quantities(self.kappas.default, self.kappa)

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

    def edges(self, observable: str | None) -> np.ndarray:
        return self.a.parts[ALL, observable].binning.edges

    def curves(self, observable: str | None) -> dict[str, Uncertain]:
        """An observable, or for None the separating one, under the names of the fields of `Unfolded`."""
        density = self.a.parts[ALL, observable].binning.density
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
        edges, curves = self.edges(observable), self.curves(observable)
        topics = [curves.pop(name).binned(edges) for name in ("quark_like", "gluon_like")]
        others = {name: curve.binned(edges, with_covariance=False) for name, curve in curves.items()}
        return Unfolded(topics[0], topics[1], others.pop("a"), others.pop("b"), others)

    def varied(self, alternative: Alternative, other: Topics) -> Topics:
        """These topics, which under `alternative` are `other`. The shift reaches all that follows from them."""
        labelled, third = self.labelled_kappa, self.third
        if labelled and other.labelled_kappa:
            labelled = labelled.varied(alternative, other.labelled_kappa)
        if third and other.third:
            third = replace(third, mix=third.mix.varied(alternative, other.third.mix))
        return replace(
            self,
            a=self.a.varied(alternative, other.a),
            b=self.b.varied(alternative, other.b),
            kappa=self.kappa.varied(alternative, other.kappa),
            labelled_kappa=labelled,
            third=third,
        )


def find_topics(
    a: Sample | Histogram | Mixture,
    b: Sample | Histogram | Mixture,
    settings: EstimatorSettings = EstimatorSettings(),
    *,
    quark_side: Literal["low", "high"] | None = "low",
    smeared: bool = False,
    third: Sample | Histogram | Mixture | None = None,
    retrained: Sequence[tuple[Histogram, Histogram]] = (),
    seed: int = 0,
) -> Topics:
    """Find κ, the topics, their fractions and their substructure, with errors.

    Args:
        a: The quark-rich sample. Of one with several pT bins, give `a.mixture(pt_bin)`.
        b: The gluon-rich sample, with the same bins.
        settings: Which estimators to use.
        quark_side: Where quark jets lie in the separating observable. If B lies further to that side, the
            samples are swapped. With None they are taken as given.
        smeared: Whether the observable carries a Gaussian smearing.
        third: A further sample to test as a mixture of the same topics.
        retrained: For a classifier's score, the histograms of A and B from each retraining. The errors
            then include its training noise.
        seed: Fixes every random number.

    Raises:
        InseparableError: If the samples cannot be told apart.
    """
    if (
        isinstance(a, Histogram)
        and isinstance(b, Histogram)
        and np.array_equal(a.edges, b.edges)
        and not third
    ):
        a, b = coarsened([a, b])
    a, b, third = _mixture(a), _mixture(b), None if third is None else _mixture(third)
    _check_bins(a, b, third)
    histograms = a.histogram(), b.histogram()
    # Unlike their means, the ranks of the samples cannot be turned by a few placeholders far out.
    of_a, of_b = (side.values / side.total for side in histograms)
    swapped = quark_side == ("low" if of_a @ (np.cumsum(of_b) - of_b / 2) > 0.5 else "high")
    if swapped:
        a, b, histograms, retrained = b, a, histograms[::-1], [pair[::-1] for pair in retrained]

    kappas = estimate_kappas(*histograms, settings, smeared=smeared, seed=seed)
    if retrained:
        kappas = replace(kappas, default=with_training_error(kappas.default, histograms, retrained, seed))
    labelled = labelled_kappa = None
    if all(map(a.has, KINDS)):
        with contextlib.suppress(InseparableError):
            labelled = irreducibility(a.histogram("quark"), a.histogram("gluon"), seed=seed)
            labelled_kappa = uncertain_kappas(labelled, a.parts["quark", None], a.parts["gluon", None])
    kappa = uncertain_kappas(kappas.default, a.parts[ALL, None], b.parts[ALL, None])
    closure = fit_closure(a, b, third) if third else None
    return Topics(a, b, kappas, kappa, swapped, labelled, labelled_kappa, closure)


def _mixture(given: Sample | Histogram | Mixture) -> Mixture:
    if isinstance(given, Mixture):
        return given
    sample = Sample.from_histograms(given) if isinstance(given, Histogram) else given
    if len(sample.sums) > 1:
        raise ValueError(f"the sample has {len(sample.sums)} pT bins; choose one with its method mixture")
    return sample.mixture()


def _check_bins(a: Mixture, b: Mixture, third: Mixture | None) -> None:
    if set(a.substructure) != set(b.substructure):
        raise ValueError(f"sample A has the substructure {a.substructure}, but B has {b.substructure}")
    for name, side in {"A": a, "B": b, "C": third}.items():
        if side is None:
            continue
        if not side.has():
            raise InseparableError(f"sample {name} is empty")
        for observable in (None, *(a.substructure if side is b else ())):
            first, second = (one.parts[ALL, observable].binning.edges for one in (a, side))
            if first.shape != second.shape or not np.allclose(first, second):
                what = observable or "the separating observable"
                raise ValueError(f"the samples A and {name} have different bins in {what}")
