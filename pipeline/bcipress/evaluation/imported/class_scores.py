"""A decoder's scores for each class, checked against the classes that it predicted."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.arrays import Bools, Floats, Ints, groups_of
from bcipress.evaluation.core.names import numbered, numbered_rows, plain_label
from bcipress.evaluation.imported.rows import ENTRY, PARTS, Rows, quoted
from bcipress.evaluation.tables.table import header_key

SCORE = ("score", "y_score", "probability", "proba", "prob", "y_proba", "y_prob", "decision", "logit")
_BY_CLASS = (*SCORE, "p")
_TRUST = 'If the scores are right, and another rule chose the class, set `score_means = "class"`.'

Columns = dict[str, str]
"""Each class's column, in the file's order. Of two classes, one may do."""


def score_columns(rows: Rows, among: Collection[str], classes: Sequence[str]) -> Iterator[Columns]:
    """Yield each family of columns, such as `score_<class>` and then `probability_<class>`."""
    class_of = {header_key(name): name for name in classes}
    for prefix in _BY_CLASS:
        suffixes = {key: key.removeprefix(f"{prefix}_") for key in among if key.startswith(f"{prefix}_")}
        found = {
            class_of[plain]: key
            for key, suffix in suffixes.items()
            if (plain := plain_label(suffix)) in class_of
        }
        if len(found) == len(classes) or (found and len(classes) == 2):
            yield found
        elif found:
            lacking = some(f"{prefix}_{name}" for name in classes if name not in found)
            raise InputError(f"{rows.name}: some classes have a column of scores, but {lacking} is missing.")


def like_score_columns(among: Collection[str]) -> list[str]:
    return [name for name in among if re.match(f"({'|'.join(_BY_CLASS)})_", name)]


@dataclass(frozen=True)
class ClassScores:
    rows: Rows
    columns: Columns
    classes: Sequence[str]
    predicted: Ints
    given: Floats
    """(rows, columns), and NaN in the rows of an arm that has none."""

    @classmethod
    def read(
        cls, rows: Rows, columns: Columns, classes: Sequence[str], predicted: Ints, is_confidence: bool
    ) -> "ClassScores":
        numbers = [rows.numbers(columns[name]) for name in classes if name in columns]
        if any(column.has_nulls() for column in numbers):
            in_arm = (
                pl.any_horizontal(pl.col(list(columns.values())).is_not_null())
                .any()
                .over(rows.present(*ENTRY))
            )
            expected = rows.frame.with_columns(numbers).select(in_arm).to_series()
            for column in numbers:
                cause = ", but this arm has other scores. Give all, or none."
                rows.refuse(column.name, expected & column.is_null(), cause)
        given = np.column_stack(numbers)
        if is_confidence:
            if len(classes) > 2 or len(columns) > 1:
                raise InputError(f"{rows.name}: a confidence is one column, and serves two classes only.")
            cause = ", and the probability of the predicted class, of two, is from 0.5 to 1."
            rows.refuse(numbers[0].name, ~numbers[0].is_between(0.5, 1), cause)
            given = np.where(predicted[:, None] == classes.index(next(iter(columns))), given, 1 - given)
        return cls(rows, columns, classes, predicted, given)

    @property
    def scores(self) -> Floats:
        """(rows, classes)."""
        return self._with_other(-self.given)

    @property
    def as_probabilities(self) -> Floats:
        return self._with_other(1 - self.given)

    def _with_other(self, other: Floats) -> Floats:
        if len(self.columns) > 1:
            return self.given
        return np.hstack([self.given if name in self.columns else other for name in self.classes])

    def refuse_unrelated(self) -> None:
        """Scores that cannot give the predicted classes mean something else than their names say."""
        scores, rows = self.scores, self.rows
        for own in groups_of(numbered(rows.keys)):
            if np.isnan(scores[own[0]]).any():
                continue
            cause = (
                self._of_two(own, scores[own, 1] - scores[own, 0])
                if len(self.classes) == 2
                else self._of_more(own)
            )
            if cause:
                headers = some(rows.headers[column] for column in self.columns.values())
                raise InputError(
                    f"{rows.at(int(own[0]))}: {headers} cannot give the classes that "
                    f"{rows.keys[int(own[0])]!r} predicted: {cause}"
                )

    def _of_two(self, own: Ints, margin: Floats) -> str | None:
        is_last = self.predicted[own] == 1
        if is_last.all() or not is_last.any():
            return None
        given = self.given[own]
        is_high = (
            min(given[is_last].max(), given[~is_last].max()) > 0.5 and 0.5 <= given.min() < given.max() <= 1
        )
        if len(self.columns) == 1 and is_high:
            # The share of pairs in order would miss this where one class is predicted with more confidence.
            return (
                "it is never below 0.5, whichever class is predicted, so it looks like the confidence in the "
                f'predicted class. If it is, set `score_means = "confidence"`. {_TRUST}'
            )
        if margin[~is_last].max() <= margin[is_last].min():
            return None
        # Each fitted model may have its own threshold.
        models = numbered_rows(self.rows.frame[own], self.rows.present("person", "seed", *PARTS))
        overall, within = _in_order(margin, is_last, models * 0), _in_order(margin, is_last, models)
        if overall >= 0.99 or within >= 0.98:
            return None
        if overall <= 0.01 or within <= 0.02:
            first, last = self.classes
            fix = f"list it last: `classes = {quoted([last, first])}`"
            fix = (
                fix if list(self.columns.values()) == ["score"] else "swap the headers, or change their sign"
            )
            return f"the scores favour the other class. If they are for {first!r}, {fix}."
        return (
            f"no threshold separates them, and {1 - overall:.0%} of pairs are in the wrong order. Give each "
            f"class’s own score, as score_{self.classes[0]} and score_{self.classes[1]}. {_TRUST}"
        )

    def _of_more(self, own: Ints) -> str | None:
        """Calibrated probabilities may disagree with a prediction now and then, but not for a whole class."""
        scores, predicted = self.given[own], self.predicted[own]
        is_top = scores[np.arange(len(own)), predicted] >= scores.max(axis=1)
        counts, hits = np.bincount(predicted), np.bincount(predicted, is_top)
        never = np.flatnonzero((counts >= 5) & (hits < 0.25 * counts))
        if is_top.mean() >= 0.6 and not never.size:
            return None
        which = f", and seldom where it is {self.classes[never[0]]!r}" if never.size else ""
        return (
            f"the predicted class has the highest score in {is_top.mean():.0%} of its rows{which}. "
            f"Check that each column is under its own class, and that higher means more likely. {_TRUST}"
        )


def _in_order(margin: Floats, is_last: Bools, groups: Ints) -> float:
    """Return the share of pairs, within a group, where the trial given the last class scores higher."""
    table = pl.DataFrame({"margin": margin, "last": is_last, "group": groups})
    last = pl.col("last").sum().cast(pl.Float64)
    wins = pl.col("margin").rank().filter("last").sum() - last * (last + 1) / 2
    totals = table.group_by("group").agg(wins=wins, pairs=last * (pl.len() - last))
    pairs = totals["pairs"].sum()
    return float(totals["wins"].sum()) / float(pairs) if pairs else np.nan
