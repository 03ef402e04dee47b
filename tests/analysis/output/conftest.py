"""Results of toy jets, with everything in them that a figure or an export may meet."""

import awkward as ak
import numpy as np
import pytest
from linking_toys import analysed, toy_system

from jettopics.analysis import Results, Study, compare, fill, fit, plan
from jettopics.reconstruction import JetSettings, Ntuple, NtupleInfo, Observable
from jettopics.reconstruction.selection import Cut
from jettopics.topics import Histogram

AWKWARD = '_Pb <b>$x_\\y$</b> & "铅" Свинец'
WIDTH = Observable("w$d_th", lambda jets: jets.mass, edges=np.array([0, 2, 4, 7, 12, 30, 90.0]))


def toy_ntuple(seed, quark_share, scale=1.0, picobarn=1.0):
    """4,000 jets in each of two pT bins. In the upper one, all samples are the same mixture."""
    rng = np.random.default_rng(seed)
    pt = np.concatenate([rng.uniform(80, 100, 4000), rng.uniform(100, 150, 4000)])
    quark = rng.random(8000) < np.where(pt < 100, quark_share, 0.5)
    columns = {
        "event": np.arange(8000),
        "weight": np.where(pt < 100, picobarn, 1.0),
        "pt": pt,
        "eta": rng.uniform(-1, 1, 8000),
        "multiplicity": rng.poisson(np.where(quark, 6, 13)),
        "mass": scale * rng.gamma(np.where(quark, 3, 6)),
        "label": np.where(quark, 1, 21),
    }
    cuts = (
        Cut(name="events", count=12345, weight=1.5),
        Cut(name="jets with pT < 100 GeV", count=8000, weight=0.5),
    )
    settings = JetSettings(pt=(80, 150))
    info = NtupleInfo(
        process="dijet", settings=settings, cut_flow=cuts, cross_section=7.0, sum_of_weights=7.0
    )
    return Ntuple(ak.Array(columns), info)


def measured(in_memory, observables=(), **settings):
    """The results as they are after storing."""
    planned = plan(Study(**settings), observables, in_memory)
    results = compare(planned, fit(planned, fill(planned, progress=False), workers=1, progress=False))
    return Results.model_validate_json(results.to_json())


@pytest.fixture(scope="session")
def awkward_name():
    return AWKWARD


@pytest.fixture(scope="session")
def rich():
    """Two systems in two pT bins, of which one is refused; an embedded result; labels; a variation."""
    ntuples, systems = {}, {}
    for system, seed, shares, scale, picobarn in [
        ("pp", 10, (0.85, 0.3, 0.6), 1, 1),
        (AWKWARD, 20, (0.85, 0.4, 0.6), 1.1, 0.44),
        ("up", 20, (0.85, 0.4, 0.6), 1.15, 0.46),
    ]:
        systems[system] = {role: f"{system}/{role}.root" for role in ("a", "b", "third")}
        for offset, (name, share) in enumerate(zip(systems[system].values(), shares, strict=True)):
            ntuples[name] = toy_ntuple(seed + offset, share, scale, picobarn)
    made = measured(
        ntuples,
        [WIDTH],
        variations={"up": {"source": "<i>$cale$", "systems": {AWKWARD: systems.pop("up")}}},
        systems=systems,
        analysis={"pt_bins": [80, 100, 150], "substructure": "w$d_th"},
    )
    embedded = made.results[2].model_copy(update={"background": "embedded"})
    inputs = {"<script>alert(1)</script>.root": {"sha256": "ab" * 32, **made.provenance.inputs["pp/a.root"]}}
    provenance = made.provenance.model_copy(update={"inputs": inputs})
    return made.model_copy(update={"results": (*made.results, embedded), "provenance": provenance})


@pytest.fixture(scope="session")
def linked():
    """pp and a system that is linked to it, whose last pT bin is too thin for topics of its own."""
    return analysed(
        {"pp": toy_system(1, 30_000), "pbpb": toy_system(2, 30_000, 0.2)}, edges=[100, 140, 219, 220]
    )


def of_tables(a, b):
    edges = np.array([0, 3, 5, 8, 12, 20.0])
    tables = {
        name: Histogram(edges, shares, (0.03 * shares) ** 2, unfolded=True)
        for name, shares in zip(("a.csv", "b.csv"), np.array([a, b]), strict=True)
    }
    return measured(tables, systems={"data": {"a": "a.csv", "b": "b.csv"}})


@pytest.fixture(scope="session")
def bare():
    """Two unfolded tables of a few uneven bins: no labels, no substructure, no pT."""
    return of_tables([0.3, 0.3, 0.2, 0.13, 0.07], [0.12, 0.16, 0.24, 0.3, 0.18])


@pytest.fixture(scope="session")
def refused():
    return of_tables([0.2] * 5, [0.2] * 5)


@pytest.fixture(scope="session")
def published(rich, redraw_each_kind, tmp_path_factory):
    """A folder in which two workers have published `rich`."""
    folder = tmp_path_factory.mktemp("published")
    (folder / "results.json").write_text(rich.to_json(), encoding="utf-8")
    redraw_each_kind(folder)
    return folder
