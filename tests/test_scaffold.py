import re
import subprocess
from pathlib import Path

import pytest
import yaml

from bcipress.cli import main
from bcipress.render.settings import read_site_settings
from bcipress.scaffold.requirement import installed_from, requirement_for

WORKFLOWS = Path(__file__).parents[1] / ".github" / "workflows"
GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}}


@pytest.fixture
def site(tmp_path):
    assert main(["new", str(tmp_path / "my lab")]) == 0
    return tmp_path / "my lab"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_site_builds_strictly_and_shows_nothing_simulated(site):
    assert main(["build", "--strict", "--root", str(site), "--base-url", "https://example.org/repo"]) == 0
    assert (site / "site" / "dist" / "index.html").exists()
    assert not (site / "site" / "dist" / "results" / "simulated").exists()


def test_the_simulated_result_leaves_no_trace_once_deleted(site):
    def mentions():
        assert main(["build", "--strict", "--root", str(site)]) == 0
        built = contents(site / "site" / "dist")
        return [path for path, content in built.items() if b"left-against-right" in content]

    assert main(["evaluate", str(site / "data" / "studies" / "simulated.toml"), "--root", str(site)]) == 0
    assert site / "site" / "dist" / "results" / "simulated" / "index.html" in mentions()
    (site / "data" / "releases" / "simulated.json").unlink()
    assert mentions() == []


def test_each_commented_setting_is_valid(site):
    path = site / "site" / "site.toml"
    text = re.sub(r"(?m)^# (\w+ = |\[\[)", r"\1", path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8")
    settings, _ = read_site_settings(site, None)
    assert settings.model_fields_set == set(type(settings).model_fields)


def test_git_takes_study_files_and_leaves_recordings_and_private_files(site):
    private = ["data/studies/a.edf", "data/studies/deep/b.csv", ".bcipress/c", "site/dist/index.html"]
    public = ["data/studies/deep/d.toml", "data/studies/model.py", "data/releases/e.json"]
    for name in private + public:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(b"{}\r\n")

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=site, check=True, capture_output=True).stdout

    git("init")
    git("add", ".")
    tracked = set(git("ls-files").decode().splitlines())
    assert tracked >= {*public, ".github/workflows/pages.yml", "requirements.txt"}
    assert tracked.isdisjoint(private)
    assert git("show", ":data/releases/e.json") == b"{}\r\n"


@pytest.mark.parametrize("name", ["site/notes.txt", "site/.hidden", "site"])
def test_a_used_folder_or_a_file_is_refused_untouched(tmp_path, capsys, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"mine")
    assert main(["new", str(tmp_path / "site")]) == 2
    assert str(tmp_path / "site") in capsys.readouterr().err
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_a_fresh_repository_counts_as_empty_and_the_next_commands_are_the_users(
    tmp_path, monkeypatch, capsys
):
    (tmp_path / "a b" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BCIPRESS_COMMAND", "python build.py")
    assert main(["new", "a b"]) == 0
    assert (
        "python build.py evaluate 'a b/data/studies/simulated.toml' --root 'a b'" in capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("url", "more", "address", "reachable"),
    [
        ("https://example.org/b.git", GIT, "git+https://example.org/b.git@abc123", True),
        (
            "https://example.org/b",
            GIT | {"subdirectory": "c"},
            "git+https://example.org/b@abc123#subdirectory=c",
            True,
        ),
        ("https://example.org/b.whl", {"archive_info": {}}, "https://example.org/b.whl", True),
        ("https://me:SECRET@example.org:8443/b", GIT, "git+https://example.org:8443/b@abc123", False),
        ("https://SECRET@example.org/b", GIT, "git+https://example.org/b@abc123", False),
        ("https://example.org/b.whl?token=SECRET", {"archive_info": {}}, "https://example.org/b.whl", False),
        ("ssh://git@example.org/b", GIT, "git+ssh://git@example.org/b@abc123", False),
        ("http://localhost:3000/b", GIT, "git+http://localhost:3000/b@abc123", False),
        ("file:///srv/b", GIT, "git+file:///srv/b@abc123", False),
        ("file:///srv/a%20b", {"dir_info": {"editable": True}}, "file:///srv/a%20b", False),
    ],
)
def test_the_requirement_names_the_source_without_its_secrets(url, more, address, reachable):
    text = requirement_for({"url": url, **more}).file_text
    assert [line for line in text.splitlines() if not line.startswith("#")] == [f"bcipress @ {address}"]
    assert ("GitHub cannot install" not in text) == reachable
    assert "SECRET" not in text


def test_an_unknown_source_never_falls_back_to_the_bare_name(monkeypatch):
    monkeypatch.setattr("bcipress.scaffold.requirement.distributions", lambda name: [])
    lines = installed_from().file_text.strip().splitlines()
    assert all(line.startswith("#") for line in lines)
    assert "git+https://" in lines[-1]


def test_the_workflow_builds_strictly_for_the_address_that_pages_gives(site):
    text = (site / ".github" / "workflows" / "pages.yml").read_text(encoding="utf-8")
    build, deploy = yaml.safe_load(text)["jobs"].values()
    (step,) = (step for step in build["steps"] if "bcipress build" in step.get("run", ""))
    assert step["run"] == 'bcipress build --strict --base-url "$BASE_URL"'
    assert step["env"] == {"BASE_URL": "${{ steps.pages.outputs.base_url }}"}
    assert build["steps"][-1]["with"]["path"] == "site/dist"
    assert deploy["permissions"] == {"pages": "write", "id-token": "write"}
    ours = (WORKFLOWS / "pages.yml").read_text(encoding="utf-8")
    assert ours == text.replace("-r requirements.txt", ".")
