"""The shared skew-normals, their prior and their Poisson likelihood."""

import numpy as np
import scipy

from jettopics.topics.kappa.kappa_fit import NotApplicableError
from jettopics.topics.kappa.pair import Pair

# As in arXiv:2204.00641.
COMPONENTS, MAX_SKEW = 4, 20.0
# The time goes as the number of bins, and finer ones show four skew-normals nothing new.
MAX_BINS = 200
# Two samples in this many bins leave the 18 parameters a dozen degrees of freedom.
MIN_FILLED_BINS = 15
# The far end of the range of each κ is the last bin in which both samples hold more jets than this.
WELL_FILLED = 30
# Keeps the likelihood finite where no component reaches, in jets per bin.
FLOOR = 1e-9


class SkewNormalModel:
    """p_M(x) = Σ_k α_Mk SN(x; μ_k, σ_k, s_k) for M = A, B, as in arXiv:2204.00641.

    A row of parameters holds four μ, four σ, the asinh of the free s, and for each sample three shares: each
    component takes its share of what those before it left, so the prior is a box. x is in units of the
    pooled standard deviation. A smeared fit fixes two of the s at zero.
    """

    def __init__(self, pair: Pair, smeared: bool) -> None:
        if pair.unfolded:
            raise NotApplicableError("it needs counts of jets, not unfolded values")
        self.bins = bins = _fit_bins(pair)
        self.fitted = _with_margin((bins.values != 0).any(axis=0))
        self.scales = bins.scales[:, self.fitted]
        self.counts = _without_negatives(bins.values[:, self.fitted]) / self.scales
        if np.count_nonzero(self.counts.sum(axis=0)) < MIN_FILLED_BINS:
            raise NotApplicableError(f"it needs at least {MIN_FILLED_BINS} filled bins")
        well_filled = np.flatnonzero((self.counts > WELL_FILLED).all(axis=0))
        if well_filled.size == 0:
            raise NotApplicableError(f"no bin holds over {WELL_FILLED} jets of both samples")
        filled = np.flatnonzero(self.counts.any(axis=0))
        self.ranges = (slice(well_filled[0], filled[-1] + 1), slice(filled[0], well_filled[-1] + 1))

        centres = (bins.edges[:-1] + bins.edges[1:]) / 2
        self.mean = bins.pooled @ centres
        self.spread = np.sqrt(bins.pooled @ (centres - self.mean) ** 2)
        self.centres = centres[self.fitted]
        self.x = (self.centres - self.mean) / self.spread
        # The shapes are those of the whole samples, but bins that were left out expect nothing.
        widths = np.bincount(bins.owner, np.diff(bins.input_edges) * bins.input_used)[self.fitted]
        self.used = widths > 0
        self.exposure = (bins.totals + bins.left_out) * widths / self.spread / self.scales
        self.saturated = (scipy.special.xlogy(self.counts, self.counts) - self.counts).sum()

        self.skewed = 2 if smeared else COMPONENTS
        self.skews = slice(2 * COMPONENTS, 2 * COMPONENTS + self.skewed)
        self.shares = slice(self.skews.stop, None)
        self.low, self.high = self._bounds(centres)

    def _bounds(self, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The paper's bounds for a multiplicity, widened where the data need it; else the data's own."""
        first, last = centres[np.searchsorted(np.cumsum(self.bins.pooled), [0.001, 0.99])]
        if np.allclose(np.diff(self.bins.edges), 1):
            locations, scales = (min(first, 0), max(last, 60)), (1, max(15, 1.4 * self.spread))
        else:
            locations = (first - self.spread / 2, last + self.spread)
            narrowest = np.clip(np.median(np.diff(self.centres)), 0.1 * self.spread, 0.5 * self.spread)
            scales = (narrowest, 1.6 * self.spread)
        limits = [
            (np.array(locations) - self.mean) / self.spread,
            np.array(scales) / self.spread,
            np.arcsinh([-MAX_SKEW, MAX_SKEW]),
            np.array([0, 1]),
        ]
        low, high = np.repeat(limits, [COMPONENTS, COMPONENTS, self.skewed, 2 * (COMPONENTS - 1)], axis=0).T
        return low, high

    def _shapes(self, params: np.ndarray) -> np.ndarray:
        """(rows, components, 3) the μ, σ and s of each component."""
        shapes = np.zeros((len(params), COMPONENTS, 3))
        shapes[..., 0] = params[:, :COMPONENTS]
        shapes[..., 1] = params[:, COMPONENTS : 2 * COMPONENTS]
        shapes[:, : self.skewed, 2] = np.sinh(params[:, self.skews])
        return shapes

    def _weights(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(rows, 2, components) the α, and what was left for each component to take its share of."""
        taken = np.ones((len(params), 2, COMPONENTS))
        taken[..., :-1] = params[:, self.shares].reshape(-1, 2, COMPONENTS - 1)
        left = np.ones_like(taken)
        for component in range(1, COMPONENTS):
            left[..., component] = left[..., component - 1] * (1 - taken[..., component - 1])
        return taken * left, left

    def _components(self, shapes: np.ndarray) -> np.ndarray:
        from jettopics.topics.kappa.skew_normal.kernels import TABLES, skew_normals

        heights = np.empty((len(shapes), COMPONENTS, self.x.size))
        skew_normals(shapes.reshape(-1, 3), self.x, TABLES, heights.reshape(-1, self.x.size))
        return heights

    def expected(self, params: np.ndarray) -> np.ndarray:
        """(rows, 2, bins) the expected effective counts."""
        return self._mix(self._weights(params)[0], self._components(self._shapes(params)))

    def _mix(self, weights: np.ndarray, components: np.ndarray) -> np.ndarray:
        expected = weights @ components
        expected *= self.exposure
        expected += FLOOR
        return expected

    def cost(self, expected: np.ndarray) -> np.ndarray:
        """Half the Poisson deviance, Σ [μ − n + n ln(n/μ)], of each row."""
        flat = expected.reshape(len(expected), self.counts.size)
        return self.saturated + flat.sum(axis=1) - np.log(flat) @ self.counts.ravel()

    def log_posterior(self, params: np.ndarray) -> np.ndarray:
        """The log-probability of each row, with a prior that is flat in μ, σ, s and α."""
        inside = ((params > self.low) & (params < self.high)).all(axis=1)
        params = params[inside]
        weights, left = self._weights(params)
        prior = left[..., :-1].prod(axis=(1, 2)) * np.cosh(params[:, self.skews]).prod(axis=1)
        expected = self._mix(weights, self._components(self._shapes(params)))
        log_posterior = np.full(inside.size, -np.inf)
        log_posterior[inside] = np.log(prior) - self.cost(expected)
        return log_posterior

    def objective(
        self, params: np.ndarray, _rows: object = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cost, its gradient and the Fisher information of each row."""
        shapes, (weights, left) = self._shapes(params), self._weights(params)
        components = self._components(shapes)
        expected = self._mix(weights, components)
        location, scale, skew = (shapes[..., column, None] for column in range(3))
        z = (self.x - location) / scale
        edge = np.exp(-np.minimum(z * z * (1 + skew**2) / 2, 60)) / (np.pi * scale)
        by_location = (z * components - skew * edge) / scale
        by_shape = (by_location, z * by_location - components / scale, z * edge * np.sqrt(1 + skew**2))

        jacobian = np.zeros((len(params), params.shape[1], 2, self.x.size))
        for kind, (derivative, count) in enumerate(
            zip(by_shape, (COMPONENTS, COMPONENTS, self.skewed), strict=True)
        ):
            block = jacobian[:, kind * COMPONENTS : kind * COMPONENTS + count]
            np.multiply(weights.swapaxes(1, 2)[:, :count, :, None], derivative[:, :count, None], out=block)
        for sample in (0, 1):
            rest = components[:, -1]
            for component in reversed(range(COMPONENTS - 1)):
                column = self.shares.start + sample * (COMPONENTS - 1) + component
                change = components[:, component] - rest
                jacobian[:, column, sample] = left[:, sample, component, None] * change
                rest = rest + params[:, column, None] * change
        # Far below the data, the observed curvature n/μ² is a better guide than the expected 1/μ.
        root = np.sqrt(np.maximum(expected, self.counts / 4)) / expected
        jacobian *= (self.exposure * root)[:, None]
        flat = jacobian.reshape(len(params), params.shape[1], -1)
        residual = ((1 - self.counts / expected) / root).reshape(len(params), -1, 1)
        return self.cost(expected), (flat @ residual)[..., 0], flat @ flat.swapaxes(1, 2)

    def ratios(self, expected: np.ndarray) -> np.ndarray:
        """(rows, bins) the fitted p_A/p_B."""
        shares = expected * self.scales / self.bins.totals
        return np.where(self.used, shares[:, 0] / shares[:, 1], 1)

    def kappas(self, expected: np.ndarray, ranges: tuple[slice, slice] | None = None) -> np.ndarray:
        """(rows, 2) the minima of the fitted ratio and of its inverse."""
        ratios, (first, second) = self.ratios(expected), ranges or self.ranges
        return np.column_stack([ratios[:, first].min(axis=1), 1 / ratios[:, second].max(axis=1)])


def _fit_bins(pair: Pair) -> Pair:
    """Joins neighbours where the bins are far finer than the model can use."""
    filled = np.count_nonzero(pair.input_filled)
    return pair.merged_at(np.arange(0, pair.size, -(-filled // MAX_BINS)))


def _with_margin(filled: np.ndarray) -> slice:
    """The filled bins and a few empty ones to either side, which hold the model's tails down."""
    first, last = np.flatnonzero(filled)[[0, -1]]
    margin = (last - first) // 20 + 1
    return slice(max(first - margin, 0), min(last + 1 + margin, filled.size))


def _without_negatives(values: np.ndarray) -> np.ndarray:
    """A negative sum of weights has no Poisson likelihood, so it is set against the next bins."""
    running = np.clip(np.maximum.accumulate(values.cumsum(axis=1), axis=1), 0, values.sum(axis=1)[:, None])
    return np.diff(running, axis=1, prepend=0)
