"""Why fractions differ from the labels of the very same jets. Nothing here feeds back into a result.

A ladder has a row (f_A, f_B) for each of four steps: by the labels; as the method finds them if both samples hold the
same quark jets and the same gluon jets (reducibility); if each holds its own (sample dependence); and with the
unlabelled jets too. What labels do not tell is NaN.
"""

import numpy as np

from .bands import band_weights
from .demixing import Topics
from .formulas import fractions
from .mixture import ALL, KINDS, Mixture

CAUSES = ("reducibility", "sample_dependence", "unlabelled", "fit")
# An anchor is taken as the outermost jets of the sample that is richer there: this many, within these shares of it.
ANCHOR_JETS, ANCHOR_SHARES = 1000, (0.005, 0.1)


def jets_by_kind(sample: Mixture, region: np.ndarray | None = None) -> np.ndarray:
    """The summed weights of its quark jets, its gluon jets and all its jets, in a region of bins or altogether."""
    if not all(map(sample.has, KINDS)):
        return np.full(3, np.nan)
    sums = np.array([sample.parts[kind, None].sums.value for kind in (*KINDS, ALL)])
    return sums[:, -1] if region is None else sums[:, :-1] @ region


def labelled_fractions(a: Mixture, b: Mixture) -> np.ndarray:
    quark, gluon, _ = np.transpose([jets_by_kind(a), jets_by_kind(b)])
    return quark / (quark + gluon)


def ratio_steps(a: Mixture, b: Mixture, region: np.ndarray) -> np.ndarray:
    """p_B / p_A in a region of bins, at the last three steps. The common jets are A's quarks and B's gluons."""
    f_a, f_b = labelled_fractions(a, b)
    (quark_a, gluon_a, all_a), (quark_b, gluon_b, all_b) = (
        jets_by_kind(side, region) / jets_by_kind(side) for side in (a, b)
    )
    above = [f_b * quark_a + (1 - f_b) * gluon_b, f_b * quark_b + (1 - f_b) * gluon_b, all_b]
    below = [f_a * quark_a + (1 - f_a) * gluon_b, f_a * quark_a + (1 - f_a) * gluon_a, all_a]
    return np.divide(above, below)


@np.errstate(all="ignore")
def anchor_ladder(for_ab: Topics, for_ba: Topics) -> np.ndarray:
    """The ladder of two anchors, which may be those of different observables."""

    def at_anchor(found: Topics, rich: Mixture, low: bool) -> np.ndarray:
        depth = np.clip(ANCHOR_JETS / rich.effective_jets(), *ANCHOR_SHARES)
        return ratio_steps(found.a, found.b, band_weights(rich, (-1, depth) if low else (1 - depth, 2)))

    kappa_ab = 1 / at_anchor(for_ab, for_ab.b, not for_ab.kappas.a_is_low)
    kappa_ba = at_anchor(for_ba, for_ba.a, for_ba.kappas.a_is_low)
    return np.vstack([labelled_fractions(for_ba.a, for_ba.b), np.transpose(fractions(kappa_ab, kappa_ba))])


def distance_by_cause(ladder: np.ndarray, found: np.ndarray) -> dict[str, dict[str, float]]:
    """For "a" and "b", what each cause adds to the labels' fraction. `fit` is the rest of the way to `found`."""
    if not np.isfinite(ladder).all():
        return {}
    parts = np.diff(np.vstack([ladder, found]), axis=0).T.tolist()
    return {role: dict(zip(CAUSES, own, strict=True)) for role, own in zip("ab", parts, strict=True)}
