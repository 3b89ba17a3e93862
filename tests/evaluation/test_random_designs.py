"""The parts of a study combine freely: any design gives a result that its audit confirms."""

import numpy as np
import pytest

import bcipress
from small_studies import BANDS, rhythm, save_trials, study_of_trials

SPLITS = [
    {"hold_out": "person"},
    {"hold_out": "person", "folds": 2},
    {"hold_out": ["person", "run"], "folds": 2},
    {"hold_out": "session"},
    {"hold_out": "run", "folds": 2},
    {"hold_out": "block", "folds": 2, "gap": 2},
]
SELECTIONS = [{}, {"language": "el"}, {"language": "en"}]
FOREST = {"estimator": "sklearn.tree.ExtraTreeClassifier", "seeds": [1, 2]}


def draw_study(rng, folder):
    def pick(options):
        return options[rng.integers(len(options))]

    kind, classes = pick(["classes", "classes", "groups", "targets"]), pick([2, 2, 3])
    for person in range(6 if kind == "groups" else pick([2, 5])):
        order = np.arange(pick([48, 45]))
        label = np.full(len(order), person % classes) if kind == "groups" else order // 2 % classes
        columns = {"session": order // 24, "run": order // 12, "language": np.array(["el", "en"])[order % 2]}
        columns |= {"onset": 2.0 * order, "truth": label, "fold": label + rng.normal(size=len(order))}
        save_trials(folder, person, rhythm(rng, 3 * label), **columns)

    splits = SPLITS[:2] if kind == "groups" else SPLITS
    conditions = [
        {"id": name, "train": pick(SELECTIONS), "test": pick(SELECTIONS), "split": pick(splits)}
        for name in pick([[], ["a", "b"]])
    ]
    if kind == "targets":
        trials, metrics = {"targets": ["truth", "fold"]}, ["equal_axis_mae"]
        models = {"kind": "ridge"}, pick([{"kind": "mean"}, {"kind": "lookup", "by": "language"}])
    else:
        others = ["accuracy", "auroc"] + ["macro_f1", "cohen_kappa"] * (kind == "classes")
        trials, metrics = {"label": "truth"}, ["balanced_accuracy", pick(others)]
        linear = {"kind": pick(["ridge", "logistic"]), "balanced": pick([True, False])}
        models = pick([linear, linear, {"kind": "sklearn", **FOREST}]), {"kind": pick(["majority", "prior"])}
    return study_of_trials(
        trials=trials,
        split=pick(splits),
        conditions=conditions,
        scoring={"metrics": metrics, "shuffles": pick([0, 1]), "interval": pick(["t", "percentile"])},
        arms=[{"id": "bands", "features": BANDS, "model": models[0]}, {"id": "plain", "model": models[1]}],
        contrasts=[{"arm": "bands", "minus": "plain"}]
        + [{"arm": "bands@a", "minus": "bands@b"}] * bool(conditions),
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_random_design_passes_its_audit(seed, tmp_path):
    study = draw_study(np.random.default_rng(seed), tmp_path)
    bcipress.evaluate(study, tmp_path, root=tmp_path)
    assert bcipress.audit(study, tmp_path, root=tmp_path).results["small"].audit.largest_difference < 1e-3
