"""Ridge regression for many label sets from one factorisation."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.models.linear import conjugate_gradient, times


def ridge(
    train: Floats, targets: Floats, weights: Floats | None, test: Floats, alpha: float
) -> tuple[Floats, bool]:
    """Minimise Σ weight · (target − x·w − b)² + alpha · ‖w‖², and predict the test rows.

    Parameters
    ----------
    train, test : (rows, features) and (test rows, features)
    targets : (label sets, targets, rows)
    weights : (label sets, 1, rows), or None for equal ones

    Returns
    -------
    (label sets, targets, test rows) predictions, and whether every fit converged.
    """
    train, test = (np.column_stack([rows, np.ones(len(rows))]) for rows in (train, test))
    penalty = np.append(np.full(train.shape[1] - 1, alpha), 0)
    if weights is None or (weights == 1).all():
        weights, scaled = None, train
    else:
        scaled, targets = train * np.sqrt(weights.mean(axis=0)).T, targets * weights
    gram = scaled.T @ scaled
    gram[np.diag_indices_from(gram)] += penalty
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)

    def solve(right: Floats) -> Floats:
        solved = cho_solve(factor, right.reshape(-1, len(penalty)).T, check_finite=False)
        return np.asarray(solved.T.reshape(right.shape))

    right = times(targets, train)
    if weights is None or (weights == weights[0]).all():
        return times(solve(right), test.T), True

    # Balanced weights move with shuffled labels. The factorisation for their mean is then close to each
    # label set's own, and a few steps from it cost far less than another.
    def multiply(direction: Floats) -> Floats:
        return np.asarray(times(times(direction, train.T) * weights, train) + penalty * direction)

    coefficients, converged = conjugate_gradient(multiply, solve, right, tolerance=1e-10, most_steps=1000)
    return times(coefficients, test.T), bool(converged.all())
