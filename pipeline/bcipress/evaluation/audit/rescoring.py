"""Per-person scores again, from a table of predictions, by scikit-learn's metrics."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import stats
from sklearn import config_context
from sklearn import metrics as reference

from bcipress.evaluation.core.arrays import Floats, Ints
from bcipress.release.key import Key


def read_rows(path: Path) -> pl.DataFrame:
    with path.open(encoding="utf-8", newline="") as file:
        # Polars leaves a header's doubled quotes as they are, and a class's name may hold a quote.
        rows = pl.read_csv(path, infer_schema=False, new_columns=next(csv.reader(file)))
    return rows.with_columns(
        pl.lit(None, pl.String).alias(name) for name in ("condition", "seed") if name not in rows
    )


def by_arm(rows: pl.DataFrame) -> dict[str, list[pl.DataFrame]]:
    """Split rows by `arm` or `arm@condition`, and then by seed."""
    parts: dict[str, list[pl.DataFrame]] = {}
    for (arm, condition, _), part in rows.partition_by("arm", "condition", "seed", as_dict=True).items():
        parts.setdefault(str(Key(arm, condition)), []).append(part)
    return parts


@dataclass(frozen=True)
class Rescorer:
    people: list[str]
    classes: tuple[str, ...]
    targets: tuple[str, ...]
    cell: list[str]
    """The columns that mark off trials which are scored together."""
    groups: Ints | None
    ranks_within_folds: bool = False
    seconds_per_trial: float | None = None

    @classmethod
    def for_rows(
        cls, rows: pl.DataFrame, people: list[str], classes: tuple[str, ...], targets: tuple[str, ...]
    ) -> "Rescorer":
        if not classes:
            return cls(
                people, classes, targets, [name for name in ("person", "session") if name in rows], None
            )
        parts = [name for name in ("session", "fold") if name in rows]
        rows = rows.select("arm", "condition", "seed", "person", *parts, "truth").unique()
        cell = ["person"]
        for part in parts:
            held = rows.group_by("arm", "condition", "seed", *cell, part).agg(pl.col("truth").n_unique())
            cell += [part] if (held["truth"] == len(classes)).all() else []
        groups = None
        if (labelled := rows.select("person", "truth").unique()).height == len(people):
            label_of = dict(labelled.rows())
            groups = np.array([classes.index(label_of[person]) for person in people])
        in_folds = rows.group_by("arm", "condition", "seed", "fold").agg(pl.col("truth").n_unique())
        return cls(people, classes, targets, cell, groups, (in_folds["truth"] == len(classes)).all())

    def scores(self, rows: pl.DataFrame, metric: str) -> Floats:
        """Score one arm's one fit: a value a person, or for groups' AUROC one value."""
        if metric == "itr":
            return np.array([self._bits_a_minute(share) for share in self.scores(rows, "balanced_accuracy")])
        rows = self._typed(rows)
        if self.groups is not None:
            return self._of_groups(rows, metric)
        if metric in ("balanced_accuracy", "macro_f1"):
            cells = self._all_cells_at_once(rows, metric)
        elif metric in ("auroc", "average_precision"):
            cells = self._ranked_at_once(rows, metric)
        else:
            parts = rows.partition_by([*{*self.cell, "fold"}] if metric == "pearson_r" else self.cell)
            whole = [
                part for part in parts if not self.classes or part["truth"].n_unique() == len(self.classes)
            ]
            # Its checks of the arguments take longer than scoring one person does.
            with config_context(skip_parameter_validation=True):
                scored = [{"person": part["person"][0], "score": self._one(part, metric)} for part in whole]
            cells = pl.DataFrame(scored)
        score_of = dict(cells.group_by("person").agg(pl.col("score").fill_nan(None).mean()).rows())
        return np.array([score_of.get(person, np.nan) for person in self.people])

    def confusion(self, rows: pl.DataFrame) -> tuple[Floats, float]:
        """Return the mean of each person's confusion matrix, and of their commonest class's share."""
        rows, labels = self._typed(rows), np.arange(len(self.classes))
        parts = (
            rows.partition_by(self.cell)
            if self.groups is None
            else [self._voted(rows).with_columns(person=0)]
        )
        found: dict[str, list[tuple[Any, Any]]] = {}
        for part in parts:
            counts = reference.confusion_matrix(
                part["truth"].to_numpy(), part["predicted"].to_numpy(), labels=labels
            )
            true = counts.sum(axis=1, keepdims=True)
            found.setdefault(part["person"][0], []).append((counts / true, true.max() / true.sum()))
        matrix, rate = (
            np.mean([np.mean([each[at] for each in own], 0) for own in found.values()], 0) for at in (0, 1)
        )
        return matrix, float(rate)

    def _typed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(
            pl.col("^(score|probability|truth|predicted)_(?s).*$").cast(pl.Float64),
            pl.col("^(truth|predicted)$").cast(pl.Enum(self.classes)).to_physical().cast(pl.Int64),
        )

    def _bits_a_minute(self, share: float) -> float:
        classes = len(self.classes)
        guesses = [share] + [(1 - share) / (classes - 1)] * (classes - 1)
        bits = np.log2(classes) - stats.entropy(guesses, base=2) if share > 1 / classes else 0
        return float(bits * 60 / (self.seconds_per_trial or np.nan))

    def _all_cells_at_once(self, rows: pl.DataFrame, metric: str) -> pl.DataFrame:
        """Give every cell classes of its own, so that one call scores all."""
        classes = len(self.classes)
        counts = rows.group_by(*self.cell, "truth", "predicted").len()
        cells = counts.select(self.cell).unique().with_row_index("cell")
        counts = counts.join(cells, on=self.cell, nulls_equal=True)
        true, predicted = (
            counts["cell"].to_numpy() * classes + counts[name].to_numpy() for name in ("truth", "predicted")
        )
        by_class = (reference.recall_score if metric == "balanced_accuracy" else reference.f1_score)(
            true,
            predicted,
            labels=np.arange(cells.height * classes),
            average=None,
            sample_weight=counts["len"].to_numpy(),
        )
        return cells.with_columns(score=by_class.reshape(-1, classes).mean(axis=1))

    def _ranked_at_once(self, rows: pl.DataFrame, metric: str) -> pl.DataFrame:
        """Raise each cell's scores above the next one's, so that one ROC curve passes through all in turn."""
        cell = pl.struct(*{*self.cell, "fold"})
        rows = rows.filter(pl.col("truth").n_unique().over(cell) == len(self.classes))
        rows = rows.with_columns(cell=cell.rank("dense").cast(pl.Int64) - 1)
        number, truth, areas = rows["cell"].to_numpy(), rows["truth"].to_numpy(), []
        cells = rows.unique("cell").sort("cell").select("person")
        for own in range(len(self.classes) == 2, len(self.classes)) if rows.height else ():
            ranks = rows[f"score_{self.classes[own]}"].rank("dense").to_numpy()
            is_own = truth == own
            *rates, levels = reference.roc_curve(is_own, ranks - number * len(ranks), drop_intermediate=False)
            at = ((len(ranks) - levels[1:]) // len(ranks)).astype(int)
            # From shares of all trials to counts within the cell, after each step and in it.
            totals = [np.bincount(number, side) for side in (~is_own, is_own)]
            counts = [np.rint(rate * total.sum()) for rate, total in zip(rates, totals, strict=True)]
            wrong, right = (
                each[1:] - (total.cumsum() - total)[at] for each, total in zip(counts, totals, strict=True)
            )
            more_wrong, more_right = map(np.diff, counts)
            if metric == "auroc":
                areas.append(np.bincount(at, more_wrong * (right - more_right / 2)) / totals[0] / totals[1])
            else:
                areas.append(np.bincount(at, more_right * right / (right + wrong)) / totals[1])
        return cells.with_columns(score=pl.Series(np.mean(areas, axis=0) if areas else [], dtype=pl.Float64))

    def _one(self, rows: pl.DataFrame, metric: str) -> float:
        if self.targets:
            sides = (
                rows.select(pl.col([f"{side}_{name}" for name in self.targets]))
                for side in ("truth", "predicted")
            )
            known, guessed = (side.to_numpy() for side in sides)
            if metric == "pearson_r":
                return float(np.mean(list(map(_correlation, known.T, guessed.T))))
            return float(reference.mean_absolute_error(known, guessed))
        true, classes = rows["truth"].to_numpy(), len(self.classes)
        if metric in ("accuracy", "cohen_kappa"):
            measure = reference.accuracy_score if metric == "accuracy" else reference.cohen_kappa_score
            return float(measure(true, rows["predicted"].to_numpy()))
        kind = "probability" if metric == "brier" else "score"
        scores = np.column_stack([rows[f"{kind}_{name}"].to_numpy() for name in self.classes])
        if metric == "brier":
            # `brier_score_loss` refuses probabilities that a file has rounded.
            return float(
                reference.mean_squared_error(np.eye(classes)[true], scores) * (classes if classes > 2 else 1)
            )
        if metric == "top3_accuracy":
            # Of tied classes scikit-learn prefers the last, so the classes are reversed.
            return float(reference.top_k_accuracy_score(classes - 1 - true, scores[:, ::-1], k=3))
        return float(
            reference.roc_auc_score(
                *(true, scores[:, 1]) if classes == 2 else (np.eye(classes)[true], scores)
            )
        )

    def _voted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a row a person, with their mean scores and the class that they are given."""
        columns = [f"score_{name}" for name in self.classes]
        scored = all(name in rows and not rows[name].has_nulls() for name in columns)
        people = rows.group_by("person").agg(
            pl.col("truth", "fold").first(),
            pl.col("predicted").mode().sort(),
            *(
                (pl.nth(rows.columns.index(name)).mean().round(12) if scored else pl.lit(0.0)).alias(name)
                for name in columns
            ),
        )
        given = [
            max(each["predicted"], key=lambda number: each[columns[number]])
            for each in people.rows(named=True)
        ]
        return people.with_columns(predicted=pl.Series(given))

    def _of_groups(self, rows: pl.DataFrame, metric: str) -> Floats:
        people = self._voted(rows)
        if metric == "auroc":
            folds = people.partition_by("fold") if self.ranks_within_folds else [people]
            return np.array([np.mean([self._one(fold, metric) for fold in folds])])
        right = dict(people.select("person", pl.col("truth") == pl.col("predicted")).rows())
        return np.array([right[person] for person in self.people], dtype=float)

    def mean(self, values: Floats, metric: str) -> float:
        if self.groups is not None and metric == "balanced_accuracy":
            return float(np.average(values, weights=1 / np.bincount(self.groups)[self.groups]))
        return float(np.mean(values))


def _correlation(known: Floats, guessed: Floats) -> float:
    if len(known) < 3 or len(set(known)) == 1:
        return np.nan
    return (
        0
        if np.allclose(guessed, guessed[0], rtol=1e-12, atol=0)
        else float(np.corrcoef(known, guessed)[0, 1])
    )
