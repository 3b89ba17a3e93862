"""MOABB's cross-subject modes, in which a pipeline may adapt to some of a held-out person's trials."""

import re
from dataclasses import dataclass
from typing import Self, get_args

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.outline import NamedCondition
from bcipress.evaluation.imported.rows import ENTRY, Rows
from bcipress.evaluation.imported.settings import CrossSubjectMode, ScoreFiles

MODES = get_args(CrossSubjectMode)


@dataclass(frozen=True, order=True)
class Calibration:
    """How much of a held-out person's data a pipeline could adapt to."""

    labelled: bool
    percent: float

    @classmethod
    def of_mode(cls, mode: str) -> Self:
        share = re.search("([0-9]+)p$", mode)
        return cls("_labeled" in mode, float(share[1]) if share else 100.0 * mode.endswith("_full"))

    @property
    def kind(self) -> str:
        return "labelled" if self.labelled else "unlabelled"

    def condition(self) -> NamedCondition:
        if not self.percent:
            return NamedCondition(id="no-calibration", label="No calibration", value=0)
        name = f"{self.kind}-{self.percent:g}".replace(".", "-")
        label = f"{self.percent:g}% {self.kind}"
        return NamedCondition(id=name, label=label, group=self.kind.capitalize(), value=self.percent)

    def held_out(self, people: str) -> str:
        """Complete "tested on …"."""
        if self.labelled:
            return f"new {people}, after calibration on {self.percent:g}% of their labelled trials"
        return f"{people} not used in training"

    def unlabelled_data(self, person: str) -> str | None:
        if self.labelled or not self.percent:
            return None
        if self.percent == 100:
            return (
                f"The pipeline could adapt to all of a held-out {person}’s test trials, without their labels."
            )
        return (
            f"The pipeline could adapt to the first {self.percent:g}% of each of a held-out {person}’s "
            "sessions, without their labels. Those trials were not scored."
        )


def calibration_of_each(rows: Rows, source: ScoreFiles) -> list[Calibration]:
    """Return each row's, or nothing where neither the file nor the study says."""
    modes = []
    if column := next(iter(rows.called("cs_mode")), None):
        names = rows.frame[column].str.to_lowercase().str.strip_prefix("crosssubjectmode.")
        rows.refuse(column, ~names.is_in(MODES).fill_null(False), f", which is not one of {some(MODES, 7)}.")
        modes = list(map(Calibration.of_mode, names))
    elif column := next(iter(rows.called("calibration_size")), None):
        shares = rows.numbers(column).fill_null(0)
        rows.refuse(
            column, ~shares.is_between(0, 1), ", and it should be a share of the trials, from 0 to 1."
        )
        flags = rows.called("calibration_labeled")
        if flags:
            labelled = rows.frame[flags[0]].str.contains(r"(?i)^(1|1[.,]0+|true)$").fill_null(False)
            modes = [
                Calibration(flag and share > 0, round(100 * share, 3))
                for flag, share in zip(labelled, shares, strict=True)
            ]
        elif not source.cs_mode:
            cause = ", but no column calibration_labeled says if labels were used. Add it or set `cs_mode`."
            rows.refuse(column, shares > 0, cause)
    if not source.cs_mode:
        return modes
    declared = Calibration.of_mode(source.cs_mode)
    if set(modes) - {declared}:
        raise InputError(
            f"{rows.name}: its own columns give another calibration than cs_mode. Remove that key."
        )
    return [declared] * rows.frame.height


def share_scored(rows: Rows) -> float:
    """A person's model is trained on all trials of the others, so each of those should be scored too."""
    if not rows.present("samples_test") or rows.present("data_size", "permutation"):
        return 1
    counts = rows.with_columns(rows.numbers("samples"), rows.numbers("samples_test")).frame
    people = counts.group_by("person", *(entry := rows.present(*ENTRY))).agg(
        pl.max("samples"), pl.sum("samples_test")
    )
    others = pl.sum("samples_test").over(entry or pl.lit(0)) - pl.col("samples_test")
    return float(people.select((others / pl.col("samples")).filter(others > 0).max()).item() or 1)
