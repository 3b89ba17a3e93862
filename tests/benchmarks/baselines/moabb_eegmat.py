"""The EEGMAT study's spectrum arm through MOABB, with the same windows, features and folds."""

import json
import sys
from pathlib import Path

import mne
import numpy as np
from moabb.datasets.base import BaseDataset
from moabb.evaluations import CrossSubjectEvaluation
from moabb.paradigms import MotorImagery
from scipy.signal import resample_poly, welch
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

mne.set_log_level("error")


class Eegmat(BaseDataset):
    def __init__(self):
        super().__init__(list(range(1, 37)), 1, {"rest": 1, "arithmetic": 2}, "Eegmat", [0, 1.998], "imagery")

    def data_path(self, subject, *_, **__):
        return [Path(sys.argv[1]) / f"Subject{subject - 1:02}_{part}.edf" for part in (1, 2)]

    def _get_single_subject_data(self, subject):
        runs = {}
        for run, (path, label) in enumerate(zip(self.data_path(subject), self.event_id, strict=True)):
            raw = mne.io.read_raw_edf(path).pick(range(19)).crop(0, 60).load_data()
            runs[str(run)] = raw.set_annotations(mne.Annotations(np.arange(0, 60, 2), 0, label))
        # MOABB scores each session of a fold apart, so a session of one's own gives a score a person.
        return {str(subject): runs}


class Unfiltered(MotorImagery):
    def _get_raw_pipelines(self):
        return [FunctionTransformer()]


class DealtOut(LeaveOneGroupOut):
    def split(self, X, y=None, groups=None):
        return super().split(X, y, (np.asarray(groups, dtype=int) - 1) % 5)


def spectrum(windows):
    windows = resample_poly(windows - windows.mean(-1, keepdims=True), 1, 2, axis=-1)
    frequencies, power = welch(windows, 250, nperseg=500)
    power = power[..., (frequencies >= 0.5) & (frequencies <= 45)]
    return np.log(power / power.sum(-1, keepdims=True)).reshape(len(windows), -1)


model = make_pipeline(
    FunctionTransformer(spectrum), StandardScaler(), RidgeClassifier(alpha=100, class_weight="balanced")
)
paradigm = Unfiltered(n_classes=2, events=["rest", "arithmetic"], scorer="balanced_accuracy")
evaluation = CrossSubjectEvaluation(
    paradigm, [Eegmat()], overwrite=True, hdf5_path=sys.argv[2], cv_class=DealtOut
)
scores = evaluation.process({"spectrum": model})["score"]
assert len(scores) == 36
print(json.dumps({"spectrum:balanced_accuracy": [float(scores.mean())]}))
