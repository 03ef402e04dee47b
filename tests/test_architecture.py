import ast
import shutil
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import jettopics.reconstruction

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


# Each part of analysis/ may import only earlier ones.
ORDER = [
    "runtime",
    "results",
    "study",
    "histograms",
    "planning",
    "production",
    "filling",
    "fitting",
    "comparison",
]
ORDER += ["output", "overlaying", "sizing", "running", "__init__"]


def test_each_step_imports_only_earlier_ones_and_writing_needs_the_results_alone():
    wrong = []
    for path in (ROOT / "analysis").rglob("*.py"):
        part = path.relative_to(ROOT / "analysis").parts[0].removesuffix(".py")
        allowed = ["runtime", "results", part] if part == "output" else ORDER[: ORDER.index(part) + 1]
        ours = [name for name in imported_by(path) if name.startswith("jettopics.analysis.")]
        wrong += [(path, name) for name in ours if name.split(".")[2] not in allowed]
    assert wrong == []


def test_no_two_classes_share_a_name():
    paths = [path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, uses in names.items() if uses > 1] == []


def test_compiled_code_runs_where_nothing_is_writable(tmp_path):
    """Files stand in the way of both of numba's cache folders, which stops root too."""
    installed = Path(jettopics.reconstruction.__file__).parents[1]
    for folder in MAY_IMPORT:
        shutil.copytree(
            installed / folder, tmp_path / "jettopics" / folder, ignore=lambda *_: ["__pycache__"]
        )
    for folder in {path.parent for path in tmp_path.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    code = (
        "import jettopics.analysis, jettopics.generation.medium.pyquen, jettopics.topics.kappa.skew_normal.kernels\n"
        "from jettopics.reconstruction import compiling, read_events\n"
        "print(compiling.CACHE, [len(batch) for batch in read_events('one.pu14')])"
    )
    (tmp_path / "one.pu14").write_text("# event 0\n10 0 0 0.14 211 0\nend\n")
    home = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path, env=home
    )
    assert done.stdout == "False [1]\n", done.stderr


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


def test_no_compiled_function_calls_one_with_fastmath():
    """The caller would round differently when fresh and when cached, and one seed would give two sets of weights."""
    functions = {
        node: ast.unparse(node.decorator_list)
        for folder in ("generation", "reconstruction")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.FunctionDef) and "njit" in ast.unparse(node.decorator_list)
    }
    called = {name.id for node in functions for name in ast.walk(node) if isinstance(name, ast.Name)}
    linked = {node.name: options for node, options in functions.items() if node.name in called}
    assert "cone_jets" in linked
    assert [
        name for name, options in linked.items() if "fastmath" in options and "inline" not in options
    ] == []
