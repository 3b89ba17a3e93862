"""Per-person scores again, from a table of predictions, by scikit-learn's metrics."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn import metrics as reference

from bcipress.evaluation.core.arrays import Floats, Ints
from bcipress.release.key import Key

RANKING = ("auroc", "average_precision")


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

    @classmethod
    def for_rows(
        cls, rows: pl.DataFrame, people: list[str], classes: tuple[str, ...], targets: tuple[str, ...]
    ) -> "Rescorer":
        if not classes:
            return cls(
                people, classes, targets, [name for name in ("person", "session") if name in rows], None
            )
        parts = [name for name in ("session", "fold") if name in rows]
        rows = rows.select("arm", "condition", "person", *parts, "truth").unique()
        cell = ["person"]
        for part in parts:
            held = rows.group_by("arm", "condition", *cell, part).agg(pl.col("truth").n_unique())
            cell += [part] if (held["truth"] == len(classes)).all() else []
        groups = None
        if (labelled := rows.select("person", "truth").unique()).height == len(people):
            label_of = dict(labelled.rows())
            groups = np.array([classes.index(label_of[person]) for person in people])
        return cls(people, classes, targets, cell, groups)

    def scores(self, rows: pl.DataFrame, metric: str) -> Floats:
        """Score one arm's one fit: a value a person, or for groups' AUROC a value a fold."""
        rows = rows.with_columns(
            pl.col("^(score|truth|predicted)_(?s).*$").cast(pl.Float64),
            pl.col("^(truth|predicted)$").cast(pl.Enum(self.classes)).to_physical().cast(pl.Int64),
        )
        if self.groups is not None:
            return self._of_groups(rows, metric)
        if metric in ("balanced_accuracy", "macro_f1"):
            cells = self._all_cells_at_once(rows, metric)
        else:
            parts = rows.partition_by([*{*self.cell, "fold"}] if metric in RANKING else self.cell)
            whole = [
                part for part in parts if not self.classes or part["truth"].n_unique() == len(self.classes)
            ]
            cells = pl.DataFrame(
                [{"person": part["person"][0], "score": self._one(part, metric)} for part in whole]
            )
        score_of = dict(cells.group_by("person").agg(pl.col("score").mean()).rows())
        return np.array([score_of.get(person, np.nan) for person in self.people])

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

    def _one(self, rows: pl.DataFrame, metric: str) -> float:
        if self.targets:
            sides = (
                rows.select(pl.col([f"{side}_{name}" for name in self.targets]))
                for side in ("truth", "predicted")
            )
            return float(reference.mean_absolute_error(*(side.to_numpy() for side in sides)))
        true, classes = rows["truth"].to_numpy(), len(self.classes)
        if metric in ("accuracy", "cohen_kappa"):
            measure = reference.accuracy_score if metric == "accuracy" else reference.cohen_kappa_score
            return float(measure(true, rows["predicted"].to_numpy()))
        scores = np.column_stack([rows[f"score_{name}"].to_numpy() for name in self.classes])
        if metric == "top3_accuracy":
            # Of tied classes scikit-learn prefers the last, so the classes are reversed.
            return float(reference.top_k_accuracy_score(classes - 1 - true, scores[:, ::-1], k=3))
        if metric == "auroc" and classes == 2:
            # What `roc_auc_score` does, less the checks that are two thirds of its time.
            return float(reference.auc(*reference.roc_curve(true, scores[:, 1])[:2]))
        ranking: Any = {
            "auroc": reference.roc_auc_score,
            "average_precision": reference.average_precision_score,
        }[metric]
        return float(ranking(true, scores[:, 1]) if classes == 2 else ranking(np.eye(classes)[true], scores))

    def _of_groups(self, rows: pl.DataFrame, metric: str) -> Floats:
        columns = [f"score_{name}" for name in self.classes]
        scored = all(name in rows and not rows[name].has_nulls() for name in columns)
        people = rows.group_by("person").agg(
            pl.col("truth", "fold").first(),
            pl.col("predicted").mode().sort().alias("favourites"),
            *(
                (pl.nth(rows.columns.index(name)).mean().round(12) if scored else pl.lit(0.0)).alias(name)
                for name in columns
            ),
        )
        if metric == "auroc":
            folds = people.sort(pl.col("fold").cast(pl.Int64)).partition_by("fold")
            return np.array(
                [self._one(fold, metric) for fold in folds if fold["truth"].n_unique() == len(columns)]
            )
        right = {
            person["person"]: max(person["favourites"], key=lambda number: person[columns[number]])
            == person["truth"]
            for person in people.rows(named=True)
        }
        return np.array([right[person] for person in self.people], dtype=float)

    def mean(self, values: Floats, metric: str) -> float:
        if self.groups is not None and metric == "balanced_accuracy":
            return float(np.average(values, weights=1 / np.bincount(self.groups)[self.groups]))
        return float(np.mean(values))
