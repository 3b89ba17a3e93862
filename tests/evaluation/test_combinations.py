"""Parts of a study that are each simple, and could go wrong together."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import bcipress
from bcipress.evaluation.splits.permutations import Permuter
from small_studies import (
    BANDS,
    RIDGE,
    arm_of,
    private_rows,
    result_of,
    rhythm,
    save_people,
    save_trials,
    study_of_trials,
)

ORDER = np.arange(20)
WITH_TABLE = {"files": "p{person}.npz", "tables": "people.csv"}


def write_table(folder, header, cells):
    lines = [f"person,{header}", *(f"{person},{cell}" for person, cell in enumerate(cells, 1))]
    (folder / "people.csv").write_text("\n".join(lines), encoding="utf-8")


def published(root):
    return (root / "data/releases/small.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("column", ["person", "code"])
def test_groups_listed_by_id_do_not_publish_the_ids(tmp_path, column):
    save_people(tmp_path)
    ids = [f"zq{number}" for number in range(1, 7)]
    write_table(tmp_path, "code", ids)
    if column == "person":
        for number, name in enumerate(ids, 1):
            (tmp_path / f"p{number}.npz").rename(tmp_path / f"p{name}.npz")
    study = study_of_trials(trials={"label": column, "classes": {"control": ids[:3], "patient": ids[3:]}})
    result = result_of(study | ({"recordings": WITH_TABLE} if column == "code" else {}), tmp_path)
    assert result.cohort.counts["people of class “patient”"] == 3
    assert "zq" not in published(tmp_path)


def test_a_selection_is_published_unless_it_singles_someone_out(tmp_path):
    save_people(tmp_path, language=np.array(["el", "en", "fr", "el", "en"]).repeat(4))
    write_table(tmp_path, "code", [f"zq{number}" for number in range(1, 7)])
    conditions = [
        {"id": "across", "train": {"language": "el", "code": ["zq1", "zq2"]}, "test": {"language": "en"}}
    ]
    trials = {"label": "label", "drop": {"code": "zq6"}}
    result = result_of(study_of_trials(recordings=WITH_TABLE, trials=trials, conditions=conditions), tmp_path)
    assert "zq" not in published(tmp_path)
    assert result.design.description.endswith(
        "across: trained only on trials whose language is el and chosen by code, "
        "and tested only on trials whose language is en."
    )
    assert result.cohort.trials == 2 * 8 + 5 * 8
    assert result.cohort.exclusions["trials in no condition"] == 5 * 20 - result.cohort.trials


def test_a_side_column_that_few_fill_in_can_select(tmp_path):
    save_people(tmp_path)
    write_table(tmp_path, "excluded", ["", "yes", "", "", "", ""])
    trials = {"label": "label", "drop": {"excluded": "yes"}}
    assert result_of(study_of_trials(recordings=WITH_TABLE, trials=trials), tmp_path).cohort.people == 5
    assert '"excluded": "not published"' in published(tmp_path)


def test_a_person_with_an_empty_group_is_left_out_and_counted(tmp_path):
    save_people(tmp_path)
    write_table(tmp_path, "group", ["a", "b", "", "a", "b", "a"])
    cohort = result_of(study_of_trials(recordings=WITH_TABLE, trials={"label": "group"}), tmp_path).cohort
    assert (cohort.people, cohort.exclusions) == (5, {"trials with no label": 20})


def test_an_experiments_own_blocks_are_held_out_whole(tmp_path):
    save_people(tmp_path, block=ORDER // 10)
    result = result_of(study_of_trials(split={"hold_out": "block"}), tmp_path)
    assert [row["fold"] for row in private_rows(tmp_path, person="1")] == ["1"] * 10 + ["2"] * 10
    assert "contiguous" not in result.design.description


def test_sessions_in_one_file_each_have_their_own_clock(tmp_path):
    save_people(tmp_path, session=ORDER // 10, onset=2.0 * (ORDER % 10))
    result = result_of(study_of_trials(split={"hold_out": "session"}), tmp_path)
    assert (result.cohort.counts["recordings"], result.design.folds) == (12, 2)


def test_one_stimulus_spelt_two_ways_is_held_out_once(tmp_path):
    rng = np.random.default_rng(0)
    cells = []
    for person, spelling in enumerate(["{}", "{}.0"] * 2):
        for clip in range(10):
            save_trials(tmp_path, f"{person}-{clip}", rhythm(rng, [0]))
            cells.append(f"{person},{clip},{spelling.format(clip)},{10 * clip}")
    (tmp_path / "people.csv").write_text("\n".join(["person,clip,video,rating", *cells]), encoding="utf-8")
    study = study_of_trials(
        recordings=WITH_TABLE | {"files": "p{person}-{clip}.npz"},
        trials={"targets": "rating"},
        split={"hold_out": ["person", "video"]},
        arms=[{"id": "same", "model": {"kind": "lookup", "by": "video"}}],
    )
    ratings = 10 * np.arange(10)
    others_mean = (ratings.sum() - ratings) / 9
    assert arm_of(result_of(study, tmp_path), "same").mae.mean == pytest.approx(
        abs(ratings - others_mean).mean()
    )


def test_groups_auroc_is_contrasted_between_conditions_with_other_folds(tmp_path):
    save_people(tmp_path)
    write_table(tmp_path, "group", "ababab")
    study = study_of_trials(
        recordings=WITH_TABLE,
        trials={"label": "group"},
        scoring={"metrics": "auroc"},
        conditions=[{"id": "two", "split": {"folds": 2}}, {"id": "three"}],
        contrasts=[{"arm": "bands@two", "minus": "bands@three"}],
    )
    result = result_of(study, tmp_path)
    two, three = (arm.auroc.mean for arm in result.arms)
    assert result.paired_contrasts["auroc"][0].mean_change == pytest.approx(two - three, abs=2e-6)
    bcipress.audit(study, tmp_path, root=tmp_path)


@pytest.mark.slow
def test_workers_read_the_relative_folder_that_is_meant_now(tmp_path, monkeypatch):
    means = []
    for name, strength in [("weak", 0), ("strong", 30)]:
        (tmp_path / name / "files").mkdir(parents=True)
        save_people(tmp_path / name / "files", strength=strength)
        monkeypatch.chdir(tmp_path / name)
        release = bcipress.evaluate(study_of_trials(), "files", jobs=2).release
        means.append(release.results["small"].arms[0].balanced_accuracy.mean)
    assert means[0] < 0.7 < 0.95 < means[1]


BALANCED = {"id": "bands", "features": BANDS, "model": {"kind": "ridge", "balanced": True}}
FILTERED_TIME = RIDGE | {"features": {"kind": "time"}, "steps": [{"kind": "demean"}]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"split": {"hold_out": ["person", "video"]}}, "has no video, so it cannot be kept to one side"),
        ({"split": {"hold_out": "block", "gap": 5}}, "gap needs every trial's onset"),
        ({"trials": {"targets": "age"}, "split": {"hold_out": "block"}}, "each person has one label"),
        ({"trials": {"targets": "age"}, "arms": [BALANCED]}, "continuous targets have none"),
        ({"arms": [FILTERED_TIME]}, "its steps would do nothing"),
        (
            {"trials": {"label": "group"}, "conditions": [{"id": "north", "test": {"site": "north"}}]},
            "all of the class 'b' are people who lack a condition",
        ),
    ],
)
def test_a_design_that_would_be_reported_untruly_stops(tmp_path, changes, message):
    save_people(tmp_path, video=np.where(ORDER < 2, np.nan, ORDER // 10))
    write_table(tmp_path, "age,group,site", [f"{20 + n},{['a,north', 'b,south'][n % 2]}" for n in range(6)])
    with pytest.raises(bcipress.InputError, match=message):
        result_of(study_of_trials(recordings=WITH_TABLE, **changes), tmp_path)


def test_a_side_column_cannot_take_the_place_of_a_trials_time(tmp_path):
    save_people(tmp_path)
    write_table(tmp_path, "onset", range(50, 56))
    with pytest.raises(bcipress.InputError, match="a column 'onset', which is the name of a trial's own"):
        result_of(study_of_trials(recordings=WITH_TABLE), tmp_path)


def test_an_audit_outlasts_new_wording_but_not_another_model(tmp_path):
    save_people(tmp_path, strength=40)
    result_of(study_of_trials(), tmp_path)
    bcipress.audit(study_of_trials(), tmp_path, root=tmp_path)
    for changes, is_audited in [({"label": "Bands"}, True), ({"model": {"kind": "lda"}}, False)]:
        assert (
            result_of(study_of_trials(arms=[RIDGE | changes]), tmp_path).arms[0].balanced_accuracy.mean == 1
        )
        saved = bcipress.load_release(tmp_path / "data/releases/small.json")
        assert (saved.results["small"].audit is not None) == is_audited


@pytest.mark.parametrize(("tune", "factor"), [({}, 1), ({"harmonics": [1, 2]}, 1 + 6 / 5)])
def test_a_decoder_with_no_training_shares_people_once_it_is_tuned(tmp_path, tune, factor):
    save_people(tmp_path, strength=2)
    arm = {"id": "cca", "model": {"kind": "cca", "frequencies": {"0": 7, "1": 10}}, "tune": tune}
    result = result_of(study_of_trials(arms=[arm], scoring={"shuffles": 5}), tmp_path)
    scores = [float(row["score"]) for row in private_rows(tmp_path, "scores.csv")]
    estimate = result.arms[0].balanced_accuracy
    expected = stats.t.interval(0.95, 5, np.mean(scores), stats.sem(scores) * factor**0.5)
    assert estimate.interval_95 == pytest.approx(expected, abs=1e-6)
    assert ("changes no prediction" in result.shuffle_design) == (estimate.shuffles is None) == (not tune)


def test_no_permutation_takes_a_class_from_a_training_or_test_set(tmp_path, monkeypatch):
    """Six people's two and three folds cross, so labels cannot stay within both."""
    save_people(tmp_path)
    write_table(tmp_path, "group", "aaabbb")
    study = study_of_trials(
        recordings=WITH_TABLE,
        trials={"label": "group"},
        scoring={"metrics": ["accuracy", "auroc"], "permutations": 600},
        conditions=[{"id": "two", "split": {"folds": 2}}, {"id": "three"}],
    )
    drawn, labels_of = [], Permuter.labels_of
    monkeypatch.setattr(Permuter, "labels_of", lambda *given: drawn.append(labels_of(*given)) or drawn[-1])
    result_of(study, tmp_path, jobs=1)

    counts = Counter(map(tuple, np.concatenate(drawn)[:, ::20].tolist()))
    allowed = {
        each
        for each in permutations([0, 0, 0, 1, 1, 1])
        if sum(each[::2]) == 1 and all(each[fold] != each[fold + 3] for fold in range(3))
    }
    assert set(counts) == allowed
    assert stats.chisquare(list(counts.values())).pvalue > 0.01
    assert bcipress.audit(study, tmp_path, root=tmp_path)


@pytest.mark.parametrize(("trials", "is_thin"), [(6, True), (8, False)])
def test_a_person_with_few_scored_trials_is_named_only_in_private(tmp_path, trials, is_thin):
    save_people(tmp_path, people=3, trials=40)
    save_trials(tmp_path, "zq", rhythm(np.random.default_rng(1), [0] * trials), label=np.arange(trials) % 2)
    notes = bcipress.evaluate(study_of_trials(), tmp_path, root=tmp_path).notes
    assert any("'zq' (6 trials)" in note for note in notes) == is_thin
    assert ("less than a fifth of the median" in published(tmp_path)) == is_thin
    assert "zq" not in published(tmp_path)


@pytest.mark.parametrize(
    ("hold_out", "inner"), [("person", "groups of people"), ("session", "blocks of consecutive trials")]
)
def test_the_inner_folds_are_described_as_they_were(tmp_path, hold_out, inner):
    save_people(tmp_path, people=3, session=ORDER // 10)
    study = study_of_trials(split={"hold_out": hold_out}, arms=[RIDGE | {"tune": {"alpha": [1, 2]}}])
    assert result_of(study, tmp_path).arms[0].description.endswith(f"These were up to five {inner}.")


def test_a_file_given_as_the_data_folder_is_called_a_file(tmp_path):
    save_people(tmp_path, people=1)
    with pytest.raises(bcipress.InputError, match=r"this is a file\. Give the folder"):
        bcipress.evaluate(study_of_trials(), tmp_path / "p1.npz", root=tmp_path)
