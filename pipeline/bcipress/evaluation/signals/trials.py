"""The `[trials]` table: which stretches of a recording are trials, and what their labels are."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, Self

import polars as pl
from pydantic import SerializationInfo, field_serializer, model_validator

from bcipress.errors import InputError
from bcipress.evaluation.core.names import plain_labels
from bcipress.evaluation.core.setting_types import (
    WITHHELD,
    Label,
    OneOrMore,
    Positive,
    Selection,
    Span,
    is_personal,
    selected,
)
from bcipress.evaluation.signals.steps import Step
from bcipress.release.fields import Text
from bcipress.settings import Settings

MaskRule = Literal["constant", "non_finite", "rail"]
SIDES = ("low", "high")
"""Of a threshold."""
NUMBERED_LATER = ("recording", "position", "progress")
"""Columns that exist only once the trials have been cut."""


class Trials(Settings):
    label: str | None = None
    classes: dict[Text, OneOrMore[Label]] = {}
    threshold: float | None = None
    targets: OneOrMore[str] = []
    window: Span | None = None
    span: Span | None = None
    length: Positive | None = None
    stride: Positive | None = None
    preceding: Selection = {}
    following: Selection = {}
    keep: Selection = {}
    drop: Selection = {}
    steps: list[Step] = []
    mask: OneOrMore[MaskRule] = []
    reject: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        values = [value for listed in self.classes.values() for value in listed]
        if bool(self.label) == bool(self.targets):
            raise ValueError("give either label, for classes, or targets, for continuous values.")
        if self.classes and (self.targets or len(self.classes) < 2):
            raise ValueError("classes needs a label, and at least two classes.")
        if self.threshold is not None and (self.targets or not {*values} <= {*SIDES}):
            raise ValueError(
                'threshold needs a label, whose values it turns into "low" and "high". To rename them, write '
                'classes = { negative = "low", positive = "high" }.'
            )
        if len(set(values)) < len(values):
            raise ValueError(
                f"the value {Counter(values).most_common(1)[0][0]!r} is listed twice in classes."
            )
        if self.window and self.length:
            raise ValueError(
                "give either window, for one after each event, or length, for one after another."
            )
        if self.stride and not self.length:
            raise ValueError("stride needs length.")
        return self

    @field_serializer("classes")
    def _publishable(self, classes: dict[str, list[str]], info: SerializationInfo) -> Mapping[str, object]:
        return dict.fromkeys(classes, WITHHELD) if is_personal(self.label, info) else classes

    @property
    def answers(self) -> list[str]:
        """The columns that a model is to predict."""
        return [self.label] if self.label else self.targets

    @property
    def class_order(self) -> tuple[str, ...]:
        """Empty where the labels' own values decide it."""
        return tuple(self.classes) or (() if self.threshold is None else SIDES)

    def labels(self, table: pl.DataFrame) -> pl.Series:
        """Return each trial's label, as `classes` names it."""
        values = plain_labels(table[self.label or ""])
        if self.threshold is None:
            return values
        numbers = values.cast(pl.Float64, strict=False).fill_nan(None)
        if (words := values.filter(numbers.is_null()).drop_nulls()).len():
            raise InputError(f"{self.label} is {words[0]!r} in a trial, and a threshold needs numbers.")
        return (numbers > self.threshold).replace_strict([False, True], SIDES, return_dtype=pl.String)

    def notes(self, already_cut: bool) -> Iterator[str]:
        """Yield sentences for the published method."""
        if self.threshold is not None:
            yield (
                f"A trial counted as high if its {self.label} was above {self.threshold:g}, "
                "and otherwise as low."
            )
        if already_cut and self.length:
            counted_from = ", with times counted from each trial’s event" * bool(self.span)
            yield (
                "The files held trials that were already cut, "
                f"and the windows lie within these{counted_from}."
            )

    def class_names(self, table: pl.DataFrame) -> pl.Series:
        """Return each trial's class, or null where its label is in none."""
        values = self.labels(table)
        class_of = {value: name for name, listed in self.classes.items() for value in listed}
        # For one recording's few trials, a dictionary is faster than a query.
        return (
            pl.Series(values.name, [*map(class_of.get, values.to_list())], pl.String) if class_of else values
        )

    def wants(self, fields: Mapping[str, str]) -> bool:
        """Whether a recording with these fields could hold a trial, and so is worth reading."""
        kept = dict(self.keep)
        if self.label and self.classes and self.threshold is None:
            kept.setdefault(self.label, [value for listed in self.classes.values() for value in listed])
        row = pl.DataFrame([dict(fields)]) if kept or self.drop else pl.DataFrame()
        return all(
            selected(row, {column: choices}).all() == is_kept
            for selection, is_kept in ((kept, True), (self.drop, False))
            for column, choices in selection.items()
            if column in fields
        )


def looks_continuous(labels: Collection[str]) -> bool:
    """Whether distinct labels are measurements. A few fractions, such as flicker rates, may be classes."""
    numbers = pl.Series(list(labels), dtype=pl.String).cast(pl.Float64, strict=False)
    if len(labels) <= 8 or numbers.has_nulls() or (numbers % 1 == 0).all():
        return False
    # The frequencies of a speller are evenly spaced.
    return numbers.sort().diff().drop_nulls().round(6).n_unique() > 2


def middle_of(labels: Collection[str]) -> float:
    """Return a round number near the middle of a rating scale."""
    low, high = (edge(map(float, labels)) for edge in (min, max))
    return round((low + high) / 2, -math.floor(math.log10(high - low)))
