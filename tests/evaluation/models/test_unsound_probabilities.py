"""A metric never reads values from `predict_proba` that would make it wrong."""

import pytest

import bcipress
from small_studies import result_of, save_people, study_of_trials, write_study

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
"""


def mean_of(folder, metric, by, name="Stretched"):
    save_people(folder, people=3)
    (folder / "stretched.py").write_text(ESTIMATORS)
    model = {"kind": "sklearn", "estimator": f"stretched:{name}", "params": {"by": by}}
    study = study_of_trials(id=f"by{by}", arms=[{"id": "own", "model": model}], scoring={"metrics": metric})
    return getattr(result_of(write_study(folder / "study.toml", study), folder).arms[0], metric).mean


@pytest.mark.parametrize(
    ("metric", "by", "cause"),
    [("brier", 4, "not probabilities. Leave brier out"), ("auroc", -4, "contradict the predicted")],
)
def test_a_metric_that_would_be_wrong_is_refused(tmp_path, metric, by, cause):
    with pytest.raises(bcipress.InputError, match=f"study.toml.*{metric} would be wrong.*{cause}"):
        mean_of(tmp_path, metric, by)


@pytest.mark.parametrize(
    ("metric", "by", "name"),
    [("auroc", 4, "Stretched"), ("balanced_accuracy", -4, "Stretched"), ("auroc", -4, "WithDecisions")],
)
def test_a_metric_that_they_do_not_change_is_kept(tmp_path, metric, by, name):
    assert mean_of(tmp_path, metric, by, name) == mean_of(tmp_path, metric, 1, name)
