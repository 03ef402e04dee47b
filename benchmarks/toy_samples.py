"""Pairs of mixed samples with known κ, for benchmarks/toys.py.

Every toy draws its own shapes and fractions, so a row of the table describes a family and not one example.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from jettopics.topics.histogram import Histogram

EDGES = np.arange(-100, 301) - 0.5
N = np.arange(-100, 300)
# The true ratio has levelled off if, in the outermost jets of both samples together, it is this close to κ.
OUTERMOST_JETS, LEVEL_GAP = 50, 0.02
# Weights, and the share of the jets that carry each.
WEIGHTS = {
    "counts": ([1], [1]),
    "smeared": ([1], [1]),
    "weighted": ([1, 2, 5, 10], [0.95, 0.025, 0.015, 0.01]),
    "signed": ([1, -1], [0.9, 0.1]),
}
SMEARING = 6.0


def weight_classes(distribution):
    """A continuous distribution of weights as narrow classes."""
    edges = np.geomspace(1e-3, 1e7, 140)
    return np.sqrt(edges[1:] * edges[:-1]), -np.diff(distribution.sf(edges))


# The first leaves a tenth of the jets as effective ones. The second has no finite variance, and is unseen.
HEAVY_WEIGHTS = {
    "log-normal weights": weight_classes(stats.lognorm(1.5)),
    "Pareto weights": weight_classes(stats.pareto(1.5)),
}


def binned(distribution, edges=EDGES):
    """Bin shares that stay accurate far into both tails."""
    below = distribution.cdf(edges)
    return np.where(below[1:] < 0.5, np.diff(below), -np.diff(distribution.sf(edges)))


def located(shape, mean, width):
    """Bin shares of a shape, moved and stretched to the given mean and standard deviation."""
    return binned(shape, (EDGES - mean) / width * shape.std() + shape.mean())


# Each family gives a low and a high topic that lie about `gap` of their widths apart.
def normal(gap, rng):
    widths = 6, 6 * rng.uniform(1, 1.25)
    return binned(stats.norm(25, widths[0])), binned(stats.norm(25 + gap * np.mean(widths), widths[1]))


def negative_binomial(gap, rng):
    shape = rng.uniform(10, 40)
    means = 18, 18 * np.exp(gap * np.sqrt(1 / 26 + 1 / shape))
    return tuple(stats.nbinom.pmf(N, shape, shape / (shape + mean)) for mean in means)


def log_normal(gap, rng):
    width = rng.uniform(0.2, 0.3)
    return tuple(binned(stats.lognorm(width, scale=18 * np.exp(shift * width))) for shift in (0, gap))


def skew_normal(gap, rng):
    low, high = (stats.skewnorm(rng.uniform(1, 3)) for _ in range(2))
    return located(low, 20, 6), located(high, 20 + 7 * gap, 8)


def beta(gap, rng):
    """Bounded topics: each has a region to itself."""
    shape = stats.beta(rng.uniform(2, 4), rng.uniform(3, 6))
    return located(shape, 22, 8), located(shape, 22 + 6 * gap, 8)


def weibull(gap, rng):
    shape = rng.uniform(3, 5)
    return tuple(
        binned(stats.weibull_min(shape, scale=22 * np.exp(1.2 * shift / shape))) for shift in (0, gap)
    )


def triangle(gap, rng):
    low, high = (stats.triang(rng.uniform(0.2, 0.7)) for _ in range(2))
    return located(low, 25, 8), located(high, 25 + 6 * gap, 9)


def two_humps(gap, rng):
    share, apart = rng.uniform(0.3, 0.7), rng.uniform(8, 14)
    return tuple(
        share * binned(stats.norm(mean, 4)) + (1 - share) * binned(stats.norm(mean + apart, 5))
        for mean in (18, 18 + 6.5 * gap)
    )


def logistic(gap, rng):
    """Exponential tails: the topics are not mutually irreducible, and the ratio levels off short of them."""
    width = rng.uniform(5, 8)
    return located(stats.logistic(), 30, width), located(stats.logistic(), 30 + gap * width, width)


def binomial(gap, rng):
    trials = rng.integers(25, 60)
    return tuple(stats.binom.pmf(N, trials, 0.3 + shift * 0.48 / np.sqrt(trials)) for shift in (0, gap))


def trapezoid(gap, rng):
    low, high = (stats.trapezoid(rng.uniform(0.1, 0.4), rng.uniform(0.5, 0.9)) for _ in range(2))
    return located(low, 25, 7), located(high, 25 + 6.5 * gap, 9)


def gumbel(gap, rng):
    width = rng.uniform(4, 6)
    return located(stats.gumbel_r(), 20, width), located(
        stats.gumbel_r(), 20 + 1.3 * gap * width, 1.6 * width
    )


# The estimators were developed on the first set. Nothing in them was chosen by looking at the second.
DESIGN = {
    family.__name__: family
    for family in (normal, negative_binomial, log_normal, skew_normal, beta, triangle, two_humps)
}
UNSEEN = {family.__name__: family for family in (weibull, logistic, binomial, trapezoid, gumbel)}
FAMILIES = DESIGN | UNSEEN


# Each foreign population is a shape along `depth`, the distance outwards from where 0.1% of the jets remain.
def spike(depth, rng):
    return 1.0 * (depth == rng.integers(0, 15))


def bump(depth, rng):
    return stats.norm.pdf(depth, rng.uniform(0, 10), rng.uniform(1, 4))


def shelf(depth, rng):
    return 1.0 * ((depth > -10) & (depth < rng.uniform(5, 30)))


def ramp(depth, rng):
    """Like noise above a threshold: it starts abruptly, and dies away under the topics."""
    start = rng.uniform(2, 12)
    return np.exp(np.minimum(depth - start, 0) / rng.uniform(2, 6)) * (depth <= start)


def overlap(depth, rng):
    """A bump that lies mostly under the topics."""
    return stats.norm.pdf(depth, rng.uniform(-8, -2), rng.uniform(1.5, 4))


def wedge(depth, rng):
    """It starts abruptly under the topics, and thins out linearly beyond them."""
    start = rng.uniform(-8, 0)
    return (depth >= start) * np.maximum(rng.uniform(10, 25) - depth, 0)


def comb(depth, rng):
    """Several spikes, like placeholders from different steps of a reconstruction."""
    return 1.0 * np.isin(depth, rng.integers(-3, 20, 3))


FOREIGN = {shape.__name__: shape for shape in (spike, bump, shelf, ramp, overlap, wedge, comb)}
FAULTS = (*FOREIGN, *HEAVY_WEIGHTS)
# These were used in development, and the others were not.
DESIGN_FAULTS = ("spike", "bump", "shelf", "ramp", "overlap", "log-normal weights")


def contaminated(shares, shape, rng):
    """0.1 to 2% of A, of B or of both are replaced by foreign jets, at the low or the high end."""
    step = rng.choice([1, -1])
    edge = N[::step][np.searchsorted(shares.mean(axis=0)[::step].cumsum(), 1e-3)]
    foreign = FOREIGN[shape](step * (edge - N), rng)
    amounts = np.exp(rng.uniform(np.log(0.001), np.log(0.02), 2)) * [[1, 0], [0, 1], [1, 1]][rng.integers(3)]
    return (1 - amounts[:, None]) * shares + amounts[:, None] * foreign / foreign.sum()


@dataclass(frozen=True)
class Toy:
    a: Histogram
    b: Histogram
    kappa: np.ndarray
    levels_off: np.ndarray


def make_toy(family: str, jets: int, kind: str, rng: np.random.Generator) -> Toy:
    """Two samples of about `jets` jets each; `kind` is a key of WEIGHTS, or one of FAULTS.

    The true κ are those of the samples without their foreign jets.
    """
    topics = np.array(FAMILIES[family](rng.uniform(0.9, 2.8), rng))
    if kind == "smeared":
        topics = gaussian_filter1d(topics, SMEARING, axis=1, mode="constant", truncate=12)
    fractions = np.array([[rng.uniform(0.65, 0.92)], [rng.uniform(0.2, 0.45)]])
    shares = fractions * topics[0] + (1 - fractions) * topics[1]
    shares /= shares.sum(axis=1, keepdims=True)

    support = shares[:, shares.min(axis=0) > 1e-25]
    ratio = support[0] / support[1]
    kappa = np.array([ratio.min(), 1 / ratio.max()])
    outermost = []
    for inwards in (support[::-1, ::-1], support):
        running = inwards.cumsum(axis=1)
        own, other = running[:, np.searchsorted(jets * running.sum(axis=0), OUTERMOST_JETS)]
        outermost.append(other / own)

    if kind in FOREIGN:
        shares = contaminated(shares, kind, rng)
    classes = (WEIGHTS | HEAVY_WEIGHTS).get(kind, WEIGHTS["counts"])
    weights, weight_shares = (np.array(column)[:, None, None] for column in classes)
    counts = rng.poisson(jets * weight_shares * shares)
    values, variances = (weights * counts).sum(axis=0), (weights**2 * counts).sum(axis=0)
    a, b = (Histogram(EDGES, *contents) for contents in zip(values, variances, strict=True))
    return Toy(a, b, kappa, np.array(outermost) - kappa < LEVEL_GAP)
