"""`build`, as a user runs it, and what any command does when its output fails."""

import errno
import os
import subprocess
import sys

import pytest

from bcipress.cli import main
from render.example_site import arm, release, snapshot


def test_build_says_what_to_open_and_how_to_preview(site, capsys, monkeypatch):
    monkeypatch.chdir(site.root)
    monkeypatch.setenv("BCIPRESS_COMMAND", "python build.py")
    site.page("It scores 12%, not {score}`first/bands`.")
    assert main(["build"]) == 0
    said = capsys.readouterr()
    assert (site.out / "index.html").as_uri() in said.out
    assert said.out.endswith("python build.py serve\n")
    assert said.err.startswith("warning: ")
    assert main(["build", "--strict"]) == 2


@pytest.mark.parametrize("command", ["build", "serve"])
def test_a_folder_that_is_no_site_is_left_alone(tmp_path, capsys, command):
    assert main([command, "--root", str(tmp_path)]) == 2
    assert "there is no site here" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def run(site, *arguments, **options):
    command = [sys.executable, "-m", "bcipress", *arguments]
    return subprocess.run(command, cwd=site.root, stderr=subprocess.PIPE, encoding="utf-8", **options)


def test_a_closed_pipe_gives_one_line_and_the_site_is_kept(site):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(site, "build", stdout=writer)
    os.close(writer)
    assert done.stderr == "error: the output was closed early. Files that were finished are kept.\n"
    assert done.returncode == 141
    assert "68.8%" in site.read("results/first/index.md")


def test_a_build_that_runs_out_of_room_gives_one_line_and_keeps_the_previous_site(site):
    resource = pytest.importorskip("resource")
    site.build()
    before = snapshot(site.root / "site")
    site.add(release(arms=[arm("bands", 0.777, 0.7, 0.8)]))
    done = run(site, "build", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert done.stderr == (
        "error: site/dist: the site cannot be written: File too large. The previous site, if any, is kept.\n"
    )
    assert snapshot(site.root / "site") == before


@pytest.mark.skipif(os.name != "posix", reason="it uses a shell script")
def test_a_dying_indexer_gives_one_line_and_keeps_the_previous_site(site, capsys, monkeypatch):
    site.build()
    site.settings(search=True)
    before, indexer = snapshot(site.out), site.write("indexer", "#!/bin/sh\nkill -9 $$\n")
    indexer.chmod(0o755)
    monkeypatch.setattr("bcipress.render.search.get_executable", lambda: indexer)
    assert main(["build", "--root", str(site.root)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "Pagefind stopped (signal 9)" in line
    assert snapshot(site.out) == before


def test_any_command_reports_a_failing_disk_in_one_line(tmp_path, capsys, monkeypatch):
    def fail(folder):
        raise OSError(errno.EROFS, "Read-only file system", "lab/README.md")

    monkeypatch.setattr("bcipress.scaffold.new_site", fail)
    assert main(["new", str(tmp_path)]) == 2
    expected = "error: lab/README.md: Read-only file system. Files that were finished are kept.\n"
    assert capsys.readouterr().err == expected
