"""Fitting every system of a plan, in the nominal study and in each variation."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from jettopics.reconstruction import InputError
from jettopics.topics import EstimatorSettings, InseparableError, Topics, find_topics
from jettopics.topics.classifier.scoring import RETRAININGS

from ..filling.sums import Sums, SystemSums, block_name
from ..planning.comparability import why_not_demixed
from ..planning.observables import CLASSIFIER
from ..planning.records import Plan, SystemPlan
from ..runtime.progress import Progress, progress_display
from ..runtime.workers import Workers, local_workers
from .linking import with_shared_fractions
from .mixtures import cross_sections, mixtures_of
from .preparing import corrected, without_backgrounds
from .records import Fit, NoTopics


def fit(plan: Plan, sums: Sums, *, workers: int | Workers | None = None, progress: bool = True) -> list[Fit]:
    """Subtract backgrounds and sidebands, correct for the detector, find the topics, and link the systems.

    The sums serve any plan that differs only in its estimator, purity, normalisation or method of correction.
    """
    with local_workers(workers) as pool, progress_display(progress) as display:
        prepared, jobs = _prepared(plan, sums, pool, display), {}
        for system in plan.systems:
            own = prepared[system.fit_key]
            measurements = [
                (name, sigma, system.observables.separating[name].quark_side)
                for name, sigma in system.measurements
            ]
            cause = why_not_demixed(system, own.outlines)
            # A variation that leaves these as they are needs no fit of its own.
            jobs[system.fit_key, system.estimator] = partial(
                _fit_system, own, measurements, system.purity, system.estimator, system.seed, cause
            )
        done = dict(
            zip(jobs, pool.run(list(jobs.values()), display.bar("finding topics", len(jobs))), strict=True)
        )

    fits: dict[SystemPlan, list[Fit]] = defaultdict(list)
    for system in plan.systems:
        own, places = prepared[system.fit_key], product(enumerate(system.windows), system.measurements)
        for ((pt_bin, pt), measurement), found in zip(
            places, done[system.fit_key, system.estimator], strict=True
        ):
            sigmas = cross_sections(system, own, pt_bin, found.a, found.b, found.swapped)
            fits[system].append(Fit(system, own, pt, *measurement, found, sigmas))
    with threadpool_limits(1):
        return with_shared_fractions(fits)


def _prepared(plan: Plan, sums: Sums, pool: Workers, display: Progress) -> dict[str, SystemSums]:
    """The sums from which each system is demixed, by its `fit_key`."""
    for system in plan.systems:
        if system.key not in sums.systems:
            raise InputError(
                f"the sums of {system.name} were filled for other samples or settings; fill them again"
            )
    true = {system.place: sums.systems[system.key] for system in plan.systems if system.beside == "generator"}
    prepared, jobs = {}, {}
    for system in plan.systems:
        own = prepared[system.fit_key] = without_backgrounds(system, sums.systems[system.key])
        if system.correction:
            own = own.model_copy(update={"responses": own.responses or dict(system.responses)})
            twin, seed = true.get(system.place), system.derived_seed("split")
            jobs[system.fit_key] = partial(
                corrected, own, system.correction, system.purity, twin, system.place, seed
            )
    if jobs:
        prepared |= zip(
            jobs, pool.run(list(jobs.values()), display.bar("correcting", len(jobs))), strict=True
        )
    return prepared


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
        mixtures = mixtures_of(sums, pt_bin, block_name(name, sigma), purity)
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
                mixtures_of(sums, pt_bin, block_name(name, sigma), purity, 1 + k)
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
