"""The built-in models: three linear ones, and controls that need no signal."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from bcipress.evaluation.core.arrays import Floats, Ints
from bcipress.evaluation.core.component import built_in
from bcipress.evaluation.core.setting_types import OneOrMore, Positive
from bcipress.evaluation.models.interface import ALONE, Fitted, FoldData, Model
from bcipress.evaluation.models.lda import lda
from bcipress.evaluation.models.linear import (
    SCORE_DECIMALS,
    Scaled,
    balancing_weights,
    narrowed,
    standardised,
)
from bcipress.evaluation.models.logistic import logistic, softmax
from bcipress.evaluation.models.ridge import ridge
from bcipress.evaluation.signals.features import Columns
from bcipress.release.model import Method


class _BuiltIn(Model):
    vectorised: ClassVar[bool] = True


class _Linear(_BuiltIn):
    balanced: bool = False

    def solve(self, variants: Sequence[Self], rows: Scaled, fold: FoldData) -> list[Fitted]:
        """Fit variants that weight the classes as this one does."""
        raise NotImplementedError

    def fit_predict(self, fold: FoldData) -> Fitted:
        return self.fit_grid([self], fold)[0]

    def fit_grid(self, variants: Sequence[Self], fold: FoldData) -> list[Fitted]:
        moments = fold.parts.moments(fold.train) if fold.parts and self.needs_gram(fold) else None
        rows, fits = standardised(fold.train, fold.test, moments), {}
        for balanced in {each.balanced for each in variants}:
            alike = [each for each in variants if each.balanced == balanced]
            fits[balanced] = iter(alike[0].solve(alike, rows, fold))
            # The fit may have overwritten it.
            rows = rows._replace(gram=None)
        return [next(fits[each.balanced]) for each in variants]

    def thread_group(self, size: int) -> str | None:
        return super().thread_group(size) or ALONE

    def needs_gram(self, fold: FoldData) -> bool:
        """Whether the fit needs the unweighted Gram matrix, whose cost folds can share."""
        return True

    def weights(self, targets: Floats) -> Floats | None:
        return balancing_weights(targets) if self.balanced else None

    def wording(self, name: str) -> str:
        return f"{name}{', with classes weighted equally' * self.balanced}, standardised on the training rows"


class Ridge(_Linear):
    regresses: ClassVar[bool] = True
    kind: Literal["ridge"]
    alpha: Positive = 1

    def needs_gram(self, fold: FoldData) -> bool:
        return not (self.balanced and fold.classes and np.ptp(np.bincount(fold.labels[0])))

    def solve(self, variants: Sequence[Self], rows: Scaled, fold: FoldData) -> list[Fitted]:
        (train, test), alphas = narrowed(rows.train, rows.test), [each.alpha for each in variants]
        weights = self.weights(fold.targets()) if self.balanced and fold.classes else None
        targets = fold.labels[:, None].astype(float) if fold.classes == 2 else fold.targets()
        values, converged = ridge(train, targets, weights, test, alphas, rows.gram)
        if not fold.classes:
            return [Fitted(each.mT, None, converged) for each in values]
        # The fit is linear in its targets, so this is the fit to ±1.
        values = (2 * values - 1).round(SCORE_DECIMALS)
        values = np.concatenate([-values, values], axis=2) if fold.classes == 2 else values
        return [Fitted(_highest(each), each.mT, converged) for each in values]

    def describe(self) -> str:
        return self.wording(f"ridge with alpha {self.alpha:g}")

    def credits(self) -> dict[str, Method]:
        return built_in(
            "ridge", "Ridge", "Least squares with an L2 penalty, as a classifier or a regression."
        )


class Logistic(_Linear):
    kind: Literal["logistic"]
    C: Positive = 1

    def solve(self, variants: Sequence[Self], rows: Scaled, fold: FoldData) -> list[Fitted]:
        (train, test), targets = narrowed(rows.train, rows.test), fold.targets()
        logits, converged = logistic(
            train, targets, self.weights(targets), test, [each.C for each in variants], gram=rows.gram
        )
        return [_from_logits(each, converged) for each in logits]

    def describe(self) -> str:
        return self.wording(f"logistic regression with C = {self.C:g}")

    def credits(self) -> dict[str, Method]:
        return built_in(
            "logistic", "Logistic regression", "L2-penalised, and multinomial beyond two classes."
        )


class Lda(_Linear):
    kind: Literal["lda"]
    shrinkage: float | None = Field(default=None, ge=0, le=1)

    def needs_gram(self, fold: FoldData) -> bool:
        return False

    def solve(self, variants: Sequence[Self], rows: Scaled, fold: FoldData) -> list[Fitted]:
        members = fold.targets().astype(bool)
        logits = (
            [lda(rows.train, own, rows.test, each.shrinkage, self.balanced) for own in members]
            for each in variants
        )
        return [_from_logits(np.array(each), True) for each in logits]

    def describe(self) -> str:
        shrinkage = "Ledoit–Wolf shrinkage" if self.shrinkage is None else f"shrinkage {self.shrinkage:g}"
        return self.wording(f"linear discriminant analysis with {shrinkage}")

    def credits(self) -> dict[str, Method]:
        return built_in("lda", "Shrinkage LDA", "Linear discriminant analysis with a shrunk covariance.")


def _from_logits(logits: Floats, converged: bool) -> Fitted:
    """Take (label sets, classes, test rows). Logits rank trials where probabilities would all round to 1."""
    logits = logits.round(SCORE_DECIMALS)
    return Fitted(_highest(logits), logits.mT, converged, probabilities=softmax(logits).mT)


def _highest(scores: Floats) -> Ints:
    """The first class with the highest score. NumPy's argmax is slow along so short an axis as two."""
    return (scores[:, 1] > scores[:, 0]).astype(int) if scores.shape[1] == 2 else scores.argmax(1)


def _from_shares(shares: Floats, fold: FoldData) -> Fitted:
    return replace(Fitted.from_values(shares, fold), probabilities=shares if fold.classes else None)


class _Constant(_BuiltIn):
    takes_features: ClassVar[bool] = False
    shuffled: ClassVar[bool] = False

    def constant(self, mean: Floats) -> Floats:
        return mean

    def fit_predict(self, fold: FoldData) -> Fitted:
        values = self.constant(fold.targets().mean(-1))
        return _from_shares(np.repeat(values[:, None], len(fold.test), axis=1), fold)


class Majority(_Constant):
    kind: Literal["majority"]

    def constant(self, mean: Floats) -> Floats:
        return np.asarray(np.eye(mean.shape[1])[mean.argmax(1)])

    def describe(self) -> str:
        return "always the commonest class in training"


class Prior(_Constant):
    kind: Literal["prior"]

    def describe(self) -> str:
        return "each class’s share in training, as a constant probability"


class Mean(_Constant):
    classifies: ClassVar[bool] = False
    regresses: ClassVar[bool] = True
    kind: Literal["mean"]

    def describe(self) -> str:
        return "always the mean target in training"


class Lookup(_BuiltIn):
    regresses: ClassVar[bool] = True
    takes_features: ClassVar[bool] = False
    kind: Literal["lookup"]
    by: OneOrMore[str]

    def own_features(self) -> Columns:
        return Columns(kind="columns", names=self.by, categorical=self.by)

    def fit_predict(self, fold: FoldData) -> Fitted:
        keys = np.unique(np.concatenate([fold.train, fold.test]), axis=0, return_inverse=True)[1]
        trained, tested = np.split(keys, [len(fold.train)])
        targets = fold.targets()
        values = np.repeat(targets.mean(-1)[:, None], len(tested), axis=1)
        for key in np.intersect1d(trained, tested):
            values[:, tested == key] = targets[..., trained == key].mean(-1)[:, None]
        return _from_shares(values, fold)

    def describe(self) -> str:
        return f"the mean of the training trials with the same {' and '.join(self.by)}, or else of all"
