"""Fitting scikit-learn's estimators to one fold a step at a time, so that fits can share work."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.predictions import OUTPUTS
from bcipress.evaluation.models.estimator_fold import EstimatorFold
from bcipress.evaluation.models.interface import Fitted, FoldData
from bcipress.evaluation.runtime.user_code import repeatably

LABEL_FREE = {
    "mne": {"Scaler", "Vectorizer"},
    "pyriemann": {"BlockCovariances", "Covariances", "Shrinkage", "TangentSpace"},
    "sklearn": {"MinMaxScaler", "PCA", "RobustScaler", "StandardScaler"},
}
"""Steps that are known to ignore labels, and so are fitted once a fold. xDAWN and CSP do not."""


def _package_and_name(step: Any) -> tuple[str, str]:
    return type(step).__module__.partition(".")[0], type(step).__name__


def _steps_of(estimator: Any) -> list[tuple[str, Any]]:
    """A subclass of Pipeline may treat its steps in its own way, so it is kept whole."""
    steps = estimator.steps if _package_and_name(estimator) == ("sklearn", "Pipeline") else [("", estimator)]
    return [(name, step) for name, step in steps if step not in (None, "passthrough")]


def needs_target_domain(estimator: Any) -> bool:
    """Whether one of pyRiemann's transfer steps learns from the held-out person's own trials."""
    needy = {("pyriemann", name) for name in ("MDWM", "TLCenter", "TLRotate", "TLScale")}
    return any(_package_and_name(step) in needy for _, step in _steps_of(estimator))


def fit_pipelines(
    variants: list[Any], tuned: list[str], fold: FoldData, as_epochs: bool, name: str
) -> list[Fitted]:
    """`tuned` holds the parameters in which the variants differ."""
    from sklearn.exceptions import ConvergenceWarning

    given, shared = EstimatorFold(fold, as_epochs), []
    for step_name, step in _steps_of(variants[0])[:-1]:
        package, kind = _package_and_name(step)
        if (
            as_epochs
            or kind not in LABEL_FREE.get(package, ())
            or any(key.split("__")[0] == step_name for key in tuned)
        ):
            break
        shared.append(step)
    with warnings.catch_warnings(record=True) as caught, _blaming(name, fold), _quiet_mne():
        warnings.simplefilter("always", ConvergenceWarning)
        train, batches = fold.train, [fold.test[rows] for rows in given.batches]
        for step in shared:
            train, batches = repeatably(partial(given.transformed, step, train, batches), fold.seed)
        fits = []
        for each in variants:
            rest = [step for _, step in _steps_of(each)[len(shared) :]]
            fits.append(
                [repeatably(partial(given.fit, rest, train, own, batches), fold.seed) for own in fold.labels]
            )
    for warning in caught:
        if not issubclass(warning.category, ConvergenceWarning):
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)

    def stacked(own: list[Fitted]) -> Fitted:
        outputs: dict[str, Any] = {
            name: np.array([getattr(each, name) for each in own])
            for name in OUTPUTS
            if getattr(own[0], name) is not None
        }
        return replace(own[0], converged=converged, **outputs)

    return list(map(stacked, fits))


def _quiet_mne() -> AbstractContextManager[Any]:
    """MNE's estimators print a dozen lines at each fit."""
    mne = sys.modules.get("mne")
    return mne.use_log_level("warning") if mne else nullcontext()


@contextmanager
def _blaming(name: str, fold: FoldData) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{name} {problem}" for problem in error.problems)) from None
    except Exception as error:
        raise InputError(f"{name} failed on rows of shape {fold.train.shape}: {error}") from error
