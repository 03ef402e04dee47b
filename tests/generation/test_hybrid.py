"""The hybrid model, against its closed forms and the conservation of momentum."""

import math

import awkward as ak
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from jettopics.generation import MediumSettings, generate_events
from jettopics.generation.medium import plasma
from jettopics.generation.medium.hybrid import loss, wake
from jettopics.reconstruction import Role, reconstruct

PLASMA = plasma.make_plasma(MediumSettings(model="hybrid"))


def test_stopping_distances():
    distances = [loss.stopping_distance(100, 0.3, 0.404 * factor) for factor in (1, loss.GLUON_FACTOR)]
    assert distances == pytest.approx([5.6, 4.3], abs=0.05)


@given(st.floats(0, 0.999))
def test_the_lost_share_is_the_integral_of_the_rate(u):
    assert loss.lost_share(u) == pytest.approx(
        integrate.quad(lambda x: 4 / np.pi * x * x / np.sqrt(1 - x * x), 0, u)[0], abs=1e-7
    )


@pytest.mark.parametrize("rapidity", [0.0, 1.5])
def test_at_constant_temperature_the_steps_add_up_to_the_closed_form(monkeypatch, rapidity):
    """In the fluid's frame a parton has the energy pT, and its path is the proper time."""
    monkeypatch.setattr(loss, "temperature", lambda *_: 0.3)
    monkeypatch.setattr(loss, "rapidity_factor", lambda *_: 1.0)
    monkeypatch.setattr(loss, "START", 0.0)
    p = 100 * np.array([1, 0, math.sinh(rapidity), math.cosh(rapidity)])

    def kept(path):
        return loss.travel.py_func(np.zeros(4), p, path * math.cosh(rapidity), 0.404, PLASMA, 0.0)

    u = 4 / (0.1973 * 100 ** (1 / 3) / (2 * 0.404 * 0.3 ** (4 / 3)))
    assert kept(4) == pytest.approx(1 - 2 / math.pi * (math.asin(u) - u * math.sqrt(1 - u * u)))
    assert kept(5.5) > 0 == kept(5.7)


def test_two_partons_lose_more_than_one_unless_they_part_late():
    def lost(angle):
        finals = np.array(
            [
                [50 * math.cos(angle), sign * 50 * math.sin(angle), 0, 0, row]
                for row, sign in ((1, 1), (2, -1))
            ]
        )
        branches, rng = np.array([[-1, 21], [0, 21], [0, 21]]), np.random.default_rng(1)
        return np.mean(
            [loss.quench_shower(finals, branches, 0.25, PLASMA, 3.0, rng)[1][0, 3] for _ in range(300)]
        )

    rng = np.random.default_rng(1)
    whole = np.array([[100.0, 0, 0, 0, 0]]), np.array([[-1, 21]])
    one = np.mean([loss.quench_shower(*whole, 0.25, PLASMA, 3.0, rng)[1][0, 3] for _ in range(300)])
    assert lost(1e-4) == pytest.approx(one, rel=1e-3)
    assert lost(0.2) > 1.2 * one


def test_the_wake_of_massless_hadrons_conserves_energy_and_momentum():
    pt, y = np.linspace(1e-4, 8, 800)[:, None], np.linspace(-8, 8, 801)
    along, even = wake.spectrum(pt, y, 0.0, 0.2)
    totals = [
        np.trapezoid(np.trapezoid(x, y), pt[:, 0])
        for x in (np.pi * along * pt, 2 * np.pi * even * pt * np.cosh(y))
    ]
    assert totals == pytest.approx([1, 1], abs=2e-3)


@given(st.floats(0.3, 200), st.floats(1, 1.5), st.floats(-2, 2), st.floats(0, 7), st.integers(0, 99))
def test_each_wake_returns_the_lost_momentum(pt, heavier, y, phi, seed):
    lost = pt * np.array([math.cos(phi), math.sin(phi), heavier * math.sinh(y), heavier * math.cosh(y)])
    rows = wake.wakes(lost[None], np.random.default_rng(seed))
    missing = lost - np.where(rows[:, 5] == Role.HOLE, -1, 1) @ rows[:, :4]
    assert math.hypot(*missing[:2]) < math.sqrt(2) * wake.TOLERANCE
    assert np.abs(missing[2:]).max() < wake.TOLERANCE * math.exp(abs(y))
    masses = np.select([np.abs(rows[:, 4]) == pid for pid in (211, 2212)], [wake.PION_MASS, wake.PROTON_MASS])
    assert rows[:, 3] ** 2 - np.sum(rows[:, :3] ** 2, axis=1) == pytest.approx(masses**2, abs=1e-6)


def test_holes_lie_behind_the_jet():
    rows = wake.wakes(np.tile([20.0, 0, 0, 20], (200, 1)), np.random.default_rng(1))
    holes = rows[(rows[:, 5] == Role.HOLE) & (rows[:, 4] != 22)]
    assert len(holes) > 500
    assert (holes[:, 0] < 0).all()


def test_events_keep_their_momentum_only_with_the_wake():
    def imbalance(**settings):
        (batch,) = generate_events("dijet", 60, seed=1, medium=MediumSettings(model="hybrid", **settings))
        return ak.std(
            ak.sum(np.where(batch.particles.role == Role.HOLE.value, -1, 1) * batch.particles.px, axis=1)
        )

    assert imbalance() < 0.6
    assert imbalance(wake=False) > 5


def test_without_coupling_the_jets_are_those_of_pp():
    pp, off = (
        reconstruct(generate_events("dijet", 60, seed=1, medium=medium), "dijet").jets
        for medium in (None, MediumSettings(model="hybrid", kappa=0))
    )
    assert off.tolist() == pp.tolist()


def test_a_setting_of_the_other_model_is_refused():
    with pytest.raises(ValueError, match="loss would not act in the model hybrid"):
        MediumSettings(model="hybrid", loss="none")
