"""Linear propagation of the errors of independent quantities."""

from __future__ import annotations

import math
from collections.abc import Sequence

from jettopics.topics import Quantity


def propagated(value: float, terms: Sequence[tuple[float, Quantity]]) -> Quantity:
    """`value` with σ² = Σ (∂value/∂x)² σ_x², for `terms` of (∂value/∂x, x)."""
    return Quantity(
        value,
        math.hypot(*(slope * x.error for slope, x in terms)),
        math.hypot(*(slope * x.stat for slope, x in terms)),
    )


def product(*factors: tuple[Quantity, int]) -> Quantity:
    """Π x^p for `factors` of (x, p)."""
    value = math.prod(x.value**power for x, power in factors)
    return propagated(value, [(power * value / x.value, x) for x, power in factors])


def complement(share: Quantity) -> Quantity:
    return Quantity(1 - share.value, share.error, share.stat)
