"""Real recordings, against figures from plain MNE, SciPy and scikit-learn."""

import pytest

import bcipress
from bcipress.release.figures import changed_figures
from public_data import STUDIES
from small_studies import REPOSITORY, arm_of, read_study


def figures(result, arm, metric):
    estimate = arm_of(result, arm).estimates[metric]
    return pytest.approx([estimate.mean, *estimate.interval_95], abs=5e-5)


def shipped(name):
    return bcipress.load_release(REPOSITORY / "data" / "releases" / f"{name}.json")


def test_eegmat(shared, tmp_path):
    release = bcipress.evaluate(STUDIES / "eegmat.toml", shared / "data/eegmat", root=tmp_path).release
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
    study, data = STUDIES / "imagery.toml", shared / "data/eegmmidb"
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


def evaluated(data, root, study):
    bcipress.evaluate(STUDIES / f"{study}.toml", data, root=root)
    return bcipress.audit(STUDIES / f"{study}.toml", data, root=root)


def means(result):
    return pytest.approx([arm.balanced_accuracy.mean for arm in result.arms], abs=5e-5)


@pytest.mark.slow
def test_tuned(shared, tmp_path):
    result = evaluated(shared / "data/eegmat", tmp_path, "tuned").results["eegmat-tuned"]
    assert figures(result, "tuned", "balanced_accuracy") == [0.6602, 0.5797, 0.7407]
    assert figures(result, "fixed", "balanced_accuracy") == [0.6472, 0.5673, 0.7272]
    assert [each.folds for each in result.arms[0].tuning] == [0, 0, 0, 5, 0, 0]
    (contrast,) = result.paired_contrasts["balanced_accuracy"]
    assert [contrast.mean_change, *contrast.interval_95] == pytest.approx([0.0130, -0.0255, 0.0514], abs=5e-5)


def test_calibration(shared, tmp_path):
    result = evaluated(shared / "data/eegmmidb", tmp_path, "calibration").results["imagery-calibration"]
    assert means(result) == [0.5744, 0.5433, 0.5986, 0.5446, 0.5897, 0.6146]
    assert figures(result, "bands@calibration-0", "balanced_accuracy") == [0.5744, 0.3122, 0.8367]
    assert figures(result, "aligned@calibration-0", "balanced_accuracy") == [0.5433, 0.3591, 0.7276]


def test_ssvep(shared, tmp_path):
    result = evaluated(shared / "data/muse", tmp_path, "ssvep").results["muse-flicker"]
    assert (result.cohort.people, result.cohort.trials, means(result)) == (3, 449, [0.7195])


@pytest.mark.slow
def test_benchmark(shared, tmp_path, need):
    need("pyriemann")
    (folder,) = {(shared / f"data/{name}").parent for name in ("eegmat", "eegmmidb", "muse")}
    release = evaluated(folder, tmp_path, "benchmark")
    bands, tangent = (
        [result.arms[at].balanced_accuracy.mean for result in release.results.values()] for at in (0, 1)
    )
    assert bands == pytest.approx([0.6347, 0.5664, 0.5430, 0.5024], abs=5e-5)
    assert tangent == pytest.approx([0.6310, 0.5638, 0.5128, 0.4709], abs=0.002)
    assert [result.cohort.trials for result in release.results.values()] == [2160, 150, 2179, 449]
    assert figures(release.results["two-decoders-faces"], "bands", "balanced_accuracy") == [
        0.5430,
        0.4689,
        0.6172,
    ]
    (pooled,) = release.overview.pooled_contrasts["balanced_accuracy"]
    assert [pooled.mean_change, *pooled.interval_95, pooled.tau] == pytest.approx(
        [-0.0216, -0.1072, 0.0640, 0], abs=0.002
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "data"), [("imagery", "eegmmidb"), ("erp", "muse/n170"), ("ssvep", "muse/ssvep")]
)
def test_a_recipe_for_a_standard_pipeline_runs_on_its_public_recordings(shared, tmp_path, need, name, data):
    need("pyriemann")
    study = read_study(REPOSITORY / f"data/studies/recipes/{name}.toml")
    study["trials"] |= {"keep": {"run": ["04", "08"]}} if name == "imagery" else {}
    bcipress.evaluate(study, shared / f"data/{data}", root=tmp_path)
    (result,) = bcipress.audit(study, shared / f"data/{data}", root=tmp_path).results.values()
    assert len(result.paired_contrasts[result.metrics[0]]) == 1
    assert name != "ssvep" or result.arms[0].balanced_accuracy.permutation.p_value == 0.001


def test_the_shipped_calibration_curve_is_what_its_study_gives(shared, tmp_path):
    study = REPOSITORY / "data/studies/imagery-calibration.toml"
    release = bcipress.evaluate(study, shared / "data/eegmmidb", root=tmp_path).release
    assert changed_figures(shipped("imagery-calibration"), release) == []
