"""One table in every form in which HEPData and Rivet hand it out."""

import gzip
import io
import json
import tarfile
import zipfile
from itertools import pairwise

import hist
import numpy as np
import pytest
import uproot
import yaml

from jettopics.analysis.histograms import read_histogram
from jettopics.reconstruction.errors import InputError

EDGES, VALUES = [0, 1, 3, 7], [0.3, 0.2, 0.05]
# With the total, the sources give errors of 0.05; in quadrature, all would give more.
SOURCES = {"stat": 0.03, "sys,tracking": 0.024, "sys,unfolding": 0.032, "sys,total": 0.04}
BINS = [{"low": low, "high": high} for low, high in pairwise(EDGES)]
POINTS = [
    {"value": y, "errors": [{"label": name, "symerror": size} for name, size in SOURCES.items()]}
    for y in VALUES
]
YAML = yaml.safe_dump(
    {
        "independent_variables": [{"header": {"name": "n"}, "values": BINS}],
        "dependent_variables": [{"header": {"name": "dN/dn"}, "values": POINTS}],
    }
)
JSON = json.dumps(
    {
        "headers": [{"name": "n", "colspan": 1}, {"name": "dN/dn", "colspan": 1}],
        "qualifiers": {"SQRT(S)": [{"value": "5020", "colspan": 1}]},
        "values": [{"x": [x], "y": [y | {"group": 0}]} for x, y in zip(BINS, POINTS, strict=True)],
    }
)
CSV = "#: name: Table 1\n#: SQRT(S),,,5020\nn,n LOW,n HIGH,dN/dn," + ",".join(
    f'"{name} +","{name} -"' for name in SOURCES
)
for x, y in zip(BINS, VALUES, strict=True):
    CSV += f"\n9,{x['low']},{x['high']},{y}," + ",".join(f"{size},-{size}" for size in SOURCES.values())
SUBMISSION = "---\ncomment: A paper\n---\nname: Table 1\ndata_file: data1.yaml\n"
SUBMISSION += "---\nname: Table 10\ndata_file: lost.yaml\n"
SCATTER = """BEGIN YODA_SCATTER2D_V2 /REF/A/d01
Path: /REF/A/d01
ErrorBreakdown: {0: {stat: {dn: -1, up: 1}}}
---
# xval xerr- xerr+ yval yerr- yerr+
0.5 0.5 0.5 0.3 0.05 0.05
2 1 1 0.2 0.04 0.06
5 2 2 0.05 0.05 0.05
END YODA_SCATTER2D_V2
"""
NOTHING = "nan" + " ---" * 8 + "\n"
ESTIMATE = (
    f"BEGIN YODA_ESTIMATE1D_V3 /REF/A/d01\n---\nEdges(A1): {EDGES}\n"
    f"ErrorLabels: {json.dumps(list(SOURCES))}\n# value\n{NOTHING}"
    + "".join(f"{y} " + " ".join(f"-{size} {size}" for size in SOURCES.values()) + "\n" for y in VALUES)
    + f"{NOTHING}END YODA_ESTIMATE1D_V3\n"
)


def packed(files, as_zip=False):
    with io.BytesIO() as packing:
        with (
            zipfile.ZipFile(packing, "w") if as_zip else tarfile.open(fileobj=packing, mode="w:gz") as archive
        ):
            for name, text in files.items():
                member = tarfile.TarInfo(f"paper/{name}")
                member.size = len(text)
                archive.writestr(member.name, text) if as_zip else archive.addfile(
                    member, io.BytesIO(text.encode())
                )
        return packing.getvalue()


def assert_the_table(histogram):
    assert histogram.edges.tolist() == EDGES
    assert histogram.values == pytest.approx([0.3, 0.4, 0.2])
    assert np.sqrt(histogram.variances) == pytest.approx([0.05, 0.1, 0.2])
    assert histogram.unfolded


FILES = {"submission.yaml": SUBMISSION, "data1.yaml": YAML}
FORMS = {
    "yaml": (YAML, ""),
    "json": (JSON, ""),
    "csv": (CSV, ""),
    "csv from a spreadsheet": (
        CSV.replace('","', '";"').replace(",", ";").replace("sys;", "sys,").replace(".", ","),
        "",
    ),
    "csv with other columns": (
        "\n".join(
            line if "#" in line else "x, " + line.replace(",", ", ").replace("sys, ", "sys,")
            for line in CSV.splitlines()
        ),
        "",
    ),
    "tar": (packed(FILES), ":table 1"),
    "zip": (packed(FILES, as_zip=True), ":data1.yaml:dN/dn"),
    "tar of csv": (packed({"Table1.csv": CSV}), ""),
    "yoda 1": (SCATTER, ":/REF/A/d01"),
    "yoda 2": (gzip.compress(ESTIMATE.encode()), ""),
}


@pytest.mark.parametrize(("content", "name"), FORMS.values(), ids=FORMS)
def test_one_table_gives_the_same_numbers_in_each_form(text_file, content, name):
    assert_the_table(read_histogram(f"{text_file(content, 'download')}{name}"))


def test_so_does_an_unpacked_submission_and_the_root_export(text_file, tmp_path):
    for name, text in FILES.items():
        text_file(text, name)
    assert_the_table(read_histogram(f"{tmp_path}/submission.yaml:Table 1"))
    parts = {"": ("dN/dn", VALUES)} | {
        f"_e{at + 1}": (name, [size] * 3) for at, (name, size) in enumerate(SOURCES.items())
    }
    with uproot.recreate(tmp_path / "table.root") as file:
        for ending, (title, values) in parts.items():
            made = uproot.to_writable((np.array(values), np.array(EDGES, float)))
            made.member("fYaxis").bases[0]._members["fTitle"] = title
            file[f"Table 1/Hist1D_y1{ending}"] = made
        file["graph"] = uproot.as_TGraph({"x": np.array([1.0, 3, 5]), "y": np.array([7.0, 8, 9])})
    assert_the_table(read_histogram(f"{tmp_path}/table.root:Table 1"))
    assert read_histogram(f"{tmp_path}/table.root:graph").edges.tolist() == [0, 2, 4, 6]


def test_the_variables_of_a_csv_download_are_told_apart_by_their_qualifiers(text_file):
    path = text_file(CSV + "\n\n" + CSV.replace("5020", "2760").replace(",0.3,", ",0.7,"))
    assert read_histogram(f"{path}:dN/dn, 2760").values[0] == 0.7


@pytest.mark.parametrize(
    "text",
    [
        "BEGIN YODA_HISTO1D_V2 /A/n\n---\nTotal Total 9 9 0 0 9\nUnderflow Underflow 0 0 0 0 0\n"
        "Overflow Overflow 1 0.5 0 0 2\n"
        "0 1 3 2 0 0 5\n1 3 5 4 0 0 7\nEND YODA_HISTO1D_V2\n",
        "BEGIN YODA_HISTO1D_V3 /A/n\n---\nEdges(A1): [0, 1, 3]\n"
        "0 0 0 0 0\n3 2 0 0 5\n5 4 0 0 7\n1 0.5 0 0 2\nEND YODA_HISTO1D_V3\n",
    ],
)
def test_a_rivet_run_gives_sums_of_weights_with_the_overflow(text_file, text):
    others = (
        text.replace("/A/n", "/RAW/A/n")
        + text.replace("/A/n", "/A/n[MUR2]")
        + "BEGIN YODA_COUNTER_V3 /N\nEND YODA_COUNTER_V3\n"
    )
    path = text_file(text + others)
    histogram = read_histogram(path)
    assert (histogram.values.tolist(), histogram.overflow, histogram.unfolded) == ([3, 5, 1], True, False)
    assert histogram.variances == pytest.approx([2, 4, 0.5])
    with pytest.raises(InputError, match="it is a YODA COUNTER"):
        read_histogram(f"{path}:/N")
    with pytest.raises(InputError, match="the file is cut"):
        read_histogram(text_file(text[:-25]))


def test_a_finalised_histogram_of_rivet_4_gets_its_overflow_from_the_raw_copy(text_file):
    raw = (
        "BEGIN YODA_HISTO1D_V3 /RAW/A/n\n---\nEdges(A1): [0, 1, 3]\n0 0\n3 2\n5 4\n2 1\nEND YODA_HISTO1D_V3\n"
    )
    heights = 'BEGIN YODA_ESTIMATE1D_V3 /A/n\n---\nEdges(A1): [0, 1, 3]\nErrorLabels: ["stats"]\n'
    heights += "nan --- ---\n0.3 -0.14 0.14\n0.25 -0.1 0.1\nnan --- ---\nEND YODA_ESTIMATE1D_V3\n"
    histogram = read_histogram(text_file(heights + raw))
    assert (histogram.values.tolist(), histogram.unfolded) == (pytest.approx([0.3, 0.5, 0.2]), False)


def test_a_histogram_of_several_axes_is_projected_in_the_stated_ranges(tmp_path):
    rng = np.random.default_rng(1)
    pt, n, eta, weight = (
        rng.uniform(50, 250, 500),
        rng.integers(0, 6, 500),
        rng.uniform(-2, 2, 500),
        rng.random(500),
    )
    with uproot.recreate(tmp_path / "h.root") as file:
        file["h"] = (
            hist.Hist.new.Reg(5, 100, 200).Reg(6, 0, 6).Reg(2, -1, 1).Weight().fill(pt, n, eta, weight=weight)
        )
    for ranges, inside in {
        "120:160, :, sum": (pt > 120) & (pt < 160),
        "140:,:,0:1": (pt > 140) & (eta > 0) & (eta < 1),
    }.items():
        found = read_histogram(f"{tmp_path}/h.root:h[{ranges}]")
        assert found.values == pytest.approx(np.bincount(n, weight * inside))
        assert found.variances == pytest.approx(np.bincount(n, weight**2 * inside))
    for ranges, cause in {
        "": "it has 3 axes",
        "[125:160,:,sum]": "cuts through a bin",
        "[x,:,sum]": "no range",
    }.items():
        with pytest.raises(InputError, match=cause):
            read_histogram(f"{tmp_path}/h.root:h{ranges}")


@pytest.mark.parametrize("name", ["{}", "{}[pt, :]"])
def test_a_histogram_of_pt_against_the_observable_fills_the_pt_bins(run, tmp_path, name):
    rng = np.random.default_rng(1)
    with uproot.recreate(tmp_path / "h.root") as file:
        for role, shares in {"a": (0.9, 0.8), "b": (0.3, 0.5)}.items():
            pt = rng.uniform(80, 200, 60_000)
            n = rng.poisson(np.where(rng.random(len(pt)) < np.where(pt < 140, *shares), 10, 30))
            file[role] = (
                hist.Hist.new.Reg(6, 80, 200, label="jet p_{T}")
                .Reg(70, 0, 70, label="n")
                .Double()
                .fill(pt, n)
            )
    system = {role: f"{tmp_path}/h.root:{name.format(role)}" for role in "ab"}
    low, high = run(systems={"pp": system}, analysis={"pt_bins": [100, 140, 200]}).results
    assert (low.pt, high.pt) == ((100, 140), (140, 200))
    assert [low.fraction_b.value, high.fraction_b.value] == pytest.approx([0.3, 0.5], abs=0.02)
    assert "is read as counts in 70 bins from -0.5 to 69.5" in low.details[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (packed({"[Content_Types].xml": ""}, as_zip=True), "a spreadsheet: save the sheet"),
        (b"\x89HDF\r\n", "HDF5"),
        (packed(FILES)[:-60], "damaged"),
    ],
    ids=range(3),
)
def test_what_is_not_read_is_named(text_file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_histogram(text_file(content))


def test_the_public_tables(shared):
    def read(source):
        return read_histogram(f"{shared}/samples/tables/{source}")

    download, mass = read("hepdata_download.csv"), read("hepdata_alice_mass.root:Table 1")
    assert download.values / download.widths == pytest.approx([7000, 9800, 1600, 80])
    assert (mass.values / mass.widths)[:3] == pytest.approx([0.0025, 0.027, 0.0805], abs=5e-5)
    assert len(read("hepdata_cms_jetcharge.root:Table 1/Hist1D_y1").values) == 21
    with pytest.raises(InputError, match="between two well-filled bins"):
        read("hepdata_cms_jetcharge.root:Table 3/Hist1D_y1")
    assert read("ATLAS_2016_I1419070.yoda:1").edges[[0, -1]].tolist() == [50, 1800]
    assert read(r"hepdata_submission.tar.gz:$\Delta R$ with CA reclustering in pp").total == pytest.approx(
        1, abs=0.01
    )
    lund = read("alice_o2.root:my-custom-task/h2_lnkt_vs_lnthetag[:, -5:10]")
    assert lund.values[lund.inner].sum() == 91_898
    assert read("alice_tlist.root:EventStats/EventStatistics[:, sum]").total > 0
