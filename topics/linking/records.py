"""What linking takes and gives."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..kappa.records import Status
from ..uncertain import Assumption, Uncertain


class UnlinkedError(ValueError):
    """Nothing that was measured ties the system to its baseline."""


@dataclass(frozen=True, eq=False)
class Routes:
    """r = R_gluon / R_quark in each pT bin, and how it was found.

    Attributes:
        ratio: From all routes together, smooth in pT.
        by_yields: From the yields alone, bin by bin; None if they cannot be used.
        by_anchor: The same from the quark anchor.
        tension: How many σ the anchor's r lies below the yields', over all bins; None without both.
    """

    ratio: Uncertain
    by_yields: Uncertain | None = None
    by_anchor: Uncertain | None = None
    tension: float | None = None


@dataclass(frozen=True, eq=False)
class Fractions:
    """The quark fractions of A and B in each pT bin of one system.

    Attributes:
        notes: What a user could do to better them.
        details: How they came about.
        routes: For a system that is linked.
        ladder: Each bin's steps from the labels, as in `distance.py`. Stated fractions have none.
    """

    a: Uncertain
    b: Uncertain
    status: Status = "ok"
    reason: str | None = None
    notes: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    routes: Routes | None = None
    ladder: Sequence[np.ndarray] = field(default=(), repr=False)


def stated_fractions(a: np.ndarray, b: np.ndarray, owner: Hashable = None) -> Fractions:
    """From rows of a value and its error. The errors of A and B are independent, and common to all bins."""
    first, second = (
        Uncertain(values) + Uncertain.assumed(Assumption("stated fractions", (owner, sample)), errors, errors)
        for sample, (values, errors) in zip("ab", (a.T, b.T), strict=True)
    )
    return Fractions(first, second)
