"""The study file's `kind = "sklearn"` models: any estimator, named by its import path."""

import inspect
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Discriminator, JsonValue, PrivateAttr, Tag, model_validator

from bcipress.errors import InputError, raise_any, suggest
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.models.estimator_fold import TARGET_DOMAIN
from bcipress.evaluation.models.interface import Fitted, FoldData, Model
from bcipress.evaluation.models.known_steps import EACH_TRIAL_ALONE, THREAD_SAFE, has_unsafe_option
from bcipress.evaluation.models.pipelines import called, fit_pipelines, needs_target_domain
from bcipress.evaluation.runtime.executor import MOST_THREADS
from bcipress.evaluation.runtime.memory import tasks_in_memory
from bcipress.evaluation.runtime.seeding import seeded_alone
from bcipress.evaluation.runtime.user_code import ImportPath
from bcipress.evaluation.signals.features import Raw, SignalFeature
from bcipress.evaluation.signals.recording import Windows
from bcipress.release.model import Method
from bcipress.settings import Settings


def _stage_or_value(given: Any) -> str:
    is_stage = isinstance(given, dict) and "estimator" in given and set(given) <= {"estimator", "params"}
    return "stage" if is_stage or isinstance(given, Stage) else "value"


Param = Annotated[
    Annotated["Stage", Tag("stage")] | Annotated[JsonValue, Tag("value")], Discriminator(_stage_or_value)
]


class Stage(Settings):
    estimator: ImportPath
    params: dict[str, Param] = {}

    @property
    def name(self) -> str:
        return self.estimator.name.replace(":", ".").rpartition(".")[2]

    def is_among(self, known: dict[str, set[str]]) -> bool:
        has_inner = any(isinstance(each, Stage) for each in self.params.values())
        return not has_inner and self.name in known.get(self.estimator.package, ())

    def with_inner(self) -> Iterator["Stage"]:
        yield self
        for inner in self.params.values():
            yield from inner.with_inner() if isinstance(inner, Stage) else ()

    def make(self) -> Any:
        """Return an unfitted estimator that shares nothing with any other."""
        from sklearn.base import clone

        found = self.estimator.load()
        params = {
            name: each.make() if isinstance(each, Stage) else each for name, each in self.params.items()
        }
        try:
            if not isinstance(found, type) and hasattr(found, "fit"):
                return clone(found).set_params(**params)
            if "target_domain" in inspect.signature(found).parameters:
                params["target_domain"] = TARGET_DOMAIN
            made = found(**params)
            return made if hasattr(made, "split") else clone(made)
        except Exception as error:
            raise InputError(
                f"{self.estimator.name!r} does not give a scikit-learn estimator: {error}"
            ) from error

    def fingerprint(self) -> str:
        inner = {name: each.fingerprint() for name, each in self.params.items() if isinstance(each, Stage)}
        plain = {name: each for name, each in self.params.items() if name not in inner}
        return json.dumps([self.estimator.fingerprint(plain), plain, inner])

    def describe(self) -> str:
        params = (
            f"{name} = {each.describe() if isinstance(each, Stage) else json.dumps(each, ensure_ascii=False)}"
            for name, each in self.params.items()
        )
        return self.estimator.name + (f" ({', '.join(params)})" if self.params else "")


class FirstStage(SignalFeature):
    stage: Stage

    def extract(self, windows: Windows) -> Floats:
        from sklearn import config_context

        draws = has_unsafe_option(self.stage.params.values())
        # scikit-learn would check each trial's call again, which takes longer than its covariance.
        is_plain = self.stage.params.keys() <= {"estimator"}
        unchecked = config_context(assume_finite=True, skip_parameter_validation=is_plain)
        try:
            with seeded_alone(0) if draws else nullcontext(), unchecked:
                return np.asarray(self.stage.make().fit_transform(windows.signals.copy()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.describe()} failed: {error}") from error

    def fingerprint(self) -> str:
        return self.stage.fingerprint()

    def describe(self) -> str:
        return "the windows’ samples"

    def libraries(self) -> list[str]:
        return self.stage.estimator.libraries()


class ScikitLearn(Model):
    regresses: ClassVar[bool] = True
    kind: Literal["sklearn"]
    estimator: ImportPath | None = None
    params: dict[str, Param] = {}
    pipeline: list[Stage] = []
    seeds: list[int] = []
    input: Literal["array", "epochs"] | None = None

    _tuned: dict[str, Any] = PrivateAttr(default={})
    _skipped: int = PrivateAttr(default=0)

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
        whole = make_pipeline(*made) if self.pipeline else made[0]
        keys = whole.get_params()
        raise_any(
            f"this model has no parameter {key!r} to tune. {suggest(key, keys)}"
            for key in self._tuned
            if key not in keys
        )
        whole.set_params(**self._tuned)
        return whole[self._skipped :] if self._skipped else whole

    def varied(self, values: dict[str, Any]) -> Self:
        varied = self.model_copy()
        varied._tuned = values
        varied.make()
        return varied

    @property
    def needs_calibration(self) -> bool:
        return needs_target_domain(self.make())

    @property
    def _is_thread_safe(self) -> bool:
        is_known = any(all(stage.is_among(group) for stage in self.stages) for group in THREAD_SAFE)
        options = (
            each for own in (self._tuned, *(stage.params for stage in self.stages)) for each in own.values()
        )
        return is_known and not has_unsafe_option(options)

    def thread_group(self, size: int) -> str | None:
        if not self._is_thread_safe or tasks_in_memory(size) < MOST_THREADS:
            return None
        return " ".join(sorted({stage.estimator.package for stage in self.stages}))

    def own_features(self) -> SignalFeature:
        first = self.stages[0]
        is_tuned = any(key.startswith(first.name.lower()) for key in self._tuned)
        if first.is_among(EACH_TRIAL_ALONE) and self.stages[1:] and not is_tuned and self.input != "epochs":
            return FirstStage(stage=first)
        return Raw(kind="raw")

    def given_own_features(self) -> Self:
        rest = self.model_copy()
        rest._skipped = int(isinstance(self.own_features(), FirstStage))
        return rest

    def declared_seeds(self) -> list[int]:
        return self.seeds

    def fit_predict(self, fold: FoldData) -> Fitted:
        return self.fit_grid([self], fold)[0]

    def fit_grid(self, variants: Sequence[Self], fold: FoldData) -> list[Fitted]:
        is_safe = all(each._is_thread_safe for each in variants)
        made = [called(each.make, fold.seed, is_safe) for each in variants]
        name = " + ".join(stage.name for stage in self.stages)
        tuned = list(self._tuned) if variants[1:] else []
        return fit_pipelines(made, tuned, fold, self.input == "epochs", name, is_safe)

    def fingerprint(self) -> str:
        self.make()
        files = self.stages[0].estimator.fingerprint(self._tuned)
        return json.dumps(
            [[stage.fingerprint() for stage in self.stages], self._tuned, files, self._skipped, self.input]
        )

    def describe(self) -> str:
        return " + ".join(stage.describe() for stage in self.stages) + ", given MNE Epochs" * (
            self.input == "epochs"
        )

    def credits(self) -> dict[str, Method]:
        return {
            "-".join(re.findall("[a-z0-9]+", stage.estimator.name.lower())) or "estimator": Method(
                name=stage.name, description=f"An estimator that the study imports as {stage.estimator.name}."
            )
            for stage in self.stages
        }

    def libraries(self) -> list[str]:
        return [
            name
            for stage in self.stages
            for each in stage.with_inner()
            for name in each.estimator.libraries()
        ]
