import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.render.document.tree import text_of
from bcipress.render.report.claims import short_answer, verdict
from bcipress.render.report.controls import Controls
from bcipress.render.report.figures import score_figures
from bcipress.render.report.score_table import score_table
from render.example_site import PUBLISHER, arm, contrast, published, release, two_conditions


def pair(decoder, control, change=None, metric="balanced_accuracy", reverse=False):
    arms = [arm("eeg", *decoder, metric=metric), arm("time", *control, role="control", metric=metric)]
    sides = ("time", "eeg") if reverse else ("eeg", "time")
    return published(release(arms=arms, contrasts=change and [contrast(*sides, *change)], metric=metric))


def said(result):
    return " ".join(map(text_of, Controls(result).findings()))


@pytest.mark.parametrize(
    ("metric", "change", "expected"),
    [
        (
            "balanced_accuracy",
            (0.1, 0.05, 0.15),
            "balanced accuracy is on average higher in these 12 people than with “Time”.",
        ),
        (
            "balanced_accuracy",
            (-0.1, -0.15, -0.05),
            "is on average lower in these 12 people than with “Time”.",
        ),
        (
            "mae",
            (-0.1, -0.15, -0.05),
            "is on average lower in these 12 people than with “Time”, a smaller error.",
        ),
        (
            "mae",
            (0.1, 0.05, 0.15),
            "is on average higher in these 12 people than with “Time”, a larger error.",
        ),
        (
            "balanced_accuracy",
            (0.1, -0.01, 0.2),
            "neither a difference between “Eeg” and “Time” nor their equivalence",
        ),
        ("balanced_accuracy", (0.1, 0, 0.2), "spans zero"),
        ("balanced_accuracy", (0.1, 0.1, 0.1), "has no width, so it supports no claim"),
        ("balanced_accuracy", (0.1,), "Without an interval, the difference supports no claim"),
    ],
)
def test_a_verdict_is_worded_from_the_interval(metric, change, expected):
    result = pair((0.6, 0.5, 0.7), (0.5, 0.4, 0.6), change, metric)
    assert expected in verdict(result, result.contrasts(metric)["eeg_minus_time"], metric)


HIGH, LOW, NEAR = (0.8, 0.75, 0.85), (0.5, 0.45, 0.55), (0.77, 0.7, 0.84)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (pair(HIGH, LOW), "The interval of “Eeg” lies above that of “Time”."),
        (pair(HIGH, (0.5,)), "The interval of “Eeg” lies above the score of “Time”."),
        (pair(HIGH, NEAR), "not separated from “Time” (the intervals overlap)"),
        (pair(HIGH, (0.8,)), "not separated from “Time” (its interval includes the control’s score)"),
        (pair(LOW, HIGH), "not separated from “Time” (its interval lies below the control’s score)"),
        (pair((0.8,), LOW), "not separated from “Time” (it has no interval that could show"),
        (pair((0.8, 0.8, 0.8), LOW), "not separated from “Time” (it has no interval that could show"),
        (pair(HIGH, NEAR, (0.03, 0.01, 0.05)), "The paired interval puts “Eeg” above “Time”."),
        (
            pair(HIGH, NEAR, (-0.03, -0.05, -0.01), reverse=True),
            "The paired interval puts “Eeg” above “Time”.",
        ),
        (pair(HIGH, LOW, (0.3, -0.01, 0.6)), "not separated from “Time” (the paired interval spans zero)"),
        (pair(NEAR, HIGH, (-0.03, -0.05, -0.01)), "(the paired interval lies on the control’s side of zero)"),
        (pair(HIGH, NEAR, (0.03,)), "(the intervals overlap)"),
        (pair(LOW, HIGH, metric="mae"), "The interval of “Eeg” lies below that of “Time”."),
        (
            pair(HIGH, LOW, metric="mae"),
            "not separated from “Time” (its interval lies above the control’s score)",
        ),
        (pair(HIGH, LOW, (0.3, 0.2, 0.4), "mae"), "(the paired interval lies on the control’s side of zero)"),
        (pair((0.8,), (0.5,), metric="mae"), "its mean lies above the control’s)"),
        (pair(HIGH, NEAR), "The control “Time” itself lies above chance"),
    ],
)
def test_a_decoder_beside_a_control(result, expected):
    assert expected in said(result)
    assert ("not separated" in text_of(short_answer(result))) == ("not separated" in said(result))


intervals = st.lists(st.integers(0, 20), min_size=3, max_size=3).map(
    lambda steps: tuple(sorted(steps)[at] / 20 for at in (1, 0, 2))
)


@given(intervals, intervals, st.sampled_from(["balanced_accuracy", "mae"]))
def test_only_a_gap_on_the_right_side_counts_as_separation(decoder, control, metric):
    answer = text_of(short_answer(pair(decoder, control, metric=metric)))
    gap = control[1] - decoder[2] if metric == "mae" else decoder[1] - control[2]
    assert ("not separated" not in answer) == (gap > 0 and decoder[1] < decoder[2])
    assert ("every control’s score" in answer) == ("not separated" not in answer)
    assert not re.search("better|significan|outperform", answer)


def test_conditions_are_judged_apart():
    result = published(two_conditions())
    assert "In “Same day”, the interval of “Bands” lies above that of “Time”." in said(result)
    assert "In “Next day”, “Bands” is not separated from “Time”" in text_of(short_answer(result))


def test_the_answer_follows_the_first_contrast_and_not_the_highest_score():
    arms = [arm("best", 0.9, 0.85, 0.95), arm("planned", 0.6, 0.55, 0.65), arm("base", 0.55, 0.5, 0.6)]
    contrasts = [contrast("planned", "base", 0.05, -0.01, 0.11), contrast("best", "base", 0.35, 0.3, 0.4)]
    answer = text_of(short_answer(published(release(arms=arms, contrasts=contrasts))))
    assert "“Planned” has a balanced accuracy of 60.0% (95% interval 55.0% to 65.0%)" in answer
    assert "the first of 2 declared contrasts, and no interval is adjusted" in answer
    assert "Best" not in answer


def test_many_failing_decoders_are_counted_rather_than_listed():
    arms = [arm(f"d{number}", *LOW) for number in range(40)] + [arm("time", *LOW, role="control")]
    answer = text_of(short_answer(published(release(arms=arms))))
    assert "“D4” and 35 others are each not separated from at least one control." in answer


def test_a_bound_that_prints_as_chance_is_called_just_above_it():
    answer = text_of(short_answer(published(release(arms=[arm("eeg", 0.55, 0.5002, 0.6)]))))
    assert "(95% interval 50.0% to 60.0%). That interval lies just above chance, 50.0%." in answer


@pytest.mark.parametrize(
    ("bounds", "more", "same"),
    [
        ((0.5, 0.5), {}, True),
        ((0.499999, 0.500001), {}, False),
        ((0.5, 0.5), {"origin": "carried_over", "publisher": PUBLISHER}, False),
    ],
)
def test_only_our_own_interval_of_no_width_is_the_same_for_all(bounds, more, same):
    result = published(release(arms=[arm("eeg", 0.5, *bounds)], **more))
    cell = score_table([result]).groups[0][1][0][1]
    for text in text_of(short_answer(result)), score_figures([result])[0].rows[0].detail, cell.note:
        assert ("the same for all" in text) == same
        assert ("% to 50.0" in text) != same


def test_one_label_a_person_gives_no_average():
    arms, uncertainty = [arm("eeg", *HIGH), arm("time", *LOW)], {"method": "wilson", "description": "Wilson."}
    contrasts = [contrast("eeg", "time", 0.3, 0.2, 0.4)]
    result = published(release(arms=arms, contrasts=contrasts, result={"uncertainty": uncertainty}))
    assert "is higher in these 12 people" in text_of(short_answer(result))


def test_the_answer_speaks_of_adjusting_only_where_there_are_intervals():
    arms = [arm("a", 0.7), arm("b", 0.6), arm("c", 0.5)]
    result = published(release(arms=arms, contrasts=[contrast("a", "b", 0.1), contrast("a", "c", 0.2)]))
    assert text_of(short_answer(result)).endswith("This is the first of 2 declared contrasts.")


def test_a_difference_in_another_metric_than_the_score_names_it():
    arms = [arm(name, *LOW) | arm(name, *each, metric="auroc") for name, each in (("a", HIGH), ("b", NEAR))]
    more = {
        "metrics": ["balanced_accuracy", "auroc"],
        "paired_contrasts": {"auroc": [contrast("a", "b", 0.03, -0.1, 0.2)]},
    }
    answer = text_of(short_answer(published(release(arms=arms, result=more))))
    assert "“a minus b” in AUROC is +0.030" in answer


def test_a_control_above_chance_in_every_condition_is_named_once():
    conditions = [{"id": name, "label": name} for name in ("same", "next")]
    arms = [arm("time", *HIGH, role="control", condition=each["id"]) for each in conditions]
    found = Controls(published(release(arms=arms, result={"conditions": conditions}))).clear_of_chance()
    assert found.startswith("In every condition, the control “Time” itself lies above chance")
