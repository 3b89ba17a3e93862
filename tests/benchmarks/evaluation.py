"""Whole evaluations, as processes, from cold caches."""

import json
import shutil

import numpy as np
import polars as pl

from benchmarks.timing import BASELINES, Row, bcipress, in_turn, peak_memory, python, shared
from public_data import STUDIES
from small_studies import DATASET, read_study, write_study


def _beside(name, target, scratch, study, data, baseline, *options, tolerance=1e-6):
    """The baseline prints `{"<arm or contrast>:<metric>": [mean, low, high]}`."""
    root = scratch / "site"

    def fresh_site():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()

    def same_figures(_, printed):
        (path,) = (root / "data" / "releases").iterdir()
        (result,) = json.loads(path.read_bytes())["results"].values()
        ours = {}
        for metric in result["metrics"]:
            entries = [(arm["id"], arm[metric]["mean"], arm[metric]) for arm in result["arms"]]
            entries += [
                (each["id"], each["mean_change"], each) for each in result["paired_contrasts"][metric]
            ]
            ours |= {f"{key}:{metric}": [mean, *entry["interval_95"]] for key, mean, entry in entries}
        theirs = json.loads(printed.splitlines()[-1])
        assert set(theirs) == set(ours), (theirs, ours)
        for key, figures in theirs.items():
            np.testing.assert_allclose(ours[key][: len(figures)], figures, atol=tolerance, err_msg=key)

    sides = (
        lambda: bcipress("evaluate", study, "--data", data, "--root", root),
        lambda: python(BASELINES / baseline, data, scratch, *options),
    )
    return Row(name, *in_turn(*sides, check=same_figures, before=fresh_site), target)


def eegmat(scratch):
    yield _beside("eegmat", 10, scratch, STUDIES / "eegmat.toml", shared("data/eegmat"), "plain_eegmat.py")


def moabb(scratch):
    study = read_study(STUDIES / "eegmat.toml")
    study |= {"arms": study["arms"][:1], "contrasts": []}
    study["scoring"] |= {"shuffles": 0, "metrics": ["balanced_accuracy"]}
    yield _beside(
        "moabb",
        5,
        scratch,
        write_study(scratch / "study.toml", study),
        shared("data/eegmat"),
        "moabb_eegmat.py",
    )


def _pipeline(name, target, scratch, stages, shuffles=0):
    study = read_study(STUDIES / "eegmat.toml")
    study |= {"arms": [{"id": "own", "model": {"kind": "sklearn", "pipeline": stages}}], "contrasts": []}
    study |= {"split": {"folds": 12}, "scoring": {"shuffles": shuffles}}
    path, options = write_study(scratch / "study.toml", study), (name.partition("/")[0], shuffles)
    # lbfgs stops early, so a trial or two near the boundary may fall on the other side.
    return _beside(
        name, target, scratch, path, shared("data/eegmat"), "plain_pipelines.py", *options, tolerance=0.001
    )


TANGENT = [
    {"estimator": "pyriemann.estimation.Covariances", "params": {"estimator": "oas"}},
    {"estimator": "pyriemann.tangentspace.TangentSpace"},
    {"estimator": "sklearn.linear_model.LogisticRegression", "params": {"max_iter": 1000}},
]


def tangent(scratch):
    yield _pipeline("tangent", 2, scratch, TANGENT)
    (root := scratch / "again").mkdir()
    held = peak_memory("evaluate", scratch / "study.toml", "--data", shared("data/eegmat"), "--root", root)
    yield Row("tangent/memory", held, 1, 1, "GB")


def tangent_shuffles(scratch):
    yield _pipeline("tangent/shuffles", 15, scratch, TANGENT, 20)


def csp(scratch):
    stages = ["mne.decoding.CSP", "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"]
    yield _pipeline("csp", 1.2, scratch, [{"estimator": name} for name in stages])


def predictions(scratch):
    rng, trials = np.random.default_rng(0), np.arange(200_000)
    classes, truth = np.array(["left", "right", "feet", "tongue"]), rng.integers(4, size=len(trials))
    skill = rng.uniform(0.1, 0.6, 200)[trials // 1000]
    arms = []
    for arm in range(5):
        right = rng.random(len(trials)) < skill + 0.05 * arm
        guess = np.where(right, truth, rng.integers(4, size=len(trials)))
        columns = {"person": trials // 1000, "trial": trials % 1000, "arm": f"model{arm}"}
        arms.append(pl.DataFrame({**columns, "truth": classes[truth], "predicted": classes[guess]}))
    pl.concat(arms).write_csv(scratch / "predictions.csv")
    study = {
        "id": "million",
        "title": "A million simulated predictions",
        "question": "How long does scoring take?",
        "dataset": DATASET,
        "predictions": {"files": "predictions.csv", "design": "cross-person"},
        "scoring": {"metrics": ["balanced_accuracy", "macro_f1"]},
        "contrasts": [{"arm": "model1", "minus": "model0"}],
    }
    yield _beside(
        "predictions", 2, scratch, write_study(scratch / "study.toml", study), scratch, "plain_predictions.py"
    )


def scale(scratch):
    """Ten times EEGMAT. Each row sets what was used against what is allowed: 12 times as long, and 2 GB."""
    study, data, larger = STUDIES / "eegmat.toml", shared("data/eegmat"), scratch / "data"
    larger.mkdir()
    rng = np.random.default_rng(0)
    for path in sorted(data.glob("*.edf")):
        content = path.read_bytes()
        header, signals = int(content[184:192]), int(content[252:256])
        lengths = [int(content[start : start + 8]) for start in 256 + 216 * signals + 8 * np.arange(signals)]
        records = np.frombuffer(content, "<i2", offset=header).reshape(-1, sum(lengths))
        for copy in range(10):
            # Noise in the last bits makes each copy a recording of its own. The annotations come last.
            noise = rng.integers(4, size=records.shape, dtype="<i2") * (
                np.arange(sum(lengths)) < sum(lengths[:-1])
            )
            noisy = (records ^ noise).astype("<i2")
            (larger / path.name.replace("Subject", f"Subject{copy + 1}")).write_bytes(
                content[:header] + noisy.tobytes()
            )

    peaks = []

    def evaluate(folder):
        (root := scratch / f"site{len(peaks)}").mkdir()
        peaks.append(peak_memory("evaluate", study, "--data", folder, "--root", root))

    once, tenfold = in_turn(lambda: evaluate(data), lambda: evaluate(larger))
    yield Row("scale/time", tenfold, 12 * once, 1)
    yield Row("scale/memory", max(peaks), 2, 1, "GB")
