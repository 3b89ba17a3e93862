"""Value types that many parts of a study file use."""

from typing import Annotated, Any, TypeVar

import numpy as np
import polars as pl
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, SerializationInfo

from bcipress.evaluation.core.arrays import Bools
from bcipress.evaluation.core.names import plain_label, plain_labels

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


def _publishable(chosen: dict[str, Any], info: SerializationInfo) -> dict[str, Any]:
    return {column: WITHHELD if is_personal(column, info) else values for column, values in chosen.items()}


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
Positive = Annotated[float, Field(gt=0)]
Span = Annotated[tuple[float, float], AfterValidator(_rising)]
Label = Annotated[str, BeforeValidator(_as_label)]
Selection = Annotated[dict[str, OneOrMore[Label]], PlainSerializer(_publishable)]
"""Values by column, such as `{ language = "Greek" }`."""


def selected(table: pl.DataFrame, selection: Selection) -> Bools:
    chosen = np.ones(table.height, dtype=bool)
    for column, values in selection.items():
        chosen &= plain_labels(table[column]).is_in(values).fill_null(False).to_numpy()
    return chosen
