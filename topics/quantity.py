"""A number with its errors."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quantity:
    """A value with its errors, as standard deviations.

    Attributes:
        error: The total. Where the interval is asymmetric, it covers the longer side.
        stat: Its statistical part.
        systematics: The parts of the total that come from a study's variations, by source.
        low: The lower end of the total 68% interval; by default, `value` − `error`.
        high: Its upper end.
        variations: Each variation's signed shift, and the statistical error of that shift.
        assumptions: The parts of the total that come from assumptions of the method, by name.
    """

    value: float
    error: float
    stat: float
    systematics: dict[str, float] = field(default_factory=dict, hash=False)
    low: float = math.nan
    high: float = math.nan
    variations: dict[str, tuple[float, float]] = field(default_factory=dict, hash=False)
    assumptions: dict[str, float] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if math.isnan(self.low):
            object.__setattr__(self, "low", self.value - self.error)
            object.__setattr__(self, "high", self.value + self.error)

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.error:.3f}"

    def __format__(self, form: str) -> str:
        return f"{self.value:{form}} ± {self.error:{form}}" if form else str(self)
