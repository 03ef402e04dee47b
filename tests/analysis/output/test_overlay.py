import matplotlib
import numpy as np
import pytest

from jettopics.analysis import InputError, overlay
from jettopics.analysis.histograms.sources import read_as_written


def marked(figure):
    return {line.get_label(): line.get_xydata() for line in figure.axes[0].lines}


def test_studies_and_tables_share_a_panel(linked, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "results.json").write_text(linked.to_json(), encoding="utf-8")
    (tmp_path / "theory.csv").write_text("pT,R_AA\n150,0.5\n90,0.4\n250,0.7\n")
    (tmp_path / "measured.csv").write_text(
        "low,high,value,stat,sys\n100,120,0.45,0.03,0.04\n150,200,0.5,0.03,0.04\n"
    )
    sources = [
        f"_One={tmp_path / 'model'}:PbPb",
        linked,
        str(tmp_path / "theory.csv"),
        f"$x$={tmp_path / 'measured.csv'}",
    ]
    figure = overlay("raa", sources, tmp_path / "raa.pdf")
    drawn = {label.removesuffix(", unreliable"): points for label, points in marked(figure).items()}
    np.testing.assert_allclose(
        drawn["_One, gluon-like"][:, 1], [one.topics.gluon.value for one in linked.raa]
    )
    assert drawn["theory"].tolist() == [[90, 0.4], [150, 0.5], [250, 0.7]]
    np.testing.assert_array_equal(drawn[r"\$x\$"], [[110, 0.45], [135, np.nan], [175, 0.5]])
    assert len(figure.legends[0].texts) == 8
    overlay("raa", sources, tmp_path / "raa.pdf")
    with pytest.raises(FileExistsError, match="it holds something else"):
        overlay("ratio", sources, tmp_path / "raa.pdf")


def test_each_system_of_a_study_is_drawn_with_its_caveat(rich):
    entries = [
        one.model_copy(update={"status": "unreliable"}) if one is rich.results[0] else one
        for one in rich.results
    ]
    results = rich.model_copy(update={"results": tuple(entries)})
    figure = overlay(
        "topics", [results, rich.results[0].substructure["w$d_th"].a], observable="W$D_TH", pt=(80, 100)
    )
    assert {"pp, 80–100 GeV, quark-like, unreliable", "Reference"} < marked(figure).keys()
    assert (
        len([text for text in figure.findobj(matplotlib.text.Text) if "gluon-like" in text.get_text()]) == 2
    )


@pytest.mark.parametrize(
    ("text", "low", "high", "errors"),
    [
        ("stat,value,high,low,remark\n0.5,5,2,1,fine\n0.5,,3,2,lost\n1,6,4,3,\n", [1, 3], [2, 4], [0.5, 1]),
        ("x,y,stat,sys_correlated\n1,5,0.3,0.4\n2,6,0.6,0.8\n", [1, 2], [1, 2], [0.5, 1]),
        ("x,xerr,y,yerr\n1,0.5,5,0.1\n2,0.5,6,0.2\n", [0.5, 1.5], [1.5, 2.5], [0.1, 0.2]),
        ("pt,raa,raa_low,raa_high\n1,5,4,6\n2,6,5.5,6.5\n", [1, 2], [1, 2], [1, 0.5]),
        ("# The R_AA of my model\n# phi function err\n1 5 1\n2 6 1\n", [1, 2], [1, 2], [1, 1]),
        ("1,2,5\n2,4,6\n", [1, 2], [2, 4], None),
        ("1 5\n2 6\n", [1, 2], [1, 2], None),
        ("# x y dy\n1 5 0.5\n2 6 0.5\n", [1, 2], [1, 2], [0.5, 0.5]),
        (
            "My model\n\npT_min;pT_max;RAA;Stat;Syst\n1;2;5,0;0,3;0,4\n2;4;6;0,6;0,8\n",
            [1, 2],
            [2, 4],
            [0.5, 1],
        ),
        ("x,y,err+,err-\n1,5,0.2,-0.4\n2,6,1,-1\n", [1, 2], [1, 2], [0.3, 1]),
        ("x,y,stat,sys,total error [%]\n1,5,0.1,0.1,10\n2,6,0.1,0.1,10\n", [1, 2], [1, 2], [0.5, 0.6]),
    ],
)
def test_a_curve_is_read_as_people_write_it(tmp_path, text, low, high, errors):
    (tmp_path / "curve.txt").write_text(text)
    table = read_as_written(tmp_path / "curve.txt", any_curve=True)
    assert (table.low.tolist(), table.high.tolist(), table.values.tolist()) == (low, high, [5, 6])
    assert table.errors == (errors and pytest.approx(errors))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,quark,gluon\n100,1,2\n200,1,2\n", "write FILE:NAME with one of 'quark', 'gluon'"),
        ("x,y\n100,1\n200,high\n", "line 3, column 2: the value must be a number"),
        ("x,y\n1,1\n2,1\n", "runs from 1 to 2, and the figure from"),
        ("low,high,y\n100,150,1\n120,200,1\n", "overlap"),
    ],
)
def test_a_wrong_table_is_named(linked, tmp_path, text, message):
    (tmp_path / "curve.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        overlay("ratio", [linked, tmp_path / "curve.csv"])


def test_what_a_study_lacks_is_named(rich):
    with pytest.raises(InputError, match=r"mine: it has no modification of mass, only of .*multiplicity"):
        overlay("modification", {"mine": rich}, observable="mass")
