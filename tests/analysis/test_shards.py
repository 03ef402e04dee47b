import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

from jettopics.analysis import generate_sample, plan
from jettopics.analysis.production.scheduling import ShardedSample, make_shards
from jettopics.analysis.production.shards import Shard, shard_jets, shard_sequence
from jettopics.analysis.runtime.progress import progress_display
from jettopics.analysis.runtime.workers import local_workers
from jettopics.reconstruction import InputError, JetSettings, info, read_ntuple, reconstruct_files

BARE = {"analysis": {"substructure": []}}


def wait_for(condition):
    while not condition():
        time.sleep(0.05)


def shard_files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("shards/*/[0-9]*.npz")}


def test_shards_tile_the_events():
    assert all(a.first_event + a.events == b.first_event for a, b in pairwise(islice(shard_sequence(), 200)))
    assert sum(shard.events for shard in shard_sequence(123_456)) == 123_456


def test_reruns_reuse_exactly_what_they_may(run, tmp_path):
    out = tmp_path / "out"
    run(jets=100, **BARE)
    first, few = shard_files(out), read_ntuple(out / "ntuples" / "pp_dijet.root")
    assert len(few) == 100
    assert few.info.events == few.jets.event[-1] + 1

    run(jets=100, analysis={"substructure": "mass"})
    assert shard_files(out) == first

    run(jets=[100, 700], **BARE)
    assert first.items() < shard_files(out).items()
    assert read_ntuple(out / "ntuples" / "pp_dijet.root").jets[:100].tolist() == few.jets.tolist()
    assert len(read_ntuple(out / "previous" / "2" / "ntuples" / "pp_dijet.root")) == 100

    run(jets=100, generator={"pthat_min": 85}, **BARE)
    assert read_ntuple(out / "ntuples" / "pp_dijet.root").jets.pt.tolist() != few.jets.pt.tolist()


def test_a_killed_generation_carries_on_to_the_same_jets_on_other_workers(tmp_path):
    def command(name, workers):
        options = ["--process=dijet", "--jets=800", f"--workers={workers}"]
        return [sys.executable, "-m", "jettopics.scripts", "generate", *options, f"--out={tmp_path / name}"]

    with subprocess.Popen(command("resumed.root", 2), start_new_session=True) as killed:
        wait_for(lambda: killed.poll() is not None or any(tmp_path.glob(".resumed.root.shards/*/0*.npz")))
        os.killpg(killed.pid, signal.SIGKILL)
    assert not (tmp_path / "resumed.root").exists()
    subprocess.run(command("resumed.root", 2), check=True)
    subprocess.run(command("straight.root", 1), check=True)
    resumed, straight = (read_ntuple(tmp_path / name) for name in ("resumed.root", "straight.root"))
    assert ak.array_equal(resumed.jets, straight.jets)
    assert resumed.info == straight.info
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.root", "straight.root"]


def test_a_crashed_worker_is_reported(tmp_path):
    sample = ShardedSample(plan().requests[0], tmp_path)
    with (
        pytest.raises(ChildProcessError, match="worker process died"),
        local_workers(2) as pool,
        progress_display(False) as silent,
    ):
        make_shards([sample], pool, silent, make=lambda *_: os._exit(1))


def test_shards_follow_the_code_that_makes_jets_and_not_the_version(tmp_path, monkeypatch):
    for folder in ("generation", "reconstruction", "analysis/production"):
        shutil.copytree(Path(info.__file__).parents[1] / folder, tmp_path / folder)
    before, (request, *_) = dict(info.package_versions()), plan().requests
    folder = request.shard_folder
    monkeypatch.setattr(info, "__file__", str(tmp_path / "reconstruction" / "info.py"))
    assert info.package_versions.__wrapped__() == before
    with (tmp_path / "generation" / "medium" / "radiation.py").open("a") as source:
        source.write("COUPLING = 2\n")
    changed = info.package_versions.__wrapped__()
    assert changed["jettopics"] == before["jettopics"]
    monkeypatch.setattr("jettopics.analysis.planning.recipe.package_versions", lambda: changed)
    assert plan().requests[0].shard_folder != folder

    def with_other_code(recipe, shard):
        made = shard_jets(recipe, replace(shard, events=5))
        return replace(made, info=made.info.model_copy(update={"versions": changed}))

    with (
        pytest.raises(InputError, match="a worker has"),
        local_workers(1) as pool,
        progress_display(False) as silent,
    ):
        make_shards([ShardedSample(request, tmp_path)], pool, silent, with_other_code)
    assert not list(tmp_path.rglob("*.npz"))


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(run, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    commands = [[*dask, "scheduler", f"--port={port}", *loopback]]
    commands += [[*dask, "worker", address, "--nthreads=1", "--no-nanny", *loopback]] * 2
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]

    def kill_a_worker_midway():
        wait_for(lambda: processes[0].poll() is not None or shard_files(tmp_path / "cluster"))
        processes[-1].kill()

    killer = threading.Thread(target=kill_a_worker_midway)
    killer.start()
    try:
        on_cluster = run("cluster", scheduler=address, jets=[200, 600], **BARE)
        assert processes[-1].poll() is not None
    finally:
        for process in processes:
            process.kill()
            process.wait()
        killer.join()
    assert on_cluster.to_json() == run("local", jets=[200, 600], **BARE).to_json()


@pytest.mark.parametrize("size", [{"events": 60}, {"jets": 12}])
def test_an_event_file_reconstructs_to_the_direct_ntuple(tmp_path, size):
    quiet = {"workers": 1, "progress": False}
    made = generate_sample("gamma-jet", tmp_path / "events.hepmc3.gz", **size, **quiet)
    reconstruct_files(tmp_path / "events.hepmc3.gz", "gamma-jet", tmp_path / "read.root")
    read = read_ntuple(tmp_path / "read.root")
    assert (len(read), read.info.events) == (size.get("jets", made.jets), size.get("events", made.events))
    if "events" in size:
        generate_sample("gamma-jet", tmp_path / "direct.root", **size, **quiet)
        assert read.jets.tolist() == read_ntuple(tmp_path / "direct.root").jets.tolist()
    with pytest.raises(FileExistsError):
        generate_sample("dijet", tmp_path / "events.hepmc3.gz", **size, **quiet)


def test_a_selection_that_keeps_nothing_stops_with_the_cut(tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.production.scheduling.HOPELESS_EVENTS", 1)
    selection = JetSettings(pt=(2400, 2500))
    with pytest.raises(ValueError, match="but no jets above 2400 GeV"):
        generate_sample(
            "gamma-jet", tmp_path / "x.root", jets=5, selection=selection, workers=1, progress=False
        )


def test_an_embedded_study_is_calibrated_and_measured_beside_the_plain_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.production.shards.SHARD_EVENTS", (150, 150))
    monkeypatch.setattr("jettopics.analysis.production.calibrating.CALIBRATION", Shard(-1, 0, 150))
    rng = np.random.default_rng(1)
    pt, eta, phi = rng.gamma(2, 0.3, 6000), rng.uniform(-2.5, 2.5, 6000), rng.uniform(-np.pi, np.pi, 6000)
    rows = np.column_stack([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)])
    np.savetxt(
        tmp_path / "soft.pu14",
        rows,
        fmt="%.5f %.5f %.5f 0.14 211 1",
        header="# event 0",
        footer="end",
        comments="",
    )

    results = run(
        jets=10,
        embedding={"files": str(tmp_path / "soft.pu14")},
        systems={"pp": {"forward_eta": [1, 1.8]}},
        **BARE,
    )
    assert [result.background for result in results.results] == ["none", "embedded"]
    plain, embedded, forward = (
        read_ntuple(tmp_path / "out" / "ntuples" / f"pp_{name}.root")
        for name in ("dijet", "dijet_embedded", "forward_dijet")
    )
    assert (plain.info.settings.ambient.count, plain.info.settings.subtraction) == (0, None)
    assert embedded.info.settings.ambient.count > 0
    assert ak.any(embedded.jets.multiplicity % 1 != 0)
    assert ak.all(abs(forward.jets.eta) > 1)
