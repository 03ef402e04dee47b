"""Numbers that know what they depend on. Every error and correlation of a result is derived here.

Two things can move a number. The samples' sums fluctuate, which is propagated linearly through their
covariance. And a source of systematic error has alternatives, such as up and down or a study's variations, at
each of which every formula is evaluated again. Numbers that share sums or sources are correlated by that alone.

A variation's shift fluctuates too. `replicas.py` says how its statistical error is found.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .quantity import Quantity
from .records import Binned

# Derivatives are taken over this share of a standard deviation: curvature and rounding are both negligible.
STEP = 1e-4
# A variation counts if its χ² lies this many standard deviations above that of noise; for one number, at 2σ.
SIGNIFICANCE = 2.0


@dataclass(frozen=True, eq=False)
class SumGroup:
    """The sums at `indices` among those of one sample, whose sparse covariance this is.

    With `combinations` (sums, k), it stands for k linear combinations of them.
    """

    covariance: Any
    indices: np.ndarray
    combinations: np.ndarray | None = None

    @cached_property
    def with_all_sums(self) -> Any:
        """Its covariance with every sum of the sample."""
        rows = self.covariance[self.indices]
        return rows if self.combinations is None else self.combinations.T @ rows

    def with_other(self, other: SumGroup) -> Any:
        """Its covariance with other sums of the same sample."""
        if self.combinations is None and other.combinations is not None:
            return other.with_other(self).T
        block = self.with_all_sums[:, other.indices]
        return block if other.combinations is None else block @ other.combinations

    @cached_property
    def steps(self) -> np.ndarray:
        """(sums, 1) a small change of each."""
        errors = np.sqrt(np.maximum(self.with_other(self).diagonal(), 0))
        return STEP * np.where(errors > 0, errors, 1)[:, None]


class Assumption(NamedTuple):
    """A source of error that lies in the method. Those of one name but different owners are independent."""

    name: str
    owner: Hashable = None


class Alternative(NamedTuple):
    """One way in which a source of systematic error can go. Only a study's variations have a text for source."""

    source: Hashable
    name: str


@dataclass(frozen=True, eq=False)
class Uncertain:
    """A vector of n numbers; a single number is a vector of one.

    Attributes:
        slopes: (sums, n) the derivatives by each group of sums.
        shifts: (n,) the change under each alternative.
        noise: (replicas, n) statistical changes, whose squares add up to a variance: under None those of the
            numbers, and under a variation those of its shift.
    """

    value: np.ndarray
    slopes: Mapping[SumGroup, np.ndarray] = field(default_factory=dict, repr=False)
    shifts: Mapping[Alternative, np.ndarray] = field(default_factory=dict, repr=False)
    noise: Mapping[Alternative | None, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def of_sums(cls, sums: np.ndarray, covariance: Any, indices: np.ndarray) -> Uncertain:
        return cls(sums[indices], {SumGroup(covariance, indices): np.eye(len(indices))})

    @classmethod
    def assumed(cls, source: Assumption, up: ArrayLike, down: ArrayLike) -> Uncertain:
        """Zeros that may be higher by `up` or lower by `down`."""
        up, down = np.broadcast_arrays(np.atleast_1d(up), down)
        return cls(np.zeros(len(up)), {}, {Alternative(source, "up"): up, Alternative(source, "down"): -down})

    def __add__(self, other: Uncertain) -> Uncertain:
        """A single number is added to each of several."""

        def added[Key](
            own: Mapping[Key, np.ndarray], theirs: Mapping[Key, np.ndarray]
        ) -> dict[Key, np.ndarray]:
            return {key: zeros + own.get(key, 0) + theirs.get(key, 0) for key in {**own, **theirs}}

        zeros = np.zeros_like(value := self.value + other.value)
        return Uncertain(
            value,
            added(self.slopes, other.slopes),
            added(self.shifts, other.shifts),
            added(self.noise, other.noise),
        )

    def condensed(self) -> Uncertain:
        """The same numbers with one group of slopes for each sample, however many of its sums they depend on."""
        by_sample, slopes = defaultdict(list), {}
        for sums in self.slopes:
            by_sample[id(sums.covariance)].append(sums)
        for groups in by_sample.values():
            by_sum = np.zeros((groups[0].covariance.shape[0], len(self.value)))
            for sums in groups:
                slope = np.nan_to_num(self.slopes[sums])
                by_sum[sums.indices] += slope if sums.combinations is None else sums.combinations @ slope
            used = np.flatnonzero(by_sum.any(axis=1))
            slopes[SumGroup(groups[0].covariance, used, by_sum[used])] = np.eye(len(self.value))
        return replace(self, slopes=slopes)

    def linear(self, operation: Callable[[np.ndarray], np.ndarray]) -> Uncertain:
        """The result of an operation that is linear along the last axis, without rounding of the slopes."""
        return Uncertain(
            operation(self.value),
            {sums: operation(slope) for sums, slope in self.slopes.items()},
            {alternative: operation(shift) for alternative, shift in self.shifts.items()},
            {owner: operation(rows) for owner, rows in self.noise.items()},
        )

    def __getitem__(self, which: int | slice | np.ndarray) -> Uncertain:
        return self.linear(lambda rows: rows[..., np.atleast_1d(np.arange(len(self.value))[which])])

    def varied(self, alternative: Alternative, other: Uncertain) -> Uncertain:
        """These numbers, which under `alternative` are `other`."""
        noise = dict(self.noise)
        if None in noise:
            noise[alternative] = other.noise.get(None, 0) - noise[None]
        return replace(self, shifts={**self.shifts, alternative: other.value - self.value}, noise=noise)

    def without_variations(self) -> Uncertain:
        kept = {key: shift for key, shift in self.shifts.items() if not isinstance(key.source, str)}
        return replace(self, shifts=kept)

    def stat_covariance(self, other: Uncertain | None = None) -> np.ndarray:
        """J C Kᵀ, for the slopes J of these numbers and K of `other`, which by default are the same."""
        other = self if other is None else other
        covariance = np.zeros((len(self.value), len(other.value)))
        for sums, slope in self.slopes.items():
            for other_sums, other_slope in other.slopes.items():
                if sums.covariance is other_sums.covariance:
                    covariance += slope.T @ (sums.with_other(other_sums) @ other_slope)
        return covariance

    def _shift_errors(self, alternative: Alternative) -> np.ndarray:
        return np.linalg.norm(
            np.nan_to_num(self.noise.get(alternative, np.zeros((1, len(self.value))))), axis=0
        )

    def _beyond_noise(self, alternative: Alternative) -> np.ndarray:
        """±√(d² − σ²) for the shifts d with the statistical errors σ, or 0 if noise explains them as a whole."""
        shift, errors = np.nan_to_num(self.shifts[alternative]), self._shift_errors(alternative)
        noisy = errors > 0
        chi2, dof = np.sum((shift[noisy] / errors[noisy]) ** 2), noisy.sum()
        counts = ~noisy | (chi2 > dof + SIGNIFICANCE * np.sqrt(2 * dof))
        return counts * np.sign(shift) * np.sqrt(np.maximum(shift**2 - errors**2, 0))

    @cached_property
    def _sources(self) -> dict[Hashable, np.ndarray]:
        """(alternatives, n) the shifts of each source."""
        sources = defaultdict(list)
        for alternative in self.shifts:
            sources[alternative.source].append(self._beyond_noise(alternative))
        return {source: np.array(shifts) for source, shifts in sources.items()}

    @cached_property
    def _systematics(self) -> dict[Hashable, np.ndarray]:
        """A source counts once, with its largest shift, and is signed like its first alternative that acts."""
        return {
            source: np.copysign(np.abs(shifts).max(axis=0), shifts[shifts.any(axis=1).argmax()])
            for source, shifts in self._sources.items()
        }

    def covariance(self, other: Uncertain | None = None) -> np.ndarray:
        """That of the total errors: each source is fully correlated between the numbers that it moves."""
        other = self if other is None else other
        covariance = self.stat_covariance(other)
        for source in [source for source in self._systematics if source in other._systematics]:
            # Both take their signs from one alternative, if possible from one that moves them both.
            common = [key for key in self.shifts if key.source == source and key in other.shifts]
            acting = [
                key for key in common if self._beyond_noise(key).any() and other._beyond_noise(key).any()
            ]
            shifts = [one._systematics[source] for one in (self, other)]
            if reference := next(iter(acting or common), None):
                shifts = [
                    np.copysign(size, one._beyond_noise(reference))
                    for size, one in zip(shifts, (self, other), strict=True)
                ]
            covariance = covariance + np.outer(*shifts)
        return covariance

    def correlation(self, other: Uncertain) -> float:
        """That of the total errors of two single numbers."""
        errors = np.sqrt(self.covariance() * other.covariance()).item()
        return float(np.clip(self.covariance(other).item() / errors, -1, 1)) if errors else 0.0

    def binned(self, edges: np.ndarray, *, with_covariance: bool = True) -> Binned:
        """The numbers with their errors. A variation widens both sides of the interval alike."""
        covariance = self.stat_covariance()
        stat2 = np.where(np.isnan(self.value), np.nan, np.maximum(np.diag(covariance), 0))
        total2, below2, above2 = stat2.copy(), stat2.copy(), stat2.copy()
        for source, shift in self._systematics.items():
            sides = np.array([shift, -shift]) if isinstance(source, str) else self._sources[source]
            covariance += np.outer(shift, shift)
            total2 += shift**2
            below2 += sides.min(axis=0, initial=0) ** 2
            above2 += sides.max(axis=0, initial=0) ** 2
        return Binned(
            edges,
            self.value,
            np.sqrt(total2),
            np.sqrt(stat2),
            covariance if with_covariance else None,
            {source: shift for source, shift in self._systematics.items() if isinstance(source, str)},
            low=self.value - np.sqrt(below2),
            high=self.value + np.sqrt(above2),
        )

    def quantity(self, within: tuple[float, float] = (-np.inf, np.inf)) -> Quantity:
        """A single number with its errors. It and its interval stay `within` what is possible."""
        one = self.binned(np.arange(2.0))
        value = float(np.clip(one.values.item(), *within))
        moved = value - one.values.item()
        assumptions: dict[str, float] = defaultdict(float)
        for source, shift in self._systematics.items():
            if isinstance(source, Assumption):
                assumptions[source.name] = math.hypot(assumptions[source.name], shift.item())
        return Quantity(
            value,
            one.errors.item(),
            one.stat.item(),
            {source: abs(shift.item()) for source, shift in one.systematics.items()},
            variations={
                key.name: (np.nan_to_num(shift).item(), self._shift_errors(key).item())
                for key, shift in self.shifts.items()
                if isinstance(key.source, str)
            },
            low=max(one.low.item() + moved, within[0]),
            high=min(one.high.item() + moved, within[1]),
            assumptions=dict(assumptions),
        )


def joined(parts: Sequence[Uncertain]) -> Uncertain:
    """Single numbers as one vector."""
    places = np.eye(len(parts))
    first, *others = (
        part.condensed().linear(lambda rows, place=place: np.where(place, rows, 0))  # type: ignore[misc]
        for part, place in zip(parts, places, strict=True)
    )
    return sum(others, first).condensed()


def propagate(formula: Callable[..., np.ndarray], *arguments: Uncertain) -> Uncertain:
    """The value of `formula` with all its dependences. What is not finite becomes NaN.

    The formula is called once. Each argument comes as rows, of which the first is its value.

    Example:
        >>> from scipy.sparse import csr_array
        >>> counts = Uncertain.of_sums(np.array([30.0, 70]), csr_array(np.diag([30.0, 70])), np.arange(2))
        >>> print(propagate(lambda n: n[:, :1] / n.sum(axis=1, keepdims=True), counts).quantity())
        0.300 ± 0.046
    """
    alternatives = list(dict.fromkeys(key for argument in arguments for key in argument.shifts))
    # Slopes and noise are both linear: each is a group of rows, and a step that makes them small.
    linear: list[dict[Any, np.ndarray]] = [{**argument.slopes, **argument.noise} for argument in arguments]
    steps = {
        key: key.steps if isinstance(key, SumGroup) else np.full((len(rows), 1), STEP)
        for groups in linear
        for key, rows in groups.items()
    }

    def rows(argument: Uncertain, groups: dict[Any, np.ndarray]) -> np.ndarray:
        still = np.zeros_like(argument.value)
        small = [step * groups.get(key, still) for key, step in steps.items()]
        return argument.value + np.vstack(
            [still, *(argument.shifts.get(key, still) for key in alternatives), *small]
        )

    with np.errstate(divide="ignore", invalid="ignore"):
        found = formula(*map(rows, arguments, linear, strict=True))
    found = np.where(np.isfinite(found), found, np.nan)
    shifts, *changes, _ = np.split(
        found[1:] - found[0], np.cumsum([len(alternatives), *map(len, steps.values())])
    )
    noise = {key: change / step for (key, step), change in zip(steps.items(), changes, strict=True)}
    slopes = {key: noise.pop(key) for key in steps if isinstance(key, SumGroup)}
    return Uncertain(found[0], slopes, dict(zip(alternatives, shifts, strict=True)), noise)
