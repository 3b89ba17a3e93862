"""L2-penalised logistic regression for many label sets at once, by Newton's method.

Each Newton system is solved by conjugate gradients in the eigenbasis of the fold's Gram matrix, where a
diagonal is a good preconditioner. That one decomposition serves every label set and every step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.models.linear import conjugate_gradient, inner, times

MOST_STEPS = 200
TOLERANCE = 1e-4
"""A fit ends with a Newton step that moves no logit by this much. What remains is far smaller."""


def logistic(
    train: Floats, targets: Floats, weights: Floats | None, test: Floats, c: float
) -> tuple[Floats, bool]:
    """Minimise Σ weight · cross-entropy + ‖w‖² / 2c with a free intercept, and predict the test rows.

    Parameters
    ----------
    train, test : (rows, features) and (test rows, features), centred on the training rows
    targets : (label sets, classes, rows), with 1 for a row's class
    weights : (label sets, 1, rows), or None for equal ones

    Returns
    -------
    (label sets, classes, test rows) logits, and whether every fit converged.
    """
    sets, classes, rows = targets.shape
    rotation = np.linalg.eigh(train.T @ train).eigenvectors
    train, test = (np.column_stack([part @ rotation, np.ones(len(part))]) for part in (train, test))
    # Logits matter only up to a shift, so k classes need k − 1 weight vectors. For two, scikit-learn
    # penalises the logits' difference; for more, all k, which an orthonormal basis of zero sum preserves.
    spread = np.array([[-0.5], [0.5]]) if classes == 2 else helmert(classes).T
    design = _Design(train, train**2, np.append(np.full(train.shape[1] - 1, 1 / c), 0), spread)
    weights = np.ones((sets, 1, rows)) if weights is None else weights

    coefficients = np.zeros((sets, classes - 1, train.shape[1]))
    logits = np.zeros_like(targets)
    active = np.arange(sets)
    for _ in range(MOST_STEPS):
        fit = _Fit(design, targets[active], weights[active], coefficients[active], logits[active])
        step = fit.newton_step()
        change = spread @ times(step, train.T)
        length = fit.step_length(step, change)
        coefficients[active] += length * step
        logits[active] += length * change
        # The step's own length stands in for rows that the training rows do not resemble.
        active = active[
            np.maximum(np.abs(change).max((1, 2)), np.sqrt(inner(step, step)).ravel()) >= TOLERANCE
        ]
        if not active.size:
            break
    return spread @ times(coefficients, test.T), not active.size


def softmax(logits: Floats) -> Floats:
    """Over the classes, which are the second axis."""
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))


@dataclass(frozen=True)
class _Design:
    rows: Floats
    squares: Floats
    penalty: Floats
    spread: Floats
    """(classes, classes − 1): from weight vectors to logits."""


@dataclass(frozen=True)
class _Fit:
    """The label sets that are still moving, where they stand now."""

    design: _Design
    targets: Floats
    weights: Floats
    coefficients: Floats
    logits: Floats

    def newton_step(self) -> Floats:
        rows, penalty, spread = self.design.rows, self.design.penalty, self.design.spread
        chances = softmax(self.logits)
        weighted = self.weights * chances
        gradient = (
            times(spread.T @ (weighted - self.weights * self.targets), rows) + penalty * self.coefficients
        )
        # Each row's curvature, averaged over the k − 1 directions: exact for two classes.
        curvature = (weighted * (1 - chances)).sum(1, keepdims=True) / max(2, len(spread) - 1)
        diagonal = times(curvature, self.design.squares) + penalty + np.finfo(float).tiny

        def multiply(direction: Floats) -> Floats:
            moved = times(direction, rows.T)
            if len(spread) == 2:
                bent = curvature * moved
            else:
                moved = spread @ moved
                bent = spread.T @ (weighted * (moved - (chances * moved).sum(1, keepdims=True)))
            return times(bent, rows) + penalty * direction

        return conjugate_gradient(multiply, lambda residual: residual / diagonal, -gradient, 0.1, 500)[0]

    def step_length(self, step: Floats, change: Floats) -> Floats:
        """Halve each label set's step until its objective does not rise."""
        length = np.ones((len(step), 1, 1))
        before = self._objective(self.coefficients, self.logits)
        for _ in range(30):
            after = self._objective(self.coefficients + length * step, self.logits + length * change)
            if not (rose := after > before * (1 + 1e-12)).any():
                break
            length[rose] /= 2
        return length

    def _objective(self, coefficients: Floats, logits: Floats) -> Floats:
        shifted = logits - logits.max(1, keepdims=True)
        losses = np.log(np.exp(shifted).sum(1, keepdims=True)) - (self.targets * shifted).sum(
            1, keepdims=True
        )
        return inner(self.weights, losses) + inner(coefficients, self.design.penalty * coefficients) / 2
