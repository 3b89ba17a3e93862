"""A build on several cores gives the same site, and the same messages, as on one."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bcipress.render import forking
from benchmarks.report_site import make_site
from render.example_site import snapshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# pytest has threads, so each build is a process of its own.
BUILD = """
import json, os, sys
from bcipress.errors import InputError
from bcipress.render import forking, site

root, count, fatal = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True"
forking.TRIAL_SECONDS, forking.WORTH_SECONDS, forks = -1, -1, []
os.sched_getaffinity = lambda _: range(count)
os.register_at_fork(after_in_parent=lambda: forks.append(1), after_in_child=lambda: fatal and os._exit(1))
try:
    said = site.build(root).warnings
except InputError as error:
    said = error.problems
print(json.dumps([len(forks), said]))
"""


def built(root, processes, fatal=False):
    for folder in (".bcipress", "site/dist"):
        shutil.rmtree(root / folder, ignore_errors=True)
    command = [sys.executable, "-c", BUILD, root, str(processes), str(fatal)]
    forks, said = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert bool(forks) == (processes > 1)
    return said, snapshot(root / "site/dist")


def add(root, name, text):
    with (root / name).open("a", encoding="utf-8") as file:
        file.write(text)


@pytest.fixture
def root(tmp_path):
    make_site(tmp_path, 10)
    return tmp_path


@pytest.mark.slow
def test_the_same_bytes_and_warnings_even_if_the_other_processes_die(root):
    add(root, "content/topics/p3.md", "\n[Gone](/nowhere/)\n")
    warnings, files = alone = built(root, 1)
    assert "/nowhere/" in warnings[0]
    assert len(files) > 30
    assert built(root, 3) == alone == built(root, 3, fatal=True)


@pytest.mark.parametrize(
    ("additions", "words"),
    [
        ({"content/topics/p2.md": "{score}`p2/none`", "content/topics/p4.md": "{score}`none/a0`"}, "p4.md"),
        ({"data/releases/p3.json": "}"}, "not valid JSON"),
        (
            {
                "content/topics/p3.md": "See [@a].",
                **dict.fromkeys(["content/one.bib", "content/two.bib"], "@misc{a, title = {A}}"),
            },
            "is also in",
        ),
    ],
)
def test_the_same_mistakes(root, additions, words):
    for name, text in additions.items():
        add(root, name, text)
    problems = built(root, 3)[0]
    assert words in problems[-1]
    assert problems == built(root, 1)[0]


def test_a_process_with_another_thread_does_not_fork():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(forking._processes).result() == 1
