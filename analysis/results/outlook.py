"""How precise a result is, and what more jets would do for it."""

import math

from jettopics.topics import Quantity
from jettopics.topics.kappa_errors import KAPPA
from jettopics.topics.matching import MATCHING

from .records import Refusal, Result

# Below this many effective jets in a sample, the tails that set κ are nearly empty.
FEW_JETS = 1000
_FACTOR = 4
# A smaller gain is not worth that many jets.
WORTHWHILE = 0.85


def answers(result: Result) -> dict[str, Quantity]:
    """Its main numbers, by what they are called."""
    ratio = {"gluon over quark R_AA": result.link.ratio} if result.link and result.link.ratio else {}
    return {"the fraction of A": result.fraction_a, "the fraction of B": result.fraction_b, **ratio}


def error_with(quantity: Quantity, factor: float) -> float:
    """About its total error with so many times the jets.

    Statistics and the matching fall as 1/√N. Variations and the other assumptions stay. The rest says how well
    the ratio's end is seen, and is taken to fall as N^(−1/4).
    """
    parts = dict(quantity.assumptions)
    falling = quantity.stat**2 + parts.pop(MATCHING.name, 0) ** 2
    parts.pop(KAPPA, 0)
    fixed = math.hypot(*parts.values(), *quantity.systematics.values()) ** 2
    rest = max(quantity.error**2 - falling - fixed, 0)
    return min(math.sqrt(falling / factor + rest / math.sqrt(factor) + fixed), quantity.error)


def effective_jets(entry: Result | Refusal) -> float | None:
    """Those of the smaller sample, if they are known."""
    if entry.a and entry.b and entry.a.effective_jets and entry.b.effective_jets:
        return min(entry.a.effective_jets, entry.b.effective_jets)
    return None


def _has_few_jets(entry: Result | Refusal) -> bool:
    jets = effective_jets(entry)
    return bool(jets and jets < (FEW_JETS if isinstance(entry, Refusal) else FEW_JETS / _FACTOR))


def _worst(result: Result) -> tuple[str, Quantity]:
    return max(answers(result).items(), key=lambda named: named[1].error)


def more_jets_help(entry: Result | Refusal) -> bool:
    if _has_few_jets(entry) or isinstance(entry, Refusal):
        return _has_few_jets(entry)
    _, worst = _worst(entry)
    return error_with(worst, _FACTOR) < WORTHWHILE * worst.error


def outlook(entry: Result | Refusal) -> str | None:
    """About how many jets it would take to do better."""
    jets = effective_jets(entry)
    if jets and _has_few_jets(entry):
        return (
            f"Topics take about {FEW_JETS:,} effective jets a sample or more, "
            f"which is {rounded(FEW_JETS / jets)} times as many as the smaller one has."
        )
    if isinstance(entry, Refusal):
        return None
    name, worst = _worst(entry)
    if not worst.error:
        return None
    more = f"{_FACTOR} times the jets" + (
        f" (then worth {rounded(_FACTOR * jets)} unweighted ones a sample)" if jets else ""
    )
    gain, better = "only " * (not more_jets_help(entry)), error_with(worst, _FACTOR)
    return f"{more} would {gain}take the error of {name} from {worst.error:.3f} to about {better:.3f}."


def rounded(number: float) -> str:
    """To two digits."""
    return f"{float(f'{number:.2g}'):,.10g}"
