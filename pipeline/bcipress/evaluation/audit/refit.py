"""The linear models again, on the true labels, by plain scikit-learn."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.audit.self_check import Tally
from bcipress.evaluation.core.arrays import Floats, Ints, Labels
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.models.built_in import Logistic, Ridge
from bcipress.evaluation.models.decoder import Decoder
from bcipress.evaluation.models.fitting import Arms
from bcipress.evaluation.models.interface import Model
from bcipress.evaluation.models.watching import watching
from bcipress.evaluation.runtime.executor import Executor, Threads
from bcipress.evaluation.runtime.rows import Rows
from bcipress.evaluation.runtime.seeding import blas_threads
from bcipress.evaluation.splits.cross_validation import CrossValidation

# A solver stops on its objective's last digits, which may leave a badly conditioned fit this far off.
TOLERANCE = 1e-3
FOLDS_A_TASK = 10
MOST_FOR_A_HESSIAN = 1000
"""Coefficients. With more, conjugate gradients are faster than forming it."""
_Step = tuple[Model, Ints, dict[str | None, Ints]]
"""A fold's settings, its training rows, and its test rows by condition."""
_Comparison = tuple[str, Floats, Floats, float]


def is_refitted(arm: Decoder) -> bool:
    return isinstance(arm.model, Ridge | Logistic)


def refit(
    arms: Arms, design: CrossValidation, sealed: list[Predictions], tally: Tally, executor: Executor
) -> None:
    for arm, features in (each for each in arms if is_refitted(each[0])):
        own = {each.key.condition: each.of_sets(slice(1)) for each in sealed if each.key.arm == arm.id}
        steps, truth = list(_steps(design, arm, own)), design.trials
        work = partial(_compared, Rows(features.load()), truth.labels, bool(truth.classes), own)
        starts = range(0, len(steps), FOLDS_A_TASK)
        tasks = ((start, partial(work, steps[start : start + FOLDS_A_TASK])) for start in starts)
        # scikit-learn's Newton solver is not safe in threads.
        threads = arm.threads(arm.thread_group(features)) if isinstance(arm.model, Ridge) else Threads.NONE
        done = dict(
            executor.run(tasks, len(starts), f"Refitting {arm.id}", threads=threads, size=features.size)
        )
        for comparison in (each for start in starts for each in done[start]):
            tally.compare(*comparison)


def _steps(design: CrossValidation, arm: Decoder, sealed: dict[str | None, Predictions]) -> Iterator[_Step]:
    turn = Counter[str | None]()
    for fold in arm.folds(design):
        tests = {name: fold.tests[name] for name in fold.tests if name in arm.conditions}
        first = next(iter(tests))
        settings = arm.tuning.variants[sealed[first].chosen[turn[first]]] if arm.tuning else arm.model
        turn.update(list(tests))
        yield settings, arm.training_rows(fold), tests


@watching()
def _compared(
    values: Rows, labels: Labels, classifies: bool, sealed: dict[str | None, Predictions], steps: list[_Step]
) -> list[_Comparison]:
    # A solver complains when it starts at the optimum. One that misses it fails the comparison.
    warnings.simplefilter("ignore")
    features, model, found = values.taken().reshape(len(labels), -1), None, []
    for settings, rows, tests in steps:
        scaler = StandardScaler(copy=False)
        train = scaler.fit_transform(features[rows].astype(float, copy=False))
        model = _plain_fit(settings, train, labels[rows], classifies, model)
        for condition, test in tests.items():
            ours, held_out = sealed[condition], scaler.transform(features[test].astype(float, copy=False))
            places = np.searchsorted(ours.rows, test)
            if ours.scores is None:
                theirs, tolerance = model.predict(held_out).reshape(len(test), -1), TOLERANCE * labels.std()
                found.append((f"a prediction of {ours.key}", ours.predicted[0, places], theirs, tolerance))
                continue
            scores, own = _on_one_scale(model, held_out, ours.scores[0, places])
            found.append((f"a score of {ours.key}", own, scores, TOLERANCE))
            # Either of two classes that are all but tied may be the one predicted.
            shortfall = scores.max(axis=1) - scores[np.arange(len(test)), ours.predicted[0, places]]
            found.append((f"a predicted class of {ours.key}", shortfall, np.zeros(len(test)), 2 * TOLERANCE))
    return found


def _plain_fit(model: Model, rows: Floats, labels: Labels, classifies: bool, before: Any) -> Any:
    """There is one optimum, so scikit-learn may start from its own fit to the fold `before`."""
    assert isinstance(model, Ridge | Logistic)
    weights = "balanced" if model.balanced else None
    if isinstance(model, Logistic):
        is_narrow = rows.shape[1] * labels.max() <= min(MOST_FOR_A_HESSIAN, len(rows))
        plain = before or linear_model.LogisticRegression(tol=1e-9, max_iter=100_000, warm_start=True)
        plain.set_params(class_weight=weights, solver="newton-cholesky" if is_narrow else "newton-cg")
        # Weighting every row by C is the same fit, and scikit-learn is retiring the parameter C.
        with blas_threads(1):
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
