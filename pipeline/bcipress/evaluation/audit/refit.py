"""The linear models again, on the true labels, by plain scikit-learn."""

from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.audit.self_check import Tally
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.models.built_in import Logistic, Ridge
from bcipress.evaluation.models.fitting import Decoder
from bcipress.evaluation.models.interface import Model
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.release.key import Key

# lbfgs stops on its objective's last digits, which leaves badly conditioned fits this far from the optimum.
TOLERANCE = 1e-3


def is_refitted(arm: Decoder) -> bool:
    return isinstance(arm.model, Ridge | Logistic)


def refit(design: CrossValidation, arm: Decoder, sealed: list[Predictions], tally: Tally) -> None:
    truth, features = design.trials, arm.features()
    features = features.reshape(len(features), -1).astype(float, copy=False)
    by_key = {each.key: each for each in sealed}
    for fold in design.folds:
        model = make_pipeline(StandardScaler(), _plain(arm.model, bool(truth.classes)))
        model.fit(features[fold.train], truth.labels[fold.train])
        for condition, rows in fold.tests.items():
            ours = by_key[Key(arm.id, condition)]
            places = np.searchsorted(ours.rows, rows)
            if ours.scores is None:
                values = model.predict(features[rows]).reshape(len(rows), -1)
                tally.compare(
                    f"a prediction of {ours.key}",
                    ours.predicted[0, places],
                    values,
                    TOLERANCE * truth.labels.std(),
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
