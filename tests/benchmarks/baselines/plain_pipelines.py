"""Standard pipelines on EEGMAT, by `cross_val_predict` on every core: `DATA SCRATCH NAME SHUFFLES`."""

import json
import sys
from pathlib import Path

import mne
import numpy as np
from scipy.signal import resample_poly
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

windows = []
for path in sorted(Path(sys.argv[1]).glob("Subject*.edf")):
    signals = mne.io.read_raw_edf(path, verbose="error").get_data(range(19), stop=30_000) * 1e6
    own = signals.reshape(19, 30, 1000).swapaxes(0, 1)
    windows.append(resample_poly(own - own.mean(-1, keepdims=True), 1, 2, axis=-1))
windows = np.concatenate(windows)

if sys.argv[3] == "csp":
    model = make_pipeline(mne.decoding.CSP(), LinearDiscriminantAnalysis())
else:
    from pyriemann.estimation import Covariances
    from pyriemann.tangentspace import TangentSpace

    model = make_pipeline(Covariances("oas"), TangentSpace(), LogisticRegression(max_iter=1000))

person, truth, rng = np.arange(2160) // 60, np.arange(2160) // 30 % 2, np.random.default_rng(0)
label_sets = [truth, *(truth ^ rng.integers(2, size=36)[person] for _ in range(int(sys.argv[4])))]
folds = PredefinedSplit(person % 12)
means = [
    np.mean(cross_val_predict(model, windows, labels, cv=folds, n_jobs=-1) == truth) for labels in label_sets
]
print(json.dumps({"own:balanced_accuracy": means[:1]}))
