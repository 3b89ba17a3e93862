"""Columns with one value a trial, from a file's own metadata."""

from typing import Any

import polars as pl

from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.tables.table import PERSON, header_key

TIMES = ("onset", "duration")
LABELS = ("event", "label", "labels", "y", "class", "classlabel", "condition", "target", "trialinfo")
"""What a column of classes is usually called."""


def text_column(name: str, values: Any) -> pl.Series:
    return pl.Series(name, [None if value is None else plain_label(value) for value in values], pl.String)


def with_person(trials: pl.DataFrame) -> pl.DataFrame:
    """Make times numbers, and find the column that names people."""
    trials = trials.cast({name: pl.Float64 for name in TIMES if name in trials.columns}, strict=False)
    headers = {header_key(name): name for name in trials.columns}
    found = [headers[key] for key in PERSON if key in headers]
    return trials.with_columns(person=found[0]) if found else trials
