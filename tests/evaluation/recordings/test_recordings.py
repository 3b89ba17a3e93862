"""Channels, units, events and tables, whatever the format."""

import pickle

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.evaluation.recordings.epochs import entries_from_epochs
from bcipress.evaluation.recordings.events import Events
from bcipress.evaluation.recordings.files import Recordings
from signal_files import CHANNELS, EVENTS, HZ, SAMPLES, save, signals, simulated_raw, write_edf

ARRAYS = {"hz": HZ, "channels": CHANNELS}
FITTING = {
    "trials": {"label": "event"},
    "arms": [{"id": "a", "features": {"kind": "amplitude", "bins": 4}, "model": {"kind": "ridge"}}],
}


def read(folder, files="{person}.edf", **settings):
    return Recordings(files=files, **settings).entries(folder)[0].read()


def named(folder, *names):
    write_edf(folder / "1.edf", [(name, signals(seed)[1]) for seed, name in enumerate(names)])
    return folder


def test_without_channels_the_eeg_is_read_in_an_order_of_its_own(tmp_path):
    named(tmp_path, "EEG Fp2-REF", "ECG ECG", "C10.", "VEOG", "Status", "EXG1", "c3..", "EMG chin", "ECoG 1")
    recording = read(tmp_path)
    assert recording.channels == ("c3", "C10", "ECoG 1", "Fp2")
    np.testing.assert_allclose(recording.signals[0], signals(6)[1], atol=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"channels": ["Fp3"]}, "there is no channel 'Fp3'. Did you mean 'Fp1'?"),
        ({"channels": ["C3"]}, "2 channels are called 'C3'"),
        ({"channels": ["Fp1", "trigger"]}, "leakage: 'trigger' is a stimulus channel"),
        ({"channels": ["Fp1", "Cue"], "events": {"channel": "Cue"}}, "leakage: 'Cue'"),
    ],
)
def test_a_channel_that_is_missing_doubled_or_a_stimulus_stops_the_run(tmp_path, refusal, settings, message):
    assert message in refusal(read, named(tmp_path, "Fp1", "C3", "EEG C3", "Trigger", "Cue"), **settings)


@pytest.mark.parametrize(
    ("header", "factor", "truly"), [("", 1, "uV"), ("mV", 1, "uV"), ("uV", 1e-3, "mV"), ("uV", 1e-6, "V")]
)
def test_an_amplitude_that_cannot_be_microvolts_says_which_unit_to_declare(
    tmp_path, refusal, header, factor, truly
):
    write_edf(tmp_path / "1.edf", [("C3", signals()[1] * factor)], header, 500 * factor)
    assert f'unit = "{truly}"' in refusal(read, tmp_path)
    np.testing.assert_allclose(read(tmp_path, unit=truly).signals[0], signals()[1], atol=0.02)
    np.testing.assert_allclose(read(tmp_path, unit="arbitrary").signals[0] / factor, signals()[1], atol=0.02)


@pytest.mark.parametrize(("header", "factor"), [("UV", 1), ("mV", 1e-3), ("nV", 1e3), ("V", 1e-6)])
def test_a_header_s_own_unit_is_obeyed(tmp_path, header, factor):
    write_edf(tmp_path / "1.edf", [("C3", signals()[1] * factor)], header, 500 * factor)
    np.testing.assert_allclose(read(tmp_path).signals[0], signals()[1], atol=0.02)


def test_offsets_drift_and_dead_channels_are_no_reason_to_stop(tmp_path):
    drifting = signals()[1] + np.linspace(20_000, 40_000, 22 * HZ)
    dead = [(f"P{number}", np.full(22 * HZ, level)) for number, level in enumerate([0, 0, 262_144, -262_144])]
    write_edf(tmp_path / "1.bdf", [("C3", drifting), *dead], limit=262_144)
    np.testing.assert_allclose(read(tmp_path, "{person}.bdf").signals[0], drifting, atol=0.04)


@given(st.lists(st.integers(0, 4), min_size=2, max_size=30), st.booleans())
def test_a_stimulus_channel_gives_the_events_that_mne_finds(levels, every_change):
    levels = np.array([0, *levels, 0], float)
    raw = mne.io.RawArray(levels[None], mne.create_info(["STI"], 1, "stim"), verbose="error")
    expected = mne.find_events(
        raw, consecutive=every_change or "increasing", shortest_event=1, verbose="error"
    )
    found = Events(every_change=every_change).on_channel(levels, 1)
    assert found["onset", "event"].rows() == [(at, str(code)) for at, _, code in expected]


def test_a_channel_that_never_rests_gives_an_event_at_each_change():
    found = Events(mask=0xFF).on_channel(np.array([2, 2, 3, 1, 1, 2]) + 0xFF00, 1)
    assert found.rows() == [(2, 1, "3"), (3, 2, "1"), (5, 1, "2")]


def test_bad_spans_and_boundaries_are_counted_from_the_first_sample(tmp_path):
    notes = mne.Annotations(
        [2, 5, 9, 9, 11], [1.5, 0, 0, 0, 0], ["bad blink", "go", "BAD boundary", "EDGE boundary", "boundary"]
    )
    save(simulated_raw(first_samp=700).set_annotations(notes), tmp_path / "1.fif")
    recording = read(tmp_path, "{person}.fif")
    assert (recording.bad_spans, recording.boundaries) == ([(2, 3.5)], [9, 11])
    assert recording.events.rows() == [(5, 0, "go")]


def test_onsets_in_samples_need_their_origin_where_mne_has_its_own(tmp_path, refusal):
    save(simulated_raw(first_samp=700), tmp_path / "1.fif")
    (tmp_path / "1.csv").write_text("Sample;Code;Rating\n837;bad;3,5\nn/a;2;4\n")
    events = {"table": "{person}.csv", "columns": {"onset": "sample"}, "unit": "samples"}
    assert "two readings" in refusal(read, tmp_path, "{person}.fif", events=events)
    for first, onset in [("first_samp", 1.37), (1, 8.36)]:
        found = read(tmp_path, "{person}.fif", events=events | {"first_sample": first}).events
        assert found["onset", "event", "rating"].rows() == [
            (pytest.approx(onset), "bad", "3.5"),
            (None, "2", "4"),
        ]


def test_samples_that_are_taken_for_seconds_stop_the_run(tmp_path, refusal):
    (named(tmp_path, "C3") / "1.csv").write_text("onset,event\n20,a\n300,b\n600,a\n")
    assert "2 of the 3 events" in refusal(read, tmp_path, events={"table": "{person}.csv"})


@pytest.mark.parametrize("name", ["sub-1_mine-too_eeg.edf", "sub-1_clean.edf"])
def test_folders_that_only_look_like_bids_are_read_as_they_are(tmp_path, name):
    save(simulated_raw(), tmp_path / "sub-1" / "eeg" / name)
    assert read(tmp_path, "sub-{person}/eeg/*.edf").events["event"].to_list() == EVENTS


def test_adding_a_person_to_shared_tables_changes_nobody_else(tmp_path, refusal):
    source = Recordings(
        files="S{person}.npy", arrays=ARRAYS, events={"table": "events.csv"}, tables="people.csv"
    )

    def entries(people):
        for person in people:
            np.save(tmp_path / f"S0{person}.npy", signals(person))
        (tmp_path / "events.csv").write_text(
            "subject,onset,type\n" + "".join(f"{n},{n},go\n" for n in people)
        )
        (tmp_path / "people.csv").write_text(
            "participant_id,Group\n" + "".join(f"sub-0{n},g{n}\n" for n in people)
        )
        return source.entries(tmp_path)

    two, three = entries([1, 2]), entries([1, 2, 3])
    assert [entry.fingerprint for entry in two] == [entry.fingerprint for entry in three[:2]]
    assert three[2].fields == {"person": "03", "group": "g3"}
    assert three[2].read().events["onset"].to_list() == [3]
    assert "there is no row for person '03'" in refusal(entries, [1, 2])


def test_a_side_table_must_match_each_recording_once(tmp_path, refusal):
    named(tmp_path, "C3")
    (tmp_path / "side.csv").write_text("person,group\n1,a\n1,b\n")
    assert "side.csv:3: this is a second row for person '1'" in refusal(read, tmp_path, tables="side.csv")
    (tmp_path / "side.csv").write_text("who,group\n1,a\n")
    assert "is a field of `files` (person)" in refusal(read, tmp_path, tables="side.csv")


def test_a_recording_without_its_events_table_is_named(tmp_path, refusal):
    (named(tmp_path, "C3") / "2.csv").write_text("onset\n1\n")
    assert "1.edf: no table of events matches" in refusal(read, tmp_path, events={"table": "{person}.csv"})


def everyone():
    trials = np.array([signals(seed)[:, at : at + HZ] for seed in range(5) for at in SAMPLES])
    trials[::2, 1] += 6
    return trials, pd.DataFrame({"subject": np.repeat(list("abcde"), 8), "event": EVENTS * 5})


def test_arrays_a_trial_table_and_epochs_give_one_result(tmp_path, evaluate):
    trials, table = everyone()
    columns = {name: values.to_numpy().astype(str) for name, values in table.items()}
    np.savez(tmp_path / "all.npz", X=trials, sfreq=HZ, ch_names=CHANNELS, **columns)
    np.save(tmp_path / "all.npy", trials.swapaxes(1, 2) / 1000)
    table.to_csv(tmp_path / "all.csv")
    epochs = mne.EpochsArray(
        trials / 1e6, mne.create_info(CHANNELS, HZ, "eeg"), metadata=table, verbose="error"
    )

    results = [
        evaluate(recordings={"files": "all.npz"}, **FITTING),
        evaluate(
            recordings={"files": "all.npy", "arrays": ARRAYS, "unit": "mV", "events": {"table": "all.csv"}},
            **FITTING,
        ),
        evaluate(epochs=epochs, **FITTING),
        evaluate(epochs=[epochs[:12], epochs[12:]], recordings={"channels": CHANNELS}, **FITTING),
    ]
    assert {(each.cohort.people, each.cohort.trials) for each in results} == {(5, 40)}
    [mean] = {each.arms[0].balanced_accuracy.mean for each in results}
    assert mean > 0.9
    np.testing.assert_array_equal(epochs.get_data(), trials / 1e6)


def test_arrays_that_do_not_explain_themselves_are_refused(tmp_path, refusal):
    trials, table = everyone()
    np.savez(tmp_path / "a.npz", X=trials)
    table[1:].to_csv(tmp_path / "a.csv")
    assert "does not give its rate" in refusal(read, tmp_path, "a.npz")
    assert "nothing says whose it is" in refusal(read, tmp_path, "a.npz", arrays=ARRAYS)
    assert "2 channels are named" in refusal(
        read, tmp_path, "a.npz", arrays={"hz": HZ, "channels": ["C3", "C4"]}
    )
    assert "40 trials, and its table has 39" in refusal(
        read, tmp_path, "a.npz", arrays=ARRAYS, events={"table": "a.csv"}
    )
    np.savez(tmp_path / "a.npz", X=trials, fs=250)
    assert "the file gives hz as 250" in refusal(read, tmp_path, "a.npz", arrays=ARRAYS)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path, refusal):
    np.savez(tmp_path / "1.npz", X=signals(), y=np.array([Trap(tmp_path / "ran")]))
    assert "Python objects" in refusal(read, tmp_path, "{person}.npz", arrays=ARRAYS)
    (tmp_path / "2.dat").write_bytes(pickle.dumps({"data": Trap(tmp_path / "ran")}, 2))
    assert "Python pickle" in refusal(read, tmp_path, "{person}.dat")
    assert not (tmp_path / "ran").exists()


def test_epochs_need_their_people(refusal):
    epochs = mne.Epochs(simulated_raw(), tmin=0, tmax=0.5, baseline=None, verbose="error")
    assert "`person` or `subject`" in refusal(entries_from_epochs, epochs, None)
    assert "it is RawArray" in refusal(entries_from_epochs, simulated_raw(), None)
    assert not epochs.preload


@pytest.mark.slow
def test_a_moabb_dataset_is_read_by_name(evaluate, need, refusal):
    fake = need("moabb.datasets").FakeDataset
    from bcipress.evaluation.recordings.moabb_datasets import Moabb

    options = {
        "event_list": ["left", "right"],
        "n_subjects": 4,
        "n_runs": 1,
        "duration": 30,
        "n_events": 8,
        "seed": 3,
    }
    source = {"dataset": "FakeDataset", "people": [1, 2, 4], "options": options}
    entry = Moabb(**source).entries(None)[-1]
    raw = fake(**options).get_data([4])[4]["1"]["0"]
    assert entry.fields == {"person": "4", "session": "1", "run": "0"}
    np.testing.assert_allclose(entry.read().signals, raw.get_data(["C3", "C4", "Cz"]) * 1e6)
    assert entry.read().events["onset"].to_list() == pytest.approx(mne.find_events(raw)[:, 0] / 128, abs=1e-5)

    result = evaluate(moabb=source, **FITTING | {"trials": {"label": "event", "window": [0, 2]}})
    assert (result.cohort.people, result.cohort.trials) == (3, 48)
    assert '"origin": "simulated"' in (evaluate.root / "data/releases/study.json").read_text(encoding="utf-8")
    assert "Did you mean 'BNCI2014_001'" in refusal(Moabb(dataset="BNCI2014_01").entries, None)
    assert "has no subject 9" in refusal(Moabb(**source | {"people": 9}).entries, None)
