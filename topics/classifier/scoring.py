"""Training on A against B, and scoring out of fold (arXiv:1809.01140)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from ..kappa import EstimatorSettings, InseparableError
from ..kappa.records import how_many_more
from .balance import Detrending, balanced_weights
from .jets import Jets
from .model import Model, fit_score

FOLDS = 5
RETRAININGS = 6
MIN_EVENTS = 50
# Of each sample. All jets are scored.
MAX_TRAINING_JETS = 200_000
JETS_PER_CHUNK = 50_000


def classify(
    a: Jets,
    b: Jets,
    *others: Jets,
    retrainings: int = RETRAININGS,
    min_separation: float = EstimatorSettings().min_separation,
    seed: int = 0,
) -> list[np.ndarray]:
    """Score each jet with a classifier that has not seen its event.

    The score is low for jets like those of the sample with the lower multiplicity, whichever is given first.

    Args:
        a: One of the samples to tell apart.
        b: The other.
        others: Further samples, which are scored but not trained on.
        retrainings: How often to repeat everything on other folds and a bootstrap of the events.
        min_separation: The least significance of the classifier's success, in σ.
        seed: Fixes the folds and the bootstrap.

    Returns:
        For each sample, (1 + retrainings, jets) scores. The first row is the observable. The others show
        its training noise; see `find_topics`.

    Raises:
        InseparableError: If the samples are too small, or differ in nothing but their kinematics.
    """
    if (events := min(len(np.unique(side.event)) for side in (a, b))) < MIN_EVENTS:
        raise InseparableError(f"the classifier needs {MIN_EVENTS} events in each sample, not {events}")
    thinning, *keys = np.random.SeedSequence(seed).generate_state(3 + 2 * retrainings, np.uint64)
    samples = (a, b, *others)
    scores = [np.empty((1 + retrainings, len(sample)), np.float32) for sample in samples]
    # Threads would change the order of sums, and so the last digits.
    with threadpool_limits(1):
        weights = balanced_weights(a, b)
        order = np.argsort(
            [weight @ side.features[:, 0] for side, weight in zip((a, b), weights, strict=True)]
        )
        training = _Training.of([(samples[i], weights[i]) for i in order], thinning)
        for repeat, (folding, bootstrap) in enumerate(zip(keys[::2], keys[1::2], strict=True)):
            models = training.models(folding, bootstrap if repeat else None)
            for sample, score in zip(samples, scores, strict=True):
                _score(sample, models, training.detrending, folding, score[repeat])
            if repeat == 0:
                _check_learnt([(samples[i], weights[i], scores[i][0]) for i in order], min_separation)
    return scores


@dataclass(frozen=True, eq=False)
class _Training:
    """The detrended jets of both samples; `high` marks the second's. Weights count effective jets."""

    jets: Jets
    high: np.ndarray
    detrending: Detrending

    @classmethod
    def of(cls, sides: Sequence[tuple[Jets, np.ndarray]], thinning: np.uint64) -> _Training:
        parts = []
        for high, (side, weight) in enumerate(sides):
            share = min(MAX_TRAINING_JETS / np.count_nonzero(weight), 1)
            rows = (side.hashed_uniform(thinning) < share) & (weight != 0)
            marks = np.full(rows.sum(), bool(high))
            parts.append(
                (side.features[rows], side.kinematics[rows], weight[rows] / share, side.event[rows], marks)
            )
        features, kinematics, weight, event, marks = map(np.concatenate, zip(*parts, strict=True))
        del parts
        weight *= np.abs(weight).sum() / (weight @ weight)
        detrending = Detrending.of(features, kinematics, np.abs(weight))
        return cls(Jets(detrending(features, kinematics), kinematics, weight, event), marks, detrending)

    def models(self, folding: np.uint64, bootstrap: np.uint64 | None) -> list[Model]:
        """For each fold, the score learnt from the others.

        A jet of negative weight counts as a jet of the other sample. That keeps the difference of the samples
        as it is, where the negative weight itself would let the loss fall without end.
        """
        jets, fold = self.jets, _folds(self.jets, folding)
        weight = np.abs(jets.weight) * (1.0 if bootstrap is None else -np.log(jets.hashed_uniform(bootstrap)))
        target = self.high ^ (jets.weight < 0)
        return [
            fit_score(jets.features[fold != k], target[fold != k], weight[fold != k]) for k in range(FOLDS)
        ]


def _folds(jets: Jets, folding: np.uint64) -> np.ndarray:
    return (jets.hashed_uniform(folding) * FOLDS).astype(np.int8)


def _score(
    jets: Jets, models: list[Model], detrending: Detrending, folding: np.uint64, out: np.ndarray
) -> None:
    fold = _folds(jets, folding)
    for k, model in enumerate(models):
        own = np.flatnonzero(fold == k)
        for start in range(0, len(own), JETS_PER_CHUNK):
            rows = own[start : start + JETS_PER_CHUNK]
            out[rows] = model(detrending(jets.features[rows], jets.kinematics[rows]))


def _check_learnt(sides: Sequence[tuple[Jets, np.ndarray, np.ndarray]], min_separation: float) -> None:
    """Refuse unless the second sample's mean score lies above the first's, with balanced weights.

    If the samples are alike, let d_j be their chance difference in fold j. The model of fold k points along
    Σ_{j≠k} d_j, so the difference of the means is Σ_k Σ_{j≠k} d_j · d_k. Every pair of folds enters twice, and
    the variance is twice that of independent jets. A difference of the wrong sign is never a success.
    """
    means, variance = [], 0.0
    for jets, weight, score in sides:
        means.append(weight @ score)
        by_event = np.bincount(np.unique(jets.event, return_inverse=True)[1], weight * (score - means[-1]))
        variance += float(by_event @ by_event)
    significance = max((means[1] - means[0]) / np.sqrt(max(2 * variance, 1e-300)), 0)
    if significance < min_separation:
        raise InseparableError(
            f"the samples cannot be told apart: at equal jet pT and η the classifier separates them by "
            f"{significance:.1f}σ, and at least {min_separation:g}σ is needed to find two topics. "
            + how_many_more(significance, min_separation)
        )
