import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress import InputError
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.splits.leakage import near_in_time
from small_studies import (
    BANDS,
    RIDGE,
    private_rows,
    result_of,
    rhythm,
    save_people,
    save_trials,
    simulation,
    study_of_trials,
)


def test_a_held_out_persons_labels_never_reach_their_predictions(tmp_path):
    models = [{"kind": "ridge", "balanced": True}, {"kind": "logistic", "balanced": True}, {"kind": "lda"}]
    arms = [{"id": model["kind"], "features": BANDS, "model": model} for model in models]
    study = study_of_trials(
        arms=[*arms, {"id": "prior", "model": {"kind": "prior"}}], scoring={"shuffles": 3}
    )
    runs = []
    for name in ("before", "after"):
        (root := tmp_path / name).mkdir()
        save_people(root)
        if name == "after":
            save_trials(root, 1, np.load(root / "p1.npz")["signals"], label=(np.arange(20) < 4).astype(int))
        result_of(study, root)
        runs.append(PrivateRun.of(root, "small").unseal())

    for before, after in zip(*runs, strict=True):
        np.testing.assert_array_equal(before.scores[:, :20], after.scores[:, :20])
        assert not np.array_equal(before.scores[:, 20:], after.scores[:, 20:])


def test_the_same_recording_under_two_people_stops_the_run(tmp_path):
    save_people(tmp_path)
    shutil.copy(tmp_path / "p2.npz", tmp_path / "p9.npz")
    with pytest.raises(InputError, match=r"p2\.npz and .*p9\.npz hold the same signals") as raised:
        result_of(study_of_trials(), tmp_path)
    assert len(raised.value.problems) == 1


def test_one_person_under_two_spellings_stops_the_run(tmp_path):
    save_people(tmp_path)
    (tmp_path / "p6.npz").rename(tmp_path / "p01.npz")
    with pytest.raises(InputError, match="'01' and '1' look like one person"):
        result_of(study_of_trials(), tmp_path)


def test_a_session_saved_twice_stops_a_within_person_run(tmp_path):
    signals = np.tile(rhythm(np.random.default_rng(0), [0, 8] * 5), (2, 1, 1))
    save_trials(tmp_path, 1, signals, label=[0, 1] * 10, session=[1] * 10 + [2] * 10)
    with pytest.raises(InputError, match="the same signals are also held out"):
        result_of(study_of_trials(split={"hold_out": "session"}), tmp_path)


@pytest.mark.parametrize("column", ["label", "hand"])
def test_the_label_among_the_features_stops_the_run(tmp_path, column):
    save_people(tmp_path, hand=["left", "right"] * 10)
    cheat = {
        "id": "cheat",
        "features": {"kind": "columns", "names": ["position", column]},
        "model": {"kind": "ridge"},
    }
    with pytest.raises(InputError, match=f"the column '{column}' holds the answer"):
        result_of(study_of_trials(arms=[RIDGE, cheat]), tmp_path)


def test_windows_that_overlap_across_a_split_stop_the_run_until_a_gap_parts_them(tmp_path):
    study = simulation(people=2, trials=40, split={"hold_out": "block", "folds": 4})
    study["trials"] = {"window": [0, 3.5], "label": "event"}
    with pytest.raises(InputError, match="windows overlap"):
        result_of(study, tmp_path)

    study["split"]["gap"] = 1
    assert "at least 1 s apart" in result_of(study, tmp_path).design.description
    assert len(private_rows(tmp_path, arm="bands")) == 2 * 39


@given(seed=st.integers(0, 999), gap=st.sampled_from([0, 1, 5]))
def test_nearness_agrees_with_checking_every_pair(seed, gap):
    rng = np.random.default_rng(seed)
    start, recording = rng.integers(-5, 40, 30).astype(float), rng.integers(3, size=30)
    stop = start + rng.integers(1, 9, 30)
    trials = SimpleNamespace(start=start, stop=stop, recording=recording)
    train, test = np.split(rng.permutation(30), [24])

    expected = [
        any(
            recording[a] == recording[b] and start[a] < stop[b] + gap and start[b] < stop[a] + gap
            for b in test
        )
        for a in train
    ]
    assert near_in_time(trials, train, test, gap).tolist() == expected
