"""Thresholds, windows within cut trials, selections by number, and what is lost on the way."""

import tracemalloc

import numpy as np
import polars as pl
import pytest

from bcipress.evaluation.signals import cutting
from bcipress.evaluation.signals.cutting import cut
from bcipress.evaluation.signals.losses import heavy_losses, lost_by_class
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.signals.reduction import Reduced
from bcipress.evaluation.signals.trials import Trials
from small_studies import HZ, private_rows, result_of, rhythm, save_people, save_trials, study_of_trials

NOISE = np.random.default_rng(0).normal(0, 10, (6, 2, 400))
RATINGS = ["1.5", "5", "5.01", "9", None, "2"]


def windows_of(recording, person="1", **trials):
    pieces = []
    kept = cut(recording, {"person": person}, Trials(**trials), [], pieces.append)
    return kept, np.concatenate([piece.signals for piece in pieces])


def rated(signals=NOISE):
    return Recording(signals, 100, ("C3", "C4"), pl.DataFrame({"valence": RATINGS}), start=-1)


def test_a_threshold_divides_ratings_and_a_tie_is_low():
    keys = {"label": "valence", "threshold": 5, "classes": {"sad": "low", "glad": "high"}}
    kept, _ = windows_of(rated(), **keys)
    assert Trials(**keys).class_names(kept.rows.columns).to_list() == ["sad", "sad", "glad", "glad", "sad"]
    assert kept.notes == ("A trial counted as high if its valence was above 5, and otherwise as low.",)


def test_windows_within_a_cut_trial_are_of_one_event(monkeypatch, refusal):
    monkeypatch.setattr(cutting, "PIECE", 700)
    kept, windows = windows_of(rated(), targets="valence", span=[0, 3], length=1.5, stride=0.7)
    trials = np.repeat([0, 1, 2, 3, 5], 3)
    assert kept.rows.event.tolist() == trials.tolist()
    expected = [NOISE[trial, :, at : at + 150] for trial, at in zip(trials, [100, 170, 240] * 5, strict=True)]
    np.testing.assert_array_equal(windows, expected)
    assert "not within the trials" in refusal(windows_of, rated(), targets="valence", span=[0, 4], length=1)


def test_a_continuous_label_asks_for_a_threshold_and_then_runs(tmp_path, refusal):
    rng = np.random.default_rng(0)
    for person in (1, 2, 3):
        rating = rng.permutation(np.linspace(1.1, 8.9, 12) + rng.uniform(-0.1, 0.1, 12)).round(2)
        save_trials(tmp_path, person, rhythm(rng, 20 * (rating > 5), samples=4 * HZ), label=rating)
    assert "looks continuous" in (message := refusal(result_of, study_of_trials(), tmp_path))
    assert "`threshold = 5`" in message
    result = result_of(study_of_trials(trials={"label": "label", "threshold": 5, "length": 1}), tmp_path)
    assert (result.cohort.trials, result.arms[0].balanced_accuracy.mean) == (144, 1)


def test_overlapping_windows_are_never_held_at_once(monkeypatch):
    monkeypatch.setattr(cutting, "PIECE", 50_000)
    recording, sizes = (
        Recording(np.random.default_rng(0).normal(0, 10, (8, 6000)), 100, tuple("abcdefgh")),
        [],
    )
    trials = Trials(label="part", length=4, stride=0.05)
    tracemalloc.start()
    cut(recording, {"person": "1", "part": "a"}, trials, [], lambda piece: sizes.append(piece.signals.nbytes))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(sizes) == 1121 * 8 * 400 * 8
    assert peak < sum(sizes) / 8


@pytest.mark.parametrize(
    ("selection", "people", "trials"),
    [
        ({"drop": {"recording": 1}}, "134", 60),
        ({"keep": {"recording": {"from": 1}, "position": {"to": 8}}}, "234", 24),
    ],
)
def test_keep_and_drop_take_the_numbered_columns(tmp_path, selection, people, trials):
    save_people(tmp_path, people=4, strength=30)
    result = result_of(study_of_trials(trials={"label": "label", **selection}), tmp_path)
    assert {row["person"] for row in private_rows(tmp_path)} == set(people)
    assert (result.cohort.trials, sum(result.cohort.exclusions.values())) == (trials, 80 - trials)
    assert result.arms[0].balanced_accuracy.mean > 0.9


def test_losses_are_counted_by_class_and_a_person_who_loses_most_is_named():
    recordings = []
    for person, loud in (("7", [0, 1, 2]), ("8", [0])):
        signals = NOISE.copy()
        signals[loud] *= 100
        kept, _ = windows_of(rated(signals), person, label="valence", threshold=5, reject=500)
        recordings.append(Reduced(None, kept, {}, {}))
    assert lost_by_class(recordings, ["low", "high"]) == {"low": 3, "high": 1}
    [line] = heavy_losses(recordings)
    assert line.startswith("Person '7' lost 3 of 5 trials")
