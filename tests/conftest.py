import gc
import os
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import settings

from jettopics.analysis import Study, run_study
from jettopics.analysis.output import publishing
from jettopics.analysis.output.figures.catalogue import planned_figures
from jettopics.reconstruction import JetSettings, Ntuple, NtupleInfo
from jettopics.reconstruction.ntuple import SCALARS, jet_table
from jettopics.reconstruction.selection import Cut

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")
# As in the command. The usual search for garbage would take a sixth of the time.
gc.set_threshold(100_000)


def pytest_configure():
    """The tests fill the cores by themselves. Those of several workers ask for them."""
    for name in ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = "1"


@pytest.fixture(scope="session")
def shared():
    """Other people's reference data, which is not ours to distribute."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data folder ../shared is absent")
    return folder


def toy_jets(
    seed, count, quark_share, process="dijet", *, cross_section=100.0, extra_particles=0, **settings
):
    """Jets whose multiplicity is 3 + Poisson(8) for quarks and 3 + Poisson(24) for gluons."""
    cuts = JetSettings(**settings)
    rng = np.random.default_rng(seed)
    quark = rng.random(count) < quark_share
    n = 3 + extra_particles + rng.poisson(np.where(quark, 8, 24))
    jet = np.repeat(np.arange(count), n)
    pt, eta, phi = rng.uniform(*cuts.pt, count), rng.uniform(-1, 1, count), rng.uniform(-2, 2, count)
    shares = rng.exponential(size=len(jet))
    spread = np.where(quark, 0.06, 0.12)[jet]
    constituents = {
        "pt": pt[jet] * shares / np.bincount(jet, shares)[jet],
        "eta": rng.normal(eta[jet], spread),
        "phi": rng.normal(phi[jet], spread),
        "mass": np.zeros(len(jet)),
        "pid": rng.choice([211, -211, 22], len(jet)),
    }
    columns = {name: np.zeros(count) for name in SCALARS} | {
        "event": np.arange(count),
        "weight": np.ones(count),
        "pt": pt,
        "eta": eta,
        "phi": phi,
        "mass": rng.gamma(10, np.where(quark, 1.0, 1.5)),
        "multiplicity": n,
        "zg": rng.uniform(0.1, 0.5, count),
        "photon_pt": np.full(count, 90.0),
        "label": np.where(quark, 2, 21),
    }
    info = NtupleInfo(
        process=process,
        settings=cuts,
        seeds=(seed,),
        events=count,
        sum_of_weights=count,
        cross_section=cross_section,
        cut_flow=(Cut(name="jets", count=count, weight=count),),
    )
    return Ntuple(jet_table(columns, constituents, n), info)


@pytest.fixture(scope="session")
def toy():
    return toy_jets


@pytest.fixture
def toy_file(tmp_path):
    def write(name, *args, **kwargs):
        toy_jets(*args, **kwargs).write(tmp_path / name)
        return str(tmp_path / name)

    return write


@pytest.fixture
def no_figures(monkeypatch):
    """Figures and exports have tests of their own, and take longer than the numbers."""
    monkeypatch.setattr("jettopics.analysis.output.publishing.publish", lambda *_: None)


@pytest.fixture(scope="session")
def redraw_each_kind():
    """Publish a folder on two workers, with the last figure of each kind only."""

    def one_of_each(results):
        return list({planned.kind: planned for planned in planned_figures(results)}.values())

    def publish(folder):
        with mock.patch.object(publishing, "planned_figures", one_of_each):
            publishing.redraw(folder, workers=2)

    return publish


@pytest.fixture
def run(tmp_path, no_figures):
    """Run a study given as keywords, with the quickest good estimator."""

    def run_settings(out="out", workers=1, scheduler=None, **settings):
        study = Study.model_validate({"estimator": {"estimator": "ratio-fit"}, **settings})
        return run_study(study, tmp_path / out, workers=workers, scheduler=scheduler, progress=False)

    return run_settings


@pytest.fixture
def system(toy_file):
    """The table of a system of two toy ntuples."""

    def write(name, seed, count=6000, shares=(0.85, 0.35), **settings):
        return {
            "a": toy_file(f"{name}_a.root", seed, count, shares[0], "gamma-jet", **settings),
            "b": toy_file(f"{name}_b.root", seed + 1, count, shares[1], **settings),
        }

    return write


@pytest.fixture
def toy_table(tmp_path):
    """A CSV file of the multiplicities of toy jets."""

    def write(name, seed, count, quark_share):
        rng = np.random.default_rng(seed)
        counts = np.bincount(3 + rng.poisson(np.where(rng.random(count) < quark_share, 8, 24)), minlength=70)
        rows = (f"{n - 0.5},{n + 0.5},{jets}" for n, jets in enumerate(counts))
        (tmp_path / name).write_text("\n".join(["low,high,count", *rows]))
        return str(tmp_path / name)

    return write
