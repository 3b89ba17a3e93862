"""A draft for each way in which labs keep recordings runs as it is, and is the right study."""

import re
import shutil
import tomllib

import numpy as np
import pytest
from scipy.io import savemat

import bcipress
from bcipress.evaluation.draft.command import draft_study
from signal_files import (
    CHANNELS,
    EVENTS,
    HZ,
    SAMPLES,
    signals,
    text_columns,
    write_bci2000,
    write_edf,
    write_text,
    write_xdf,
)

PEOPLE = (1, 2, 3)


@pytest.fixture
def run(tmp_path_factory):
    """Return a folder's draft, and its result once the questions are answered."""

    def evaluated(folder, *answers):
        root, text = tmp_path_factory.mktemp("site"), draft_study(folder)
        filled = re.sub(r'(?m)^(title|question|name|license|attribution) = "TODO.*', r'\1 = "Example"', text)
        filled = filled.replace("permutations = 999", "permutations = 9")
        for answer in answers:
            filled = re.sub('"TODO[^"]*"', answer, filled, count=1)
        (root / "study.toml").write_text(filled, encoding="utf-8")
        [result] = bcipress.evaluate(root / "study.toml", folder, root=root).release.results.values()
        return text, result

    return evaluated


def trials_of(person, seconds=1):
    return np.random.default_rng(person).normal(0, 10, (12, 3, seconds * HZ))


def as_text(folder, person):
    write_text(folder / f"{'abc'[person - 1]}.csv", text_columns(person))


def as_xdf(folder, person):
    times = np.arange(2200) / HZ
    cues = "Cues", "Markers", 0, ["cue"], times[SAMPLES], [[name] for name in EVENTS]
    write_xdf(folder / f"p{person}.xdf", [cues, ("Amp", "EEG", HZ, CHANNELS, times, signals(person).T)])


def as_bci2000(folder, person):
    write_bci2000(folder / f"S{person}R01.dat", signals(person), text_columns()["Marker0"])


def with_labels_apart(folder, person):
    notes = [(at / HZ + shift, 0, name) for at in SAMPLES for shift, name in ((-1, "768"), (0, "783"))]
    write_edf(
        folder / f"A0{person}E.edf", list(zip(CHANNELS, signals(person), strict=True)), annotations=notes
    )
    savemat(folder / f"A0{person}E.mat", {"classlabel": [[1], [2]] * 4})


def with_latencies(folder, person):
    write_edf(folder / f"p{person}.edf", list(zip(CHANNELS, signals(person), strict=True)))
    write_text(folder / f"p{person}_intervalMarker.csv", {"latency": SAMPLES / HZ, "type": EVENTS})


@pytest.mark.parametrize("write", [as_text, as_xdf, as_bci2000, with_labels_apart, with_latencies])
def test_stray_files_change_nothing(tmp_path, run, write):
    for person in PEOPLE:
        write(tmp_path, person)
    (tmp_path / "participants.csv").write_text("subject,age\n1,30\n2,41\n3,25\n")
    write_text(
        tmp_path / "scores.csv", {"subject": range(200), "F1": np.linspace(0, 1, 200), "time": range(200)}
    )
    for name in ("notes.txt", "settings.dat", "firmware.bin", "photo.png", "broken.mat"):
        (tmp_path / name).write_text("Not a recording.\n")
    np.save(tmp_path / "order.npy", np.arange(8))
    _, result = run(tmp_path)
    assert (result.cohort.people, result.cohort.trials, result.cohort.counts["channels"]) == (3, 24, 3)


def test_x_beside_y_is_trials_and_their_labels(tmp_path, run):
    for person in PEOPLE:
        np.save(tmp_path / f"s{person}_X.npy", trials_of(person) * np.resize([1, 4], 12)[:, None, None])
        np.save(tmp_path / f"s{person}_y.npy", [0, 1] * 6)
    _, result = run(tmp_path, str(HZ), str(CHANNELS))
    assert (result.cohort.trials, result.arms[0].balanced_accuracy.mean) == (36, 1)


def test_long_rated_trials_get_a_threshold_and_windows(tmp_path, run):
    for person in PEOPLE:
        ratings = np.random.default_rng(person).uniform(1, 9, (12, 4)).round(2)
        savemat(
            tmp_path / f"s{person}.mat",
            {"data": trials_of(person, 12), "labels": ratings, "fs": HZ, "channels": CHANNELS},
        )
    text, result = run(tmp_path)
    assert tomllib.loads(text)["trials"] == {"label": "labels_1", "threshold": 5, "length": 2}
    assert result.cohort.trials == 3 * 12 * 6


def test_as_many_trials_as_channels_leaves_the_axes_to_the_author(tmp_path, run):
    for person in PEOPLE:
        trials = np.random.default_rng(person).normal(0, 10, (8, 8, 2 * HZ))
        savemat(tmp_path / f"s{person}.mat", {"data": trials, "labels": [[1], [2]] * 4})
    names = [f"E{number}" for number in range(1, 9)]
    _, result = run(tmp_path, str(HZ), str(names), '["trials", "channels", "samples"]')
    assert result.cohort.trials == 24


def clips(folder, people, runs=1):
    for seed, (person, run, part) in enumerate(np.ndindex(people, runs, 2)):
        name = f"p{person}-{('rest', 'task')[part]}-run{run}.npz"
        np.savez(folder / name, signals=signals(seed), hz=HZ, channels=CHANNELS)


def test_one_short_file_is_named_and_does_not_shorten_the_others(tmp_path, run):
    clips(tmp_path, 3)
    np.savez(tmp_path / "p2-task-run0.npz", signals=signals(9)[:, :300], hz=HZ, channels=CHANNELS)
    text, result = run(tmp_path)
    assert "p2-task-run0.npz (3 s)" in text
    assert result.cohort.trials == 5 * 10 + 1


def test_one_person_s_split_keeps_recordings_whole_or_the_draft_says_that_it_cannot(tmp_path, run, refusal):
    clips(tmp_path, 1)
    assert "split.allow_leakage: replace the TODO" in refusal(run, tmp_path)
    clips(tmp_path, 1, runs=3)
    text, result = run(tmp_path)
    assert "allow_leakage" not in text
    assert (result.cohort.people, result.cohort.trials) == (1, 60)


def test_permutations_are_proposed_only_where_they_are_quick(tmp_path):
    def proposed(people):
        for person in range(people):
            trials = np.random.default_rng(person).normal(0, 10, (40, 3, HZ))
            np.savez(tmp_path / f"p{person}.npz", X=trials, y=[0, 1] * 20, hz=HZ, channels=CHANNELS)
        return tomllib.loads(draft_study(tmp_path))["arms"][0].get("permutations")

    assert [proposed(5), proposed(30)] == [999, None]


@pytest.mark.parametrize(
    ("folder", "names", "answers"), [("SSVEP", ["a", "b"], ["12", "17.5"]), ("lab", ["12 Hz", "17.5Hz"], [])]
)
def test_flicker_needs_no_more_than_its_frequencies(tmp_path, run, folder, names, answers):
    for person in PEOPLE:
        columns = text_columns(person)
        for at, hz in zip(SAMPLES, [12, 17.5] * 4, strict=True):
            columns["Cz"][at : at + 240] += 10 * np.sin(2 * np.pi * hz * np.arange(240) / HZ)
        columns["Marker0"] = np.array(["", *names])[columns["Marker0"]]
        write_text(tmp_path / folder / f"p{person}.tsv", columns, separator="\t")
    _, result = run(tmp_path / folder, *answers)
    assert [arm.balanced_accuracy.mean for arm in result.arms if arm.id == "cca"] == [1]


def test_dead_channels_copies_and_damaged_files_are_left_out_and_named(tmp_path, run):
    for person in PEOPLE:
        values = signals(person)
        values[1, 600:900] *= person != 2
        channels = [*zip(CHANNELS, values, strict=True), ("Oz", signals(9 + person)[1] * (person != 1))]
        write_edf(
            tmp_path / f"p{person}.edf",
            channels,
            annotations=[(at / HZ, 1, name) for at, name in zip(SAMPLES, EVENTS, strict=True)],
        )
    shutil.copy(tmp_path / "p3.edf", tmp_path / "p4.edf")
    (tmp_path / "p5.edf").write_bytes((tmp_path / "p3.edf").read_bytes()[:9000])
    text, result = run(tmp_path)
    for fact in ("Oz is flat in p1.edf", "p4.edf is a copy of p3.edf", "p5.edf cannot be read"):
        assert fact in text
    assert (result.cohort.people, result.cohort.trials, result.cohort.counts["channels"]) == (3, 24, 3)


def test_the_public_muse_recordings_need_no_conversion(shared, run):
    text, result = run(shared / "data/muse/n170")
    assert tomllib.loads(text)["recordings"]["channels"] == ["TP9", "AF7", "AF8", "TP10"]
    # The files mark 2,783 images. One file of 196 is there twice.
    assert (result.cohort.people, result.cohort.trials) == (5, 2783 - 196)


def test_a_lone_x_gets_the_y_beside_it(tmp_path):
    np.save(tmp_path / "X.npy", trials_of(1))
    np.save(tmp_path / "y.npy", np.eye(3)[np.arange(12) % 3])
    study = tomllib.loads(draft_study(tmp_path))
    assert study["recordings"]["events"] == {"table": "y.npy"}
    assert list(study["trials"]["classes"]) == ["1", "2", "3"]


def test_a_draft_asks_what_onsets_count_from_where_both_readings_fit(tmp_path, run):
    for person in PEOPLE:
        times = {"timestamps": person - 1 + np.arange(2200) / HZ}
        write_text(tmp_path / f"p{person}.csv", without_markers(text_columns(person)) | times)
        write_text(tmp_path / f"p{person}_events.csv", {"onset": SAMPLES / HZ, "event": EVENTS})
    text, _ = run(tmp_path, '"start"')
    assert 'since = "TODO' in text


def without_markers(columns):
    return {name: values for name, values in columns.items() if name != "Marker0"}


def test_a_column_of_labels_keeps_its_class_0_and_stray_text_is_passed_over(tmp_path, run):
    for person in PEOPLE:
        labels = {"Label": np.arange(2200) // 240 % 3}
        write_text(tmp_path / f"p{person}.csv", without_markers(text_columns(person)) | labels)
    (tmp_path / "log.txt").write_text("x" * 200_000)
    text, _ = run(tmp_path)
    assert list(tomllib.loads(text)["trials"]["classes"]) == ["0", "1", "2"]


def test_a_person_s_copied_recording_is_never_counted_twice(tmp_path, run, refusal):
    for person in PEOPLE:
        (tmp_path / f"p{person}").mkdir()
        write_text(tmp_path / f"p{person}/run5.csv", text_columns(person))
    shutil.copy(tmp_path / "p3/run5.csv", tmp_path / "p3/run6.csv")
    text, result = run(tmp_path)
    assert (tomllib.loads(text)["recordings"]["without_files"], result.cohort.trials) == (["p*/run6.csv"], 24)
    write_text(tmp_path / "p3/run6.csv", {name: values[:1500] for name, values in text_columns(3).items()})
    assert re.search("run6.csv are also in .*run5.csv.*without_files", refusal(run, tmp_path))
