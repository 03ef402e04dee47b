import numpy as np
import pytest
import uproot
import yaml

from jettopics.analysis.histograms import read_covariance, read_histogram
from jettopics.reconstruction.errors import InputError

CORRELATION = np.array([[1, 0.5, -0.2], [0.5, 1, 0.1], [-0.2, 0.1, 1]])
DENSITY_ERRORS, WIDTHS = np.array([0.03, 0.02, 0.01]), np.array([1, 2, 4])
OF_DENSITIES = CORRELATION * np.outer(DENSITY_ERRORS, DENSITY_ERRORS)
OF_CONTENTS = OF_DENSITIES * np.outer(WIDTHS, WIDTHS)


@pytest.fixture
def histogram(text_file):
    return read_histogram(text_file("low,high,density,error\n0,1,.2,.03\n1,3,.2,.02\n3,7,.1,.01", "h.csv"))


def as_csv(matrix):
    return "\n".join(",".join(map(str, row)) for row in matrix)


@pytest.mark.parametrize(
    "text",
    [
        *map(as_csv, (CORRELATION, 100 * CORRELATION, OF_DENSITIES, OF_CONTENTS)),
        "1\n.5,1\n-.2,.1,1",
        "1,.5,-.2\n,1,.1\n,,1",
        ",0,1,2\n0,1,.5,-.2\n1,.5,1,.1\n2,-.2,.1,1",
        "0,1,2\n" + as_csv(CORRELATION),
        "Correlations\n;a;b;c\na;1;0,5;-0,2\nb;0,5;1;0,1\nc;-0,2;0,1;1",
    ],
)
def test_units_and_layouts(text_file, histogram, text):
    attached = read_covariance(text_file(text), histogram)
    assert attached.covariance == pytest.approx(OF_CONTENTS)
    assert attached.values.tolist() == histogram.values.tolist()


def test_fewer_or_more_sources_than_the_histogram(text_file, histogram):
    part = read_covariance(text_file(as_csv(OF_DENSITIES / 4)), histogram)
    assert part.covariance == pytest.approx(OF_CONTENTS / 4 + np.diag(0.75 * histogram.variances))
    more = read_covariance(text_file(as_csv(2 * OF_DENSITIES)), histogram)
    assert more.covariance == pytest.approx(2 * OF_CONTENTS)
    assert more.variances == pytest.approx(2 * histogram.variances)


def test_root_and_hepdata(tmp_path, text_file, histogram):
    with uproot.recreate(tmp_path / "m.root") as file:
        file["covariance"] = OF_DENSITIES, np.arange(4.0), np.arange(4.0)
    pairs = [(i, j) for i in (2, 0, 1) for j in range(i + 1)]
    columns = [*zip(*pairs, strict=True), [float(OF_DENSITIES[pair]) for pair in pairs]]
    *axes, values = ({"header": {"name": "x"}, "values": [{"value": v} for v in c]} for c in columns)
    table = text_file(yaml.dump({"independent_variables": axes, "dependent_variables": [values]}), "m.yaml")
    for source in (tmp_path / "m.root", table):
        assert read_covariance(source, histogram).covariance == pytest.approx(OF_CONTENTS)


def test_rounding_of_a_singular_matrix_is_mended(text_file, histogram):
    attached = read_covariance(text_file("1,-.5,-.51\n-.5,1,-.5\n-.51,-.5,1"), histogram)
    assert np.linalg.eigvalsh(attached.covariance).min() > -1e-15
    assert attached.variances == pytest.approx(histogram.variances)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0\n0,1", "2 × 2, but the histogram has 3 bins"),
        ("1,0,0,0,0\n0,1,0,0,0", "must be square"),
        ("n/a,0,0\n0,1,0\n0,0,1", "line 1, column 1"),
        ("1,.5,0\n.2,1,0\n0,0,1", "not symmetric: the element in row 1, column 2"),
        ("1,2,0\n2,1,0\n0,0,1", "beyond ±1"),
        ("1,-.9,-.9\n-.9,1,-.9\n-.9,-.9,1", "eigenvalue -0.8"),
        ("1,0,0\n0,-1,0\n0,0,1", "row 2 has -1"),
        (as_csv(1e6 * OF_DENSITIES), "other units"),
    ],
)
def test_refusals(text_file, histogram, text, message):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read_covariance(text_file(text), histogram)
