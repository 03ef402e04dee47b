import numpy as np

from jettopics.generation import Acceptance, GeneratorSettings, generate_events


def test_stopping_does_not_multiply_the_weights_of_biased_sampling():
    generator = GeneratorSettings(pthat_min=40, pthat_bias=4)
    acceptance = Acceptance(80, 100, 1, 0.4, 30, 1.442)
    (batch,) = generate_events("gamma-jet", 500, seed=1, generator=generator, acceptance=acceptance)
    assert len(batch) < 400
    # Ten times (40/80)⁴ is below 1, the weight at the threshold.
    assert np.max(batch.weight) <= 1
