"""XDF, fNIRS, MATLAB, and the formats that MNE's own table of readers opens."""

import shutil
import struct
import sys

import h5py
import mne
import numpy as np
import pytest
import pyxdf
from scipy.io import savemat

from bcipress.evaluation.recordings.files import Recordings
from signal_files import CHANNELS, EVENTS, HZ, SAMPLES, SPIKE, signals, write_bci2000, write_edf, write_xdf

TRIALS = np.array([signals()[:, at : at + HZ] for at in SAMPLES])
ARRAYS = {"hz": HZ, "channels": CHANNELS}


def entry_of(path, **settings):
    [entry] = Recordings(files="{person:1}" + path.name[1:], **settings).entries(path.parent)
    return entry


def read(path, **settings):
    return entry_of(path, **settings).read()


def spikes(recording):
    return recording.signals[0, np.rint(recording.events["onset"].to_numpy() * recording.hz).astype(int)]


def test_xdf_markers_land_on_their_samples_despite_drift_and_a_gap(tmp_path, refusal):
    times, kept = 5000 + np.arange(2200) / 100.4, np.delete(np.arange(2200), range(700, 730))
    streams = [
        ("Cues", "Markers", 0, ["cue"], times[SAMPLES], [[name] for name in EVENTS]),
        ("Amp", "EEG", HZ, CHANNELS, times[kept], signals().T[kept]),
        ("Motion", "Mocap", 10, ["X", "Y"], times[::10], signals(1).T[::10, :2]),
    ]
    recording = read(path := write_xdf(tmp_path / "1.xdf", streams), channels=CHANNELS)
    np.testing.assert_array_equal(recording.signals, signals()[:, kept])
    assert (recording.boundaries, recording.events["event"].to_list()) == ([7], EVENTS)
    assert spikes(recording).tolist() == [SPIKE] * 8

    write_xdf(path, [*streams, ("Second", *streams[1][1:]), ("Keys", *streams[0][1:])])
    assert 'stream = "Amp"' in refusal(read, path)
    assert read(path, stream="Second").events.is_empty()
    assert read(path, stream="Second", events={"channel": "Cues"}).events.height == 8
    path.write_bytes(path.read_bytes()[:20_000])
    assert "truncated" in refusal(read, path)


def test_a_marker_stream_s_zero_is_an_event(tmp_path):
    times = np.arange(2200) / HZ
    cues = "Cues", "Markers", 0, ["cue"], times[SAMPLES], [[code] for code in "01" * 4]
    path = write_xdf(tmp_path / "1.xdf", [cues, ("Amp", "EEG", HZ, CHANNELS, times, signals().T)])
    assert read(path).events["event"].to_list() == [*"01" * 4]


def test_one_hot_labels_give_one_column_of_classes(tmp_path):
    np.savez(tmp_path / "1.npz", X=TRIALS, y=np.eye(3)[[0, 1, 2, 2, 1, 0, 0, 1]])
    assert read(tmp_path / "1.npz", arrays=ARRAYS).events["y"].to_list() == [*"12332112"]


def test_fieldtrip_trials_that_start_at_different_times_are_refused(tmp_path, refusal):
    cells = np.empty((2, 8), object)
    cells[0], cells[1] = list(TRIALS), [np.arange(HZ) / HZ - trial / 10 for trial in range(8)]
    fields = {"trial": cells[0], "time": cells[1], "label": np.array(CHANNELS, object), "fsample": HZ}
    savemat(tmp_path / "1.mat", {"data": fields})
    assert "start at different times, from -0.7 to 0 s" in refusal(read, tmp_path / "1.mat")


@pytest.mark.parametrize(("name", "arrays"), [("minimal.xdf", {}), ("clock_resets.xdf", {"hz": 93})])
def test_public_xdf_gives_what_pyxdf_gives(shared, name, arrays):
    path = shared / f"data/formats/xdf/{name}"
    streams = {
        each["info"]["type"][0] == "EEG": each for each in pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    }
    recording = read(path, arrays=arrays, unit="arbitrary")
    np.testing.assert_array_equal(recording.signals, streams[True]["time_series"].T)
    assert recording.events["event"].to_list() == [name for [name] in streams[False]["time_series"]]
    nearest = np.interp(
        streams[False]["time_stamps"], streams[True]["time_stamps"], range(recording.signals.shape[1])
    )
    placed = recording.events["onset"].to_numpy() * recording.hz
    inside = (placed > 0) & (placed < recording.signals.shape[1] - 1)
    assert inside.mean() > 0.7
    np.testing.assert_allclose(placed[inside], nearest[inside], atol=3)


def test_snirf_is_read_as_haemoglobin(shared, tmp_path, refusal):
    from mne.preprocessing.nirs import beer_lambert_law, optical_density

    path = shutil.copyfile(shared / "data/formats/snirf/2021-05-05_001.snirf", tmp_path / "1.snirf")
    with mne.use_log_level("error"):
        raw = mne.io.read_raw_snirf(path)
        expected = beer_lambert_law(optical_density(raw), ppf=5)
    recording = read(path, ppf=5)
    np.testing.assert_allclose(recording.signals, expected.get_data(list(recording.channels)) * 1e6)
    assert recording.events["onset"].to_list() == pytest.approx(raw.annotations.onset)
    assert (recording.unit, len(recording.channels)) == ("µM", 40)
    assert "partial pathlength factor of 5." in recording.notes[0]

    with h5py.File(path, "r+") as file:
        file["nirs/data1/dataTimeSeries"][7, 0] = -1
    assert np.argwhere(np.isnan(read(path).signals)).tolist() == [[0, 7], [1, 7]]
    with h5py.File(path, "r+") as file:
        file["nirs/probe/sourcePos3D"][...] *= 1000
    assert "cm apart" in refusal(read, path)


@pytest.mark.filterwarnings("ignore:.*meas date", "ignore:(?s).*Could not parse")
def test_neuroscan_gives_what_mne_gives(shared):
    path = shared / "data/formats/cnt/scan41_short.cnt"
    raw, recording = mne.io.read_raw_cnt(path, data_format="int16", verbose="error"), read(path)
    np.testing.assert_allclose(recording.signals, raw.get_data(list(recording.channels)) * 1e6)
    assert len(recording.channels) == 124
    assert recording.events["onset", "event"].rows() == [
        (a["onset"], a["description"]) for a in raw.annotations
    ]


def test_bci2000_is_calibrated_and_named_by_its_header(tmp_path):
    codes = np.zeros(2200)
    codes[SAMPLES] = [1, 2] * 4
    recording = read(write_bci2000(tmp_path / "1.dat", signals(), codes), channels=CHANNELS)
    np.testing.assert_allclose(recording.signals, signals(), atol=0.011)
    assert recording.events["onset", "event"].rows() == list(zip(SAMPLES / HZ, "12" * 4, strict=True))


def test_egi_gives_its_samples_and_events(tmp_path):
    pulses = np.isin(np.arange(2200), SAMPLES)
    header = struct.pack(">i6hi5hih", 4, 2024, 1, 31, 0, 0, 0, 0, HZ, 3, 1, 0, 0, 2200, 1) + b"DIN1"
    (tmp_path / "1.raw").write_bytes(header + np.vstack([signals(), pulses]).T.astype(">f4").tobytes())
    recording = read(tmp_path / "1.raw")
    np.testing.assert_allclose(recording.signals, signals(), rtol=1e-6)
    assert spikes(recording) == pytest.approx([SPIKE] * 8)


def test_a_format_of_several_files_depends_on_each(tmp_path):
    (tmp_path / "1.lay").write_text(
        f"[FileInfo]\nFile=1.dat\nFileType=Interleaved\nSamplingRate={HZ}\nHeaderLength=0\nCalibration=0.02\n"
        "WaveformCount=3\nDataType=0\n[Patient]\nSex=\nHand=\nBirthDate=-\nTestDate=2024.01.31\nTestTime=12:00:00\n"
        "[ChannelMap]\nC3=1\nCz=2\nC4=3\n[Comments]\n1.370,0.000,0,65536,left\n"
    )
    np.rint(signals().T / 0.02).astype("<i2").tofile(tmp_path / "1.dat")
    before = entry_of(tmp_path / "1.lay", channels=CHANNELS)
    np.testing.assert_allclose(before.read().signals, signals(), atol=0.011)
    assert spikes(before.read()) == pytest.approx([SPIKE])
    np.rint(signals(1).T / 0.02).astype("<i2").tofile(tmp_path / "1.dat")
    assert entry_of(tmp_path / "1.lay").fingerprint != before.fingerprint


@pytest.mark.parametrize(
    ("name", "package"), [("1.cdt", "curryreader"), ("1.cnt", "antio"), ("1.mefd", "pymef")]
)
def test_a_format_that_needs_a_package_names_it(tmp_path, refusal, monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    if name.endswith("mefd"):
        (tmp_path / name).mkdir()
    (tmp_path / name / "part" if name.endswith("mefd") else tmp_path / name).write_bytes(b"RIFF" + bytes(99))
    (tmp_path / "1.cdt.dpa").write_text("SampleFreqHz = 100\nSampleTimeUsec = 10000\n")
    assert f"`pip install {package}`" in refusal(read, tmp_path / name)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 1, 0), (1, 0, 2), (0, 2, 1)])
def test_matlab_s_labels_show_which_axis_holds_the_trials(tmp_path, order):
    names = np.array(CHANNELS, object)
    savemat(
        tmp_path / "1.mat", {"eeg": {"x": TRIALS.transpose(order), "y": [1, 2] * 4, "fs": HZ, "clab": names}}
    )
    recording = read(tmp_path / "1.mat", channels=CHANNELS)
    np.testing.assert_array_equal(recording.signals, TRIALS)
    assert recording.events["eeg.y"].to_list() == ["1", "2"] * 4


def test_matlab_axes_that_nothing_tells_apart_are_asked_for(tmp_path, refusal):
    savemat(tmp_path / "1.mat", {"x": TRIALS.T})
    assert "which axis holds the trials" in refusal(read, tmp_path / "1.mat", arrays=ARRAYS)
    arrays = ARRAYS | {"axes": ["samples", "channels", "trials"]}
    np.testing.assert_array_equal(read(tmp_path / "1.mat", arrays=arrays, channels=CHANNELS).signals, TRIALS)


def test_matlab_7_3_and_fieldtrip_give_the_same_trials(tmp_path):
    ratings = np.arange(16.0).reshape(8, 2)
    with h5py.File(tmp_path / "1.mat", "w", userblock_size=512) as file:
        for name, array in {"data": TRIALS, "labels": ratings}.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "1.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    recording = read(tmp_path / "1.mat", arrays=ARRAYS, channels=CHANNELS)
    np.testing.assert_array_equal(recording.signals, TRIALS)
    assert recording.events["labels_1", "labels_2"].rows()[1] == ("2", "3")

    cells = np.empty((2, 8), object)
    cells[0], cells[1] = list(TRIALS), [np.arange(HZ) / HZ - 0.2] * 8
    fields = {"label": np.array(CHANNELS, object), "fsample": HZ, "trialinfo": [[3], [4]] * 4}
    savemat(tmp_path / "1.mat", {"data": {"trial": cells[0], "time": cells[1], **fields}})
    recording = read(tmp_path / "1.mat", channels=CHANNELS)
    np.testing.assert_array_equal(recording.signals, TRIALS)
    assert (recording.start, recording.events["data.trialinfo"].to_list()) == (-0.2, ["3", "4"] * 4)


def test_a_matlab_recording_may_be_its_own_table_of_events(tmp_path):
    savemat(tmp_path / "1.mat", {"cnt": signals().T, "mrk": {"pos": SAMPLES + 1, "y": [-1, 1] * 4}})
    events = {"table": "{person}.mat", "columns": {"onset": "mrk.pos", "event": "mrk.y"}}
    recording = read(
        tmp_path / "1.mat", arrays=ARRAYS, events=events | {"unit": "samples", "first_sample": 1}
    )
    assert spikes(recording).tolist() == [SPIKE] * 8
    assert recording.events["event"].to_list() == ["-1", "1"] * 4


@pytest.mark.parametrize("table", ["labels.mat", "labels.csv", "labels.npy"])
def test_labels_in_a_separate_file_attach_in_order(tmp_path, refusal, table):
    labels = [3, 1, 1, 2, 3, 2, 1, 2]
    savemat(tmp_path / "labels.mat", {"label": np.array(labels)[:, None]})
    np.save(tmp_path / "labels.npy", labels)
    (tmp_path / "labels.csv").write_text("\n".join(map(str, ["label", *labels])))

    def recorded(cue):
        notes = [(at / HZ + shift, 0, name) for at in SAMPLES for shift, name in ((-1, "768"), (0, cue))]
        return write_edf(tmp_path / "1.edf", [("EEG-C3", signals()[0])], annotations=[*notes, (9, 0, "1023")])

    for cue, keys in (("783", {}), ("cue", {"attach_to": "cue"})):
        events = read(recorded(cue), channels="C3", events={"table": table, **keys}).events
        assert events.drop_nulls("label")["onset", "label"].rows() == list(
            zip(SAMPLES / HZ, map(str, labels), strict=True)
        )
    assert "attach_to = " in refusal(read, tmp_path / "1.edf", events={"table": table})
    assert "1 events called 1023" in refusal(
        read, tmp_path / "1.edf", events={"table": table, "attach_to": 1023}
    )
