"""Each format gives the signals and events that were put into it, and a damaged file gives none."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import edfio
import mne
import numpy as np
import pandas as pd
import pytest

from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.recordings.files import Recordings
from bcipress.evaluation.signals.cutting import cut
from bcipress.evaluation.signals.trials import Trials
from signal_files import CHANNELS, EVENTS, HZ, SAMPLES, SPIKE, save, signals, simulated_raw, write_edf


def entry_of(path, **settings):
    [entry] = Recordings(files="{person:1}" + path.name[1:], **settings).entries(path.parent)
    return entry


def read(path, **settings):
    return entry_of(path, **settings).read()


def assert_same_trials(entry):
    classes = {name: [name, f"Comment/{name}"] for name in ("left", "right")}
    pieces, trials = [], Trials(label="event", classes=classes, window=(0, 1))
    summary = cut(entry.read(), entry.fields, trials, [], pieces.append)
    [windows] = pieces
    assert Trials(label="event", classes=classes).class_names(summary.rows.columns).to_list() == EVENTS
    assert windows.channels == tuple(CHANNELS)
    assert (windows.signals[:, 0].argmax(-1) == 0).all()
    assert windows.signals[:, 0, 0] == pytest.approx(SPIKE, abs=0.02)
    np.testing.assert_allclose(windows.signals, [signals()[:, at : at + HZ] for at in SAMPLES], atol=0.02)


@pytest.mark.parametrize("name", ["1.edf", "1.bdf", "1.vhdr", "1.set", "1_raw.fif", "1_raw.fif.gz"])
def test_a_spike_at_an_event_lands_on_sample_zero_whatever_the_format_and_channel_order(tmp_path, name):
    raw = simulated_raw(first_samp=1234 * ("fif" in name), order=(2, 0, 1))
    entry = entry_of(save(raw, tmp_path / name), channels=CHANNELS)
    assert_same_trials(pickle.loads(pickle.dumps(entry)))


def test_bids_gives_the_same_trials_and_its_sidecars_count(tmp_path):
    from mne_bids import BIDSPath, write_raw_bids

    place = BIDSPath(subject="01", task="imagery", root=tmp_path, datatype="eeg")
    write_raw_bids(simulated_raw(), place, allow_preload=True, format="BrainVision", verbose="error")
    files = "sub-{person}/eeg/sub-{person}_task-imagery_eeg.vhdr"
    [entry] = Recordings(files=files, channels=CHANNELS, tables="participants.tsv").entries(tmp_path)
    assert_same_trials(entry)

    folder = tmp_path / "sub-01" / "eeg"
    (folder / "sub-01_task-imagery_events.tsv").write_text(
        "onset\tduration\ttrial_type\tword\nn/a\tn/a\tgo\t007\n"
    )
    (folder / "sub-01_task-imagery_channels.tsv").write_text("name\ttype\nC3\tEEG\nCz\tHEOG\nC4\tEEG\n")
    [changed] = Recordings(files=files).entries(tmp_path)
    assert changed.fingerprint != entry.fingerprint
    assert changed.read().channels == ("C3", "C4")
    assert changed.read().events["onset", "event", "trial_type", "word"].rows() == [(None, "go", "go", "007")]


@pytest.mark.filterwarnings("ignore:.*(naming conventions|calibration)")
@pytest.mark.parametrize("name", ["1-epo.fif", "1.fif", "1.set"])
def test_epochs_keep_their_events_their_start_and_their_metadata(tmp_path, name):
    metadata = pd.DataFrame({"word": ["007", None] * 4, "rating": np.arange(8.0)})
    epochs = mne.Epochs(
        simulated_raw(), tmin=-0.2, tmax=0.5, baseline=None, metadata=metadata, preload=True, verbose="error"
    )
    (epochs.export if name == "1.set" else epochs.save)(tmp_path / name, verbose="error")
    recording = read(tmp_path / name)
    assert recording.start == pytest.approx(-0.2)
    assert recording.signals[:, 0, 20] == pytest.approx(SPIKE)
    assert recording.events["event"].to_list() == EVENTS
    if name != "1.set":
        assert recording.events["word", "rating"].rows()[:2] == [("007", "0"), (None, "1")]
        assert recording.events["onset"].to_list() == pytest.approx(SAMPLES / HZ)


def test_an_eeglab_epoch_is_named_by_the_event_that_it_is_locked_to(shared):
    events = read(shared / "data/formats/eeglab/test_epochs_onefile.set").events
    assert events["event"].to_list() == ["S255", "S  8", "S255", "S  9"]


@pytest.mark.parametrize("name", ["bdf/test.bdf", "bdf/test_bdf_stim_channel.bdf", "fif/test_bin_raw.fif"])
def test_a_public_stimulus_channel_gives_what_mne_finds(shared, name):
    raw, recording = (
        mne.io.read_raw(shared / f"data/formats/{name}", verbose="error"),
        read(shared / f"data/formats/{name}"),
    )
    found = mne.find_events(raw, shortest_event=1, mask=0xFFFF, initial_event=True, verbose="error")
    assert found.size
    assert [
        (round(at * recording.hz), int(code)) for at, code in recording.events["onset", "event"].rows()
    ] == [(at - raw.first_samp, code) for at, _, code in found]
    np.testing.assert_allclose(recording.signals, raw.get_data(list(recording.channels)) * 1e6)


@pytest.mark.parametrize(
    "name",
    [
        "brainvision/test.vhdr",
        "brainvision/test_old_layout_latin1_software_filter.vhdr",
        "edf/MB0400FU.EDF",
        "edf/chtypes_edf.edf",
        "edf/subsecond_starttime.edf",
        "edf/test.edf",
        "eeglab/eeglab_data.set",
        "eeglab/test_raw_2021.set",
        "eeglab/test_raw_event_duration.set",
    ],
)
def test_a_public_file_gives_the_samples_and_annotations_that_mne_gives(shared, name):
    raw, recording = (
        mne.io.read_raw(shared / f"data/formats/{name}", verbose="error"),
        read(shared / f"data/formats/{name}"),
    )
    places = [list(map(channel_key, raw.ch_names)).index(channel_key(each)) for each in recording.channels]
    np.testing.assert_allclose(recording.signals, raw.get_data(places) * 1e6)
    notes = [
        (each["onset"], each["description"])
        for each in raw.annotations
        if each["description"] != "New Segment/"
    ]
    assert recording.events["onset", "event"].rows() == notes


def test_gdf_gives_what_mne_gives(shared):
    path = shared / "data/formats/gdf/test_1ch.gdf"
    expected = mne.io.read_raw_gdf(path, verbose="error").get_data() * 1e6
    np.testing.assert_allclose(read(path, channels=["ECG"]).signals, expected)


@pytest.mark.parametrize(
    ("name", "shortened"),
    [("1.edf", "1.edf"), ("1.bdf", "1.bdf"), ("1.vhdr", "1.eeg"), ("1_raw.fif", "1_raw.fif")],
)
def test_a_truncated_file_is_refused(tmp_path, refusal, name, shortened):
    path = save(simulated_raw(), tmp_path / name)
    content = (tmp_path / shortened).read_bytes()
    (tmp_path / shortened).write_bytes(content[: len(content) * 2 // 3])
    assert "truncated" in refusal(read, path)


@pytest.mark.parametrize(
    "extension",
    [
        ".edf",
        ".bdf",
        ".gdf",
        ".vhdr",
        ".set",
        ".fif",
        ".fif.gz",
        ".npz",
        ".npy",
        ".mat",
        ".csv",
        ".xdf",
        ".snirf",
        ".cnt",
    ],
)
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 50])
def test_a_file_that_is_no_recording_is_refused(tmp_path, refusal, extension, content):
    (tmp_path / f"1{extension}").write_bytes(content)
    assert refusal(read, tmp_path / f"1{extension}")


def test_brainvision_is_found_after_renaming_and_its_markers_are_part_of_it(tmp_path, refusal):
    save(simulated_raw(), tmp_path / "old.vhdr")
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_stem("1"))
    before = entry_of(tmp_path / "1.vhdr", channels=CHANNELS)
    assert_same_trials(before)
    (tmp_path / "1.vmrk").write_bytes((tmp_path / "1.vmrk").read_bytes().replace(b"left", b"foot"))
    assert entry_of(tmp_path / "1.vhdr").fingerprint != before.fingerprint
    (tmp_path / "1.vmrk").unlink()
    assert "it needs old.vmrk" in refusal(read, tmp_path / "1.vhdr")


@pytest.mark.parametrize("name", ["1.edf", "1.bdf"])
def test_only_a_sample_at_a_digital_limit_passes_a_rail(tmp_path, name):
    samples = signals()[0]
    step = 1000 / (2**16 - 1 if name == "1.edf" else 2**24 - 1)
    samples[:4] = -500, -500 + step, 500 - step, 500
    recording = read(write_edf(tmp_path / name, [("C3", samples)]))
    [(low, high)] = recording.rails
    assert np.flatnonzero((recording.signals[0] <= low) | (recording.signals[0] >= high)).tolist() == [0, 3]


def test_channels_of_one_rate_are_read_at_that_rate(tmp_path, refusal):
    slow, fast = signals()[1], signals(1, 44)[1]
    trigger = np.zeros(44 * HZ)
    trigger[301:305] = 7
    path = write_edf(tmp_path / "1.edf", [("C3", slow), ("C4", fast, 2 * HZ), ("DTRIG", trigger, 2 * HZ)])
    assert "C4 at 200 Hz; C3 at 100 Hz" in refusal(read, path)
    recording = read(path, channels=["C3"])
    assert recording.hz == HZ
    np.testing.assert_allclose(recording.signals[0], edfio.read_edf(path).signals[0].data, atol=1e-9)
    assert recording.events.rows() == [(1.505, 0.02, "7")]


def test_edf_annotations_may_be_utf8_or_latin1(tmp_path):
    path = write_edf(
        tmp_path / "1.edf", [("C3", signals()[0])], annotations=[(1, 0, "仰卧"), (2, 0, "r??ve")]
    )
    path.write_bytes(path.read_bytes().replace(b"r??ve", "rêêve".encode("latin-1")))
    assert read(path).events["event"].to_list() == ["仰卧", "rêêve"]


def test_a_discontinuous_edf_is_read_only_if_it_has_no_gap(tmp_path, refusal):
    path = write_edf(tmp_path / "1.edf", [("C3", signals()[0])], annotations=[(1, 0, "go")])
    path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D"))
    assert read(path).signals.shape == (1, 22 * HZ)
    path.write_bytes(path.read_bytes().replace(b"+21\x14\x14", b"+81\x14\x14"))
    assert "a gap after 21 s" in refusal(read, path)


def test_threads_read_in_silence_and_leave_mnes_log_level_alone(tmp_path, capfd):
    entry, level = entry_of(save(simulated_raw(), tmp_path / "1.edf")), mne.utils.logger.level
    with ThreadPoolExecutor(4) as pool:
        assert len({each.signals.tobytes() for each in pool.map(lambda _: entry.read(), range(16))}) == 1
    assert mne.utils.logger.level == level
    assert capfd.readouterr() == ("", "")
