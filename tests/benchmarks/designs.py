"""Tuning, permutations and calibration, in process, on simulated features of EEGMAT's shape."""

from functools import cache, partial
from itertools import count

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    PredefinedSplit,
    cross_val_score,
    permutation_test_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.models.built_in import Logistic, Ridge
from bcipress.evaluation.models.decoder import Features
from bcipress.evaluation.models.fitting import predict
from bcipress.evaluation.models.permuting import with_permutations
from bcipress.evaluation.models.tuning import Tuning
from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.executor import Executor
from bcipress.evaluation.scoring.scorer import score
from bcipress.evaluation.scoring.settings import Scoring
from benchmarks.linear_fits import correlated
from benchmarks.timing import Row, in_turn
from simulated_cohorts import BA, decoder_of, design_of

PEOPLE, TRIALS, BUDGETS = 36, 60, [0, 2, 5, 10, 20]
PERSON, LABELS = np.arange(PEOPLE * TRIALS) // TRIALS, np.arange(PEOPLE * TRIALS) % 2
FEATURES = correlated(LABELS, PERSON, 95, np.random.default_rng(0))
_runs = count()


@cache
def _executor(scratch):
    return Executor(Cache(scratch))


def ours(scratch, model, folds=None, calibration=(), **changes):
    """Split, fit and score. Each run has features of a new name, so that no fit comes from the cache."""
    design = design_of(PEOPLE, folds, trials=TRIALS, calibration=calibration)
    decoder = decoder_of("a", model, conditions=[each.id for each in design.conditions], **changes)
    arms, executor = (
        [(decoder, Features(FEATURES.copy, str(next(_runs)), FEATURES.nbytes))],
        _executor(scratch),
    )
    predictions = with_permutations(predict(arms, design, executor, [BA]), arms, design, Scoring(), executor)
    return predictions, score(design.trials, predictions, Scoring()), design


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def _searched(estimator, grid, train, test):
    # People have as many trials each, so the sum of right answers ranks settings as their mean score does.
    def right(model, features, labels):
        return np.sum(model.predict(features) == labels)

    inner = PredefinedSplit(np.unique(PERSON[train], return_inverse=True)[1] % 5)
    search = GridSearchCV(scaled(estimator), grid, scoring=right, cv=inner).fit(
        FEATURES[train], LABELS[train]
    )
    return search.best_index_, np.mean(search.predict(FEATURES[test]) == LABELS[test])


def tuning(scratch):
    values = [10.0**power for power in range(-1, 6)]
    for name, variants, estimator, grid, target in [
        (
            "ridge",
            [Ridge(kind="ridge", alpha=each) for each in values],
            RidgeClassifier(),
            {"ridgeclassifier__alpha": values},
            25,
        ),
        (
            "logistic",
            [Logistic(kind="logistic", C=1 / each) for each in values],
            LogisticRegression(max_iter=1000),
            {"logisticregression__C": [1 / each for each in values]},
            5,
        ),
    ]:

        def theirs(estimator=estimator, grid=grid):
            outer = LeaveOneGroupOut().split(FEATURES, groups=PERSON)
            return np.transpose(Parallel(-1)(delayed(_searched)(estimator, grid, *sides) for sides in outer))

        def same(own, plain, grid=grid, is_exact=name == "ridge"):
            (predictions,), scores, _ = own
            chosen = plain[0]
            if not is_exact:
                # lbfgs stops early, which tips close choices. Those are made again with an exact solver.
                exact, outer = (
                    LogisticRegression(solver="newton-cholesky", tol=1e-10),
                    list(LeaveOneGroupOut().split(FEATURES, groups=PERSON)),
                )
                for fold in np.flatnonzero(chosen != predictions.chosen):
                    chosen[fold] = _searched(exact, grid, *outer[fold])[0]
            np.testing.assert_array_equal(chosen, predictions.chosen)
            np.testing.assert_allclose(
                scores.values[predictions.key][BA].mean(), plain[1].mean(), atol=1e-9 if is_exact else 0.003
            )

        own = partial(ours, scratch, variants[0], tuning=Tuning(variants, BA))
        yield Row(f"tuning/{name}", *in_turn(own, theirs, check=same), target)


def permutations(scratch):
    # Four folds of nine people, so that the mean over folds is the mean over people.
    plain = {"groups": PERSON, "cv": list(PredefinedSplit(PERSON % 4).split()), "scoring": BA}

    def theirs():
        return permutation_test_score(
            scaled(RidgeClassifier()), FEATURES, LABELS, n_permutations=999, n_jobs=-1, **plain
        )

    def same(own, tested):
        (predictions,), scores, design = own
        null = predictions.null_means[BA]
        np.testing.assert_allclose(scores.values[predictions.key][BA].mean(), tested[0])
        np.testing.assert_allclose(
            [np.mean(null), np.std(null)], [tested[1].mean(), tested[1].std()], atol=0.002
        )
        for mean, labels in zip(null[-3:], design.permuter.labels_of(range(996, 999)), strict=True):
            np.testing.assert_allclose(
                mean, cross_val_score(scaled(RidgeClassifier()), FEATURES, labels, **plain).mean()
            )

    yield Row(
        "permutations",
        *in_turn(partial(ours, scratch, Ridge(kind="ridge"), 4, permutations=999), theirs, check=same),
        100,
    )


def _calibrated(person):
    own, scores = np.flatnonzero(person == PERSON), []
    for budget in BUDGETS:
        train, test = np.append(np.flatnonzero(person != PERSON), own[: 2 * budget]), own[2 * BUDGETS[-1] :]
        scores.append(
            scaled(RidgeClassifier()).fit(FEATURES[train], LABELS[train]).score(FEATURES[test], LABELS[test])
        )
    return scores


def calibration(scratch):
    def same(own, plain):
        np.testing.assert_allclose([each[BA][0] for each in own[1].values.values()], np.transpose(plain))

    sides = (
        partial(ours, scratch, Ridge(kind="ridge"), calibration=BUDGETS),
        lambda: Parallel(-1)(map(delayed(_calibrated), range(PEOPLE))),
    )
    yield Row("calibration", *in_turn(*sides, check=same), 10)
