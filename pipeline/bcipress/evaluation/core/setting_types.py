"""Value types that many parts of a study file use."""

from collections.abc import Collection
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import polars as pl
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    Tag,
    WrapSerializer,
    model_validator,
)

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Bools
from bcipress.evaluation.core.names import plain_label, plain_labels
from bcipress.prose import series
from bcipress.settings import Settings

T = TypeVar("T")
WITHHELD = "not published"


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(f"{pair[0]:g} should be less than {pair[1]:g}.")
    return pair


def _as_label(given: Any) -> Any:
    return plain_label(given) if isinstance(given, str | int | float) else given


def is_personal(column: str | None, info: SerializationInfo) -> bool:
    """A study's settings are published with its release, and values that single out a person must not be."""
    return column == "person" or column in (info.context or ())


class Range(Settings):
    """The numbers from one end to the other, both included."""

    model_config = ConfigDict(serialize_by_alias=True)
    lowest: float | None = Field(default=None, alias="from")
    highest: float | None = Field(default=None, alias="to")

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.lowest is None and self.highest is None:
            raise ValueError("a range needs from, to or both, such as { from = 1, to = 20 }.")
        if self.lowest is not None and self.highest is not None and self.lowest > self.highest:
            raise ValueError(f"from = {self.lowest:g} is above to = {self.highest:g}.")
        return self

    def __str__(self) -> str:
        if self.lowest is None or self.highest is None:
            return f"at least {self.lowest:g}" if self.highest is None else f"at most {self.highest:g}"
        return f"from {self.lowest:g} to {self.highest:g}"

    def holds(self, column: pl.Series) -> pl.Series:
        text = column.cast(pl.String).str.strip_chars().replace(["", "n/a"], None)
        numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
        if (words := text.filter(text.cast(pl.Float64, strict=False).is_null()).drop_nulls()).len():
            raise InputError(f"{column.name} is {words[0]!r} in a trial, and a range needs numbers.")
        low, high = (
            -np.inf if self.lowest is None else self.lowest,
            np.inf if self.highest is None else self.highest,
        )
        return numbers.is_between(low, high)


def _publishable(chosen: Any, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> dict[str, Any]:
    return {column: WITHHELD if is_personal(column, info) else each for column, each in dump(chosen).items()}


def _value_or_range(given: Any) -> str:
    return "range" if isinstance(given, dict | Range) else "value"


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
Positive = Annotated[float, Field(gt=0)]
Span = Annotated[tuple[float, float], AfterValidator(_rising)]
Label = Annotated[str, BeforeValidator(_as_label)]
Choice = Annotated[
    Annotated[Label, Tag("value")] | Annotated[Range, Tag("range")], Discriminator(_value_or_range)
]
Selection = Annotated[dict[str, OneOrMore[Choice]], WrapSerializer(_publishable)]
"""Values or ranges by column, such as `{ language = "Greek", position = { to = 20 } }`."""


def selected(table: pl.DataFrame, selection: Selection) -> Bools:
    chosen = np.ones(table.height, dtype=bool)
    for column, choices in selection.items():
        found = plain_labels(table[column]).is_in([each for each in choices if isinstance(each, str)])
        for each in (each for each in choices if isinstance(each, Range)):
            found |= each.holds(table[column])
        chosen &= found.fill_null(False).to_numpy()
    return chosen


def describe_selection(selection: Selection, personal: Collection[str]) -> str:
    """Complete "trials …". The values of `personal` columns could single out a person, and are left out."""
    return " and ".join(
        f"chosen by {column}"
        if column == "person" or column in personal
        else f"whose {column} is {series(map(str, choices), 'or')}"
        for column, choices in selection.items()
    )
