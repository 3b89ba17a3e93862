import json

import numpy as np
import pytest
from mne.decoding import CSP
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from bcipress import InputError
from small_studies import BANDS, private_rows, result_of, save_people, study_of_trials, write_study

ALWAYS = """
from sklearn.base import BaseEstimator
class Always(BaseEstimator):
    def __init__(self, folder=None):
        self.folder = folder
    def fit(self, X, y):
        assert not hasattr(self, "fitted_")
        self.fitted_ = True
        return self
    def predict(self, X):
        return [{answer}] * len(X)
"""


def with_model(features=(), scoring=None, **model):
    arm = {"id": "own", "features": features, "model": {"kind": "sklearn", **model}}
    return study_of_trials(arms=[arm], scoring=scoring or {})


def test_a_pipeline_on_raw_windows_is_scikit_learns(tmp_path):
    save_people(tmp_path, people=3)
    stages = [
        {"estimator": "mne.decoding.CSP", "params": {"n_components": 2}},
        {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
    ]
    result_of(with_model(pipeline=stages), tmp_path)

    windows = np.concatenate([np.load(tmp_path / f"p{person}.npz")["signals"] for person in (1, 2, 3)])
    model, rows = make_pipeline(CSP(2), LinearDiscriminantAnalysis()), np.arange(60)
    plain = cross_val_predict(
        model, windows, rows % 2, groups=rows // 20, cv=LeaveOneGroupOut(), method="decision_function"
    )
    np.testing.assert_allclose([float(row["score_1"]) for row in private_rows(tmp_path)], plain, atol=1e-9)


def test_own_code_is_fresh_for_each_fold_and_an_edit_is_noticed(tmp_path):
    save_people(tmp_path)
    model = with_model([BANDS], estimator="mine:Always", params={"folder": str(tmp_path)})
    study = write_study(tmp_path / "study.toml", model)
    for answer in "01":
        (tmp_path / "mine.py").write_text(ALWAYS.format(answer=answer))
        result_of(study, tmp_path, replace=True)
        assert {row["predicted"] for row in private_rows(tmp_path)} == {answer}
    assert json.dumps(str(tmp_path))[1:-1] not in (tmp_path / "data/releases/small.json").read_text(
        encoding="utf-8"
    )


def test_seeds_differ_and_repeat(tmp_path):
    study = with_model([BANDS], {"shuffles": 2}, estimator="sklearn.tree.ExtraTreeClassifier", seeds=[1, 2])
    estimates = []
    for name in "ab":
        (root := tmp_path / name).mkdir()
        save_people(root)
        estimates.append(result_of(study, root).arms[0].balanced_accuracy)
    first, second = (each.mean for each in estimates[0].per_seed_means)
    assert estimates[0] == estimates[1]
    assert first != second
    assert estimates[0].mean == pytest.approx((first + second) / 2, abs=1e-6)
    assert estimates[0].shuffles.replicates == 2


def test_a_fit_that_does_not_converge_is_a_stated_limit(tmp_path):
    save_people(tmp_path)
    study = with_model([BANDS], estimator="sklearn.linear_model.LogisticRegression", params={"max_iter": 1})
    assert "did not converge" in result_of(study, tmp_path).limitations[-1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"estimator": "nowhere.Thing"}, "could not be imported"),
        ({"estimator": "sklearn.svm.SVC", "params": {"see": 1}}, "does not give a scikit-learn estimator"),
        ({"estimator": "sklearn.svm.SVC"}, r"failed on rows of shape \(100, 3, 64\)"),
        ({"estimator": "sklearn.linear_model.Ridge", "features": [BANDS]}, "Is it a classifier"),
    ],
)
def test_a_wrong_estimator_is_named(tmp_path, model, message):
    save_people(tmp_path)
    with pytest.raises(InputError, match=rf"arms\[1\]: .*{message}"):
        result_of(with_model(**model), tmp_path)
