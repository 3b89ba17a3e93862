"""bcipress works when installed away from its checkout, with its templates and data files."""

import os
import shutil
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of what is packaged, because building leaves files behind and the test removes it."""
    copy = tmp_path / "source"
    for folder in ("pipeline", "templates"):
        shutil.copytree(
            CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    return copy


def wheel(source, python):
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source.parent, source, cwd=source.parent)
    (built,) = source.parent.glob("*.whl")
    return built.as_uri()


def git_url(source, python):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    identity = [
        "-c",
        "user.name=Example Lab",
        "-c",
        "user.email=lab@example.org",
        "-c",
        "commit.gpgsign=false",
    ]
    run("git", *identity, "commit", "-m", "Copy", cwd=source)
    return f"git+{source.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=source).strip()}"


def files_under(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


@pytest.mark.parametrize("address_of", [wheel, git_url])
def test_an_installed_copy_starts_evaluates_and_builds_a_site(address_of, source, tmp_path):
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars=dict.fromkeys(["base", "platbase"], str(tmp_path / "env")))
    packages, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    # This lends our dependencies. Their folder's own .pth files, which lead to the checkout, are not read.
    (packages / "lent.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
    python, bcipress = scripts / "python", scripts / "bcipress"

    address = address_of(source, python)
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", address, cwd=tmp_path)
    source.rename(tmp_path / "gone")

    installed = packages / "bcipress"
    assert run(python, "-c", "import bcipress; print(*bcipress.__path__)", cwd=tmp_path).strip() == str(
        installed
    )
    theme = {"templates" / path for path in files_under(tmp_path / "gone" / "templates")}
    assert files_under(installed) == files_under(tmp_path / "gone" / "pipeline" / "bcipress") | theme

    lab = tmp_path / "lab"
    run(bcipress, "new", lab, cwd=tmp_path)
    assert (lab / "requirements.txt").read_text(encoding="utf-8").endswith(f"\nbcipress @ {address}\n")
    run(bcipress, "evaluate", "data/studies/simulated.toml", cwd=lab)
    run(bcipress, "build", "--strict", cwd=lab)
    page = (lab / "site" / "dist" / "results" / "simulated" / "index.html").read_text(encoding="utf-8")
    assert "A simulated left-against-right task" in page
