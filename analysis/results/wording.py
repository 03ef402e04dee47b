"""Numbers and statuses as text."""

import math

from jettopics.topics import Quantity

from .records import Correction, Entry, Refusal, Result, Results

# An error is seldom known to a tenth of itself, so sides that are closer than that count as equal.
ASYMMETRY_SHOWN = 0.1


def _errors(quantity: Quantity, form: str, unit: float = 1) -> str:
    """The total error, or +up/−down where the sides differ visibly."""
    sides = (quantity.high - quantity.value, quantity.value - quantity.low)
    up, down, error = (format(abs(size) / unit, form) for size in (*sides, quantity.error))
    return error if up == down or math.isclose(*sides, rel_tol=ASYMMETRY_SHOWN) else f"+{up}/−{down}"


def brief(quantity: Quantity | None) -> str:
    """0.228(13) for 0.228 ± 0.013, and 0.228(+13/−9) for unequal sides."""
    return "–" if quantity is None else f"{quantity.value:.3f}({_errors(quantity, '.0f', unit=0.001)})"


def measured(quantity: Quantity | None) -> str:
    """The value to three decimals, or to as many more as show two digits of its error."""
    if quantity is None:
        return "–"
    decimals = min(1 - math.floor(math.log10(quantity.error)), 6) if 0 < quantity.error < 0.002 else 3
    errors = _errors(quantity, f".{decimals}f")
    return f"{quantity.value:.{decimals}f} {errors if '/' in errors else '± ' + errors}".replace("-", "−")


def verdict(entry: Entry) -> str:
    """An entry's status with its reason."""
    return f"{entry.status.replace('-', ' ').capitalize()}: {entry.reason}"


def fraction_source(result: Result | Refusal) -> str:
    """Where its fractions come from."""
    if result.link:
        return f"linked to {result.link.baseline}"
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
