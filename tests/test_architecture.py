import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    # The event batch, its view as flat columns, and two leaves that hold no physics.
    "generation": (
        "generation",
        *(f"reconstruction.{name}" for name in ("events", "flat", "errors", "compiling")),
    ),
    "reconstruction": ("reconstruction",),
    "topics": ("topics",),
    "analysis": ("analysis", "generation", "reconstruction", "topics"),
}


def imported_by(path):
    package = ".".join(["jettopics", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_data_flows_one_way(folder):
    allowed = tuple(f"jettopics.{name}." for name in MAY_IMPORT[folder])
    ours = [
        (path, name)
        for path in (ROOT / folder).rglob("*.py")
        for name in imported_by(path)
        if name.startswith("jettopics.")
    ]
    assert ours
    assert [(path, name) for path, name in ours if not name.startswith(allowed)] == []


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("scripts.cli", {"numpy", "pydantic"}),
        ("analysis", {"pythia8mc", "fastjet", "matplotlib", "sklearn", "distributed", "emcee"}),
    ],
)
def test_heavy_libraries_are_imported_only_when_used(module, unwanted):
    code = f"import sys, jettopics.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not unwanted & set(loaded)
