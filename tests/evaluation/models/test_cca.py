import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt
from sklearn.cross_decomposition import CCA

import bcipress
from bcipress.evaluation.models.cca import Cca, correlations
from bcipress.evaluation.models.interface import FoldData
from small_studies import HZ, private_rows, result_of, save_trials, study_of_trials

TIMES, RATES = np.arange(2 * HZ) / HZ, [13, 9]
CCA_ARM = {"id": "cca", "model": {"kind": "cca", "frequencies": {"9": 9, "13": 13}, "harmonics": 2}}


def flicker(rng, labels, strength=6):
    waves = np.sin(2 * np.pi * np.take(RATES, labels)[:, None, None] * TIMES + np.arange(3)[:, None])
    return strength * waves + rng.normal(50, 10, waves.shape)


def save_flicker(folder, people=5):
    rng, labels = np.random.default_rng(0), np.arange(12) % 2
    signals = [flicker(rng, labels) for _ in range(people)]
    for person, own in enumerate(signals):
        save_trials(folder, person, own, label=np.take(RATES, labels))
    return signals, np.take(RATES, labels).astype(str)


def plain_correlation(window, rate):
    references = [
        wave(2 * np.pi * rate * harmonic * TIMES) for harmonic in (1, 2) for wave in (np.sin, np.cos)
    ]
    sides = CCA(1, tol=1e-14, max_iter=5000).fit_transform(window.T, np.transpose(references))
    return np.corrcoef(*(side.ravel() for side in sides))[0, 1]


@pytest.mark.parametrize("bands", [[], [(6, 30), (12, 30)]])
def test_cca_is_scikit_learns(bands):
    windows = flicker(np.random.default_rng(0), [0, 1, 1])
    model = Cca(kind="cca", frequencies={"slow": 9, "fast": 13}, harmonics=2, bands=bands)
    fitted = model.fit_predict(
        FoldData(windows[:0], np.zeros((1, 0)), windows, 2, hz=HZ, class_names=("fast", "slow"))
    )

    def plain(signals):
        return np.array([[plain_correlation(window, rate) for rate in RATES] for window in signals])

    banded = [
        plain(sosfiltfilt(butter(4, band, "bandpass", fs=HZ, output="sos"), windows)) ** 2 for band in bands
    ]
    np.testing.assert_allclose(
        fitted.scores[0],
        1.25 * banded[0] + (2**-1.25 + 0.25) * banded[1] if bands else plain(windows),
        atol=1e-5,
    )


def test_a_flat_or_repeated_channel_changes_no_correlation():
    windows = flicker(np.random.default_rng(0), [0, 1])
    padded = np.concatenate([windows, windows[:, :1], 0 * windows[:, :1] + 7], axis=1)
    np.testing.assert_allclose(
        correlations(padded, HZ, RATES, 1), correlations(windows, HZ, RATES, 1), atol=1e-9
    )


def test_cca_has_permutations_and_a_plain_interval_and_says_why_it_has_no_shuffles(tmp_path):
    save_flicker(tmp_path)
    study = study_of_trials(
        arms=[CCA_ARM | {"tune": {"harmonics": [1, 2]}}], scoring={"shuffles": 3, "permutations": 19}
    )
    result_of(study, tmp_path)
    result = bcipress.audit(study, tmp_path, root=tmp_path).results["small"]
    estimate = result.arms[0].balanced_accuracy
    assert (estimate.mean > 0.9, estimate.shuffles, estimate.permutation.p_value) == (True, None, 0.05)
    assert "changes no prediction of “cca”" in result.shuffle_design


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"frequencies": {"9": 9, "31": 13}}, "needs one for each class: 9, 13"),
        ({"harmonics": 3}, "hold no 39 Hz"),
    ],
)
def test_frequencies_that_cannot_be_meant_are_refused(tmp_path, model, message):
    save_flicker(tmp_path, 2)
    with pytest.raises(bcipress.InputError, match=message):
        result_of(study_of_trials(arms=[{"id": "cca", "model": CCA_ARM["model"] | model}]), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "params"), [("SSVEP_CCA", {}), ("SSVEP_TRCA", {"n_fbands": 2})])
def test_moabbs_classifiers_run_on_epochs_as_in_a_plain_script(tmp_path, need, name, params):
    mne, pipelines, rng = need("mne"), need("moabb.pipelines"), np.random.default_rng(0)
    labels, times = np.arange(12) % 2, np.arange(500) / 250
    waves = np.sin(2 * np.pi * np.take(RATES, labels)[:, None, None] * times + np.arange(3)[:, None])
    signals, names = 10 * waves + rng.normal(0, 10, (2, *waves.shape)), np.take(RATES, labels).astype(str)
    for person, own in enumerate(signals):
        np.savez(tmp_path / f"p{person}.npz", signals=own, hz=250, channels=["O1", "O2", "Oz"], label=names)
    model = {"kind": "sklearn", "estimator": f"moabb.pipelines.{name}", "input": "epochs", "params": params}
    result = result_of(study_of_trials(arms=[{"id": "own", "model": model}]), tmp_path)

    events = np.column_stack([np.arange(12), 0 * labels, labels + 1])
    train, test = (
        mne.EpochsArray(
            own * 1e-6, mne.create_info(["O1", "O2", "Oz"], 250, "eeg"), events, event_id={"13": 1, "9": 2}
        )
        for own in signals
    )
    expected = getattr(pipelines, name)(**params).fit(train, names).predict(test)
    assert [row["predicted"] for row in private_rows(tmp_path, person="1")] == list(expected)
    assert result.arms[0].balanced_accuracy.mean > 0.9
