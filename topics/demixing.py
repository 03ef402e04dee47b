"""From two samples to their topics."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from .binning import coarsened
from .classifier.noise import with_training_error
from .closure import fit_closure
from .demixed import Demixed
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
from .mixture import ALL, KINDS, Mixture
from .quantity import Quantity
from .sample import Sample
from .uncertain import Alternative, Uncertain


@dataclass(frozen=True, eq=False, repr=False)
class Topics(Demixed):
    """Two samples, demixed with the κ that their own tails give.

    Attributes:
        kappas: Both κ from every estimator, with their health.
        swapped: Whether the samples were given the other way round.
        irreducibility: κ_qg and κ_gq of A's labelled jets, where there are enough.
        labelled_kappa: The same as the formulas take them.
    """

    kappas: KappaResult
    swapped: bool
    irreducibility: KappaEstimate | None
    labelled_kappa: Uncertain | None

    @property
    def kappa_quantities(self) -> tuple[Quantity, Quantity]:
        """κ_AB and κ_BA with their total errors, the variations included."""
        return kappa_quantities(self.kappas.default, self.kappa)

    def varied(self, alternative: Alternative, other: Demixed) -> Self:
        labelled = self.labelled_kappa
        if labelled and isinstance(other, Topics) and other.labelled_kappa:
            labelled = labelled.varied(alternative, other.labelled_kappa)
        return replace(super().varied(alternative, other), labelled_kappa=labelled)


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
    return Topics(a, b, kappa, closure, kappas, swapped, labelled, labelled_kappa)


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
