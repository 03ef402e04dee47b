import gzip
import pickle
from concurrent.futures import ThreadPoolExecutor, wait

import awkward as ak
import numpy as np
import pytest

from jettopics.generation import GeneratorSettings, generate_events, write_hepmc
from jettopics.generation.background import embed
from jettopics.reconstruction import JetSettings, Role, SubtractionSettings, read_events, read_ntuple
from jettopics.reconstruction.files import reconstruct_files


@pytest.fixture
def events(tmp_path):
    """Write a JETSCAPE file in which each event is one jet of the given pT."""

    def write(name, pts, cross_section_mb=1e-9, weight=1.0, pthat=False):
        lines = ["# JETSCAPE_FINAL_STATE v2 | N pid status E Px Py Pz"]
        for number, pt in enumerate(pts):
            lines += [
                f"# Event {number} weight {weight} EPangle 0 N_hadrons 1" + f" pt_hat {pt}" * pthat,
                f"0 211 0 {pt} {pt} 0 0",
            ]
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join([*lines, f"# sigmaGen {cross_section_mb} sigmaErr 0\n"]))
        return tmp_path / name

    return write


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "jets.root"


def test_files_of_one_run_are_pooled_whatever_the_number_of_workers(events, out):
    paths = [events("a", [90, 10, 91], 1.0e-9), events("b", [10]), events("c", [92, 93], 1.3e-9, weight=2)]
    results, calls = [], []
    for workers in (1, 3):
        info = reconstruct_files(
            paths, "dijet", out, combine="pool", workers=workers, progress=lambda *done: calls.append(done)
        )
        results.append(read_ntuple(out))
        assert results[-1].info == info == results[0].info
    assert ak.array_equal(results[0].jets, results[1].jets, equal_nan=True)
    assert results[0].jets.event.to_list() == [0, 2, 4, 5]
    assert results[0].jets.weight.to_list() == [1, 1, 2, 2]
    assert (info.events, info.sum_of_weights, info.cross_section) == (6, 8, pytest.approx(1.1))
    assert calls == [(0, 3), (1, 3), (2, 3), (3, 3)] * 2
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(("combine", "pthat"), [("auto", True), ("add", True), ("folders", False)])
def test_slices_are_added_by_their_cross_sections_however_close(events, out, combine, pthat):
    rng = np.random.default_rng(1)
    paths = [
        events("low/1", rng.uniform(81, 90, 100), 50e-9, pthat=pthat),
        events("high/1", rng.uniform(90, 99, 400), 49e-9, pthat=pthat),
        events("low/2", rng.uniform(81, 90, 300), 50e-9, pthat=pthat),
    ]
    info = reconstruct_files(paths, "dijet", out, combine=combine, workers=1)
    jets = read_ntuple(out).jets
    picobarns = jets.weight * info.cross_section / info.sum_of_weights
    assert [ak.sum(picobarns[(jets.pt > 90) == high]) for high in (False, True)] == pytest.approx([50, 49])
    assert info.cut_flow[-1].weight == pytest.approx(ak.sum(jets.weight))
    assert any("2 slices" in note for note in info.notes)


def test_files_that_do_not_show_how_they_belong_together_need_the_key(events, out):
    rng = np.random.default_rng(1)
    for pthat in (False, True):
        paths = [events(str(low), rng.uniform(low, 99, 200), pthat=pthat) for low in (81, 90)]
        with pytest.raises(ValueError, match='one run or slices of p̂T; set combine to "pool"'):
            reconstruct_files(paths, "dijet", out, workers=1)
    with pytest.raises(ValueError, match="overlap in p̂T"):
        reconstruct_files(paths, "dijet", out, combine="add", workers=1)
    paths = [events(str(low), rng.uniform(low, low + 9, 50), 0, pthat=True) for low in (81, 90)]
    with pytest.raises(ValueError, match="record no cross-sections to add them by"):
        reconstruct_files(paths, "dijet", out, workers=1)
    with pytest.raises(ValueError, match=r"a records a cross-section and .*b does not"):
        reconstruct_files([events("a", [90]), events("b", [91], 0)], "dijet", out, combine="pool", workers=1)


def test_the_same_events_and_other_energies_are_refused(events, out, tmp_path):
    batches = list(generate_events("dijet", 20, seed=1))
    write_hepmc(batches, tmp_path / "a")
    write_hepmc([*generate_events("dijet", 5, seed=2), *batches], tmp_path / "more.gz", first_event=100)
    write_hepmc(
        generate_events("dijet", 5, seed=3, generator=GeneratorSettings(sqrt_s=13000)),
        tmp_path / "b",
        sqrt_s=13000,
    )
    (tmp_path / "tiny.gz").write_bytes(gzip.compress(events("tiny", [90]).read_bytes()))
    for names, cause in [
        (("a", "more.gz"), "hold the same events"),
        (("tiny", "tiny.gz"), "hold the same events"),
        (("a", "b"), r"a at 5020 GeV and .*b at 13000 GeV"),
    ]:
        with pytest.raises(ValueError, match=cause):
            reconstruct_files([tmp_path / name for name in names], "dijet", out, combine="pool", workers=1)


@pytest.mark.parametrize("marked", [True, False])
def test_a_background_is_refused_or_subtracted_with_a_calibration(out, tmp_path, marked, monkeypatch):
    monkeypatch.setattr("jettopics.reconstruction.subtraction.calibration.LEAST_JETS", 20)
    path, cuts = tmp_path / "embedded.pu14", {"pt": (50, 200), "eta_max": 1.5}
    with path.open("w") as file:
        for batch in embed(generate_events("dijet", 30, seed=1), seed=1):
            for p in batch.particles:
                p = p[abs(p.pz) < 7 * np.hypot(p.px, p.py)]
                mass = np.sqrt(np.maximum(p.e**2 - p.px**2 - p.py**2 - p.pz**2, 0))
                np.savetxt(file, np.transpose([p.px, p.py, p.pz, mass, p.pid, p.role * marked]), "%g")
                file.write("end\n")
    assert ak.any(next(read_events(path)).particles.role == Role.BACKGROUND.value) == marked
    with pytest.raises(
        ValueError, match=r"embedded\.pu14: the events hold a heavy-ion .* --subtract-background"
    ):
        reconstruct_files(path, "dijet", out, JetSettings(**cuts))
    info = reconstruct_files(path, "dijet", out, JetSettings(**cuts, subtraction=SubtractionSettings()))
    assert 1 < info.settings.ambient.count < 8
    assert any("calibrated on the first file" in note for note in info.notes) == marked


def test_weights_of_very_different_sizes_are_reported(events, out):
    info = reconstruct_files(
        [events("a", [90]), events("b", [91], weight=1e-9)], "dijet", out, combine="pool", workers=1
    )
    assert any("hundredfold" in note for note in info.notes)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_bad_file_stops_the_run_or_is_skipped_whole(events, out, tmp_path, workers):
    cut = events("cut", [81, 82, 83])
    cut.write_text(cut.read_text()[:-30])
    paths = [events("a", [90]), cut, events("b", [91])]
    with pytest.raises(ValueError, match=r"cut: .*cut"):
        reconstruct_files(paths, "dijet", out, workers=workers)
    assert not list(out.parent.iterdir())

    info = reconstruct_files(
        [*paths, tmp_path / "absent"], "dijet", out, combine="pool", skip_bad=True, workers=workers
    )
    assert list(info.skipped) == [str(cut), str(tmp_path / "absent")]
    assert read_ntuple(out).jets[["event", "pt"]].to_list() == [
        {"event": 0, "pt": 90},
        {"event": 1, "pt": 91},
    ]
    with pytest.raises(ValueError, match="none of the files"):
        reconstruct_files([cut], "dijet", tmp_path / "other.root", skip_bad=True)


def test_an_empty_selection_names_the_cut(events, out):
    with pytest.raises(ValueError, match=r"hard: no jet is selected.*no jets with 80 < pT < 100"):
        reconstruct_files(events("hard", [200]), "dijet", out)
    assert not out.exists()


def test_other_results_and_inputs_are_not_overwritten(events, out):
    first, second = events("a", [90]), events("b", [91])
    reconstruct_files([first], "dijet", out)
    for paths, options in [
        ([second], {}),
        ([first], {"settings": JetSettings(radius=0.3)}),
        ([first], {"weight": "weight"}),
    ]:
        with pytest.raises(FileExistsError):
            reconstruct_files(paths, "dijet", out, **options)
    reconstruct_files([second], "dijet", out, overwrite=True)
    assert read_ntuple(out).jets.pt.to_list() == [91]
    with pytest.raises(ValueError, match="one of the event files"):
        reconstruct_files([first], "dijet", first, overwrite=True)
    with pytest.raises(ValueError, match="given twice"):
        reconstruct_files([first, first], "dijet", out, overwrite=True)


def test_one_file_is_shared_among_workers_and_gives_the_same_jets(events, tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.reconstruction.readers.text.BLOCK_BYTES", 500)
    monkeypatch.setattr("jettopics.reconstruction.readers.chunks.BATCH_PARTICLES", 10)
    path, sent = events("long", np.linspace(70, 110, 300)), []

    class Ready(ThreadPoolExecutor):
        def submit(self, *job):
            sent.append(future := super().submit(*pickle.loads(pickle.dumps(job))))
            wait([future])
            return future

    monkeypatch.setattr("jettopics.reconstruction.files.process_pool", Ready)
    for workers in (1, 2):
        reconstruct_files(path, "dijet", tmp_path / f"{workers}.root", workers=workers)
    alone, shared = (read_ntuple(tmp_path / f"{workers}.root") for workers in (1, 2))
    assert len(sent) > 10
    assert len(alone) == 150
    assert ak.array_equal(alone.jets, shared.jets, equal_nan=True)
    assert alone.info == shared.info
