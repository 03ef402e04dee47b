"""The search for the best mode of the likelihood."""

from functools import partial

import numpy as np

from jettopics.topics.kappa.minimise import minimise
from jettopics.topics.kappa.skew_normal.model import COMPONENTS, SkewNormalModel

# Each round takes this many of the best fits so far, and gives them this many more steps.
ROUNDS = ((320, 25), (120, 50), (40, 200))
# Fits advance in groups that are small enough to stay in the processor's cache.
GROUP = 40
GENERATIONS = 4
PARENTS = 5


def find_modes(model: SkewNormalModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The parameters and deviances of the distinct local minima that were found, best first.

    The first generation starts at random. Later ones start from the best modes so far, with one component and
    all weights drawn anew: rival modes mostly differ in the use that they make of one component.
    """
    count = ROUNDS[0][0]
    params, deviances = _distinct(*_descend(model, _random_starts(model, count, rng)))
    component_of = np.arange(model.low.size) % COMPONENTS
    for _ in range(GENERATIONS - 1):
        parents = params[rng.integers(min(PARENTS, len(params)), size=count)]
        redrawn = component_of == rng.integers(COMPONENTS, size=(count, 1))
        redrawn[:, model.shares] = True
        found, costs = _descend(model, np.where(redrawn, _random_starts(model, count, rng), parents))
        params, deviances = _distinct(np.vstack([params, found]), np.append(deviances, costs))
    return params, deviances


def _descend(model: SkewNormalModel, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    damping = 0.01 * model.counts.sum()
    for kept, steps in ROUNDS:
        descend = partial(
            minimise, model.objective, steps=steps, damping=damping, low=model.low, high=model.high
        )
        fits = [descend(group) for group in np.split(params[:kept], kept // GROUP)]
        params, costs = (np.concatenate(parts) for parts in zip(*fits, strict=True))
        order = np.argsort(costs)
        params, costs = params[order], costs[order]
    return params, 2 * costs


def _distinct(params: np.ndarray, deviances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fits of nearly equal deviance are one mode, with its components in another order."""
    order = np.argsort(deviances)
    kept = order[np.diff(deviances[order], prepend=-np.inf) > 0.3]
    return params[kept], deviances[kept]


def _random_starts(model: SkewNormalModel, count: int, rng: np.random.Generator) -> np.ndarray:
    """Broad components among the data, with similar weights."""
    even_shares = 1 / np.arange(COMPONENTS, 1, -1)
    starts = np.hstack(
        [
            rng.uniform(-1.8, 2.2, (count, COMPONENTS)),
            rng.uniform(0.4, 1.4, (count, COMPONENTS)),
            rng.normal(0.3, 1.2, (count, model.skewed)),
            np.tile(even_shares, 2) * rng.uniform(0.6, 1.4, (count, 2 * even_shares.size)),
        ]
    )
    return np.clip(starts, model.low, model.high)
