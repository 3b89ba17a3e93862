"""What a correction replaces, and what stays auditable after one."""

import json

import pytest

import bcipress
from own_code import model, own_study, save
from small_studies import DATASET, private_rows, result_of, simulation, write_study


@pytest.fixture
def publish(tmp_path):
    """Publish a result for each dataset, named by a letter, and return what the release says it replaces."""

    def evaluate(name, datasets="a", supersedes=()):
        rows = [f"{each},{person},lda,0.{60 + person}" for each in datasets for person in range(3)]
        (tmp_path / "s.csv").write_text("\n".join(["dataset,subject,arm,accuracy", *rows]))
        credits = [DATASET | {"id": each} for each in datasets]
        study = {"id": name, "title": "T", "question": "Q?", "supersedes": list(supersedes)}
        study |= {"datasets": credits} if credits[1:] else {"dataset": credits[0]}
        study["scores"] = {"files": "s.csv", "design": "cross-person", "metric": "accuracy"}
        release = bcipress.load_release(bcipress.evaluate(study, tmp_path, root=tmp_path).path)
        return release.supersedes, {key: each.supersedes for key, each in release.results.items()}

    return evaluate


def replaced_on_the_site(root):
    index = json.loads(
        (bcipress.build(root, strict=True, search_index=False).folder / "data/index.json").read_bytes()
    )
    results = (result for release in index["releases"] for result in release["results"])
    return {each["id"]: each["superseded_by"] for each in results if each["superseded_by"]}


def test_the_whole_chain_outlasts_a_deleted_link(tmp_path, publish):
    assert publish("v1") == ([], {"v1": None})
    publish("v2", supersedes=["v1"])
    whole = ["v2", "v1"], {"v3": ["v2", "v1"]}
    assert publish("v3", supersedes=["v2"]) == whole
    (tmp_path / "data/releases/v2.json").unlink()
    assert publish("v3", supersedes=["v2"]) == whole
    assert publish("v4", supersedes=["v3"]) == (["v3", "v2", "v1"], {"v4": ["v3", "v2", "v1"]})
    assert replaced_on_the_site(tmp_path) == {"v1": ["v4"], "v3": ["v4"]}


def test_a_chain_through_a_release_that_lists_no_results(tmp_path, publish):
    publish("v1"), publish("v2", supersedes=["v1"])
    document = json.loads((path := tmp_path / "data/releases/v2.json").read_bytes())
    del document["results"]["v2"]["supersedes"]
    path.write_text(json.dumps(document))
    assert publish("v3", supersedes=["v2"]) == (["v2", "v1"], {"v3": ["v2", "v1"]})


@pytest.mark.parametrize("named", ["v1", "v1-b"])
def test_one_dataset_of_several(tmp_path, publish, named):
    publish("v1", "abc")
    assert publish("v2", "b", [named]) == (["v1"], {"v2": ["v1-b"]})
    assert replaced_on_the_site(tmp_path) == {"v1-b": ["v2"]}
    assert publish("v3", "abd", ["v2"])[1] == {"v3-a": ["v1-a"], "v3-b": ["v2", "v1-b"], "v3-d": []}


def test_a_corrected_dataset_id(publish):
    publish("v1", "a"), publish("many", "bc")
    assert publish("v2", "x", ["v1"])[1] == {"v2": ["v1"]}
    with pytest.raises(bcipress.InputError, match=r"supersedes: none of .* many-b, many-c"):
        publish("other", "y", ["many"])
    assert publish("other", "y", ["many-c"]) == (["many"], {"other": ["many-c"]})


def test_several_results_on_one_dataset_must_be_told_apart(tmp_path, publish):
    publish("v1", "ab")
    document = json.loads((path := tmp_path / "data/releases/v1.json").read_bytes())
    document["results"]["v1-b"]["dataset"] = "a"
    path.write_text(json.dumps(document))
    with pytest.raises(bcipress.InputError, match=r"several results on the dataset 'a'.*v1-a, v1-b"):
        publish("v2", "a", ["v1"])


def test_a_circle_is_refused(publish):
    publish("v1"), publish("v2", supersedes=["v1"])
    with pytest.raises(bcipress.InputError, match="circle"):
        publish("v1", supersedes=["v2"])


@pytest.mark.parametrize("replace", [False, True])
def test_a_rerun_on_one_person_leaves_the_sealed_predictions(tmp_path, replace):
    study = simulation(3, 60, split={"hold_out": "block"})
    result_of(study, tmp_path)
    alone = study | {"trials": study["trials"] | {"keep": {"person": 2}}}
    evaluation = bcipress.evaluate(alone, root=tmp_path, replace=replace)
    assert evaluation.private == tmp_path / ".bcipress/unpublished/small"
    assert {row["person"] for row in private_rows(tmp_path, study="../unpublished/small")} == {"2"}
    assert bcipress.audit(study, root=tmp_path).results["small"].audit


def test_a_replaced_release_can_still_be_audited(tmp_path):
    study = write_study(tmp_path / "study.toml", simulation(3, 8))
    before = bcipress.evaluate(study, root=tmp_path).path.read_bytes()
    result_of(write_study(study, simulation(3, 8, seed=1)), tmp_path, replace=True)
    (old,) = (tmp_path / ".bcipress/replaced").iterdir()
    assert (old / "data/releases/small.json").read_bytes() == before
    assert bcipress.audit(old / "study/study.toml", root=old).results["small"].audit
    assert bcipress.audit(study, root=tmp_path).results["small"].audit


def test_a_release_can_be_audited_after_its_study_became_the_correction(tmp_path):
    save(tmp_path, {"mine.py": model("answer = 0")})
    result_of(own_study(tmp_path), tmp_path)
    (tmp_path / "mine.py").unlink()
    result_of(write_study(tmp_path / "study.toml", simulation(3, 8, id="v2", supersedes="small")), tmp_path)
    assert (
        bcipress.audit(tmp_path / ".bcipress/studies/small/study.toml", root=tmp_path).results["small"].audit
    )
