from pathlib import Path

import pytest

from jettopics.analysis.histograms import read_histogram, split_source
from jettopics.reconstruction.errors import InputError


@pytest.mark.parametrize(
    ("source", "path", "name"),
    [
        ("a.csv", "a.csv", None),
        ("a.csv:", "a.csv", None),
        ("a.ROOT:folder/n", "a.ROOT", "folder/n"),
        (r"C:\data\a.root", r"C:\data\a.root", None),
        (r"C:\data\a.root:n", r"C:\data\a.root", "n"),
        ("C:table", "C:table", None),
        ("12:30/a.yaml:pT: 80", "12:30/a.yaml", "pT: 80"),
        ("12:30/table", "12:30/table", None),
        ("table:n", "table", "n"),
    ],
)
def test_split_by_spelling(source, path, name):
    assert split_source(source) == (Path(path), name)


def test_an_existing_file_decides(text_file):
    path = text_file("", "a.csv:old")
    assert split_source(path) == (path, None)
    assert split_source(f"{path}:n") == (path, "n")


def test_names(text_file):
    path = text_file("dijet,1,2\ndijet_error,1,1\nphotonjet,3,4\n")
    assert read_histogram(f"{path}:PhotonJet").total == 7
    with pytest.raises(InputError, match=r"FILE:NAME with one of 'dijet', 'photonjet'$"):
        read_histogram(path)
    with pytest.raises(InputError, match="nearest names are 'photonjet', 'dijet'"):
        read_histogram(f"{path}:photon_jet")
    with pytest.raises(InputError, match="leave out ':n'"):
        read_histogram(f"{text_file('low,high,count' + chr(10) + '0,1,5')}:n")


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.csv: No such file"):
        read_histogram(f"{tmp_path}/none.csv:n")
