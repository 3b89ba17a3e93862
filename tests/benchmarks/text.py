"""Ten noisy copies of the Muse N170 files, from text to a release, as whole processes from a cold cache."""

import numpy as np
import polars as pl

from benchmarks.evaluation import _beside
from benchmarks.timing import shared
from small_studies import DATASET, write_study

CHANNELS = ["TP9", "AF7", "AF8", "TP10"]
STUDY = {
    "id": "faces",
    "title": "Houses against faces, in noisy copies of five people",
    "question": "How long does reading text take?",
    "dataset": DATASET,
    "recordings": {
        "files": "subject{person}/session{session}/*.csv",
        "channels": CHANNELS,
        "steps": [{"kind": "filter", "band": [1, 30]}],
    },
    "trials": {"label": "event", "classes": {"house": "1", "face": "2"}, "window": [0, 0.5]},
    "split": {"folds": 5},
    "scoring": {"metrics": ["balanced_accuracy", "auroc"], "shuffles": 0},
    "arms": [
        {
            "id": "amplitude",
            "features": {"kind": "amplitude", "bins": 8},
            "model": {"kind": "ridge", "alpha": 100, "balanced": True},
        }
    ],
}


def write_copies(source, folder, copies=10):
    """Noise of 1 µV makes each copy a recording, and each subject a person, of its own."""
    rng = np.random.default_rng(0)
    for path in sorted(source.rglob("*.csv")):
        table = pl.read_csv(path)
        subject, *rest = path.relative_to(source).parts
        for copy in range(copies):
            noisy = table.with_columns(pl.col(name) + rng.normal(size=table.height) for name in CHANNELS)
            (target := folder.joinpath(f"{subject}{copy}", *rest)).parent.mkdir(parents=True, exist_ok=True)
            noisy.write_csv(target, float_precision=3)
    return folder


def text(scratch):
    data = write_copies(shared("data/muse/n170"), scratch / "data")
    yield _beside("text", 2, scratch, write_study(scratch / "study.toml", STUDY), data, "plain_text.py")
