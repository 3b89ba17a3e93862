from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from bcipress.evaluation.scoring.metrics import SCORERS
from bcipress.release.metrics import METRICS

BY_CLASS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
    "cohen_kappa": metrics.cohen_kappa_score,
}
BY_RANK = {"auroc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


def truth_of(rng, classes):
    return np.concatenate([np.arange(classes), rng.integers(classes, size=rng.integers(0, 30))])


def test_every_metric_of_the_contract_has_a_scorer():
    assert set(SCORERS) == set(METRICS)


@pytest.mark.parametrize("metric", BY_CLASS)
@given(seed=st.integers(0, 999), classes=st.integers(2, 6))
def test_label_metrics_are_scikit_learns(metric, seed, classes):
    rng = np.random.default_rng(seed)
    truth = truth_of(rng, classes)
    predicted = np.array([rng.integers(classes, size=len(truth)), np.zeros_like(truth)])
    assert SCORERS[metric].compute(truth, predicted, classes) == pytest.approx(
        [BY_CLASS[metric](truth, each) for each in predicted]
    )


@pytest.mark.parametrize("metric", BY_RANK)
@given(seed=st.integers(0, 999), classes=st.integers(2, 4))
def test_ranking_metrics_are_scikit_learns_with_ties(metric, seed, classes):
    rng = np.random.default_rng(seed)
    truth = truth_of(rng, classes)
    scores = rng.normal(size=(2, len(truth), classes)).round()
    sides = [(truth, each[:, 1]) if classes == 2 else (np.eye(classes)[truth], each) for each in scores]
    assert SCORERS[metric].compute(truth, scores, classes) == pytest.approx(
        [BY_RANK[metric](*side) for side in sides]
    )


def test_a_constant_score_gets_chance_for_top_three():
    assert SCORERS["top3_accuracy"].compute(np.arange(15), np.zeros((1, 15, 15)), 15) == pytest.approx(
        [3 / 15]
    )


def test_the_error_weights_axes_equally():
    truth, predicted = np.array([[0.0, 10], [0, 10]]), np.array([[[1.0, 20], [-3, 10]]])
    assert SCORERS["equal_axis_mae"].compute(truth, predicted, 0) == pytest.approx([(2 + 5) / 2])
