"""One fold as scikit-learn's estimators want it: with groups, domains or Epochs, and a person at a time."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Ints, Labels, groups_of
from bcipress.evaluation.core.predictions import are_probabilities
from bcipress.evaluation.models.interface import Fitted, FoldData
from bcipress.evaluation.models.known_steps import with_known_rank

TARGET_DOMAIN = "held-out"
PROBED = 2


@dataclass(frozen=True)
class EstimatorFold:
    fold: FoldData
    as_epochs: bool

    @cached_property
    def people(self) -> list[Ints]:
        """Each is predicted alone, so that nobody's score depends on who shares their fold."""
        person = self.fold.test_owners.person
        return groups_of(person) if person.size else [np.arange(len(self.fold.test))]

    @cached_property
    def batches(self) -> list[Ints]:
        """The people, and then a few rows again: without the others, they should come out the same."""
        return [*self.people, max(self.people, key=len)[:PROBED]]

    def prepared(self, step: Any) -> Any:
        """Seed a step. If it divides its rows, make it keep apart what the study does."""
        params = step.get_params() if hasattr(step, "get_params") else {}
        changes: dict[str, Any] = {
            name: self.fold.seed for name in params if name.endswith("random_state") and params[name] is None
        }
        if "cv" in params and not isinstance(cv := params["cv"], str):
            wants_groups = hasattr(cv, "get_metadata_routing") and cv.get_metadata_routing().consumes(
                "split", ["groups"]
            )
            changes["cv"] = (
                list(cv.split(self.fold.train, self.fold.labels[0], self._groups))
                if wants_groups
                else self._inner_folds
            )
        if "target_domain" in params:
            changes["target_domain"] = TARGET_DOMAIN
        return step.set_params(**changes) if changes else step

    def transformed(self, step: Any, train: Floats, batches: list[Floats]) -> tuple[Floats, list[Floats]]:
        """Fit a step that ignores labels, and apply it."""
        return self.prepared(step).fit_transform(train), [step.transform(batch) for batch in batches]

    def fit(
        self, steps: list[Any], train: Floats, labels: Labels, batches: list[Floats], overwrite: bool
    ) -> Fitted:
        """Fit copies of the steps to one label set. The outputs have no axis of label sets."""
        from sklearn.base import clone

        *transformers, last = (self.prepared(clone(step)) for step in steps)
        # Copies, because an estimator may work in place and the next label set needs the same rows.
        rows, tests = (
            self._given(train if overwrite else train.copy(), labels),
            [self._given(batch.copy(), None) for batch in batches],
        )
        for given in transformers:
            step = with_known_rank(given, rows)
            fitted = (rows, self._answers(step, labels))
            rows = (
                step.fit_transform(*fitted)
                if hasattr(step, "fit_transform")
                else step.fit(*fitted).transform(rows)
            )
            tests = [step.transform(batch) for batch in tests]
        groups = {"groups": self._groups} if "groups" in inspect.signature(last.fit).parameters else {}
        last.fit(rows, self._answers(last, labels), **groups)

        outputs = [self._outputs(last, batch) for batch in tests]
        largest = max(range(len(self.people)), key=lambda number: len(self.people[number]))
        seen = zip((tests[largest], *outputs[largest]), (tests[-1], *outputs[-1]), strict=True)
        order = np.argsort(np.concatenate(self.people))
        predicted, scores, probabilities = (
            None if each[0] is None else np.concatenate(each)[order]
            for each in zip(*outputs[:-1], strict=True)
        )
        assert predicted is not None
        # A class may flip between two scores that are all but tied, so it counts only where there are none.
        differs = [_differs(whole, few) for whole, few in seen]
        return Fitted(
            predicted,
            scores,
            probabilities=probabilities,
            uses_test_batch=differs[0] or differs[1 if scores is None else 2],
            unsound=_unsound(predicted, scores, probabilities),
        )

    @cached_property
    def _groups(self) -> Ints:
        groups = self.fold.inner_rule.groups()[0]
        return np.append(groups, np.full(self.fold.calibration, groups.max() + 1))

    @cached_property
    def _inner_folds(self) -> list[tuple[Ints, Ints]]:
        """Some estimators need every row tested once, so calibration trials join the last fold."""
        *others, (train, test) = self.fold.inner_folds()
        own = np.arange(len(self.fold.train) - self.fold.calibration, len(self.fold.train))
        return [*((np.append(rows, own), held) for rows, held in others), (train, np.append(test, own))]

    def _names(self, step: Any) -> Labels:
        """What a step is told that each class is called."""
        if hasattr(step, "target_domain"):
            return np.array([f"{number:04}" for number in range(self.fold.classes)])
        return np.array(self.fold.class_names) if self.as_epochs else np.arange(self.fold.classes)

    def _answers(self, step: Any, labels: Labels) -> Labels:
        answers = (
            self._names(step)[labels]
            if self.fold.classes
            else labels.ravel()
            if labels.shape[1] == 1
            else labels
        )
        if not hasattr(step, "target_domain"):
            return answers
        # pyRiemann reads each row's domain from its label.
        domains = [f"source-{group}" for group in self._groups[: len(labels) - self.fold.calibration]]
        return np.array(list(map("{}/{}".format, domains + [TARGET_DOMAIN] * self.fold.calibration, answers)))

    def _given(self, rows: Floats, labels: Labels | None) -> Any:
        if not self.as_epochs:
            return rows
        import mne

        names = self.fold.class_names or ("trial",)
        # Test windows all get the first class's code, since Epochs must have one.
        codes = labels + 1 if labels is not None and self.fold.classes else np.ones(len(rows), dtype=int)
        events = np.column_stack([np.arange(len(rows)) * rows.shape[-1], np.zeros_like(codes), codes])
        info, ids = (
            mne.create_info(list(self.fold.channels), self.fold.hz, "eeg"),
            {name: at for at, name in enumerate(names, 1)},
        )
        return mne.EpochsArray(rows * 1e-6, info, events, event_id=ids, on_missing="ignore", verbose="error")

    def _outputs(self, estimator: Any, rows: Any) -> tuple[Labels, Floats | None, Floats | None]:
        predicted, classes = np.asarray(estimator.predict(rows.copy())), self.fold.classes
        if not classes:
            return predicted.reshape(len(predicted), -1).astype(float), None, None
        names = self._names(estimator)
        is_class = (
            predicted.reshape(-1, 1) == names
            if (predicted.dtype.kind in "UO") == (names.dtype.kind == "U")
            else None
        )
        if is_class is None or not is_class.any(axis=1).all():
            raise InputError("predicted something other than a class. Is it a classifier?")

        def by_class(method: str) -> Floats | None:
            if not hasattr(estimator, method):
                return None
            values = np.asarray(getattr(estimator, method)(rows.copy()), dtype=float)
            if values.ndim == 1:
                values = np.column_stack([(method == "predict_proba") - values, values])
            if values.shape[1] != classes:
                raise InputError(f"gave {values.shape[1]} scores for {classes} classes.")
            return values[:, np.argsort(np.argsort(names))]

        # Of two classes, as in scikit-learn's scorer: probabilities that round to 0 or 1 lose their order.
        probabilities = by_class("predict_proba")
        decisions = by_class("decision_function") if classes == 2 or probabilities is None else None
        return is_class.argmax(axis=1), probabilities if decisions is None else decisions, probabilities


def _unsound(predicted: Labels, scores: Floats | None, probabilities: Floats | None) -> frozenset[str]:
    """MOABB's TRCA divides correlations by their sum, which reverses their order where that is negative."""
    if probabilities is None or are_probabilities(probabilities):
        return frozenset()
    contradict = probabilities[np.arange(len(predicted)), predicted] < probabilities.max(1)
    # Values that were not divided, such as logits, keep their order wherever `predict` puts its threshold.
    is_reversed = contradict.any() and np.allclose(probabilities.sum(1), 1)
    ranks_by_them = scores is not None and np.array_equal(scores, probabilities)
    return frozenset({"probabilities", "scores"} if is_reversed and ranks_by_them else {"probabilities"})


def _differs(whole: Any, few: Any) -> bool:
    if not isinstance(whole, np.ndarray) or whole.dtype.kind not in "fiu":
        return False
    return not np.allclose(whole[: len(few)], few, rtol=1e-3, atol=1e-4 * np.abs(whole).max(), equal_nan=True)
