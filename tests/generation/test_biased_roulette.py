import numpy as np
import pytest

from jettopics.generation import Acceptance, GeneratorSettings, generate_events
from jettopics.reconstruction import reconstruct


def test_stopping_makes_no_selected_jet_heavy_and_none_lighter_than_it_need_be():
    generator = GeneratorSettings(pthat_min=40, pthat_bias=4)
    acceptance = Acceptance(80, 100, 1, 0.4, 30, 1.442)
    batches = list(generate_events("gamma-jet", 2000, seed=1, generator=generator, acceptance=acceptance))
    assert sum(map(len, batches)) < 600
    weights = np.asarray(reconstruct(batches, "gamma-jet").jets.weight)
    assert len(weights) > 30
    # The weight is 1 at the threshold, and (40/100)⁴ at the upper edge.
    assert weights.max() <= 1
    assert weights.min() == pytest.approx(0.4**4)
