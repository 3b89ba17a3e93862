from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pydantic import TypeAdapter
from scipy import signal

from bcipress import InputError
from bcipress.evaluation.signals.cutting import cut
from bcipress.evaluation.signals.recording import Recording
from bcipress.evaluation.signals.steps import RecordingStep
from bcipress.evaluation.signals.trials import Trials

NOISE = np.random.default_rng(0).normal(0, 10, (2, 2000))
CLOCK = np.tile(np.arange(2000.0), (2, 1))


def recording_of(signals, onsets=(2, 6, 10, 14), events=None, duration=0.0, **more):
    table = {
        "onset": np.array(onsets, float),
        "duration": duration,
        "event": events or list("abab")[: len(onsets)],
    }
    return Recording(signals, 100, ("C3", "C4"), pl.DataFrame(table), **more)


def trials_of(recording, over=(), fields=None, **trials):
    steps = TypeAdapter(list[RecordingStep]).validate_python(over)
    batches = []
    settings = Trials(**{"label": "event", **trials})
    kept = cut(recording, {"person": "1", **(fields or {})}, settings, steps, batches.append)
    return kept, [window for batch in batches for window in batch.signals]


def test_onset_and_window_are_rounded_apart():
    _, windows = trials_of(recording_of(CLOCK, [1.004]), window=[0.004, 0.1])
    assert windows[0][0].tolist() == list(range(100, 110))


def test_windows_follow_one_another_within_a_span():
    kept, windows = trials_of(
        recording_of(CLOCK), fields={"part": "1"}, label="part", span=[15, 25], length=2, stride=1.5
    )
    assert [window[0, 0] for window in windows] == [1500, 1650, 1800]
    assert kept.exclusions == {"windows that do not fit in the recording": 3}


def test_windows_tile_each_event():
    kept, windows = trials_of(recording_of(CLOCK, [2, 10, 16], duration=[2.5, 3.0, 0.5]), length=1)
    assert [window[0, 0] for window in windows] == [200, 300, 1000, 1100, 1200]
    assert kept.rows.columns["event"].to_list() == list("aabbb")
    assert kept.exclusions == {"events shorter than one window": 1}


def test_events_of_unequal_length_are_whole_trials():
    _, windows = trials_of(recording_of(CLOCK, [2, 10], duration=[2.5, 3.0]))
    assert [(window[0, 0], window.shape[1]) for window in windows] == [(200, 250), (1000, 300)]


def test_whatever_is_left_out_is_counted_once():
    signals = NOISE.copy()
    signals[0, 1350], signals[1, 1550] = 900, np.nan
    onsets = [0, 3, 5, 7, 7, 9, 9, 11, 13, 15, 17, 19.5, np.nan, 4, 4.5]
    recording = recording_of(
        signals, onsets, [*"aaaabaaaaabaa", "rest", "n/a"], bad_spans=[(3.9, 4.2)], boundaries=[5.5, 11, 18]
    )
    warm_up = {"kind": "filter", "lowpass": 45, "causal": True, "warm_up": 1}
    kept, windows = trials_of(recording, [warm_up], window=[0, 1], classes={"A": "a", "B": "b"}, reject=300)

    assert kept.rows.columns["onset"].to_list() == [9, 11, 17]
    assert np.isfinite(windows).all()
    assert kept.exclusions == {
        "events with no label": 1,
        "events of no listed class": 1,
        "events with no onset": 1,
        "events quarantined for contradictory labels": 2,
        "repeated events": 1,
        "windows that do not fit in the recording": 1,
        "windows within the filter’s warm-up": 1,
        "windows across a boundary": 1,
        "windows that touch a bad span": 1,
        "windows with non-finite samples": 1,
        "windows over 300 µV peak to peak": 1,
    }
    assert kept.exclusions.total() + len(windows) == len(onsets)


def test_a_causal_filter_sees_no_later_sample_and_a_zero_phase_one_does():
    changed = np.where(CLOCK < 300, NOISE, 0)
    for causal in (True, False):
        step = {"kind": "filter", "band": [8, 30], "causal": causal}
        first, second = (
            trials_of(recording_of(each, [2]), [step], window=[0, 1])[1] for each in (NOISE, changed)
        )
        assert np.array_equal(first, second) == causal


@pytest.mark.parametrize(
    ("step", "stopped", "passed"),
    [
        ({"kind": "notch", "hz": 25}, 25, 10),
        ({"kind": "filter", "highpass": 20}, 3, 40),
        ({"kind": "filter", "lowpass": 10}, 40, 2),
        ({"kind": "filter", "band": [8, 13]}, 30, 10),
    ],
)
def test_a_zero_phase_filter_stops_one_tone_and_leaves_another_in_place(step, stopped, passed):
    tones = np.sin(2 * np.pi * np.array([[stopped], [passed]]) * CLOCK / 100)
    _, (window,) = trials_of(recording_of(tones, [10]), [step], window=[0, 1])
    np.testing.assert_allclose(window, [np.zeros(100), tones[1, 1000:1100]], atol=0.01)


def test_a_resampled_recording_is_cut_at_its_new_rate():
    kept, (window,) = trials_of(recording_of(NOISE, [2]), [{"kind": "resample", "hz": 40}], window=[0.5, 1.5])
    assert kept.hz == 40
    np.testing.assert_allclose(window, signal.resample_poly(NOISE, 2, 5, axis=1)[:, 100:140])


def test_baseline_and_crop_count_from_the_event():
    steps = [{"kind": "baseline", "window": [-0.2, 0]}, {"kind": "crop", "window": [0, 0.5]}]
    _, (window,) = trials_of(recording_of(NOISE, [2]), window=[-0.5, 1], steps=steps)
    np.testing.assert_allclose(window, NOISE[:, 200:250] - NOISE[:, 180:200].mean(1, keepdims=True))


def test_masks_look_at_the_samples_before_any_filter():
    signals = NOISE.copy()
    signals[0, 200:300], signals[1, 650], signals[0, 1050] = 7, np.inf, -100
    recording = recording_of(signals, rails=np.array([[-99.0, 99], [-99, 99]]))
    for rules, available in [
        (["constant", "non_finite"], [1, 1, 2, 2]),
        (["non_finite", "rail"], [2, 1, 1, 2]),
    ]:
        kept, windows = trials_of(recording, [{"kind": "filter", "band": [1, 30]}], window=[0, 1], mask=rules)
        assert kept.rows.mask_counts["Available"].to_list() == available
        assert np.isfinite(windows).all()
    with pytest.raises(InputError, match="no digital limits"):
        trials_of(replace(recording, rails=None), window=[0, 1], mask="rail")


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ({}, "have no duration"),
        ({"label": "evnt", "window": [0, 1]}, "no column 'evnt'. Did you mean 'event'"),
        ({"window": [0, 1], "steps": [{"kind": "baseline", "window": [-0.2, 0]}]}, "not within the trials"),
        ({"window": [0, 1], "steps": [{"kind": "filter", "band": [1, 60]}]}, "at 100 Hz"),
    ],
)
def test_a_window_that_cannot_be_made_says_why(trials, message):
    with pytest.raises(InputError, match=message):
        trials_of(recording_of(NOISE), **trials)
