"""Folds share sums, and that changes no result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bcipress.evaluation.models.built_in import Logistic, Ridge
from bcipress.evaluation.models.interface import FoldData
from bcipress.evaluation.models.scatter import MOST_KEPT, Kept, Parts
from simulated_cohorts import decoder_of, design_of


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers(0, 1000), st.integers(1, 7), st.sampled_from([0, 1e3, 1e9]))
def test_the_scatter_is_numpys_covariance_however_rows_are_divided(seed, count, offset):
    rng = np.random.default_rng(seed)
    part, kept = rng.integers(count, size=900), Kept()
    values = rng.normal(size=(900, 5)) + offset + part[:, None]
    for left_out in [*range(count), -1] * (count > 1) or [-1]:
        rows = np.flatnonzero(part != left_out)
        mean, found = Parts(rows, part[rows], kept).moments(values[rows])
        np.testing.assert_allclose(mean, values[rows].mean(axis=0), rtol=1e-13, atol=1e-13)
        np.testing.assert_allclose(found / len(rows), np.cov(values[rows].T, bias=True), atol=1e-5)
    assert len(kept._moments) == count


def scores_of(model, design, features, kept):
    decoder = decoder_of("a", model, conditions=[each.id for each in design.conditions])
    for fold in design.folds:
        labels = design.label_sets(decoder.training_rows(fold), 0)
        yield fold, decoder.fit(decoder.given(features, design, fold, labels, 0, kept())).scores[0]


@pytest.mark.parametrize(("folds", "calibration"), [(4, ()), (None, ()), (None, (0, 3))])
@pytest.mark.parametrize(
    ("model", "plain"),
    [
        (Ridge(kind="ridge", alpha=30), RidgeClassifier(30)),
        (Logistic(kind="logistic"), LogisticRegression(tol=1e-10, solver="newton-cholesky")),
    ],
)
def test_folds_that_share_sums_give_scikit_learns_scores(model, plain, folds, calibration):
    design, rng, kept = (
        design_of(9, folds, trials=70, calibration=calibration),
        np.random.default_rng(0),
        Kept(),
    )
    labels = design.trials.labels
    features = rng.normal(size=(630, 8)) * rng.lognormal(0, 3, 8) + 1000 + 0.3 * labels[:, None]
    features[:, 2] = 0.1
    shared, alone = (list(scores_of(model, design, features, each)) for each in (lambda: kept, Kept))
    assert 0 < len(kept._moments) <= MOST_KEPT
    for (fold, scores), (_, unshared) in zip(shared, alone, strict=True):
        rows = np.append(fold.train, fold.calibration)
        expected = make_pipeline(StandardScaler(), plain).fit(features[rows], labels[rows])
        margin = scores[:, 1] * (1 if isinstance(model, Ridge) else 2)
        np.testing.assert_allclose(margin, expected.decision_function(features[fold.test]), atol=1e-5)
        assert (scores == unshared).all()


def test_a_held_out_person_does_not_reach_the_fit_of_their_own_fold():
    design = design_of(8, 4, trials=60)
    features = np.random.default_rng(0).normal(size=(480, 6))
    wild = np.where(design.trials.person[:, None] == 3, 1e12, 1) * features
    found = []
    for values in (features, wild):
        kept = Kept()
        fold, scores = list(scores_of(Ridge(kind="ridge"), design, values, lambda kept=kept: kept))[3]
        found.append(scores[design.trials.person[fold.test] == 7])
    assert found[0].size
    assert (found[0] == found[1]).all()


def test_a_column_far_from_zero_gives_the_scores_that_it_gives_near_zero():
    design, rng = design_of(8, 4, trials=70), np.random.default_rng(0)
    near = (0.01 * rng.normal(size=(560, 4)) + 1e9) - 1e9
    model = Ridge(kind="ridge", alpha=1e-6)
    far, usual = (
        [scores for _, scores in scores_of(model, design, each, Kept)] for each in (near + 1e9, near)
    )
    np.testing.assert_allclose(far, usual, atol=1e-8)


def test_a_target_far_from_zero_gives_the_predictions_that_it_gives_near_zero():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(320, 4)) + 5000
    target = (rows[:300, :1] + rng.normal(size=(300, 1)))[None]
    near, far = (
        Ridge(kind="ridge")
        .fit_predict(FoldData(rows[:300].copy(), target + by, rows[300:].copy(), 0))
        .predicted
        for by in (-5000, 1e7)
    )
    np.testing.assert_allclose(far - 1e7 - 5000, near, rtol=0, atol=1e-7)
