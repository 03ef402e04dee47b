"""From two histograms to both κ: runs the estimators, and chooses among them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from jettopics.topics.histogram import Histogram
from jettopics.topics.kappa.anchor_bin import pick_anchor_bins
from jettopics.topics.kappa.common_factor import refuse_scaled_counts
from jettopics.topics.kappa.intervals import to_estimate
from jettopics.topics.kappa.kappa_fit import KappaFit, NotApplicableError
from jettopics.topics.kappa.notes import write_notes
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.plateau import with_plateau
from jettopics.topics.kappa.ratio_fit import fit_ratio
from jettopics.topics.kappa.records import InseparableError, KappaEstimate, KappaResult
from jettopics.topics.kappa.roc_fit import fit_roc_slopes
from jettopics.topics.kappa.selection import UsableBins, select_jets
from jettopics.topics.kappa.settings import EstimatorSettings
from jettopics.topics.kappa.skew_normal import fit_skew_normals
from jettopics.topics.kappa.status import judge, sample_fault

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
        settings: Which estimators run, in which range, and which sets the result.
        smeared: Whether the observable carries Gaussian noise. The skew-normal fit then makes two of its
            components normal; the other estimators need not know.
        seed: The same seed gives the same numbers.

    Raises:
        InseparableError: If the samples do not differ significantly, their counts have a common factor, or no
            estimator applies.
        ValueError: If their bins differ.
    """
    given = Pair.of(a, b)
    refuse_scaled_counts(given)
    # The matrices are small, so further BLAS threads would only spin.
    with threadpool_limits(1, user_api="blas"):
        jets = select_jets(given, settings)
        fits, skipped = _run_estimators(jets, settings, smeared, seed)
    shown = {name: fits[name] for name in settings.names if name in fits}
    skipped = {name: skipped[name] for name in settings.names if name in skipped}
    chosen = _choose(shown, skipped, settings)

    swap = not jets.a_is_low
    every = {name: to_estimate(name, fit, swap, seed) for name, fit in fits.items()}
    default = to_estimate(chosen, _with_method_error(chosen, shown, jets.whole), swap, seed)
    estimates = {name: every[name] for name in shown}
    status, reason = judge(jets, default, every)
    notes = list(write_notes(jets, default, estimates))
    if settings.default in skipped:
        notes.append(f"The {settings.default} estimator does not apply, so {chosen} sets the result.")
    return KappaResult(
        default=default,
        estimates=estimates,
        skipped=skipped,
        status=status,
        reason=reason,
        a_is_low=jets.a_is_low,
        separation=jets.separation,
        notes=tuple(notes),
        scan=jets.scan,
        sample_fault=sample_fault(jets),
    )


def irreducibility(quark: Histogram, gluon: Histogram, *, seed: int = 0) -> KappaEstimate:
    """κ_qg (as `kappa_ab`) and κ_gq (as `kappa_ba`) of labelled jets. DEMIX assumes that both are zero.

    Raises:
        InseparableError: If there are too few jets to tell the two apart.
    """
    return estimate_kappas(quark, gluon, seed=seed).default


def _run_estimators(
    jets: UsableBins, settings: EstimatorSettings, smeared: bool, seed: int
) -> tuple[dict[str, KappaFit], dict[str, str]]:
    """The fits of the estimators that apply, and why the others do not.

    Only the ratio fit can tell whether the ratio levels off, so it always runs, and all take its verdict.
    """
    pair = jets.pair
    estimators: dict[str, Callable[[np.random.Generator], KappaFit]] = {
        "skew-normal": lambda rng: fit_skew_normals(pair, settings, smeared, rng),
        "ratio-fit": lambda rng: fit_ratio(pair, jets.ends, rng),
        "roc-fit": lambda rng: fit_roc_slopes(pair, rng),
        "anchor-bin": lambda _: pick_anchor_bins(pair),
    }
    fits, skipped = {}, {}
    for name in dict.fromkeys((*settings.names, "ratio-fit")):
        try:
            fit = jets.for_whole_samples(estimators[name](np.random.default_rng(seed)))
        except NotApplicableError as error:
            skipped[name] = str(error)
            continue
        if (fit.kappa < 1).all():
            fits[name] = fit
        else:
            skipped[name] = "it finds no anchor at which the ratio is below 1"
    return {name: with_plateau(fit, fits.get("ratio-fit"), pair) for name, fit in fits.items()}, skipped


def _choose(fits: dict[str, KappaFit], skipped: dict[str, str], settings: EstimatorSettings) -> str:
    for asked in (settings.estimator, settings.default):
        if asked in fits:
            return str(asked)
    for name in PREFERENCE:
        if name in fits and fits[name].fit.describes_data:
            return name
    reasons = skipped | dict.fromkeys(fits, "it does not describe the data")
    raise InseparableError(
        "κ cannot be estimated: " + "; ".join(f"{name} fails, as {why}" for name, why in reasons.items())
    )


def _with_method_error(chosen: str, fits: dict[str, KappaFit], pair: Pair) -> KappaFit:
    """Adds the part of the spread between estimators that their errors do not explain.

    It is the mean, weighted by precision, of max(0, d² − Var d), where d is an estimator's distance from the
    chosen one. They use the same jets, so Var d follows from the difference of their responses. Models that
    do not describe the data have no vote.
    """

    def propagated(response: np.ndarray) -> np.ndarray:
        return (response**2 * pair.variances).sum(axis=(1, 2))

    own = fits[chosen]
    voters = [other for other in fits.values() if other is own or other.fit.describes_data]
    excess = []
    for other in voters:
        unshared = sum(np.maximum(one.variance - propagated(one.response), 0) for one in (own, other))
        explained = propagated(other.response - own.response) + unshared
        excess.append(np.maximum((other.kappa - own.kappa) ** 2 - explained, 0))
    method = np.average(excess, axis=0, weights=[1 / np.maximum(other.variance, 1e-14) for other in voters])
    return replace(own, systematics=own.systematics | {"method": method})
