"""pyRiemann's pipelines: shared steps, transfer, and each person predicted alone."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bcipress.evaluation.scoring.private_run import PrivateRun
from small_studies import private_rows, result_of, save_people, study_of_trials

pytestmark = pytest.mark.slow
COVARIANCES = {"estimator": "pyriemann.estimation.Covariances", "params": {"estimator": "oas"}}
LOGISTIC, LABELS = {"estimator": "sklearn.linear_model.LogisticRegression"}, np.arange(20) % 2


def study_with(*stages, **changes):
    return study_of_trials(
        arms=[{"id": "own", "model": {"kind": "sklearn", "pipeline": list(stages)}}], **changes
    )


def windows_of(folder, *people):
    return np.concatenate([np.load(folder / f"p{person}.npz")["signals"] for person in people])


@pytest.mark.parametrize("update", [False, True])
def test_each_person_is_predicted_alone_and_the_use_of_their_test_trials_is_stated(tmp_path, need, update):
    riemann = need("pyriemann")
    save_people(tmp_path, people=4)
    tangent = {"estimator": "pyriemann.tangentspace.TangentSpace", "params": {"tsupdate": update}}
    (arm,) = result_of(study_with(COVARIANCES, tangent, LOGISTIC, split={"folds": 2}), tmp_path).arms

    steps = (
        riemann.estimation.Covariances("oas"),
        riemann.tangentspace.TangentSpace(tsupdate=update),
        LogisticRegression(),
    )
    expected = (
        make_pipeline(*steps)
        .fit(windows_of(tmp_path, 2, 4), np.tile(LABELS, 2))
        .decision_function(windows_of(tmp_path, 3))
    )
    assert [float(row["score_1"]) for row in private_rows(tmp_path, person="3")] == pytest.approx(
        expected, abs=1e-8
    )
    assert ("other test trials" in (arm.test_data_used or "")) == update
    assert 'Covariances (estimator = "oas")' in arm.description


def test_a_step_that_uses_labels_is_refitted_for_each_shuffle(tmp_path, need):
    need("pyriemann")
    save_people(tmp_path, people=3, strength=30)
    stages = COVARIANCES, {"estimator": "pyriemann.spatialfilters.CSP", "params": {"nfilter": 1}}, LOGISTIC
    result_of(study_with(*stages, scoring={"shuffles": 8}), tmp_path)
    scores = PrivateRun.of(tmp_path, "small").unseal()[0].scores[:, :20, 1]
    # With one filter, a shuffle that reused the true labels' would only rescale their scores.
    assert np.abs(np.corrcoef(scores)[0, 1:]).min() < 0.999


def test_mnes_estimators_print_nothing(tmp_path, capsys):
    save_people(tmp_path, people=3)
    result_of(
        study_with({"estimator": "mne.decoding.CSP", "params": {"n_components": 2}}, LOGISTIC), tmp_path
    )
    assert capsys.readouterr().out == ""


def test_transfer_estimators_get_their_domains(tmp_path, need):
    riemann, transfer = need("pyriemann"), need("pyriemann.transfer")
    save_people(tmp_path, people=3)
    last = {
        "estimator": "pyriemann.transfer.TLClassifier",
        "params": {"estimator": {"estimator": "pyriemann.classification.MDM"}},
    }
    study = study_with(
        COVARIANCES, {"estimator": "pyriemann.transfer.TLCenter"}, last, split={"calibration": [0, 3]}
    )
    assert [arm.key for arm in result_of(study, tmp_path).arms] == ["own@calibration-3"]

    matrices = riemann.estimation.Covariances("oas").transform(windows_of(tmp_path, 1, 2, 3))
    _, encoded = transfer.encode_domains(matrices[:46], np.arange(46) % 2, np.arange(46) // 20)
    plain = make_pipeline(
        transfer.TLCenter("2"), transfer.TLClassifier("2", riemann.classification.MDM())
    ).fit(matrices[:46], encoded)
    ours = [float(row["score_1"]) for row in private_rows(tmp_path, person="3")]
    assert ours == pytest.approx(plain.predict_proba(matrices[46:])[:, 1], abs=1e-8)
