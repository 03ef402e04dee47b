"""Whether two samples differ at all, and which lies lower."""

import numpy as np
import scipy

from jettopics.topics.kappa.pair import Pair


def measure_separation(pair: Pair) -> tuple[float, bool]:
    """The significance of the difference in σ, and whether the first sample is the lower one.

    Two tests share the chance of a false alarm: the shift of the mean rank, which is the more powerful for
    mixtures of a low and a high topic, and a χ² over coarse bins, which sees any other difference.
    """
    smaller = pair.counts.sum(axis=1).min()
    bins = pair.merged(min_jets=10 * pair.counts.sum() / max(smaller, 1), min_width=0.4)
    if bins.size < 2:
        return 0.0, True
    shares = bins.values / bins.totals
    difference = shares[0] - shares[1]
    normalising = np.eye(bins.size) - bins.pooled[:, None]
    response = np.stack([normalising / bins.totals[0], -normalising / bins.totals[1]], axis=1)
    covariance = bins.propagate(response, bins.totals * bins.pooled)

    shift = bins.quantiles @ difference / np.sqrt(max(bins.quantiles @ covariance @ bins.quantiles, 1e-300))
    # The differences sum to zero, so one of them says nothing new.
    kept = np.arange(bins.size) != np.argmax(bins.pooled)
    chi2 = (
        difference[kept] @ np.linalg.pinv(covariance[np.ix_(kept, kept)], hermitian=True) @ difference[kept]
    )
    dof = bins.size - 1
    p_value = scipy.special.chdtrc(dof, max(chi2, 0))
    # Where the p-value underflows, its leading behaviour is accurate enough.
    log_p_chi2 = np.log(p_value) if p_value > 0 else (dof - chi2 + dof * np.log(chi2 / dof)) / 2
    log_p = min(np.log(2) + min(log_p_chi2, np.log(2) + scipy.special.log_ndtr(-abs(shift))), 0)
    return float(abs(scipy.special.ndtri_exp(log_p - np.log(2)))), bool(shift <= 0)
