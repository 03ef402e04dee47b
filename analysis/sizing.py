"""How many jets a study needs for its precision, found by trying."""

import logging
from collections.abc import Callable

from .results.outlook import WORTHWHILE, answers, effective_jets, error_with
from .results.records import Refusal, Result, Results
from .study.model import Study
from .study.variations import resized, sample_sizes

log = logging.getLogger("jettopics")

FIRST_JETS, MOST_JETS = 3_000, 3_000_000
# Errors from few jets are themselves uncertain, so one round grows by one of these factors.
GROWTHS = (1.3, 1.6, 2.0, 2.5, 3.2, 4.0)
# What is not `ok` with so many effective jets has another cause than their number.
ENOUGH_JETS = 10_000


def sized(study: Study, analysed: Callable[[Study], Results], say: Callable[[str], None]) -> Study:
    """The study with as many jets as its `precision` takes, or as still help. Each try is `analysed`."""
    assert study.precision
    largest = max(map(max, sample_sizes(study).values()))
    jets = float(FIRST_JETS)
    while True:
        entries = analysed(tried := resized(study, jets / largest)).results
        growth = max(_growth(entry, study.precision) for entry in entries)
        errors = [
            one.error for entry in entries if isinstance(entry, Result) for one in answers(entry).values()
        ]
        found = f"With up to {jets:,.0f} jets a sample, " + (
            f"the largest error is {max(errors):.3f}" if errors else "there is no result"
        )
        if growth == 1 or jets >= MOST_JETS:
            break
        jets = min(jets * growth, MOST_JETS)
        say(f"{found}. Going on to {jets:,.0f}.")
    if not errors or max(errors) > study.precision:
        cause = "more jets would hardly help" if growth == 1 else "a study grows no further by itself"
        log.warning("%s. The precision %g is not reached: %s.", found, study.precision, cause)
    return tried


def _growth(entry: Result | Refusal, precision: float) -> float:
    """The factor on the jets that the entry asks for; 1 if it has enough, or more would not help."""
    is_short = entry.status != "ok" and (effective_jets(entry) or ENOUGH_JETS) < ENOUGH_JETS
    factors = [2.0 if is_short else 1.0]
    for quantity in answers(entry).values() if isinstance(entry, Result) else ():
        if quantity.error > precision:
            enough = [factor for factor in GROWTHS if error_with(quantity, factor) <= precision]
            helps = error_with(quantity, GROWTHS[-1]) < WORTHWHILE * quantity.error
            factors.append(enough[0] if enough else GROWTHS[-1] if helps else 1.0)
    return max(factors)
