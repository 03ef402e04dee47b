import hist
import numpy as np
import pytest
import uproot

from jettopics.analysis.histograms import read_histogram, read_with_labels
from jettopics.reconstruction.errors import InputError


@pytest.fixture
def root_file(tmp_path):
    def root_file(objects, name="histograms.root"):
        with uproot.recreate(tmp_path / "new.root") as file:
            file.update(objects)
        return (tmp_path / "new.root").rename(tmp_path / name)

    return root_file


def test_counts_in_a_folder_with_companions(root_file):
    edges = np.array([0.0, 2, 3, 7])
    counts = {"": [5.0, 9, 0], "_quark_truth": [4.0, 2, 0], "_gluon_truth": [1.0, 6, 0]}
    path = root_file({f"pp/n{end}": (np.array(c), edges) for end, c in counts.items()}, "12:30.data")
    histogram = read_histogram(f"{path}:pp/n")
    assert histogram.edges.tolist() == [0, 2, 3, 7]
    assert histogram.values.tolist() == histogram.variances.tolist() == [5, 9, 0]
    assert [part.total for part in read_with_labels(path)[0][1:]] == [6, 7]
    with pytest.raises(InputError, match="nothing called 'n'; the nearest names are 'pp/n'"):
        read_histogram(f"{path}:n")


def test_weights_and_flow(root_file):
    weighted = hist.Hist.new.Reg(2, 0, 2).Weight().fill([-5, 0.5, 0.5, 1.5, 9], weight=[1.5, 2, -0.5, 3, 0.5])
    path = root_file({"n": weighted})
    histogram = read_histogram(path)
    assert histogram.values.tolist() == [1.5, 1.5, 3, 0.5]
    assert histogram.variances == pytest.approx([2.25, 4.25, 9, 0.25])
    assert histogram.edges[1:-1].tolist() == [0, 1, 2]
    assert histogram.inner == slice(1, 3)
    assert not histogram.unfolded
    assert read_histogram(path, values_are_densities=True).edges.tolist() == [0, 1, 2]


def test_scaled_without_errors(root_file):
    with pytest.raises(InputError, match="Sumw2"):
        read_histogram(root_file({"n": (np.array([0.4, 0.6]), np.arange(3.0))}))


def test_export_of_hepdata(root_file):
    edges = np.array([0.0, 1, 3])
    parts = {"": [0.4, 0.3], "_e1": [0.03, 0.03], "_e2plus": [0.05, 0.04], "_e2minus": [-0.03, 0.01]}
    histogram = read_histogram(
        root_file({f"Table 1/Hist1D_y1{k}": (np.array(v), edges) for k, v in parts.items()})
    )
    assert histogram.values == pytest.approx([0.4, 0.6])
    assert np.sqrt(histogram.variances) == pytest.approx([0.05, 0.1])
    assert histogram.unfolded


def test_profile(root_file):
    from uproot.writing.identify import to_TAxis, to_TProfile

    # Bin 1 holds 1 and 3, and bin 2 holds 4 and 8.
    sums, squares, entries = np.array([[0, 4.0, 12, 0], [0, 10, 80, 0], [0, 2, 2, 0]])
    axis = to_TAxis("xaxis", "", 2, 0, 1)
    profile = to_TProfile("", "", sums, 4, 4, 4, 0, 0, 16, 90, squares, entries, np.zeros(0), axis)
    histogram = read_histogram(root_file({"rho": profile}), values_are_densities=True)
    assert histogram.values.tolist() == [1, 3]
    assert histogram.variances == pytest.approx([1 / 2 / 4, 4 / 2 / 4])


def test_file_without_histograms_and_cut_file(root_file):
    path = root_file({"note": "text"})
    with pytest.raises(InputError, match="it is a TObjString"):
        read_histogram(path)
    path = root_file({"n": (np.arange(500.0), np.arange(501.0))})
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(InputError, match=r"^[^ ]*histograms\.root: the ROOT file is cut or damaged"):
        read_histogram(path)
