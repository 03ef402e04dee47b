"""What makes a result unreliable, beyond the verdict on its κ or its link."""

import math
from collections.abc import Iterator

from jettopics.topics import Closure, Topics
from jettopics.topics.correction.samples import separating_key
from jettopics.topics.kappa.status import DISAGREEMENT, MIN_EFFECTIVE_JETS, SYMBOLS

from ..fitting.records import Fit, Shared
from ..results.records import Correction

# One good third sample in a hundred fails the test.
CLOSURE_P_VALUE = 0.01
# A correction has some twenty tests.
CORRECTION_P_VALUE = 1e-4


def doubts(fit: Fit, closure: Closure | None) -> Iterator[str]:
    if closure and closure.p_value < CLOSURE_P_VALUE:
        yield f"The third sample is not a mixture of the same two topics (p = {closure.p_value:.2g})."
    if fit.unlinked:
        yield (
            f"The system is not linked, since {fit.unlinked}. A medium leaves no region of pure gluons, so DEMIX "
            "alone gives too few quarks. To have its topics all the same, set link = false."
        )
    if fit.shared:
        yield from _of_shared_fractions(fit, fit.shared)
    yield from failed_tests(fit)


def failed_tests(fit: Fit) -> Iterator[str]:
    for found in corrections(fit):
        for role, tests in {"a": found.a, "b": found.b}.items():
            for name, check in {
                "refolding": tests.refolding,
                "closure on split simulation": tests.split,
            }.items():
                if check.p_value < CORRECTION_P_VALUE:
                    yield (
                        f"The correction of {fit.system.samples[role].name} fails its {name} in {found.observable} "
                        f"(χ² = {check.chi2:.0f} for {check.dof})."
                    )


def corrections(fit: Fit) -> Iterator[Correction]:
    """The tests of the fit's system."""
    separating = {separating_key(name): name for name, _ in fit.system.blocks}
    for key, (a, b) in fit.sums.tests.items():
        assert fit.system.correction
        yield Correction(
            system=fit.system.name,
            background=fit.system.background,
            observable=separating.get(key, key),
            separating=key in separating,
            method=fit.system.correction.method,
            a=a,
            b=b,
        )


def _of_shared_fractions(fit: Fit, shared: Shared) -> Iterator[str]:
    for name, jets in (("A", shared.topics.a), ("B", shared.topics.b)):
        if (effective := jets.effective_jets()) < MIN_EFFECTIVE_JETS:
            yield f"Sample {name} has only {effective:.0f} effective jets."
    if not isinstance(found := fit.found, Topics):
        return
    if found.kappas.sample_fault:
        yield found.kappas.sample_fault
    if found.swapped != shared.swapped:
        yield f"By its {fit.observable}, sample A holds fewer quarks than sample B, against the fractions."
    elif found.kappas.status != "unreliable":
        # The true κ cannot lie above the least ratio of the samples.
        for end, (symbol, least) in enumerate(zip(SYMBOLS, found.kappa_quantities, strict=True)):
            needed = shared.topics.kappa[end].quantity()
            if needed.value - least.value > DISAGREEMENT * math.hypot(needed.value - needed.low, least.error):
                yield f"These fractions make a topic negative: they need {symbol} = {needed}, against {least}."
