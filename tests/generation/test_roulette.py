"""The two facts that make the shortcuts unbiased."""

import numpy as np
import pytest

from jettopics.generation import Acceptance, GeneratorSettings
from jettopics.generation.early_stopping import EarlyStopping
from jettopics.generation.hooks import Hooks
from jettopics.generation.pythia import start_pythia


def final_states(process, mpi, stopping, events):
    """By event number. Each event has a seed of its own, so stopping one does not shift the next."""
    hooks = Hooks(stopping, np.random.default_rng(1))
    pythia = start_pythia(process, GeneratorSettings(mpi=mpi), 1, hooks)
    states = {}
    for number in range(events):
        pythia.rndm.init(number + 1)
        if pythia.next():
            states[number] = pythia.event.size(), pythia.event.back().px()
    return states


@pytest.mark.parametrize(("process", "mpi", "events"), [("gamma-jet", False, 600), ("dijet", True, 100)])
def test_stopping_events_leaves_the_others_as_they_were(process, mpi, events):
    plain = final_states(process, mpi, None, events)
    stopping = EarlyStopping(process, Acceptance(80, 100, 1, 0.4, 30, 1.442), GeneratorSettings())
    kept = final_states(process, mpi, stopping, events)
    assert 0.1 * events < len(kept) < 0.7 * events
    assert kept == {number: plain[number] for number in kept}


class Scripted:
    def __init__(self, first, second):
        self.hard_keep_probability = lambda *_: first
        self.keep_probability = lambda *_, **__: second


@pytest.mark.parametrize("probabilities", [(1, 1), (0.5, 0.1), (0.2, 0.9), (1, 0.3)])
def test_an_event_survives_with_its_lowest_keep_probability_and_weighs_the_inverse(
    probabilities, monkeypatch
):
    for reader in ("entries", "hard_boson"):
        monkeypatch.setattr(f"jettopics.generation.hooks.{reader}", lambda _: None)
    hooks, events, chance = (
        Hooks(Scripted(*probabilities), np.random.default_rng(2)),
        20_000,
        min(probabilities),
    )
    for _ in range(events):
        hooks.onBeginEvent()
        if not hooks.doVetoProcessLevel(None):
            hooks.doVetoPT(0, None)
    assert set(hooks.survival) - {0} == {chance}
    assert np.count_nonzero(hooks.survival) == pytest.approx(
        events * chance, abs=4 * np.sqrt(events * chance * (1 - chance))
    )
    assert hooks.source_weight == events
