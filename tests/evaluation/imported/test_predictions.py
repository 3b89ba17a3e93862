import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import bcipress
from public_data import STUDIES

SOURCE = {"files": "p.csv", "design": "cross-person"}
CONTRAST = [{"arm": "b", "minus": "a"}]


def simulated(seed=0, arms=("a", "b"), people=("007", "8", "NA", "P10", "P2")):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        [
            (person, trial, arm, ["no", "yes"][trial % 3 == 0])
            for person in people
            for arm in arms
            for trial in range(12)
        ],
        columns=["person", "trial", "arm", "truth"],
    )
    table["score"] = rng.normal((table.truth == "yes") - 0.5).round(1)
    return table.assign(predicted=np.where(table.score > 0, "yes", "no"))


def mean_over_people(table, metric):
    return np.mean([metric(own) for _, own in table.groupby("person")])


def balanced(own):
    return metrics.balanced_accuracy_score(own.truth, own.predicted)


@pytest.fixture
def score(tmp_path, evaluate):
    def run(table, source=None, **tables):
        table.to_csv(tmp_path / "p.csv", index=False)
        return evaluate(predictions=SOURCE | (source or {}), **tables)

    return run


def figures(result):
    return {
        arm.key: {
            name: (each.mean, each.interval_95, each.per_seed_means) for name, each in arm.estimates.items()
        }
        for arm in result.arms
    }


def test_the_public_predictions_give_the_known_contrast(shared, tmp_path):
    evaluation = bcipress.evaluate(STUDIES / "predictions.toml", shared / "data/results", root=tmp_path)
    result = evaluation.release.results["my-predictions"]
    [contrast] = result.paired_contrasts["balanced_accuracy"]
    assert [contrast.mean_change, *contrast.interval_95] == pytest.approx([0.0796, 0.0105, 0.1488], abs=5e-5)
    assert "did not see the training" in result.limitations[0]
    assert "P00" not in evaluation.path.read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(3))
def test_figures_agree_with_scikit_learn_whatever_the_order_of_the_rows(score, seed):
    table = simulated(seed).sample(frac=1, random_state=seed)
    result = score(table, scoring={"metrics": ["balanced_accuracy", "average_precision"]})
    assert (result.cohort.people, result.cohort.trials, result.chance["balanced_accuracy"]) == (5, 60, 0.5)
    for arm in result.arms:
        own = table[table.arm == arm.id]
        precision = mean_over_people(
            own, lambda rows: metrics.average_precision_score(rows.truth == "yes", rows.score)
        )
        assert arm.balanced_accuracy.mean == pytest.approx(mean_over_people(own, balanced), abs=1e-6)
        assert arm.average_precision.mean == pytest.approx(precision, abs=1e-6)


def test_other_layouts_give_the_same_figures(score, evaluate, tmp_path):
    table = simulated().drop(columns="score")
    expected = figures(score(table))
    assert figures(score(table.drop(columns="trial").sample(frac=1, random_state=0))) == expected
    assert (
        figures(
            score(table.assign(truth=(table.truth == "yes") * 1, predicted=(table.predicted == "yes") * 1.0))
        )
        == expected
    )
    assert figures(score(table.assign(session=table.trial // 12))) == expected
    wide = table.pivot(index=["person", "trial", "truth"], columns="arm", values="predicted").reset_index()
    assert figures(score(wide, {"arm_columns": ["a", "b"]})) == expected
    odd = table.rename(columns={"person": "Who", "predicted": "label", "truth": "Cue"})
    assert (
        figures(score(odd, {"columns": {"person": "who", "predicted": "label", "truth": "cue"}})) == expected
    )
    for (person, arm), own in table.groupby(["person", "arm"]):
        own[["trial", "truth", "predicted"]].to_csv(tmp_path / f"{arm}-{person}.tsv", sep="\t")
    assert figures(evaluate(predictions=SOURCE | {"files": "{arm}-{person}.tsv"})) == expected


def test_a_study_s_private_predictions_read_back_give_its_figures(evaluate, tmp_path):
    scoring = {"metrics": ["balanced_accuracy", "auroc", "average_precision"]}
    bands = {"features": {"kind": "band_power", "edges": [8, 13], "log": True}, "model": {"kind": "logistic"}}
    first = evaluate(
        simulation={"people": 5, "trials": 12},
        trials={"label": "event", "window": [0, 2], "classes": {"Right hand": "right", "Left, 1.0": "left"}},
        conditions=[{"id": "across"}, {"id": "within", "split": {"hold_out": "block", "folds": 2}}],
        arms=[{"id": "bands", **bands}, {"id": "majority", "model": {"kind": "majority"}}],
        scoring=scoring,
    )
    design = {"held_out": "a person or a block", "description": "Each condition has its own split."}
    source = {"files": "predictions.csv", "design": design}
    again = evaluate(evaluate.root / ".bcipress/runs/study", predictions=source, scoring=scoring)
    assert [arm.auroc.mean for arm in again.arms] == [arm.auroc.mean for arm in first.arms]
    assert again.design.held_out == "a person or a block"
    # An interval depends on the design, so each condition is read under its own.
    sealed, expected = (evaluate.root / ".bcipress/runs/study/predictions.csv").read_bytes(), figures(first)
    (tmp_path / "predictions.csv").write_bytes(sealed)
    for condition, design in (("across", "cross-person"), ("within", "within-person")):
        own = source | {"design": design, "keep": {"condition": condition}}
        found = figures(evaluate(predictions=own, scoring=scoring))
        assert found == {key: each for key, each in expected.items() if key.endswith(condition)}


def test_seeds_sessions_and_targets_are_averaged_and_read_back(score, evaluate):
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(
        [(p, s, t) for p in "abcde" for s in (1, 2) for t in range(2 * s)],
        columns=["person", "session", "trial"],
    )
    trials[["truth_Valence", "truth_arousal"]] = rng.integers(1, 9, (len(trials), 2))
    table = pd.concat(
        [trials.assign(arm=arm, seed=seed) for arm, seed in [("net", 1), ("net", 2), ("mean", None)]]
    )
    table[["predicted_Valence", "predicted_arousal"]] = rng.uniform(1, 9, (len(table), 2))
    first = score(table)
    errors = table.assign(
        error=np.abs(table.filter(like="truth").to_numpy() - table.filter(like="predicted").to_numpy()).mean(
            1
        )
    )
    expected = errors[errors.arm == "net"].groupby(["person", "session", "seed"]).error.mean().mean()
    assert first.arms[1].equal_axis_mae.mean == pytest.approx(expected, abs=1e-5)
    assert [each.seed for each in first.arms[1].equal_axis_mae.per_seed_means] == [1, 2]
    again = evaluate(
        evaluate.root / ".bcipress/runs/study", predictions=SOURCE | {"files": "predictions.csv"}
    )
    assert figures(again) == figures(first)


def test_trials_may_be_counted_afresh_in_each_condition(score, refusal):
    overt = simulated().assign(condition="overt")
    table = pd.concat([overt, overt.assign(condition="covert", trial=11 - overt.trial)])
    assert 'columns = { run = "…" }' in refusal(score, table)
    result = score(
        table, {"columns": {"run": "condition"}}, contrasts=[{"arm": "a@overt", "minus": "a@covert"}]
    )
    assert (len(result.arms), result.cohort.trials) == (4, 120)
    assert result.paired_contrasts["balanced_accuracy"][0].tied == 5


def test_fractions_are_classes_only_if_the_predictions_are_among_them(score):
    table = simulated().drop(columns="score")
    hertz = table.assign(truth=table.trial % 3 + 8.57, predicted=table.trial % 2 + 8.57)
    assert score(hertz).metrics == ["balanced_accuracy"]
    assert score(hertz.assign(predicted=hertz.truth + 0.25)).arms[0].mae.mean == pytest.approx(0.25)


def test_names_become_labels_and_the_study_may_relabel_and_order_them(score):
    names = ["CSP+LDA", "CSP LDA", "csp-lda", "脑电", "Tangent space"]
    result = score(
        simulated(arms=names).assign(condition="Eyes open"),
        arms=[{"id": "tangent-space", "label": "Tangent", "role": "control"}, {"id": "net", "label": "脑电"}],
        conditions=[{"id": "eyes-open", "group": "rest"}],
        contrasts=[{"arm": "CSP+LDA@Eyes open", "minus": "net@eyes-open"}],
    )
    assert [(arm.id, arm.label, arm.role) for arm in result.arms[:2]] == [
        ("tangent-space", "Tangent", "control"),
        ("net", "脑电", "decoder"),
    ]
    assert len({arm.id for arm in result.arms}) == 5
    assert result.paired_contrasts["balanced_accuracy"][0].label == "CSP+LDA minus 脑电 (Eyes open)"


def test_whoever_lacks_a_class_or_an_arm_is_left_out_and_counted(score):
    table = simulated().query(
        "not (person == '8' and truth == 'yes') and not (person == 'NA' and arm == 'b')"
    )
    result = score(table)
    assert result.cohort.exclusions == {
        "people who lack an arm or a condition": 1,
        "people who lack a class": 1,
    }
    kept = table.query("person not in ['8', 'NA'] and arm == 'a'")
    assert result.arms[0].balanced_accuracy.mean == pytest.approx(mean_over_people(kept, balanced), abs=1e-6)
    assert "not all scored on the same trials" in score(simulated()[1:]).limitations[-1]


def changed(table, row, **cells):
    table = table.astype(object)
    table.loc[row, list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.drop(index=[13, 14]),
            "p.csv:3: person '007', trial '1' (and 1 more) is under 'a' but not under 'b'",
        ),
        (lambda t: t.query("person != 'NA' or arm == 'b'"), "person 'NA' is under 'b' but not under 'a'"),
        (
            lambda t: changed(t, 12, truth="no"),
            "p.csv:14: the truth of person '007', trial '0' is 'no' here and 'yes' at",
        ),
        (lambda t: pd.concat([t, t[:1]]), "p.csv:122: person '007', trial '0', arm 'a' is already at"),
        (lambda t: t.assign(fold=t.trial % 2), "leakage: person '007' is in fold 0 and in fold 1"),
        (
            lambda t: changed(t, 5, predicted="Yes"),
            "p.csv:7: predicted is 'Yes', which is not one of the classes",
        ),
        (lambda t: changed(t, 5, predicted=None), "p.csv:7: predicted is empty"),
        (lambda t: changed(t, 5, truth="NA"), "may mean that it is missing"),
        (lambda t: changed(t, 5, score=None), "p.csv:7: score is empty, but this arm has other scores"),
        (lambda t: t.assign(score=-t.score), 'list it last: `classes = ["yes", "no"]`'),
        (lambda t: t.assign(dataset=t.person == "8"), "Write a study for each"),
        (
            lambda t: t.drop(columns="trial").rename(columns={"arm": "net"}),
            "rows that differ in net would be pooled",
        ),
        (
            lambda t: pd.concat([t.assign(seed=1), t[1:].assign(seed=2)]),
            "under seed 1 of 'a' but not under seed 2",
        ),
        (lambda t: pd.concat([t, t[:12].assign(arm="aa")]), "'aa' covers 1 of 5 people"),
        (lambda t: t.drop(columns="truth"), 'Name it with `columns = { truth = "…" }`'),
        (lambda t: t.assign(arm=t.arm.replace("b", "bb")), "there is no arm 'b'. Did you mean 'bb'?"),
        (lambda t: t[:0], "no rows"),
    ],
)
def test_a_mistake_is_named_with_its_line(score, refusal, change, message):
    assert message in refusal(score, change(simulated()), contrasts=CONTRAST, scoring={"metrics": "auroc"})


def test_the_design_is_worded_as_declared(score, refusal):
    result = score(
        simulated().assign(fold=lambda t: t.trial % 2), {"design": "within-subject"}, unit="participant"
    )
    assert result.design.held_out == "trials of the same participant not used in training"
    assert "says nothing about anyone new" in result.limitations[-1]
    assert "Did you mean 'cross-session'" in refusal(score, simulated(), {"design": "cross_session"})
