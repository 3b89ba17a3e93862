"""Ridge regression for many label sets and penalties from one Gram matrix."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.models.linear import conjugate_gradient, times


def ridge(
    train: Floats, targets: Floats, weights: Floats | None, test: Floats, alphas: Sequence[float]
) -> tuple[Floats, bool]:
    """Minimise Σ weight · (target − x·w − b)² + alpha · ‖w‖², and predict the test rows.

    Parameters
    ----------
    train, test : (rows, features) and (test rows, features), each with a last column of ones
    targets : (label sets, targets, rows)
    weights : (label sets, 1, rows), or None for equal ones

    Returns
    -------
    (alphas, label sets, targets, test rows) predictions, and whether every fit converged.
    """
    if weights is None or (weights == 1).all():
        weights, scaled = None, train
    else:
        scaled, targets = train * np.sqrt(weights.mean(axis=0)).T, targets * weights
    gram, right = scaled.T @ scaled, times(targets, train)
    weights = None if weights is None or (weights == weights[0]).all() else weights
    # A wide Gram matrix is most of a fold's memory, so the last penalty may overwrite it.
    fits = [
        _solved(gram if at == len(alphas) else gram.copy(), alpha, right, train, weights)
        for at, alpha in enumerate(alphas, 1)
    ]
    return times(np.stack([each for each, _ in fits]), test.T), all(converged for _, converged in fits)


def _solved(
    gram: Floats, alpha: float, right: Floats, train: Floats, weights: Floats | None
) -> tuple[Floats, bool]:
    penalty = np.full(len(gram), float(alpha))
    penalty[-1] = 0
    gram.flat[:: len(gram) + 1] += penalty
    factor, failed = lapack.dpotrf(gram.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise InputError(f"ridge's alpha of {alpha:g} is too small for these features. Raise it.")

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
