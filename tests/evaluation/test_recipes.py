"""Each recipe, on simulated files of its shape and format, beside a plain scikit-learn script."""

from itertools import pairwise

import edfio
import mne
import numpy as np
import pandas as pd
import pybv
import pytest
from scipy.signal import butter, periodogram, sosfilt, welch
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error, top_k_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bcipress
from small_studies import REPOSITORY, arm_of, private_rows, read_study, result_of, rhythm

LOGISTIC = LogisticRegression(class_weight="balanced", tol=1e-9, max_iter=10_000)


def recipe(name):
    study = read_study(REPOSITORY / "data" / "studies" / "recipes" / f"{name}.toml")
    study["dataset"]["simulated"] = True
    return study


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def band_sums(spectrum, edges):
    frequencies, power = spectrum
    inside = [(low <= frequencies + 1e-9) & (frequencies + 1e-9 < high) for low, high in pairwise(edges)]
    return np.stack([power[..., band].sum(-1) for band in inside], -1)


def shares(power):
    return power / power.sum(-1, keepdims=True)


def flat(values):
    return np.reshape(values, (len(values), -1))


def assert_same_predictions(rows, classes, model, features, labels, people):
    plain = cross_val_predict(
        scaled(model), features, labels, groups=people, cv=LeaveOneGroupOut(), method="predict_proba"
    )
    ours = np.array([[float(row[f"score_{name}"]) for name in classes] for row in rows])
    np.testing.assert_allclose(softmax(ours, axis=1), plain, atol=1e-4)
    assert [row["predicted"] for row in rows] == [classes[number] for number in plain.argmax(1)]


def test_orthosis(tmp_path):
    study, rng = recipe("orthosis"), np.random.default_rng(0)
    channels = study["recordings"]["channels"]
    windows, labels, confounds, people = [], [], [], []
    for person in "ABCDE":
        for task, run in [("baseline", 0), ("main", 1), ("main", 2)]:
            signals = rng.normal(0, 10, (67, 500 * 24))
            codes = rng.permutation([48] * 15 + [96] * 5)
            starts, directions = (
                500 * (2 + np.arange(20)) + rng.integers(200, 240, 20),
                np.resize([32, 64], 20),
            )
            for start in starts[codes == 96]:
                signals[13, start + 100 : start + 200] += 15
            events = [*zip(starts, codes, strict=True), *zip(starts - 150, directions, strict=True)]
            pybv.write_brainvision(
                data=signals * 1e-6,
                sfreq=500,
                ch_names=[*channels, "x_dir", "y_dir", "z_dir"],
                fname_base=f"{task}_{run}",
                folder_out=tmp_path / person,
                events=np.array(sorted(events)),
            )
            if task == "main":
                raw = mne.io.read_raw_brainvision(tmp_path / person / f"main_{run}.vhdr", verbose="error")
                filtered = sosfilt(
                    butter(4, [1, 30], "bandpass", fs=500, output="sos"), raw.get_data(channels) * 1e6
                )
                # The first three are within the warm-up, and no movement follows the last.
                for position in range(3, 19):
                    windows.append(filtered[:, starts[position] : starts[position] + 250])
                    labels.append(int(codes[position] == 96))
                    direction = directions[position]
                    confounds.append(
                        [direction == 32, direction == 64, run, position + 1, starts[position] / 500]
                    )
                    people.append(person)

    result = result_of(study, tmp_path)

    assert result.cohort.exclusions == {
        "recordings not selected": 5,
        "events of no listed class": 200,
        "events not selected by next_movement": 10,
        "windows within the filter’s warm-up": 30,
    }
    windows = np.array(windows)
    amplitudes = windows.reshape(160, 64, 5, 50).mean(-1)
    power = np.log(band_sums(periodogram(windows, 500, "hann"), [1, 4, 8, 13, 30]))
    features = np.concatenate([amplitudes, power], -1)
    kept = [name not in ("TP9", "TP10", "PO9", "PO10", "FT9", "FT10") for name in channels]
    assert flat(features).shape[1] == 576
    for arm, values in [
        ("eeg", features),
        ("eeg-58", features[:, kept]),
        ("confound", np.array(confounds, float)),
    ]:
        rows = private_rows(tmp_path, study="orthosis", arm=arm)
        assert_same_predictions(rows, ["standard", "error"], LOGISTIC, flat(values), labels, people)
    prevalence = np.mean([np.mean(np.array(labels)[np.array(people) == person]) for person in "ABCDE"])
    assert arm_of(result, "prior").average_precision.mean == pytest.approx(prevalence, abs=1e-6)
    assert arm_of(result, "eeg").balanced_accuracy.shuffles.replicates == 20
    assert "average_precision" not in result.chance


@pytest.mark.parametrize("form", ["npz", "fif"])
@pytest.mark.slow
def test_inner_speech(tmp_path, form):
    study, rng = recipe("inner-speech"), np.random.default_rng(1)
    names = [f"E{number}" for number in range(1, 20)]
    tables, trials = [], []
    for person in range(1, 7):
        table = pd.DataFrame(
            [(word, language) for word in range(15) for language in ["Greek", "English"] * 2]
        )
        table = table.set_axis(["word", "language"], axis=1).iloc[rng.permutation(60)][
            : 9 if person == 6 else 60
        ]
        signals = rhythm(rng, 2.0 * table["word"].to_numpy(), channels=19, samples=600, hz=300)
        if form == "npz":
            np.savez(tmp_path / f"field{person}.npz", signals=signals, hz=300, channels=names, start=-0.5)
            table.to_csv(tmp_path / f"field{person}.csv", index=False)
        else:
            epochs = mne.EpochsArray(
                signals, mne.create_info(names, 300, "eeg"), tmin=-0.5, metadata=table, verbose="error"
            )
            epochs.save(tmp_path / f"field{person}-epo.fif", fmt="double", verbose="error")
            study["recordings"] = {"files": "field{person}-epo.fif", "unit": "arbitrary"}
        tables.append(table.assign(person=person, position=np.arange(len(table)) + 1))
        trials.append(signals[..., 150:])

    result = result_of(study, tmp_path)

    assert (result.cohort.people, result.cohort.unit) == (5, "subject fields")
    assert "within each subject field" in result.shuffle_design
    assert result.cohort.exclusions == {"subject fields that lack a class": 1}
    table, trials = pd.concat(tables[:5], ignore_index=True), np.concatenate(trials[:5])
    spectrum = periodogram(trials / np.abs(trials).max(-1, keepdims=True), 300, "hann")
    features = {
        "bands": flat(shares(band_sums(spectrum, [1, 4, 8, 13, 30]))),
        "order": table[["position"]].to_numpy(),
        "high-frequency": flat(band_sums(spectrum, [30, 100]) / band_sums(spectrum, [1, 100])),
    }
    accuracies = {}
    for condition in study["conditions"]:
        for arm, values in features.items():
            key, predicted, top3 = f"{arm}@{condition['id']}", [], []
            for person in range(1, 6):
                train = (table["person"] != person) & (table["language"] == condition["train"]["language"])
                test = (table["person"] == person) & (table["language"] == condition["test"]["language"])
                model = scaled(RidgeClassifier(alpha=1)).fit(values[train], table["word"][train])
                predicted += list(guesses := model.predict(values[test]))
                accuracies.setdefault(key, []).append(balanced_accuracy_score(table["word"][test], guesses))
                top3.append(
                    top_k_accuracy_score(table["word"][test], model.decision_function(values[test]), k=3)
                )
            rows = private_rows(tmp_path, study="inner-speech", arm=arm, condition=condition["id"])
            assert [int(row["predicted"]) for row in rows] == predicted
            assert arm_of(result, key).top3_accuracy.mean == pytest.approx(np.mean(top3), abs=1e-6)
    across, within = (
        [accuracies[f"bands@{name}"] for name in side] for side in (["gr-en", "en-gr"], ["gr-gr", "en-en"])
    )
    contrast = result.paired_contrasts["balanced_accuracy"][0]
    assert contrast.mean_change == pytest.approx(np.mean(across) - np.mean(within), abs=1e-6)
    assert arm_of(result, "prior@gr-en").top3_accuracy.mean == result.chance["top3_accuracy"] == 0.2


@pytest.mark.slow
def test_handwriting(tmp_path):
    rng = np.random.default_rng(2)
    names = [f"E{number}" for number in range(1, 60)]
    events, windows, labels, times, people = [], [], [], [], []
    for person in range(1, 6):
        (tmp_path / f"sub{person}").mkdir()
        signals = rng.normal(0, 10, (61, 42_000))
        signals[rng.choice(59, 20, replace=False)] = -500
        onsets, codes = 1 + 4.0 * np.arange(9), np.resize(rng.permutation(4), 9)
        signals[0, int(onsets[2] * 1000) + 900] = 500
        channels = [
            edfio.BdfSignal(row, 1000, label=name, physical_dimension="uV", physical_range=(-500, 500))
            for row, name in zip(signals, [*names, "EOG", "HECG"], strict=True)
        ]
        edfio.Bdf(channels).write(path := tmp_path / f"sub{person}" / "ses1.bdf")
        events += [(person, 1, onset, 200 + code) for onset, code in zip(onsets, codes, strict=True)]
        events.append((person, 1, onsets[8], 200 + (codes[8] + 1) % 4))
        stored = mne.io.read_raw_bdf(path, verbose="error").get_data(names) * 1e6
        for rank, (onset, code) in enumerate(zip(onsets[:8], codes, strict=False), 1):
            windows.append(stored[:, int(onset * 1000) + 500 : int(onset * 1000) + 4500])
            labels.append(code)
            times.append([onset, np.log1p(onset), rank, rank / 8])
            people.append(person)
    pd.DataFrame(events, columns=["person", "sitting", "onset", "event"]).to_csv(
        tmp_path / "events.csv", index=False
    )

    result = result_of(recipe("handwriting"), tmp_path)

    assert result.cohort.exclusions == {"events quarantined for contradictory labels": 10}
    windows, edges = np.array(windows), [1, 4, 8, 13, 30, 45]
    available = np.abs(windows).max(-1) < 499.9
    with np.errstate(invalid="ignore"):
        relative = np.where(
            available[..., None], shares(band_sums(welch(windows, 1000, nperseg=1000), edges)), 0
        )
    mask = np.column_stack([available, available.mean(1)])
    referenced = np.log(band_sums(welch(windows - windows.mean(1, keepdims=True), 1000, nperseg=1000), edges))
    for arm, model, values in [
        ("eeg", LOGISTIC, flat(relative)),
        ("time", LOGISTIC, np.array(times)),
        ("mask-time", LOGISTIC, np.column_stack([mask, times])),
        ("unmasked-lda", LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"), flat(referenced)),
    ]:
        assert_same_predictions(
            private_rows(tmp_path, study="handwriting", arm=arm), "0123", model, values, labels, people
        )
    availability, flags = result.count_tables
    assert availability.rows == np.transpose(np.unique(available.sum(1), return_counts=True)).tolist()
    assert dict(map(tuple, flags.rows))["At the upper rail"] == 5
    assert dict(map(tuple, flags.rows))["At the lower rail"] == 20 * 40
    assert [arm.id for arm in result.arms if arm.role == "control"] == [
        "mask",
        "time",
        "mask-time",
        "majority",
    ]


def test_emotion_clips(tmp_path):
    rng = np.random.default_rng(3)
    seconds, typical = rng.integers(2, 5, 15), rng.uniform(30, 220, (15, 2))
    rows, power = [], []
    for person in (1, 2):
        (tmp_path / str(person)).mkdir()
        for video in range(15):
            clip = rng.normal(0, 1, (64, 1000 * seconds[video]))
            np.savez(
                tmp_path / str(person) / f"video{video + 1}.npz",
                signals=clip,
                hz=1000,
                channels=[f"E{n}" for n in range(64)],
            )
            rows.append((person, video + 1, seconds[video], *(typical[video] + rng.normal(0, 5, 2))))
            power.append(shares(band_sums(welch(clip, 1000, nperseg=1000), [1, 4, 8, 13, 30, 45])))
    table = pd.DataFrame(rows, columns=["person", "video", "seconds", "valence", "arousal"])
    table.to_csv(tmp_path / "ratings.csv", index=False)

    study = recipe("emotion-clips")
    result = result_of(study, tmp_path)

    targets, group = table[["valence", "arousal"]].to_numpy(), (table["video"].to_numpy() - 1) % 5
    for arm, values in [("eeg", flat(power)), ("metadata", table[["seconds", "video"]].to_numpy())]:
        for condition in ("shared-videos", "new-videos"):
            plain = np.empty_like(targets)
            for person, part in [(person, part) for person in (1, 2) for part in range(5)]:
                train = (table["person"] != person) & ((group != part) | (condition == "shared-videos"))
                test = (table["person"] == person) & (group == part)
                plain[test] = scaled(Ridge(alpha=1)).fit(values[train], targets[train]).predict(values[test])
            ours = private_rows(tmp_path, study="emotion-clips", arm=arm, condition=condition)
            np.testing.assert_allclose(
                [[float(row[f"predicted_{axis}"]) for axis in ("valence", "arousal")] for row in ours], plain
            )
            error = arm_of(result, f"{arm}@{condition}").equal_axis_mae
            assert error.mean == pytest.approx(mean_absolute_error(targets, plain), abs=1e-6)
            assert (error.interval_95, error.no_interval_reason) == (
                None,
                "there are fewer than five folders",
            )
    assert result.design.held_out == "folders not used in training"
    errors = {arm.key: arm.equal_axis_mae.mean for arm in result.arms}
    assert errors["lookup@shared-videos"] == pytest.approx(
        mean_absolute_error(targets[:15], targets[15:]), abs=1e-6
    )
    assert errors["lookup@new-videos"] == errors["mean@new-videos"]
    assert (
        bcipress.audit(study, tmp_path, root=tmp_path).results["emotion-clips"].audit.largest_difference
        < 1e-6
    )
