import json

import numpy as np
import pytest
import yaml

from jettopics.analysis.histograms import read_histogram
from jettopics.reconstruction.errors import InputError

UNEVEN = [{"low": 0, "high": 1}, {"low": 1, "high": 3}, {"low": 3, "high": 7}]


def variable(values, name="y", **more):
    points = [v if isinstance(v, dict) else {"value": v, "errors": [{"symerror": "10%"}]} for v in values]
    return {"header": {"name": name}, "values": points, **more}


def document(bins, *variables, **more):
    axis = {"header": {"name": "n"}, "values": bins}
    return {"independent_variables": [axis], "dependent_variables": list(variables), **more}


@pytest.fixture
def table(text_file):
    return lambda *documents: text_file(yaml.dump_all(documents), "table.yaml")


@pytest.mark.parametrize(
    ("errors", "total"),
    [
        ([{"symerror": 3, "label": "stat"}, {"symerror": "-8%", "label": "sys"}], 5),
        ([{"asymerror": {"plus": 3, "minus": -1}}], 2),
        ([{"asymerror": {"plus": "-2%", "minus": "6 %"}}], 2),
        ([{"asymerror": {"plus": 3, "minus": 1}}], 3),
        ([{"asymerror": {"plus": "", "minus": "-4e0"}}], 4),
        ([{"symerror": 3, "label": "stat"}, {"symerror": 5, "label": "Total unc."}], 5),
        ([{"symerror": 3, "label": "stat"}, {"symerror": 4, "label": "total sys"}], 5),
        (
            [
                {"symerror": 3, "label": "stat"},
                {"symerror": 4, "label": "sys"},
                {"symerror": 5, "label": "stat+sys"},
            ],
            5,
        ),
        (
            [
                {"symerror": 3, "label": "stat"},
                {"symerror": 2, "label": "sys,jes"},
                {"symerror": 4, "label": "sys,total"},
            ],
            5,
        ),
    ],
)
def test_sources_of_error(table, errors, total):
    points = [{"value": 50, "errors": errors}, 20, 10]
    histogram = read_histogram(table(document(UNEVEN, variable(points, "per bin"))))
    assert np.sqrt(histogram.variances) == pytest.approx([total, 2, 1])
    assert histogram.unfolded


@pytest.mark.parametrize(
    ("name", "values", "contents"),
    [
        ("1/N dN/dn", [3, 2, 1], [3, 4, 4]),
        (r"$\frac{1}{\sigma}\,\frac{\mathrm{d}\sigma}{\mathrm{d}N}$", [3, 2, 1], [3, 4, 4]),
        ("D(SIG)/DN", [3, 2, 1], [3, 4, 4]),
        ("cross-section [pb GeV$^{-1}$]", [3, 2, 1], [3, 4, 4]),
        ("Fraction of jets", [3, 2, 1], [3, 2, 1]),
        ("Events", [3, 2, 1], [3, 2, 1]),
        ("P", [0.2, 0.2, 0.1], [0.2, 0.4, 0.4]),
        ("P", [0.5, 0.4, 0.1], [0.5, 0.4, 0.1]),
    ],
)
def test_densities_by_header_or_normalisation(table, name, values, contents):
    assert read_histogram(table(document(UNEVEN, variable(values, name)))).values == pytest.approx(contents)


def test_undeclared_values_in_uneven_bins(table):
    path = table(document(UNEVEN, variable([3, 2, 1], "rho")))
    assert read_histogram(path, values_are_densities=True).values.tolist() == [3, 4, 4]
    with pytest.raises(InputError, match='state values = "contents" or "densities"'):
        read_histogram(path)
    assert read_histogram(path, values="contents").values.tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    ("labels", "edges"),
    [
        ([2, 3, 4], [1.5, 2.5, 3.5, 4.5]),
        ([2, 6, 10], [0, 4, 8, 12]),
        (["0-1", "2 - 3", "4-5"], [-0.5, 1.5, 3.5, 5.5]),
    ],
)
def test_bins_as_single_values(table, labels, edges):
    bins = [{"value": label} for label in labels]
    assert read_histogram(table(document(bins, variable([3, 2, 1])))).edges.tolist() == edges


def test_missing_values_at_the_ends_are_not_measured(table):
    histogram = read_histogram(table(document(UNEVEN, variable([{"value": "-"}, 2, {"value": ""}]))))
    assert histogram.edges.tolist() == [1, 3]


def test_variables_are_chosen_by_name_qualifier_or_position(table):
    def events(first, region):
        qualifiers = [{"name": "SQRT(S)", "value": 13000}, {"name": "eta", "value": region}]
        return variable([first, 2, 1], "Events", qualifiers=qualifiers)

    path = table(document(UNEVEN, events(5, "central"), events(6, "forward"), variable([7, 2, 1], "Jets")))
    firsts = [read_histogram(f"{path}:{name}").values[0] for name in ("1", "Events, forward", "jets")]
    assert firsts == [5, 6, 7]
    with pytest.raises(InputError, match="'Events, central', 'Events, forward', 'Jets'"):
        read_histogram(path)


def test_several_tables_in_one_file_and_json(table, text_file):
    tables = [document(UNEVEN, variable([n, 2, 1], "Events"), name=f"Table {n}") for n in (8, 9)]
    assert read_histogram(f"{table({'comment': 'A paper'}, *tables)}:Table 9").values[0] == 9
    assert read_histogram(text_file(json.dumps(tables[0]), "download")).values[0] == 8


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document(UNEVEN, variable([30, {"value": "-"}, 10], "Events")), "no value from 1 to 3"),
        (document(UNEVEN, variable([3, "<2", 1])), "row 2: the value must be a number"),
        (document(UNEVEN, variable([3, 2])), "3 rows for 2 values"),
        (document(UNEVEN, variable([3, 2, {"value": 1, "error": 1}])), "item 3, error is no key"),
        (document([{"value": v} for v in (1.5, 4.5, 6.5)], variable([3, 2, 1])), "uneven distances"),
        ({"name": "Table 1", "data_file": "a.yaml"}, "'a.yaml' is missing"),
    ],
)
def test_refusals(table, content, message):
    with pytest.raises(InputError, match=rf"table\.yaml: .*{message}"):
        read_histogram(table(content))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [1,\nb: {", "line 3: not valid YAML"),
        ("a: " + "[" * 30 + "]" * 30, "levels of nesting"),
        ("a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "aliases"),
        ("a: &a [*a]", "inside its own anchor"),
        ("a: !!python/name:print", "not valid YAML"),
    ],
    ids=range(5),
)
def test_limits_of_yaml(text_file, text, message):
    with pytest.raises(InputError, match=message):
        read_histogram(text_file(text, "table.yaml"))
