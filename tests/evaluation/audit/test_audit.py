import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import bcipress
from bcipress.cli import main
from bcipress.evaluation.models import built_in
from bcipress.evaluation.scoring import intervals, metrics
from bcipress.files import sha256_of
from small_studies import (
    BANDS,
    DATASET,
    MAJORITY,
    REPOSITORY,
    RIDGE,
    save_people,
    save_trials,
    study_of_trials,
    write_study,
)

STUDY = study_of_trials(
    arms=[RIDGE, {"id": "logistic", "features": BANDS, "model": {"kind": "logistic"}}, MAJORITY],
    contrasts=[{"arm": "bands", "minus": "majority"}],
    scoring={"metrics": ["balanced_accuracy", "macro_f1", "accuracy", "cohen_kappa", "auroc"], "shuffles": 2},
)
RELEASE, RUN = "data/releases/small.json", ".bcipress/runs/small"


def evaluated_in(root):
    save_people(root, strength=5)
    bcipress.evaluate(write_study(root / "study.toml", STUDY), root=root)
    return root


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return evaluated_in(tmp_path_factory.mktemp("site"))


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "site")


def audit(root):
    return main(["audit", str(root / "study.toml"), "--root", str(root)])


def assert_fails(root, capsys, cause):
    before = (root / RELEASE).read_bytes()
    assert audit(root) == 1
    assert cause in capsys.readouterr().err
    assert (root / RELEASE).read_bytes() == before


def test_an_audit_records_what_it_did_and_did_not_check(root):
    assert bcipress.load_release(root / RELEASE).results["small"].audit is None
    assert audit(root) == 0
    record = bcipress.load_release(root / RELEASE).results["small"].audit
    assert record.by == "second_implementation"
    assert 0 < record.largest_difference < 1e-4
    assert "“bands”, “logistic”" in record.checked[-1]
    assert "Not refitted: “majority”." in record.not_checked


@pytest.mark.parametrize("resealed", [False, True])
@pytest.mark.parametrize("column", ["predicted", "truth"])
def test_a_changed_row_fails(root, capsys, column, resealed):
    path, seal = root / RUN / "predictions.csv", root / RUN / "seal.json"
    digest, rows = sha256_of(path), [line.split(",") for line in path.read_text().splitlines()]
    place = rows[0].index(column)
    rows[1][place] = str(1 - int(rows[1][place]))
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    if resealed:
        seal.write_text(seal.read_text().replace(digest, sha256_of(path)))
    assert_fails(root, capsys, "predictions.csv")


def test_a_changed_label_in_the_data_fails(root, capsys):
    stored = dict(np.load(root / "p3.npz"))
    save_trials(root, 3, stored["signals"], label=stored["label"][::-1])
    assert_fails(root, capsys, "the data are not those")


@pytest.mark.parametrize(
    "place",
    [
        ("arms", 0, "auroc", "mean"),
        ("arms", 0, "balanced_accuracy", "interval_95", 0),
        ("arms", 1, "macro_f1", "shuffles", "highest_replicate"),
        ("arms", 2, "balanced_accuracy", "mean"),
        ("paired_contrasts", "auroc", 0, "mean_change"),
        ("chance", "auroc"),
    ],
)
def test_a_changed_figure_fails(root, capsys, place):
    release = json.loads((root / RELEASE).read_bytes())
    entry = release["results"]["small"]
    for key in place[:-1]:
        entry = entry[key]
    entry[place[-1]] += 0.001
    (root / RELEASE).write_text(json.dumps(release))
    assert_fails(root, capsys, "small.json")


def test_a_fault_in_the_scorer_stops_evaluate(tmp_path, monkeypatch):
    faulty = replace(metrics.SCORERS["macro_f1"], compute=metrics.accuracy)
    monkeypatch.setitem(metrics.SCORERS, "macro_f1", faulty)
    with pytest.raises(bcipress.AuditError, match="bands:macro_f1"):
        evaluated_in(tmp_path)
    assert not (tmp_path / RELEASE).exists()


def test_a_fault_in_the_intervals_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(intervals, "stdtrit", lambda *_: 1.96)
    assert_fails(evaluated_in(tmp_path), capsys, "the interval of bands")


def test_a_fault_in_a_solver_fails(tmp_path, monkeypatch, capsys):
    solve = built_in.logistic
    monkeypatch.setattr(
        built_in, "logistic", lambda *given, gram: solve(*given[:-1], np.divide(given[-1], 2), gram)
    )
    assert_fails(evaluated_in(tmp_path), capsys, "a score of logistic")


def test_without_the_private_run_it_says_to_evaluate(root, capsys):
    shutil.rmtree(root / ".bcipress")
    assert audit(root) == 2
    assert "Run `evaluate` first" in capsys.readouterr().err


def test_a_stored_release_gains_its_audit_and_nothing_else_so_it_passes_again(tmp_path):
    shutil.copytree(REPOSITORY / "tests/stored/0.1.0", tmp_path, dirs_exist_ok=True)
    shutil.copytree(tmp_path / "run", tmp_path / ".bcipress/runs/stored")
    path = tmp_path / "data/releases/stored.json"
    before = json.loads(path.read_bytes())
    before["results"]["stored"]["audit"] = None
    path.write_text(json.dumps(before))
    for _ in range(2):
        bcipress.audit(tmp_path / "data/studies/stored.toml", root=tmp_path)
    after = json.loads(path.read_bytes())
    assert after["results"]["stored"]["audit"]["checked"]
    after["results"]["stored"]["audit"] = None
    assert after == before


def test_logits_that_were_sealed_as_the_file_gave_them_pass_with_a_note(tmp_path, monkeypatch):
    from bcipress.evaluation.imported import predictions

    logits = np.random.default_rng(0).normal(size=(40, 2)).round(3)
    rows = [f"{at // 8},{at},{at % 2},{int(b > a)},{a},{b}" for at, (a, b) in enumerate(logits)]
    (tmp_path / "p.csv").write_text("\n".join(["person,trial,truth,predicted,score_0,score_1", *rows]))
    study = {key: STUDY[key] for key in ("id", "title", "question")} | {
        "dataset": DATASET,
        "predictions": {"files": "p.csv", "design": "cross-person"},
        "scoring": {"metrics": "auroc"},
    }
    with monkeypatch.context() as earlier:
        earlier.setattr(predictions, "ranking_scores", lambda scores: scores)
        bcipress.evaluate(study, tmp_path, root=tmp_path)
    record = bcipress.audit(study, tmp_path, root=tmp_path).results["small"].audit
    assert "ranked by each class’s raw score" in record.not_checked[-1]

    bcipress.evaluate(study, tmp_path, root=tmp_path, replace=True)
    record = bcipress.audit(study, tmp_path, root=tmp_path).results["small"].audit
    assert "raw score" not in " ".join(record.not_checked)


def test_a_study_that_has_since_been_tuned_fails_with_the_reason(root, capsys):
    write_study(
        root / "study.toml", STUDY | {"arms": [RIDGE | {"tune": {"alpha": [1, 2]}}, *STUDY["arms"][1:]]}
    )
    assert_fails(root, capsys, "Audit with the study as it was")


def test_a_release_that_hides_its_use_of_test_data_fails(tmp_path, capsys):
    save_people(tmp_path)
    study = study_of_trials(arms=[RIDGE | {"steps": [{"kind": "align", "using": "all"}]}])
    path = bcipress.evaluate(write_study(tmp_path / "study.toml", study), root=tmp_path).path
    release = json.loads(path.read_bytes())
    release["results"]["small"]["arms"][0]["test_data_used"] = None
    path.write_text(json.dumps(release))
    assert_fails(tmp_path, capsys, "does not say that small/bands used unlabelled test data")


@pytest.mark.filterwarnings("error")
def test_scores_that_differ_only_by_rounding_give_no_warning(tmp_path):
    save_people(tmp_path, trials=21)
    study = study_of_trials(arms=[MAJORITY], scoring={"metrics": ["macro_f1", "average_precision"]})
    bcipress.evaluate(study, tmp_path, root=tmp_path)
    assert bcipress.audit(study, tmp_path, root=tmp_path).results["small"].arms[0].macro_f1.sd == 0
