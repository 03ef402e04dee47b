"""A number with its errors."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    """A value, its total error, and the statistical part of that error (standard deviations)."""

    value: float
    error: float
    stat: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.error:.3f}"
