"""What MOABB's results say besides the scores: the evaluation, learning curves and calibration."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.outline import NamedCondition, Outline
from bcipress.evaluation.imported.moabb_calibration import (
    MODES,
    Calibration,
    calibration_of_each,
    share_scored,
)
from bcipress.evaluation.imported.naming import Naming
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rows import ENTRY, Rows
from bcipress.evaluation.imported.selection import one_study_each
from bcipress.evaluation.imported.settings import OwnDesign, ScoreFiles
from bcipress.evaluation.tables.table import loose_header
from bcipress.prose import series
from bcipress.release.model import Design, DesignKind, Note

_EVALUATIONS = {
    "withinsession": "within-session",
    "withinsubject": "within-person",
    "crosssession": "cross-session",
    "crosssubject": "cross-person",
}
_POOLING = "With `n_splits`, MOABB scores each fold’s people together, in one row"


def is_from_moabb(rows: Rows) -> bool:
    return len(rows.present("samples", "n_sessions", "session", "dataset")) == 4


def classes_in(rows: Rows) -> int:
    """Return the number of classes if the file gives one, as MOABB's newer ones do, or else 0."""
    counts = rows.numbers("n_classes").unique().to_list() if rows.present("n_classes") else []
    return int(counts[0] or 0) if len(counts) == 1 else 0


def usual_metric(rows: Rows) -> str | None:
    """Return what the file's paradigm scores by, unless it was given a scorer."""
    names = rows.frame["paradigm"].unique().to_list() if rows.present("paradigm") else []
    if len(names) != 1 or not (
        found := re.search("LeftRightImagery|P300|MotorImagery|SSVEP", names[0] or "")
    ):
        return None
    # The last two score by AUROC only where they were told of two classes.
    return (
        "auroc" if found[0] in ("LeftRightImagery", "P300") else "accuracy" if classes_in(rows) > 2 else None
    )


def design_in(rows: Rows) -> str | None:
    """Return the design that the `evaluation` column names."""
    if not rows.present("evaluation"):
        return None
    names = naturally_sorted(rows.frame["evaluation"].drop_nulls().unique())
    designs = {_EVALUATIONS.get(loose_header(name).removesuffix("evaluation")) for name in names}
    if len(designs) > 1 and designs - {None}:
        raise one_study_each(rows, "evaluation", names, "and a result has one design")
    return next(iter(designs), None)


def with_design(study: Outline, source: ScoreFiles, rows: Rows) -> ScoreFiles:
    found = design_in(rows)
    if not (found or source.design):
        raise InputError(
            f"{study.at('scores')}: the key 'design' is missing, and {rows.name} does not say it."
        )
    if found and isinstance(source.design, str) and source.design != found:
        raise InputError(
            f"{study.at('scores', 'design')}: the study declares {source.design}, but {rows.at(0)} has "
            f'{rows.named(0, "evaluation")}. Set `design = "{found}"`, or remove the key.'
        )
    return source.model_copy(update={"design": source.design or found})


@dataclass(frozen=True)
class MoabbRun:
    """All is empty for a file that MOABB did not write."""

    is_cross_person: bool = False
    unit: str | None = None
    conditions: dict[str, NamedCondition] = field(default_factory=dict)
    """Those that were made here, by their names in the rows."""
    repeats: tuple[str, ...] = ()
    """Columns whose rows are repeats of one measurement."""
    calibration: dict[tuple[str, ...], Calibration] = field(default_factory=dict)
    """By the file's names of an arm and its condition. Empty where it is not known."""

    @classmethod
    def of(cls, rows: Rows, source: ScoreFiles) -> tuple[Self, Rows]:
        """Also return the rows, each once, and with the conditions that MOABB's columns give."""
        is_cross_person = is_from_moabb(rows) and (design_in(rows) or source.design) == "cross-person"
        if source.cs_mode and not is_cross_person:
            raise InputError(f"{rows.name}: cs_mode is for MOABB’s cross-person results only. Remove it.")
        if not is_from_moabb(rows):
            return cls(), rows
        # MOABB returns the results that it has stored again with each dataset.
        cells = rows.frame.drop(name for name in rows.extras if name.startswith("unnamed"))
        rows = rows.where(cells.select(pl.struct(pl.all()).is_first_distinct()).to_series())
        if rows.present("paradigm") and not rows.determine(["dataset"], "paradigm"):
            names = naturally_sorted(rows.frame["paradigm"].drop_nulls().unique())
            raise one_study_each(rows, "paradigm", names, "which are different tasks in one dataset")

        modes, unit, conditions = calibration_of_each(rows, source) if is_cross_person else [], None, {}
        if not rows.present("condition") and len(set(modes)) > 1:
            made = {mode: mode.condition() for mode in sorted(set(modes))}
            rows = rows.with_columns(pl.Series("condition", [made[mode].id for mode in modes]))
            unit, conditions = "% of trials for calibration", {each.id: each for each in made.values()}
        elif not rows.present("condition") and rows.present("data_size"):
            rows.refuse("data_size", rows.frame["data_size"].is_null(), ", but other rows give a size.")
            rows, unit = (
                rows.with_columns(pl.col("data_size").alias("condition")).with_plain("condition"),
                "training trials",
            )
        elif rows.headers.get("condition") == "data_size":
            unit = "training trials"
        by_entry: dict[tuple[str, ...], Calibration] = {}
        for row, (entry, mode) in enumerate(
            zip(rows.frame[rows.present(*ENTRY)].rows(), modes, strict=False)
        ):
            if by_entry.setdefault(entry, mode) != mode:
                raise InputError(
                    f"{rows.at(row)}: {rows.named(row, *ENTRY)} ran with several kinds of calibration. Give "
                    "each its own condition."
                )
        return cls(is_cross_person, unit, conditions, tuple(rows.present("permutation")), by_entry), rows

    def refuse_doubts(self, rows: Rows, declared: int | None) -> None:
        """Check one dataset's rows for what MOABB's file leaves unsaid."""
        if not self.is_cross_person:
            return
        held = rows.frame["person"].n_unique()
        if not declared:
            raise Question(
                f"{rows.name}: a row may be several people. {_POOLING}, and its file does not show that. "
                "Under [scores], or for each of [[datasets]], set `people = …` to the number of people that "
                "you gave MOABB.",
                ("people",),
                "how many people you gave MOABB. It must not have run with n_splits",
                held,
            )
        if declared != held:
            raise InputError(
                f"{rows.name}: the study declares {declared} people, and the file has {held}. {_POOLING}. "
                "If it did, run it again without."
            )
        if not self.calibration and (share := share_scored(rows)) < 0.95:
            raise Question(
                f"{rows.name}: about {share:.0%} of each person’s trials were scored, so the rest may have "
                f'been used for calibration. Name MOABB’s mode, such as `cs_mode = "{MODES[-2]}"`, or set '
                '`cs_mode = "train"` if there was none.',
                ("cs_mode",),
                f"MOABB’s mode, since only {share:.0%} of the trials were scored: one of {some(MODES, 7)}",
                "train",
            )

    def worded(self, about: Description, source: ScoreFiles, naming: Naming) -> Description:
        """Say what each arm could use of a held-out person. With labels, they are not held out whole."""
        if not self.calibration:
            return about
        study = naming.study
        modes = [(arm, self.calibration[naming.names(arm)]) for arm in about.arms]
        arms = [
            arm.model_copy(update={"test_data_used": mode.unlabelled_data(study.unit)}) for arm, mode in modes
        ]
        if not any(mode.labelled for _, mode in modes) or isinstance(source.design, OwnDesign):
            return replace(about, arms=arms)

        def held_out(among: Collection[str | None]) -> str:
            phrases = {mode.held_out(study.people) for arm, mode in modes if arm.condition in among}
            return (
                f"new {study.people}, with different calibration data" if len(phrases) > 1 else phrases.pop()
            )

        design = Design(
            held_out=held_out([arm.condition for arm in arms]),
            description=f"Each model was trained on the other {study.people}. Labelled calibration "
            "trials were the first of each session that it was tested on, and were not scored.",
            kind=DesignKind(apart=["trial"], shared_training=True),
        )
        conditions = [
            each.model_copy(
                update={"held_out": own if (own := held_out([each.id])) != design.held_out else None}
            )
            for each in about.conditions
        ]
        return replace(about, arms=arms, design=design, conditions=conditions)

    def limitations(self) -> list[str]:
        unknown = "MOABB’s file does not say whether a pipeline adapted to the unlabelled test trials."
        return [unknown] if self.is_cross_person and not self.calibration else []


def moabb_notes(rows: Rows) -> list[Note]:
    said = [
        f"{name} “{rows.frame[name][0]}”"
        for name in rows.present("evaluation", "paradigm")
        if rows.frame[name][0]
    ]
    return (
        [Note(topic="MOABB", text=f"The file names the {series(said)}.")]
        if said and is_from_moabb(rows)
        else []
    )
