"""Names for the arrays that pass between the parts of an evaluation."""

from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Labels = NDArray[Any]
"""Class numbers, one a trial; or continuous targets, with one more axis."""
_BY_ROW = np.ndarray | pl.Series | pl.DataFrame


def groups_of(codes: Ints) -> list[Ints]:
    """Return the positions of each distinct code, in order of code."""
    order = np.argsort(codes, kind="stable")
    # `np.split` takes several times as long for each piece.
    edges = [0, *(np.flatnonzero(np.diff(codes[order])) + 1).tolist(), len(order)]
    return [order[start:stop] for start, stop in pairwise(edges)]


def combined(outer: Ints, inner: Ints) -> Ints:
    """Number the distinct pairs of two codes from 0, in order."""
    return np.unique(outer * (inner.max(initial=0) + 1) + inner, return_inverse=True)[1]


def mean_of_known(values: Floats, axis: int) -> Floats:
    """NumPy's `nanmean`, without its warning where nothing is known."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis) / known.sum(axis))


def is_constant_within(values: Labels, units: Ints) -> bool:
    last = np.zeros((units.max() + 1, *values.shape[1:]), dtype=values.dtype)
    last[units] = values
    return bool((last[units] == values).all())


@dataclass(frozen=True)
class PerTrial:
    """A record whose arrays and tables each have a row a trial."""

    def __getitem__(self, rows: Ints | Bools) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        return type(self)(
            **{name: each[rows] if isinstance(each, _BY_ROW) else each for name, each in own.items()}
        )
