import io
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from jettopics.analysis import write
from jettopics.analysis.output import figures
from jettopics.analysis.output.curves import along_pt
from jettopics.analysis.output.figures.catalogue import planned_figures
from jettopics.analysis.output.figures.inputs import pulls, ratio_pulls
from jettopics.analysis.output.figures.ratios import bin_ratio
from jettopics.analysis.output.figures.samples import rebinned
from jettopics.analysis.output.figures.styles import styled
from jettopics.analysis.output.figures.text import axis_label, plain
from jettopics.analysis.results.grouping import unique_slugs
from jettopics.analysis.results.names import Names
from jettopics.topics import Binned, Histogram, Quantity
from jettopics.topics.kappa.pair import Pair

KINDS = ["fractions", "inputs", "ratios", "range", "irreducibility", "errors", "topics", "substructure"]
KINDS += ["mixture", "modification", "treatments", "fractions against pT", "spectra", "R_AA"]
LINKED_KINDS = ["routes", "matching", "errors", "fractions against pT", "R_AA"]


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(matplotlib.text.Text)).replace("\n", " ")


def with_first(results, **changes):
    return results.model_copy(update={"results": (results.results[0].model_copy(update=changes),)})


def assert_clear(figure):
    figure.fix_layout()
    FigureCanvasAgg(figure).draw()
    with styled(figure.style):
        outside = (*figure.texts, *figure.subfigs[0].texts, *figure.legends)
        boxes = [artist.get_window_extent() for artist in outside]
        boxes += [axes.get_tightbbox() for axes in figure.axes]
    for at, box in enumerate(boxes):
        assert figure.bbox.contains(*box.min)
        assert figure.bbox.contains(*box.max)
        assert not any(box.overlaps(other) for other in boxes[:at])


def band(axes, along):
    """The ends of the first band in each of its bins."""
    return np.array([path.get_extents().get_points()[:, along] for path in axes.collections[0].get_paths()]).T


@pytest.mark.parametrize("kind", KINDS)
def test_text_stays_on_the_page_and_clear_of_the_data(rich, kind):
    assert_clear([plan for plan in planned_figures(rich) if plan.kind == kind][-1].draw(Names(rich)))


@pytest.mark.parametrize("kind", LINKED_KINDS)
def test_so_it_does_in_a_linked_study(linked, kind):
    assert_clear([plan for plan in planned_figures(linked) if plan.kind == kind][-1].draw(Names(linked)))


def test_a_linked_result_without_topics_of_its_own_is_published(linked, tmp_path):
    write(
        linked.model_copy(update={"results": linked.results[-1:], "modification": ()}),
        tmp_path,
        workers=1,
        progress=False,
    )
    assert (linked.results[-1].independent.status, linked.results[-1].kappa_ab) == ("refused", None)
    assert "linked to pp" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("style", [None, "cms"])
@pytest.mark.parametrize("plot", [figures.plot_fractions, figures.plot_inputs])
def test_long_names_stay_on_the_page(rich, plot, style):
    result = rich.results[0]
    a, b = (result.a.model_copy(update={"name": f"store/{role}_{'hiforest_' * 9}.root"}) for role in "ab")
    assert_clear(
        plot(with_first(rich, system="JEWEL PbPb 0-10% WITH RECOILS " * 2 + "x" * 70, a=a, b=b), style=style)
    )


def test_each_function_finds_its_figure(rich, linked):
    functions = [getattr(figures, name) for name in dir(figures) if name.startswith("plot_")]
    # It needs a corrected system, and is drawn in the tests of those.
    functions.remove(figures.plot_correction)
    with_observable = (figures.plot_substructure, figures.plot_modification, figures.plot_treatments)
    assert len(functions) == len({*KINDS, *LINKED_KINDS})
    for plot in functions:
        results = linked if plot in (figures.plot_routes, figures.plot_matching) else rich
        assert plot(results, *["w$d_th"] * (plot in with_observable)).axes[0].has_data()
    assert "over pp" in words(figures.plot_raa(rich, raa=rich.raa[-1]))
    assert "over pp" in words(figures.plot_raa(rich, rich.results[2]))
    assert "over pp" in words(figures.plot_modification(rich, "w$d_th", modification=rich.modification[0]))


def test_topics_are_drawn_with_statistical_bars_and_bands_from_low_to_high(rich):
    unfolded = rich.results[2].substructure["w$d_th"]
    curve = replace(unfolded.quark_like, low=unfolded.quark_like.values - unfolded.quark_like.stat)
    changed = rich.results[2].model_copy(
        update={"substructure": {"w$d_th": replace(unfolded, quark_like=curve)}}
    )
    (axes,) = figures.plot_substructure(rich, "w$d_th", changed).axes
    np.testing.assert_allclose(axes.lines[0].get_xydata().T, [curve.centres, curve.values])
    tops = [segment[1, 1] for segment in axes.collections[1].get_segments()]
    np.testing.assert_allclose(tops - curve.values, curve.stat, atol=1e-12)
    np.testing.assert_allclose(band(axes, 1), [curve.low, curve.high])
    assert (curve.errors > curve.stat).any()
    assert axes.get_ylim()[0] < curve.values.min() < curve.values.max() < axes.get_ylim()[1]


def test_a_fraction_and_a_kappa_keep_their_asymmetric_intervals(rich):
    skewed = Quantity(0.8, 0.1, 0.01, low=0.7, high=0.82)
    results = with_first(rich, fraction_a=skewed, kappa_ab=skewed)
    np.testing.assert_allclose(band(figures.plot_fractions(results).axes[0], 0), [[0.7], [0.82]])
    assert "0.800 +0.020/−0.100" in words(figures.plot_ratios(results))
    curve = along_pt([*results.results, rich.results[1]], "fraction_a")
    np.testing.assert_array_equal([curve.low, curve.high], [[0.7, np.nan], [0.82, np.nan]])


def test_a_wild_ratio_is_an_arrowhead_and_leaves_the_range_alone(rich):
    entry = rich.modification[0]
    ratios, values = entry.ratios["w$d_th"], np.array([1, 1.1, 0.9, 1, 1, 500])
    errors = np.where(values > 2, 900, 0.05)
    wild = ratios.model_copy(update={"quark_like": Binned(ratios.quark_like.edges, values, errors, errors)})
    changed = entry.model_copy(update={"ratios": {"w$d_th": wild}})
    axes = figures.plot_modification(rich, "w$d_th", changed).axes[0]
    assert axes.get_ylim()[1] < 50
    assert "^" in [line.get_marker() for line in axes.lines]


def test_headings_say_that_a_result_is_unreliable(bare):
    results = with_first(bare, status="unreliable", reason="a variation failed")
    for plot in (figures.plot_topics, figures.plot_fractions, figures.plot_ratios):
        assert "unreliable" in words(plot(results))


def test_a_refusal_has_its_samples_drawn_without_fits(refused):
    for plot, panels in ((figures.plot_inputs, 1), (figures.plot_ratios, 2)):
        figure = plot(refused)
        assert len(figure.axes) == panels
        assert "Refused: " in words(figure)
        assert "kappa" not in words(figure)
        assert_clear(figure)


def test_a_refusal_gets_the_figures_that_its_samples_allow(refused):
    given = refused.results[0].b
    edges, values = given.histogram.edges, given.histogram.values
    for histogram in (
        None,
        Histogram(edges, 0 * values, 0 * values),
        Histogram(edges, -values, values),
        Histogram(edges, values, 0 * values),
        Histogram.from_counts(np.arange(90)),
    ):
        results = with_first(refused, b=histogram and given.model_copy(update={"histogram": histogram}))
        (plan,) = planned_figures(results)
        assert plan.kind == "inputs"
        assert_clear(plan.draw(Names(results)))
    assert planned_figures(with_first(refused, a=None, b=None)) == []


def test_a_refused_bin_keeps_its_point_for_all_jets(rich):
    for figure in (figures.plot_spectra(rich), figures.plot_raa(rich)):
        drawn = {line.get_label(): np.isfinite(line.get_ydata()).tolist() for line in figure.axes[0].lines}
        assert drawn["All jets"] == [True, True]
        assert drawn["Quark-like topic"] == [True, False]


@pytest.mark.parametrize("levelled", [True, False])
def test_an_upper_limit_is_marked(bare, levelled):
    result = bare.results[0]
    estimates = {
        name: one.model_copy(
            update={key: replace(getattr(one, key), levelled=levelled) for key in ("anchor_ab", "anchor_ba")}
        )
        for name, one in result.estimators.items()
    }
    results = with_first(bare, estimators=estimates, status="ok" if levelled else "upper-limit")
    assert ("(upper limit)" in words(figures.plot_ratios(results))) != levelled
    assert ("range only" in words(figures.plot_topics(results))) != levelled


def test_only_figures_with_something_in_them_are_written(bare, refused, tmp_path):
    names = [
        "fractions",
        "data_ratios",
        "data_range",
        "data_inputs",
        "data_errors",
        "data_topics",
        "data_mixture",
    ]
    paths = figures.draw_figures(bare, tmp_path / "bare")
    assert [path.name for path in paths] == [
        f"{name}.{ending}" for name in names for ending in ("png", "pdf")
    ]
    assert sorted((tmp_path / "bare").iterdir()) == sorted(paths)
    assert [path.read_bytes()[:4] for path in paths[:2]] == [b"\x89PNG", b"%PDF"]
    assert [plan.name for plan in planned_figures(refused)] == ["data_ratios", "data_inputs"]


def test_drawing_again_loses_no_figure(refused, tmp_path):
    first = {path.name: path.read_bytes() for path in figures.draw_figures(refused, tmp_path)}
    (tmp_path / "data_ratios.pdf").write_text("retouched")
    again = figures.draw_figures(refused, tmp_path)
    assert {path.name: path.read_bytes() for path in again} == first
    assert sorted(tmp_path.iterdir()) == sorted([*again, tmp_path / "previous"])
    assert {path.name: path.read_text() for path in tmp_path.glob("previous/1/*")} == {
        "data_ratios.pdf": "retouched"
    }


def test_a_curve_without_values_gets_no_figure(rich):
    unfolded = rich.results[0].substructure["w$d_th"]
    blank = replace(unfolded.quark_like, values=np.full(6, np.nan))
    half = with_first(rich, substructure={"w$d_th": replace(unfolded, quark_like=blank)})
    assert "Quark-like" not in words(figures.plot_substructure(half, "w$d_th"))
    none = with_first(rich, substructure={"w$d_th": replace(unfolded, quark_like=blank, gluon_like=blank)})
    assert not [plan for plan in planned_figures(none) if "substructure" in plan.name]


def test_a_figure_that_cannot_be_made_says_why(bare, refused):
    with pytest.raises(ValueError, match="the results hold no R_AA"):
        figures.plot_raa(bare)
    with pytest.raises(ValueError, match="data has no topics, since the samples cannot be told apart"):
        figures.plot_topics(refused, refused.results[0])
    with pytest.raises(ValueError, match="no style 'lhcb'; there are cms, alice, atlas"):
        figures.plot_topics(bare, style="lhcb")


@pytest.mark.parametrize("style", [None, *figures.STYLES])
def test_styles_leave_matplotlib_alone_and_add_no_label(bare, style):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 40}):
        before = dict(dict.items(matplotlib.rcParams))
        figure = figures.plot_topics(bare, style=style)
        assert figure._repr_png_().startswith(b"\x89PNG")
        pdf = io.BytesIO()
        figure.savefig(pdf, format="pdf")
        assert dict(dict.items(matplotlib.rcParams)) == before
    assert (b"Heros" if style else b"STIX") in pdf.getvalue()
    assert not any(name in words(figure).lower() for name in figures.STYLES)
    assert figure.canvas.manager is None


@given(st.text(st.sampled_from("$\\_^{}a %铅ж"), max_size=8))
def test_names_are_shown_letter_for_letter(name):
    with styled(None):
        text = matplotlib.text.Text(text=plain(name))
        shown, is_math = text._preprocess_math(text.get_text())
    assert not is_math
    assert shown.replace("<U+94C5>", "铅") == name


def described(results, **fields):
    systems = {key: known.model_copy(update=fields) for key, known in results.systems.items()}
    return results.model_copy(update={"systems": systems})


@pytest.mark.parametrize("style", [None, "atlas"])
def test_a_heading_states_the_conditions_and_a_label_overlaps_nothing(linked, style, caplog):
    results = described(linked, source="data", sqrt_s=5020, centrality=(0, 10), label="CMS Preliminary")
    figure = figures.plot_modification(results, "multiplicity", style=style, label=style and "ATLAS Internal")
    assert_clear(figure)
    label = "ATLAS Internal" if style else "CMS Preliminary"
    for part in (
        label,
        "PbPb over pp",
        "Data",
        "5.02 TeV",
        "0–10%",
        "$R$ = 0.4",
        "100 < $p_",
        "< 1",
        "PbPb / pp",
    ):
        assert part in words(figure)
    assert not caplog.records


def test_both_topics_share_the_panel_of_a_modification(linked):
    (axes,) = figures.plot_modification(linked, "multiplicity").axes
    assert {"Quark-like topic", "Gluon-like topic"} <= {line.get_label() for line in axes.lines}


def test_the_parts_of_a_mixture_add_up_to_its_sample(bare):
    result = bare.results[0]
    for axes, sample in zip(figures.plot_mixture(bare).axes, (result.topics.a, result.topics.b), strict=True):
        np.testing.assert_allclose(axes.patches[1].get_data().values, sample.values)


@pytest.mark.parametrize(
    ("edges", "scale"),
    [
        (np.geomspace(1, 3, 7), "log"),
        ([0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1], "log"),
        (np.linspace(1, 70, 7), "linear"),
        ([100, 110, 125, 140, 160, 190, 220], "linear"),
    ],
)
def test_logarithmic_bins_get_a_logarithmic_axis(rich, edges, scale):
    unfolded, edges = rich.results[0].substructure["w$d_th"], np.array(edges, float)
    moved = {
        key: replace(getattr(unfolded, key), edges=edges) for key in ("quark_like", "gluon_like", "a", "b")
    }
    results = with_first(rich, substructure={"w$d_th": replace(unfolded, **moved, labelled={})})
    (axes,) = figures.plot_substructure(results, "w$d_th").axes
    assert axes.get_xscale() == scale
    assert axes.lines[0].get_xdata()[0] == pytest.approx(
        np.sqrt(edges[:2].prod()) if scale == "log" else edges[:2].mean()
    )


def test_a_plane_has_a_panel_for_each_topic(rich):
    entry, axes = rich.modification[0], (np.arange(4.0), np.arange(3.0))
    ratios, unfolded = entry.ratios["w$d_th"], rich.results[0].substructure["w$d_th"]
    on_plane = [
        {key: getattr(one, key).on_axes(*axes) for key in ("quark_like", "gluon_like")}
        for one in (ratios, unfolded)
    ]
    entry = entry.model_copy(update={"ratios": {"w$d_th": ratios.model_copy(update=on_plane[0])}})
    assert_clear(figures.plot_modification(rich, "w$d_th", entry))
    figure = figures.plot_substructure(
        with_first(rich, substructure={"w$d_th": replace(unfolded, **on_plane[1])}), "w$d_th"
    )
    filled = on_plane[1]["gluon_like"]
    shown = figure.axes[1].collections[0].get_array().T.filled(0)
    np.testing.assert_allclose(shown, filled.values)


@pytest.mark.parametrize("plot", [figures.plot_topics, figures.plot_raa, figures.plot_inputs])
def test_a_figure_is_drawn_on_the_callers_axes(rich, plot):
    figure = Figure()
    theirs, axes = figure.subplots(2)
    axes.plot([90, 95], [0, 3], label="mine $x$")
    assert plot(rich, ax=axes) is figure
    labels = [text.get_text() for text in axes.get_legend().texts]
    assert "mine $x$" in labels
    assert len(labels) > 2
    assert axes.get_xlabel()
    assert axes.get_ylim()[1] >= 3
    assert (len(figure.axes), theirs.has_data()) == (2, False)
    figure.savefig(io.BytesIO())


def test_a_title_with_broken_mathtext_is_shown_as_text():
    with styled(None):
        assert axis_label(r"$z_\mathrm{g}$") == r"$z_\mathrm{g}$"
        assert axis_label(r"$\nonsense{$") == r"\$\nonsense{\$"


@given(st.lists(st.sampled_from(["a b", "A/b", "../a_b", "a_b_2", "铅", "ж", "x" * 300, "x" * 301])))
def test_file_names_are_safe_and_all_different(names):
    slugs = unique_slugs(names)
    assert len(set(slugs)) == len(names)
    assert all(slug.replace("_", "").isalnum() and slug.isascii() and len(slug) <= 150 for slug in slugs)


def test_pulls_of_weighted_counts_are_standard_normal():
    expected = np.full((2, 3000), 40.0)
    counts = np.random.default_rng(1).poisson(expected)
    a, b = (Histogram(np.arange(3001), 7 * row, 49 * row) for row in counts)
    found = pulls(Pair.of(a, b), 7 * expected)
    assert found.std() == pytest.approx(1, abs=0.03)
    assert found.mean() == pytest.approx(0, abs=0.07)


def test_the_pull_of_a_ratio_of_measurements_holds_both_errors():
    a, b = (
        Histogram(np.arange(3), values, [errors**2] * 2, unfolded=True)
        for values, errors in (([30, 20], 3), ([10, 10], 2))
    )
    np.testing.assert_allclose(ratio_pulls(Pair.of(a, b), np.array([[26.0, 20], [13, 10]])), [2, 0])


def test_the_ratio_is_of_samples_at_unit_area():
    ratio = bin_ratio(Pair.of(Histogram.from_counts([300, 100]), Histogram.from_counts([400, 400])), side=0)
    np.testing.assert_allclose(ratio.values, [1.5, 0.5])
    np.testing.assert_allclose(ratio.stat, ratio.values * np.sqrt([1 / 300 + 1 / 400, 1 / 100 + 1 / 400]))


def test_joined_bins_average_their_noise_but_not_a_common_shift():
    covariance = 0.3**2 * np.eye(8) + 0.4**2
    curve = Binned(np.arange(9.0), np.arange(8.0), np.full(8, 0.5), np.full(8, 0.3), covariance)
    joined = rebinned(curve, 4)
    np.testing.assert_allclose(joined.values, [1.5, 5.5])
    np.testing.assert_allclose(joined.stat, 0.15)
    np.testing.assert_allclose(joined.errors, np.hypot(0.15, 0.4))
    one_sided = rebinned(replace(curve, low=curve.values - 0.3), 4)
    np.testing.assert_allclose([one_sided.low, one_sided.high], [joined.values - 0.15, joined.high])
