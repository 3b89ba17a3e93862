"""Models that scikit-learn fits, one label set at a time."""

import json
import re
import warnings
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Labels
from bcipress.evaluation.models.interface import Fitted, FoldData, Model
from bcipress.evaluation.runtime.user_code import ImportPath
from bcipress.evaluation.signals.features import Raw
from bcipress.release.model import Link, Method
from bcipress.settings import Settings


class _Estimated(Model):
    def make(self) -> Any:
        """Return an unfitted estimator that shares nothing with any other."""
        raise NotImplementedError

    def fit_predict(self, fold: FoldData) -> Fitted:
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            predicted, scores = zip(*(self._fit(fold, labels) for labels in fold.labels), strict=True)
        for warning in caught:
            if not issubclass(warning.category, ConvergenceWarning):
                warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
        converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        return Fitted(np.array(predicted), None if scores[0] is None else np.array(scores), converged)

    def _fit(self, fold: FoldData, labels: Labels) -> tuple[Labels, Floats | None]:
        estimator = self.make()
        unseeded = [name for name, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{name: fold.seed for name in unseeded if name.endswith("random_state")})
        one_target = labels.ndim == 2 and labels.shape[1] == 1
        try:
            # Copies, because an estimator may work in place and the next label set needs the same rows.
            estimator.fit(fold.train.copy(), labels.ravel() if one_target else labels)
            predicted = np.asarray(estimator.predict(fold.test.copy()))
            methods = [name for name in ("predict_proba", "decision_function") if hasattr(estimator, name)]
            scores = getattr(estimator, methods[0])(fold.test.copy()) if fold.classes and methods else None
        except Exception as error:
            raise InputError(
                f"{self.describe()} failed on rows of shape {fold.train.shape}: {error}"
            ) from error
        if not fold.classes:
            return predicted.reshape(len(fold.test), -1).astype(float), None
        if not np.isin(predicted, np.arange(fold.classes)).all():
            raise InputError(f"{self.describe()} predicted something other than a class. Is it a classifier?")
        if scores is not None and np.ndim(scores) == 1:
            scores = np.column_stack([-scores, scores])
        if scores is not None and np.shape(scores)[1] != fold.classes:
            raise InputError(
                f"{self.describe()} gave {np.shape(scores)[1]} scores for {fold.classes} classes."
            )
        return predicted.astype(int), scores


class Lda(_Estimated):
    kind: Literal["lda"]
    shrinkage: float | None = Field(default=None, ge=0, le=1)

    def make(self) -> Any:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        shrinkage = "auto" if self.shrinkage is None else self.shrinkage
        return make_pipeline(StandardScaler(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage))

    def describe(self) -> str:
        shrinkage = "Ledoit–Wolf shrinkage" if self.shrinkage is None else f"shrinkage {self.shrinkage:g}"
        return f"linear discriminant analysis with {shrinkage}, standardised on the training rows"

    def credits(self) -> dict[str, Method]:
        link = Link(label="scikit-learn", url="https://scikit-learn.org/stable/modules/lda_qda.html")
        description = "Linear discriminant analysis with a shrunk covariance, from scikit-learn."
        return {
            "lda": Method(
                name="Shrinkage LDA", description=description, code_license="BSD-3-Clause", links=[link]
            )
        }


class Stage(Settings):
    estimator: ImportPath
    params: dict[str, JsonValue] = {}

    @property
    def name(self) -> str:
        return self.estimator.name.replace(":", ".").rpartition(".")[2]

    def make(self) -> Any:
        from sklearn.base import clone

        found = self.estimator.load()
        try:
            if isinstance(found, type) or not hasattr(found, "fit"):
                return clone(found(**self.params))
            return clone(found).set_params(**self.params)
        except Exception as error:
            raise InputError(
                f"{self.estimator.name!r} does not give a scikit-learn estimator: {error}"
            ) from error


class ScikitLearn(_Estimated):
    regresses: ClassVar[bool] = True
    kind: Literal["sklearn"]
    estimator: ImportPath | None = None
    params: dict[str, JsonValue] = {}
    pipeline: list[Stage] = []
    seeds: list[int] = []

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.estimator) == bool(self.pipeline) or (self.params and self.pipeline):
            raise ValueError("give either estimator, with its params, or a pipeline of them.")
        return self

    @property
    def stages(self) -> list[Stage]:
        return self.pipeline or [Stage.model_construct(estimator=self.estimator, params=self.params)]

    def make(self) -> Any:
        from sklearn.pipeline import make_pipeline

        made = [stage.make() for stage in self.stages]
        return make_pipeline(*made) if self.pipeline else made[0]

    def own_features(self) -> Raw:
        return Raw(kind="raw")

    def declared_seeds(self) -> list[int]:
        return self.seeds

    def fingerprint(self) -> str:
        self.make()
        return json.dumps([[stage.estimator.fingerprint(), stage.params] for stage in self.stages])

    def describe(self) -> str:
        return " + ".join(stage.name for stage in self.stages)

    def credits(self) -> dict[str, Method]:
        return {
            "-".join(re.findall("[a-z0-9]+", stage.estimator.name.lower())) or "estimator": Method(
                name=stage.name, description=f"An estimator that the study imports as {stage.estimator.name}."
            )
            for stage in self.stages
        }

    def libraries(self) -> list[str]:
        return [name for stage in self.stages for name in stage.estimator.libraries()]
