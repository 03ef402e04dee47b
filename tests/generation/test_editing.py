"""The medium's changes to Pythia's record."""

from collections import Counter

import numpy as np
import pytest

from jettopics.generation import GeneratorSettings, MediumSettings
from jettopics.generation.medium.plasma import make_plasma
from jettopics.generation.medium.pyquen.editing import join_strings, quench
from jettopics.generation.medium.pyquen.walk import Medium
from jettopics.generation.pythia import start_pythia


@pytest.fixture(scope="module")
def pythia():
    pythia = start_pythia("dijet", GeneratorSettings(mpi=True), seed=3)
    pythia.readString("HadronLevel:all = off")
    assert pythia.init()
    return pythia


def add(event, pid, colour, anticolour, eta, mother=0):
    return event.append(
        pid, 51, mother, 0, 0, 0, colour, anticolour, 5, 0, 5 * np.sinh(eta), 5 * np.cosh(eta)
    )


def etas_along_colour(event, start):
    by_anticolour = {p.acol(): p for p in event if p.acol()}
    chain = [event[start]]
    while (following := by_anticolour.get(chain[-1].col())) and following.index() != start:
        chain.append(following)
    return [round(p.eta(), 6) for p in chain]


@pytest.mark.parametrize(
    ("ends", "gluons", "expected"),
    [
        ((-2, 3), (0.5, -1), [-2, -1, 0.5, 0, 3]),
        # Their mean is nearer to the quark, but their sum to the antiquark.
        ((-2, 3), (0.4, 0.3), [-2, 0, 0.3, 0.4, 3]),
        ((3, -2), (0.3, 0.4), [3, 0.4, 0.3, 0, -2]),
    ],
)
def test_gluons_join_as_one_ordered_block_at_an_end(pythia, ends, gluons, expected):
    event = pythia.event
    event.reset()
    quark, emitter, antiquark = (
        add(event, 1, 101, 0, ends[0]),
        add(event, 21, 102, 101, 0),
        add(event, -1, 0, 102, ends[1]),
    )
    first = add(event, 21, 0, 0, gluons[0], emitter)
    add(event, 21, 0, 0, gluons[1], antiquark)
    join_strings(event, first)
    assert etas_along_colour(event, quark) == expected


def test_a_gluon_loop_stays_closed(pythia):
    event = pythia.event
    event.reset()
    first, _ = add(event, 21, 101, 102, -1), add(event, 21, 102, 101, 1)
    join_strings(event, add(event, 21, 0, 0, -0.5, first))
    assert etas_along_colour(event, first) == [-1, -0.5, 1]


@pytest.mark.parametrize("pid", [1, -1])
def test_a_quark_on_a_junction_hands_its_tag_on(pythia, pid):
    event = pythia.event
    event.reset()
    quark = add(event, pid, 101 * (pid > 0), 101 * (pid < 0), 0)
    gluon = add(event, 21, 0, 0, 1, quark)
    join_strings(event, gluon)
    outer, inner = (event[gluon].col(), event[gluon].acol())[::pid]
    assert outer == 101
    assert inner == event[quark].col() + event[quark].acol() != 101


def open_colours(event):
    balance = Counter(p.col() for p in event if p.isFinal() and p.col())
    balance.subtract(p.acol() for p in event if p.isFinal() and p.acol())
    return {tag: count for tag, count in balance.items() if count}


def descends_from_hard_parton(event, i):
    while i > 6:
        i = event[i].mother1()
    return i in (5, 6)


def test_only_hard_showers_are_quenched_and_colour_is_conserved(pythia):
    medium, gluons = Medium(MediumSettings(), make_plasma(MediumSettings()), np.random.default_rng(1)), 0
    for _ in range(30):
        assert pythia.next()
        event = pythia.event
        finals = {p.index() for p in event if p.isFinal()}
        expected = {
            i
            for i in finals
            if event[i].colType() and event[i].pT() >= 3 and abs(event[i].eta()) <= 7
            if descends_from_hard_parton(event, i)
        }
        on_junctions, labels = open_colours(event), [event[i].iBotCopyId() for i in (5, 6)]
        first_gluon = quench(event, medium, 3.0)
        join_strings(event, first_gluon)
        assert {i for i in finals if not event[i].isFinal()} == expected
        assert open_colours(event) == on_junctions
        assert all(p.col() and p.acol() and p.col() != p.acol() for p in event if p.isFinal() and p.isGluon())
        assert [event[i].iBotCopyId() for i in (5, 6)] == labels
        gluons += event.size() - first_gluon
        assert pythia.forceHadronLevel(False)
    assert gluons > 300
