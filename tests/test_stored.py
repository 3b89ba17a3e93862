"""What users stored with an earlier version still opens whole. Never edit the files in `stored/`."""

import json
import shutil
from pathlib import Path

import pytest

import bcipress
from bcipress.release.figures import changed_figures
from small_studies import read_study, write_study

VERSIONS = sorted((Path(__file__).parent / "stored").iterdir())
RELEASE, STUDY = "data/releases/stored.json", "data/studies/stored.toml"


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def site(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    for run in [*tmp_path.glob("run"), *tmp_path.glob("runs/*")]:
        shutil.copytree(run, tmp_path / ".bcipress/runs" / ("stored" if run.name == "run" else run.name))
    return tmp_path


def holds(opened, stored):
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def test_a_release_opens_whole(site):
    assert holds(
        bcipress.load_release(site / RELEASE).model_dump(mode="json"),
        json.loads((site / RELEASE).read_bytes()),
    )


def test_a_study_gives_the_same_figures_with_the_interval_that_its_release_records(site):
    stored, study = bcipress.load_release(site / RELEASE), read_study(site / STUDY)
    study["scoring"]["interval"] = next(iter(stored.results.values())).uncertainty.method
    assert (
        changed_figures(stored, bcipress.evaluate(write_study(site / STUDY, study), root=site).release) == []
    )


def test_a_correction_publishes_the_interval_that_is_now_the_default(tmp_path):
    shutil.copytree(VERSIONS[0], tmp_path, dirs_exist_ok=True)
    before, study = (tmp_path / RELEASE).read_bytes(), read_study(tmp_path / STUDY)
    with pytest.raises(bcipress.InputError, match='interval = "t"'):
        bcipress.evaluate(study, root=tmp_path)
    new = bcipress.evaluate(study | {"id": "new", "supersedes": "stored"}, root=tmp_path).release.results[
        "new"
    ]
    old = bcipress.load_release(tmp_path / RELEASE).results["stored"].arms[0].balanced_accuracy
    assert (tmp_path / RELEASE).read_bytes() == before
    assert new.arms[0].balanced_accuracy.mean == old.mean
    assert new.arms[0].balanced_accuracy.interval_95[0] < old.interval_95[0]


def test_sealed_predictions_pass_their_audit(site):
    results = bcipress.audit(site / STUDY, root=site).results.values()
    assert max(result.audit.largest_difference for result in results) < 1e-4


def test_a_page_builds_with_its_figures(site):
    page = (bcipress.build(site, strict=True).folder / "topics/stored/index.md").read_text(encoding="utf-8")
    assert (site / "sentence.txt").read_text(encoding="utf-8").strip() in page
