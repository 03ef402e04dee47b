"""The answer in words, tables for pandas and spreadsheets, the UHI protocol, and finding a result."""

from dataclasses import replace

import hist
import mplhep
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from uhi.typing.plottable import PlottableHistogram

from jettopics.analysis.output.csv_export import write_tables
from jettopics.analysis.results.answer import remarks, sentences
from jettopics.analysis.results.records import Description
from jettopics.topics import Binned, Quantity


def changed(results, field, at=0, **changes):
    entries = list(getattr(results, field))
    entries[at] = entries[at].model_copy(update=changes)
    return results.model_copy(update={field: tuple(entries)})


def test_the_answer_comes_first_and_in_words(linked):
    first = linked.select(pt=(100, 140))
    shares = {
        "fraction_a": Quantity(0.86, 0.03, 0.01, low=0.84, high=0.89),
        "fraction_b": Quantity(0.34, 0.04, 0.01),
    }
    suppression = {
        "ratio": Quantity(0.5, 0.07, 0),
        "quark": Quantity(0.6, 0.04, 0),
        "gluon": Quantity(0.3, 0.03, 0),
    }
    first = changed(
        changed(first, "results", **shares), "raa", topics=first.raa[0].topics.model_copy(update=suppression)
    )
    said = sentences(first)
    assert (
        said[0]
        == "In pp, 100–140 GeV, quark-like jets are (86 +3/−2)% of the γ+jet sample and (34 ± 4)% of the dijet sample."
    )
    assert (
        "more suppressed than quark-like ones: their R_AA is 0.50 ± 0.07 times as large (0.30 ± 0.03 against"
        in said[2]
    )
    assert said[3:] == ["These numbers can be quoted."]
    assert " ".join(str(first).split()).startswith(said[0])
    assert not any(word in str(first) for word in ("κ", "pbpb", " A ", " B "))


def test_a_difference_within_the_errors_is_not_claimed(linked):
    near_one = linked.raa[0].topics.model_copy(update={"ratio": Quantity(0.85, 0.1, 0.1)})
    assert "not seen to be suppressed differently" in " ".join(
        sentences(changed(linked, "raa", topics=near_one))
    )


def test_what_cannot_be_quoted_is_said_so(linked, refused):
    limited = changed(
        linked, "results", status="upper-limit", reason="κ_AB is low", fraction_b=Quantity(0.3, 0.1, 0)
    )
    said = " ".join(sentences(limited))
    assert "20 to 40% of the dijet sample" in said
    assert "Where a range is given, quote all of it" in said
    assert "Range only: κ(γ+jet/dijet) is low" in remarks(limited)
    doubted = " ".join(sentences(changed(linked, "raa", status="unreliable")))
    assert "must not be quoted" in doubted
    assert "R_AA is" not in doubted
    assert [words[:28] for words in sentences(refused)] == ["In data, there is no answer:"]


def test_what_asks_for_nothing_is_no_note(linked):
    assert "The anchors" in " ".join(linked.results[0].details)
    assert "The anchors" not in str(linked)


def test_find_ignores_letter_case_and_refuses_to_choose(rich, awkward_name):
    assert rich.find("PP", pt=[80, 100], observable="Multiplicity") is rich.results[0]
    assert rich.find(awkward_name.upper(), pt=(80, 100)) is rich.results[2]
    assert rich.find(background="EMBEDDED") is rich.results[-1]
    with pytest.raises(
        KeyError, match=r"2 results fit; choose with pt = \(80.0, 100.0\) or \(100.0, 150.0\)"
    ):
        rich.find("pp")
    with pytest.raises(KeyError, match=r"no result has .* there is system = 'pp' or"):
        rich.find("auau")


def test_the_tables_hold_the_numbers_and_keep_names_as_text(rich, tmp_path):
    results = rich.model_copy(update={"systems": {"pp": Description(name="=1+1")}})
    write_tables(results, tmp_path)
    for table in ("fractions", "raa", "substructure", "modification"):
        frame, stored = results.to_pandas(table), pd.read_csv(tmp_path / f"{table}.csv")
        assert list(stored) == list(frame)
        numbers = list(frame.select_dtypes("number"))
        np.testing.assert_allclose(stored[numbers], frame[numbers])
    frame = results.to_pandas()
    assert (frame.fraction_b[0], frame.fraction_b_low[0]) == (
        rich.results[0].fraction_b.value,
        rich.results[0].fraction_b.low,
    )
    assert np.isnan(frame.fraction_b[1])
    assert (frame.name[0], pd.read_csv(tmp_path / "fractions.csv").name[0]) == ("=1+1", "'=1+1")


def test_results_display_as_tables_in_which_names_stay_text(rich):
    for page in (rich._repr_html_(), rich.results[2]._repr_html_()):
        assert f"{rich.results[2].fraction_a.value:.3f}" in page.partition("<table>")[2]
        assert "<b>" not in page
        assert "&lt;b&gt;<span>$</span>" in page


def test_binned_results_follow_the_uhi_protocol():
    curve = Binned(np.array([0, 1, 3, 7.0]), np.array([2, np.nan, -0.5]), np.full(3, 0.3), np.full(3, 0.1))
    assert isinstance(curve, PlottableHistogram)
    assert (type(curve.values.sum()), type(2 * curve.values)) == (np.float64, np.ndarray)
    histogram = hist.Hist(curve)
    np.testing.assert_array_equal(
        [histogram.values(), histogram.variances()], [curve.values, curve.errors**2]
    )
    assert histogram.axes[0].edges.tolist() == [0, 1, 3, 7]
    whole = replace(curve, values=np.array([2.0, 1, 3]))
    (drawn,) = mplhep.histplot(whole, ax=Figure().subplots(), histtype="errorbar")
    np.testing.assert_allclose(drawn.errorbar.lines[2][0].get_segments()[0][:, 1], [1.7, 2.3])
