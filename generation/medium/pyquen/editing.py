"""Writing the plasma's effects into Pythia's event record, between the shower and hadronisation.

Appending to the record moves it in memory, so particles are held by index across every `append`.
"""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from jettopics.generation.medium.model import append_quenched
from jettopics.generation.medium.pyquen.walk import Medium
from jettopics.generation.record import GLUON, hard_outgoing

_LOWEST_PT = 3.0
_HIGHEST_ETA = 7.0
_RADIATED_STATUS = 51


def quench(event: Any, medium: Medium, b: float) -> dict[int, list[int]]:
    """Send the showers of the hard partons through the medium.

    Returns the indices of the new gluons by that of their emitter. They have no colour until `join_strings`.
    """
    indices = _shower_partons(event)
    before = [(p.px(), p.py(), p.pz(), p.m(), p.id()) for p in map(event.at, indices)]
    passage = medium.cross(np.array(before, float).reshape(-1, 5), b)

    emitters = [append_quenched(event, i, *p) for i, p in zip(indices, passage.momenta.tolist(), strict=True)]
    radiated = defaultdict(list)
    for parton, px, py, pz in passage.gluons:
        emitter, e = emitters[parton], math.hypot(px, py, pz)
        radiated[emitter].append(event.append(GLUON, _RADIATED_STATUS, emitter, 0, 0, 0, 0, 0, px, py, pz, e))
    return radiated


def _shower_partons(event: Any) -> list[int]:
    descendants = set()
    for i in hard_outgoing(event):
        if event[i].isParton():
            descendants.update(event[i].daughterListRecursive())
    return [
        i
        for i in sorted(descendants)
        if (p := event[i]).isFinal()
        and p.pT() >= _LOWEST_PT
        and p.isParton()
        and abs(p.eta()) <= _HIGHEST_ETA
    ]


def join_strings(event: Any, radiated: dict[int, list[int]]) -> None:
    """Put the gluons of each string into it as one block, ordered in η, next to one of its ends.

    As in PYQUEN, that is the end whose η is nearer to the sum of the gluons' η.
    """
    if not radiated:
        return
    for string in _strings_through(event, list(radiated)):
        eta = {g: event[g].eta() for parton in string for g in radiated.get(parton, ())}
        first, last = event[string[0]], event[string[-1]]
        block = sorted(eta, key=eta.__getitem__, reverse=first.eta() >= last.eta())
        total = sum(eta.values())
        # A lone quark or antiquark on a junction has only one side to offer.
        if not last.acol() or (first.col() and abs(first.eta() - total) < abs(last.eta() - total)):
            tags = [*(event.nextColTag() for _ in block), first.col()]
            first.col(tags[0])
        else:
            tags = [last.acol(), *(event.nextColTag() for _ in block)]
            last.acol(tags[-1])
        for gluon, anticolour, colour in zip(block, tags, tags[1:], strict=False):
            event[gluon].cols(colour, anticolour)


def _strings_through(event: Any, partons: list[int]) -> list[list[int]]:
    """The strings that hold these partons, each listed along the flow of colour.

    A string ends at a quark, a diquark or a junction. A closed loop is cut at the first parton named.
    """
    colours = {
        i: (p.col(), p.acol()) for i, p in enumerate(map(event.at, range(event.size()))) if p.isFinal()
    }
    with_colour = {colour: i for i, (colour, _) in colours.items() if colour}
    with_anticolour = {anticolour: i for i, (_, anticolour) in colours.items() if anticolour}
    strings: list[list[int]] = []
    for parton in partons:
        if any(parton in string for string in strings):
            continue
        string = [parton]
        while (following := with_anticolour.get(colours[string[-1]][0])) not in (None, parton):
            string.append(following)
        while (preceding := with_colour.get(colours[string[0]][1])) not in (None, string[-1]):
            string.insert(0, preceding)
        strings.append(string)
    return strings
