from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.errors import InputError
from bcipress.evaluation.splits.shuffles import Shuffler

ROWS = np.arange(96)
PERSON, RECORDING, EVENT = ROWS // 24, ROWS // 6, ROWS // 2
COLUMNS = pl.DataFrame({"person": PERSON, "run": RECORDING % 4})
TRIALS = SimpleNamespace(columns=COLUMNS, person=PERSON, recording=RECORDING, event=EVENT)


def shuffled(labels, within=("person",), seed=0, count=10):
    return Shuffler.over(TRIALS, list(within), seed).label_sets(ROWS, labels, count)


@given(seed=st.integers(0, 999), by_run=st.booleans())
def test_labels_stay_within_their_group(seed, by_run):
    labels = np.random.default_rng(seed).integers(3, size=96)
    sets = shuffled(labels, ["person", "run"] if by_run else ["person"], seed)
    size = 6 if by_run else 24

    assert (sets[0] == labels).all()
    assert (sets[1:] != labels).any(axis=1).all()
    assert (np.sort(sets.reshape(11, -1, size)) == np.sort(labels.reshape(-1, size))).all()


@pytest.mark.parametrize(("unit", "size"), [(PERSON, 24), (RECORDING, 6), (EVENT, 2)])
def test_a_unit_with_one_label_moves_whole(unit, size):
    sets = shuffled(unit % 2).reshape(11, -1, size)
    assert (sets == sets[..., :1]).all()
    assert (sets[1:] != sets[0]).any()
    assert (sets.mean(axis=(1, 2)) == 0.5).all()


def test_continuous_targets_move_together():
    sets = shuffled(np.column_stack([ROWS, -ROWS]).astype(float))
    assert (sets[..., 0] == -sets[..., 1]).all()
    assert (sets[..., 0] // 24 == PERSON).all()


def test_every_order_is_about_as_likely():
    first = shuffled(RECORDING % 4, count=4000)[1:, 0]
    assert np.bincount(first) / 4000 == pytest.approx([0.25] * 4, abs=0.03)


def test_more_shuffles_extend_fewer():
    assert (shuffled(ROWS % 2, count=20)[:6] == shuffled(ROWS % 2, count=5)).all()


def test_a_shuffle_that_can_change_nothing_is_an_error():
    with pytest.raises(InputError, match="can change nothing"):
        shuffled(RECORDING % 2, ["person", "run"])
