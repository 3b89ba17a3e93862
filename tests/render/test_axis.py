from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcipress.release.numbers import Format
from bcipress.render.report.axis import axis_around

values = st.lists(st.integers(0, 10**6), min_size=1, max_size=6)


@settings(max_examples=300)
@given(values, st.sampled_from([1e-6, 1e-9]), st.sampled_from([0, 0.5, -0.3]), st.booleans())
def test_ticks_are_true_and_hold_every_value(steps, size, offset, difference):
    shown = [offset * (difference or offset > 0) + step * size / 2 for step in steps]
    axis = axis_around(shown, Format("balanced_accuracy", difference=difference))
    assert all(-0.01 <= float(axis.at(value)[:-1]) <= 100.01 for value in shown)
    assert 2 <= len(axis.ticks) <= 6
    for value, text in axis.ticks:
        assert float(text.replace("−", "-").rstrip("%")) == pytest.approx(100 * value, abs=1e-10)
    assert all(left[0] < right[0] and left[1] != right[1] for left, right in pairwise(axis.ticks))
    assert difference or 0 <= axis.low < axis.high <= 1


@pytest.mark.parametrize("errors", [[0], [27.3, 107.2], [0.00012, 0.00014], [3e7]])
def test_an_error_is_drawn_from_zero(errors):
    axis = axis_around(errors, Format("mae"))
    assert axis.low == 0
    assert axis.high >= max(errors)
