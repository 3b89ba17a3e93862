"""What ridge and logistic regression share: scaling, class weights and a solver for many label sets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from bcipress.evaluation.core.arrays import Bools, Floats
from bcipress.evaluation.models.scatter import Moments

# BLAS may give identical rows results that differ in the last bit, which would break their tie.
SCORE_DECIMALS = 10


class Scaled(NamedTuple):
    train: Floats
    test: Floats
    gram: Floats | None
    """Of the training rows, if it is known."""


def standardised(train: Floats, test: Floats, moments: Moments | None = None) -> Scaled:
    """Scale by the training rows alone, as scikit-learn's StandardScaler does. It may overwrite all three."""
    train, test = (np.require(rows.reshape(len(rows), -1), np.float64, ["C", "W"]) for rows in (train, test))
    mean, scatter = moments or (train.mean(axis=0), None)
    train -= mean
    test -= mean
    squares = np.einsum("ij,ij->j", train, train) if scatter is None else scatter.diagonal()
    deviation = np.sqrt(squares / len(train))
    constant = deviation <= len(train) * np.finfo(float).eps * np.abs(mean)
    if (np.abs(mean) > 1e4 * deviation)[~constant].any():
        # Far from zero, a mean's rounding error is not small beside the deviation, and the fits assume none.
        train -= (mean := train.mean(axis=0))
        test -= mean
        scatter = None
    factor = 1 / np.where(constant | (deviation == 0), 1, deviation)
    train *= factor
    test *= factor
    if scatter is not None:
        scatter *= factor
        scatter *= factor[:, None]
    return Scaled(train, test, scatter)


def narrowed(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Turn wide rows to an orthonormal basis of the training rows, where an L2-penalised fit must lie.

    With train · trainᵀ = L · Lᵀ, the rows of L are the training rows in such a basis.
    """
    if train.shape[1] <= 1.5 * len(train) or not train.any():
        return train, test
    factor, pivots, rank, _ = lapack.dpstrf(train @ train.T, lower=True)
    factor = np.tril(factor[:, :rank])
    products = (train @ test.T)[pivots[:rank] - 1]
    return factor[np.argsort(pivots)], solve_triangular(factor[:rank], products, lower=True).T


def with_intercept(rows: Floats, rotation: Floats | None = None) -> Floats:
    widened = np.empty((len(rows), rows.shape[1] + 1))
    widened[:, -1] = 1
    if rotation is None:
        widened[:, :-1] = rows
    else:
        np.matmul(rows, rotation, out=widened[:, :-1])
    return widened


def balancing_weights(indicators: Floats) -> Floats:
    """Return (label sets, 1, rows) weights that give each class the same total.

    `indicators` is (label sets, classes, rows).
    """
    _, classes, rows = indicators.shape
    return np.asarray((rows / (classes * indicators.sum(-1)))[:, None, :] @ indicators)


def times(stacked: Floats, matrix: Floats) -> Floats:
    """Multiply every label set's rows by one matrix, in a single BLAS call."""
    return (stacked.reshape(-1, stacked.shape[-1]) @ matrix).reshape(*stacked.shape[:-1], -1)


def inner(first: Floats, second: Floats) -> Floats:
    """Return each label set's inner product, shaped to scale its own values."""
    return np.asarray(np.einsum("sij,sij->s", first, second)[:, None, None])


def conjugate_gradient(
    multiply: Callable[[Floats], Floats],
    precondition: Callable[[Floats], Floats],
    right: Floats,
    tolerance: float,
    most_steps: int,
) -> tuple[Floats, Bools]:
    """Solve one positive-definite system a label set, side by side.

    Return the solutions, and whether each residual fell by `tolerance`.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    size = inner(residual, direction)
    goal = tolerance**2 * size
    for _ in range(most_steps):
        if not (active := size > goal).any():
            break
        product = multiply(direction)
        step = np.divide(size, inner(direction, product), out=np.zeros_like(size), where=active)
        solution += step * direction
        residual -= step * product
        steered = precondition(residual)
        size, before = inner(residual, steered), size
        direction = steered + np.divide(size, before, out=np.zeros_like(size), where=active) * direction
    return solution, (size <= goal).ravel()
