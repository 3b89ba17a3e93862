"""Nothing but the brain's signals reaches a model, whatever else a file or its sidecars hold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.evaluation.recordings.channels import electrodes, like_markers
from bcipress.evaluation.recordings.download import _needed
from bcipress.evaluation.recordings.files import Recordings
from signal_files import CHANNELS, EVENTS, HZ, SAMPLES, save, signals, simulated_raw, write_edf

CAPS = [
    ["C3", "Cz", "C4", "Fp1."],
    ["EEG-Fz", "EEG-0", "EEG-1", "EEG-C3"],
    ["Fp1-F7", "F7-T7", "C3-A2", "EEG O1-LE"],
    [f"Kanal {number}" for number in range(1, 9)],
    [f"G{number}" for number in range(28, 40)],
    [f"EXG Channel {number}" for number in range(4)],
]
EXTRAS = [
    "MarkerValueInt",
    "CQ_F3",
    "CQ_F4",
    "Position",
    "Qualität",
    "手の位置",
    "ECG",
    "EEG.RawCq",
    "AccX",
    "Y",
]


def read(folder, files="{person}.edf", **settings):
    return Recordings(files=files, **settings).entries(folder)[0].read()


@given(st.sampled_from(CAPS), st.lists(st.sampled_from(EXTRAS), unique=True), st.randoms(), st.booleans())
def test_only_electrodes_are_read_among_any_extras(cap, extras, random, converted):
    names = random.sample(cap + extras, len(cap + extras))
    assert {names[at] for at in electrodes(names, ["eeg" if converted else "unknown"] * len(names))} == set(
        cap
    )


def test_a_file_s_own_types_count_where_it_tells_types_apart():
    names = ["C3", "left ear", "mouse"]
    assert electrodes(names, ["eeg", "eeg", "misc"]) == [0, 1]
    assert electrodes(names, ["eeg", "eeg", "eeg"]) == [0]
    assert electrodes(["Grid1", "Grid2", "Force1", "Force2"], ["unknown"] * 4) == []


def test_a_larger_family_beside_named_electrodes_is_read_only_under_a_channel_s_name():
    for stem, expected in (("Ch", range(7)), ("", range(7)), ("Glove", []), ("IMU_", [])):
        names = ["C3", "Cz", *(f"{stem}{number}" for number in range(1, 6))]
        assert electrodes(names, ["unknown"] * 7) == list(expected)


def test_what_is_left_out_is_named_and_a_marker_of_any_name_stops_the_run(tmp_path, refusal):
    cue = np.zeros(22 * HZ)
    cue[SAMPLES] = [1, 2] * 4
    write_edf(tmp_path / "1.edf", [("C3", signals()[1]), ("Reiz", cue), ("Oz", cue)])
    assert "leakage: the channel 'Oz' steps" in refusal(read, tmp_path)
    assert "leakage: the channel 'Reiz' steps" in refusal(read, tmp_path, channels=["C3", "Reiz"])
    write_edf(tmp_path / "1.edf", [("C3", signals()[1]), ("Reiz", cue)])
    assert read(tmp_path).notes == ["Channels not known to be electrodes were left out: Reiz."]


def test_a_dead_clipped_coarse_or_padded_electrode_is_no_marker():
    noise, time = signals()[1], np.arange(22 * HZ)
    working = [
        0 * noise,
        noise.clip(-5, 5),
        (noise / 10).round(),
        np.where(time // 100 == 7, noise, 187_500),
        np.where(time < 2150, 3, 0),
    ]
    assert list(like_markers(np.array(working), None)) == []
    assert list(like_markers(np.array([time // 1100, time // 50, time % 200 == 0]) * 1.0, None)) == [0, 1, 2]
    trials = np.stack([noise.reshape(22, HZ), np.arange(22)[:, None] % 2 * np.ones(HZ)], axis=1)
    assert list(like_markers(trials, None)) == [1]


@pytest.mark.parametrize("name", ["1.edf", "1.bdf"])
@pytest.mark.parametrize("channel", ["Trigger", "Status", "Marker"])
def test_trigger_codes_that_are_stored_inexactly_do_not_merge(tmp_path, name, channel):
    codes = np.zeros(22 * HZ)
    codes[SAMPLES] = [1, 2, 3, 4] * 2
    write_edf(tmp_path / name, [("C3", signals()[1]), (channel, codes)])
    assert read(tmp_path, "{person}" + name[1:]).events["event"].to_list() == list("1234" * 2)


def events_table(path, name):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"onset\tduration\ttrial_type\n1\t0\t{name}\n")


def test_a_recording_inherits_the_nearest_sidecar_and_never_a_sibling_s(tmp_path, refusal):
    folder = tmp_path / "sub-01" / "eeg"
    save(simulated_raw(), folder / "sub-01_task-x_eeg.edf")

    def events():
        return set(read(tmp_path, "sub-{person}/eeg/*.edf").events["event"])

    events_table(folder / "sub-01_task-x_acq-dry_events.tsv", "sibling")
    assert events() == set(EVENTS)
    for name in ("task-x", "sub-01/sub-01_task-x", "sub-01/eeg/sub-01", "sub-01/eeg/sub-01_task-x"):
        events_table(tmp_path / f"{name}_events.tsv", name)
        assert events() == {name}
    events_table(folder / "task-x_sub-01_events.tsv", "rival")
    assert "apply to it equally" in refusal(events)


@pytest.mark.parametrize(
    ("name", "stem"), [("sub-1_mine-too_eeg.edf", "sub-1_mine-too"), ("sub-1_a.edf", "sub-1_a")]
)
def test_a_loosely_named_recording_keeps_its_own_table(tmp_path, name, stem):
    save(simulated_raw(), tmp_path / "sub-1" / "eeg" / name)
    events_table(tmp_path / "sub-1" / "eeg" / f"{stem}_events.tsv", "own")
    assert read(tmp_path, "sub-{person}/eeg/*.edf").events["event"].to_list() == ["own"]


def test_a_download_holds_the_sidecars_that_the_folder_would_give(tmp_path):
    wanted = [
        "sub-01/eeg/sub-01_task-x_run-1_eeg.edf",
        "sub-01/sub-01_task-x_channels.tsv",
        "task-x_events.tsv",
    ]
    others = ["sub-01/eeg/sub-01_task-y_eeg.edf", "sub-01/sub-01_task-y_channels.tsv", "participants.tsv"]
    pattern = "sub-{person}/eeg/*_task-x_*_eeg.edf"
    assert _needed(wanted + others, [pattern]) == wanted
    save(simulated_raw(), tmp_path / wanted[0])
    (tmp_path / wanted[1]).write_text("name\ttype\nC3\tEEG\nCz\tEMG\nC4\tEEG\n")
    assert set(CHANNELS) - set(read(tmp_path, pattern).channels) == {"Cz"}


def test_a_file_that_git_annex_has_not_fetched_says_so(tmp_path, refusal):
    save(simulated_raw(), tmp_path / "1.vhdr")
    (tmp_path / "1.eeg").unlink()
    (tmp_path / "1.eeg").symlink_to(".git/annex/objects/Xy/SHA256E-s1--0.eeg")
    assert "1.eeg has not been fetched. Run `datalad get" in refusal(read, tmp_path, "{person}.vhdr")
    (tmp_path / "1.edf").write_text("/annex/objects/SHA256E-s1--0.edf\n")
    assert "`datalad get" in refusal(read, tmp_path)


@pytest.mark.slow
def test_moabb_runs_without_events_are_skipped_and_a_licence_is_asked_for(need, monkeypatch, refusal):
    fake = need("moabb.datasets").FakeDataset
    from bcipress.evaluation.recordings.moabb_datasets import Moabb

    generate = fake._get_single_subject_data

    def with_other_codes(self, subject):
        sessions = generate(self, subject)
        sessions["0"]["1"].apply_function(lambda codes: 90 * codes, picks=[-1])
        return sessions

    monkeypatch.setattr(fake, "_get_single_subject_data", with_other_codes)
    options = {"n_subjects": 1, "n_sessions": 1, "n_runs": 2, "duration": 30, "n_events": 6}
    assert [each.fields["run"] for each in Moabb(dataset="FakeDataset", options=options).entries(None)] == [
        "0"
    ]

    def unaccepted(self, subject):
        raise AttributeError("You must accept licence term to download this dataset")

    monkeypatch.setattr(fake, "_get_single_subject_data", unaccepted)
    assert "accept = true" in refusal(Moabb(dataset="FakeDataset").entries, None)
