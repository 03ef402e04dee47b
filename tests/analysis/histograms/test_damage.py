"""A damaged table is the user's mistake: it gives an `InputError`, and never another error or a warning."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st

from jettopics.analysis.histograms import as_histogram, read_covariance, read_histogram, read_with_labels
from jettopics.reconstruction.errors import InputError
from jettopics.topics.histogram import Histogram

HEPDATA = """\
independent_variables:
- header: {name: n}
  values: [{low: 0, high: 1}, {low: 1, high: 3}]
dependent_variables:
- header: {name: dN/dn}
  values:
  - {value: 3, errors: [{symerror: 10%}]}
  - {value: 2, errors: [{asymerror: {plus: 0.1, minus: -0.2}}]}
"""
TABLES = {
    "densities": "low,high,density,error\n-0.5,3.5,0.1,0.01\n3.5,5.5,0.3,0.02\n",
    "flow and gap": "low,high,count\n-inf,0,4\n0,1,1500\n1,2,3\n4,5,1\n5,inf,2\n",
    "percent": "n;value;error (%)\n1;0,5;3\n2;0,3;4\n5;0,1;90\n",
    "rows": "n,3,4,5\na,0,2.5,7\na_error,0,1.5,2\n",
    "hepdata": HEPDATA,
    "matrix": "9,3\n3,4\n",
}
ODD_WORDS = ["", "0", "-1", "nan", "inf", "-inf", "ınf", "1e308", "-1e308", "1e99", "1e-320", "1e17", "1,234"]
ODD_WORDS += ["2021-13-45", "!!bool x", "[]", "null", '"', "\n", "\0"]


@pytest.mark.parametrize("kind", TABLES)
@settings(max_examples=120)
@given(data=st.data())
def test_a_damaged_table_raises_only_input_error(tmp_path_factory, kind, data):
    pieces = re.findall(r"[-\w.]+|.|\n", TABLES[kind])
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.sampled_from(range(len(pieces))))
        pieces[at] = data.draw(st.sampled_from(ODD_WORDS) | st.text(max_size=2))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text("".join(pieces)[: data.draw(st.none() | st.integers(0, len(TABLES[kind])))], "utf-8")
    with suppress(InputError):
        if kind == "matrix":
            read_covariance(path, Histogram.from_counts([9, 4]))
        else:
            read_histogram(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("low,high,count\n-inf,0,4\n-inf,1,5\n1,2,6", "overlap"),
        ("low,high,count\n0,1,4\n1,inf,5\n2,inf,6", "overlap"),
        ("low,high,density,error\n0,1,.1,.01\n1,1e308,3,1", "too large"),
        ("low,high,count\n0,1e-320,1\n1.5,2,1", "over the limit"),
        ("low,high,count\n-inf,0,1\n5,6,9\n6,7,9", "from 0 to 5, next to the underflow"),
        ("low,high,count\n0,ınf,1", "line 2, column 2"),
        ("date: 2021-13-45\n" + HEPDATA, "not valid YAML"),
        ("final: !!bool x\n" + HEPDATA, "not valid YAML"),
        (HEPDATA.replace("plus: 0.1", "plus: 1e308").replace("-0.2", "-1e308"), "not finite"),
    ],
    ids=range(9),
)
def test_odd_numbers(text_file, text, message):
    with pytest.raises(InputError, match=message):
        read_histogram(text_file(text))


@pytest.mark.parametrize("pair", [(["a"], [0, 1]), ([[1], [2, 3]], [0, 1, 2]), (np.ones((2, 2)), [0, 1, 2])])
def test_counts_that_are_no_list_of_numbers(pair):
    with pytest.raises(InputError, match="lists of numbers"):
        as_histogram(pair)


def test_exported_errors_in_other_bins(tmp_path):
    with uproot.recreate(tmp_path / "export.root") as file:
        file["Hist1D_y1"], file["Hist1D_y1_e1"] = (np.ones(2), np.arange(3.0)), (np.ones(3), np.arange(4.0))
    with pytest.raises(InputError, match="other bins"):
        read_histogram(tmp_path / "export.root")


def test_a_root_file_is_opened_once(tmp_path, monkeypatch):
    with uproot.recreate(tmp_path / "n.root") as file:
        file.update({f"n{end}": (np.ones(2), np.arange(3.0)) for end in ("", "_quark_truth", "_gluon_truth")})
    opened, real_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, mode: opened.append(path) or real_open(path, mode))
    assert len(read_with_labels(tmp_path / "n.root")[0]) == 3
    assert len(opened) == 1
