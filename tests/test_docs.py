import doctest
import importlib
import os
import pkgutil
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from jettopics.analysis import load_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PACKAGES = [f"jettopics.{name}" for name in ("generation", "reconstruction", "topics", "analysis")]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


# Every kind of figure has tests of its own, and drawing them all again would take most of a tutorial's time.
FEW_FIGURES = """
from jettopics.analysis.output import publishing
from jettopics.analysis.output.figures.catalogue import planned_figures
few_figures = lambda results: planned_figures(results)[:1]
"""
COMMAND = f"""#!{sys.executable}{FEW_FIGURES}
from jettopics.scripts.cli import main
publishing.planned_figures = few_figures
main()
"""


@pytest.mark.parametrize("name", sorted(page.stem for page in ROOT.glob("docs/tutorials/*.md")))
def test_the_tutorial_runs(name, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if name == "authors":
        Path("tables").symlink_to(request.getfixturevalue("shared") / "reference" / "paper")
    (command := tmp_path / "bin" / "jettopics").parent.mkdir()
    command.write_text(COMMAND)
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    exec(FEW_FIGURES, patches := {})
    monkeypatch.setattr(patches["publishing"], "planned_figures", patches["few_figures"])
    # A user's own module of this name must not get in the way.
    Path("analysis.py").write_text("raise SystemExit('imported the wrong analysis')")
    namespace = {}
    for language, code in blocks(ROOT / "docs" / "tutorials" / f"{name}.md"):
        if language == "python":
            exec(code, namespace)
        elif language == "toml":
            Path(code.split()[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            subprocess.run(["bash", "-ec", code], check=True)
    assert any(tmp_path.glob("*/report.html")) or any(tmp_path.glob("*.root"))


def test_the_study_files_in_the_manual_are_valid(tmp_path):
    studies = [
        code for language, code in blocks(ROOT / "docs" / "reference" / "study-file.md") if language == "toml"
    ]
    assert studies
    for code in studies:
        (tmp_path / "study.toml").write_text(code, encoding="utf-8")
        assert set(load_study(tmp_path / "study.toml").systems) == set(tomllib.loads(code)["systems"])


def test_the_settings_page_is_that_of_the_schema():
    page = runpy.run_path(str(ROOT / "docs" / "make_settings.py"))["page"]()
    assert page == (ROOT / "docs" / "reference" / "settings.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("package", PACKAGES)
def test_public_names_are_on_the_api_page_and_examples_run(package):
    top, page = (
        importlib.import_module(package),
        (ROOT / "docs" / "reference" / "api.md").read_text(encoding="utf-8"),
    )
    assert [name for name in top.__all__ if not re.search(rf"`{name}\b", page)] == []
    for module in pkgutil.walk_packages(top.__path__, f"{package}."):
        assert doctest.testmod(importlib.import_module(module.name)).failed == 0


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}


def test_links_lead_somewhere_and_every_picture_is_shown():
    links = [
        (page, (page.parent / (file or page.name)).resolve(), anchor)
        for page in PAGES
        for file, anchor in re.findall(
            r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text(encoding="utf-8")
        )
    ]
    assert [
        link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))
    ] == []
    assert {*ROOT.glob("docs/figures/*"), *PAGES[1:]} <= {target for _, target, _ in links}
