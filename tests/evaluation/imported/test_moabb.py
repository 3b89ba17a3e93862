import numpy as np
import pandas as pd
import pytest

from result_tables import means, said


def results(seed=0, scored=100, **columns):
    """As MOABB saves a leave-one-out evaluation of five people with 100 trials each."""
    table = pd.DataFrame({"subject": range(1, 6), "score": np.random.default_rng(seed).uniform(0.5, 1, 5)})
    fixed = {"samples": 400.0, "samples_test": scored, "session": 0, "n_sessions": 1, "dataset": "Set"}
    return table.assign(**fixed, pipeline="mdm", **columns)


def mean_of(table):
    return pytest.approx(table.groupby("subject").score.mean().mean(), abs=1e-6)


def test_the_evaluation_column_sets_the_design(from_scores, refusal):
    table = results(evaluation="WithinSession", paradigm="LeftRightImagery")
    result = from_scores(table, design=None)
    assert result.design.kind.apart == ["trial within a session"]
    assert "evaluation “WithinSession” and paradigm “LeftRightImagery”" in said(result)
    assert 'Set `design = "within-session"`' in refusal(from_scores, table, people=5)
    assert "the key 'design' is missing" in refusal(from_scores, results(), design=None)


@pytest.mark.parametrize(
    ("column", "values"), [("evaluation", ["CrossSession", "WithinSession"]), ("paradigm", ["P300", "SSVEP"])]
)
def test_several_evaluations_or_paradigms_are_never_mixed(from_scores, refusal, column, values):
    one, other = (results(seed, **{column: value}) for seed, value in enumerate(values))
    table = pd.concat([one, other.assign(pipeline="net")])
    assert f'`keep = {{ {column} = "{values[0]}" }}`' in refusal(from_scores, table, design="cross-session")
    assert means(from_scores(table, design="cross-session", keep={column: values[0]})) == {
        "mdm": mean_of(one)
    }


def test_rows_that_moabb_repeats_exactly_are_read_once(from_scores, refusal):
    table = results(time=0.5)
    twice = pd.concat([table, table[:2]], ignore_index=True)
    for text in (twice.to_csv(), twice.to_csv(index_label="Unnamed: 0")):
        assert means(from_scores(text, people=5)) == {"mdm": mean_of(table)}
    assert "is already at" in refusal(from_scores, pd.concat([table, results(1, time=0.5)]), people=5)


def test_a_learning_curve_has_a_numeric_condition_for_each_size(from_scores):
    parts = [(5.0, 1), (5.0, 2), (5.0, 3), (40.0, 1), (100.0, 1)]
    table = pd.concat(results(at, data_size=size, permutation=turn) for at, (size, turn) in enumerate(parts))
    result = from_scores(table, design="within-session")
    assert [(each.id, each.value) for each in result.conditions] == [("5", 5), ("40", 40), ("100", 100)]
    assert (result.condition_unit, result.conditions[0].label) == ("training trials", "5 training trials")
    assert [arm.accuracy.mean for arm in result.arms] == [
        mean_of(own) for _, own in table.groupby("data_size")
    ]


def test_calibration_is_noticed_declared_and_worded(from_scores, refusal):
    table = results(scored=80)
    assert "about 80% of each person’s trials were scored" in refusal(from_scores, table, people=5)
    labelled = from_scores(table, people=5, cs_mode="train_and_target_labeled_20p")
    assert labelled.design.held_out == "new people, after calibration on 20% of their labelled trials"
    assert "person" not in labelled.design.kind.apart
    unlabelled = from_scores(results(), people=5, cs_mode="train_and_target_unlabeled_full")
    assert "test trials, without their labels" in unlabelled.arms[0].test_data_used
    assert "unlabelled" in from_scores(results(), people=5).limitations[-1]
    assert "unlabelled" not in from_scores(results(), people=5, cs_mode="train").limitations[-1]
    assert "cross-person results only" in refusal(from_scores, table, design="cross-session", cs_mode="train")


def test_calibration_modes_in_one_file_are_numeric_conditions(from_scores, refusal):
    modes = [
        ("train", 0, 0),
        ("train_and_target_unlabeled_20p", 0.2, 0),
        ("train_and_target_labeled_50p", 0.5, 1),
    ]
    table = pd.concat(
        results(at, cs_mode=mode, calibration_size=size, calibration_labeled=float(labelled))
        for at, (mode, size, labelled) in enumerate(modes)
    )
    for layout in (
        table.drop(columns="cs_mode"),
        table.drop(columns=["calibration_size", "calibration_labeled"]),
    ):
        result = from_scores(layout, people=5)
        assert {each.id: each.value for each in result.conditions} == {
            "no-calibration": 0,
            "unlabelled-20": 20,
            "labelled-50": 50,
        }
        assert [arm.accuracy.mean for arm in result.arms] == [mean_of(results(at)) for at in range(3)]
        assert [bool(arm.test_data_used) for arm in result.arms] == [False, True, False]
        assert ["50% of their labelled" in each.held_out for each in result.conditions] == [
            False,
            False,
            True,
        ]
    assert "another calibration than cs_mode" in refusal(from_scores, table, people=5, cs_mode="train")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_what_moabb_itself_writes(from_scores, refusal, need, tmp_path):
    need("moabb")
    from moabb.datasets import FakeDataset
    from moabb.evaluations import CrossSubjectEvaluation, WithinSessionEvaluation
    from moabb.evaluations.splitters import LearningCurveSplitter
    from moabb.paradigms import LeftRightImagery
    from moabb.pipelines import LogVariance
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    def run(kind=CrossSubjectEvaluation, **how):
        dataset = FakeDataset(["left_hand", "right_hand"], 1, 1, 4, seed=1, duration=60, n_events=20)
        evaluation = kind(LeftRightImagery(), [dataset], overwrite=True, hdf5_path=str(tmp_path), **how)
        return evaluation.process({"mdm": make_pipeline(LogVariance(), LogisticRegression())})

    assert "declares 4 people, and the file has 2" in refusal(from_scores, run(n_splits=2), people=4)
    table = run()
    assert means(from_scores(table, people=4)) == {"mdm": mean_of(table)}

    recorded = ["calibration_size", "calibration_labeled"]
    table = run(cs_mode="train_and_target_labeled_50p", additional_columns=recorded, suffix="calibrated")
    assert "about 50% of each" in refusal(from_scores, table.drop(columns=recorded), people=4)
    assert "on 50% of their labelled" in from_scores(table, people=4).design.held_out

    sizes = {"data_size": {"policy": "per_class", "value": np.array([2, 4])}, "n_perms": np.array([3, 2])}
    table = run(WithinSessionEvaluation, cv_class=LearningCurveSplitter, cv_kwargs=sizes)
    result = from_scores(table, design="within-session")
    assert [each.value for each in result.conditions] == [4, 8]
    assert [arm.accuracy.mean for arm in result.arms] == [
        mean_of(own) for _, own in table.groupby("data_size")
    ]
