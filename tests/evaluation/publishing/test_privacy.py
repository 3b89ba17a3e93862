import re
import shutil
import subprocess

import pytest

import bcipress
from small_studies import private_rows, result_of, save_people, simulation, study_of_trials


def test_one_person_gets_a_table_and_no_release(tmp_path):
    evaluation = bcipress.evaluate(
        simulation(people=1, trials=60, split={"hold_out": "block"}), root=tmp_path
    )
    assert re.search(r"majority \(control\) +50\.0%", repr(evaluation))
    assert evaluation.path is None
    assert not (tmp_path / "data").exists()
    assert len(private_rows(tmp_path, "scores.csv")) == 2


def test_a_release_holds_no_id_path_or_personal_score(tmp_path):
    save_people(tmp_path, people=7, trials=34, strength=4)
    for number in range(1, 8):
        (tmp_path / f"p{number}.npz").rename(tmp_path / f"pzq{number}x.npz")
    trials = {"label": "label", "drop": {"person": "zq7x"}}
    result_of(study_of_trials(trials=trials, scoring={"metrics": "auroc"}), tmp_path)

    text = (tmp_path / "data/releases/small.json").read_text(encoding="utf-8")
    assert not re.search(rf"zq\dx|\.npz|{re.escape(tmp_path.name)}", text)
    scores = [float(row["score"]) for row in private_rows(tmp_path, "scores.csv")]
    assert len(scores) == 6
    assert not [score for score in scores if f"{score:.6f}" in text]


def test_the_private_folder_ignores_itself(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    result_of(simulation(), tmp_path)
    status = subprocess.run(
        ["git", "status", "-s", "-uall"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert status.stdout == "?? data/releases/small.json\n"


@pytest.mark.parametrize("fresh_clone", [False, True])
@pytest.mark.parametrize("people", [5, 7])
def test_cohorts_one_person_apart_stop_until_acknowledged(tmp_path, people, fresh_clone):
    result_of(simulation(people=6), tmp_path)
    if fresh_clone:
        shutil.rmtree(tmp_path / ".bcipress")
    for study, replace in [(simulation(people=people, id="other"), False), (simulation(people=people), True)]:
        with pytest.raises(bcipress.InputError, match="differ by one person"):
            result_of(study, tmp_path, replace=replace)

    result_of(simulation(people=people, id="other", acknowledge_one_person_difference="small"), tmp_path)
    assert result_of(simulation(people=6), tmp_path).cohort.people == 6


def test_cohorts_whose_sizes_alone_are_one_apart_do_not_stop(tmp_path):
    for name, dropped in [("first", [1, 2]), ("second", [3, 4, 5])]:
        study = simulation(people=8, id=name)
        study["trials"]["drop"] = {"person": dropped}
        assert result_of(study, tmp_path).cohort.people == 8 - len(dropped)
