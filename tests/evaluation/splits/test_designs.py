"""Each way of holding data out, beside scikit-learn, and through the audit."""

import numpy as np
import pytest
from scipy.signal import periodogram
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold, LeaveOneGroupOut, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bcipress
from small_studies import (
    HZ,
    MAJORITY,
    RIDGE,
    arm_of,
    private_rows,
    result_of,
    rhythm,
    save_people,
    save_trials,
    simulation,
    study_of_trials,
)

SCORING = {"metrics": ["balanced_accuracy", "auroc"], "shuffles": 3}


def plain_scores(signals, labels, **split):
    frequencies, power = periodogram(signals, HZ, "hann")
    bands = [
        power[..., (low <= frequencies) & (frequencies < high)].sum(-1)
        for low, high in [(4, 8), (8, 13), (13, 30)]
    ]
    model = make_pipeline(StandardScaler(), RidgeClassifier())
    return cross_val_predict(model, np.log(np.hstack(bands)), labels, method="decision_function", **split)


def audited(study, root):
    result_of(study, root)
    return bcipress.audit(study, root, root=root).results["small"]


def test_a_planted_effect_is_found_and_none_is_chance(tmp_path):
    found, absent = (
        arm_of(
            result_of(simulation(12, 40, effect, id=name, scoring={"shuffles": 20}), tmp_path), "bands"
        ).balanced_accuracy
        for name, effect in [("planted", 0.4), ("nothing", 0)]
    )
    assert found.interval_95[0] > 0.7 > found.shuffles.highest_replicate
    assert absent.interval_95[0] < 0.5 < absent.interval_95[1]
    assert absent.shuffles.lowest_replicate < absent.mean < absent.shuffles.highest_replicate


def test_people_are_dealt_out_in_natural_order(tmp_path):
    result_of(simulation(people=11, trials=4, split={"folds": 3}), tmp_path)
    folds = {row["person"]: row["fold"] for row in private_rows(tmp_path)}
    assert folds == {str(person): str((person - 1) % 3 + 1) for person in range(1, 12)}


@pytest.mark.parametrize("part", ["session", "run", "block"])
def test_a_part_is_held_out_within_each_person(tmp_path, part):
    parts, labels = np.repeat([1, 2, 3], 10 if part == "block" else [6, 10, 14]), np.arange(30) % 2
    save_people(tmp_path, trials=30, strength=5, **({} if part == "block" else {part: parts}))
    study = study_of_trials(
        split={"hold_out": part} | ({"folds": 3} if part == "block" else {}), scoring=SCORING
    )
    result = audited(study, tmp_path)

    accuracies, areas = [], []
    for person in range(1, 7):
        split = {"cv": KFold(3)} if part == "block" else {"cv": LeaveOneGroupOut(), "groups": parts}
        scores = plain_scores(np.load(tmp_path / f"p{person}.npz")["signals"], labels, **split)
        each = [parts == number for number in (1, 2, 3)]
        areas += [roc_auc_score(labels[rows], scores[rows]) for rows in each]
        accuracies += [balanced_accuracy_score(labels[rows], scores[rows] > 0) for rows in each]
    assert result.arms[0].balanced_accuracy.mean == pytest.approx(np.mean(accuracies), abs=1e-6)
    assert result.arms[0].auroc.mean == pytest.approx(np.mean(areas), abs=1e-6)
    assert result.design.held_out == f"{part}s of the same person not used in training"
    assert (result.design.folds, result.design.kind.shared_training) == (3, False)


def test_folds_that_lack_a_class_are_pooled_and_the_release_says_so(tmp_path):
    save_people(tmp_path, run=[1] + [2] * 9 + [3] * 10)
    result = audited(study_of_trials(split={"hold_out": "run"}, scoring=SCORING), tmp_path)
    right = [row["truth"] == row["predicted"] for row in private_rows(tmp_path)]
    assert result.arms[0].balanced_accuracy.mean == pytest.approx(np.mean(right), abs=1e-6)
    assert "Some folds lack a class" in result.method[-1].text


def test_a_study_that_insists_on_dividing_one_label_recordings_states_its_confound(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("1-rest", "1-task", "2-rest", "2-task"):
        save_trials(tmp_path, name, rhythm(rng, [0], samples=10 * HZ)[0])
    recordings, trials = {"files": "p{person}-{state}.npz"}, {"label": "state", "length": 1}
    result = audited(
        study_of_trials(
            recordings=recordings, trials=trials, split={"hold_out": "block", "allow_leakage": True}
        ),
        tmp_path,
    )
    assert [row["fold"] for row in private_rows(tmp_path, person="1")] == list("1122334455") * 2
    assert "recognising the recording" in result.limitations[0]
    assert result.design.leakage_allowed


def test_with_one_label_a_person_people_are_the_rows(tmp_path):
    rng, group = np.random.default_rng(4), np.array([0] * 9 + [1] * 5)
    signals = [rhythm(rng, [rng.uniform(0, 5) + 3 * label] * 5) for label in group]
    for person, label in enumerate(group):
        save_trials(tmp_path, person, signals[person], label=label)
    contrasts = [{"arm": "bands", "minus": "majority"}]
    result = audited(study_of_trials(scoring=SCORING, arms=[RIDGE, MAJORITY], contrasts=contrasts), tmp_path)

    fold = np.arange(14) % 5
    scores = plain_scores(
        np.concatenate(signals), group.repeat(5), cv=PredefinedSplit(fold.repeat(5))
    ).reshape(14, 5)
    areas = [roc_auc_score(group[fold == number], scores.mean(1)[fold == number]) for number in range(5)]
    bands, majority = result.arms
    assert bands.balanced_accuracy.mean == pytest.approx(
        balanced_accuracy_score(group, (scores > 0).sum(1) >= 3), abs=1e-6
    )
    assert (bands.auroc.mean, bands.auroc.interval_95) == (pytest.approx(np.mean(areas), abs=1e-6), None)
    assert (majority.balanced_accuracy.mean, majority.auroc.mean) == (0.5, 0.5)
    assert result.uncertainty.method == "corrected"
    assert result.design.kind.one_label_each
    assert "moving whole people" in result.shuffle_design


def test_a_person_who_lacks_a_class_is_left_out_of_everything_and_counted(tmp_path):
    save_people(tmp_path)
    without = result_of(study_of_trials(), tmp_path)
    save_trials(tmp_path, 7, rhythm(np.random.default_rng(7), [0] * 9), label=[0] * 9)
    result = result_of(study_of_trials(), tmp_path, replace=True)
    assert (result.arms, result.cohort.people) == (without.arms, 6)
    assert result.cohort.exclusions == {"people who lack a class": 1}


def test_any_text_may_name_a_class(tmp_path):
    save_people(tmp_path)
    trials = {"label": "label", "classes": {'say "no",\nplease': 0, "^是.*$": 1}}
    result = audited(study_of_trials(trials=trials, scoring=SCORING), tmp_path)
    assert result.cohort.counts["trials of class “^是.*$”"] == 60


def test_a_contrast_that_names_no_condition_is_made_in_each(tmp_path):
    save_people(tmp_path, day=[1] * 10 + [2] * 10)
    conditions = [{"id": f"day{day}", "train": {"day": 1}, "test": {"day": day}} for day in (1, 2)]
    contrasts = [{"arm": "bands", "minus": "majority"}, {"arm": "bands@day2", "minus": "bands@day1"}]
    result = audited(
        study_of_trials(conditions=conditions, arms=[RIDGE, MAJORITY], contrasts=contrasts), tmp_path
    )
    assert [(each.id, each.label) for each in result.paired_contrasts["balanced_accuracy"]] == [
        ("bands_minus_majority-day1", "bands minus majority (day1)"),
        ("bands_minus_majority-day2", "bands minus majority (day2)"),
        ("bands-day2_minus_bands-day1", "bands: day2 minus day1"),
    ]
    assert result.design.folds == 6
