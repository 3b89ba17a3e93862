import json

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bcipress
from small_studies import HZ, RIDGE, private_rows, result_of, rhythm, save_trials, study_of_trials

LABELS = np.array([0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 1])
AMPLITUDE = {"id": "bands", "features": {"kind": "amplitude", "bins": 2}, "model": {"kind": "ridge"}}


def save_cohort(folder, people=4, sessions=1):
    rng, labels = np.random.default_rng(0), np.tile(LABELS, sessions)
    signals = np.array([rng.normal(size=(3, 3)) @ rhythm(rng, 9 * labels) for _ in range(people)])
    for person, own in enumerate(signals):
        save_trials(folder, person, own, label=labels, session=np.arange(len(labels)) // 12 + 1)
    return signals


def plain(train, labels, test):
    def features(windows):
        return windows.reshape(len(windows), 6, -1).mean(-1)

    model = make_pipeline(StandardScaler(), RidgeClassifier()).fit(
        features(np.concatenate(train)), np.concatenate(labels)
    )
    return model.decision_function(features(test))


def scores(root, **where):
    return [float(row["score_1"]) for row in private_rows(root, **where)]


@pytest.mark.parametrize("folds", [None, 2])
def test_each_budget_is_a_plain_fit_scored_on_the_same_later_trials(tmp_path, folds):
    signals = save_cohort(tmp_path)
    arms = [AMPLITUDE, AMPLITUDE | {"id": "own", "train_on": "calibration"}]
    study = study_of_trials(
        split={"calibration": [0, 1, 2], "folds": folds},
        arms=arms,
        scoring={"shuffles": 2, "permutations": 4},
    )
    result = result_of(study, tmp_path)

    for person in range(4):
        others = [each for each in range(4) if each % (folds or 4) != person % (folds or 4)]
        for budget, taken in [(0, []), (1, [0, 3]), (2, [0, 1, 3, 5])]:
            where, own = {"person": str(person), "condition": f"calibration-{budget}"}, signals[person, taken]
            expected = plain(
                [*signals[others], own], [*[LABELS] * len(others), LABELS[taken]], signals[person, 6:]
            )
            assert scores(tmp_path, arm="bands", **where) == pytest.approx(expected, abs=1e-8)
            alone = plain([own], [LABELS[taken]], signals[person, 6:]) if budget else []
            assert scores(tmp_path, arm="own", **where) == pytest.approx(alone, abs=1e-8)
    assert [each.value for each in result.conditions] == [0, 1, 2]
    assert (result.design.folds, result.cohort.counts["scored trials"]) == (folds or 4, 24)
    assert bcipress.audit(study, tmp_path, root=tmp_path)


def test_a_later_session_is_calibrated_with_its_own_first_trials(tmp_path):
    signals = save_cohort(tmp_path, people=2, sessions=2)
    conditions = [{"id": "next-day", "train": {"session": 1}, "test": {"session": 2}}]
    study = study_of_trials(
        split={"hold_out": "session", "calibration": 1}, conditions=conditions, arms=[AMPLITUDE]
    )
    assert result_of(study, tmp_path).arms[0].key == "bands@next-day-calibration-1"
    expected = plain([signals[1, :12], signals[1, [12, 15]]], [LABELS, [0, 1]], signals[1, 16:])
    assert scores(tmp_path, person="1") == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("using", "by", "reference"),
    [("all", "person", 24), ("all", "session", 12), ("calibration", "person", 6)],
)
def test_alignment_is_he_and_wus(tmp_path, using, by, reference):
    signals = save_cohort(tmp_path, people=3, sessions=2)
    arm = AMPLITUDE | {"steps": [{"kind": "align", "using": using, "by": by}]}
    result = result_of(study_of_trials(split={"calibration": [0, 2]}, arms=[arm]), tmp_path)

    groups = signals.reshape(-1, 12 if by == "session" else 24, 3, HZ)
    means = [np.mean([window @ window.T / HZ for window in each[:reference]], axis=0) for each in groups]
    aligned = np.reshape(
        [fractional_matrix_power(mean, -0.5) @ each for mean, each in zip(means, groups, strict=True)],
        signals.shape,
    )
    expected = plain(aligned[1:], [np.tile(LABELS, 2)] * 2, aligned[0, 6:])
    assert scores(tmp_path, person="0", condition="calibration-0") == pytest.approx(expected, abs=1e-6)
    assert ("unlabelled test data" in (result.arms[0].test_data_used or "")) == (using == "all")


def test_alignment_after_an_average_reference_amplifies_no_rounding_error(tmp_path):
    from bcipress.evaluation.signals.alignment import whitener

    windows = rhythm(np.random.default_rng(0), [5] * 20)
    windows -= windows.mean(axis=1, keepdims=True)
    aligned = whitener(windows) @ windows
    assert np.linalg.eigvalsh((aligned @ aligned.mT).mean(0) / HZ) == pytest.approx([0, 1, 1], abs=1e-9)
    assert not whitener(0 * windows).any()


def save_events(folder, events, seconds=4, people=2):
    """Pure noise, in which each event has a level of its own."""
    rng = np.random.default_rng(0)
    for person in range(people):
        signals = np.concatenate(
            rng.uniform(5, 50, (len(events), 3, 1)) * rng.normal(size=(len(events), 3, seconds * HZ)), axis=1
        )
        save_trials(folder, person, signals)
        rows = [f"{seconds * number},{seconds},{event}" for number, event in enumerate(events)]
        (folder / f"p{person}.csv").write_text("\n".join(["onset,duration,event", *rows]))
    return {
        "recordings": {"files": "p{person}.npz", "events": {"table": "p{person}.csv"}},
        "trials": {"label": "event", "length": 1},
    }


def test_other_windows_of_an_event_that_calibrated_are_not_scored(tmp_path):
    result_of(study_of_trials(**save_events(tmp_path, "abab"), split={"calibration": 1}), tmp_path)
    assert [row["trial"] for row in private_rows(tmp_path, person="0")] == [
        str(each) for each in range(9, 17)
    ]
    with pytest.raises(
        bcipress.InputError, match="shares an event or a one-label recording with a calibration trial"
    ):
        result_of(study_of_trials(**save_events(tmp_path, "ab"), split={"calibration": 1}), tmp_path)


def test_blocks_are_cut_between_events(tmp_path):
    result = result_of(
        study_of_trials(**save_events(tmp_path, "aaabbbab"), split={"hold_out": "block"}), tmp_path
    )
    assert "".join(row["fold"] for row in private_rows(tmp_path, person="0")) == "".join(
        4 * each for each in "12312344"
    )
    assert (result.design.folds, result.design.leakage_allowed) == (4, False)


@pytest.mark.parametrize("split", [{"hold_out": "block"}, {"hold_out": "position", "folds": 2}])
def test_a_split_that_must_divide_an_event_stops_unless_the_study_insists(tmp_path, split):
    tables = save_events(tmp_path, "ab", seconds=20)
    with pytest.raises(
        bcipress.InputError, match=r"split: .*p0\.npz.* both sides of the split.*allow_leakage = true"
    ):
        result_of(study_of_trials(**tables, split=split), tmp_path)
    result = result_of(study_of_trials(**tables, split=split | {"allow_leakage": True}), tmp_path)
    assert result.design.leakage_allowed
    assert result.arms[0].balanced_accuracy.mean > 0.9


def test_a_person_with_too_few_trials_for_the_largest_budget_is_left_out(tmp_path):
    save_cohort(tmp_path)
    save_trials(
        tmp_path, 9, rhythm(np.random.default_rng(9), [0] * 5), label=[0, 1, 0, 1, 0], session=[1] * 5
    )
    cohort = result_of(study_of_trials(split={"calibration": [0, 2]}), tmp_path).cohort
    assert (cohort.people, cohort.exclusions) == (4, {"people who lack a class": 1})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"split": {"calibration": 6}}, "no trial is left to score"),
        ({"split": {"calibration": 2, "hold_out": "block"}}, "not blocks"),
        ({"split": {"calibration": 2, "gap": 5}}, "gap needs every trial's onset"),
        ({"arms": [RIDGE | {"train_on": "calibration"}]}, "Add calibration"),
        ({"arms": [RIDGE | {"steps": [{"kind": "align", "using": "calibration"}]}]}, "Add calibration"),
        ({"arms": [RIDGE | {"steps": [{"kind": "align"}]}]}, "'using' is missing"),
        ({"trials": {"label": "person"}, "split": {"calibration": 1}}, "would give their answer away"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(tmp_path, changes, message):
    save_cohort(tmp_path)
    with pytest.raises(bcipress.InputError, match=message):
        result_of(study_of_trials(**changes), tmp_path)


def test_alignment_by_calibration_uses_no_window_after_the_first_scored_one(tmp_path):
    signals = save_cohort(tmp_path, people=3, sessions=2)
    study = study_of_trials(
        split={"calibration": [0, 2]},
        conditions=[{"id": "first", "test": {"session": 1}}],
        arms=[AMPLITUDE | {"steps": [{"kind": "align", "using": "calibration"}]}],
    )
    result_of(study, tmp_path)
    means = [np.mean([window @ window.T / HZ for window in own[:6]], axis=0) for own in signals]
    aligned = np.array(
        [fractional_matrix_power(mean, -0.5) @ own for mean, own in zip(means, signals, strict=True)]
    )
    expected = plain(aligned[1:], [np.tile(LABELS, 2)] * 2, aligned[0, 6:12])
    assert scores(tmp_path, person="0", condition="first-calibration-0") == pytest.approx(expected, abs=1e-6)


def test_a_calibrated_design_is_not_described_as_holding_people_out_whole(tmp_path):
    save_cohort(tmp_path)
    contrasts = [{"arm": "bands@calibration-2", "minus": "bands@calibration-0"}]
    result = result_of(study_of_trials(split={"calibration": [0, 2]}, contrasts=contrasts), tmp_path)
    assert result.design.kind.apart == ["trial"]
    assert result.design.held_out == "later trials of people who gave only calibration trials to training"
    assert [each.held_out for each in result.conditions] == [
        "later trials of people not used in training",
        None,
    ]
    (contrast,) = result.paired_contrasts["balanced_accuracy"]
    assert contrast.label == "bands: 2 calibration trials per class minus 0 calibration trials"


def test_calibration_of_continuous_targets_names_no_class(tmp_path):
    save_cohort(tmp_path)
    result = result_of(study_of_trials(trials={"targets": "label"}, split={"calibration": 3}), tmp_path)
    assert result.conditions[0].label == "3 calibration trials"
    assert "class" not in result.design.description


def test_inner_blocks_hold_every_class_so_that_auroc_can_choose(tmp_path):
    """Only the grid's second value can use the planted difference."""
    tables = save_events(tmp_path, "aaaabbbb")
    for path in tmp_path.glob("*.npz"):
        signals = np.load(path)["signals"]
        signals[0, signals.shape[1] // 2 :] += 500
        save_trials(tmp_path, path.stem[1:], signals)
    model = {"kind": "sklearn", "estimator": "sklearn.tree.DecisionTreeClassifier"}
    arm = AMPLITUDE | {"model": model, "tune": {"min_samples_split": [1000, 2]}}
    study = study_of_trials(**tables, split={"hold_out": "block", "folds": 2}, arms=[arm])
    tuning = result_of(study | {"scoring": {"metrics": "auroc"}}, tmp_path).arms[0].tuning
    assert [each.folds for each in tuning] == [0, 4]


def test_tuning_stops_where_no_inner_fold_could_be_trained(tmp_path):
    arm = RIDGE | {"tune": {"alpha": [1, 10]}}
    study = study_of_trials(**save_events(tmp_path, "abab"), split={"hold_out": "block"}, arms=[arm])
    with pytest.raises(bcipress.InputError, match="too few to hold some out again"):
        result_of(study, tmp_path)


def test_a_release_from_before_events_were_kept_whole_is_audited_as_it_was_split(tmp_path):
    study = study_of_trials(**save_events(tmp_path, "abab"), split={"hold_out": "block"})
    path = bcipress.evaluate(
        study | {"split": {"hold_out": "block", "allow_leakage": True}}, tmp_path, root=tmp_path
    ).path
    with pytest.raises(bcipress.AuditError, match="folds or tuning are not those of the sealed predictions"):
        bcipress.audit(study, tmp_path, root=tmp_path)

    stored = json.loads(path.read_bytes())
    stored["results"]["small"]["design"]["leakage_allowed"] = False
    path.write_text(json.dumps(stored))
    with pytest.raises(bcipress.AuditError, match="does not say that the split of small divides events"):
        bcipress.audit(
            study | {"split": {"hold_out": "block", "allow_leakage": True}}, tmp_path, root=tmp_path
        )

    del stored["results"]["small"]["design"]["leakage_allowed"]
    path.write_text(json.dumps(stored))
    record = bcipress.audit(study, tmp_path, root=tmp_path).results["small"].audit
    assert record.not_checked[-1].startswith("Whether the scores show decoding.")
