"""The linear operations that come before demixing and that span pT bins: backgrounds, and the detector."""

from dataclasses import replace

import numpy as np

from jettopics.reconstruction import InputError
from jettopics.topics import Sample
from jettopics.topics.correction import Measurement, UncorrectableError, correct

from ..filling.sums import SystemSums
from ..planning.records import SystemPlan
from ..study.model import CorrectionSettings


def without_backgrounds(system: SystemPlan, sums: SystemSums) -> SystemSums:
    samples = dict(sums.samples)
    for role, scale in zip("ab", system.background_scale, strict=True):
        if background := samples.pop(f"background_{role}", None):
            own = samples[role]
            pairs = zip([own.sums, *own.retrained], [background.sums, *background.retrained], strict=True)
            first, *retrained = (jets.minus(other, scale) for jets, other in pairs)
            if _jets(first).sum() <= 0:
                raise InputError(
                    f"system {system.name}: the background outweighs sample {role}; check its scale"
                )
            samples[role] = own.model_copy(update={"sums": first, "retrained": retrained})
    return sums.model_copy(update={"samples": samples})


def _jets(sample: Sample) -> np.ndarray:
    """The summed weight in each pT bin."""
    return sample.sums[:, next(iter(sample.separating.values())).jets]


def corrected(
    sums: SystemSums,
    settings: CorrectionSettings,
    purity: float,
    true: SystemSums | None,
    owner: tuple[str, str],
    seed: int,
) -> SystemSums:
    """A and B at particle level, once the sideband is subtracted. They take the labelled jets of their `true` twins."""
    measured = {role: sums.samples[role].sums for role in "ab"}
    if sideband := sums.samples.get("sideband"):
        own, theirs = _jets(measured["a"]), _jets(sideband.sums)
        share = np.divide(own, theirs, out=np.zeros(len(own)), where=theirs > 0)
        measured["a"] = measured["a"].minus(sideband.sums, (1 - purity) * share)
    try:
        measurements = [Measurement(measured[role], sums.responses[role]) for role in "ab"]
        found, tests = correct(measurements, settings.method, settings.iterations, owner=owner, seed=seed)
    except UncorrectableError as error:
        raise InputError(f"system {owner[0]} cannot be corrected for the detector: {error}") from error
    samples = {}
    for role, sample in zip("ab", found, strict=True):
        labelled = true.samples[role].sums.labelled if true else {}
        samples[role] = sums.samples[role].model_copy(update={"sums": replace(sample, labelled=labelled)})
    return sums.model_copy(update={"samples": samples, "responses": {}, "tests": tests})
