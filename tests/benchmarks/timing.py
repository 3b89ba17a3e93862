"""Two sides, checked against each other and then timed in turn."""

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import psutil

from public_data import SHARED

BASELINES = Path(__file__).with_name("baselines")
MOST_ROUNDS = 5
ENOUGH_SECONDS = 15
"""Of one side. A slow baseline then does not use up the time in which a quick side could be repeated."""


class Unavailable(Exception):
    """A benchmark needs something that this machine lacks."""


@dataclass
class Row:
    name: str
    ours: float
    theirs: float
    target: float | None
    unit: str = "s"

    @property
    def ratio(self):
        return self.theirs / self.ours

    def __str__(self):
        verdict = (
            ""
            if self.target is None
            else f"target {self.target:g}×, {'met' if self.ratio >= self.target else 'MISSED'}"
        )
        sides = f"{self.ours:8.2f} {self.unit} against {self.theirs:8.2f} {self.unit}"
        return f"{self.name:26}{sides} {self.ratio:7.2f}×  {verdict}".rstrip()


def in_turn(*sides, check=None, before=None):
    """Return each side's median seconds. `check` is given their first answers; `before` is not timed."""
    seconds = [[] for _ in sides]
    for number in range(MOST_ROUNDS):
        due = [(side, own) for side, own in zip(sides, seconds, strict=True) if sum(own) < ENOUGH_SECONDS]
        if before and due:
            before()
        answers = []
        for side, own in due:
            start = perf_counter()
            answers.append(side())
            own.append(perf_counter() - start)
        if check and not number:
            check(*answers)
    return [median(own) for own in seconds]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def python(*arguments):
    return run(sys.executable, *arguments)


def bcipress(*arguments):
    return python("-m", "bcipress", *arguments)


def peak_memory(*arguments):
    """Run bcipress. Return the most gigabytes that it and its workers held together."""
    command = [sys.executable, "-m", "bcipress", *map(str, arguments)]
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
            )
        sleep(0.05)
    assert process.returncode == 0
    return peak / 1e9


def shared(name):
    if not (SHARED / name).exists():
        raise Unavailable(f"it needs {SHARED / name}: see docs/public-data.md.")
    return SHARED / name
