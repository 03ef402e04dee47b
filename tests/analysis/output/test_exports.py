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
from jettopics.analysis.output.root_export import write_root
from jettopics.analysis.results.names import Names
from jettopics.topics import Quantity

QUENCHED = "pb_b_x_y_b_80_100_gev"


def table(folder, name):
    return yaml.safe_load((folder / "hepdata" / f"{name}.yaml").read_text())


def with_first(results, **changes):
    return results.model_copy(update={"results": (results.results[0].model_copy(update=changes),)})


def descriptions(folder):
    _, *tables = yaml.safe_load_all((folder / "submission.yaml").read_text())
    return [one["description"] for one in tables]


def assert_valid(folder):
    command = [Path(sys.executable).with_name("hepdata-validate"), "-d", folder]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert "is valid" in checked.stdout


def test_the_submission_passes_the_validator(published):
    assert_valid(published / "hepdata")


def test_an_asymmetric_interval_gives_an_asymmetric_estimator_error(bare, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    skewed = Quantity(0.5, 0.13, 0.03, {"scale": 0.04}, low=0.37, high=0.5 + np.hypot(0.05, 0.01))
    clipped = Quantity(0.01, 0.05, 0.03, low=0, high=0.06)
    hepdata.write_hepdata(with_first(bare, fraction_a=skewed, fraction_b=clipped), tmp_path / "hepdata")
    rows = table(tmp_path, "data_fractions")["dependent_variables"][0]["values"]
    assert rows[2]["errors"] == [
        {"label": "stat", "symerror": 0.03},
        {"label": "sys,estimator", "asymerror": {"minus": -0.12, "plus": 0.01}},
        {"label": "sys,variation: scale", "symerror": 0.04},
    ]
    assert rows[3]["errors"][1]["asymerror"] == {"minus": 0, "plus": 0.04}
    assert [path.name for path in tmp_path.iterdir()] == ["hepdata"]
    assert capsys.readouterr().out == ""
    assert yaml.load("a: 1", yaml.CLoader) == {"a": 1}
    assert_valid(tmp_path / "hepdata")


@pytest.mark.parametrize("stored_format", [1, 2])
def test_descriptions_give_the_status_and_say_what_the_correlation_is_of(bare, tmp_path, stored_format):
    results = with_first(bare, status="unreliable", reason="a variation failed")
    hepdata.write_hepdata(results.model_copy(update={"format": stored_format}), tmp_path)
    numbers, topics, _ = descriptions(tmp_path)
    assert ("total errors" in numbers) == (stored_format == 2)
    assert ("Without the variations" in numbers) == (stored_format == 1)
    assert all("Unreliable: a variation failed." in one for one in (numbers, topics))


def test_a_refusal_has_its_inputs_in_the_root_file(refused, tmp_path):
    write_root(with_first(refused, b=None), tmp_path / "one:sample.root")
    with uproot.open({tmp_path / "one:sample.root": None}) as file:
        assert file.keys(cycle=False) == ["data", "data/input_a"]
        np.testing.assert_array_equal(file["data/input_a"].values(), refused.results[0].a.histogram.values)
        assert file["data/input_a"].title == refused.results[0].a.name


def test_errors_by_source_add_up_to_the_total(published, rich):
    curve = rich.results[2].substructure["w$d_th"].gluon_like
    column = table(published, f"{QUENCHED}_substructure_w_d_th")["dependent_variables"][1]
    assert {"name": "jets", "value": "gluon-like topic"} in column["qualifiers"]
    assert [row["value"] for row in column["values"]] == pytest.approx(curve.values, rel=1e-5)
    for side, end in (("minus", curve.low), ("plus", curve.high)):
        totals = [
            np.linalg.norm(
                [one["asymerror"][side] if "asymerror" in one else one["symerror"] for one in errors]
            )
            for errors in (row.get("errors", []) for row in column["values"])
        ]
        assert totals == pytest.approx(abs(end - curve.values), rel=1e-5)
    labels = {error["label"] for row in column["values"] for error in row.get("errors", [])}
    assert labels == {"stat", "sys,estimator", r"sys,variation: <i>\$cale\$"}


def test_the_breakdown_agrees_with_the_estimators_own_parts(rich):
    result = rich.results[0]
    own = np.linalg.norm([pair for name, pair in result.error_parts.items() if name != "stat"], axis=0)
    assert error_table(result, Names(rich))[1]["estimator"][:2] == pytest.approx(own, rel=1e-3)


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
    assert "too large" in descriptions(tmp_path)[-1]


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
