"""Fitting every system of a plan, in the nominal study and in each variation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np

from jettopics.reconstruction import InputError
from jettopics.topics import EstimatorSettings, InseparableError, Mixture, Topics, Uncertain, find_topics
from jettopics.topics.classifier.scoring import RETRAININGS
from jettopics.topics.uncertain import Alternative

from ..filling.sums import Sums, SystemSums, block_name
from ..planning.comparability import why_not_demixed
from ..planning.observables import CLASSIFIER
from ..planning.records import Plan, SystemPlan, Window
from ..runtime.progress import progress_display
from ..runtime.workers import Workers, local_workers


@dataclass(frozen=True, eq=False)
class NoTopics:
    """Two samples that have no topics, and why."""

    a: Mixture
    b: Mixture
    reason: str
    swapped: bool = False

    def varied(self, alternative: Alternative, other: Topics | NoTopics) -> NoTopics:
        return replace(self, a=self.a.varied(alternative, other.a), b=self.b.varied(alternative, other.b))


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One system in one pT bin, separated by one observable.

    Attributes:
        cross_sections: Those of the samples "a" and "b" in pb, where they are known.
    """

    system: SystemPlan
    sums: SystemSums
    pt: Window | None
    observable: str
    smearing: float
    found: Topics | NoTopics
    cross_sections: dict[str, Uncertain]

    def __repr__(self) -> str:
        return f"<Fit of {self.system.name} at pT {self.pt}, by {block_name(self.observable, self.smearing)}>"


def fit(plan: Plan, sums: Sums, *, workers: int | Workers | None = None, progress: bool = True) -> list[Fit]:
    """Subtract sidebands and find the topics. The sums serve any plan that differs in estimator or purity alone."""
    jobs = {}
    for system in plan.systems:
        if (own := sums.systems.get(system.key)) is None:
            raise InputError(
                f"the sums of {system.name} were filled for other samples or settings; fill them again"
            )
        measurements = [
            (name, sigma, system.observables.separating[name].quark_side)
            for name, sigma in system.measurements
        ]
        cause = why_not_demixed(system, own.outlines)
        jobs[_job_key(system)] = partial(
            _fit_system, own, measurements, system.purity, system.estimator, system.seed, cause
        )
    with local_workers(workers) as pool, progress_display(progress) as display:
        done = dict(
            zip(jobs, pool.run(list(jobs.values()), display.bar("finding topics", len(jobs))), strict=True)
        )

    fits = []
    for system in plan.systems:
        own, places = sums.systems[system.key], product(system.windows, system.measurements)
        for (pt, (observable, smearing)), found in zip(places, done[_job_key(system)], strict=True):
            cross_sections = {
                role: mixture.jets().linear(partial(np.multiply, picobarn))
                for role, given, mixture in zip(
                    "ab", "ba" if found.swapped else "ab", (found.a, found.b), strict=True
                )
                if (picobarn := own.samples[given].picobarn) and mixture.has()
            }
            fits.append(Fit(system, own, pt, observable, smearing, found, cross_sections))
    return fits


def _job_key(system: SystemPlan) -> tuple[str, float, EstimatorSettings]:
    """A variation that leaves these as they are needs no fit of its own."""
    return system.key, system.purity, system.estimator


def _mixtures(
    sums: SystemSums, pt_bin: int, block: str, purity: float, training: int = 0
) -> dict[str, Mixture]:
    """The samples of one pT bin, with the sideband subtracted from A. Jets keep only the bins that they reach."""
    mixtures = {
        role: [one.sums, *one.retrained][training].mixture(pt_bin, block)
        for role, one in sums.samples.items()
    }
    if all(mixture.has() for mixture in mixtures.values()):
        if "sideband" in mixtures:
            mixtures["a"] = mixtures["a"].purified(mixtures["sideband"], purity)
        if sums.samples["a"].outline:
            a, b = mixtures["a"].histogram(), mixtures["b"].histogram()
            first, last = np.flatnonzero(a.variances + b.variances)[[0, -1]]
            mixtures = {
                role: mixture.rebinned(a.edges[first : last + 2]) for role, mixture in mixtures.items()
            }
    return mixtures


def _fit_system(
    sums: SystemSums,
    measurements: Sequence[tuple[str, float, Literal["low", "high"] | None]],
    purity: float,
    estimator: EstimatorSettings,
    seed: int,
    incomparable: str | None,
) -> list[Topics | NoTopics]:
    found: list[Topics | NoTopics] = []
    for pt_bin, (name, sigma, quark_side) in product(range(len(sums.samples["a"].sums.sums)), measurements):
        mixtures = _mixtures(sums, pt_bin, block_name(name, sigma), purity)
        a, b, classified = mixtures["a"], mixtures["b"], name == CLASSIFIER.name
        empty = [f"sample {role} has no jets here" for role, mixture in mixtures.items() if not mixture.has()]
        try:
            if (
                cause := incomparable
                or next(iter(empty), None)
                or (classified and sums.unclassified.get(pt_bin))
            ):
                raise InseparableError(cause)
            again = [
                _mixtures(sums, pt_bin, block_name(name, sigma), purity, 1 + k)
                for k in range(RETRAININGS * classified)
            ]
            retrained = [(one["a"].histogram(), one["b"].histogram()) for one in again]
            options: dict[str, Any] = {
                "smeared": bool(sigma),
                "third": mixtures.get("third"),
                "retrained": retrained,
                "seed": seed,
            }
            found.append(find_topics(a, b, estimator, quark_side=quark_side, **options))
        except InseparableError as error:
            found.append(NoTopics(a, b, str(error)))
    # Samples without topics cannot show which is which, so they follow the others.
    swapped = [one.swapped for one in found if isinstance(one, Topics)]
    if 2 * sum(swapped) > len(swapped):
        return [
            NoTopics(one.b, one.a, one.reason, True) if isinstance(one, NoTopics) else one for one in found
        ]
    return found
