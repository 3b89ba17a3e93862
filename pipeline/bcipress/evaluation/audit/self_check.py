"""The check that every evaluation passes before its release is written."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bcipress.errors import AuditError, some
from bcipress.evaluation.audit.rescoring import Rescorer, by_arm, read_rows
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.publishing.assembly import Measured
from bcipress.evaluation.scoring.private_run import PREDICTIONS, SCORES
from bcipress.release.key import Key
from bcipress.release.model import Audit, Release, Result

ROUNDING = 5.1e-7
"""A release keeps six decimals."""


@dataclass
class Tally:
    """Figures set beside their recomputed values."""

    result: str
    largest: float = 0
    failures: dict[str, str] = field(default_factory=dict)
    """The first of each figure."""

    def compare(
        self, what: str, ours: ArrayLike | None, theirs: ArrayLike | None, tolerance: float = ROUNDING
    ) -> None:
        if ours is None or theirs is None or np.shape(ours) != np.shape(theirs):
            if ours is not None or theirs is not None:
                self.failures.setdefault(what, f"{what} is {ours!r}, but recomputes as {theirs!r}")
            return
        difference = float(np.abs(np.subtract(ours, theirs, dtype=float)).max(initial=0))
        # Written so that a NaN fails.
        if difference <= tolerance + 1e-12 * np.abs(np.asarray(ours, dtype=float)).max(initial=0):
            self.largest = max(self.largest, difference)
        else:
            self.failures.setdefault(what, f"{what} differs from its recomputed value by {difference:.3g}")

    def record(self, checked: list[str], not_checked: list[str]) -> Audit:
        if self.failures:
            raise AuditError(f"{self.result}: {some(self.failures.values())}.")
        largest = float(f"{self.largest:.2g}")
        return Audit(
            by="second_implementation", checked=checked, not_checked=not_checked, largest_difference=largest
        )


@dataclass(frozen=True)
class Rescored:
    rescorer: Rescorer
    values: dict[str, dict[str, Floats]]
    """By arm key, then metric: (seeds, people)."""


def rescore(result: Result, measured: Measured) -> Rescored:
    """Work from the researcher's own tables, so that they are checked too."""
    people, truth, run = measured.scores.people, measured.truth, measured.run
    if truth:
        rows = read_rows(run.folder / PREDICTIONS)
        rescorer = Rescorer.for_rows(rows, people, truth.classes, truth.targets)
        rescorer = replace(rescorer, seconds_per_trial=measured.scores.scoring.seconds_per_trial)
        one_fit = rescorer.scores
    else:
        rows = read_rows(run.folder / SCORES).filter(pl.col("result") == result.id)
        rescorer = Rescorer(people, (), (), ["person"], None)

        def one_fit(rows: pl.DataFrame, metric: str) -> Floats:
            score_of = dict(rows.filter(pl.col("metric") == metric).select("person", "score").rows())
            return np.array([float(score_of[person]) for person in people])

    parts = by_arm(rows)
    values = {
        arm.key: {
            metric: np.array([one_fit(part, metric) for part in parts[arm.key]]) for metric in arm.estimates
        }
        for arm in result.arms
    }
    return Rescored(rescorer, values)


def compare_means(result: Result, measured: Measured, rescored: Rescored) -> Tally:
    tally = Tally(result.id)
    for arm in result.arms:
        for metric, estimate in arm.estimates.items():
            values, name = rescored.values[arm.key][metric], f"{arm.key}:{metric}"
            tally.compare(
                f"a person's {name}",
                measured.scores.values[Key.parse(arm.key)][metric][: len(values)],
                values,
                1e-9,
            )
            tally.compare(
                f"the mean of {name}", estimate.mean, rescored.rescorer.mean(values.mean(axis=0), metric)
            )
    return tally


def what_means_cover(measured: Measured) -> tuple[list[str], list[str]]:
    """Return what `compare_means` checks, and what no check here can."""
    if measured.truth is None:
        return ["Each mean was recomputed from the per-person scores."], [
            "How the per-person scores were made."
        ]
    checked = [
        "The predictions match the hash that was taken before they were scored.",
        "Each person’s scores, and their means, were recomputed with scikit-learn’s metrics.",
    ]
    return checked, []


def self_checked(release: Release, measured: list[Measured]) -> Release:
    results = {}
    for each in measured:
        each.run.verify()
        result = release.results[each.description.id]
        checked, not_checked = what_means_cover(each)
        not_checked.append("Intervals, contrasts and shuffles were not replayed, and no model was refitted.")
        record = compare_means(result, each, rescore(result, each)).record(checked, not_checked)
        results[result.id] = result.model_copy(update={"self_check": record})
    return release.model_copy(update={"results": results})
