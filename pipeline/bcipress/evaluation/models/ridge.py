"""Ridge regression for many label sets and penalties from one Gram matrix."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.models.linear import conjugate_gradient, times, with_intercept


def ridge(
    train: Floats,
    targets: Floats,
    weights: Floats | None,
    test: Floats,
    alphas: Sequence[float],
    gram: Floats | None = None,
) -> tuple[Floats, bool]:
    """Minimise Σ weight · (target − x·w − b)² + alpha · ‖w‖², and predict the test rows.

    Parameters
    ----------
    train, test : (rows, features) and (test rows, features), centred on the training rows
    targets : (label sets, targets, rows)
    weights : (label sets, 1, rows), or None for equal ones
    gram : trainᵀ · train, if it is known. It may be overwritten.

    Returns
    -------
    (alphas, label sets, targets, test rows) predictions, and whether every fit converged.
    """
    penalised = np.ones(train.shape[1])
    if weights is None or (weights == 1).all():
        weights, level = None, targets.mean(axis=-1, keepdims=True)
        gram = train.T @ train if gram is None else gram
        # This centres the targets with no copy of them. The rows' sums are zero but for rounding.
        right = times(targets, train) - level * (np.ones(len(train)) @ train)
    else:
        # The rows are not centred under these weights, so the intercept is fitted with the rest.
        train, test, level = with_intercept(train), with_intercept(test), np.zeros(1)
        scaled, penalised = train * np.sqrt(weights.mean(axis=0)).T, np.append(penalised, 0)
        gram, right = scaled.T @ scaled, times(targets * weights, train)
        weights = None if (weights == weights[0]).all() else weights
    # A wide Gram matrix is most of a fold's memory, so the last penalty may overwrite it.
    fits = [
        _solved(gram if at == len(alphas) else gram.copy(), alpha * penalised, right, train, weights)
        for at, alpha in enumerate(alphas, 1)
    ]
    predicted = times(np.stack([each for each, _ in fits]), test.T) + level
    return predicted, all(converged for _, converged in fits)


def _solved(
    gram: Floats, penalty: Floats, right: Floats, train: Floats, weights: Floats | None
) -> tuple[Floats, bool]:
    gram.flat[:: len(gram) + 1] += penalty
    factor, failed = lapack.dpotrf(gram.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise InputError(f"ridge's alpha of {penalty[0]:g} is too small for these features. Raise it.")

    def solve(values: Floats) -> Floats:
        solved, _ = lapack.dpotrs(factor, values.reshape(-1, len(gram)).T, lower=True)
        return np.asarray(solved.T.reshape(values.shape))

    if weights is None:
        return solve(right), True

    # Balanced weights move with shuffled labels. The factorisation for their mean is then close to each
    # label set's own, and a few steps from it cost far less than another.
    def multiply(direction: Floats) -> Floats:
        return np.asarray(times(times(direction, train.T) * weights, train) + penalty * direction)

    coefficients, converged = conjugate_gradient(multiply, solve, right, tolerance=1e-10, most_steps=1000)
    return coefficients, bool(converged.all())
