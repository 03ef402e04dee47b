"""A total error, split by its sources."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from jettopics.topics import Binned, Quantity

from ..results.grouping import quantity_at
from ..results.names import Names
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


def error_table(result: Result, names: Names) -> tuple[dict[str, str], dict[str, list[float | None]]]:
    """The names of some numbers by their paths, and their errors by source: the fractions, and both κ or else r."""
    a, b = names.samples(result).values()
    if result.independent is None:
        numbers = dict(zip(("kappa_ab", "kappa_ba"), names.kappas(result), strict=True))
    else:
        numbers = {"link.ratio": "gluon / quark"}
    numbers |= {"fraction_a": f"{a} fraction", "fraction_b": f"{b} fraction"}
    quantities = {path: found for path in numbers if (found := quantity_at(result, path))}
    columns = [error_sources(quantity) for quantity in quantities.values()]
    table: dict[str, list[float | None]] = {}
    for source in columns[-1]:
        table[source] = [column.get(source, 0) for column in columns]
        if source == ESTIMATOR:
            table |= {
                f"– of which {name}": errors for name, errors in _parts(result, list(quantities.values()))
            }
    return {path: numbers[path] for path in quantities}, table | {
        TOTAL: [quantity.error for quantity in quantities.values()]
    }


def _parts(result: Result, quantities: Sequence[Quantity]) -> Iterator[tuple[str, list[float | None]]]:
    """The estimator's finer parts, which are known for κ only; or what the shared fractions assume."""
    if result.independent is None:
        yield from (
            (name, [*pair, None, None]) for name, pair in result.error_parts.items() if name != "stat"
        )
        return
    for name in dict.fromkeys(name for quantity in quantities for name in quantity.assumptions):
        yield name, [quantity.assumptions.get(name, 0) for quantity in quantities]
