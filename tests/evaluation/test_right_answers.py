"""Real recordings, against figures from plain MNE, SciPy and scikit-learn."""

import pytest

import bcipress
from bcipress.release.figures import changed_figures
from small_studies import REPOSITORY, arm_of, read_study


def figures(result, arm, metric):
    estimate = arm_of(result, arm).estimates[metric]
    return pytest.approx([estimate.mean, *estimate.interval_95], abs=5e-5)


def shipped(name):
    return bcipress.load_release(REPOSITORY / "data" / "releases" / f"{name}.json")


def test_eegmat(shared, tmp_path):
    release = bcipress.evaluate(shared / "studies/eegmat.toml", shared / "data/eegmat", root=tmp_path).release
    result = release.results["eegmat-baselines"]

    assert (result.cohort.people, result.cohort.trials) == (36, 2160)
    # BCI Report published this first row for the same protocol.
    assert figures(result, "spectrum", "balanced_accuracy") == [0.5676, 0.5458, 0.5894]
    assert figures(result, "spectrum", "macro_f1") == [0.5577, 0.5343, 0.5812]
    assert figures(result, "bands", "balanced_accuracy") == [0.6472, 0.5972, 0.6981]
    assert figures(result, "bands", "auroc") == [0.7697, 0.7019, 0.8315]
    (contrast,) = result.paired_contrasts["balanced_accuracy"]
    assert [contrast.mean_change, *contrast.interval_95] == pytest.approx([0.0796, 0.0347, 0.1255], abs=5e-5)
    assert (contrast.helped, contrast.harmed) == (24, 12)
    assert changed_figures(shipped("eegmat-baselines"), release) == []
    assert shipped("eegmat-baselines").provenance.inputs_sha256 == release.provenance.inputs_sha256


def test_imagery(shared, tmp_path):
    study, data = shared / "studies/imagery.toml", shared / "data/eegmmidb"
    bcipress.evaluate(study, data, root=tmp_path)
    result = bcipress.audit(study, data, root=tmp_path).results["imagery-left-right"]

    assert (result.cohort.people, result.cohort.trials) == (5, 140)
    assert figures(result, "bands", "balanced_accuracy") == [0.5334, 0.3411, 0.7257]
    assert figures(result, "bands", "auroc") == [0.6286, 0.4243, 0.8329]
    assert arm_of(result, "timing").role == "control"


def test_the_shipped_simulation_is_what_its_study_gives(tmp_path):
    release = bcipress.evaluate(read_study(REPOSITORY / "data/studies/simulated.toml"), root=tmp_path).release
    assert release.origin == "simulated"
    assert changed_figures(shipped("simulated"), release) == []
