import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jettopics.analysis.histograms import limits, read_histogram, read_with_labels
from jettopics.reconstruction.errors import InputError

CLEAN = "low,high,density,error\n-0.5,3.5,0.1,0.01\n3.5,5.5,0.305,0.02\n5.5,9.5,-0.0025,0.005\n"
LINES = CLEAN.splitlines()
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "numpy": "# " + CLEAN.replace(",", "  "),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        '"' + line.replace(",", '","').replace(".", ",") + '"' for line in LINES
    ),
    "title and gaps": "Z+jet; 88 to 120 GeV\nYear,2021\n\n" + "\n,,,\n".join(LINES) + "\nTotal,,1,\nDone\n",
    "headings": CLEAN.replace(LINES[0], "Bin Low (GeV), bin_high ,DENSITY,Total error"),
    "column order": "\n".join(",".join(line.split(",")[::-1]) for line in LINES),
    "row order": "\n".join([LINES[0], *LINES[:0:-1]]),
    "row numbers": "\n".join(f"{number or '#'},{line}" for number, line in enumerate(LINES)),
    "bin names": "\n".join(f"{name},{line}" for name, line in zip(["name", *"abc"], LINES, strict=True)),
    "typographic minus": CLEAN.replace("-", "−"),
    "whole ranges": "low,high,density,error\n0,3,0.1,0.01\n4,5,0.305,0.02\n6,9,-0.0025,0.005",
    "percent": "low,high,density,error (%)\n0,3,0.1,10\n4,5,0.305,6.557377\n6,9,-0.0025,200",
    "shares": "low,high,value,error\n-0.5,3.5,0.4,0.04\n3.5,5.5,0.61,0.04\n5.5,9.5,-0.01,0.02",
    "densities by their area": CLEAN.replace("density", "value"),
    "densities by their unit": CLEAN.replace("density", "value (1/N dN/dn)"),
    "title in another encoding": b"Multiplizit\xe4t\n" + CLEAN.encode(),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_ways_to_save_one_table(text_file, text):
    histogram = read_histogram(text_file(text))
    assert histogram.edges.tolist() == [-0.5, 3.5, 5.5, 9.5]
    assert histogram.values == pytest.approx([0.4, 0.61, -0.01])
    assert np.sqrt(histogram.variances) == pytest.approx([0.04, 0.04, 0.02])
    assert histogram.unfolded


@pytest.mark.parametrize(
    "text",
    [
        'low,high,count\n0,1,"2,345"\n1,2,7',
        "low;high;count\n0,0;1,0;2.345\n1,0;2,0;7",
        "low;high;count\n0.0;1.0;2,345\n1.0;2.0;7",
        "low;high;count\n0;1;2\u202f345\n1;2;7",
    ],
)
def test_thousands(text_file, text):
    assert read_histogram(text_file(text)).values.tolist() == [2345, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no histogram"),
        ("0,1,5\n1,2,6", "needs a header"),
        ("low,high,count\n", "no rows of numbers"),
        ("low,high,y\n0,1,5", "line 1: .* count, value or density"),
        ("low,high,count,count\n0,1,5,6", "two columns are headed 'count'"),
        ("low,high,value,density\n0,1,5,6", "only one of the columns"),
        ("low,high,count,error,sys\n0,1,5,1,9", "'sys' exceeds the error"),
        ("low,high,count,stat\n0,1,5,6", "'stat' is not read"),
        ("low,high,count\n#DIV/0!,1,5\n1,2,6", "line 2, column 1: .*#DIV/0!"),
        ("low,high,count\n0,1,5\n1,2,\n2,3,4", "line 3, column 3: .*empty"),
        ("low;high;count\n0;1;2,345", "line 2, column 3: .*decimals or thousands"),
        ("low,high,count\n0,5,1,5,20", "line 2 has more numbers"),
        ('low,high,count\n0,1,5\n"1,2,6\n2,3,4', "quotation mark after line 2"),
        ("low,high,count\n0,2,5\n1,3,6", "overlap"),
        ("low,high,count\n0,1,500\n1,2,500\n3,4,600", "no value from 2 to 3"),
        ("low,high,count\n0,1,0\n1,2,0", "empty"),
        ("low,high,count\n0,1,inf", "not finite"),
        ("low,high,value\n0,1,0.4\n1,2,0.6", "no errors"),
        ("low,high,value,error\n0,1,0.4,0.1\n1,2,0.6,0", "from 1 to 2 has a value but no error"),
        ("low,high,value,error\n0,1,0.4,-0.1", "negative"),
        ("low,high,density,error\n0,1,0.4,0.1\n1,5,0.6,0.1", "add up to 1 without their bin widths"),
        ("a,1,2,3\na_error,1,2", "line 1 has 3 bins, but line 2 has 2"),
        ("a,1,2,3,4,5,6,7\na,1,2,3,4,5,6,8", "lines 1 and 2 are both named 'a'"),
        (CLEAN.encode("utf-16"), "save the table as CSV in UTF-8"),
        ("a," + "1," * (limits.MAX_BINS + 1), "bins are over the limit"),
    ],
    ids=lambda text: str(text)[:30],
)
def test_refusals(text_file, text, message):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read_histogram(text_file(text))


def test_size_limit(text_file):
    with pytest.raises(InputError, match="bytes are over the limit"):
        read_histogram(text_file(b"\n" * (limits.MAX_BYTES + 1)))


@pytest.mark.parametrize(
    ("rows", "unfolded"),
    [
        (["100,10", "400,20", "900,30"], False),
        (["0.1,0.01", "0.4,0.02", "0.5,0.022361"], False),
        (["10.5,2", "40.5,3", "0,0"], False),
        (["10.5,2", "40.5,3", "7,1"], False),
        (["0.4,0.01", "0.6,0.02", "0,0.001"], True),
    ],
)
def test_filled_or_measured(text_file, rows, unfolded):
    text = "n,value,error\n" + "\n".join(f"{n},{row}" for n, row in enumerate(rows))
    assert read_histogram(text_file(text)).unfolded == unfolded


def test_where_the_kind_is_open_and_matters_it_must_be_stated(text_file):
    rows = "\n0,10.5,2\n1,40.5,3\n2,0.5,0.3"
    path = text_file("n,value,error" + rows)
    with pytest.raises(InputError, match='state kind = "weighted" or "measurement"'):
        read_histogram(path)
    assert [read_histogram(path, kind=kind).unfolded for kind in ("Weighted", "measurement")] == [False, True]
    with pytest.raises(InputError, match="holds no whole count"):
        read_histogram(path, kind="counts")
    assert not read_histogram(text_file("n,count,error" + rows)).unfolded


@pytest.mark.parametrize(
    ("headings", "stated", "error"),
    [
        ("count,error (rel)", None, 100),
        ("count,Relative error", None, 100),
        ("count,error (percent)", None, 1),
        ("count [pb],error [pb]", None, 0.5),
        ("fraction,error (stat)", None, 0.5),
        ("count,error (squared)", "absolute", 0.5),
        ("fraction (%),error (%)", "percent", 1),
    ],
)
def test_errors_are_what_their_heading_or_the_user_says(text_file, headings, stated, error):
    path = text_file(f"n,{headings}\n0,200,0.5\n1,300,0.2")
    assert read_histogram(path, errors=stated).variances[0] == pytest.approx(error**2)
    if stated:
        with pytest.raises(InputError, match="state errors = "):
            read_histogram(path)


def test_a_row_of_totals_is_no_histogram_but_several_are(text_file):
    text = "name,low,high,count\nquark,0,1,5\nquark,1,2,6\nTotal,0,1,11\n"
    assert read_histogram(text_file(text)).values.tolist() == [5, 6]
    assert read_histogram(f"{text_file(text + 'Total,1,2,12')}:total").values.tolist() == [11, 12]


def test_omitted_bins_of_a_sparse_tail_are_empty(text_file):
    histogram = read_histogram(text_file("multiplicity,count\n1,50\n2,3\n5,1"))
    assert histogram.edges.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]
    assert histogram.values.tolist() == histogram.variances.tolist() == [50, 3, 0, 0, 1]


def test_whole_numbers_lie_inside_their_bins(text_file):
    path = text_file("low,high,count\n0,4,10\n4,6,20")
    assert read_histogram(path).edges.tolist() == [0, 4, 6]
    assert read_histogram(path, whole_numbers=True).edges.tolist() == [-0.5, 3.5, 5.5]


def test_rows_with_errors_and_labelled_companions(text_file):
    path = text_file("a,0,2.5,7,\na_error,0,1.5,2,\na_quark_truth,0,2,4,\nA_gluon_truth,0,0,3,\n")
    histogram = read_histogram(path)
    assert histogram.edges.tolist() == [-0.5, 0.5, 1.5, 2.5]
    assert histogram.variances.tolist() == [0, 2.25, 4]
    assert not histogram.unfolded
    assert [part.total for part in read_with_labels(path)[0][1:]] == [6, 3]
    assert len(read_with_labels(text_file("a,1,2,3"))[0]) == 1
    with pytest.raises(InputError, match="a_gluon_truth"):
        read_with_labels(text_file("a,1,2,3\na_quark_truth,1,1,1"))[0]


def test_first_row_may_number_the_bins(text_file):
    assert read_histogram(text_file(",3,4,5\na,7,8,9")).centres.tolist() == [3, 4, 5]
    assert read_histogram(text_file("multiplicity,1,9,4\nmultiplicity_error,1,3,2")).total == 14


def test_interleaved_substructure(text_file):
    path = text_file("xi,0.25,0.25,2,0.2\nz,0.25,0.25,9,1\nxi,0.75,0.25,4,0.1\nz,0.75,0.25,8,1\n")
    assert read_histogram(f"{path}:xi").values.tolist() == [2, 4]
    histogram = read_histogram(f"{path}:xi", values_are_densities=True)
    assert histogram.edges.tolist() == [0, 0.5, 1]
    assert histogram.values.tolist() == [1, 2]
    assert histogram.variances == pytest.approx([0.01, 0.0025])


@given(
    st.lists(st.tuples(st.integers(1, 999), st.floats(1e-6, 1e6)), min_size=2, max_size=12),
    st.sampled_from([",.", ";.", ";,", "\t,", " .", " ,", "|."]),
)
def test_numbers_survive_any_separator(tmp_path_factory, bins, marks):
    widths, values = np.array(bins).T
    edges = np.cumsum([0, *widths]) / 8
    rows = ["low@high@count@error"]
    rows += [f"{a}@{b}@{v}@{v / 7}" for a, b, v in zip(edges[:-1], edges[1:], values, strict=True)]
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_text("\n".join(rows).replace(".", marks[1]).replace("@", marks[0]))
    histogram = read_histogram(path)
    assert histogram.edges.tolist() == edges.tolist()
    assert histogram.values == pytest.approx(values, rel=2e-5)


def test_the_authors_files(shared):
    paper = shared / "reference" / "paper"
    histogram = read_histogram(f"{paper}/pt80100.csv:pp80_photonjet")
    assert histogram.total == histogram.variances.sum() == 859_041
    assert histogram.values @ histogram.centres / histogram.total == pytest.approx(21.25, abs=0.005)
    _, quark, gluon = read_with_labels(f"{paper}/pt80100.csv:pp80")[0]
    assert quark.total / (quark.total + gluon.total) == pytest.approx(0.422, abs=5e-4)
    shape = f"{paper}/substructure/shape_jetpt80100_trackpt0_pp.csv:quark"
    assert 0.9 < read_histogram(shape, values_are_densities=True).total < 1


def test_the_lhc_tables_have_unit_area(shared):
    histograms = [read_histogram(path) for path in (shared / "reference" / "lhc").glob("*.csv")]
    assert [histogram.total for histogram in histograms] == pytest.approx([1] * 6, abs=0.02)
    assert all(histogram.unfolded for histogram in histograms)
