"""EEGNet from scratch on EEGMAT, four folds of twenty epochs, as whole processes from a cold cache."""

import shutil

import numpy as np
import polars as pl
from scipy.special import softmax

from benchmarks.timing import BASELINES, Row, bcipress, in_turn, python, shared
from public_data import STUDIES
from small_studies import read_study, write_study

EPOCHS = 20
TOLERANCE = 1e-3
"""Of a probability."""


def eegnet(scratch, data=None, epochs=EPOCHS):
    data, root, theirs = data or shared("data/eegmat"), scratch / "site", scratch / "probabilities.npy"
    model = {"kind": "adapt", "name": "eegnet", "update": "all", "device": "cpu", "seeds": [0]}
    study = read_study(STUDIES / "eegmat.toml") | {"contrasts": [], "split": {"folds": 4}}
    study["arms"] = [{"id": "eegnet", "model": model | {"hz": 128, "epochs": epochs, "learning_rate": 0.001}}]
    study["trials"]["steps"] = [{"kind": "demean"}]
    study["scoring"] |= {"shuffles": 0, "metrics": ["balanced_accuracy"]}
    file = write_study(scratch / "study.toml", study)

    def fresh_site():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()

    def same_probabilities(*_):
        rows = pl.read_csv(root / ".bcipress" / "runs" / study["id"] / "predictions.csv").sort(
            "person", "trial"
        )
        ours = softmax(rows.select("score_rest", "score_arithmetic").to_numpy(), axis=1)
        np.testing.assert_allclose(ours, np.load(theirs), atol=TOLERANCE)

    sides = (
        lambda: bcipress("evaluate", file, "--data", data, "--root", root),
        lambda: python(BASELINES / "plain_eegnet.py", data, theirs, epochs),
    )
    yield Row("eegnet", *in_turn(*sides, check=same_probabilities, before=fresh_site), 2)
