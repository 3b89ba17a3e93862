"""What is assumed of other libraries' estimators holds, and threads change no result."""

import pkgutil
import random
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import mne
import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info

from bcipress.evaluation.models.estimators import ScikitLearn
from bcipress.evaluation.models.known_steps import THREAD_SAFE, with_known_rank
from bcipress.evaluation.models.watching import watching
from bcipress.evaluation.runtime import executor
from bcipress.evaluation.runtime.executor import Executor, Threads
from bcipress.evaluation.scoring.private_run import PrivateRun
from small_studies import BANDS, result_of, save_people, study_of_trials

MODULES = {
    "mne": ["decoding"],
    "pyriemann": ["classification", "estimation", "spatialfilters", "tangentspace"],
    "sklearn": ["decomposition", "discriminant_analysis", "linear_model", "preprocessing"],
}
NEEDED = {"BlockCovariances": {"block_size": 3}, "Scaler": {"scalings": "mean"}}
ON_COVARIANCES = {"CSP", "FgMDM", "MDM", "Shrinkage", "TangentSpace"}
LOGISTIC = {"estimator": "sklearn.linear_model.LogisticRegression"}


def windows(seed=0, trials=60):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(6, 6)) @ rng.normal(size=(trials, 6, 40)) * 20


@pytest.mark.parametrize("package", ["mne", "sklearn", pytest.param("pyriemann", marks=pytest.mark.slow)])
def test_thread_safe_steps_draw_no_global_numbers_and_hide_no_failure_to_converge(package, need, monkeypatch):
    need(package)
    modules, ignored = [pkgutil.resolve_name(f"{package}.{name}") for name in MODULES[package]], []
    kinds = [
        next(getattr(each, name) for each in modules if hasattr(each, name))
        for name in THREAD_SAFE[package == "mne"][package]
    ]
    add = warnings._add_filter
    monkeypatch.setattr(
        warnings, "_add_filter", lambda *rule, append: [ignored.append(rule), add(*rule, append=append)]
    )
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]  # noqa: NPY002
    for kind in kinds:
        step, rows = kind(**NEEDED.get(kind.__name__, {})), windows()
        step.set_params(**{"random_state": 0} if "random_state" in step.get_params() else {})
        rows = rows @ rows.mT if package == "pyriemann" and kind.__name__ in ON_COVARIANCES else rows
        rows = rows[..., 0] if package == "sklearn" else rows
        step.fit(rows, np.arange(60) % 2)
        (step.predict if is_classifier(step) or is_regressor(step) else step.transform)(rows)
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2])  # noqa: NPY002
    assert (package == "mne") == any(
        rule for rule in ignored if not rule[1] and issubclass(ConvergenceWarning, rule[2])
    )


def model_of(*stages):
    return ScikitLearn.model_validate({"kind": "sklearn", "pipeline": list(stages)})


def test_only_known_steps_with_safe_options_share_a_process():
    csp, lda = (
        {"estimator": "mne.decoding.CSP"},
        {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
    )
    assert (
        None is not model_of(csp, lda).thread_group(1000) != model_of(LOGISTIC).thread_group(1000) is not None
    )
    assert not model_of(csp, LOGISTIC).thread_group(1000)
    assert not model_of(LOGISTIC).thread_group(10**15)
    assert not model_of({"estimator": "sklearn.svm.SVC"}).thread_group(1000)
    for solver in ("liblinear", "newton-cholesky"):
        assert not model_of(LOGISTIC | {"params": {"solver": solver}}).thread_group(1000)
    assert not model_of(LOGISTIC).varied({"logisticregression__solver": "liblinear"}).thread_group(1000)


@pytest.mark.slow
def test_covariances_that_draw_random_numbers_repeat_and_use_no_test_data(tmp_path, need):
    need("pyriemann")
    first = {"estimator": "pyriemann.estimation.Covariances", "params": {"estimator": "mcd"}}
    model = {"kind": "sklearn", "pipeline": [first, {"estimator": "pyriemann.classification.MDM"}]}
    found = []
    for jobs in (1, None):
        (root := tmp_path / str(jobs)).mkdir()
        save_people(root, people=3, trials=8)
        (arm,) = result_of(study_of_trials(arms=[{"id": "own", "model": model}]), root, jobs=jobs).arms
        assert not arm.test_data_used
        found.append(PrivateRun.of(root, "small").unseal()[0].scores.tolist())
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "params", [{}, {"reg": 0.1}, {"reg": "oas"}, {"cov_est": "epoch", "norm_trace": True}]
)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("signals", ["full", "average reference", "flat channel", "tiny channel"])
def test_csp_gives_the_same_bits_when_told_the_rank(params, classes, signals):
    rows, labels = windows(trials=12), np.arange(12) % classes
    rows -= rows.mean(1, keepdims=True) * (signals == "average reference")
    rows[:, 0] *= {"flat channel": 0, "tiny channel": 1e-9}.get(signals, 1)
    told = with_known_rank(mne.decoding.CSP(2, **params), rows)
    assert (told.rank is not None) == (signals == "full")
    if told.rank:
        plain = mne.decoding.CSP(2, **params).fit_transform(rows.copy(), labels)
        assert (told.fit_transform(rows.copy(), labels) == plain).all()


def test_each_thread_hears_only_of_its_own_fits_and_the_settings_come_back():
    def settings():
        return warnings.showwarning, [*warnings.filters], mne.utils.logger.level

    def fit(converges):
        with watching() as watch:
            together.wait()
            if not converges:
                warnings.warn("too few steps", ConvergenceWarning, stacklevel=1)
            together.wait()
        return watch.converged

    before, together = settings(), threading.Barrier(3, timeout=60)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit, [True, False, True])) == [True, False, True]
    assert settings() == before


def test_threads_give_the_same_bits_and_the_same_word_on_convergence(tmp_path):
    pca = {
        "estimator": "sklearn.decomposition.PCA",
        "params": {"n_components": 2, "svd_solver": "randomized"},
    }
    arms = [
        {
            "id": f"steps{most}",
            "features": BANDS,
            "model": {"kind": "sklearn", "pipeline": [pca, LOGISTIC | {"params": {"max_iter": most}}]},
        }
        for most in (1, 500)
    ]
    found = []
    for jobs in (1, None):
        (root := tmp_path / str(jobs)).mkdir()
        save_people(root, people=5)
        result_of(study_of_trials(arms=arms, scoring={"shuffles": 1}), root, jobs=jobs)
        found.append(
            [(each.converged, each.scores.tolist()) for each in PrivateRun.of(root, "small").unseal()]
        )
    assert found[0] == found[1]
    assert [converged for converged, _ in found[0]] == [False, True]


@pytest.mark.parametrize("jobs", [1, None])
def test_every_fit_has_one_blas_thread_however_many_cores_there_are(tmp_path, monkeypatch, jobs):
    def blas():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    before, seen, fit = blas(), set(), LogisticRegression.fit
    monkeypatch.setattr(executor, "cpu_count", lambda: 16)
    monkeypatch.setattr(LogisticRegression, "fit", lambda *given: seen.update(blas()) or fit(*given))
    save_people(tmp_path, people=5)
    arms = [{"id": "own", "features": BANDS, "model": {"kind": "sklearn", **LOGISTIC}}]
    result_of(study_of_trials(arms=arms), tmp_path, jobs=jobs)
    assert (seen, blas()) == ({1}, before)


def test_memory_that_comes_free_puts_no_unknown_estimator_on_threads(tmp_path, monkeypatch):
    room, placed, run = iter([0]), [], Executor.run
    monkeypatch.setattr("bcipress.evaluation.models.estimators.tasks_in_memory", lambda size: next(room, 99))

    def recorded(self, tasks, count, doing, **options):
        placed.extend([options["threads"]] * (doing == "Fitting"))
        return run(self, tasks, count, doing, **options)

    monkeypatch.setattr(Executor, "run", recorded)
    save_people(tmp_path, people=3)
    arms = [
        {"id": name, "features": BANDS, "model": {"kind": "sklearn"} | stage}
        for name, stage in [("known", LOGISTIC), ("unknown", {"estimator": "sklearn.svm.SVC"})]
    ]
    result_of(study_of_trials(arms=arms), tmp_path)
    assert placed == [Threads.NONE]
