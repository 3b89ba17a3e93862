import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcipress.render.document.markdown import MarkdownWriter
from bcipress.render.document.tree import text_of
from bcipress.render.report import controls
from bcipress.render.report.answer import short_answer
from bcipress.render.report.claims import verdict
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import score_figures
from bcipress.render.report.score_table import score_table
from render.example_site import PUBLISHER, arm, contrast, design, published, release, two_conditions

HIGH, LOW, NEAR = (0.8, 0.75, 0.85), (0.5, 0.45, 0.55), (0.77, 0.7, 0.84)
SCORE = "balanced_accuracy"


def pair(decoder, control, change=None, metric=SCORE, reverse=False, p=None, result=(), **more):
    arms = [arm("eeg", *decoder, metric=metric), arm("time", *control, role="control", metric=metric)]
    if p:
        arms[0][metric]["permutation"] = {"count": 999, "p_value": p}
    sides = ("time", "eeg") if reverse else ("eeg", "time")
    contrasts = change and [contrast(*sides, *change, **more)]
    return published(release(arms=arms, contrasts=contrasts, metric=metric, result=result))


def answer(result):
    return text_of(short_answer(result))


def said(result):
    return MarkdownWriter("/").markdown(controls.findings(result))


def verdicts(result):
    metric = result.result.metrics[0]
    return [verdict(result, each, metric) for each in result.contrasts(metric).values()]


@pytest.mark.parametrize(
    ("metric", "change", "expected"),
    [
        (
            SCORE,
            (0.1, 0.05, 0.15),
            "balanced accuracy is on average higher in these 12 people than with “Time”.",
        ),
        (SCORE, (-0.1, -0.15, -0.05), "is on average lower in these 12 people than with “Time”."),
        (
            "mae",
            (-0.1, -0.15, -0.05),
            "lower in these 12 people than with “Time”. That is a smaller error; lower is",
        ),
        (
            "mae",
            (0.1, 0.05, 0.15),
            "higher in these 12 people than with “Time”. That is a larger error; lower is",
        ),
        (
            SCORE,
            (0.1, -0.01, 0.2),
            "no clear difference between “Eeg” and “Time”. The interval includes zero",
        ),
        (SCORE, (0.1, 0, 0.2), "includes zero"),
        (SCORE, (0.1, 0.1, 0.1), "has no width, so it supports no claim"),
        (SCORE, (0.1,), "Without an interval, the difference supports no claim"),
    ],
)
def test_a_verdict_is_worded_from_the_interval(metric, change, expected):
    assert expected in verdicts(pair((0.6, 0.5, 0.7), (0.5, 0.4, 0.6), change, metric))[0]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ((0.001, -0.015, 0.017), "“Eeg” and “Time” are the same to within 2.0 pp."),
        (
            (0.01, 0.002, 0.018),
            "higher in these 12 people than with “Time”, but by less than the declared margin",
        ),
        ((0.001, -0.02, 0.019), "no clear difference"),
        ((0.03, 0.01, 0.05), "higher in these 12 people than with “Time”."),
    ],
)
def test_only_an_interval_inside_the_margin_shows_sameness(change, expected):
    result = pair(HIGH, NEAR, change, margin=0.02)
    assert expected in verdicts(result)[0]
    assert ("the same to within 2.0 pp" in answer(result)) == ("are the same to within" in expected)


@pytest.mark.parametrize(("adjusted", "holds"), [(0.049, True), (0.05, False), (None, True)])
def test_the_first_contrast_stands_alone_and_the_others_must_survive_adjustment(adjusted, holds):
    arms = [arm("eeg", *HIGH), arm("other", *NEAR), arm("time", *LOW, role="control")]
    tests = {"p_value": 0.03, "p_adjusted": adjusted}
    contrasts = [contrast("eeg", name, 0.1, 0.01, 0.19, **tests) for name in ("other", "time")]
    result = published(release(arms=arms, contrasts=contrasts))
    first, second = verdicts(result)
    assert "higher" in first
    assert ("higher" in second, "after adjusting" in second) == (holds, not holds)
    assert ("| Eeg | Better | Better (paired interval) |" in said(result)) == holds
    assert ("beat every control" in answer(result)) == holds
    rows = difference_figure(result).rows
    assert [row.verdict == "First side better" for row in rows] == [True, holds]
    assert "p = 0.030" in rows[1].detail
    assert ("adjusted p = 0.0" in rows[1].detail) == bool(adjusted)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (pair(HIGH, LOW), "Better (intervals apart"),
        (pair(HIGH, (0.5,)), "Better (intervals apart"),
        (pair(HIGH, NEAR), "No clear difference (intervals overlap)"),
        (pair(HIGH, (0.8,)), "No clear difference (intervals overlap)"),
        (pair(LOW, HIGH), "Worse (intervals apart"),
        (pair((0.8,), LOW), "No claim (no interval)"),
        (pair((0.8, 0.8, 0.8), LOW), "No claim (no interval)"),
        (pair(HIGH, NEAR, (0.03, 0.01, 0.05)), "Better (paired interval)"),
        (pair(HIGH, NEAR, (-0.03, -0.05, -0.01), reverse=True), "Better (paired interval)"),
        (pair(HIGH, LOW, (0.3, -0.01, 0.6)), "No clear difference (paired interval includes zero)"),
        (pair(NEAR, HIGH, (-0.03, -0.05, -0.01)), "Worse (paired interval)"),
        (pair(HIGH, NEAR, (0.03,)), "No clear difference (intervals overlap)"),
        (pair(LOW, HIGH, metric="mae"), "Better (intervals apart"),
        (pair(HIGH, LOW, metric="mae"), "Worse (intervals apart"),
        (pair(HIGH, LOW, (0.3, 0.2, 0.4), "mae"), "Worse (paired interval)"),
        (pair((0.8,), (0.5,), metric="mae"), "No claim (larger error, no interval)"),
    ],
)
def test_a_decoder_beside_a_control(result, expected):
    [row] = [line for line in said(result).splitlines() if line.startswith("| Eeg")]
    assert row.split(" | ")[-1].startswith(expected)
    assert bool(re.search("(beat|Better than) every control", answer(result))) == expected.startswith(
        "Better"
    )
    assert ("worse" in answer(result).lower()) == expected.startswith("Worse")


def test_a_loser_is_called_worse_from_either_side_of_the_contrast():
    for result in pair(LOW, HIGH, (-0.3, -0.35, -0.25)), pair(LOW, HIGH, (0.3, 0.25, 0.35), reverse=True):
        assert "That is 30.0 pp lower than the control “Time” (−35.0 to −25.0 pp), so it is worse." in answer(
            result
        )


def test_an_error_says_that_lower_is_better():
    text = answer(pair((0.8,), (0.5,), metric="mae"))
    assert "lower is better" in text
    assert "It has a larger error than the control “Time”." in text
    assert "above" not in text


def test_where_only_the_paired_interval_is_missing_nothing_denies_the_claim():
    result = pair(HIGH, LOW, (0.3,))
    assert "(no paired interval). It beat every control." in answer(result)
    assert "only the paired interval is missing" in verdicts(result)[0]
    assert "no claim" not in (answer(result) + verdicts(result)[0] + said(result)).lower()


@pytest.mark.parametrize(
    ("decoder", "p", "lead"),
    [
        (HIGH, 0.001, "Above chance."),
        (HIGH, None, "Above chance."),
        (HIGH, 0.05, "No decoder beat chance."),
        ((0.55, 0.49, 0.61), 0.01, "No decoder beat chance."),
        ((0.8,), 0.001, "No interval, so no claim."),
    ],
)
def test_above_chance_needs_the_interval_and_the_permutation_test(decoder, p, lead):
    result = pair(decoder, (0.5, 0.5, 0.5), decoder[1:] and tuple(each - 0.5 for each in decoder), p=p)
    assert answer(result).startswith(lead)
    assert ("permutation p = " in answer(result)) == bool(p)
    for text in said(result), " ".join(verdicts(result)):
        assert bool(re.search("Better|higher", text)) == (lead == "Above chance.")


@pytest.mark.parametrize(("p", "claimed"), [(0.01, True), (0.2, False)])
def test_a_control_beats_chance_by_the_same_rule(p, claimed):
    control = arm("time", *NEAR, role="control")
    control[SCORE]["permutation"] = {"count": 99, "p_value": p}
    result = published(release(arms=[arm("eeg", *HIGH), control]))
    assert ("The control “Time” itself is better than chance" in said(result)) == claimed
    assert ("A control also beat chance." in answer(result)) == claimed


def test_accuracy_must_beat_the_majority_rate():
    eeg = arm("eeg", 0.888, 0.86, 0.91, metric="accuracy")
    more = {"metric": "accuracy", "result": {"chance": {"accuracy": 0.5}}}
    assert "no baseline for accuracy" in answer(published(release(arms=[eeg], **more)))
    eeg["accuracy"]["majority_rate"] = 0.9
    text = answer(published(release(arms=[eeg], **more)))
    assert text.startswith("No decoder beat the majority rate.")
    assert "majority rate 90.0%" in text
    assert score_figures([published(release(arms=[eeg], **more))])[0].line == 0.9


def test_allowed_leakage_silences_every_claim():
    result = pair(HIGH, NEAR, (0.03, 0.01, 0.05), p=0.001, result={"design": design(leakage_allowed=True)})
    texts = [answer(result), said(result), *verdicts(result), difference_figure(result).rows[0].verdict]
    assert texts[0].startswith("No claim of decoding.")
    for text in texts:
        assert not re.search("(?i)above|better|higher|beat", text)
        assert re.search("(?i)training and test", text)


intervals = st.lists(st.integers(0, 20), min_size=3, max_size=3).map(
    lambda steps: tuple(sorted(steps)[at] / 20 for at in (1, 0, 2))
)


@settings(max_examples=150)
@given(intervals, intervals, st.sampled_from([SCORE, "mae"]))
def test_only_a_gap_counts_as_better_or_worse(decoder, control, metric):
    row = said(pair(decoder, control, metric=metric)).partition("| Eeg")[2].splitlines()[0].split(" | ")[-1]
    gaps = (decoder[1] - control[2], control[1] - decoder[2])[:: -1 if metric == "mae" else 1]
    assert [row.startswith(word) for word in ("Better", "Worse")] == [
        gap > 0 and decoder[1] < decoder[2] for gap in gaps
    ]


def words(prefix, count):
    return " ".join(f"{prefix}{at}" for at in range(count))


@settings(max_examples=150)
@given(
    st.lists(st.integers(1, 90), min_size=5, max_size=5),
    intervals,
    intervals,
    st.sampled_from([SCORE, "mae"]),
    st.booleans(),
)
def test_an_answer_has_at_most_80_words_and_names_each_arm_once(lengths, one, other, metric, simulated):
    label, condition, held_out, limit, unit = (words(*each) for each in zip("wchlu", lengths, strict=True))
    more = {"metric": metric, "condition": "c"}
    arms = [
        arm("eeg", *one, label=f"Zebra {label}", **more),
        arm("other", *other, label=f"Okapi {label}", role="control", **more),
        arm("time", *other, label=f"Tapir {label}", role="control", **more),
    ]
    result = {
        "conditions": [{"id": "c", "label": condition}],
        "design": design(held_out=held_out),
        "limitations": [limit, "Second."],
        "error_unit": unit,
    }
    contrasts = [contrast("eeg@c", "other@c", 0.1, -0.1, 0.3)]
    origin = "simulated" if simulated else "evaluated"
    text = answer(
        published(release(arms=arms, contrasts=contrasts, metric=metric, result=result, origin=origin))
    )
    assert len(text.split()) <= 80
    assert text.count("Zebra") == 1
    assert max(text.count("Okapi"), text.count("Tapir")) <= 1
    assert "Main limit: l0" in text
    assert "Second" not in text


def test_conditions_are_judged_apart():
    result = published(two_conditions())
    assert [row.split(" | ")[2] for row in said(result).splitlines() if row.startswith("| Bands")] == [
        "Better (intervals apart, not paired) |",
        "No clear difference (intervals overlap) |",
    ]
    assert "It does not hold in 1 of 2 conditions." in answer(result)


def test_the_answer_follows_the_first_contrast_and_not_the_highest_score():
    arms = [arm("best", 0.9, 0.85, 0.95), arm("planned", 0.6, 0.55, 0.65), arm("base", 0.55, 0.5, 0.6)]
    contrasts = [contrast("planned", "base", 0.05, -0.01, 0.11), contrast("best", "base", 0.35, 0.3, 0.4)]
    assert answer(published(release(arms=arms, contrasts=contrasts))) == (
        "Above chance. “Planned” reached 60.0% balanced accuracy, tested on a person left out of training "
        "(95% interval 55.0% to 65.0%; chance 50.0%; 12 people). That is 5.0 pp higher than “Base” "
        "(−1.0 to +11.0 pp): no clear difference. Main limit: The figures are made up."
    )


def test_no_decoder_beat_chance_is_said_only_if_none_did():
    arms = [arm(f"d{number}", *LOW) for number in range(40)]
    assert answer(published(release(arms=arms))).startswith("No decoder beat chance.")
    assert answer(published(release(arms=[*arms, arm("good", *HIGH)]))).startswith(
        "Not clearly above chance."
    )


def test_a_bound_is_not_rounded_onto_chance():
    text = answer(published(release(arms=[arm("eeg", 0.55, 0.5002, 0.6)])))
    assert "(95% interval 50.02% to 60.0%; chance 50.00%;" in text


@pytest.mark.parametrize(
    ("bounds", "more", "same"),
    [
        ((0.5, 0.5), {}, True),
        ((0.5, 0.5), {"result": {"uncertainty": {"method": "corrected", "description": "Wider."}}}, True),
        ((0.499999, 0.500001), {}, False),
        ((0.5, 0.5), {"origin": "carried_over", "publisher": PUBLISHER}, False),
    ],
)
def test_only_our_own_interval_of_no_width_is_the_same_for_all(bounds, more, same):
    result = published(release(arms=[arm("eeg", 0.5, *bounds)], **more))
    cell = score_table([result]).groups[0][1][0][1]
    for text in answer(result), score_figures([result])[0].rows[0].detail, cell.note:
        assert ("the same for all" in text) == same
        assert ("% to 50.0" in text) != same


@pytest.mark.parametrize(
    ("method", "stated"), [("wilson", {}), ("corrected", {"design": design(shared=True, one_label=True)})]
)
def test_one_label_a_person_gives_no_average(method, stated):
    more = stated | {"uncertainty": {"method": method, "description": "Wilson."}}
    assert "is higher in these 12 people" in verdicts(pair(HIGH, LOW, (0.3, 0.2, 0.4), result=more))[0]


def test_a_difference_in_another_metric_than_the_score_names_it():
    arms = [arm(name, *LOW) | arm(name, *each, metric="auroc") for name, each in (("a", HIGH), ("b", NEAR))]
    more = {"metrics": [SCORE, "auroc"], "paired_contrasts": {"auroc": [contrast("a", "b", 0.03, -0.1, 0.2)]}}
    assert "That is 0.030 higher in AUROC than “B”" in answer(published(release(arms=arms, result=more)))


def test_a_control_above_chance_in_every_condition_is_named_once():
    conditions = [{"id": name, "label": name} for name in ("same", "next")]
    arms = [arm("time", *HIGH, role="control", condition=each["id"]) for each in conditions]
    found = said(published(release(arms=arms, result={"conditions": conditions})))
    assert found.startswith("In every condition, the control “Time” itself is better than chance")


def test_a_condition_names_what_it_was_tested_on():
    document = two_conditions()
    document["results"]["days"]["conditions"][0]["held_out"] = "later trials of the same day"
    result = published(document)
    assert "tested on later trials of the same day (" in answer(result)
    assert [figure.title.partition("tested on ")[2] for figure in score_figures([result])] == [
        "later trials of the same day.",
        "a person left out of training.",
    ]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("auroc", "had an AUROC of 0.800, tested"),
        ("brier", "had a Brier score of 0.800, tested"),
        ("itr", "had an information transfer rate (bits/min) of 0.800, tested"),
        ("pearson_r", "had a Pearson’s r of 0.800, tested"),
        ("mae", "had a mean absolute error of 0.800 years, tested"),
    ],
)
def test_each_metric_reads_well_and_only_an_error_has_the_targets_unit(metric, expected):
    text = answer(pair(HIGH, LOW, metric=metric, result={"error_unit": "years"}))
    assert expected in text
    assert ("lower is better" in text) == (metric in ("brier", "mae"))
    assert text.startswith("Worse than a control." if metric in ("brier", "mae") else "Better than every")


def test_a_full_answer_leaves_out_whole_parts_and_cuts_no_sentence():
    limit = " ".join(["Only a large gain could be shown with so few people,"] * 3) + " or none."
    held_out = "later trials of people who gave only their first few calibration trials to the training set"
    document = release(result={"limitations": [limit], "design": design(held_out=held_out)})
    said = text_of(short_answer(published(document)))
    assert said.endswith(f"Main limit: {limit}")
    assert "higher than “Spectrum”" in said
    assert not re.search("…|tested on", said)


@pytest.mark.parametrize(
    ("count", "p", "lead", "against_control"),
    [
        (19, 0.05, "Too few permutations, so no claim.", "permutations are too few"),
        (14, 0.066667, "Too few permutations, so no claim.", "permutations are too few"),
        (19, 0.1, "No decoder beat chance.", "fails its permutation test"),
        (99, 0.05, "No decoder beat chance.", "fails its permutation test"),
        (20, 0.047619, "Above chance.", "higher"),
    ],
)
def test_a_test_that_could_not_pass_supports_no_claim(count, p, lead, against_control):
    arms = [arm("eeg", *HIGH), arm("time", *LOW, role="control")]
    arms[0][SCORE]["permutation"] = {"count": count, "p_value": p}
    result = published(release(arms=arms, contrasts=[contrast("eeg", "time", 0.3, 0.2, 0.4)]))
    assert answer(result).startswith(lead)
    assert (f"With {count} permutations, p cannot be below 0.05." in answer(result)) == ("few" in lead)
    assert against_control in verdict(result, *result.first_contrast)
