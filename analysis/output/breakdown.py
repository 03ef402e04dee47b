"""A total error, split by its sources."""

from __future__ import annotations

import numpy as np

from jettopics.topics import Binned, Quantity

from ..results import Result

STATISTICAL, ESTIMATOR, TOTAL = "statistical", "estimator", "total"
HEADLINE = ("kappa_ab", "kappa_ba", "fraction_a", "fraction_b")


def error_sources(measured: Quantity | Binned) -> dict[str, np.ndarray]:
    """The parts of an error, which add in quadrature to the total. A variation's part keeps its sign.

    The estimator's part is what the statistics and the variations leave: its model, mode, range and method.
    """
    total = np.asarray(measured.error if isinstance(measured, Quantity) else measured.errors)
    varied = {f"variation: {name}": np.asarray(shift) for name, shift in measured.systematics.items()}
    rest = total**2 - measured.stat**2 - sum(shift**2 for shift in varied.values())
    # Where the estimator has no part, rounding still leaves one.
    estimator = np.sqrt(np.where(rest > 1e-10 * total**2, rest, 0))
    return {STATISTICAL: np.asarray(measured.stat), ESTIMATOR: estimator, **varied}


def error_table(result: Result) -> dict[str, list[float | None]]:
    """The errors of the `HEADLINE` numbers by source. The finer parts of the estimator's are known for κ only."""
    quantities = [getattr(result, name) for name in HEADLINE]
    columns = [error_sources(quantity) for quantity in quantities]
    table: dict[str, list[float | None]] = {}
    for source in columns[0]:
        table[source] = [float(column.get(source, 0)) for column in columns]
        if source == ESTIMATOR:
            parts = {name: pair for name, pair in result.error_parts.items() if name != "stat"}
            table |= {f"– of which {name}": [*pair, None, None] for name, pair in parts.items()}
    return table | {TOTAL: [quantity.error for quantity in quantities]}
