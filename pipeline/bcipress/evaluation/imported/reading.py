"""The rows that a study scores, after the checks that predictions and scores share."""

from collections.abc import Callable

import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.cohort import one_person_twice
from bcipress.evaluation.core.names import two_spellings
from bcipress.evaluation.imported.extra_columns import refuse_training_rows
from bcipress.evaluation.imported.files import IDENTITY
from bcipress.evaluation.imported.rivals import refuse_rival_people
from bcipress.evaluation.imported.rows import PARTS, Rows
from bcipress.evaluation.imported.selection import Selected
from bcipress.evaluation.imported.settings import ResultFiles

_KEPT_APART = {
    "cross-person": ["person"],
    "cross-session": ["person", "session"],
    "cross-run": ["person", "session", "run"],
}


def chosen_rows(rows: Rows, source: ResultFiles, at: Callable[..., str]) -> tuple[Selected, Rows]:
    """`at` locates a key of the source's table in the study."""
    chosen, rows = Selected.of(rows.with_plain("person", "seed", *PARTS), source, at)
    for table in rows.tables:
        table.require(*(role for role in [*IDENTITY, "trial"] if role in table.headers and role != "seed"))
    refuse_rival_people(rows, source)
    _refuse_two_spellings(rows)
    refuse_training_rows(rows, source)
    return chosen, rows


def _refuse_two_spellings(rows: Rows) -> None:
    """Two datasets may each have a person 1."""
    people = rows.frame.select(rows.present("dataset", "person")).unique(maintain_order=True)
    for own in people.partition_by("dataset") if rows.present("dataset") else [people]:
        if pairs := list(two_spellings(own["person"])):
            first, second = (rows.at(rows.frame["person"].index_of(each) or 0) for each in pairs[0])
            raise InputError(f"{first} and {second}: {one_person_twice(pairs)}")


def refuse_leaks(rows: Rows, design: object) -> None:
    apart = _KEPT_APART.get(str(design), [])
    if not apart or len(rows.present("fold", apart[-1])) < 2:
        return
    unit = rows.present("dataset", "arm", "condition", "seed", *apart)
    other = rows.frame.select(pl.col("fold").first().over(unit)).to_series()
    if (split := (other != rows.frame["fold"]).arg_true()).len():
        row = split[0]
        raise InputError(
            f"{rows.at(row)}: leakage: {rows.named(row, *apart)} is in fold {other[row]} and in fold "
            f"{rows.frame['fold'][row]}, so each fold’s model may have been trained on the other’s trials. "
            f"That is not a {design} design. Fix the folds, or declare the design that was run."
        )
