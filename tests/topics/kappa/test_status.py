from dataclasses import replace

import pytest

from jettopics.topics.formulas import fractions
from jettopics.topics.kappa import EstimatorSettings, estimate_kappas
from jettopics.topics.kappa.pair import Pair
from jettopics.topics.kappa.selection import select_jets
from jettopics.topics.kappa.status import judge
from jettopics.topics.quantity import Quantity


@pytest.mark.parametrize(("shift", "status"), [(0.01, "ok"), (0.1, "unreliable")])
def test_estimators_that_disagree_end_ok(mixtures, shift, status):
    samples = mixtures().drawn(100_000)
    result, jets = estimate_kappas(*samples), select_jets(Pair.of(*samples), EstimatorSettings())
    moved = Quantity(result.default.kappa_ab.value + shift, 0.01, 0.01)
    estimates = result.estimates | {"roc-fit": replace(result.estimates["roc-fit"], kappa_ab=moved)}
    assert judge(jets, result.default, estimates)[0] == status


def test_the_fractions_move_as_the_reason_of_a_limit_says():
    before = fractions(0.3, 0.4)
    rise_a, rise_b = (new - old for new, old in zip(fractions(0.2, 0.4), before, strict=True))
    fall_a, fall_b = (old - new for new, old in zip(fractions(0.3, 0.3), before, strict=True))
    assert rise_a > rise_b > 0
    assert fall_b > fall_a > 0
