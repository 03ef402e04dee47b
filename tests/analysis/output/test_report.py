import html
import json
import os
import re
import shutil
import subprocess

import pytest

from jettopics.analysis.output.folder import locked
from jettopics.analysis.output.publishing import PUBLISHED, redraw
from jettopics.analysis.output.report import measured
from jettopics.topics import Quantity

# The report runs no scripts, so a page around it looks at what the browser made of it.
INSPECTOR = """<iframe src="{url}" width="420" onload="
  const page = this.contentDocument;
  page.querySelectorAll('details').forEach(part => part.open = true);
  document.body.textContent = JSON.stringify({{
    pictures: [...page.images].map(image => image.naturalWidth),
    headings: [...page.querySelectorAll('h1, h2')].map(heading => heading.textContent),
    strays: page.querySelectorAll('script, b, i').length,
    deadLinks: [...page.querySelectorAll('a')].filter(a => a.hash && !page.querySelector(a.hash)).length,
    requests: this.contentWindow.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  }})"></iframe>"""


def test_the_report_opens_alone_in_a_browser(published, awkward_name, tmp_path):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on the PATH")
    alone = shutil.copy(published / "report.html", tmp_path / "report.html")
    (tmp_path / "inspector.html").write_text(INSPECTOR.format(url=alone.as_uri()))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync allow-file-access-from-files dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [chromium, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*command, (tmp_path / "inspector.html").as_uri()],
        capture_output=True,
        check=True,
        timeout=180,
        encoding="utf-8",
    ).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(\{.*\})", dom)[1]))
    assert len(seen["pictures"]) == len(list(published.glob("figures/*.png")))
    assert min(seen["pictures"]) > 500
    title = f"Quark-like and gluon-like jets in pp, {awkward_name}"
    assert seen["headings"][:6] == [title, "Fractions", "RAA", "Modification", "Health", "Figures"]
    assert [seen[fault] for fault in ("strays", "deadLinks", "requests", "overflow")] == [0, 0, 0, 0]


def test_the_report_holds_the_numbers_the_cut_flow_and_the_citations(published, rich):
    page = (published / "report.html").read_text(encoding="utf-8")
    result = rich.results[0]
    for expected in (
        str(result.fraction_a),
        rich.results[1].reason[1:],
        "12,345",
        "pT &lt; 100 GeV",
        "third sample",
    ):
        assert expected in page
    assert "<script>" not in page
    assert "arXiv:1111.6097" in page
    assert "emcee, which" not in page


def test_small_errors_keep_their_digits():
    assert measured(Quantity(0.92614, 0.00029, 0.00029)) == "0.92614 ± 0.00029"
    assert measured(Quantity(-0.5, 0.0, 0.0)) == "−0.500 ± 0.000"


def test_all_that_is_published_is_listed(published):
    assert {path.name for path in published.iterdir()} == {*PUBLISHED, "results.json", ".lock"}
    assert not list(published.rglob(".partial*"))


def test_refused_samples_get_a_report_with_the_reason_and_nothing_else(refused, tmp_path):
    (tmp_path / "results.json").write_text(refused.to_json(), encoding="utf-8")
    redraw(tmp_path / "results.json", workers=1)
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "results.json", ".lock"}
    assert "cannot be told apart" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_redrawing_refuses_a_wrong_folder_a_wrong_style_and_a_busy_folder(published, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no results\.json here"):
        redraw(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
    with pytest.raises(ValueError, match="no style 'lhcb'"):
        redraw(published, "lhcb")
    with locked(published), pytest.raises(BlockingIOError, match="another run is writing"):
        redraw(published)
