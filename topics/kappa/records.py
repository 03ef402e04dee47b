"""What the κ estimators return."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from jettopics.topics.arrays import Array
from jettopics.topics.quantity import Quantity

# A model whose goodness of fit has a smaller p-value than this does not describe the data.
MIN_P_VALUE = 1e-3

Status = Literal["ok", "upper-limit", "unreliable"]
"""Whether a result can be quoted: as it is, as a limit, or not without understanding its `reason`."""


class InseparableError(ValueError):
    """The samples cannot be told apart, or hold too little to estimate κ from."""


def how_many_more(found: float, needed: float) -> str:
    """What it takes to raise a separation, in σ, safely above the needed one. It grows as √N."""
    # Chance alone gives up to 2σ, so a lower separation tells only that the true one is no larger.
    factor = math.ceil(1.5 * (needed / max(found, min(needed, 2))) ** 2)
    return f"If they differ at all, that takes {'about' if found > 2 else 'at least'} {factor} times the jets"


@dataclass(frozen=True)
class Anchor:
    """Where on the observable's axis a κ was read off.

    Attributes:
        position: The place of the smallest ratio.
        low: The start of the stretch that sets κ.
        high: Its end.
        levelled: Whether the ratio has stopped falling there. If not, κ is an upper limit.
    """

    position: float
    low: float
    high: float
    levelled: bool


@dataclass(frozen=True)
class Mode:
    """A local best fit of a likelihood that has several."""

    deviance: float
    kappa_ab: float
    kappa_ba: float


@dataclass(frozen=True)
class FitQuality:
    """The health of a fit. A field is None where it has no meaning for the estimator.

    Attributes:
        deviance: Twice the log-likelihood ratio to a perfect fit; χ² for Gaussian errors.
        dof: Its degrees of freedom.
        p_value: The chance of a worse fit if the model were right.
        ess: The effective size of the Markov chain, the smaller of the two κ's.
        r_hat: The Gelman-Rubin statistic between independent runs, the larger of the two κ's.
        converged: Whether `ess` and `r_hat` reached their goals.
        left_out: The stretch of the observable that the fit had to leave out to describe the rest.
        rival_modes: The next best modes, best first.
    """

    deviance: float | None = None
    dof: int | None = None
    p_value: float | None = None
    ess: float | None = None
    r_hat: float | None = None
    converged: bool | None = None
    left_out: tuple[float, float] | None = None
    rival_modes: tuple[Mode, ...] = ()

    @property
    def describes_data(self) -> bool:
        """False if the goodness of fit rejects the model."""
        return self.p_value is None or self.p_value >= MIN_P_VALUE


@dataclass(frozen=True, eq=False)
class KappaEstimate:
    """κ_AB = min p_A/p_B and κ_BA = min p_B/p_A from one estimator.

    Attributes:
        estimator: Its name.
        kappa_ab: κ_AB with its 68% interval, whose longer side is its `error`, and its statistical error.
        kappa_ba: The same for κ_BA.
        draws: (n, 2) joint draws of (κ_AB, κ_BA) within [0, 1). Their central 68% are the intervals.
        stat_draws: (n, 2) the same draws with the statistical error only.
        response: (2, 2·bins) derivatives of (κ_AB, κ_BA) by the contents of A, then of B.
        anchor_ab: Where κ_AB was read off.
        anchor_ba: Where κ_BA was read off.
        fit: The health of the fit.
        expected: (2, bins) fitted contents of A and B, NaN outside the fitted range.
        ratio_curves: (curves, bins) draws of the fitted p_A/p_B, NaN outside the range used.
        error_parts: The errors of (κ_AB, κ_BA) by source; they add in quadrature to `error`.
    """

    estimator: str
    kappa_ab: Quantity
    kappa_ba: Quantity
    draws: np.ndarray = field(repr=False)
    stat_draws: np.ndarray = field(repr=False)
    response: np.ndarray = field(repr=False)
    anchor_ab: Anchor
    anchor_ba: Anchor
    fit: FitQuality
    expected: np.ndarray | None = field(default=None, repr=False)
    ratio_curves: np.ndarray | None = field(default=None, repr=False)
    error_parts: dict[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class RangeScan:
    """Both κ against the range in which they are read, from the shortest range to all bins.

    Each point is a quick ratio fit without the jets beyond one end. Rows are κ_AB, then κ_BA.

    Attributes:
        ends: (2, n) the outer end of the range, on the side of that κ's anchor.
        kappas: (2, n) the smallest fitted ratio within it.
        errors: (2, n) its error. The points share most of their jets, so they are strongly correlated.
    """

    ends: Array
    kappas: Array
    errors: Array


@dataclass(frozen=True, eq=False)
class KappaResult:
    """Both κ of a pair of samples, from every estimator that was run.

    Attributes:
        default: The result to quote. Its total error includes the choice of method, mode and range.
        estimates: Each estimator on its own.
        skipped: Why an estimator did not apply.
        status: "upper-limit" if the ratio is still falling at either anchor, and "unreliable" if there is
            ground to doubt the intervals themselves.
        reason: Why the status is not "ok".
        a_is_low: True if A is enriched at low values, so that κ_AB is anchored on the high side.
        separation: The significance of the difference between the samples, in σ.
        notes: What a reader should look into.
        scan: κ against the range, if there are enough bins.
        sample_fault: The part of `reason` that is about the samples, and holds whatever gives their fractions.
    """

    default: KappaEstimate
    estimates: dict[str, KappaEstimate]
    skipped: dict[str, str]
    status: Status
    reason: str | None
    a_is_low: bool
    separation: float
    notes: tuple[str, ...]
    scan: RangeScan | None = None
    sample_fault: str | None = None
