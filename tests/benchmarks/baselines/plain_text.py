"""Houses against faces from Muse's text files, in plain pandas, MNE and scikit-learn, on two cores."""

import json
import sys
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CHANNELS = ["TP9", "AF7", "AF8", "TP10"]
HZ = 256
mne.set_log_level("error")


def trials_of(path):
    table = pd.read_csv(path)
    raw = mne.io.RawArray(table[CHANNELS].to_numpy().T * 1e-6, mne.create_info(CHANNELS, HZ, "eeg"))
    # SciPy's padding, so that the first trials are the same on both sides.
    butterworth = {"order": 4, "ftype": "butter", "output": "sos", "padlen": 27}
    design = mne.filter.construct_iir_filter(butterworth, [1, 30], None, HZ, "bandpass") | {"padlen": 27}
    raw.filter(1, 30, method="iir", iir_params=design)
    at = np.flatnonzero(table["Marker0"])
    events = np.column_stack([at, 0 * at, table["Marker0"][at]])
    epochs = mne.Epochs(raw, events, tmin=0, tmax=0.5 - 1 / HZ, baseline=None, preload=True)
    amplitudes = epochs.get_data(units="uV").reshape(len(epochs), -1, 16).mean(-1)
    return amplitudes, epochs.events[:, 2], np.full(len(epochs), int(path.parts[-3].removeprefix("subject")))


paths = sorted(Path(sys.argv[1]).glob("subject*/session*/*.csv"))
read = Parallel(n_jobs=2, prefer="threads")(map(delayed(trials_of), paths))
features, truth, ids = map(np.concatenate, zip(*read, strict=True))
person = np.unique(ids, return_inverse=True)[1]

ridge = make_pipeline(StandardScaler(), RidgeClassifier(alpha=100, class_weight="balanced"))
scores = cross_val_predict(ridge, features, truth, cv=PredefinedSplit(person % 5), method="decision_function")
people = [(truth[person == each] == 2, scores[person == each]) for each in np.unique(person)]
people = [(true, own) for true, own in people if 0 < true.sum() < len(true)]
figures = {
    "amplitude:balanced_accuracy": [
        np.mean([balanced_accuracy_score(true, own > 0) for true, own in people])
    ],
    "amplitude:auroc": [np.mean([roc_auc_score(true, own) for true, own in people])],
}
print(json.dumps(figures))
