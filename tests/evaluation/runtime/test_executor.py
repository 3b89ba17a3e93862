"""Caches and workers change how long a study takes, and nothing else."""

import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest

import bcipress
from bcipress.evaluation.runtime import code_key
from small_studies import BANDS, RIDGE, result_of, save_people, simulation, study_of_trials, write_study

LOGISTIC = {
    "id": "logistic",
    "features": BANDS | {"edges": [6, 14]},
    "model": {"kind": "logistic", "balanced": True},
}
STUDY = simulation(
    arms=[RIDGE, LOGISTIC], contrasts=[], scoring={"metrics": ["balanced_accuracy", "auroc"], "shuffles": 5}
)


def work_done(study, root, **options):
    done = Counter()

    def count(items, total, doing):
        for item in items:
            done[doing] += 1
            yield item

    result = result_of(study, root, progress=count, **options)
    return result, (done["Reading recordings"], done["Fitting"])


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return result_of(STUDY, tmp_path_factory.mktemp("site"), jobs=1)


def test_only_what_changed_is_done_again(tmp_path):
    save_people(tmp_path)
    assert work_done(study_of_trials(), tmp_path)[1] == (6, 6)
    assert work_done(study_of_trials(title="Reworded"), tmp_path)[1] == (0, 0)
    stronger = RIDGE | {"id": "stronger", "model": {"kind": "ridge", "alpha": 50}}
    assert work_done(study_of_trials(arms=[stronger, RIDGE]), tmp_path, replace=True)[1] == (0, 6)
    save_people(tmp_path, people=8)
    assert work_done(study_of_trials(), tmp_path, replace=True)[1] == (2, 8)


@pytest.mark.parametrize(
    "change",
    [
        {"simulation": STUDY["simulation"] | {"effect": 0.1}},
        {"simulation": STUDY["simulation"] | {"steps": [{"kind": "filter", "highpass": 10}]}},
        {"trials": {"window": [0.5, 1.5], "label": "event"}},
        {"trials": STUDY["trials"] | {"classes": {"a": "right", "b": "left"}, "drop": {"person": [1, 2]}}},
        {"split": {"folds": 2}},
        {"scoring": STUDY["scoring"] | {"shuffle_within": []}},
        {"scoring": STUDY["scoring"] | {"shuffles": 6}},
        {"scoring": STUDY["scoring"] | {"seed": 5}},
        {"arms": [RIDGE | {"channels": ["Cz", "C3"]}, LOGISTIC | {"steps": [{"kind": "average_reference"}]}]},
    ],
)
def test_after_any_change_a_warm_cache_gives_what_a_cold_one_does(tmp_path, expected, change):
    (cold := tmp_path / "cold").mkdir()
    result_of(STUDY, tmp_path)
    warm = result_of(STUDY | change, tmp_path, replace=True)
    assert warm == result_of(STUDY | change, cold)
    assert warm.arms != expected.arms


def test_the_entries_used_longest_ago_are_evicted_and_no_run_is(tmp_path, monkeypatch):
    def size():
        return sum(path.stat().st_size for path in (tmp_path / ".bcipress/cache/evaluation").iterdir())

    other = STUDY | {"id": "other", "simulation": STUDY["simulation"] | {"seed": 1}}
    result_of(STUDY, tmp_path)
    monkeypatch.setenv("BCIPRESS_CACHE_GB", str((limit := 1.02 * size()) / 1e9))
    result_of(other, tmp_path)
    assert size() <= limit
    assert work_done(other, tmp_path)[1] == (0, 0)
    assert work_done(STUDY, tmp_path)[1][0] > 0
    monkeypatch.setenv("BCIPRESS_CACHE_GB", "0")
    result_of(STUDY, tmp_path)
    assert size() == 0
    assert bcipress.audit(other, root=tmp_path).results["other"].audit


@pytest.mark.parametrize(
    ("file", "old", "new", "redone"),
    [
        ("scoring/metrics.py", "(hits / true)", "(hits * 1 / true)", (0, 0)),
        ("publishing/method_wording.py", "Pink noise", "Noise", (0, 0)),
        ("models/ridge.py", "is too small", "is not large enough", (0, 0)),
        ("signals/spectra.py", "band power at", "power in the bands", (0, 0)),
        ("signals/spectra.py", "EDGE_DECIMALS = 9", "EDGE_DECIMALS = 8", (6, 0)),
        ("recordings/simulation.py", "HZ = 128", "HZ = 64 * 2", (6, 0)),
        ("models/linear.py", "SCORE_DECIMALS = 10", "SCORE_DECIMALS = 9", (0, 12)),
    ],
)
def test_an_edit_redoes_only_the_tasks_that_run_that_code(tmp_path, monkeypatch, file, old, new, redone):
    code = shutil.copytree(code_key.FOLDER, tmp_path / "code", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code_key, "FOLDER", code)
    result_of(STUDY, tmp_path)
    source = (code / file).read_text(encoding="utf-8")
    assert old in source
    (code / file).write_text(source.replace(old, new), encoding="utf-8")
    assert work_done(STUDY, tmp_path)[1] == redone


def test_damaged_entries_are_recomputed(tmp_path, expected):
    result_of(STUDY, tmp_path)
    entries = sorted((tmp_path / ".bcipress/cache/evaluation").iterdir())
    another = entries[-1].read_bytes()
    for number, path in enumerate(entries[:-1]):
        content = path.read_bytes()
        path.write_bytes([b"", content[:-9], content[:-40] + b"\1" * 8 + content[-32:], another][number % 4])
    assert result_of(STUDY, tmp_path) == expected


def test_an_interrupted_run_resumes(tmp_path, expected):
    def interrupt(items, total, doing):
        for number, item in enumerate(items):
            if doing == "Fitting" and number == 5:
                raise KeyboardInterrupt
            yield item

    with pytest.raises(KeyboardInterrupt):
        result_of(STUDY, tmp_path, progress=interrupt, jobs=1)
    assert work_done(STUDY, tmp_path) == (expected, (0, 7))


@pytest.mark.slow
def test_a_killed_run_and_then_two_at_once_give_the_same_release(tmp_path, expected):
    study = write_study(tmp_path / "study.toml", STUDY)
    command = [sys.executable, "-m", "bcipress", "evaluate", str(study), "--root", str(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as killed:
        next(line for line in killed.stderr if line.startswith("Reading recordings: 3"))
        killed.kill()
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert bcipress.audit(study, root=tmp_path).results["small"].arms == expected.arms


@pytest.mark.slow
def test_several_processes_give_the_same_figures(tmp_path, expected):
    assert result_of(STUDY, tmp_path, jobs=2).arms == expected.arms


@pytest.mark.slow
def test_a_cluster_gives_the_same_figures_when_a_worker_is_killed(tmp_path, expected, need):
    distributed = need("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim = min(client.run(os.getpid).values())

        def kill_midway(items, total, doing):
            for number, item in enumerate(items):
                if doing == "Fitting" and number == 2:
                    os.kill(victim, 9)
                yield item

        result = result_of(STUDY, tmp_path, scheduler=cluster.scheduler_address, progress=kill_midway)
        assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert result.arms == expected.arms
