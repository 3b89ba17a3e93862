"""Fitting scikit-learn's estimators to one fold a step at a time, so that fits can share work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.predictions import OUTPUTS
from bcipress.evaluation.models.estimator_fold import EstimatorFold
from bcipress.evaluation.models.interface import Fitted, FoldData
from bcipress.evaluation.models.known_steps import LABEL_FREE, package_and_name
from bcipress.evaluation.models.watching import watching
from bcipress.evaluation.runtime.seeding import blas_threads
from bcipress.evaluation.runtime.user_code import repeatably

T = TypeVar("T")


def called(work: Callable[[], T], seed: int, thread_safe: bool) -> T:
    """Seeding is global, and so is for those alone that may need it."""
    return work() if thread_safe else repeatably(work, seed)


def _steps_of(estimator: Any) -> list[tuple[str, Any]]:
    """A subclass of Pipeline may treat its steps in its own way, so it is kept whole."""
    steps = estimator.steps if package_and_name(estimator) == ("sklearn", "Pipeline") else [("", estimator)]
    return [(name, step) for name, step in steps if step not in (None, "passthrough")]


def needs_target_domain(estimator: Any) -> bool:
    """Whether one of pyRiemann's transfer steps learns from the held-out person's own trials."""
    needy = {("pyriemann", name) for name in ("MDWM", "TLCenter", "TLRotate", "TLScale")}
    return any(package_and_name(step) in needy for _, step in _steps_of(estimator))


def fit_pipelines(
    variants: list[Any], tuned: list[str], fold: FoldData, as_epochs: bool, name: str, thread_safe: bool
) -> list[Fitted]:
    """`tuned` holds the parameters in which the variants differ."""
    given, shared = EstimatorFold(fold, as_epochs), []
    call = partial(called, seed=fold.seed, thread_safe=thread_safe)
    is_fitted_once = thread_safe and len(variants) == len(fold.labels) == 1
    for step_name, step in _steps_of(variants[0])[:-1]:
        package, kind = package_and_name(step)
        if (
            as_epochs
            or kind not in LABEL_FREE.get(package, ())
            or any(key.split("__")[0] == step_name for key in tuned)
        ):
            break
        shared.append(step)
    with watching() as watch, blas_threads(1), _blaming(name, fold):
        train, batches = fold.train, [fold.test[rows] for rows in given.batches]
        for step in shared:
            train, batches = call(partial(given.transformed, step, train, batches))
        fits = []
        for each in variants:
            rest = [step for _, step in _steps_of(each)[len(shared) :]]
            fits.append(
                [call(partial(given.fit, rest, train, own, batches, is_fitted_once)) for own in fold.labels]
            )

    def stacked(own: list[Fitted]) -> Fitted:
        outputs: dict[str, Any] = {
            name: np.array([getattr(each, name) for each in own])
            for name in OUTPUTS
            if getattr(own[0], name) is not None
        }
        return replace(own[0], converged=watch.converged, **outputs)

    return list(map(stacked, fits))


@contextmanager
def _blaming(name: str, fold: FoldData) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{name} {problem}" for problem in error.problems)) from None
    except Exception as error:
        raise InputError(f"{name} failed on rows of shape {fold.train.shape}: {error}") from error
