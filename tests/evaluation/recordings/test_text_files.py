"""Signals as text: their samples, their rate, their gaps and their markers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.evaluation.recordings import text_layout
from bcipress.evaluation.recordings.clock import Clock
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.signals.cutting import cut
from bcipress.evaluation.signals.trials import Trials
from signal_files import CHANNELS, HZ, SAMPLES, SPIKE, signals, text_columns, write_text


def read(path, **settings):
    [entry] = Recordings(files="{person:1}" + path.name[1:], **settings).entries(path.parent)
    return entry.read()


def assert_clean(path, events=("1", "2"), **settings):
    recording = read(path, channels=CHANNELS, **settings)
    assert (recording.hz, recording.boundaries) == (HZ, [])
    np.testing.assert_array_equal(recording.signals, signals().round(3))
    assert recording.events["onset", "event"].rows() == list(zip(SAMPLES / HZ, events * 4, strict=True))


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"separator": ", "},
        {"separator": " "},
        {"separator": ";", "decimal": ","},
        {"separator": "\t", "decimal": ",", "encoding": "utf-16", "newline": "\r\n"},
        {"separator": "|", "encoding": "utf-8-sig", "newline": "\r"},
        {"opening": "Zoë’s recording\n2024\n\n", "encoding": "cp1252"},
        {"opening": "%OpenBCI Raw EXG Data\n%Sample Rate = 100 Hz\n"},
        {"opening": "Sampling rate;100\n", "separator": ";"},
    ],
)
def test_a_file_gives_the_same_samples_however_it_was_saved(tmp_path, monkeypatch, form):
    monkeypatch.setattr(text_layout, "_BLOCK", 20_000)
    assert_clean(write_text(tmp_path / "1.csv", text_columns(), **form))


def test_quotes_blank_lines_and_words_as_markers_are_read(tmp_path):
    table = pd.DataFrame(text_columns())
    table["Marker0"] = table["Marker0"].map({0: "", 1: "left, hand", 2: "右"})
    (tmp_path / "1.csv").write_text(table.to_csv(decimal=",").replace("\n", "\n\n", 3), encoding="utf-8")
    assert_clean(tmp_path / "1.csv", ("left, hand", "右"))


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("Time (ms)", np.arange(2200) * 10),
        ("Timestamp", 1_500_000_000_000 + np.arange(2200) * 10),
        ("time", np.arange(2200) * 10_000),
        ("TimeStamp", pd.date_range("2024-01-31 23:59:50", periods=2200, freq="10ms").strftime("%F %T.%f")),
    ],
)
def test_timestamps_of_any_unit_give_the_rate_and_the_method_says_so(tmp_path, name, times):
    columns = text_columns()
    del columns["timestamps"]
    assert_clean(path := write_text(tmp_path / "1.csv", {name: times, **columns}))
    assert "The sampling rate, 100 Hz, was taken from the timestamps." in read(path).notes
    assert not any("timestamps." in note for note in read(path, arrays={"hz": HZ}, channels="C3").notes)


def test_a_row_of_units_below_the_header_is_obeyed(tmp_path):
    columns = text_columns() | {"Cz": signals()[1] / 1000}
    header, rows = write_text(tmp_path / "1.csv", columns).read_text().split("\n", 1)
    (tmp_path / "1.csv").write_text(f"{header}\n[s],[µV],[mV],[uV],\n{rows}", encoding="utf-8")
    np.testing.assert_allclose(read(tmp_path / "1.csv", channels=CHANNELS).signals, signals(), atol=1e-3)


def test_a_rate_must_be_given_once_and_agree_with_the_timestamps(tmp_path, refusal):
    columns = text_columns()
    path = write_text(tmp_path / "1.csv", columns)
    assert "advance at 100 Hz" in refusal(read, path, arrays={"hz": 102.4})
    columns["timestamps"] = np.arange(2200)
    assert "does not give its rate" in refusal(read, write_text(path, columns))
    assert_clean(path, arrays={"hz": HZ})
    path.write_text(path.read_text().partition("\n")[2])
    assert "no header names its 5 columns" in refusal(read, path)
    assert_clean(path, arrays={"hz": HZ, "channels": ["index", *CHANNELS, "marker"]})


def test_no_window_crosses_a_gap_and_a_table_s_onsets_are_placed_by_the_clock(tmp_path):
    path = write_text(tmp_path / "1.csv", text_columns(lost=range(420, 500)))
    assert read(path).boundaries == [4.2]
    for origin in (0, 1.5e9):
        onsets = origin + np.append(SAMPLES, 450) / HZ
        write_text(tmp_path / "events.txt", {"onset": onsets, "event": [*"ababababa"]})
        recording, pieces = read(path, events={"table": "events.txt"}), []
        kept = cut(recording, {"person": "1"}, Trials(label="event", window=(0, 1)), [], pieces.append)
        assert kept.exclusions == {"events with no onset": 1, "windows across a boundary": 1}
        assert pieces[0].signals[:, 0, 0].tolist() == [SPIKE] * 7


def test_a_counter_shows_a_loss_that_bursts_of_timestamps_hide(tmp_path):
    columns = text_columns(lost=[700, 701]) | {"Sample Index": np.delete(np.arange(2200) % 256, [700, 701])}
    columns["timestamps"] = np.ceil(columns["timestamps"] * 2) / 2
    assert read(write_text(tmp_path / "1.txt", columns)).boundaries == [7]


@given(
    st.sampled_from([128, 200, 250, 256, 500, 1000]),
    st.sampled_from([1, 12, 32]),
    st.sampled_from([0, 0.005, 0.03]),
    st.lists(st.integers(1, 9), unique=True, max_size=3),
    st.booleans(),
)
def test_jitter_is_no_gap_and_a_longer_loss_is_one(hz, packet, jitter, places, stated):
    samples = 60 * hz // packet * packet
    delays = np.random.default_rng(0).uniform(0, jitter, samples // packet).repeat(packet)
    gaps = sorted(6 * hz * place // packet * packet for place in places)
    lost = (2.5 * jitter + 2 / hz) * np.searchsorted(gaps, np.arange(samples), side="right")
    clock = Clock.of(
        (1.5e9 + np.arange(samples) / hz * 1.0001 + delays + lost).round(3), hz if stated else None
    )
    assert (clock.hz, clock.gaps.tolist()) == (hz, gaps)


def test_a_loss_in_every_second_does_not_pass_for_a_lower_rate():
    kept = np.flatnonzero(np.arange(256 * 30) % 256 >= 12)
    clock = Clock.of((kept / 256).round(3), None)
    assert (clock.hz, len(clock.gaps)) == (256, 29)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1500000003.0,1.5,oops,2.5,0", "on line 302, Cz is 'oops'"),
        ("1500000003.0,1,5,2,5,3,5,0", "line 302 has 8 cells"),
        ("1500000003.0,1.5", "line 302 has 2 cells"),
        (",1.5,2.5,3.5,0", "its sample 301 has no timestamp"),
        ("timestamps,C3,Cz,C4,Marker0", "on line 302"),
    ],
)
def test_a_damaged_row_is_refused_with_its_line(tmp_path, refusal, monkeypatch, line, message):
    monkeypatch.setattr(text_layout, "_BLOCK", 5000)
    lines = write_text(tmp_path / "1.csv", text_columns()).read_text().splitlines()
    (tmp_path / "1.csv").write_text("\n".join([*lines[:301], line, *lines[302:]]))
    assert message in refusal(read, tmp_path / "1.csv")


def test_an_emotiv_export_gives_its_electrodes_and_its_marker_values(tmp_path):
    plain, rng = text_columns(), np.random.default_rng(1)
    columns = {
        "Timestamp": plain["timestamps"],
        "EEG.Counter": np.arange(2200) % HZ,
        **{f"EEG.{name}": plain[name] for name in CHANNELS},
        **{
            name: rng.normal(0, 9, 2200).round(2)
            for name in ("EEG.RawCq", "CQ.C3", "CQ.C4", "MOT.Q0", "MOT.Q1")
        },
        "MarkerIndex": np.where(plain["Marker0"], np.cumsum(plain["Marker0"] > 0).astype(str), ""),
        "MarkerValueInt": np.where(plain["Marker0"], plain["Marker0"].astype(str), ""),
    }
    opening = "title:rest, start timestamp:1500000000.0, sampling rate:eeg_100;mot_32, samples:2200\n"
    assert_clean(path := write_text(tmp_path / "1.csv", columns, opening=opening))
    assert read(path).channels == ("C3", "C4", "Cz")


def test_a_marker_on_a_row_of_its_own_belongs_to_the_next_sample(tmp_path):
    plain = text_columns()
    lines = ["TimeStamp,RAW_C3,RAW_Cz,RAW_C4,Elements"]
    for time, *values, code in zip(*plain.values(), strict=True):
        lines += [f"{time},,,,/Marker/{code}"] * bool(code) + [",".join(map(str, [time, *values]))]
    (tmp_path / "1.csv").write_text("\n".join(lines))
    recording = read(tmp_path / "1.csv", channels=CHANNELS, events={"channel": "Elements"})
    np.testing.assert_array_equal(recording.signals, signals().round(3))
    assert recording.events["onset"].to_list() == list(SAMPLES / HZ)


def test_several_people_in_one_file_are_not_read_as_one(tmp_path, refusal):
    assert_clean(write_text(tmp_path / "1.csv", text_columns() | {"Subject": ["a"] * 2200}))
    write_text(tmp_path / "1.csv", text_columns() | {"Subject": ["a"] * 1000 + ["b"] * 1200})
    assert "'Subject' names 2 people" in refusal(read, tmp_path / "1.csv")


def test_a_column_of_states_gives_events_that_last(tmp_path):
    columns = text_columns() | {"Marker0": np.arange(2200) // 600 % 2}
    events = read(write_text(tmp_path / "1.csv", columns), events={"with_zero": True}).events
    assert events.rows() == [(0, 6, "0"), (6, 6, "1"), (12, 6, "0"), (18, 4, "1")]


def without(columns, name):
    return {key: values for key, values in columns.items() if key != name}


@pytest.mark.parametrize(
    "count", [lambda n: 2 * n % 256, lambda n: n // 12, lambda n: n // 12 % 16, lambda n: n // 2 % 100 + 1]
)
def test_a_counter_of_packets_or_in_twos_shows_only_real_losses(tmp_path, count):
    counter, lost = count(np.arange(2200)), range(720, 744)
    assert_clean(path := write_text(tmp_path / "1.csv", text_columns() | {"Packet": counter}))
    write_text(path, without(text_columns(lost=lost), "timestamps") | {"Packet": np.delete(counter, lost)})
    assert read(path, arrays={"hz": HZ}).boundaries == [7.2]


@pytest.mark.parametrize(
    ("opening", "is_clear"),
    [
        ("Sampling rate: 0.1 kHz", True),
        ("Sampling rate [kHz];0,1", True),
        ("Sample: 3\nBits per sample: 24\nSampling rate 100 Hz", True),
        ("Accelerometer sample rate: 25\nEEG sample rate: 100", True),
        ("sampling:100, bits:14", True),
        ("Bits per sample: 24", False),
        ("Sampling rate: 1,000 Hz", False),
        ("Sampling: 10 ms", False),
        ("Sensor 1 sample rate: 25\nSensor 2 sample rate: 100", False),
    ],
)
def test_an_opening_line_gives_the_right_rate_or_none(tmp_path, refusal, opening, is_clear):
    path = write_text(tmp_path / "1.csv", without(text_columns(), "timestamps"), opening=f"{opening}\n")
    assert is_clear or "does not give its rate" in refusal(read, path)
    assert_clean(path, arrays={} if is_clear else {"hz": HZ})


@pytest.mark.parametrize(("name", "unit"), [("Zeit", 1), ("unix_ts", 1000), ("Elapsed Time", 1), ("", HZ)])
def test_a_clock_or_counter_of_any_name_shows_a_loss(tmp_path, name, unit):
    columns = text_columns(lost=range(420, 500))
    clock = ((columns.pop("timestamps") - 1.5e9) * unit).round(3)
    extra = {"Distance": np.arange(2120) * 0.37}
    path = write_text(tmp_path / "1.csv", extra | {name: clock} | columns)
    assert read(path, arrays={"hz": HZ}).boundaries == [4.2]


def test_markers_are_read_however_numpy_or_pandas_spelt_them(tmp_path):
    table, path = pd.DataFrame(text_columns()), tmp_path / "1.csv"
    np.savetxt(path, table, delimiter=",", header=",".join(table))
    assert_clean(path)
    table.replace({"Marker0": {0: np.nan}}).to_csv(path, na_rep="NaN")
    assert_clean(path)


def test_empty_cells_are_missing_samples_that_keep_their_place(tmp_path):
    table, path = pd.DataFrame(without(text_columns(), "timestamps")).astype(float), tmp_path / "1.csv"
    table.loc[:250, "C3"] = table.iloc[400:450] = np.nan
    path.write_text(table.to_csv(index=False) + "\n")
    recording = read(path, arrays={"hz": HZ})
    np.testing.assert_array_equal(recording.signals, table[list(recording.channels)].T)
    assert (len(recording.channels), recording.events["onset"].to_list()) == (3, list(SAMPLES / HZ))


def test_channels_that_are_headed_by_numbers_are_no_sample(tmp_path):
    columns = dict(zip(["time", "1", "2", "3", "marker"], text_columns().values(), strict=True))
    np.testing.assert_array_equal(read(write_text(tmp_path / "1.csv", columns)).signals, signals().round(3))


def test_onsets_that_fit_the_clock_in_two_ways_are_not_guessed(tmp_path, refusal):
    path = write_text(tmp_path / "1.csv", text_columns() | {"timestamps": 2 + np.arange(2200) / HZ})
    for since, origin in (("clock", 2), ("start", 0)):
        write_text(tmp_path / "events.txt", {"onset": origin + SAMPLES / HZ, "event": [*"abababab"]})
        assert "two readings" in refusal(read, path, events={"table": "events.txt"})
        events = read(path, events={"table": "events.txt", "since": since}).events
        np.testing.assert_allclose(events["onset"], SAMPLES / HZ)


def test_trials_one_below_another_do_not_merge_by_class(tmp_path, refusal):
    rows = np.arange(2200)
    columns = text_columns() | {"timestamps": rows % HZ / HZ, "Marker0": rows // 300 % 2 + 1}
    events = read(write_text(tmp_path / "1.csv", columns)).events
    assert events.rows() == [(trial, 1, str(trial // 3 % 2 + 1)) for trial in range(22)]
    columns["timestamps"] -= 0.2
    assert "starts 22 times at -0.2 s" in refusal(read, write_text(tmp_path / "1.csv", columns))


def test_public_exports_give_what_pandas_reads(shared):
    path = shared / "data/formats/openbci/OpenBCI_GUI-v6-blinks-jawClench-alpha.txt"
    recording, expected = read(path), pd.read_csv(path, comment="%")
    np.testing.assert_allclose(recording.signals, expected.iloc[:, 1:9].T, rtol=1e-14)
    assert (recording.hz, recording.boundaries) == (250, [])

    channels = ["TP9", "AF7", "AF8", "TP10", "Right AUX"]
    for entry in Recordings(files="*/subject{person}/*/*.csv", channels=channels).entries(
        shared / "data/muse"
    ):
        recording, expected = entry.read(), pd.read_csv(entry.name)
        np.testing.assert_allclose(recording.signals, expected[channels].T, rtol=1e-14)
        marked = expected["Marker0"][expected["Marker0"] > 0]
        assert recording.events["onset", "event"].rows() == [
            (at / 256, str(code)) for at, code in marked.items()
        ]
        assert (recording.hz, recording.boundaries) == (256, [])
