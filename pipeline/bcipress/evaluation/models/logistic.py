"""L2-penalised logistic regression for many label sets at once, by Newton's method.

Each Newton system is solved by conjugate gradients in the eigenbasis of the fold's Gram matrix, where a
diagonal is a good preconditioner. That one decomposition serves every label set and every step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.linalg import helmert

from bcipress.evaluation.core.arrays import Bools, Floats
from bcipress.evaluation.models.linear import conjugate_gradient, inner, times, with_intercept

MOST_STEPS = 200
TOLERANCE = 1e-4
"""A fit ends with a Newton step that moves no logit by this much. What remains is far smaller."""


def logistic(
    train: Floats,
    targets: Floats,
    weights: Floats | None,
    test: Floats,
    cs: Sequence[float],
    gram: Floats | None = None,
) -> tuple[Floats, bool]:
    """Minimise Σ weight · cross-entropy + ‖w‖² / 2c with a free intercept, and predict the test rows.

    Parameters
    ----------
    train, test : (rows, features) and (test rows, features), centred on the training rows
    targets : (label sets, classes, rows), with 1 for a row's class
    weights : (label sets, 1, rows), or None for equal ones
    gram : trainᵀ · train, if it is known

    Returns
    -------
    (cs, label sets, classes, test rows) logits, and whether every fit converged.
    """
    sets, classes, rows = targets.shape
    rotation = np.linalg.eigh(train.T @ train if gram is None else gram).eigenvectors
    train, test = with_intercept(train, rotation), with_intercept(test, rotation)
    # Logits matter only up to a shift, so k classes need k − 1 weight vectors. For two, scikit-learn
    # penalises the logits' difference; for more, all k, which an orthonormal basis of zero sum preserves.
    spread = np.array([[-0.5], [0.5]]) if classes == 2 else helmert(classes).T
    design, count = _Design(train, rough := train.astype(np.float32), rough**2, spread), len(cs) * sets
    penalty = np.repeat(np.reciprocal(cs, dtype=float), sets)[:, None, None] * np.append(
        np.ones(len(rotation)), 0
    )
    weights = np.ones((count, 1, rows)) if weights is None else np.tile(weights, (len(cs), 1, 1))
    coefficients, margins = (
        np.zeros((count, classes - 1, train.shape[1])),
        np.zeros((count, classes - 1, rows)),
    )
    chances, losses = design.chances_and_losses(margins)
    own = np.tile(spread.T @ targets, (len(cs), 1, 1)) * weights
    fit = _Fit(own, weights, penalty, coefficients.copy(), margins, chances, inner(weights, losses))

    active = np.arange(count)
    for _ in range(MOST_STEPS):
        step = fit.newton_step(design)
        change = times(step, train.T)
        fit = fit.moved(design, step, change)
        coefficients[active] = fit.coefficients
        # The step's own length stands in for rows that the training rows do not resemble.
        moving = np.maximum(np.abs(change).max((1, 2)), np.sqrt(inner(step, step)).ravel()) >= TOLERANCE
        if not (active := active[moving]).size:
            break
        fit = fit if moving.all() else fit.of(moving)
    return (spread @ times(coefficients, test.T)).reshape(len(cs), sets, classes, -1), not active.size


def softmax(logits: Floats) -> Floats:
    """Over the classes, which are the second axis."""
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))


@dataclass(frozen=True)
class _Design:
    rows: Floats
    rough: Floats
    """The rows in single precision. A Newton system is solved only roughly, and the gradient stays exact."""
    squares: Floats
    spread: Floats
    """(classes, classes − 1): from margins to logits."""

    @property
    def is_binary(self) -> bool:
        return len(self.spread) == 2

    def chances_and_losses(self, margins: Floats) -> tuple[Floats, Floats]:
        """Return each class's probability, or of two the last one's; and the logarithm of Σ exp(logit)."""
        if self.is_binary:
            size = np.abs(margins)
            power = np.exp(-size)
            return 0.5 + np.copysign(1 / (1 + power) - 0.5, margins), size / 2 + np.log1p(power)
        logits = self.spread @ margins
        powers = np.exp(logits - (largest := logits.max(1, keepdims=True)))
        return powers / (total := powers.sum(1, keepdims=True)), largest + np.log(total)


@dataclass(frozen=True)
class _Fit:
    """The fits that are still moving, where they stand now. Each field has a row a fit."""

    targets: Floats
    """Weighted, and in the basis of the margins."""
    weights: Floats
    penalty: Floats
    coefficients: Floats
    margins: Floats
    chances: Floats
    objective: Floats

    def of(self, kept: Bools) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[kept] for field in fields(self)})

    def newton_step(self, design: _Design) -> Floats:
        rows, spread, chances = design.rows, design.spread, self.chances
        weighted = self.weights * chances
        expected = weighted - self.weights / 2 if design.is_binary else spread.T @ weighted
        gradient = times(expected - self.targets, rows) + self.penalty * self.coefficients
        # Each row's curvature, averaged over the k − 1 directions: exact for two classes.
        curvature = weighted * (1 - chances)
        curvature = curvature if design.is_binary else curvature.sum(1, keepdims=True) / (len(spread) - 1)
        diagonal = times(curvature.astype(np.float32), design.squares) + self.penalty + np.finfo(float).tiny

        def multiply(direction: Floats) -> Floats:
            moved = times(direction.astype(np.float32), design.rough.T)
            if design.is_binary:
                bent = curvature * moved
            else:
                moved = spread @ moved
                bent = spread.T @ (weighted * (moved - (chances * moved).sum(1, keepdims=True)))
            return times(bent.astype(np.float32), design.rough) + self.penalty * direction

        return conjugate_gradient(multiply, lambda residual: residual / diagonal, -gradient, 0.1, 500)[0]

    def moved(self, design: _Design, step: Floats, change: Floats) -> Self:
        """Take each fit's step, halved until its objective does not rise."""
        length = np.ones((len(step), 1, 1))
        for _ in range(30):
            coefficients, margins = self.coefficients + length * step, self.margins + length * change
            chances, losses = design.chances_and_losses(margins)
            fitted = inner(self.weights, losses)
            after = (
                fitted - inner(self.targets, margins) + inner(coefficients, self.penalty * coefficients) / 2
            )
            if not (rose := after > self.objective + 1e-12 * fitted).any():
                break
            length[rose] /= 2
        return replace(self, coefficients=coefficients, margins=margins, chances=chances, objective=after)
