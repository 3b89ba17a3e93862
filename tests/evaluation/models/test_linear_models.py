import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.models import logistic, ridge
from bcipress.evaluation.models.built_in import Lda, Logistic, Lookup, Majority, Prior, Ridge
from bcipress.evaluation.models.interface import FoldData

SHAPES = [
    "tall",
    "wide",
    "square",
    "collinear",
    "constant",
    "separable",
    "unbalanced",
    "repeated rows",
    "all constant",
]


def problem_of(shape, classes, seed):
    rng = np.random.default_rng(seed)
    rows, width = {"wide": (30, 200), "square": (40, 40), "repeated rows": (30, 90)}.get(shape, (80, 6))
    odds = np.arange(1.0, classes + 1) ** (3 if shape == "unbalanced" else 0)
    labels = np.concatenate([np.arange(classes), rng.choice(classes, rows - classes, p=odds / odds.sum())])
    centres = rng.normal(0, 20 if shape == "separable" else 0.5, (classes, width))
    features = (rng.normal(size=(rows + 15, width)) + centres[np.resize(labels, rows + 15)]) * rng.lognormal(
        0, 2, width
    ) + 50
    if shape == "collinear":
        features[:, 3:] = features[:, :3] @ rng.normal(size=(3, 3))
    if shape in ("constant", "all constant"):
        features[:, : 2 if shape == "constant" else None] = 0.1
    if shape == "repeated rows":
        features[20:30] = features[:10]
    label_sets = np.array([labels, rng.permutation(labels), rng.permutation(labels)])
    return features[:rows], label_sets, features[rows:]


def fitted(model, train, labels, test, classes):
    return model.fit_predict(FoldData(train.copy(), labels, test.copy(), classes))


def plain(estimator, train, labels):
    return make_pipeline(StandardScaler(), estimator).fit(train, labels)


cases = {"classes": st.sampled_from([2, 3, 5]), "balanced": st.booleans(), "seed": st.integers(0, 999)}


@pytest.mark.parametrize("shape", SHAPES)
@given(alpha=st.sampled_from([0.01, 1, 100]), **cases)
def test_ridge_is_scikit_learns_for_every_label_set(shape, alpha, classes, balanced, seed):
    train, labels, test = problem_of(shape, classes, seed)
    ours = fitted(Ridge(kind="ridge", alpha=alpha, balanced=balanced), train, labels, test, classes)

    assert ours.converged
    for index in (0, 2):
        model = plain(
            linear_model.RidgeClassifier(alpha, class_weight="balanced" if balanced else None),
            train,
            labels[index],
        )
        scores = ours.scores[index, :, 1] if classes == 2 else ours.scores[index]
        np.testing.assert_allclose(scores, model.decision_function(test), atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@given(c=st.sampled_from([0.01, 1, 30]), **cases)
def test_logistic_is_scikit_learns_for_every_label_set(shape, c, classes, balanced, seed):
    train, labels, test = problem_of(shape, classes, seed)
    ours = fitted(Logistic(kind="logistic", C=c, balanced=balanced), train, labels, test, classes)

    assert ours.converged
    index, weights = seed % 3, "balanced" if balanced else None
    model = plain(
        linear_model.LogisticRegression(C=c, class_weight=weights, tol=1e-10, max_iter=10_000),
        train,
        labels[index],
    )
    np.testing.assert_allclose(ours.probabilities[index], model.predict_proba(test), atol=1e-4)


@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_ridge_regression_is_scikit_learns(shape):
    train, _, test = problem_of(shape, 2, 0)
    targets = np.random.default_rng(0).normal(100, 30, (2, len(train), 3))
    ours = fitted(Ridge(kind="ridge", alpha=3), train, targets, test, 0)

    for index in range(2):
        np.testing.assert_allclose(
            ours.predicted[index], plain(linear_model.Ridge(3), train, targets[index]).predict(test)
        )


@pytest.mark.parametrize("balanced", [False, True])
def test_all_ridge_label_sets_share_one_factorisation(monkeypatch, balanced):
    calls, factor = [], ridge.lapack.dpotrf
    monkeypatch.setattr(
        ridge.lapack, "dpotrf", lambda *given, **named: calls.append(1) or factor(*given, **named)
    )
    fitted(Ridge(kind="ridge", balanced=balanced), *problem_of("unbalanced", 3, 0), 3)
    assert len(calls) == 1


def test_a_logistic_fit_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(logistic, "MOST_STEPS", 2)
    assert not fitted(Logistic(kind="logistic"), *problem_of("separable", 2, 0), 2).converged


@pytest.mark.parametrize("model", [Ridge(kind="ridge"), Logistic(kind="logistic")])
def test_identical_rows_tie_exactly(model):
    train, labels, test = problem_of("square", 2, 1)
    scores = fitted(model, train, labels, np.repeat(test[:1], 37, axis=0), 2).scores
    assert (scores == scores[:, :1]).all()


def test_controls_by_hand():
    labels, nothing = np.array([[2, 2, 2, 0, 1]]), np.empty((5, 0))
    assert fitted(Majority(kind="majority"), nothing, labels, nothing[:1], 3).scores.tolist() == [[[0, 0, 1]]]
    assert fitted(Prior(kind="prior"), nothing, labels, nothing[:1], 3).scores.tolist() == [[[0.2, 0.2, 0.6]]]

    videos, ratings = np.eye(3)[[0, 0, 1]], np.array([[[10.0], [20.0], [60.0]]])
    looked_up = fitted(Lookup(kind="lookup", by="video"), videos, ratings, np.eye(3), 0)
    assert looked_up.predicted.ravel().tolist() == [15, 60, 30]


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=8)
@given(shrinkage=st.sampled_from([None, None, 0.2, 1]), **cases)
def test_lda_is_scikit_learns(shape, shrinkage, classes, balanced, seed):
    train, labels, test = problem_of(shape, classes, seed)
    ours = fitted(Lda(kind="lda", shrinkage=shrinkage, balanced=balanced), train, labels, test, classes)
    priors = np.full(classes, 1 / classes) if balanced else None
    model = plain(LinearDiscriminantAnalysis("lsqr", shrinkage or "auto", priors), train, labels[1])
    np.testing.assert_allclose(ours.probabilities[1], model.predict_proba(test), atol=1e-6)


def test_lda_on_wide_features_forms_no_covariance_of_that_width():
    features = np.random.default_rng(0).normal(size=(50, 17_000))
    tracemalloc.start()
    fitted(Lda(kind="lda"), features[:40], np.arange(40)[None] % 2, features[40:], 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * features.nbytes
