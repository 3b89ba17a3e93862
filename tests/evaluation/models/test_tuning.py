import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import bcipress
from bcipress.evaluation.models.built_in import Ridge
from bcipress.evaluation.models.interface import FoldData, Owners
from bcipress.evaluation.models.tuning import Tuning
from bcipress.evaluation.splits.inner import InnerRule
from small_studies import (
    BANDS,
    private_rows,
    result_of,
    rhythm,
    save_trials,
    study_of_trials,
    write_study,
)

NAMES = ["u", "v", "w", "x"]
COLUMNS = {"kind": "columns", "names": NAMES}
SCALED_SVC = [{"estimator": "sklearn.preprocessing.StandardScaler"}, {"estimator": "sklearn.svm.SVC"}]
SEARCH = """
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
def by_person():
    return GridSearchCV(RidgeClassifier(), {"alpha": [0.1, 100, 10000]}, cv=LeaveOneGroupOut())
def by_rows():
    return GridSearchCV(RidgeClassifier(), {"alpha": [0.1, 100, 10000]}, cv=3)
"""


def save_cohort(folder, people=8, flipped=None):
    rng, label = np.random.default_rng(1), np.arange(16) % 2
    mixing, rows = rng.normal(size=(4, 4)), []
    for person in range(1, people + 1):
        rows.append((rng.normal(size=(16, 4)) + label[:, None] * rng.normal([0.8, 0, 0, 0], 0.5)) @ mixing)
        columns = dict(zip(NAMES, rows[-1].T, strict=True), session=np.arange(16) // 4)
        save_trials(folder, person, rhythm(rng, label), label=label ^ (person == flipped), **columns)
    return np.concatenate(rows), np.tile(label, people), np.arange(people).repeat(16)


def searched(search_for, features, labels, people):
    """Return each left-out person's decision scores, and the number of the combination that won."""
    scores, winners = np.empty(len(labels)), []
    for train, test in LeaveOneGroupOut().split(features, groups=people):
        search, groups = search_for(np.unique(people[train], return_inverse=True)[1])
        scores[test] = search.fit(features[train], labels[train], **groups).decision_function(features[test])
        winners.append(search.best_index_)
    return scores, winners


def mean_over_people(estimator, features, labels):
    return np.mean(estimator.predict(features) == labels) * len(labels)


def scores_in(root):
    return np.array([float(row["score_1"]) - float(row["score_0"]) for row in private_rows(root)])


@pytest.mark.parametrize(
    ("model", "tune", "plain", "grid", "scale"),
    [
        (
            {"kind": "ridge"},
            {"alpha": [0.1, 100, 1e4]},
            RidgeClassifier(),
            {"ridgeclassifier__alpha": [0.1, 100, 1e4]},
            2,
        ),
        (
            {"kind": "logistic"},
            {"C": [0.001, 1]},
            LogisticRegression(tol=1e-9),
            {"logisticregression__C": [0.001, 1]},
            1,
        ),
        (
            {"kind": "sklearn", "pipeline": SCALED_SVC},
            {"svc__C": [0.1, 10], "svc__kernel": ["linear", "rbf"]},
            SVC(),
            None,
            2,
        ),
    ],
)
def test_tuning_is_a_grid_search_over_people_dealt_in_turn(tmp_path, model, tune, plain, grid, scale):
    cohort = save_cohort(tmp_path)
    study = study_of_trials(arms=[{"id": "tuned", "features": COLUMNS, "model": model, "tune": tune}])
    (arm,) = result_of(study, tmp_path).arms

    def search_for(person):
        # Everyone has as many trials of each class, so right answers add up as their balanced accuracies do.
        pipeline, folds = make_pipeline(StandardScaler(), plain), PredefinedSplit(person % 5)
        return GridSearchCV(pipeline, grid or tune, scoring=mean_over_people, cv=folds), {}

    scores, winners = searched(search_for, *cohort)
    assert len(set(winners)) > 1
    assert [each.folds for each in arm.tuning] == np.bincount(winners, minlength=len(arm.tuning)).tolist()
    np.testing.assert_allclose(scores_in(tmp_path) / scale, scores, atol=1e-4)
    assert bcipress.audit(study, tmp_path, root=tmp_path)


@pytest.mark.parametrize("name", ["by_person", "by_rows"])
def test_an_estimator_that_searches_for_itself_keeps_people_apart(tmp_path, name):
    cohort = save_cohort(tmp_path)
    (tmp_path / "searches.py").write_text(SEARCH)
    arm = {"id": "own", "features": COLUMNS, "model": {"kind": "sklearn", "estimator": f"searches:{name}"}}
    result_of(write_study(tmp_path / "study.toml", study_of_trials(arms=[arm])), tmp_path)

    def search_for(person):
        folds = PredefinedSplit(person if name == "by_person" else person % 5)
        return GridSearchCV(RidgeClassifier(), {"alpha": [0.1, 100, 10000]}, cv=folds), {}

    np.testing.assert_allclose(scores_in(tmp_path) / 2, searched(search_for, *cohort)[0], atol=1e-9)


def test_a_held_out_persons_labels_change_none_of_their_predictions(tmp_path):
    tuned = {
        "id": "tuned",
        "features": COLUMNS,
        "model": {"kind": "ridge"},
        "tune": {"alpha": [0.1, 100, 1e4]},
    }
    aligned = tuned | {"id": "aligned", "features": BANDS, "steps": [{"kind": "align", "using": "all"}]}
    found = []
    for flipped in (None, 3):
        save_cohort(tmp_path, flipped=flipped)
        result_of(study_of_trials(arms=[tuned, aligned]), tmp_path, replace=True)
        found.append([[row["score_1"] for row in private_rows(tmp_path, person=person)] for person in "34"])
    assert found[0][0] == found[1][0]
    assert found[0][1] != found[1][1]


def test_within_a_person_the_inner_folds_are_their_other_sessions(tmp_path):
    features, labels, _ = save_cohort(tmp_path, people=1)
    arm = {"id": "tuned", "features": COLUMNS, "model": {"kind": "ridge"}, "tune": {"alpha": [1e4, 0.01]}}
    result_of(study_of_trials(arms=[arm], split={"hold_out": "session"}), tmp_path)
    pipeline, grid = (
        make_pipeline(StandardScaler(), RidgeClassifier()),
        {"ridgeclassifier__alpha": [1e4, 0.01]},
    )
    scores, _ = searched(
        lambda own: (GridSearchCV(pipeline, grid, cv=PredefinedSplit(own)), {}),
        features,
        labels,
        np.arange(16) // 4,
    )
    np.testing.assert_allclose(scores_in(tmp_path) / 2, scores, atol=1e-8)


def test_a_tie_goes_to_the_first_and_the_page_states_no_untuned_value(tmp_path):
    save_cohort(tmp_path)
    arm = {"id": "tuned", "features": COLUMNS, "model": {"kind": "ridge"}, "tune": {"alpha": [2.000001, 2]}}
    (arm,) = result_of(study_of_trials(arms=[arm | {"tune": {"alpha": [2.0001, 2]}}]), tmp_path).arms
    assert [(each.values, each.folds) for each in arm.tuning] == [({"alpha": 2.0001}, 8), ({"alpha": 2}, 0)]
    assert "ridge with alpha (tuned)" in arm.description


@pytest.mark.parametrize(
    ("model", "tune", "message"),
    [
        ({"kind": "ridge"}, {"alhpa": [1]}, "Did you mean 'alpha'"),
        ({"kind": "ridge"}, {"alpha": [1, -1]}, "alpha: -1 should be greater than 0"),
        ({"kind": "ridge"}, {"alpha": list(range(1, 1002))}, "more than 1,000 combinations"),
        ({"kind": "sklearn", "pipeline": SCALED_SVC}, {"svc_C": [1]}, "Did you mean 'svc__C'"),
    ],
)
def test_a_wrong_grid_is_refused_before_any_file_is_read(tmp_path, model, tune, message):
    with pytest.raises(bcipress.InputError, match=rf"arms\[1\]: .*{message}"):
        result_of(
            study_of_trials(arms=[{"id": "a", "features": COLUMNS, "model": model, "tune": tune}]), tmp_path
        )


@pytest.mark.parametrize("metric", ["balanced_accuracy", "auroc"])
def test_a_label_set_is_tuned_alike_alone_and_among_others(metric):
    rng, order, zero = np.random.default_rng(0), np.arange(24), np.zeros(24, int)
    train, test = rng.normal(size=(24, 8)), rng.normal(size=(4, 8))
    labels = np.array([order % 2, *(rng.permutation(order % 2) for _ in range(30))])
    owners = Owners(zero, zero, order)
    rule = InnerRule(np.empty((24, 0), int), order, zero, zero, order * np.nan, order * np.nan)
    tuning = Tuning([Ridge(kind="ridge", alpha=each) for each in (0.01, 10, 1000)], metric)

    def scores(sets):
        fold = FoldData(
            train.copy(), sets, test.copy(), 2, train_owners=owners, test_owners=owners[order[:4]], rule=rule
        )
        return tuning.fit_predict(fold).scores

    np.testing.assert_allclose(scores(labels), [scores(each[None])[0] for each in labels], atol=1e-8)
