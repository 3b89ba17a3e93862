"""Workers that nobody asked for: when they join, and that they change nothing but the time."""

import gc
import os
import pickle
import threading
import time
from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest

from bcipress.evaluation.models.built_in import Ridge
from bcipress.evaluation.models.decoder import Features
from bcipress.evaluation.runtime import spare_cores
from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.executor import Executor, Threads
from bcipress.evaluation.runtime.memory import tasks_in_memory
from bcipress.evaluation.runtime.rows import MappedRows, Rows
from bcipress.evaluation.runtime.spare_cores import Pace, workers_that_pay
from own_code import answers, model, own_study, save
from simulated_cohorts import decoder_of
from small_studies import result_of


@pytest.mark.parametrize(
    ("pace", "running", "has_torch", "expected"),
    [
        (Pace(0.5, 1, 40, 10), 0, False, 0),
        (Pace(0.1, 1, 0, 100), 0, False, 0),
        (Pace(0.5, 1, 0, 100), 0, False, 7),
        (Pace(1, 1, 0, 4), 0, False, 4),
        (Pace(5, 7.8, 1, 100), 0, False, 0),
        (Pace(5, 2.2, 1, 100), 0, False, 3),
        (Pace(0.5, 1, 40, 10), 7, False, 7),
        (Pace(3, 1, 0, 100), 0, True, 0),
        (Pace(7, 4, 0, 100), 0, True, 1),
        (Pace(2, 1, 1, 8), 0, True, 0),
    ],
)
def test_workers_join_long_work_on_the_cores_that_it_leaves(monkeypatch, pace, running, has_torch, expected):
    monkeypatch.setattr(spare_cores, "cpu_count", lambda: 8)
    monkeypatch.setattr(spare_cores, "_torch", lambda: has_torch)
    monkeypatch.setattr(spare_cores, "_uses_gpu", lambda: False)
    assert workers_that_pay(pace, running) == expected


@pytest.mark.parametrize(("cores", "expected"), [(1, 1), (1.4, 0)])
def test_a_start_must_be_repaid_by_the_part_of_a_core_that_is_idle(monkeypatch, cores, expected):
    monkeypatch.setattr(spare_cores, "cpu_count", lambda: 2)
    monkeypatch.setattr(spare_cores, "_torch", lambda: False)
    assert workers_that_pay(Pace(1, cores, 9, 40), 0) == expected


def test_no_task_fits_that_is_larger_than_the_memory():
    assert tasks_in_memory(10**15) == tasks_in_memory(0, 10**15) == 0 < tasks_in_memory(1000)


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(spare_cores, "workers_that_pay", lambda pace, running: 1)
    monkeypatch.setattr(spare_cores, "START_SECONDS", 0)
    monkeypatch.setattr("bcipress.evaluation.runtime.processes.SLOW_IMPORTS", ())


def task_that_waits_for_a_worker(folder, then="pass"):
    """In this process it lasts until a worker has begun one. It returns whether it ran here."""
    code = f"""
import os, pathlib, time
sign, here = pathlib.Path({str(folder / "begun")!r}), os.getpid() == {os.getpid()}
for _ in range(6000 * here):
    time.sleep(0 if sign.exists() else 0.01)
if not here:
    sign.touch()
    {then}
"""
    return lambda: exec(code, names := {}) or names["here"]


def done(folder, tasks, **options):
    executor = Executor(Cache(folder))
    try:
        return sorted(executor.run(enumerate(tasks), len(tasks), "Fitting", **options))
    finally:
        executor.close()


@pytest.mark.parametrize("threads", [Threads.NONE, Threads.ANY, Threads.ONE_BLAS_THREAD])
def test_a_worker_joins_during_the_first_task_and_each_task_is_done_once(tmp_path, eager, threads):
    found = done(tmp_path, [task_that_waits_for_a_worker(tmp_path)] * 9, threads=threads)
    assert [name for name, _ in found] == [*range(9)]
    assert {here for _, here in found} == {True, False}


@pytest.mark.parametrize(("threads", "is_judged"), [(Threads.NONE, True), (Threads.ANY, False)])
def test_work_on_threads_is_not_judged_by_its_first_task(tmp_path, monkeypatch, threads, is_judged):
    asked = threading.Event()
    monkeypatch.setattr(spare_cores, "workers_that_pay", lambda pace, running: asked.set() or 0)
    monkeypatch.setattr(spare_cores, "START_SECONDS", 60)
    first = partial(asked.wait, 60 if is_judged else 0.3)
    assert done(tmp_path, [first] * 20, threads=threads)[0] == (0, is_judged)


@pytest.mark.slow
def test_a_large_linear_fit_gets_no_worker_and_sends_away_those_there_are(tmp_path, eager):
    decoder = decoder_of("a", Ridge(kind="ridge"))
    threads = decoder.threads(decoder.thread_group(Features(list, "", 10**9)))
    with closing(Executor(Cache(tmp_path))) as executor:
        list(executor.run(enumerate([task_that_waits_for_a_worker(tmp_path)] * 3), 3, "Reading"))
        assert executor._processes.count == 1
        tasks = [lambda: time.sleep(0.1) or (os.getpid(), executor._processes.count)] * 3
        found = {each for _, each in executor.run(enumerate(tasks), 3, "Fitting", threads=threads)}
    assert found == {(os.getpid(), 0)}


@pytest.mark.slow
def test_closing_leaves_no_thread_that_still_holds_a_lock(tmp_path, eager):
    before = set(threading.enumerate())
    done(tmp_path, [task_that_waits_for_a_worker(tmp_path)] * 3)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("fault", ["os._exit(1)", "raise ValueError"])
@pytest.mark.slow
def test_what_fails_in_a_worker_is_done_here(tmp_path, eager, fault):
    found = done(tmp_path, [task_that_waits_for_a_worker(tmp_path, fault)] * 5)
    assert found == [(number, True) for number in range(5)]


def test_a_mistake_here_stops_the_workers_at_once(tmp_path, eager):
    waits = task_that_waits_for_a_worker(
        tmp_path, "(sign.parent / f'pid{os.getpid()}').touch(); time.sleep(600)"
    )

    def fails():
        waits()
        while not list(tmp_path.glob("pid*")):
            time.sleep(0.01)
        raise ZeroDivisionError

    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        done(tmp_path, [fails, waits, waits])
    assert not psutil.pid_exists(int(next(tmp_path.glob("pid*")).name[3:]))
    assert threading.active_count() <= threads + 1


def test_no_worker_starts_where_memory_is_short(tmp_path, eager, monkeypatch):
    started = []
    monkeypatch.setattr(spare_cores.Processes, "start", lambda *given: started.append(given))
    for size, expected in ((10**15, 0), (0, 1)):
        done(tmp_path, [partial(time.sleep, 0.1)] * 4, size=size)
        assert len(started) == expected


def test_tasks_that_cannot_be_made_fail_after_the_others_are_kept(tmp_path):
    finished = []
    with pytest.raises(ZeroDivisionError):
        finished += Executor(Cache(tmp_path)).run(((1 / (2 - n), int) for n in range(4)), 4, "Fitting")
    assert finished == [(0.5, 0), (1, 0)]


def test_many_short_runs_all_end(tmp_path, monkeypatch):
    monkeypatch.setattr(spare_cores, "POLL_SECONDS", 1e-5)
    for count in range(1, 100):
        assert len(done(tmp_path, [int] * count, threads=[*Threads][count % 3])) == count


def test_workers_share_one_file_of_the_features_which_goes_when_they_do(tmp_path):
    values, chosen = np.random.default_rng(0).normal(size=(2000, 100)), np.array([5, 3, 1999])
    reducer = MappedRows(tmp_path)
    sent = [pickle.dumps(reducer(Rows(values, rows))) for rows in (chosen, None)]
    assert len(list(tmp_path.iterdir())) == 1
    assert max(map(len, sent)) < 1000
    some, whole = (make(*given).taken() for make, given in map(pickle.loads, sent))
    assert (some == values[chosen]).all()
    assert (whole == values).all()
    assert some.flags.writeable
    # A cluster's workers get their own rows, and no others.
    assert len(pickle.dumps(Rows(values, chosen))) < 1000 + values[chosen].nbytes
    del values, whole
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_figures_are_the_same_with_workers(tmp_path, eager):
    drawn = "answer = (np.random.randint(2, size=len(X)) + (X[:, 0] > X[:, 1])) % 2"
    found = []
    for jobs in (1, None):
        (root := tmp_path / str(jobs)).mkdir()
        waiting = f"""
Path({str(root)!r}, f'pid{{os.getpid()}}').touch()
for _ in range({0 if jobs else 6000}):
    time.sleep(0.01 * (len(list(Path({str(root)!r}).glob('pid*'))) < 2))
"""
        save(root, {"mine.py": model(drawn + waiting, "import os, time\nfrom pathlib import Path")})
        result_of(own_study(root, people=6), root, jobs=jobs)
        found.append((answers(root), len(list(root.glob("pid*")))))
    assert found == [(found[0][0], 1), (found[0][0], 2)]
