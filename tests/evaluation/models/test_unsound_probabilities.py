"""A metric never reads values from `predict_proba` that would make it wrong."""

import numpy as np
import pytest

import bcipress
from small_studies import result_of, rhythm, save_people, save_trials, study_of_trials, write_study

ESTIMATORS = """
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.base import BaseEstimator

class Stretched(BaseEstimator):
    def __init__(self, by=1):
        self.by = by
    def fit(self, rows, labels):
        self.lda_ = LinearDiscriminantAnalysis().fit(rows.std(-1), labels)
        return self
    def predict(self, rows):
        return self.lda_.predict(rows.std(-1))
    def predict_proba(self, rows):
        return 0.5 + self.by * (self.lda_.predict_proba(rows.std(-1)) - 0.5)

class WithDecisions(Stretched):
    def decision_function(self, rows):
        return self.lda_.decision_function(rows.std(-1))

class OneColumn(Stretched):
    def predict_proba(self, rows):
        return super().predict_proba(rows)[:, 1]

class LogitsBelowTheThreshold(Stretched):
    def predict_proba(self, rows):
        return self.lda_.decision_function(rows.std(-1))[:, None] * [-1, 1] + [1000, 0]
"""


def mean_of(folder, metric, by=1, name="Stretched"):
    (folder / "stretched.py").write_text(ESTIMATORS)
    model = {"kind": "sklearn", "estimator": f"stretched:{name}", "params": {"by": by}}
    study = study_of_trials(
        id=f"{name.lower()}{by}", arms=[{"id": "own", "model": model}], scoring={"metrics": metric}
    )
    return getattr(result_of(write_study(folder / "study.toml", study), folder).arms[0], metric).mean


@pytest.mark.parametrize(
    ("metric", "by", "cause"),
    [("brier", 4, "add up to 1. Leave out brier"), ("auroc", -4, "contradict its predicted")],
)
def test_a_metric_that_would_be_wrong_is_refused(tmp_path, metric, by, cause):
    save_people(tmp_path, people=3)
    with pytest.raises(bcipress.InputError, match=f"study.toml.*{metric} would be wrong for 'own'.*{cause}"):
        mean_of(tmp_path, metric, by)


def test_reversed_values_do_not_break_a_persons_tied_vote(tmp_path):
    rng = np.random.default_rng(0)
    for person in range(12):
        label = np.full(4, person % 2)
        save_trials(tmp_path, person, rhythm(rng, 8 * label), label=label)
    assert mean_of(tmp_path, "balanced_accuracy", 4) > 0.5
    with pytest.raises(bcipress.InputError, match="balanced_accuracy would be wrong"):
        mean_of(tmp_path, "balanced_accuracy", -4)


@pytest.mark.parametrize(
    ("metric", "by", "name"),
    [
        ("auroc", 4, "Stretched"),
        ("balanced_accuracy", -4, "Stretched"),
        ("auroc", -4, "WithDecisions"),
        ("auroc", 1, "LogitsBelowTheThreshold"),
        ("auroc", 1, "OneColumn"),
        ("brier", 1, "OneColumn"),
    ],
)
def test_a_metric_that_they_do_not_change_is_kept(tmp_path, metric, by, name):
    save_people(tmp_path, people=3, strength=4)
    assert mean_of(tmp_path, metric, by, name) == pytest.approx(mean_of(tmp_path, metric))
