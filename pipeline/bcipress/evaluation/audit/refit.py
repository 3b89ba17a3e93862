"""The linear models again, on the true labels, by plain scikit-learn."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.audit.self_check import Tally
from bcipress.evaluation.core.arrays import Floats, Labels
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.models.built_in import Logistic, Ridge
from bcipress.evaluation.models.decoder import Decoder
from bcipress.evaluation.models.interface import Model
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.release.key import Key

# lbfgs stops on its objective's last digits, which leaves badly conditioned fits this far from the optimum.
TOLERANCE = 1e-3


def is_refitted(arm: Decoder) -> bool:
    return isinstance(arm.model, Ridge | Logistic)


def refit(
    design: CrossValidation, arm: Decoder, features: Floats, sealed: list[Predictions], tally: Tally
) -> None:
    truth, features = design.trials, features.reshape(len(features), -1).astype(float, copy=False)
    by_key, turn = {each.key: each for each in sealed}, Counter[str | None]()
    for fold in arm.folds(design):
        rows, tests = (
            arm.training_rows(fold),
            {name: fold.tests[name] for name in fold.tests if name in arm.conditions},
        )
        first = next(iter(tests))
        settings = (
            arm.tuning.variants[by_key[Key(arm.id, first)].chosen[turn[first]]] if arm.tuning else arm.model
        )
        turn.update(list(tests))
        scaler = StandardScaler().fit(features[rows])
        model = _plain_fit(
            settings, scaler.transform(features[rows]), truth.labels[rows], bool(truth.classes)
        )
        for condition, test in tests.items():
            ours, held_out = by_key[Key(arm.id, condition)], scaler.transform(features[test])
            places = np.searchsorted(ours.rows, test)
            if ours.scores is None:
                values, tolerance = (
                    model.predict(held_out).reshape(len(test), -1),
                    TOLERANCE * truth.labels.std(),
                )
                tally.compare(f"a prediction of {ours.key}", ours.predicted[0, places], values, tolerance)
                continue
            scores, own = _on_one_scale(model, held_out, ours.scores[0, places])
            tally.compare(f"a score of {ours.key}", own, scores, TOLERANCE)
            # Either of two classes that are all but tied may be the one predicted.
            shortfall = scores.max(axis=1) - scores[np.arange(len(test)), ours.predicted[0, places]]
            tally.compare(f"a predicted class of {ours.key}", shortfall, np.zeros(len(test)), 2 * TOLERANCE)


def _plain_fit(model: Model, rows: Floats, labels: Labels, classifies: bool) -> Any:
    assert isinstance(model, Ridge | Logistic)
    weights = "balanced" if model.balanced else None
    if isinstance(model, Logistic):
        # Weighting every row by C is the same fit, and scikit-learn is retiring the parameter C.
        plain = linear_model.LogisticRegression(class_weight=weights, tol=1e-9, max_iter=100_000)
        return plain.fit(rows, labels, sample_weight=np.full(len(rows), model.C))
    plain = (
        linear_model.RidgeClassifier(model.alpha, class_weight=weights)
        if classifies
        else linear_model.Ridge(model.alpha)
    )
    return plain.fit(rows, labels)


def _on_one_scale(model: Any, rows: Floats, sealed: Floats) -> tuple[Floats, Floats]:
    """Decision scores are sealed up to a shift within each trial. Earlier versions sealed probabilities."""
    scores = model.decision_function(rows)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    if not hasattr(model, "predict_proba"):
        return scores - scores.mean(1, keepdims=True), sealed - sealed.mean(1, keepdims=True)
    are_shares = sealed.min() >= 0 and np.allclose(sealed.sum(1), 1)
    return model.predict_proba(rows), sealed if are_shares else softmax(sealed, axis=1)
