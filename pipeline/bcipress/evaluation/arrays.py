"""Names for the arrays that pass between the parts of an evaluation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Labels = NDArray[Any]
"""Class numbers, one a trial; or continuous targets, with one more axis."""


def groups_of(codes: Ints) -> list[Ints]:
    """Return the positions of each distinct code, in order of code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
