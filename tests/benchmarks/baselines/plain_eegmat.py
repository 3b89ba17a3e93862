"""The EEGMAT study in plain MNE, SciPy and scikit-learn."""

import json
import sys
from pathlib import Path

import mne
import numpy as np
from scipy.signal import resample_poly, welch
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

BANDS = [(1, 4), (4, 8), (8, 13), (13, 30), (30, 45)]

spectrum, bands = [], []
for path in sorted(Path(sys.argv[1]).glob("Subject*.edf")):
    signals = mne.io.read_raw_edf(path, verbose="error").get_data(range(19), stop=30_000) * 1e6
    windows = signals.reshape(19, 30, 1000).swapaxes(0, 1)
    windows = resample_poly(windows - windows.mean(-1, keepdims=True), 1, 2, axis=-1)
    frequencies, power = welch(windows, 250, nperseg=500)
    power = power[..., (frequencies >= 0.5) & (frequencies <= 45)]
    spectrum.append(np.log(power / power.sum(-1, keepdims=True)).reshape(30, -1))
    frequencies, power = welch(windows, 250, nperseg=250)
    sums = [power[..., (frequencies >= low) & (frequencies < high)].sum(-1) for low, high in BANDS]
    bands.append(np.log(np.stack(sums, -1)).reshape(30, -1))

person, truth = np.arange(2160) // 60, np.arange(2160) // 30 % 2
rng = np.random.default_rng(0)
label_sets = [truth, *(truth ^ rng.integers(2, size=36)[person] for _ in range(20))]
ridge = make_pipeline(StandardScaler(), RidgeClassifier(alpha=100, class_weight="balanced"))


def person_scores(features, model, labels):
    scores = np.empty(2160)
    for fold in range(5):
        test = person % 5 == fold
        model.fit(features[~test], labels[~test])
        scores[test] = (
            model.decision_function(features[test]) if model is ridge else model.predict(features[test])
        )
    return np.array(
        [
            [
                balanced_accuracy_score(true, own > 0),
                f1_score(true, own > 0, average="macro"),
                roc_auc_score(true, own),
            ]
            for true, own in zip(truth.reshape(36, 60), scores.reshape(36, 60), strict=True)
        ]
    )


scores, shuffled_means = {}, {}
for arm, features in [("spectrum", np.concatenate(spectrum)), ("bands", np.concatenate(bands))]:
    scores[arm], *shuffled = (person_scores(features, ridge, labels) for labels in label_sets)
    shuffled_means[arm] = np.mean(shuffled, axis=1)
scores["majority"] = person_scores(np.zeros((2160, 1)), DummyClassifier(strategy="most_frequent"), truth)
scores["bands_minus_spectrum"] = scores["bands"] - scores["spectrum"]

drawn = np.random.default_rng(20260919).integers(36, size=(10_000, 36))
figures = {
    f"{arm}:{metric}": [values.mean(), *np.quantile(values[drawn].mean(1), [0.025, 0.975])]
    for arm, table in scores.items()
    for metric, values in zip(["balanced_accuracy", "macro_f1", "auroc"], table.T, strict=True)
}
print(shuffled_means)
print(json.dumps(figures))
