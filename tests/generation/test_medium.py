"""Geometry and energy loss, against closed forms and tables from PYQUEN."""

import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from jettopics.generation import GeneratorSettings, MediumSettings
from jettopics.generation.medium import geometry, plasma
from jettopics.generation.medium.pyquen import collisions, conventions, gas, radiation, walk
from jettopics.generation.nuclei import NUCLEI


def partons(count, pt, pid, mass=0.0, eta=0.0):
    phi = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack(
        np.broadcast_arrays(pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta), mass, pid)
    )


def passages(settings, rows):
    rng, source = np.random.default_rng(4), geometry.Collisions("Pb", settings)
    medium = walk.Medium(settings, plasma.make_plasma(settings), rng)
    return [medium.cross(row[None], source.draw(rng)) for row in rows]


@pytest.mark.parametrize(("index", "nucleus"), list(enumerate(NUCLEI.values())))
def test_a_nucleus_holds_all_its_nucleons(index, nucleus):
    r = np.linspace(0, geometry.REACH, 2000)
    held = np.trapezoid(2 * np.pi * r * [geometry.thickness(index, x) for x in r], r)
    assert held == pytest.approx(nucleus.nucleons, rel=1e-3)


@pytest.mark.parametrize(("symbol", "participants"), [("Pb", 365), ("Xe", 222), ("O", 24)])
def test_central_collisions_have_the_usual_participants(symbol, participants):
    rng, source = np.random.default_rng(1), geometry.Collisions(symbol, MediumSettings())
    records = source.records(np.array([source.draw(rng) for _ in range(500)]))
    assert records["participants"].mean() == pytest.approx(participants, rel=0.1)
    assert records["centrality"].max() == pytest.approx(10, abs=0.2)


def test_rhic_collides_gold_and_is_colder():
    rhic = GeneratorSettings(sqrt_s=200, pthat_min=15)
    assert (rhic.ion, GeneratorSettings(sqrt_s=5440).ion, GeneratorSettings().ion) == ("Au", "Xe", "Pb")
    # The charged multiplicity per participant is 2.7 times lower.
    assert plasma.make_plasma(MediumSettings(), rhic).t0 ** -3 == pytest.approx(2.7, abs=0.05)


def test_vertices_fill_the_almond():
    rng, grid = np.random.default_rng(2), np.arange(-10, 10, 0.25)
    density = np.array([[geometry.profile(0, 9.0, x, y) for y in grid] for x in grid])
    expected = [np.average(grid**2, weights=density.sum(axis=axis)) for axis in (1, 0)]
    drawn = np.array([geometry.draw_vertex(0, 9.0, rng) for _ in range(5000)])
    assert np.mean(drawn**2, axis=0) == pytest.approx(expected, rel=0.06)


def test_thickness_overlap_and_temperature_are_pyquens():
    assert geometry.thickness(0, 0.0) == pytest.approx(2.010 * 208 / 207, abs=1e-3)
    assert geometry.overlap(0, 0)[0] == pytest.approx(288.6 * (208 / 207) ** 2, abs=0.2)
    hot = plasma.make_plasma(MediumSettings())
    found = [plasma.temperature(hot, 0.0, r, 0.0, 0.1) for r in (0.0, 3.0, 6.0)]
    assert found == pytest.approx([1.195, 1.130, 0.788], abs=1e-3)


@pytest.mark.parametrize(
    ("centrality", "mean_b", "outside"), [((0, 10), 3.110, 0.057), ((30, 50), 9.563, 0.293)]
)
def test_collisions_and_vertices_are_pyquens(centrality, mean_b, outside):
    rng = np.random.default_rng(1)
    source = geometry.Collisions("Pb", MediumSettings(centrality=centrality))
    drawn = [source.draw(rng) for _ in range(10_000)]
    lengths = [
        conventions.distance_to_edge(0, b, *conventions.draw_vertex(0, b, rng), 1.0, 0.0) for b in drawn
    ]
    assert np.mean(drawn) == pytest.approx(mean_b, abs=0.05)
    assert np.mean(np.equal(lengths, 0)) == pytest.approx(outside, abs=4 * math.sqrt(outside / 10_000))


@given(st.floats(0, 6), st.floats(-2, 2), st.floats(-2, 2), st.floats(0, 7))
def test_the_path_ends_on_the_farther_nucleus_edge(b, x, y, phi):
    length = conventions.distance_to_edge(0, b, x, y, math.cos(phi), math.sin(phi))
    x, y = x + length * math.cos(phi), y + length * math.sin(phi)
    assert math.hypot(abs(x) + b / 2, y) == pytest.approx(geometry.RADII[0])


@given(st.floats(3, 2000), st.floats(0.2, 2.5), st.integers(0, 3))
def test_cross_section_matches_quadrature_and_keeps_below_its_bound(e, t, nf):
    mu2 = gas.screening_mass2(t, nf)
    largest = max(mu2, 4 * t * e**2 / (e + t))
    integral, _ = integrate.quad(
        lambda u: (12 * math.pi / (33 - 2 * nf) / (u - math.log(0.04))) ** 2 * math.exp(-u),
        math.log(mu2),
        math.log(largest),
    )
    sigma = collisions.cross_section(e, e, 0.0, 1.0, t, mu2, nf)
    assert sigma == pytest.approx(
        0.039 * (16 + 4 * nf) / (16 + 9 * nf) * 4.5 * math.pi * integral, rel=1e-3, abs=1e-12
    )
    assert sigma <= collisions.cross_section_bound(e, e, 1.0, mu2, nf)


@pytest.mark.parametrize("mass", [0.0, 0.33, 1.5])
def test_thermal_momenta_are_boltzmann_and_isotropic(mass):
    rng = np.random.default_rng(2)
    momenta = np.array([collisions.draw_thermal_momentum(mass, rng) for _ in range(4000)])
    size = np.linalg.norm(momenta, axis=1)
    p = np.linspace(0, 5, 5000)
    running = np.cumsum(p**2 * np.exp(-np.hypot(p, mass) / 0.15))
    assert stats.kstest(size, lambda x: np.interp(x, p, running / running[-1])).pvalue > 1e-3
    for axis in momenta.T:
        assert stats.kstest(axis / size, stats.uniform(-1, 2).cdf).pvalue > 1e-3


def test_emission_angles_follow_their_densities():
    rng = np.random.default_rng(3)
    wide, small = (
        [radiation.draw_angle(kind, 50.0, rng) for _ in range(3000)]
        for kind in (radiation.WIDE, radiation.SMALL)
    )
    assert stats.kstest(wide, stats.loguniform(1 / 50, np.pi / 2).cdf).pvalue > 1e-3
    theta = np.linspace(0, np.pi / 2, 5000)
    running = np.cumsum(theta * stats.norm(0.0863, 0.0863).pdf(theta))
    assert stats.kstest(small, lambda x: np.interp(x, theta, running / running[-1])).pvalue > 1e-3


def test_collinear_radiation_conserves_momentum():
    rows = partons(200, 100.0, 21)
    crossed = passages(MediumSettings(loss="radiative", angles="collinear"), rows)
    for row, passage in zip(rows, crossed, strict=True):
        gluons = np.reshape(passage.gluons, (-1, 4))[:, 1:]
        dropped = passage.tallies[0, walk.SCATTERINGS] - len(gluons)
        if not passage.tallies[0, walk.THERMALISED]:
            assert np.linalg.norm(passage.momenta[0] + gluons.sum(axis=0) - row[:3]) <= 0.2 * dropped + 1e-9
    assert sum(len(passage.gluons) for passage in crossed) > 1000


@pytest.mark.parametrize(
    "settings",
    [MediumSettings(loss="none"), MediumSettings(impact_parameter=(14, 20))],
    ids=["no loss", "grazing"],
)
def test_without_a_plasma_nothing_changes(settings):
    rows = partons(50, 30.0, 21)
    for row, passage in zip(rows, passages(settings, rows), strict=True):
        assert passage.momenta[0].tolist() == row[:3].tolist()
        assert not passage.gluons


def test_hotter_and_longer_lived_plasmas_scatter_more():
    def scatterings(**changes):
        return sum(
            p.tallies[0, walk.SCATTERINGS]
            for p in passages(MediumSettings(**changes), partons(300, 200.0, 1, 0.33))
        )

    assert scatterings(t0=0.6) < 0.8 * scatterings() < 0.64 * scatterings(tau0=0.3)


@given(
    st.builds(
        MediumSettings,
        impact_parameter=st.sampled_from([(0, 0), (7, 7), (0, 20.4)]),
        t0=st.floats(0.2, 2),
        tau0=st.floats(0.01, 10),
        nf=st.integers(0, 3),
    ),
    st.floats(3, 1000),
    st.floats(-7, 7),
    st.sampled_from([(21, 0.0), (-2, 0.33), (4, 1.5), (5, 4.8)]),
)
def test_any_allowed_medium_gives_finite_momenta(settings, pt, eta, kind):
    for passage in passages(settings, partons(3, pt, *kind, eta)):
        assert np.isfinite(passage.momenta).all()
        assert np.isfinite(passage.gluons).all()


def test_mean_losses_are_pyquens(shared):
    with (shared / "reference/pyquen/parton_loss.csv").open() as file:
        table = list(csv.DictReader(file))
    tallies = {
        "n_scatterings": walk.SCATTERINGS,
        "de_radiative": walk.RADIATED,
        "de_collisional": walk.COLLIDED,
    }
    pulls = []
    for row in table:
        settings = MediumSettings(
            impact_parameter=(row["b_min"], row["b_max"]), angles=row["angles"], loss=row["loss"]
        )
        pid = {"quark": 1, "charm": 4, "bottom": 5, "gluon": 21}[row["parton"]]
        rows = partons(1000, float(row["pt"]), pid, float(row["mass"]), float(row["eta"]))
        ours = np.concatenate([passage.tallies for passage in passages(settings, rows)])
        for name, column in tallies.items():
            error = math.hypot(stats.sem(ours[:, column]), float(row[f"{name}_err"]), 1e-9)
            pulls.append((ours[:, column].mean() - float(row[name])) / error)
    assert np.abs(pulls).max() < 4
    assert np.sqrt(np.mean(np.square(pulls))) < 1.5
