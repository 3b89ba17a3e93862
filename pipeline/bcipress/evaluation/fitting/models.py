"""The built-in models: two linear ones, and controls that need no signal."""

from typing import ClassVar, Literal

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.arrays import Floats
from bcipress.evaluation.fitting.linear import SCORE_DECIMALS, balancing_weights, narrowed, standardised
from bcipress.evaluation.fitting.logistic import logistic, softmax
from bcipress.evaluation.fitting.problem import Fitted, Model, Problem
from bcipress.evaluation.fitting.ridge import ridge
from bcipress.evaluation.signals.features import Columns, built_in
from bcipress.evaluation.vocabulary import OneOrMore, Positive
from bcipress.release.model import Method


class _BuiltIn(Model):
    thread_safe: ClassVar[bool] = True


class _Linear(_BuiltIn):
    balanced: bool = False

    def prepared(self, problem: Problem) -> tuple[Floats, Floats, Floats | None, Floats]:
        train, test = narrowed(*standardised(problem.train, problem.test))
        targets = problem.targets()
        return train, targets, balancing_weights(targets) if self.balanced and problem.classes else None, test

    def wording(self, name: str) -> str:
        return f"{name}{', with classes weighted equally' * self.balanced}, standardised on the training rows"


class Ridge(_Linear):
    regresses: ClassVar[bool] = True
    kind: Literal["ridge"]
    alpha: Positive = 1

    def fit_predict(self, problem: Problem) -> Fitted:
        train, targets, weights, test = self.prepared(problem)
        try:
            values, converged = ridge(train, targets[:, problem.classes == 2 :], weights, test, self.alpha)
        except np.linalg.LinAlgError:
            raise InputError(
                f"ridge's alpha of {self.alpha:g} is too small for these features. Raise it."
            ) from None
        if problem.classes:
            # The fit is linear in its targets, so this is the fit to ±1.
            values = (2 * values - 1).round(SCORE_DECIMALS)
            values = np.concatenate([-values, values], axis=1) if problem.classes == 2 else values
        return Fitted.from_values(values.transpose(0, 2, 1), problem, converged)

    def describe(self) -> str:
        return self.wording(f"ridge with alpha {self.alpha:g}")

    def credits(self) -> dict[str, Method]:
        return built_in(
            "ridge", "Ridge", "Least squares with an L2 penalty, as a classifier or a regression."
        )


class Logistic(_Linear):
    kind: Literal["logistic"]
    C: Positive = 1

    def fit_predict(self, problem: Problem) -> Fitted:
        logits, converged = logistic(*self.prepared(problem), self.C)
        return Fitted.from_values(
            softmax(logits.round(SCORE_DECIMALS)).transpose(0, 2, 1), problem, converged
        )

    def describe(self) -> str:
        return self.wording(f"logistic regression with C = {self.C:g}")

    def credits(self) -> dict[str, Method]:
        return built_in(
            "logistic", "Logistic regression", "L2-penalised, and multinomial beyond two classes."
        )


class _Constant(_BuiltIn):
    takes_features: ClassVar[bool] = False
    shuffled: ClassVar[bool] = False

    def constant(self, mean: Floats) -> Floats:
        return mean

    def fit_predict(self, problem: Problem) -> Fitted:
        values = self.constant(problem.targets().mean(-1))
        return Fitted.from_values(np.repeat(values[:, None], len(problem.test), axis=1), problem)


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

    def fit_predict(self, problem: Problem) -> Fitted:
        keys = np.unique(np.concatenate([problem.train, problem.test]), axis=0, return_inverse=True)[1]
        trained, tested = np.split(keys, [len(problem.train)])
        targets = problem.targets()
        values = np.repeat(targets.mean(-1)[:, None], len(tested), axis=1)
        for key in np.intersect1d(trained, tested):
            values[:, tested == key] = targets[..., trained == key].mean(-1)[:, None]
        return Fitted.from_values(values, problem)

    def describe(self) -> str:
        return f"the mean of the training trials with the same {' and '.join(self.by)}, or else of all"
