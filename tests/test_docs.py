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
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PACKAGES = [f"jettopics.{name}" for name in ("generation", "reconstruction", "topics", "analysis")]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("name", ["generate", "reconstruct", "analyze", "steps", "measure"])
def test_the_tutorial_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # A user's own module of this name must not get in the way.
    Path("analysis.py").write_text("raise SystemExit('imported the wrong analysis')")
    namespace = {}
    for language, code in blocks(ROOT / "docs" / "tutorials" / f"{name}.md"):
        if language == "python":
            exec(code, namespace)
        elif language == "toml":
            Path(code.split()[1]).write_text(code, encoding="utf-8")
        else:
            subprocess.run(["bash", "-ec", code], check=True)
    assert any(tmp_path.glob("*/report.html")) or any(tmp_path.glob("*.root"))


def test_the_study_files_in_the_manual_are_valid(tmp_path):
    studies = [code for language, code in blocks(ROOT / "docs" / "study-file.md") if language == "toml"]
    assert studies
    for code in studies:
        (tmp_path / "study.toml").write_text(code, encoding="utf-8")
        assert set(load_study(tmp_path / "study.toml").systems) == set(tomllib.loads(code)["systems"])


def test_the_settings_page_is_that_of_the_schema():
    page = runpy.run_path(str(ROOT / "docs" / "make_settings.py"))["page"]()
    assert page == (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("package", PACKAGES)
def test_public_names_are_on_the_api_page_and_examples_run(package):
    top, page = importlib.import_module(package), (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in top.__all__ if not re.search(rf"`{name}\b", page)] == []
    for module in pkgutil.walk_packages(top.__path__, f"{package}."):
        assert doctest.testmod(importlib.import_module(module.name)).failed == 0


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
