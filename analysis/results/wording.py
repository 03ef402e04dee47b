"""Numbers and statuses as text."""

import math

from jettopics.topics import Quantity

from .names import Names
from .records import Correction, Entry, Refusal, Result, Results

# An error is seldom known to a tenth of itself, so sides that are closer than that count as equal.
ASYMMETRY_SHOWN = 0.1
# It is κ that is an upper limit. What follows from it is known within its interval, and perhaps not at its centre.
STATUS_WORDS = {"ok": "ok", "upper-limit": "range only", "unreliable": "unreliable", "refused": "refused"}


def _errors(quantity: Quantity, form: str, unit: float = 1) -> str:
    """The total error, or +up/−down where the sides differ visibly."""
    sides = (quantity.high - quantity.value, quantity.value - quantity.low)
    up, down, error = (format(abs(size) / unit, form) for size in (*sides, quantity.error))
    return error if up == down or math.isclose(*sides, rel_tol=ASYMMETRY_SHOWN) else f"+{up}/−{down}"


def measured(quantity: Quantity | None, decimals: int = 3) -> str:
    """The value to so many decimals, or to as many more as show two digits of a small error."""
    if quantity is None:
        return "–"
    if 0 < quantity.error < min(2 * 10**-decimals, 0.01):
        decimals = min(1 - math.floor(math.log10(quantity.error)), 6)
    errors = _errors(quantity, f".{decimals}f")
    return f"{quantity.value:.{decimals}f} {errors if '/' in errors else '± ' + errors}".replace("-", "−")


def interval(quantity: Quantity) -> str:
    return f"{quantity.low:.2f} to {quantity.high:.2f}"


def percent(share: Quantity, *, as_range: bool = False) -> str:
    """(34 ± 4)%, (86 +3/−2)% or 72 to 95%."""
    form = ".0f" if share.error >= 0.02 else ".1f"
    if as_range:
        return f"{100 * share.low:{form}} to {100 * share.high:{form}}%"
    errors = _errors(share, form, unit=0.01)
    return f"({100 * share.value:{form}} {errors if '/' in errors else '± ' + errors})%"


def verdict(entry: Entry) -> str:
    """An entry's status with its reason."""
    return f"{STATUS_WORDS[entry.status].capitalize()}: {entry.reason}"


def fraction_source(result: Result | Refusal, names: Names) -> str:
    """Where its fractions come from."""
    if result.link:
        return f"linked to {names.system(result.link.baseline).name}"
    return "as stated" if result.method == "given" else "from its own anchors"


def has_own_reason(comparison: Entry, results: Results) -> bool:
    """Whether a modification or R_AA gives a reason that is not just that of a result, passed on."""
    passed_on = [(result.reason, f"{result.system}: {result.reason}") for result in results.results]
    return bool(comparison.reason) and not any(comparison.reason in forms for forms in passed_on)


def correction_method(found: Correction) -> str:
    strength = found.a.strength
    return (
        f"Bayes with {strength} iterations" if found.method == "bayes" else f"folded fit of degree {strength}"
    )
