"""Cohorts' ids, and sums of cohorts that would give one person away."""

import shutil
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bcipress
from bcipress.evaluation.publishing.cohort_privacy import isolated
from small_studies import DATASET, result_of, save_people, simulation, study_of_trials


@pytest.fixture
def publish(tmp_path):
    def evaluate(name, people, root=tmp_path, replace=False, **changes):
        root.mkdir(exist_ok=True)
        rows = [f"{person},lda,0.{60 + place}" for place, person in enumerate(people)]
        (root / "s.csv").write_text("\n".join(["subject,arm,accuracy", *rows]))
        study = {"id": name, "title": "T", "question": "Q?", "dataset": DATASET}
        scores = {"files": "s.csv", "design": "cross-person", "metric": "accuracy"}
        return result_of(study | {"scores": scores} | changes, root, replace=replace).cohort.id

    return evaluate


def rank(rows):
    rows, found = [list(map(Fraction, row)) for row in rows], 0
    while rows := [row for row in rows if any(row)]:
        first, column = rows[0], next(index for index, value in enumerate(rows[0]) if value)
        rows = [
            [a - row[column] / first[column] * b for a, b in zip(row, first, strict=True)] for row in rows
        ]
        found += 1
    return found


@given(st.lists(st.frozensets(st.sampled_from("abcdefg"), min_size=2), min_size=1, max_size=7))
def test_isolation_agrees_with_exact_elimination(cohorts):
    rows = [[person in cohort for person in "abcdefg"] for cohort in cohorts]
    expected = {one for one in "abcdefg" if rank([*rows, [one == each for each in "abcdefg"]]) == rank(rows)}
    assert isolated(cohorts) == expected


@pytest.mark.parametrize("spelling", ["{}", "sub-{:03}", "{}.0"])
def test_another_spelling_is_the_same_person(publish, spelling):
    first = publish("first", [f"{number:02}" for number in range(1, 7)])
    with pytest.raises(bcipress.InputError, match="differ by one person"):
        publish("second", map(spelling.format, range(1, 6)))
    assert publish("third", map(spelling.format, range(1, 7))) == first


@pytest.mark.parametrize(
    "how", [{"name": "second", "supersedes": "first"}, {"name": "first", "replace": True}]
)
def test_a_correction_with_another_dataset_id_has_the_same_people(publish, how):
    publish("first", range(7))
    renamed = DATASET | {"id": "renamed"}
    with pytest.raises(bcipress.InputError, match="differ by one person"):
        publish(people=range(6), dataset=renamed, **how)
    publish("unrelated", range(6), dataset=DATASET | {"id": "another"})
    publish(people=range(7), dataset=renamed, **how)


def test_the_refusal_says_who_was_left_out_unasked(tmp_path):
    save_people(tmp_path)
    save_people(tmp_path, people=1, trials=6)
    result_of(study_of_trials(), tmp_path)
    with pytest.raises(bcipress.InputError, match="This study leaves out 1 person who lacks"):
        result_of(study_of_trials(id="calibrated", split={"calibration": 4}), tmp_path)


@pytest.mark.parametrize("fresh_clone", [False, True])
@pytest.mark.parametrize("last", range(3))
def test_eleven_five_and_five(tmp_path, publish, last, fresh_clone):
    cohorts = {"all": range(11), "low": range(5), "high": range(5, 10)}
    name, people = list(cohorts.items())[last]
    publish("unrelated", range(20, 40))
    for other in cohorts.keys() - {name}:
        publish(other, cohorts[other])
    if fresh_clone:
        shutil.rmtree(tmp_path / ".bcipress")
    with pytest.raises(bcipress.InputError, match="added or subtracted") as caught:
        publish(name, people)
    assert all(f"'{each}'" in str(caught.value) for each in cohorts)
    assert "unrelated" not in str(caught.value)
    publish(name, people, acknowledge_one_person_difference=min(cohorts.keys() - {name}))
    for other, people in cohorts.items():
        publish(other, people)


def test_overlaps_that_isolate_nobody_pass(publish):
    names = [publish(f"s{start}", range(start, start + 6)) for start in (0, 2, 4)]
    assert len(set(names)) == 3


def test_an_id_does_not_depend_on_who_was_dropped(tmp_path):
    ids = set()
    for person in (1, 4):
        study = simulation(4, 8)
        study["trials"]["drop"] = {"person": person}
        (root := tmp_path / str(person)).mkdir()
        ids.add(result_of(study, root).cohort.id)
    assert len(ids) == 1


def test_a_fresh_clone_keeps_every_byte_and_counts_the_same_people_once(tmp_path, publish):
    studies = {"first": range(6), "same": range(6), "others": range(10, 15)}
    ids = {name: publish(name, people) for name, people in studies.items()}
    assert ids["first"] == ids["same"] != ids["others"]
    files = {path: path.read_bytes() for path in (tmp_path / "data/releases").iterdir()}
    shutil.rmtree(tmp_path / ".bcipress")
    for name in reversed(studies):
        publish(name, studies[name])
    assert {path: path.read_bytes() for path in files} == files


def test_without_the_record_everyone_in_the_same_files_is_the_same_cohort(tmp_path, publish):
    first = publish("first", range(6))
    shutil.rmtree(tmp_path / ".bcipress")
    assert publish("strangers", range(10, 16)) != first == publish("again", range(6))


def test_a_replacement_with_other_people_gets_another_id(publish):
    first = publish("first", range(6))
    assert publish("second", range(6)) == first != publish("first", range(10, 16), replace=True)


def test_each_seed_of_a_simulation_has_its_own_people(tmp_path):
    studies = [
        simulation(4, 8, id="a"),
        simulation(4, 8, id="b", effect=0.9),
        simulation(4, 8, id="c", seed=1),
    ]
    a, b, c = (result_of(study, tmp_path).cohort.id for study in studies)
    assert a == b != c
    assert result_of(simulation(3, 8, id="d", seed=2), tmp_path).cohort.people == 3


def test_an_id_from_an_earlier_version_stays_and_passes_its_audit(tmp_path):
    evaluation = bcipress.evaluate(simulation(3, 8), root=tmp_path)
    text = evaluation.path.read_text(encoding="utf-8")
    text = text.replace(evaluation.release.results["small"].cohort.id, "simulated-0123abcd")
    evaluation.path.write_text(text, encoding="utf-8")
    assert result_of(simulation(3, 8), tmp_path).cohort.id == "simulated-0123abcd"
    assert evaluation.path.read_text(encoding="utf-8") == text
    assert bcipress.audit(simulation(3, 8), root=tmp_path).results["small"].audit
