import re
import tomllib

import mne
import numpy as np
import pytest

import bcipress
from bcipress.cli import main
from bcipress.evaluation.draft.command import draft_study
from bcipress.evaluation.draft.inference import infer_pattern
from signal_files import CHANNELS, EVENTS, HZ, SAMPLES, save, signals, simulated_raw, write_edf

ANSWERS = {"design": '"cross-person"', "metric": '"auroc"', "unit": '"uV"', "percent": "true"}


def filled(text, **answers):
    return re.sub(
        r'(?m)^(\w+) = "TODO.*',
        lambda line: f"{line[1]} = " + (ANSWERS | answers).get(line[1], '"Example Lab"'),
        text,
    )


def asked(text):
    return re.findall(r'(\w+) = "TODO', text)


def said(text):
    return " ".join(line.lstrip("# ") for line in text.splitlines() if line.startswith("#"))


@pytest.fixture
def run(tmp_path_factory):
    """Draft a study, answer its questions, and return its results."""

    def evaluated(path, **answers):
        root = tmp_path_factory.mktemp("site")
        (root / "study.toml").write_text(filled(draft_study(path), **answers), encoding="utf-8")
        release = bcipress.evaluate(
            root / "study.toml", path if path.is_dir() else path.parent, root=root
        ).release
        return list(release.results.values())

    return evaluated


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        ("S001/S001R04.edf S001/S001R08.edf S002/S002R04.edf", "S{person}/S{person}R{run}.edf"),
        ("Subject00_1.edf Subject00_2.edf Subject01_1.EDF", "Subject{person}_{part}.edf"),
        ("rest_AB1.set task_AB1.set task_CD22.set rest_E3.set", "{part}_{person}.set"),
        (
            "sub-01/sub-01_run-1.fif.gz sub-01/sub-01_run-2.fif.gz",
            "sub-{person}/sub-{person}_run-{run}.fif.gz",
        ),
        ("A01T.gdf A01E.gdf A02T.gdf A02E.gdf A03T.gdf", "A{person:d}{part}.gdf"),
        ("p1.bdf p2.bdf p3.bdf pilot_old.bdf", "p{person}.bdf"),
        ("p1_2024-01-31.csv p1_2024-02-01.csv p2_2024-02-07.csv", "p{person}_*.csv"),
        ("s1/a_2017-09-13-15.30.01.csv s2/bc_2018-06-06-14.34.14.csv.csv", "s{person}/*.csv"),
        ("p1_day1.edf p1_day2.edf p2_day1.edf", "p{person}_day{session}.edf"),
    ],
)
def test_the_pattern_follows_from_the_names(names, pattern):
    assert infer_pattern(names.split()) == pattern


FORMATS = {
    "bdf/test.bdf": "BDF, 73 channels at 2048 Hz|Events from the channel Status: '128' × 1.",
    "bdf/test_bdf_stim_channel.bdf": "4 channels at 500 Hz|Status: '1' × 7, '2' × 1, '4' × 1.",
    "bids": "BrainVision in BIDS, 69 channels at 5000 Hz|'show_stimulus' × 1, 'start_experiment' × 1",
    "brainvision/test.vhdr": "BrainVision, 32 channels at 1000 Hz|'Stimulus/S255' × 5",
    "brainvision/test_old_layout_latin1_software_filter.vhdr": "29 channels at 250 Hz|Not EEG: "
    "VEOGo|No events",
    "edf/MB0400FU.EDF": "EDF, 25 channels at 200 Hz|29 s long",
    "edf/chtypes_edf.edf": "42 channels at 200 Hz|ECG ECG1|'starts turning head' × 1",
    "edf/duplicate_channel_labels.edf": "3 channels at 250 Hz|More than one channel is called EEG F1-Ref",
    "edf/subsecond_starttime.edf": "3 channels at 512 Hz|'XLSpike' × 1",
    "edf/test.edf": "139 channels at 512 Hz|the channel Status|also events in annotations",
    "edf/test_edf_stim_channel.edf": "25 channels at 128 Hz|the channel DIG DTRIG: '100' × 12",
    "edf/test_uneven_samp.edf": "1 channel at 100 Hz and 1 channel at 12.8 Hz",
    "edf/test_utf8_annotations.edf": "11 channels at 200 Hz|'仰卧' × 1",
    "eeglab/eeglab_data.set": "EEGLAB, 32 channels at 128 Hz|'rt' × 74, 'square' × 80",
    "eeglab/test_epochs_onefile.set": "2 channels at 50 Hz|Already cut: 4 trials of 0.16 s",
    "eeglab/test_raw_2021.set": "3 channels at 128 Hz|'rt' × 2, 'square' × 4",
    "eeglab/test_raw_event_duration.set": "1 channel at 128 Hz|'rt' × 1, 'square' × 2",
    "eeglab/test_raw_h5.set": "32 channels at 128 Hz lie in test_raw.fdt, which is not beside it",
    "fif/test_bin_raw.fif": "FIF, 33 channels at 1000 Hz|STI 014: '253' × 2, '254' × 3, '255' × 5",
    "openbci/OpenBCI_GUI-v6-blinks-jawClench-alpha.txt": "Text, 25 channels at 250 Hz|89.96 s long",
    "cnt/scan41_short.cnt": "Neuroscan, 128 channels at 400 Hz|'7' × 3, '109' × 2",
    "snirf/2021-05-05_001.snirf": "SNIRF, 40 channels at 10.1725 Hz|'6' × 1",
    "xdf/minimal.xdf": "XDF, 3 channels at 10 Hz|'Hello' × 2",
    "xdf/clock_resets.xdf": "XDF, 8 channels at 93 Hz|'Blah' × 25|Samples were lost",
    "gdf/test_1ch.gdf": "GDF, 1 channel at 150 Hz|Not EEG: ECG",
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_public_sample_is_described(shared, monkeypatch, name):
    folder = shared / "data/formats"
    monkeypatch.chdir(folder)
    text = draft_study((shared / f"data/formats/{name}").relative_to(folder))
    assert "{person" in tomllib.loads(text)["recordings"]["files"]
    for fact in [*FORMATS[name].split("|"), "matches 1 recording of 1 person"]:
        assert fact in said(text)


def test_a_mixed_folder_is_described_file_by_file(shared):
    text = said(draft_study(shared / "data/formats"))
    assert f"Found {len(FORMATS)} recordings" in text
    assert all(name in text for name in FORMATS)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "people", "trials"), [("eegmmidb", 5, 300), ("eegmat", 36, 2160)])
def test_a_draft_for_public_recordings_evaluates(shared, run, name, people, trials):
    assert asked(draft_study(shared / f"data/{name}")) == [
        "title",
        "question",
        "name",
        "license",
        "attribution",
    ]
    [result] = run(shared / f"data/{name}")
    assert (result.cohort.people, result.cohort.trials) == (people, trials)
    assert [arm.role for arm in result.arms] == ["decoder", "control", "control"]


def test_a_draft_copes_with_tables_rates_units_and_channels_that_differ(tmp_path, run):
    rows = "".join(f'{at / HZ};"{event} #1\\\nx"\n' for at, event in zip(SAMPLES, EVENTS, strict=True))
    for person, rate in [(1, 1), (2, 2), (3, 1)]:
        names = CHANNELS + ["Pz"] * (person == 1)
        channels = [
            (name, signals(10 * person + seed, 22 * rate)[1], HZ * rate) for seed, name in enumerate(names)
        ]
        write_edf(tmp_path / f"p{person}.edf", channels, unit="")
        (tmp_path / f"p{person}_events.csv").write_text(f"onset;type\n{rows}")
    assert "unit" in asked(draft_study(tmp_path))
    [result] = run(tmp_path)
    assert (result.cohort.people, result.cohort.trials, result.cohort.counts["channels"]) == (3, 24, 3)


def test_a_draft_for_one_recording_or_one_array_evaluates(tmp_path, run):
    save(
        mne.concatenate_raws([simulated_raw(seed) for seed in range(3)], verbose="error"),
        tmp_path / "mine_raw.fif",
    )
    assert run(tmp_path / "mine_raw.fif")[0].cohort.people == 1
    trials = np.random.default_rng(0).normal(0, 10, (24, 3, 50))
    np.savez(
        tmp_path / "all.npz", X=trials, y=[0, 1] * 12, subject=np.arange(24) // 8, fs=HZ, channels=CHANNELS
    )
    assert run(tmp_path / "all.npz")[0].cohort.people == 3


def with_events(path, names, seed, onsets=None):
    onsets = np.arange(len(names)) + 0.5 if onsets is None else onsets
    notes = [(onset, None, name) for onset, name in zip(onsets, names, strict=True)]
    write_edf(path, list(zip(CHANNELS, signals(seed), strict=True)), annotations=notes)


@pytest.mark.parametrize(
    ("names", "onsets", "trials", "metrics"),
    [
        ("cc" + "ab" * 8, None, 16, ["balanced_accuracy", "auroc"]),
        ("a" * 8 + "b" * 12, None, 20, ["balanced_accuracy"]),
        ("ab" * 10, np.arange(20) / 3, 20, ["balanced_accuracy", "auroc"]),
    ],
)
def test_one_person_s_draft_runs_with_rare_classes_blocks_of_one_class_or_overlap(
    tmp_path, run, names, onsets, trials, metrics
):
    with_events(tmp_path / "p1.edf", names, 1, onsets)
    [result] = run(tmp_path)
    assert (result.cohort.trials, list(result.metrics)) == (trials, metrics)


def test_an_event_that_most_people_lack_is_no_class(tmp_path):
    for person, extra in enumerate(["cccc", "dddd", ""]):
        with_events(tmp_path / f"p{person}.edf", "ab" * 6 + extra, person)
    text = draft_study(tmp_path)
    assert list(tomllib.loads(text)["trials"]["classes"]) == ["a", "b"]
    assert "most people lack are left out: 'c', 'd'" in said(text)


def test_the_command_writes_a_draft_that_cannot_be_published_as_it_is(tmp_path, capsys):
    (tmp_path / "r.csv").write_text("subject,score\n1,0.6\n2,0.7\n")
    draft = ["draft", str(tmp_path / "r.csv"), "--out", str(tmp_path / "study.toml")]
    assert main(draft) == 0
    assert main(["evaluate", draft[-1], "--root", str(tmp_path)]) == 2
    assert "scores.design: replace the TODO" in capsys.readouterr().err
    assert not (tmp_path / "data").exists()
    assert main(draft) == 2
    assert main(["draft", draft[-1]]) == 2
    assert "this is neither" in capsys.readouterr().err


def test_a_study_is_named_after_its_file_and_its_dataset_after_the_data(tmp_path):
    (tmp_path / "pilot.csv").write_text("person,score\n1,0.6\n2,0.7\n", encoding="utf-8")
    study = tomllib.loads(draft_study(tmp_path / "pilot.csv", tmp_path / "Second try.toml"))
    assert (study["id"], study["dataset"]["id"]) == ("second-try", "pilot")


def test_notes_are_not_drafted_as_results(tmp_path):
    (tmp_path / "notes.txt").write_text("Notes\nWe recorded people, and then left.\n")
    with pytest.raises(bcipress.InputError, match="not a table of results"):
        draft_study(tmp_path / "notes.txt")
