"""A system's fractions from its baseline's, by two routes to the one number that is then missing.

That number is ρ = R_A / R_B. The yields measure it directly. And since both samples' quarks are suppressed alike,
it is also the factor by which the medium raises p_B / p_A in the quark anchor.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from ..bands import FEWEST_JETS, blurring, log_band_ratios
from ..mixture import MixturePair
from ..uncertain import Assumption, Uncertain, joined, propagate
from .formulas import quenched, suppression_ratio
from .ladder import from_own_labels, linked_ladder
from .records import Fractions, Routes, UnlinkedError
from .smoothing import smoothed

# The gluons of γ+jet have a harder spectrum than those of dijets, and so another r. The error of ln(r_A / r_B) is this
# share of ln r, within these limits.
UNLIKE_SHARE, UNLIKE_LIMITS = 0.5, (0.15, 0.4)
# r of a subtracted background by itself, which moves the steeper gluon spectrum further up.
BACKGROUND = Uncertain(np.ones(1)) + Uncertain.assumed(Assumption("background"), 0.1, 0.1)
# The expected dr / d ln pT. The measured R_AA of jets changes by about this much.
RATIO_SLOPE = Uncertain.assumed(Assumption("smoothness"), 0.1, 0.1)
# The error of ln ρ from the anchor, whose band is not equally pure in both systems.
ANCHOR_ERROR = 0.03
# An anchor that noise may have moved by more than this is not used.
MOST_BLURRING = 0.15
# Beyond the first of these, in σ, the routes' distance enters the errors. Beyond the second (p = 0.01) the test fails.
SUSPECT, FAILED = 2.0, 2.58
SECOND_TEST = 5
# The least r: the formulas need gluons to be left.
LEAST_RATIO = 0.01


def yield_route(
    system: Sequence[MixturePair],
    baseline: Sequence[MixturePair],
    scale: float,
    error: float,
    owner: Hashable,
) -> Uncertain:
    """ln ρ = ln[(N_A / N_B) / (N_A / N_B)_baseline] in each bin. `scale` turns that into a ratio of cross-sections."""

    def log_rho(*sides: np.ndarray) -> np.ndarray:
        return np.log(scale * sides[0] * sides[3] / (sides[1] * sides[2]))

    bins = [
        propagate(log_rho, *(side.jets() for side in (*own, *theirs)))
        if min(side.effective_jets() for side in (*own, *theirs)) >= FEWEST_JETS / 10
        else Uncertain(np.array([np.nan]))
        for own, theirs in zip(system, baseline, strict=True)
    ]
    return joined(bins) + Uncertain.assumed(Assumption("normalisation", owner), error, error)


def anchor_route(
    system: Sequence[MixturePair], baseline: Sequence[MixturePair], owner: Hashable
) -> Uncertain:
    """ln ρ = ln[(p_B / p_A) / (p_B / p_A)_baseline] among the jets of low multiplicity, in each bin.

    Raises:
        UnlinkedError: If noise blurs the anchor.
    """
    found = propagate(np.subtract, *(log_band_ratios(pairs, low=True) for pairs in (system, baseline)))
    if not len(known := np.flatnonzero(np.isfinite(found.value))):
        raise UnlinkedError("there are too few jets")
    precision = 1 / np.diag(found[known].stat_covariance()).clip(1e-12)
    blur = np.average([blurring(system[at], baseline[at]) for at in known.tolist()], weights=precision)
    if not blur <= MOST_BLURRING:
        raise UnlinkedError("the multiplicity is far more blurred than the baseline's, as by a background")
    return found + Uncertain.assumed(
        Assumption("quark anchor", owner), ANCHOR_ERROR, np.hypot(ANCHOR_ERROR, blur)
    )


def _combined(routes: Sequence[Uncertain]) -> Uncertain:
    """The generalised least-squares mean of the routes in each bin, (Dᵀ V⁻¹ D)⁺ Dᵀ V⁻¹ y."""
    both = propagate(lambda *parts: np.hstack(parts), *routes)
    known = np.flatnonzero(np.isfinite(both.value))
    design = np.tile(np.eye(len(routes[0].value)), (len(routes), 1))[known]
    weighted = design.T @ np.linalg.pinv(both[known].covariance(), hermitian=True)
    mean = np.linalg.pinv(weighted @ design, hermitian=True) @ weighted
    found = both[known].linear(lambda rows: rows @ mean.T)
    return replace(found, value=np.where(design.any(axis=0), found.value, np.nan))


def _tension(yields: Uncertain, anchor: Uncertain) -> float | None:
    """How many σ ln ρ from the anchor lies above that from the yields.

    That is their mean distance over its error towards zero; or, if it says more, how far the bins scatter about it.
    """
    differences = propagate(np.subtract, anchor, yields)
    if not len(known := np.flatnonzero(np.isfinite(differences.value))):
        return None
    differences = differences[known]
    precision = 1 / (np.diag(differences.stat_covariance()) + (ANCHOR_ERROR / 2) ** 2)
    mean = differences.linear(lambda rows: rows @ precision[:, None] / precision.sum()).quantity()
    pull = mean.value / (mean.value - mean.low if mean.value > 0 else mean.high - mean.value)
    if len(known) > 1:
        chance = scipy.special.chdtrc(len(known) - 1, precision @ (differences.value - mean.value) ** 2)
        # Being a second test, the scatter has to be that much rarer.
        pull = np.copysign(
            max(abs(pull), -scipy.special.ndtri(np.clip(SECOND_TEST * chance, 1e-300, 1) / 2)), pull
        )
    return float(pull)


def link(
    base: Fractions,
    system: Sequence[MixturePair],
    baseline: Sequence[MixturePair],
    places: np.ndarray,
    *,
    scale: float | None,
    normalisation_error: float = 0.0,
    use_anchor: bool = True,
    other_background: bool = False,
    owner: Hashable = None,
) -> Fractions:
    """The fractions and r of a system in each pT bin.

    Args:
        base: The baseline's fractions.
        system: The system's samples in each bin, by their multiplicity, with matched spectra.
        baseline: The same of the baseline.
        places: The mean ln pT of each bin.
        scale: (u_A / u_B) / (u_A / u_B)_baseline, with u the cross-section of a unit weight. None if the yields
            cannot be used.
        normalisation_error: The relative error of `scale`.
        use_anchor: Whether the quark anchor may be used.
        other_background: Whether only one of the systems has a background.
        owner: What tells this system's own errors from another's.

    Raises:
        UnlinkedError: If neither route applies.
    """
    yields = None if scale is None else yield_route(system, baseline, scale, normalisation_error, owner)
    anchor, notes = None, []
    try:
        anchor = anchor_route(system, baseline, owner) if use_anchor else None
    except UnlinkedError as error:
        notes.append(f"The quark anchor is not used, since {error}.")
    if not (routes := [route for route in (yields, anchor) if route and np.isfinite(route.value).any()]):
        raise UnlinkedError(" ".join(notes) or "There are too few jets.")

    log_rho, tension, doubts = _combined(routes), None, []
    unlike = _unlike(suppression_ratio(base.a.value, base.b.value, np.exp(log_rho.value)))

    def ratio_of(log_rho: Uncertain) -> Uncertain:
        return propagate(suppression_ratio, base.a, base.b, propagate(np.exp, log_rho), unlike)

    if yields and anchor and (tension := _tension(yields, anchor)):
        if abs(tension) > SUSPECT:
            # Either route may be the wrong one, so the error reaches both.
            reach = np.nan_to_num([np.abs(route.value - log_rho.value) for route in routes]).max(axis=0)
            log_rho += Uncertain.assumed(Assumption("distance of the routes", owner), reach, reach)
        if abs(tension) > FAILED:
            factors = ", ".join(
                f"{factor:.2f}" for factor in np.exp(anchor.value - yields.value) if factor > 0
            )
            doubts.append(
                f"The yields and the quark anchor disagree by {abs(tension):.1f}σ: the anchor asks for {factors} "
                "times the yields' R_A/R_B. Check the normalisation of all four samples "
                "(luminosity, initial_state), and the matching."
            )
    ratio = smoothed(ratio_of(log_rho), places, RATIO_SLOPE)
    if (ratio.value < LEAST_RATIO).any():
        doubts.append("No suppression of the gluons explains how much more sample B is suppressed than A.")
        ratio = replace(ratio, value=np.maximum(ratio.value, LEAST_RATIO))
    found = _quenched(base, propagate(np.multiply, ratio, unlike), ratio)
    if other_background:
        # The background's own r is then part of what was measured, and the medium's is that much less certain.
        found = _quenched(found, BACKGROUND, BACKGROUND)
    return replace(
        found,
        status="unreliable" if doubts else base.status,
        reason=" ".join(filter(None, [*doubts, base.reason])) or None,
        details=tuple(notes),
        routes=Routes(ratio, yields and ratio_of(yields), anchor and ratio_of(anchor), tension),
        ladder=[
            linked_ladder(steps, own, theirs, scale)
            for steps, own, theirs in zip(base.ladder, system, baseline, strict=False)
        ],
    )


def carry_over(base: Fractions, system: Sequence[MixturePair]) -> Fractions:
    """The fractions of the baseline's own jets in a subtracted background: the same, less certain."""
    ladder = [from_own_labels(steps, own) for steps, own in zip(base.ladder, system, strict=False)]
    return replace(_quenched(base, BACKGROUND, BACKGROUND), ladder=ladder)


def _unlike(ratios: np.ndarray) -> Uncertain:
    """r_A / r_B, which is taken to be 1."""
    error = np.clip(UNLIKE_SHARE * abs(np.log(max(np.nanmedian(ratios), LEAST_RATIO))), *UNLIKE_LIMITS)
    return propagate(np.exp, Uncertain.assumed(Assumption("one r"), error, error))


def _quenched(base: Fractions, in_a: Uncertain, in_b: Uncertain) -> Fractions:
    """The fractions for these r in A and in B."""
    a, b = (
        propagate(lambda f, r: quenched(f, r.clip(0)), *side) for side in ((base.a, in_a), (base.b, in_b))
    )
    return Fractions(a, b, base.status, base.reason)
