"""Data flows one way, and a command loads only what it uses."""

import ast
import re
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import bcipress

PACKAGE = Path(bcipress.__file__).parent
CHECKOUT = Path(__file__).parents[1]
STAGES = re.findall(r"(?m)^\| `evaluation/(\w+)/` \|", (CHECKOUT / "docs/architecture.md").read_text("utf-8"))


def imports_of(layer):
    """Every name that a layer imports, at the top of a file or inside a function."""
    for path in (PACKAGE / layer).rglob("*.py"):
        package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("layer", "forbidden"),
    [
        ("evaluation", {"render", "build"}),
        ("render", {"evaluation", "evaluate"}),
        ("release", {"render", "build", "evaluation", "evaluate"}),
    ],
)
def test_a_layer_imports_no_other_stage(layer, forbidden):
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("bcipress.")}
    assert "release" in used
    assert used & {*forbidden, "api", "cli"} == set()


def against_the_order(imports_of):
    for place, stage in enumerate(STAGES):
        for name in imports_of(f"evaluation/{stage}"):
            if name.startswith("bcipress.evaluation.") and name.split(".")[2] not in STAGES[: place + 1]:
                yield stage, name


def test_each_stage_of_the_evaluation_imports_only_earlier_ones():
    parts = {path.stem for path in (PACKAGE / "evaluation").iterdir() if not path.name.startswith("_")}
    assert parts == {*STAGES, "run", "run_audit"}
    assert list(against_the_order(imports_of)) == []


def test_an_import_against_the_order_is_found():
    late = "bcipress.evaluation.study.settings.Study"
    found = against_the_order(lambda layer: [late] * layer.endswith(("models", "audit")))
    assert list(found) == [("models", late)]


def test_render_knows_no_foreign_format():
    assert [name for name in imports_of("render") if "bci_report" in name] == []


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bcipress", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-2000:]
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bcipress.cli" in modules
    return {module.partition(".")[0] for module in modules}


def test_help_loads_no_numerical_library():
    heavy = {"numpy", "scipy", "mne", "sklearn", "pandas", "polars", "torch", "altair", "pydantic"}
    assert loaded_by("--help") & heavy == set()


def test_a_first_build_loads_none_of_evaluations_libraries(tmp_path):
    shutil.copytree(CHECKOUT / "data" / "releases", tmp_path / "data" / "releases")
    assert loaded_by("build", "--root", tmp_path) & {"mne", "sklearn", "pandas", "polars", "torch"} == set()
    assert (tmp_path / "site" / "dist" / "results" / "bingo-cross-language" / "index.html").exists()
