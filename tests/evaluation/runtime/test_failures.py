"""A full disk or a dead worker gives one clear line, and finished work is kept."""

import errno
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bcipress
from bcipress import cli
from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.executor import Executor
from own_code import answers, model, own_study, save
from small_studies import result_of, simulation, write_study

CLUSTER = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}


def fitted(study, root, **options):
    done = []

    def count(items, total, doing):
        done.extend([total] * (doing == "Fitting"))
        return items

    result_of(study, root, progress=count, **options)
    return sum(done)


@pytest.mark.parametrize(
    ("owner", "name", "code"),
    [
        (np, "savez", errno.EROFS),
        (pl.DataFrame, "write_csv", errno.ENOSPC),
        (Path, "replace", errno.EACCES),
        (Path, "write_bytes", errno.ENOSPC),
    ],
)
def test_a_write_that_fails_leaves_the_release_and_its_run(tmp_path, monkeypatch, code, owner, name):
    def fail(*_, **__):
        # Polars gives no number.
        raise OSError(os.strerror(code)) if name == "write_csv" else OSError(code, os.strerror(code))

    path = bcipress.evaluate(simulation(3, 8), root=tmp_path).path
    before = path.read_bytes()
    monkeypatch.setattr(owner, name, fail)
    with pytest.raises(bcipress.InputError, match=os.strerror(code)) as caught:
        result_of(simulation(3, 8, contrasts=[]), tmp_path, replace=True)
    monkeypatch.undo()
    assert "\n" not in str(caught.value)
    assert path.read_bytes() == before
    assert not list(tmp_path.rglob("*.part"))
    assert bcipress.audit(simulation(3, 8), root=tmp_path).results["small"].audit


@pytest.mark.slow
def test_a_disk_that_really_refuses_a_write(tmp_path):
    resource = pytest.importorskip("resource")
    study = write_study(tmp_path / "study.toml", simulation(trials=200))
    done = subprocess.run(
        [sys.executable, "-B", "-m", "bcipress", "evaluate", study, "--root", tmp_path],
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (90_000, 90_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "File too large. Finished work is kept" in done.stderr.splitlines()[-1]
    assert fitted(study, tmp_path) == 0


def test_a_folder_that_is_no_site_must_be_named(tmp_path, monkeypatch, capsys):
    study = str(write_study(tmp_path / "study.toml", simulation(3, 8)))
    (inner := tmp_path / "notes").mkdir()
    monkeypatch.chdir(inner)
    assert cli.main(["evaluate", study]) == 2
    assert "is no site" in capsys.readouterr().err
    assert cli.main(["evaluate", study, "--root", str(tmp_path)]) == 0
    assert "is no site" in capsys.readouterr().err
    assert cli.main(["evaluate", study]) == 2
    assert f'add --root "{tmp_path}"' in capsys.readouterr().err
    assert not list(inner.iterdir())
    monkeypatch.chdir(tmp_path)
    assert cli.main(["evaluate", study]) == 0
    assert "is no site" not in capsys.readouterr().err


@pytest.mark.slow
def test_a_killed_worker_process(tmp_path):
    fatal, finished = tmp_path / "fatal", []
    save(
        tmp_path,
        {"mine.py": model(f"answer = os._exit(1) if os.path.exists({str(fatal)!r}) else 1", "import os")},
    )

    def kill_after_two(items, total, doing):
        for item in items:
            finished.extend([item] * (doing == "Fitting"))
            if len(finished) == 2:
                fatal.touch()
            yield item

    with pytest.raises(bcipress.InputError, match=r"^a worker process stopped.*--jobs\.$"):
        result_of(study := own_study(tmp_path, people=8), tmp_path, jobs=2, progress=kill_after_two)
    fatal.unlink()
    assert fitted(study, tmp_path, jobs=1) == 8 - len(finished) <= 6


@pytest.mark.slow
def test_a_task_that_kills_every_dask_worker(tmp_path, need):
    distributed, dask = need("distributed"), need("dask")
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **CLUSTER) as cluster,
    ):
        executor = Executor(Cache(tmp_path), scheduler=cluster.scheduler_address)
        with pytest.raises(bcipress.InputError, match="stopped every worker that tried it"):
            list(executor.run([("fatal", partial(os._exit, 1))], 1, "Fitting"))


@pytest.mark.slow
def test_a_scheduler_that_goes_away(tmp_path, need):
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with (
        need("dask").config.set({"distributed.comm.timeouts.connect": "2s"}),
        need("distributed").LocalCluster(**options, **CLUSTER) as cluster,
    ):
        executor = Executor(Cache(tmp_path), scheduler=cluster.scheduler_address)
        finished = iter(executor.run(((number, int) for number in range(20)), 20, "Fitting"))
        next(finished)
        cluster.close()
        with pytest.raises(bcipress.InputError, match="the connection was lost"):
            list(finished)


@pytest.mark.slow
def test_a_dask_worker_with_threads_runs_one_unsafe_model_at_a_time(tmp_path, need):
    drawn = "answer = [time.sleep(0.005) or np.random.randint(2) for _ in X]"
    save(tmp_path, {"mine.py": model(drawn, "import time")})
    options = {"n_workers": 1, "threads_per_worker": 4, "processes": False, "protocol": "tcp"}
    with need("distributed").LocalCluster(**options, **CLUSTER) as cluster:
        result_of(own_study(tmp_path, people=8), tmp_path, scheduler=cluster.scheduler_address)
    assert answers(tmp_path) == "".join(map(str, np.random.RandomState(0).randint(2, size=8))) * 8
