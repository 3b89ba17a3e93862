from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcipress.release.numbers import Format, decimals_for, format_for, format_number, format_p, p_equals
from render.example_site import arm, published, release

SCORE, CHANGE = Format("balanced_accuracy"), Format("balanced_accuracy", difference=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SCORE.value(0.6875), "68.8%"),
        (SCORE.value(0.6865), "68.7%"),
        (SCORE.value(0.68749999999999994), "68.8%"),
        (SCORE.value(1), "100.0%"),
        (SCORE.span(0.5458, 0.5894), "54.6% to 58.9%"),
        (CHANGE.value(-0.0063), "−0.6 pp"),
        (CHANGE.value(-0.0), "0.0 pp"),
        (CHANGE.value(-1e-17), "0.0 pp"),
        (CHANGE.value(-0.0002), "−0.02 pp"),
        (CHANGE.span(-0.0396, 0.0323), "−4.0 to +3.2 pp"),
        (Format("auroc").value(0.8125), "0.813"),
        (Format("mae").value(1234.5678), "1,234.568"),
        (Format("mae").value(0.00004), "0.00004"),
        (Format("balanced_accuracy", 0).value(0.125), "13%"),
    ],
)
def test_known_figures(text, expected):
    assert text == expected


@settings(max_examples=1000)
@given(st.integers(-2_000_000, 2_000_000), st.sampled_from([1, 5, 50, 500]), st.integers(0, 4), st.booleans())
def test_rounding_agrees_with_exact_fractions(millionths, multiple, decimals, percent):
    # Multiples of 5, 50 and 500 land on ties, where floats round the wrong way.
    exact = Fraction(millionths // multiple * multiple, 10**6)
    text = format_number(float(exact), decimals, percent=percent)
    size = abs(exact) * (100 if percent else 1)
    while not (steps := int(size * 10**decimals + Fraction(1, 2))) and size:
        decimals += 1
    assert Fraction(text.replace("−", "")) == Fraction(steps, 10**decimals)
    assert len(text.partition(".")[2]) == decimals
    assert text.startswith("−") == (exact < 0)


@pytest.mark.parametrize(
    ("metric", "figures", "expected"),
    [
        ("balanced_accuracy", (0.6, 0.55, 0.65), "55.0% to 65.0%"),
        ("balanced_accuracy", (0.5, 0.5, 0.5), "50.0% to 50.0%"),
        ("balanced_accuracy", (0.5002, 0.5001, 0.5003), "50.01% to 50.03%"),
        ("mae", (0.00123, 0.00101, 0.00145), "0.00101 to 0.00145"),
    ],
)
def test_default_decimals_keep_bounds_apart(metric, figures, expected):
    result = published(release(arms=[arm("a", *figures, metric=metric)], metric=metric)).result
    assert Format(metric, decimals_for(result, metric)).span(*figures[1:]) == expected


@pytest.mark.parametrize(
    ("p", "expected"),
    [
        (0.0009, "p < 0.001"),
        (0.001, "p = 0.001"),
        (0.0499, "p = 0.0499"),
        (0.05, "p = 0.050"),
        (0.274, "p = 0.27"),
    ],
)
def test_known_p_values(p, expected):
    assert p_equals(p) == expected


@given(st.integers(49_000, 51_000))
def test_a_p_value_stays_on_its_side_of_the_threshold(millionths):
    assert (Fraction(format_p(millionths / 10**6)) < Fraction(1, 20)) == (millionths < 50_000)


@settings(max_examples=200)
@given(
    st.sampled_from([2, 3, 15, 16]), st.lists(st.integers(-120, 120), min_size=1, max_size=4), st.booleans()
)
def test_a_printed_interval_excludes_printed_chance_if_the_true_one_does(classes, offsets, upper):
    chance = 1 / classes
    bounds = [sorted([chance + step / 10**5, chance + (-0.03 if upper else 0.03)]) for step in offsets]
    arms = [arm(f"a{at}", sum(each) / 2, *each) for at, each in enumerate(bounds)]
    result = published(release(arms=arms, result={"chance": {"balanced_accuracy": chance}})).result
    shown = format_for(result, "balanced_accuracy")
    for low, high in bounds:
        first, last = (float(text[:-1]) for text in shown.span(low, high).split(" to "))
        assert (first <= float(shown.chance_text[:-1]) <= last) == (low <= chance <= high)
