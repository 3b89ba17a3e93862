"""Simulated predictions and scores, with their figures from pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics


def predictions(seed=0, people=6, trials=24):
    rng = np.random.default_rng(seed)
    rows = [(f"P{person:02}", trial) for person in range(1, people + 1) for trial in range(trials)]
    table = pd.DataFrame(rows, columns=["subject", "trial"])
    table["y_true"] = np.where(table.trial % 2, "right", "left")
    table["score"] = rng.normal(table.trial % 2 - 0.5)
    return table.assign(y_pred=np.where(table.score > 0, "right", "left"))


def over_people(table, metric=lambda own: metrics.balanced_accuracy_score(own.y_true, own.y_pred)):
    return pytest.approx(np.mean([metric(own) for _, own in table.groupby("subject")]), abs=1e-6)


def auroc(own):
    return metrics.roc_auc_score(own.y_true == "right", own.score)


def paper(seed=0, people=9, arms=("FBCSP", "EEGNet", "Ours")):
    """Percentages to two decimals, with a row a person."""
    names = pd.Index([f"A{number:02}" for number in range(1, people + 1)], name="Subject")
    return pd.DataFrame(
        np.random.default_rng(seed).uniform(55, 90, (people, len(arms))).round(2), names, arms
    )


def means(result, metric=None):
    return {arm.label: arm.estimates[metric or result.metrics[0]].mean for arm in result.arms}


def means_of(table, scale=100):
    return pytest.approx((table.mean() / scale).to_dict(), abs=1e-6)


def said(result):
    return " ".join(note.text for note in result.method)
