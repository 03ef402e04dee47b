import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import uproot
import yaml

from jettopics.analysis import read_histogram
from jettopics.analysis.output import hepdata
from jettopics.analysis.output.breakdown import error_table

QUENCHED = "pb_b_x_y_b_80_100_gev"


def table(folder, name):
    return yaml.safe_load((folder / "hepdata" / f"{name}.yaml").read_text())


def test_the_submission_passes_the_validator(published):
    command = [Path(sys.executable).with_name("hepdata-validate"), "-d", published / "hepdata"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert "is valid" in checked.stdout


def test_errors_by_source_add_up_to_the_total(published, rich):
    curve = rich.results[2].substructure["w$d_th"].gluon_like
    column = table(published, f"{QUENCHED}_substructure_w_d_th")["dependent_variables"][1]
    assert {"name": "jets", "value": "gluon-like topic"} in column["qualifiers"]
    assert [row["value"] for row in column["values"]] == pytest.approx(curve.values, rel=1e-5)
    totals = [
        np.linalg.norm([error["symerror"] for error in row.get("errors", [])]) for row in column["values"]
    ]
    assert totals == pytest.approx(curve.errors, rel=1e-5)
    labels = {error["label"] for row in column["values"] for error in row.get("errors", [])}
    assert labels == {"stat", "sys,estimator", r"sys,variation: <i>\$cale\$"}


def test_the_breakdown_agrees_with_the_estimators_own_parts(rich):
    result = rich.results[0]
    own = np.linalg.norm([pair for name, pair in result.error_parts.items() if name != "stat"], axis=0)
    assert error_table(result)["estimator"][:2] == pytest.approx(own, rel=1e-3)


def test_covariances_have_a_row_for_each_pair_of_bins(published, rich):
    curve = rich.results[2].substructure["w$d_th"].quark_like
    found = table(published, f"{QUENCHED}_cov_substructure_w_d_th")
    rows, columns = (
        np.searchsorted(curve.edges, [one["low"] for one in axis["values"]])
        for axis in found["independent_variables"]
    )
    values = [one["value"] for one in found["dependent_variables"][0]["values"]]
    assert len(set(zip(rows, columns, strict=True))) == curve.covariance.size
    np.testing.assert_allclose(values, curve.covariance[rows, columns], rtol=1e-6)


def test_a_refused_bin_has_all_jets_and_a_dash_for_its_topics(published, rich):
    found = table(published, "pb_b_x_y_b_over_pp_raa")
    assert found["independent_variables"][0]["values"] == [
        {"low": 80, "high": 100},
        {"low": 100, "high": 150},
    ]
    first, second = found["dependent_variables"][0]["values"]
    assert first["value"] == pytest.approx(0.44, rel=1e-5)
    assert second["value"] == 1
    assert found["dependent_variables"][1]["values"][1] == {"value": "-"}


def test_a_covariance_beyond_the_size_limit_is_left_out_and_said_to_be(bare, tmp_path, monkeypatch):
    monkeypatch.setattr(hepdata, "MOST_COVARIANCE_BINS", 4)
    hepdata.write_hepdata(bare, tmp_path)
    assert not list(tmp_path.glob("*cov*"))
    assert (
        "too large" in list(yaml.safe_load_all((tmp_path / "submission.yaml").read_text()))[-1]["description"]
    )


def test_the_root_file_holds_the_curves_with_their_errors(published, rich):
    result = rich.results[2]
    curve = result.substructure["w$d_th"].quark_like
    with uproot.open(published / "histograms.root") as file:
        folder = file[f"{QUENCHED}/substructure_w_d_th"]
        np.testing.assert_array_equal(folder["quark_like"].axis().edges(), curve.edges)
        np.testing.assert_array_equal(folder["quark_like"].values(), curve.values)
        np.testing.assert_allclose(folder["quark_like"].errors(), curve.errors)
        np.testing.assert_allclose(folder["quark_like_stat"].errors(), curve.stat)
        np.testing.assert_array_equal(
            folder["quark_like_shift_i_cale"].values(), curve.systematics["<i>$cale$"]
        )
        np.testing.assert_array_equal(folder["quark_like_covariance"].values(), curve.covariance)
        assert file["pb_b_x_y_b_over_pp/raa/all"].values() == pytest.approx([0.44, 1])


def test_the_inputs_in_the_root_file_can_be_analysed_again(published, rich):
    read = read_histogram(f"{published}/histograms.root:pp_80_100_gev/input_a")
    np.testing.assert_array_equal(read.values, rich.results[0].a.histogram.values)
    np.testing.assert_allclose(read.variances, rich.results[0].a.histogram.variances)
