"""The topics' spectra, and their nuclear modification factors."""

from __future__ import annotations

from collections.abc import Sequence

from jettopics.topics import Quantity

from ..results import Raa, Result, Spectrum, Suppression
from .linear import complement, product, propagated
from .modification import comparisons


def with_spectra(result: Result) -> Result:
    """Adds dσ/dpT = σ / ΔpT of each sample, and its shares f and 1 − f."""
    spectra = {}
    for role, given, fraction in (("a", result.a, result.fraction_a), ("b", result.b, result.fraction_b)):
        if result.pt and given and given.cross_section and fraction:
            sigma, width = given.cross_section, result.pt[1] - result.pt[0]
            whole = propagated(sigma.value / width, [(1 / width, sigma)])
            quark_like, gluon_like = (
                propagated(whole.value * share.value, [(share.value, whole), (whole.value, share)])
                for share in (fraction, complement(fraction))
            )
            spectra[role] = Spectrum(all=whole, quark_like=quark_like, gluon_like=gluon_like)
        elif result.pt and given and given.cross_section:
            width = result.pt[1] - result.pt[0]
            spectra[role] = Spectrum(
                all=propagated(given.cross_section.value / width, [(1 / width, given.cross_section)])
            )
    return result.model_copy(update={"spectra": spectra})


def nuclear_modifications(results: Sequence[Result], baselines: Sequence[str]) -> list[Raa]:
    """R_AA of sample B wherever both cross-sections are known. Those of PbPb are per nucleon collision."""
    found = []
    for result, base, entry in comparisons(results, baselines):
        if not (result.b and base.b):
            found.append(Raa(**entry))
        elif result.b.cross_section and base.b.cross_section:
            whole = product((result.b.cross_section, 1), (base.b.cross_section, -1))
            labelled = [side.truth.fraction_b if side.truth else None for side in (result, base)]
            topics = _suppression(whole, result.fraction_b, base.fraction_b)
            found.append(Raa(**entry, all=whole, topics=topics, truth=_suppression(whole, *labelled)))
    return found


def _suppression(whole: Quantity, f: Quantity | None, f0: Quantity | None) -> Suppression | None:
    """R_q = R f / f₀ and R_g = R (1 − f) / (1 − f₀), for the quark shares f and, in the baseline, f₀.

    The yield R cancels in R_g / R_q, and the shares move R_q and R_g in opposite directions.
    """
    if not (f and f0 and 0 < f.value < 1 and 0 < f0.value < 1):
        return None
    quark = product((whole, 1), (f, 1), (f0, -1))
    gluon = product((whole, 1), (complement(f), 1), (complement(f0), -1))
    value = gluon.value / quark.value
    ratio = propagated(value, [(value / (share.value * (1 - share.value)), share) for share in (f, f0)])
    relative_covariance = (whole.error / whole.value) ** 2 - sum(
        share.error**2 / (share.value * (1 - share.value)) for share in (f, f0)
    )
    correlation = relative_covariance * quark.value * gluon.value / (quark.error * gluon.error)
    return Suppression(quark=quark, gluon=gluon, ratio=ratio, correlation=correlation)
