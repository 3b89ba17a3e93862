"""The linear models again, on the true labels, by plain scikit-learn."""

from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.arms import ArmPlan
from bcipress.evaluation.arrays import Floats
from bcipress.evaluation.auditing.self_check import Tally
from bcipress.evaluation.experiment import Experiment
from bcipress.evaluation.fitting.models import Logistic, Ridge
from bcipress.evaluation.fitting.problem import Model
from bcipress.evaluation.scoring.records import Predictions

# lbfgs stops on its objective's last digits, which leaves badly conditioned fits this far from the optimum.
TOLERANCE = 1e-3


def is_refitted(arm: ArmPlan) -> bool:
    return isinstance(arm.model, Ridge | Logistic)


def refit(experiment: Experiment, arm: ArmPlan, sealed: list[Predictions], tally: Tally) -> None:
    truth, features = experiment.truth, experiment.features(arm)
    features = features.reshape(len(features), -1).astype(float, copy=False)
    by_key = {each.key: each for each in sealed}
    for fold in experiment.folds:
        model = make_pipeline(StandardScaler(), _plain(arm.model, bool(truth.classes)))
        model.fit(features[fold.train], truth.values[fold.train])
        for condition, rows in fold.tests.items():
            ours = by_key[arm.key(condition)]
            places = np.searchsorted(ours.rows, rows)
            if ours.scores is None:
                values = model.predict(features[rows]).reshape(len(rows), -1)
                tally.compare(
                    f"a prediction of {ours.key}",
                    ours.predicted[0, places],
                    values,
                    TOLERANCE * truth.values.std(),
                )
                continue
            scores = _scores(model, features[rows])
            tally.compare(f"a score of {ours.key}", ours.scores[0, places], scores, TOLERANCE)
            # Either of two classes that are all but tied may be the one predicted.
            shortfall = scores.max(axis=1) - scores[np.arange(len(rows)), ours.predicted[0, places]]
            tally.compare(f"a predicted class of {ours.key}", shortfall, np.zeros(len(rows)), 2 * TOLERANCE)


def _plain(model: Model, classifies: bool) -> Any:
    assert isinstance(model, Ridge | Logistic)
    weights = "balanced" if model.balanced else None
    if isinstance(model, Logistic):
        return linear_model.LogisticRegression(C=model.C, class_weight=weights, tol=1e-9, max_iter=100_000)
    return (
        linear_model.RidgeClassifier(model.alpha, class_weight=weights)
        if classifies
        else linear_model.Ridge(model.alpha)
    )


def _scores(model: Any, rows: Floats) -> Floats:
    scores = model.predict_proba(rows) if hasattr(model, "predict_proba") else model.decision_function(rows)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else np.asarray(scores)
