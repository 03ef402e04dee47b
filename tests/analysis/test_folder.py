import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import uproot

from jettopics.analysis import analyze, load_results, load_study, redraw
from jettopics.analysis.runtime.folder import newest_report, output_folder

HOLD = "import sys, time; from jettopics.analysis.runtime.folder import output_folder as f\n"
HOLD += "with f(sys.argv[1]): print(flush=True); time.sleep(600)"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def few_figures(monkeypatch):
    from jettopics.analysis.output import publishing

    every = publishing.planned_figures
    monkeypatch.setattr(publishing, "planned_figures", lambda results: every(results)[:1])


@pytest.fixture
def tables(toy_table):
    return toy_table("a.csv", 1, 5000, 0.85), toy_table("b.csv", 2, 5000, 0.35)


def test_inputs_and_other_files_in_the_folder_stay_as_they_are(tmp_path, monkeypatch, few_figures, caplog):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    with uproot.recreate("histograms.root") as file:
        for name, share in {"a": 0.85, "b": 0.35}.items():
            file[name] = np.histogram(
                rng.poisson(np.where(rng.random(5000) < share, 12, 24)), np.arange(61.0)
            )
    Path("figures").mkdir()
    for name in ("figures/thesis.pdf", "figures/fractions.png", ".lock"):
        Path(name).write_text("mine")
    mine = contents(tmp_path)
    for seed in (1, 2):
        analyze("histograms.root:a", "histograms.root:b", ".", seed=seed)
    assert mine.items() <= contents(tmp_path).items()
    assert all(
        Path(name).exists()
        for name in ("new/histograms.root", "new/figures/fractions.png", "figures/fractions.pdf")
    )
    assert "new/histograms.root" in caplog.text


def test_edits_survive_a_rerun_a_redraw_and_other_settings(tables, tmp_path, few_figures):
    out = tmp_path / "out"
    analyze(*tables, out)
    submission = out / "hepdata" / "submission.yaml"
    submission.write_text(edited := submission.read_text() + "# approved\n")
    analyze(*tables, out)
    redraw(out, "cms", workers=1)
    analyze(*tables, out, seed=2)
    assert submission.read_text() == edited
    assert list((out / "hepdata").iterdir()) == [submission]
    ours, before = (
        sorted(path.name for path in out.glob(f"{place}/hepdata/*")) for place in ("new", "previous/1/new")
    )
    assert ours == before
    assert "submission.yaml" in ours[1:]
    assert (out / "previous" / "1" / "figures" / "fractions.pdf").exists()


def test_the_report_that_is_named_is_ours(tables, tmp_path, few_figures):
    (tmp_path / "report.html").write_text("mine")
    analyze(*tables, tmp_path)
    assert newest_report(tmp_path) == tmp_path / "new" / "report.html"


def test_a_rerun_names_an_input_that_has_changed(
    tables, toy_table, tmp_path, monkeypatch, few_figures, caplog
):
    monkeypatch.chdir(tmp_path)
    analyze(*tables, "out")
    load_study("out/results.json")
    assert not caplog.text
    toy_table("b.csv", 3, 5000, 0.3)
    load_study("out/results.json")
    assert "b.csv has changed" in caplog.text


def test_our_own_export_stays_while_it_is_an_input(tables, tmp_path, few_figures):
    analyze(*tables, tmp_path)
    export = (tmp_path / "histograms.root").read_bytes()
    analyze(*(f"{tmp_path}/histograms.root:data/input_{role}" for role in "ab"), tmp_path)
    assert (tmp_path / "histograms.root").read_bytes() == export


@pytest.mark.parametrize("name", ["results.json", "ntuples/pp_dijet.root"])
def test_another_file_where_a_later_step_reads_ours_stops_the_run_at_once(run, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    with pytest.raises(FileExistsError, match="not as jettopics wrote it"):
        run(jets=10**6)
    assert path.read_text() == "{}"


def test_output_without_a_list_is_ours_up_to_the_time_of_its_report(tables, tmp_path, few_figures):
    out = tmp_path / "out"
    first = analyze(*tables, out)
    (out / ".jettopics" / "written.json").unlink()
    later = (out / "report.html").stat().st_mtime + 60
    os.utime(out / "hepdata" / "submission.yaml", (later, later))
    analyze(*tables, out, seed=2)
    assert load_results(out / "previous" / "1").to_json() == first.to_json()
    assert (out / "previous" / "1" / "report.html").exists()
    assert [path.name for path in (out / "new").iterdir()] == ["hepdata"]


def test_one_run_holds_a_folder_until_it_is_killed_even_without_flock(
    tables, tmp_path, monkeypatch, no_figures
):
    def no_flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_flock)
    monkeypatch.setattr("jettopics.analysis.runtime.folder.WAIT_SECONDS", 0.2)
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        try:
            with pytest.raises(BlockingIOError, match="another run"):
                analyze(*tables, tmp_path)
        finally:
            holder.send_signal(signal.SIGKILL)
    assert analyze(*tables, tmp_path).find().fraction_b


def test_the_lock_of_a_run_that_died_on_another_machine_expires(tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.runtime.folder.LEASE_SECONDS", 0.5)
    lock = tmp_path / ".jettopics" / "lock"
    with output_folder(tmp_path):
        marker = lock.read_text()
    assert os.uname().nodename in marker
    lock.write_text(marker.replace(os.uname().nodename, "another-node"))
    with output_folder(tmp_path):
        assert "another-node" not in lock.read_text()
