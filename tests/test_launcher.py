"""build.py, against a stand-in project that installs offline in a moment."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

LAUNCHER = Path(__file__).parents[1] / "build.py"
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "bcipress"
version = "0"

[project.optional-dependencies]
test = []
deep = []
moabb = []
cluster = []
test-all = ["bcipress[test,deep]"]
"""
BACKEND = """
import os, zipfile

def build_editable(folder, *_, **__):
    name, info = "bcipress-0-py3-none-any.whl", "bcipress-0.dist-info"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("bcipress.pth", os.path.abspath("source"))
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: bcipress\\nVersion: 0\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""
COMMAND = """
import json, os, sys
print(json.dumps([sys.argv[1:], os.getcwd(), os.environ["BCIPRESS_COMMAND"], __file__]))
sys.exit(3)
"""


def make_checkout(folder):
    (folder / "source").mkdir(parents=True)
    shutil.copy(LAUNCHER, folder)
    for name, text in {
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND,
        "source/bcipress.py": COMMAND,
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


class Recorded:
    """The launcher, with the programs that it would start written down instead."""

    def __init__(self, folder):
        spec = importlib.util.spec_from_file_location("launcher", folder / "build.py")
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)
        self.module.succeeds, self.module.hand_over = self.succeeds, self.hand_over
        self.pip_works = True

    def succeeds(self, program, *arguments):
        if "venv" in arguments:
            self.steps.append("venv")
            shutil.rmtree(self.module.VENV, ignore_errors=True)
            self.module.PYTHON.parent.mkdir(parents=True)
            self.module.PYTHON.touch()
        elif "install" in arguments:
            self.steps.append(arguments[-1])
            return self.pip_works
        return Path(program).exists()

    def hand_over(self, *command):
        self.command = list(command)
        return 0

    def __call__(self, *arguments):
        self.steps = []
        self.module.main(list(arguments))
        return self.steps


@pytest.fixture
def launch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    return Recorded(make_checkout(tmp_path / "checkout"))


@pytest.mark.parametrize(
    ("arguments", "installed", "command"),
    [
        ("", ".", "bcipress build"),
        ("--strict", ".", "bcipress build --strict"),
        ("--version", ".", "bcipress --version"),
        ("serve --port 0", ".", "bcipress serve --port 0"),
        ("test -k ridge", ".[test]", "pytest -n auto --maxprocesses 4 -k ridge"),
        ("test --all", ".[test-all]", "pytest -n auto --maxprocesses 4 --all"),
        ("bench build --json", ".[test-all]", "benchmarks build --json"),
        ("evaluate missing.toml", ".", "bcipress evaluate missing.toml"),
        ("audit s.toml --scheduler=x", ".[cluster]", "bcipress audit s.toml --scheduler=x"),
    ],
)
def test_a_command_installs_what_it_needs_once(launch, capsys, arguments, installed, command):
    assert launch(*arguments.split()) == ["venv", installed]
    assert launch.command == command.split()
    first = capsys.readouterr()
    assert (first.out, ".venv" in first.err) == ("", True)
    assert launch(*arguments.split()) == []
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("study", "installed"),
    [
        ('[[arms]]\nfeatures = { kind = "spectrum" }\nlabel = "encoder"', "."),
        ('[[arms]]\nfeatures = { kind = "encoder" }', ".[deep]"),
        ('\ufeff[[arms]]\r\nfeatures = [{ kind = "raw" }, { kind = "encoder" }]', ".[deep]"),
        ('[moabb]\n[[arms]]\n[arms.model]\nkind = "adapt"', ".[deep,moabb]"),
        ("arms = 3", "."),
        ("not TOML", "."),
    ],
)
def test_a_study_brings_its_own_extras(launch, study, installed):
    Path("study.toml").write_bytes(study.encode())
    assert launch("evaluate", "--data", "folder", "study.toml") == ["venv", installed]


def test_only_the_deep_extra_brings_torch():
    project = tomllib.loads(LAUNCHER.with_name("pyproject.toml").read_text(encoding="utf-8"))["project"]
    plain = " ".join(project["dependencies"] + project["optional-dependencies"]["test"])
    assert not any(name in plain for name in ("torch", "braindecode", "bcipress["))


def test_extras_add_up_and_include_those_they_name(launch):
    launch("test", "--all")
    assert launch("test") == []
    assert launch("evaluate", "--scheduler", "x") == [".[cluster]"]
    assert launch("bench") == []


def test_benchmarks_are_found_from_any_folder(launch):
    launch("bench")
    assert os.environ["PYTHONPATH"].split(os.pathsep)[0] == str(launch.module.ROOT / "tests")


def test_a_changed_pyproject_installs_again_and_forgets_the_old_extras(launch):
    launch("test")
    (launch.module.ROOT / "pyproject.toml").write_text(PYPROJECT + "lint = []\n", encoding="utf-8")
    assert launch() == ["."]
    assert launch("test") == [".[test]"]


def test_a_first_install_that_failed_starts_afresh(launch):
    launch.pip_works = False
    with pytest.raises(SystemExit, match="retry"):
        launch()
    launch.pip_works = True
    assert launch() == ["venv", "."]


def test_an_extra_that_failed_to_install_leaves_the_rest_working(launch):
    launch()
    launch.pip_works = False
    with pytest.raises(SystemExit):
        launch("test")
    assert launch() == []


def test_a_venv_without_its_python_is_made_again(launch):
    launch()
    launch.module.PYTHON.unlink()
    assert launch() == ["venv", "."]


@pytest.mark.parametrize("record", [None, b"", b'{"made_f', b"3"])
def test_a_working_venv_is_not_emptied_for_want_of_a_record(launch, record):
    launch()
    launch.module.RECORD.unlink() if record is None else launch.module.RECORD.write_bytes(record)
    assert launch() == ["."]


def test_help_installs_nothing(launch, capsys):
    assert launch("--help") == []
    assert "test [--all]" in capsys.readouterr().out


@pytest.mark.slow
def test_a_real_venv_is_made_reused_and_mended_after_a_move(tmp_path):
    def run(checkout):
        done = subprocess.run(
            [sys.executable, checkout / "build.py", "draft", "a b"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 3, done.stderr
        source = str(checkout / "source" / "bcipress.py")
        assert json.loads(done.stdout) == [["draft", "a b"], str(tmp_path), "python build.py", source]
        return done.stderr

    (tmp_path / "json.py").write_text(
        "raise SystemExit('the working folder is on the path')", encoding="utf-8"
    )
    checkout = make_checkout(tmp_path / "première copie")
    assert "Making" in run(checkout)
    assert run(checkout) == ""
    assert "Installing" in run(checkout.rename(tmp_path / "moved"))
