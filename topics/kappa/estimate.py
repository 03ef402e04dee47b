"""From two histograms to both κ: runs the estimators, and chooses among them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa.anchor_bin import read_anchor_bins
from jettopics.topics.kappa.health import health_notes, upper_limit_reason
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.ratio_fit import read_ratio_fit
from jettopics.topics.kappa.reading import NotApplicableError, Reading, publish
from jettopics.topics.kappa.records import InseparableError, KappaEstimate, KappaResult
from jettopics.topics.kappa.roc_fit import read_roc_slopes
from jettopics.topics.kappa.separation import measure_separation
from jettopics.topics.kappa.settings import EstimatorSettings
from jettopics.topics.kappa.skew_normal import read_skew_normal

DEFAULT_SETTINGS = EstimatorSettings()
# The first of these that describes the data sets the result. benchmarks/toys.py is the ground for the order.
PREFERENCE = ("ratio-fit", "roc-fit", "anchor-bin", "skew-normal")


def estimate_kappas(
    a: Histogram,
    b: Histogram,
    settings: EstimatorSettings = DEFAULT_SETTINGS,
    *,
    smeared: bool = False,
    seed: int = 0,
) -> KappaResult:
    """The reducibility factors κ_AB = min p_A/p_B and κ_BA = min p_B/p_A (arXiv:2204.00641).

    Exchanging the samples exchanges the two κ and changes nothing else.

    Args:
        a: Sample A: counts, sums of weights or an unfolded measurement.
        b: Sample B, on the same bins.
        settings: Which estimators run, and which sets the result.
        smeared: Whether the observable carries Gaussian noise. The skew-normal fit then makes two of its
            components normal; the other estimators need not know.
        seed: The same seed gives the same numbers.

    Raises:
        InseparableError: If the samples do not differ significantly, or no estimator applies.
        ValueError: If their bins differ.
    """
    given = Pair.of(a, b)
    # The matrices are small, so further BLAS threads would only spin.
    with threadpool_limits(1, user_api="blas"):
        separation, a_is_low = measure_separation(given)
        if separation < settings.min_separation:
            raise InseparableError(
                f"the samples cannot be told apart: they differ by {separation:.1f}σ, and at least "
                f"{settings.min_separation:g}σ is needed to find two topics"
            )
        pair = given if a_is_low else given.swapped()
        # Only the ratio fit can tell whether the ratio levels off, so it runs even when it is not shown.
        readings, skipped = _read({*settings.names, "ratio-fit"}, pair, settings, smeared, seed)
    judge = readings.get("ratio-fit")
    levelled = judge.levelled if judge and judge.fit.describes_data else np.zeros(2, dtype=bool)
    readings = {name: readings[name] for name in settings.names if name in readings}
    skipped = {name: skipped[name] for name in settings.names if name in skipped}
    chosen = _choose(readings, skipped, settings)

    estimates = {
        name: publish(name, reading, levelled, not a_is_low, seed) for name, reading in readings.items()
    }
    default = publish(chosen, _with_method_error(chosen, readings, pair), levelled, not a_is_low, seed)
    notes = list(health_notes(given, default, estimates))
    if settings.default in skipped:
        notes.append(f"The {settings.default} estimator does not apply, so {chosen} sets the result.")
    reason = upper_limit_reason(default)
    return KappaResult(
        default=default,
        estimates=estimates,
        skipped=skipped,
        status="upper-limit" if reason else "ok",
        reason=reason,
        a_is_low=a_is_low,
        separation=separation,
        notes=tuple(notes),
    )


def irreducibility(quark: Histogram, gluon: Histogram, *, seed: int = 0) -> KappaEstimate:
    """κ_qg (as `kappa_ab`) and κ_gq (as `kappa_ba`) of labelled jets. DEMIX assumes that both are zero.

    Raises:
        InseparableError: If there are too few jets to tell the two apart.
    """
    return estimate_kappas(quark, gluon, EstimatorSettings(skip=("skew-normal",)), seed=seed).default


def _read(
    names: set[str], pair: Pair, settings: EstimatorSettings, smeared: bool, seed: int
) -> tuple[dict[str, Reading], dict[str, str]]:
    """The readings of the named estimators that apply, and why the others do not."""
    estimators: dict[str, Callable[[np.random.Generator], Reading]] = {
        "skew-normal": lambda rng: read_skew_normal(pair, settings, smeared, rng),
        "ratio-fit": lambda rng: read_ratio_fit(pair, rng),
        "roc-fit": lambda rng: read_roc_slopes(pair, rng),
        "anchor-bin": lambda _: read_anchor_bins(pair),
    }
    readings, skipped = {}, {}
    for name in names:
        try:
            reading = estimators[name](np.random.default_rng(seed))
        except NotApplicableError as error:
            skipped[name] = str(error)
            continue
        if (reading.kappa < 1).all():
            readings[name] = reading
        else:
            skipped[name] = "it finds no anchor at which the ratio is below 1"
    return readings, skipped


def _choose(readings: dict[str, Reading], skipped: dict[str, str], settings: EstimatorSettings) -> str:
    for asked in (settings.estimator, settings.default):
        if asked in readings:
            return str(asked)
    for name in PREFERENCE:
        if name in readings and readings[name].fit.describes_data:
            return name
    reasons = skipped | dict.fromkeys(readings, "it does not describe the data")
    raise InseparableError(
        "κ cannot be estimated: " + "; ".join(f"{name} fails, as {why}" for name, why in reasons.items())
    )


def _with_method_error(chosen: str, readings: dict[str, Reading], pair: Pair) -> Reading:
    """Adds the part of the spread between estimators that their errors do not explain.

    It is the mean, weighted by precision, of max(0, d² − Var d), where d is an estimator's distance from the
    chosen one. They read the same jets, so Var d follows from the difference of their responses. Models that
    do not describe the data have no vote.
    """

    def propagated(response: np.ndarray) -> np.ndarray:
        return (response**2 * pair.variances).sum(axis=(1, 2))

    own = readings[chosen]
    voters = [other for other in readings.values() if other is own or other.fit.describes_data]
    excess = []
    for other in voters:
        unshared = sum(np.maximum(one.variance - propagated(one.response), 0) for one in (own, other))
        explained = propagated(other.response - own.response) + unshared
        excess.append(np.maximum((other.kappa - own.kappa) ** 2 - explained, 0))
    method = np.average(excess, axis=0, weights=[1 / np.maximum(other.variance, 1e-14) for other in voters])
    return replace(own, systematics=own.systematics | {"method": method})
