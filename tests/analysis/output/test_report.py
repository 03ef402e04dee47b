import html
import json
import os
import re
import shutil
import subprocess

import pytest

from jettopics.analysis.output.publishing import redraw
from jettopics.analysis.output.report import write_report
from jettopics.analysis.results.terminal import summary_text
from jettopics.analysis.results.wording import measured
from jettopics.analysis.runtime.folder import output_folder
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
    title = f"Quark-like and gluon-like jets: pp, {awkward_name}"
    assert seen["headings"] == [title, "What a topic is", "The numbers", "Details"]
    assert [seen[fault] for fault in ("strays", "deadLinks", "requests", "overflow")] == [0, 0, 0, 0]


def test_the_report_holds_the_numbers_the_cut_flow_and_the_citations(published, rich):
    page = (published / "report.html").read_text(encoding="utf-8")
    result = rich.results[0]
    for expected in (
        f"{result.fraction_a.value:.3f}",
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


def test_sides_are_shown_apart_only_where_they_differ_visibly():
    skewed = Quantity(0.228, 0.013, 0.005, low=0.219, high=0.241)
    assert measured(skewed) == "0.228 +0.013/−0.009"
    nearly = Quantity(0.228, 0.05, 0.005, low=0.18, high=0.278)
    assert measured(nearly) == "0.228 ± 0.050"


def report_of(results, folder):
    write_report(results, [], folder, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("field", ["modification", "raa"])
@pytest.mark.parametrize("status", ["refused", "unreliable"])
def test_a_comparison_shows_a_reason_of_its_own(rich, tmp_path, field, status):
    changes = {"status": status, "reason": "Their jets differ in η"}
    if status == "refused":
        changes |= {"all": None, "topics": None, "truth": None} if field == "raa" else {"ratios": {}}
    results = rich.model_copy(update={field: (getattr(rich, field)[0].model_copy(update=changes),)})
    assert f"over pp, 80–100 GeV] {status.capitalize()}: Their jets differ in η" in summary_text(results)
    assert "Their jets differ in η" in report_of(results, tmp_path)


def test_the_terminal_gives_a_reason_once_however_many_entries_share_it(rich):
    assert summary_text(rich).count(rich.results[1].reason) == 1


def test_an_unreliable_result_is_called_so(bare, tmp_path):
    result = bare.results[0].model_copy(update={"status": "unreliable", "reason": "a variation failed"})
    results = bare.model_copy(update={"results": (result,)})
    assert "- Unreliable: a variation failed" in summary_text(results)
    page = report_of(results, tmp_path)
    assert all(words in page for words in ('class="status unreliable"', "“unreliable”", "a variation failed"))


def test_the_report_stacks_unequal_sides(bare, tmp_path):
    skewed = Quantity(0.228, 0.013, 0.005, low=0.219, high=0.241)
    results = bare.model_copy(
        update={"results": (bare.results[0].model_copy(update={"fraction_a": skewed}),)}
    )
    assert '0.228 <span class="sides">+0.013<br>−0.009</span>' in report_of(results, tmp_path)


def test_the_report_lists_the_settings_of_each_sample(bare, tmp_path):
    provenance = bare.provenance.model_copy(update={"samples": {"<dijet>": {"selection": {"max_eta": 0.75}}}})
    page = report_of(bare.model_copy(update={"provenance": provenance}), tmp_path)
    assert re.search(r"Sample &lt;dijet&gt;.*selection\.max_eta</th><td>0\.75", page, re.DOTALL)


def test_all_that_is_published_is_listed(published):
    assert {path.name for path in published.iterdir()} == {
        "figures",
        "report.html",
        "hepdata",
        "tables",
        "histograms.root",
        "results.json",
        ".jettopics",
    }
    assert not list(published.rglob(".partial*"))


def test_refused_samples_get_a_report_with_the_reason_and_their_figures(refused, tmp_path):
    (tmp_path / "results.json").write_text(refused.to_json(), encoding="utf-8")
    redraw(tmp_path / "results.json", workers=1)
    assert {path.name for path in tmp_path.iterdir()} >= {"report.html", "figures", "histograms.root"}
    assert not (tmp_path / "hepdata").exists()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "cannot be told apart" in page
    assert page.count("<img ") == 2


def test_redrawing_refuses_a_wrong_folder_a_wrong_style_and_a_busy_folder(published, tmp_path, monkeypatch):
    monkeypatch.setattr("jettopics.analysis.runtime.folder.WAIT_SECONDS", 0.1)
    with pytest.raises(FileNotFoundError, match=r"no results\.json here"):
        redraw(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
    with pytest.raises(ValueError, match="no style 'lhcb'"):
        redraw(published, "lhcb")
    with output_folder(published), pytest.raises(BlockingIOError, match="another run is writing"):
        redraw(published)
