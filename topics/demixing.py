"""From two samples to their topics."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from .classifier.noise import with_training_error
from .closure import closure_test
from .draws import JointDraws, State, observed
from .formulas import fractions, unfold
from .histogram import Histogram
from .kappa import EstimatorSettings, InseparableError, estimate_kappas, irreducibility
from .records import Binned, Topics, Unfolded
from .sample import Block, Sample


def find_topics(
    a: Sample | Histogram,
    b: Sample | Histogram,
    settings: EstimatorSettings = EstimatorSettings(),
    *,
    quark_side: Literal["low", "high"] | None = "low",
    smeared: bool = False,
    third: Histogram | None = None,
    retrained: Sequence[tuple[Histogram, Histogram]] = (),
    seed: int = 0,
) -> Topics:
    """Find κ, the topics, their fractions and their substructure, with errors.

    Args:
        a: The quark-rich sample.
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
    a, b = (Sample.from_histograms(given) if isinstance(given, Histogram) else given for given in (a, b))
    _check_comparable(a, b, third)
    mean_a, mean_b = (np.average(side.histogram.centres, weights=side.histogram.values) for side in (a, b))
    swapped = quark_side == ("low" if mean_a > mean_b else "high")
    if swapped:
        a, b, retrained = b, a, [(second, first) for first, second in retrained]

    kappas = estimate_kappas(a.histogram, b.histogram, settings, smeared=smeared, seed=seed)
    if retrained:
        widened = with_training_error(kappas.default, (a.histogram, b.histogram), retrained, seed)
        kappas = replace(kappas, default=widened)
    rng = np.random.default_rng([seed, 1])
    draws = JointDraws.of(a, b, kappas.default, rng)
    labelled_kappas = None
    if a.labelled and a.labelled.quark and a.labelled.gluon:
        with contextlib.suppress(InseparableError):
            labelled_kappas = irreducibility(
                a.labelled.quark.histogram, a.labelled.gluon.histogram, seed=seed
            )
    drawn_fractions = np.hstack(fractions(draws.total.kappa_ab, draws.total.kappa_ba))
    return Topics(
        kappas=kappas,
        fraction_a=draws.quantity(lambda state: fractions(state.kappa_ab, state.kappa_ba)[0]),
        fraction_b=draws.quantity(lambda state: fractions(state.kappa_ab, state.kappa_ba)[1]),
        fraction_correlation=float(np.corrcoef(drawn_fractions.T)[0, 1]),
        topics=_unfolded(a, b, None, draws),
        substructure={name: _unfolded(a, b, name, draws) for name in a.substructure},
        swapped=swapped,
        irreducibility=labelled_kappas,
        closure=None if third is None else closure_test(a.histogram, b.histogram, third, draws, rng),
    )


def _check_comparable(a: Sample, b: Sample, third: Histogram | None) -> None:
    if set(a.substructure) != set(b.substructure):
        raise ValueError(
            f"sample A has the substructure {list(a.substructure)}, but B has {list(b.substructure)}"
        )
    pairs = {name: (block.edges, b.substructure[name].edges) for name, block in a.substructure.items()}
    pairs["the separating observable"] = (a.histogram.edges, b.histogram.edges)
    if third is not None:
        pairs["the third sample"] = (a.histogram.edges, third.edges)
    for name, (first, second) in pairs.items():
        if first.shape != second.shape or not np.allclose(first, second):
            raise ValueError(f"the samples have different bins in {name}")
    for name, histogram in {"A": a.histogram, "B": b.histogram, "C": third}.items():
        if histogram is not None and histogram.total <= 0:
            raise InseparableError(f"sample {name} is empty")


def _block(sample: Sample, name: str | None) -> Block | None:
    return sample.block if name is None else sample.substructure.get(name)


def _unfolded(a: Sample, b: Sample, name: str | None, draws: JointDraws) -> Unfolded:
    """The substructure `name`, or the separating observable for None."""
    block_a, block_b = (side.block if name is None else side.substructure[name] for side in (a, b))

    def topic(index: int) -> Binned:
        def formula(state: State) -> np.ndarray:
            both = unfold(block_a.per_jet(state.a), block_b.per_jet(state.b), state.kappa_ab, state.kappa_ba)
            return block_a.density(both[index])

        return draws.binned(block_a.edges, formula)

    labelled = {
        f"{kind}_{side}": observed(jets, block)
        for side, sample in (("a", a), ("b", b))
        if sample.labelled
        for kind, jets in (("quark", sample.labelled.quark), ("gluon", sample.labelled.gluon))
        if jets and (block := _block(jets, name))
    }
    return Unfolded(topic(0), topic(1), observed(a, block_a), observed(b, block_b), labelled)
