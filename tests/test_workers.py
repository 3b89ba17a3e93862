import subprocess
import sys

import psutil
import pytest

PARENTS = {
    "evaluation": """
from pathlib import Path
from bcipress.evaluation.runtime.processes import Processes
(workers := Processes(Path())).start(1, 1).result()
""",
    "build": """
from bcipress.render import forking
next(calls := forking._forked([int] * 99, 2))
""",
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("stage", PARENTS)
def test_no_worker_outlives_a_parent_that_is_killed(stage):
    command = [sys.executable, "-c", PARENTS[stage] + "print(flush=True); input()"]
    with psutil.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        parent.stdout.readline()
        children = parent.children()
        parent.kill()
    assert children
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
