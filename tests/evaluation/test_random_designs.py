"""The parts of a study combine freely: any design gives a result that its audit confirms."""

import numpy as np
import pytest

import bcipress
from bcipress.evaluation.models.built_in import Ridge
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
        columns |= {
            "serial": 100 * person + order,
            "onset": 2.0 * order,
            "truth": label,
            "fold": label + rng.normal(size=len(order)),
        }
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
    arm = {"id": "bands", "features": BANDS, "model": models[0]}
    grids = {"ridge": {"alpha": [1, 1000]}, "logistic": {"C": [0.01, 1]}, "sklearn": {"max_depth": [1, 3]}}
    arm |= pick([{}, {"tune": grids[models[0]["kind"]]}]) | pick(
        [{}, {}, {"steps": [{"kind": "align", "using": "all"}]}]
    )
    split = pick(splits)
    can_calibrate = kind != "groups" and not conditions and split["hold_out"] in ("person", "session")
    scoring = {"metrics": metrics, "shuffles": pick([0, 1]), "permutations": pick([0, 2])}
    return study_of_trials(
        trials=trials,
        split=split | {"calibration": [0, 2] * can_calibrate},
        conditions=conditions,
        scoring=scoring | {"interval": pick(["corrected", "corrected", "t", "percentile"])},
        arms=[arm, {"id": "plain", "model": models[1]}],
        contrasts=[{"arm": "bands", "minus": "plain"}]
        + [{"arm": "bands@a", "minus": "bands@b"}] * bool(conditions),
    )


@pytest.mark.parametrize("seed", range(14))
def test_a_random_design_passes_its_audit(seed, tmp_path):
    study = draw_study(np.random.default_rng(seed), tmp_path)
    bcipress.evaluate(study, tmp_path, root=tmp_path)
    assert bcipress.audit(study, tmp_path, root=tmp_path).results["small"].audit.largest_difference < 1e-3


@pytest.mark.parametrize("seed", range(14, 34))
def test_what_a_model_is_given_keeps_the_designs_promises(seed, tmp_path, monkeypatch):
    """A ridge arm is given each trial's serial number, from which the test reads the folds for itself."""
    study, given = draw_study(np.random.default_rng(seed), tmp_path), []
    split = study["conditions"][0]["split"] if study["conditions"] else study["split"]
    arm = {
        "id": "spy",
        "features": {"kind": "columns", "names": "serial"},
        "model": {"kind": "ridge"},
        "tune": {"alpha": [1, 2]},
    }
    fit_grid = Ridge.fit_grid

    def spy(self, variants, fold):
        given.append(
            (len(variants), fold.calibration, fold.train[:, 0].astype(int), fold.test[:, 0].astype(int))
        )
        return fit_grid(self, variants, fold)

    monkeypatch.setattr(Ridge, "fit_grid", spy)
    bcipress.evaluate(
        study | {"arms": [arm], "split": split, "conditions": [], "contrasts": []},
        tmp_path,
        root=tmp_path,
        jobs=1,
    )

    parts = {
        "person": lambda serial: serial // 100,
        "session": lambda serial: serial % 100 // 24,
        "run": lambda serial: serial % 100 // 12,
    }
    held, inner = np.atleast_1d(split["hold_out"]), []
    for variants, calibration, train, test in given:
        others, own = np.split(train, [len(train) - calibration])
        assert not set(train) & set(test)
        if "person" not in held:
            assert len({*parts["person"](train), *parts["person"](test)}) == 1
        if held[0] == "block":
            same_run = parts["run"](train)[:, None] == parts["run"](test)
            assert (np.abs(train[:, None] - test)[same_run] >= 2).all()
        elif variants == 1 or all(len(set(parts[name](np.append(train, test)))) > 1 for name in held):
            assert all(set(parts[name](others)).isdisjoint(parts[name](test)) for name in held)
        if calibration:
            assert len({*parts[held[0]](own), *parts[held[0]](test)}) == 1
            assert own.max() < test.min()
        # A fold's inner fits come just before it.
        inner += [*train, *test] if variants > 1 else []
        if variants == 1:
            assert set(inner) <= set(others)
            inner = []
    assert {variants for variants, *_ in given} == {1, 2}
