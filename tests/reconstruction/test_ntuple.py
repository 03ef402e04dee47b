import numpy as np
import pytest
import uproot

from jettopics.reconstruction import EventBatch, JetSettings, Ntuple, particle_lists, read_ntuple, reconstruct
from jettopics.reconstruction.ntuple import COLUMNS, ntuple_writer


def small_ntuple(**settings):
    particles = particle_lists([2], px=[60, 30], py=[0, 3], pz=[0, 0], e=[60, 31], pid=[211, 2112])
    batch = EventBatch(
        particles, particles[:, :0], np.array([0.5]), np.array([3]), 7, 7.0, cross_section=12.0
    )
    return reconstruct([batch], "dijet", JetSettings(**settings))


@pytest.mark.parametrize("settings", [{}, {"pt": (200, float("inf"))}])
def test_round_trip_as_a_ttree(tmp_path, settings):
    ntuple = small_ntuple(**settings)
    ntuple.write(tmp_path / "a:b.root")
    read = read_ntuple(tmp_path / "a:b.root")
    assert (read.jets.tolist(), read.info) == (ntuple.jets.tolist(), ntuple.info)
    with uproot.open({tmp_path / "a:b.root": "jets"}) as tree:
        assert tree.classname == "TTree"
        assert set(COLUMNS) <= set(tree.keys())


def test_other_results_are_not_overwritten_unasked(tmp_path):
    path = tmp_path / "jets.root"
    small_ntuple().write(path)
    small_ntuple().write(path)
    with pytest.raises(FileExistsError, match=r"jets\.radius: 0\.4 against 0\.6"):
        small_ntuple(radius=0.6).write(path)
    small_ntuple(radius=0.6).write(path, overwrite=True)
    assert read_ntuple(path).info.settings.radius == 0.6


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "jets.root"
    small_ntuple().write(path)
    with pytest.raises(OSError, match=r"No space.*jets\.root"), ntuple_writer(path):
        raise OSError(28, "No space left on device")
    assert len(read_ntuple(path)) == 1
    assert list(tmp_path.iterdir()) == [path]


def test_a_cut_file_is_named(tmp_path):
    path = tmp_path / "jets.root"
    small_ntuple().write(path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"jets\.root: .*cut or damaged"):
        read_ntuple(path)


def test_an_ntuple_merged_behind_its_record_is_refused(tmp_path):
    ntuple = small_ntuple()
    with ntuple_writer(tmp_path / "hadd.root") as writer:
        writer.extend(ntuple.jets)
        writer.extend(ntuple.jets)
        writer.finish(ntuple.info)
    with pytest.raises(ValueError, match="holds 2 jets, but its record is that of 1"):
        read_ntuple(tmp_path / "hadd.root")


def test_other_jets_from_memory_are_not_replaced_unasked(toy, tmp_path):
    first, path = toy(1, 50, 0.5), tmp_path / "jets.root"
    other = Ntuple(toy(2, 50, 0.5).jets, first.info)
    first.write(path)
    first.write(path)
    with pytest.raises(FileExistsError, match="holds other jets"):
        other.write(path)
    assert read_ntuple(path).jets.pt.tolist() == first.jets.pt.tolist()
    other.write(path, overwrite=True)
    assert read_ntuple(path).jets.pt.tolist() == other.jets.pt.tolist()
