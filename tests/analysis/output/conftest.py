"""Results of toy jets, with everything in them that a figure or an export may meet."""

import numpy as np
import pytest

from jettopics.analysis import Results, Study
from jettopics.analysis.measurements.modification import modifications
from jettopics.analysis.measurements.pairs import Pair, Side, demix
from jettopics.analysis.measurements.spectra import nuclear_modifications, with_spectra
from jettopics.analysis.measurements.systematics import with_systematics
from jettopics.analysis.results import Axis, Provenance
from jettopics.reconstruction import JetSettings, NtupleInfo
from jettopics.reconstruction.selection import Cut
from jettopics.topics import EstimatorSettings, Histogram, PerJet, Sample

AWKWARD = '_Pb <b>$x_\\y$</b> & "铅" Свинец'
SETTINGS = EstimatorSettings(skip=("skew-normal",))


def toy_sample(quark_share, rng, scale):
    quark = rng.random(4000) < quark_share
    count = rng.poisson(np.where(quark, 6, 13))
    width = scale * rng.gamma(np.where(quark, 3, 6))
    return Sample.from_jets(
        PerJet(np.arange(0, 27, 2) - 0.5, count),
        {"w$d_th": PerJet(np.array([0, 2, 4, 7, 12, 30, 90.0]), width)},
        weight=np.ones(quark.size),
        event=np.arange(quark.size),
        quark=quark,
        gluon=~quark,
    )


def toy_result(system, pt, shares, *, background="none", scale=1.0, picobarn=1.0):
    rng = np.random.default_rng([len(system), pt[0], len(background)])
    a, b = (
        Side(f"{system}/{role}.root", toy_sample(share, rng, scale), picobarn)
        for role, share in zip("ab", shares, strict=True)
    )
    entry = {
        "system": system,
        "pt": pt,
        "smearing": 0,
        "background": background,
        "observable": "multiplicity",
    }
    third = toy_sample(0.6, rng, scale).histogram
    return with_spectra(demix(Pair(entry, (a, b), "low", third), SETTINGS, seed=1))


def packed(results, inputs=None, **others):
    provenance = Provenance(
        versions={"jettopics": "1.2.3"}, study=Study().model_dump(mode="json"), inputs=inputs or {}
    )
    axes = {"multiplicity": Axis(title="Multiplicity"), "w$d_th": Axis(title=r"w\$d_th")}
    made = Results(provenance=provenance, axes=axes, results=results, **others)
    return Results.model_validate_json(made.to_json())


@pytest.fixture(scope="session")
def awkward_name():
    return AWKWARD


@pytest.fixture(scope="session")
def rich():
    """Two systems in two pT bins, of which one is refused; an embedded result; labels; a variation."""
    low, high = (80, 100), (100, 150)
    plain = [toy_result("pp", low, (0.85, 0.3)), toy_result("pp", high, (0.5, 0.5))]
    embedded = toy_result(AWKWARD, low, (0.85, 0.4), background="embedded", scale=1.2)
    refused = plain[1].model_copy(update={"system": AWKWARD})

    def entries(scale):
        quenched = toy_result(AWKWARD, low, (0.85, 0.4), scale=scale, picobarn=0.4 * scale)
        results = [*plain, quenched, refused, embedded]
        return results, modifications(results[:4], ["pp"]), nuclear_modifications(results[:4], ["pp"])

    results, modification, raa = (
        with_systematics(nominal, {"up": varied}, {"up": "<i>$cale$"})
        for nominal, varied in zip(entries(1.1), entries(1.15), strict=True)
    )
    cuts = (
        Cut(name="events", count=12345, weight=1.5),
        Cut(name="jets with pT < 100 GeV", count=4000, weight=0.5),
    )
    info = NtupleInfo(process="dijet", settings=JetSettings(), cut_flow=cuts, cross_section=7.0)
    inputs = {"<script>alert(1)</script>.root": {"sha256": "ab" * 32, "info": info.model_dump(mode="json")}}
    return packed(results, inputs, modification=modification, raa=raa)


def of_tables(a, b):
    edges = np.array([0, 3, 5, 8, 12, 20.0])
    sides = tuple(
        Side(
            "table.csv", Sample.from_histograms(Histogram(edges, shares, (0.03 * shares) ** 2, unfolded=True))
        )
        for shares in np.array([a, b])
    )
    entry = {"system": "data", "pt": None, "smearing": 0, "background": "none", "observable": "multiplicity"}
    return packed([demix(Pair(entry, sides, "low"), SETTINGS, seed=1)])


@pytest.fixture(scope="session")
def bare():
    """Two unfolded tables of a few uneven bins: no labels, no substructure, no pT."""
    return of_tables([0.3, 0.3, 0.2, 0.13, 0.07], [0.12, 0.16, 0.24, 0.3, 0.18])


@pytest.fixture(scope="session")
def refused():
    return of_tables([0.2] * 5, [0.2] * 5)


@pytest.fixture(scope="session")
def published(rich, tmp_path_factory):
    """A folder in which two workers have made everything from `rich`."""
    from jettopics.analysis.output.publishing import redraw

    folder = tmp_path_factory.mktemp("published")
    (folder / "results.json").write_text(rich.to_json(), encoding="utf-8")
    redraw(folder, workers=2)
    return folder
