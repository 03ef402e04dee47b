"""A total error, split by its sources."""

import numpy as np
from numpy.typing import ArrayLike

from jettopics.topics import Binned, Quantity

from ..results.records import Result

STATISTICAL, ESTIMATOR, TOTAL = "statistical", "estimator", "total"


def estimator_part(measured: Quantity | Binned, total: ArrayLike) -> np.ndarray:
    """What the statistics and the variations leave of a total error, or of one side of the total interval."""
    varied = sum(np.nan_to_num(shift) ** 2 for shift in measured.systematics.values())
    rest = np.square(total) - measured.stat**2 - varied
    # Where the estimator has no part, rounding still leaves one.
    return np.sqrt(np.where(rest > 1e-10 * np.square(total), rest, 0))


def error_sources(measured: Quantity) -> dict[str, float]:
    """The parts of an error, which add in quadrature to the total."""
    varied = {f"variation: {name}": shift for name, shift in measured.systematics.items()}
    return {STATISTICAL: measured.stat, ESTIMATOR: float(estimator_part(measured, measured.error)), **varied}


def error_table(result: Result) -> dict[str, list[float | None]]:
    """The errors of both κ and both fractions by source. The estimator's finer parts are known for κ only."""
    quantities = (result.kappa_ab, result.kappa_ba, result.fraction_a, result.fraction_b)
    columns = [error_sources(quantity) for quantity in quantities]
    table: dict[str, list[float | None]] = {}
    for source in columns[0]:
        table[source] = [column.get(source, 0) for column in columns]
        if source == ESTIMATOR:
            parts = {name: pair for name, pair in result.error_parts.items() if name != "stat"}
            table |= {f"– of which {name}": [*pair, None, None] for name, pair in parts.items()}
    return table | {TOTAL: [quantity.error for quantity in quantities]}
