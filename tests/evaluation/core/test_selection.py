import pytest

import bcipress
from small_studies import result_of, save_people, study_of_trials


def test_a_range_selects_what_the_list_of_its_values_does(tmp_path):
    save_people(tmp_path)

    def halves(first, second):
        conditions = [{"id": "later", "train": {"position": first}, "test": {"position": second}}]
        return result_of(study_of_trials(conditions=conditions), tmp_path, replace=True)

    ranged, listed = halves({"to": 8}, {"from": 11, "to": 20}), halves([*range(1, 9)], [*range(11, 21)])
    assert (ranged.arms, ranged.cohort.trials) == (listed.arms, 6 * 18)
    assert "position is at most 8" in ranged.design.description
    assert "position is from 11 to 20" in ranged.design.description


def test_keep_and_drop_take_ranges_beside_values(tmp_path):
    save_people(tmp_path, people=9, level=[0.5] * 10 + [1.5] * 10)
    trials = {"label": "label", "drop": {"person": [{"from": 8}, 1]}, "keep": {"level": {"to": 0.5}}}
    cohort = result_of(study_of_trials(trials=trials), tmp_path).cohort
    assert (cohort.people, cohort.trials) == (6, 60)


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({}, "needs from, to or both"),
        ({"from": 2, "to": 1}, "is above"),
        ({"form": 1}, "Did you mean 'from'"),
        ({"from": 1}, "side is 'a' in a trial, and a range needs numbers"),
    ],
)
def test_a_range_that_cannot_be_meant_is_refused(tmp_path, choice, cause):
    save_people(tmp_path, side=["a", "b"] * 10)
    with pytest.raises(bcipress.InputError, match=cause):
        result_of(study_of_trials(trials={"label": "label", "keep": {"side": choice}}), tmp_path)
