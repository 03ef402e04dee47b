"""A system's sums as the mixtures and cross-sections of one pT bin."""

from dataclasses import replace
from functools import partial

import numpy as np

from jettopics.topics import Mixture, Uncertain

from ..filling.sums import SystemSums
from ..planning.records import SystemPlan


def mixtures_of(
    sums: SystemSums, pt_bin: int, block: str, purity: float, training: int = 0, *, trimmed: bool = True
) -> dict[str, Mixture]:
    """The samples of one pT bin, with the sideband subtracted from A.

    With `trimmed`, jets keep only the bins that they reach.
    """
    mixtures = {
        role: [one.sums, *one.retrained][training].mixture(pt_bin, block)
        for role, one in sums.samples.items()
    }
    if "sideband" in mixtures and mixtures["sideband"].has():
        mixtures["a"] = mixtures["a"].purified(mixtures["sideband"], purity)
    if trimmed and sums.samples["a"].outline and all(mixture.has() for mixture in mixtures.values()):
        a, b = mixtures["a"].histogram(), mixtures["b"].histogram()
        first, last = np.flatnonzero(a.variances + b.variances)[[0, -1]]
        mixtures = {role: mixture.rebinned(a.edges[first : last + 2]) for role, mixture in mixtures.items()}
    return mixtures


def picobarn(system: SystemPlan, sums: SystemSums, role: str) -> float | None:
    """The cross-section that a weight of 1 stands for."""
    return system.picobarn.get(role) or sums.samples[role].picobarn


def cross_sections(
    system: SystemPlan, sums: SystemSums, pt_bin: int, a: Mixture, b: Mixture, swapped: bool
) -> dict[str, Uncertain]:
    """Those of A and B that are known, in pb, without the weights that match the spectra."""
    return {
        role: replace(jets.jets(), shifts={}).linear(
            partial(np.multiply, unit * sums.samples[given].unmatching[pt_bin])
        )
        for role, given, jets in zip("ab", "ba" if swapped else "ab", (a, b), strict=True)
        if (unit := picobarn(system, sums, given)) and jets.has()
    }
