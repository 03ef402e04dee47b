"""A number with its errors."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quantity:
    """A value, its total error, and the statistical part of that error (standard deviations).

    Attributes:
        systematics: The parts of the total that come from a study's variations, by source.
    """

    value: float
    error: float
    stat: float
    systematics: dict[str, float] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.error:.3f}"
